import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from notes_app import ADD, CANCEL, MORE, SETTINGS_ITEM, TITLES, home, menu, new_note, note, record, record_tour, row
from notes_app import screen as loaded
from notes_app import settings as settings_page
from recording_files import Crawl, png

import tapgraph
from tapgraph import Click, Key, Recorder
from tapgraph.errors import InputError
from tapgraph.evaluation.holdout import Case, hold_out
from tapgraph.evaluation.taps import spread
from tapgraph.screen.controls import controls_of

EVERYTHING = "MATCH (s:Screen) RETURN s.id AS id ORDER BY id"
BROWSING = [step for n, title in enumerate(TITLES) for step in ((home(), row(n)), (note(title), Key("back")))]


def test_the_graph_is_what_an_ingest_of_the_earlier_steps_gives(tmp_path):
    later = [(home(), ADD), (new_note(), CANCEL), (home(), row(0)), (note(TITLES[0]), Key("back")), (home(), MORE)]
    whole = record(tmp_path / "whole", *BROWSING, *later, (menu(), SETTINGS_ITEM), (settings_page(), None))
    with hold_out(whole) as held, tapgraph.open(tmp_path / "graph") as earlier:
        earlier.ingest(record(tmp_path / "earlier", *BROWSING, (home(), ADD), (new_note(), None)))
        # The repeats of the first note's steps are not cases.
        assert [case.action for case in held.cases] == [CANCEL, MORE, SETTINGS_ITEM]
        assert held.cases[-1].after.elements == loaded(settings_page()).elements
        assert held.graph.cypher(EVERYTHING) == earlier.cypher(EVERYTHING)
        assert held.graph.stats()["transitions"] == earlier.stats()["transitions"]
        assert held.graph.locate(held.cases[-1].after).cluster is None


def test_two_taps_on_one_control_are_one_action(tmp_path):
    again = [(home(), Click(100, 330)), (note(TITLES[0]), Key("back"))]
    with hold_out(record(tmp_path, *BROWSING, *again, (home(), None)), share=0.5) as held:
        assert held.known_steps == 3
        assert [case.action for case in held.cases] == [Key("back"), row(2), Key("back")]


def test_neither_loose_screens_nor_the_screen_that_a_case_starts_on_get_in(tmp_path):
    crawl = Crawl(tmp_path)
    for shade, name in enumerate(("first", "second", "third", "late", "last", "loose")):
        crawl.state(name, image=png(shade))
    for start, stop in (("first", "second"), ("second", "third"), ("late", "last")):
        crawl.event(start, stop)
    with hold_out(tmp_path) as held:
        assert [case.before.elements[1].text for case in held.cases] == ["late"]
        with held.graph.store.reading() as view:
            stored = {view.screen(row["id"]).elements[1].text for row in held.graph.cypher(EVERYTHING)}
        assert stored == {"first", "second", "third"}
        assert (
            held.graph.cypher("MATCH (s:Step) RETURN s.marked AS marked, s.settled AS settled")
            == [{"marked": False, "settled": ""}] * 2
        )
        assert sum(path.is_file() for path in held.graph.store.images.folder.rglob("*")) == 3


def test_each_app_is_cut_by_itself(tmp_path):
    with Recorder(tmp_path / "other", app="org.example.diary") as recorder:
        for hierarchy, action in [*BROWSING, (home(), None)]:
            recorder.log(None, hierarchy.replace("example.notes", "example.diary"), action)
    with hold_out(record(tmp_path / "notes", *BROWSING, (home(), None)), tmp_path / "other") as held:
        assert [case.before.app for case in held.cases] == ["org.example.notes"] * 2 + ["org.example.diary"] * 2


def test_a_test_split_is_honoured(tmp_path):
    record(tmp_path, (home(), MORE), (menu(), None))
    record(tmp_path, *BROWSING, (home(), None))
    first, *rest = (tmp_path / "steps.jsonl").read_text().splitlines()
    marked = json.dumps(json.loads(first) | {"split": "test", "instruction": "Open the menu"})
    (tmp_path / "steps.jsonl").write_text("\n".join([marked, *rest]))
    with hold_out(tmp_path) as held:
        assert (held.by_test_split, held.known_steps) == (True, 6)
        assert [(case.action, case.instruction) for case in held.cases] == [(MORE, "Open the menu")]


def test_the_users_graph_is_untouched_and_nothing_is_left(tmp_path, monkeypatch):
    tour = record_tour(tmp_path / "tour")
    monkeypatch.setenv("TAPGRAPH_GRAPH", str(tmp_path / "mine"))
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path / "my-images"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with hold_out(tour) as held:
        assert held.graph.stats()["steps"] == held.known_steps == 7
    assert list(tmp_path.iterdir()) == [tour]


def test_one_step_cannot_be_cut(tmp_path):
    with pytest.raises(InputError, match="record more"), hold_out(record(tmp_path, (home(), MORE), (menu(), None))):
        pass


@given(st.integers(0, 1079), st.integers(0, 1919), st.integers())
def test_a_spread_tap_stays_on_its_control_and_depends_only_on_the_seed(x, y, seed):
    screen = loaded(home())
    case = Case("case", screen, Click(x, y), screen, did_nothing=False)
    moved, taking = spread(case, seed).action, controls_of(screen).taking
    assert taking(moved) == taking(case.action)
    assert taking(moved) or moved == case.action
    assert moved == spread(case, seed).action


def test_taps_spread_over_the_cells_of_a_wide_control():
    case = Case("case", loaded(home()), row(0), loaded(home()), did_nothing=False)
    assert len({spread(case, seed).action.grid_key(1080, 1920) for seed in range(30)}) >= 5
