"""The four verdicts, on both engines."""

import dataclasses

import pytest
from notes_app import (
    ABOUT_ITEM,
    ADD,
    APP,
    AUTOSAVE,
    BLANK,
    CANCEL,
    MORE,
    NAME_FIELD,
    OK,
    SETTINGS_ITEM,
    TITLES,
    UP,
    dump,
    home,
    launcher,
    made_up,
    menu,
    new_note,
    node,
    note,
    record,
    record_tour,
    row,
    screen,
    settings,
)

import tapgraph
from tapgraph import Click, Key, LongPress, Open, Type, Wait

SHARE, PIN = Click(200, 1760), Click(800, 1760)


def answer(graph, hierarchy, action, **settings):
    check = graph.check(screen(hierarchy), action, **settings)
    return check.verdict, [(target.rule, target.cluster) for target in check.targets]


def page(graph, hierarchy):
    return graph.locate(screen(hierarchy)).cluster


def test_each_verdict_has_its_reason_evidence_and_exit_code(graph, tmp_path):
    graph.ingest(record_tour(tmp_path / "tour"))
    cases = {
        "recorded": (home(), row(0), 0, "Groceries"),
        "inferred": (home(), row(1), 0, "Groceries"),
        "unexplored": (note(TITLES[0]), PIN, 3, "never seen"),
        "invalid": (note(TITLES[0]), SHARE, 1, "weak evidence"),
    }
    for verdict, (hierarchy, action, code, words) in cases.items():
        check = graph.check(screen(hierarchy), action)
        assert (check.verdict, check.exit_code) == (verdict, code)
        assert words in check.reason
        assert bool(check.steps) == (verdict != "unexplored")
        assert [target.cluster for target in check.targets] == ([page(graph, note("x"))] if code == 0 else [])


def test_a_tap_anywhere_on_a_control_is_recorded_but_the_grid_refuses_it(toured):
    far_end = Click(1050, 330)
    assert answer(toured, home(), far_end)[0] == "recorded"
    assert answer(toured, home(), far_end, keys="grid") == ("invalid", [])
    assert answer(toured, home(), row(0), keys="grid") == ("recorded", [("cell", page(toured, note("x")))])


@pytest.mark.parametrize(
    ("hierarchy", "action", "rule", "target"),
    [
        (home(), row(2), "row", note("x")),
        (settings(), MORE, "elsewhere", menu()),
        (settings(), AUTOSAVE, "plain", settings()),
        (note("Holiday plans"), UP, "return", home()),
        (new_note(), CANCEL, "return", home()),
        (new_note(), Click(540, 200), "return", home()),
        (settings(), Key("back"), "return", home()),
        (settings(), Open(APP), "launch", home()),
        (home(), LongPress(ADD.x, ADD.y), "held", new_note()),
        (home(), Wait(), "plain", home()),
    ],
    ids=lambda value: str(value) if len(str(value)) < 30 else "",
)
def test_an_inferred_target_names_its_rule(toured, hierarchy, action, rule, target):
    assert answer(toured, hierarchy, action) == ("inferred", [(rule, page(toured, target))])


def test_one_item_of_a_menu_says_nothing_of_another(toured):
    assert answer(toured, menu(), SETTINGS_ITEM)[0] == "recorded"
    assert answer(toured, menu(), ABOUT_ITEM) == ("unexplored", [])


def test_a_label_that_names_a_page_leads_there(graph, tmp_path):
    graph.ingest(record(tmp_path / "run", (settings(), UP), (home(), MORE), (menu(), None)))
    assert answer(graph, menu(), SETTINGS_ITEM) == ("inferred", [("name", page(graph, settings()))])


def test_nothing_under_the_point_is_invalid(toured):
    assert answer(toured, home(), BLANK) == ("invalid", [])
    assert answer(toured, home(), Type("x")) == ("invalid", [])


def test_an_undescribed_web_view_is_never_invalid_and_is_keyed_by_cell(graph, tmp_path):
    web = dump("Help", node("WebView", (0, 0, 1080, 1920), id="help"))
    graph.ingest(record(tmp_path / "run", (web, Click(100, 100)), (home(), None)))
    assert answer(graph, web, Click(120, 120))[0] == "recorded"
    assert answer(graph, web, Click(900, 1500)) == ("unexplored", [])


def test_an_unknown_page_or_app_is_unexplored(toured):
    player = dump("Player", node("Button", (0, 0, 1080, 1920), id="play", text="Play", clickable=True))
    for hierarchy in (player, home().replace(APP, "org.example.other")):
        assert toured.locate(screen(hierarchy)).cluster is None
        assert answer(toured, hierarchy, row(0)) == ("unexplored", [])


def test_a_control_that_did_nothing_in_one_state_is_not_invalid_in_another(graph, tmp_path):
    def tabs(selected):
        return dump("Tabs", node("Button", (0, 0, 500, 200), id="all", text="All", clickable=True, selected=selected))

    graph.ingest(record(tmp_path / "run", (tabs(True), Click(9, 9)), (tabs(True), None)))
    assert answer(graph, tabs(True), Click(9, 9))[0] == "invalid"
    assert answer(graph, tabs(False), Click(9, 9))[0] == "unexplored"


def test_several_outcomes_come_with_their_counts(graph, tmp_path):
    to_note, to_settings = [(home(), row(0)), (note("a"), UP)], [(home(), row(0)), (settings(), None)]
    graph.ingest(record(tmp_path / "run", *to_note * 3, *to_settings))
    first, second = graph.check(screen(home()), row(0)).targets
    assert (first.count, second.count, second.cluster) == (3, 1, page(graph, settings()))
    assert first.confidence == pytest.approx(3 * second.confidence, abs=0.01)


def test_a_build_uses_only_its_own_steps_and_synthetic_steps_never_count(graph, tmp_path):
    graph.ingest(record(tmp_path / "41", (home(), ADD), (new_note(), None)), build="41")
    graph.ingest(record(tmp_path / "42", (launcher(), Open(APP)), (home(), ADD), (home(), None)), build="42")
    graph.ingest(made_up(record(tmp_path / "made up", (note("a"), PIN), (settings(), None))))
    assert answer(graph, home(), ADD, build="41")[0] == "recorded"
    assert answer(graph, home(), ADD, build="42")[0] == "invalid"
    assert answer(graph, note("a"), PIN)[0] == "unexplored"
    with pytest.raises(tapgraph.TapgraphError, match="no build '43'"):
        graph.check(screen(home()), ADD, build="43")


def test_a_long_lived_reader_sees_a_later_ingest(graph, location, tmp_path):
    graph.ingest(record(tmp_path / "first", (home(), ADD), (new_note(), None)))
    assert answer(graph, home(), MORE)[0] == "unexplored"
    with tapgraph.open(location) as other:
        other.ingest(record(tmp_path / "second", (home(), MORE), (menu(), None)))
    assert answer(graph, home(), MORE)[0] == "recorded"


def test_cypher_in_an_apps_text_stays_text(graph, tmp_path):
    title = "x'}) DETACH DELETE n // \" \\ $id :App"
    graph.ingest(
        record(tmp_path / "run", (home([title]), row(0)), (new_note(), Type(title, *NAME_FIELD)), (new_note(title), OK))
    )
    check = graph.check(screen(home([title])), row(0))
    assert (check.verdict, check.control.label) == ("recorded", title)


@pytest.mark.parametrize(
    ("name", "text", "verdict"),
    [("btnBack", "", "inferred"), ("sign_up", "", "unexplored"), ("cancel_order", "Close account", "unexplored")],
)
def test_only_a_control_that_plainly_goes_back_is_taken_to(toured, name, text, verdict):
    with_button = note("a").replace('id/pin" text="Pin"', f'id/{name}" text="{text}"')
    location = dataclasses.replace(toured.locate(screen(note("a"))), screen=screen(with_button))
    assert toured.check(location, PIN).verdict == verdict


def test_a_heading_among_rows_is_not_taken_for_one(toured):
    with_heading = home().replace('[1080,560]" clickable="true"', '[1080,560]"')
    assert answer(toured, with_heading, row(1)) == ("unexplored", [])


def test_a_toggle_flips_even_if_the_crawler_saw_no_change(graph, tmp_path):
    graph.ingest(record(tmp_path / "run", (settings(), AUTOSAVE), (settings(), None)))
    assert answer(graph, settings(), AUTOSAVE) == ("inferred", [("plain", page(graph, settings()))])
