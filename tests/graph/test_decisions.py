import notes_app
import pytest
from graph_contents import contents, faults, pages
from hypothesis import given, settings
from hypothesis import strategies as st
from notes_app import APP, TITLES, home, node, note, record, record_tour, row, screen, toolbar

import tapgraph
from tapgraph import Key
from tapgraph.errors import GraphError, InputError
from tapgraph.graph.decisions import chosen_start


def locked_note(title):
    """Enough like a note to be clustered with one."""
    badge = node("ImageView", (900, 380, 1000, 440), id="lock")
    return note(title).replace(toolbar("Note"), toolbar("Note") + badge)


def visit(folder, *notes):
    steps = (step for shown in notes for step in ((home(), row(0)), (shown, Key("back"))))
    return record(folder, *steps, (home(), None))


def start_of(graph):
    with graph.store.reading() as view:
        return chosen_start(view, APP)


def page_of(graph, hierarchy):
    return graph.locate(screen(hierarchy)).cluster


@pytest.fixture
def toured(graph, tmp_path):
    graph.ingest(record_tour(tmp_path / "tour"))
    return graph


def test_a_name_and_a_start_page_outlast_ingest_and_recluster(toured, tmp_path):
    assert start_of(toured) is None
    toured.set_start("notes")
    page = toured.rename("settings", "  Options  & 设置 ")
    assert toured.set_start("options & 设置") == page
    toured.ingest(visit(tmp_path / "more", note("Later")))
    toured.recluster()
    assert (pages(toured)[page.id], start_of(toured)) == ("Options & 设置", page.id)


def test_merged_pages_are_one_for_new_screens_and_after_a_recluster(toured, tmp_path):
    absorbed = toured.set_start("settings")
    kept = toured.merge("note", "settings")
    assert absorbed.id not in pages(toured) and start_of(toured) == kept.id
    assert toured.locate(absorbed.id).cluster == kept.id
    unseen = notes_app.settings(autosave=False)
    assert page_of(toured, unseen) == kept.id
    assert toured.check(screen(notes_app.menu()), notes_app.SETTINGS_ITEM).targets[0].cluster == kept.id
    toured.ingest(visit(tmp_path / "more", unseen))
    assert toured.recluster() == {"pages": 5, "new": 0, "merged": 0, "moved_screens": 0}
    assert page_of(toured, unseen) == kept.id and faults(toured) == []
    last = toured.merge("notes", kept.id)
    assert toured.locate(absorbed.id).cluster == last.id


def test_a_split_takes_look_alikes_and_holds_for_new_screens(graph, tmp_path):
    graph.ingest(visit(tmp_path / "run", note("A"), locked_note("B"), note("C"), locked_note("D")))
    plain = page_of(graph, note("A"))
    assert page_of(graph, locked_note("B")) == plain
    locked = graph.split(screen(locked_note("B")).id, name="locked note")
    for _ in range(2):
        shown = (locked_note("D"), locked_note("New"), note("C"), note("New"))
        assert [page_of(graph, each) for each in shown] == [locked.id, locked.id, plain, plain]
        targets = graph.check(screen(home()), row(0)).targets
        assert {(target.name, target.count) for target in targets} == {("note", 2), ("locked note", 2)}
        assert faults(graph) == []
        graph.recluster()


def test_effects_follow_a_split_and_a_merge_undoes_it(toured):
    before = contents(toured)
    dark = toured.split(screen(notes_app.settings(dark=True)).id)
    effects = {step["label"]: step["effect"] for step in contents(toured)["Step"]}
    assert effects["Dark mode"] == "navigation" and dark.name == "settings 2"
    toured.merge("settings", dark.id)
    after = contents(toured)
    assert {name: after[name] for name in before} == before


def test_the_page_keeps_its_name_when_its_own_screen_is_split_off(toured):
    page = toured.set_start(toured.rename("notes", "inbox").id)
    assert toured.split(page.screen).id != page.id
    toured.recluster()
    assert page_of(toured, home((*TITLES, "Recipes"))) == start_of(toured) == page.id
    assert pages(toured)[page.id] == "inbox" and faults(toured) == []


def test_recluster_derives_what_the_ingest_did(toured):
    before = contents(toured)
    toured.recluster()
    assert contents(toured) == before


def test_recluster_joins_pages_and_keeps_the_old_id_as_an_alias(toured):
    dark = toured.split(screen(notes_app.settings(dark=True)).id)
    with toured.store.writing() as view:  # now it is as if an ingest had told them apart
        view.rows("MATCH (d:Decision) DELETE d")
    assert toured.recluster() == {"pages": 6, "new": 0, "merged": 1, "moved_screens": 1}
    assert toured.locate(dark.id).name == "settings"


def test_refusals_change_nothing(toured):
    before, only = contents(toured), screen(notes_app.menu()).id
    for message, refused in {
        "called 'Notes' already": lambda: toured.rename("settings", "Notes"),
        "printable": lambda: toured.rename("settings", "a\x1b[2J"),
        "did you mean 'settings'": lambda: toured.merge("notes", "setings"),
        "two different pages": lambda: toured.merge("notes", "NOTES"),
        "within one app": lambda: toured.merge("notes", screen(notes_app.launcher()).id),
        "leave at least one": lambda: toured.split(only),
        "of one page": lambda: toured.split(only, screen(home()).id),
        "no screen 'notes'": lambda: toured.split("notes"),
        "called 'note' already": lambda: toured.split(screen(home()).id, name="note"),
    }.items():
        with pytest.raises(InputError, match=message):
            refused()
    assert contents(toured) == before


def test_a_decision_creates_no_graph(tmp_path):
    with tapgraph.open(tmp_path / "typo") as graph, pytest.raises(GraphError, match="no graph at"):
        graph.rename("a", "b")
    assert not (tmp_path / "typo").exists()


def test_the_commands(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_GRAPH", str(tmp_path / "graph"))
    cli("ingest", record_tour(tmp_path / "tour"))
    assert "is 'inbox'" in cli("rename", "notes", "inbox").out
    assert cli("split", screen(notes_app.settings(dark=True)).id, "--name", "dark", "--json").json["name"] == "dark"
    assert cli("merge", "settings", "dark", "--json").json["name"] == "settings"
    assert cli("recluster").out == "Pages: 6 (0 new, 0 merged away). Screens moved: 0.\n"


_CHOICE = st.integers(0, 99)


@settings(max_examples=4)
@given(st.lists(st.tuples(st.sampled_from(["merge", "split"]), _CHOICE, _CHOICE), min_size=3, max_size=4))
def test_any_decisions_leave_a_sound_graph_that_recluster_keeps(tmp_path_factory, decisions):
    folder = tmp_path_factory.mktemp("decided")
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(record_tour(folder / "tour"))
        for verb, first, second in decisions:
            screens = [member for member, _ in contents(graph)["MEMBER_OF"]]
            try:
                getattr(graph, verb)(*(screens[n % len(screens)] for n in (first, second)[: 1 + (verb == "merge")]))
            except InputError:
                continue
        decided = contents(graph)
        assert faults(graph) == []
        graph.recluster()
        assert all(contents(graph)[name] == decided[name] for name in ("MEMBER_OF", "Cluster", "TRANSITION", "Step"))
