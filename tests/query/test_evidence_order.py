"""What a build recorded precedes what older builds recorded, which precedes inference."""

import pytest
from notes_app import APP, AUTOSAVE, dump, home, node, record, row, screen, settings, toolbar
from shop_app import ingest, live, page, tap, walk

from tapgraph import Click, Type
from tapgraph.screen.element import PASSWORD_MASK

TWO_ROUTES_TO_HELP = "home, Help, help, back, home, Cart, cart, Help, help"


def list_targets(graph, name, label):
    check = graph.check(live(name), tap(name, label))
    return check.verdict, [target.name for target in check.targets]


def make_feed(headline, query="", link_id="link"):
    lines = (node("TextView", (40, y, 1040, y + 60), id="line", text=f"{headline} {y}") for y in range(800, 1500, 100))
    field = node("EditText", (40, 600, 1040, 700), id="query", text=query, clickable=True)
    link = node("Button", (40, 400, 1040, 520), id=link_id, text="Help", clickable=True)
    return dump("Feed", toolbar("Feed"), link, field, *lines)


def make_table(*, is_row_clickable=False):
    link = node("TextView", (60, 420, 300, 480), text="Suppliers", clickable=True)
    table_row = node("LinearLayout", (40, 400, 1040, 500), link, id="row", clickable=is_row_clickable)
    caption = node("TextView", (40, 600, 300, 680), text="Filter:", clickable=True)
    field = node("EditText", (320, 600, 1040, 680), desc="Filter:", clickable=True)
    return dump("Index", toolbar("Index"), node("ListView", (40, 400, 1040, 560), table_row), caption, field)


@pytest.mark.parametrize(
    ("new_story", "expected"),
    [("home, Help, home", ("invalid", [])), ("home, Help, offers", ("recorded", ["offers"]))],
    ids=["dead", "retargeted"],
)
def test_the_newest_build_supersedes_older_outcomes(embedded, tmp_path, new_story, expected):
    ingest(embedded, tmp_path, "home, Help, help, back, " * 3 + TWO_ROUTES_TO_HELP, build="1")
    ingest(embedded, tmp_path, new_story, build="2")
    assert list_targets(embedded, "home", "Help") == expected
    assert embedded.path("help").names == ("home", "cart", "help")
    assert embedded.path("help", build="1").names == ("home", "help")
    assert list_targets(embedded, "home", "Cart") == ("recorded", ["cart"])
    session = embedded.session(live("home"))
    session.step(tap("home", "Help"))
    assert session.location.name != "help"


def test_a_repaired_control_has_only_its_new_outcome(embedded, tmp_path):
    ingest(embedded, tmp_path, "home, Help, " * 4 + "home", build="1")
    ingest(embedded, tmp_path, "home, Help, help", build="2")
    assert list_targets(embedded, "home", "Help") == ("recorded", ["help"])
    assert embedded.path("help").odds == 1


def test_path_avoids_a_removed_control(embedded, tmp_path):
    ingest(embedded, tmp_path, TWO_ROUTES_TO_HELP, build="1")
    embedded.ingest(
        record(tmp_path / "2", (page("home", without=["Help"]), tap("home", "Cart")), (page("cart"), None)), build="2"
    )
    assert embedded.path("help").names == ("home", "cart", "help")


def test_a_dead_control_is_the_last_resort_and_is_noted(embedded, tmp_path):
    ingest(embedded, tmp_path, "home, Help, help", build="1")
    ingest(embedded, tmp_path, "home, Help, home", build="2")
    assert embedded.path("help", live("home")).steps[0].note.startswith("only in an older build")


@pytest.mark.parametrize(("link_id", "expected"), [("link", "invalid"), ("", "unexplored")])
def test_inference_does_not_overrule_a_dead_tap_on_other_content(embedded, tmp_path, link_id, expected):
    link, recorded = Click(540, 460), make_feed("Rain", query="roses", link_id=link_id)
    embedded.ingest(record(tmp_path / "run", (page("help"), "back"), (recorded, link), (recorded, None)))
    other_content = screen(make_feed("Harvest", link_id=link_id))
    assert embedded.check(other_content, link).verdict == expected
    assert embedded.validate(["tap Help"], start=other_content).exit_code == 1


def test_a_tap_that_did_nothing_on_an_empty_form_is_not_invalid_on_a_filled_one(embedded, tmp_path):
    embedded.ingest(record(tmp_path / "run", (make_feed("Rain"), Click(540, 460)), (make_feed("Rain"), None)))
    assert embedded.check(screen(make_feed("Harvest", query="roses")), Click(540, 460)).verdict == "unexplored"


def test_a_dead_toggle_fails_the_gate(embedded, tmp_path):
    terms = dump("Terms", node("CheckBox", (40, 400, 1040, 500), text="Agree", checkable=True))
    embedded.ingest(record(tmp_path / "terms", (terms, Click(99, 450)), (terms, None)))
    embedded.ingest(record(tmp_path / "settings", (settings(), AUTOSAVE), (settings(), None)))
    assert embedded.check(screen(terms), Click(99, 450)).verdict == "invalid"
    assert embedded.validate(["tap Save as I type"], start=screen(settings())).exit_code == 1


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (["tap Cart", "tap Help"], [0, 0]),
        (["tap Help", "back"], [3, 0]),  # the label is a page's name; Back from help was recorded towards the cart
        (["tap Cart", "back"], [0, 3]),
        (["tap Cart", "home", "open org.example.notes", "tap Help"], [0, 0, 0, 0]),
        (["tap Cart", "close", "open org.example.notes", "tap Cart"], [0, 0, 0, 0]),
    ],
)
def test_a_step_that_is_only_inferred_is_undecided(embedded, tmp_path, actions, expected):
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help, back, cart")
    validation = embedded.validate(actions)
    assert [step.exit_code for step in validation.flows[0].steps] == expected
    assert validation.exit_code == max(expected)


def test_unrecorded_typing_passes_only_beside_a_recorded_step(embedded, tmp_path):
    embedded.ingest(record(tmp_path / "run", (make_feed("Rain"), Click(540, 460)), (page("help"), None)))
    assert embedded.validate(['type "x" into query', "tap Help"]).exit_code == 0
    assert embedded.validate(['type "x" into query']).exit_code == 3


def test_a_recording_is_judged_by_the_same_evidence(embedded, tmp_path):
    ingest(embedded, tmp_path, "home, Cart, cart, Checkout, checkout, back, cart, Coupon, cart", build="1")
    ingest(embedded, tmp_path, "home, Cart, cart, Checkout, cart, Coupon, cart, Help, help", build="2")
    expected = {
        "home, Help, help": 3,
        "cart, Checkout, cart": 1,
        "cart, Checkout, checkout": 1,
        "cart, Coupon, cart": 0,
    }
    assert {story: embedded.validate(walk(tmp_path / story, story)).exit_code for story in expected} == expected


@pytest.mark.parametrize("label", ["Suppliers", "suppliers:", "SUPPLIERS", "Suppliers (2)"])
def test_a_label_names_the_link_and_not_its_table_row(embedded, tmp_path, label):
    table = make_table()
    embedded.ingest(record(tmp_path / "run", (table, Click(900, 450)), (table, Click(99, 450)), (page("help"), None)))
    validation = embedded.validate(['type "a" into filter', f"tap {label}"])
    assert (validation.exit_code, validation.flows[0].steps[-1].leads_to) == (0, "help")


def test_a_label_names_a_clickable_row_if_only_the_row_was_tried(embedded, tmp_path):
    embedded.ingest(
        record(tmp_path / "run", (make_table(is_row_clickable=True), Click(900, 450)), (page("help"), None))
    )
    assert embedded.validate(["tap Suppliers"]).exit_code == 0


def test_back_does_not_satisfy_reach(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help", build="1")
    ingest(embedded, tmp_path, "home, Help, help, back, home, Cart, cart, back, help", without=["Coupon"], build="2")
    assert judge(embedded, "{reach: help, from: cart, within: 1}").result == "undecided"
    assert judge(embedded, "{reach: help, from: cart}", "ignore_controls: [Checkout, 'HELP:']").result == "failed"


@pytest.mark.parametrize("story", ["home, back, offers", "home, Help, help, Website, browser, back, offers"])
def test_a_page_that_only_back_shows_is_not_reached(embedded, tmp_path, judge, story):
    ingest(embedded, tmp_path, story)
    assert judge(embedded, "reach: offers").result == "undecided"


def test_a_removed_link_fails_although_back_leads_to_its_target(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help", build="1")
    cart = page("cart", without=["Help"])
    steps = (page("home"), tap("home", "Cart")), (cart, "back"), (page("help"), None)
    embedded.ingest(record(tmp_path / "2", *steps), build="2")
    assert judge(embedded, "{reach: help, from: cart}").result == "failed"


def test_nothing_lost_is_undecided_while_only_an_older_build_has_a_transition(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, TWO_ROUTES_TO_HELP, build="1")
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help", build="2")
    outcome = judge(embedded, "nothing_lost_since: 1")
    assert (outcome.result, outcome.examples) == ("undecided", ("home > help [click 'Help']",))
    ingest(embedded, tmp_path, "home, Help, help", build="2")
    assert judge(embedded, "nothing_lost_since: 1").result == "passed"


def test_tried_buttons_do_not_decide_through_for_an_untried_one(embedded, tmp_path, judge):
    labels = {400: "Basket", 600: "View basket", 800: "Buy now"}
    landing = dump("Landing", *(node("Button", (0, y, 900, y + 99), text=t, clickable=True) for y, t in labels.items()))
    visits = [step for y in (450, 650) for step in ((landing, Click(99, y)), (page("cart"), "back"))]
    embedded.ingest(
        record(tmp_path / "run", *visits[:3], (page("cart"), tap("cart", "Checkout")), (page("checkout"), None))
    )
    outcome = judge(embedded, "{reach: checkout, through: cart}")
    assert outcome.result == "undecided" and "'Buy now'" in outcome.examples[0]


def test_an_untried_row_is_inferred_from_the_newest_build(embedded, tmp_path):
    for build, target in (("1", "help"), ("2", "offers")):
        embedded.ingest(record(tmp_path / build, (home(), row(0)), (page(target), None)), build=build)
    assert [target.name for target in embedded.check(screen(home()), row(1)).targets] == ["offers"]


def test_a_pin_keypad_has_a_route_onward(embedded, tmp_path, judge):
    keypad = dump("Lock", toolbar("Unlock"), node("Button", (40, 800, 340, 1000), text="1", clickable=True))
    embedded.ingest(record(tmp_path / "run", *[(keypad, Type(PASSWORD_MASK))] * 4, (page("home"), None)))
    assert (embedded.path("home").odds, embedded.path("home").steps[0].note) == (1, "enter the PIN on the keypad")
    assert judge(embedded, "{reach: home, within: 1}").result == "passed"
    assert embedded.validate(['type "4711"']).flows[0].steps[0].leads_to == "home"


def mark_early_capture(graph, gesture, settled_page):
    """Turns the steps `gesture` and `wait` into what an ingest stores for a capture that came too early."""
    page_id = graph.locate(live(settled_page)).cluster
    with graph.store.writing() as view:
        view.rows("MATCH ()-[t:TRANSITION]->() WHERE t.action = 'wait' SET t.marked = true")
        view.rows("MATCH ()-[t:TRANSITION]->() WHERE t.gesture = $g SET t.settles = $id", g=gesture, id=page_id)


def test_the_wait_after_a_slow_back_does_not_satisfy_reach(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "home, Cart, cart, back, cart, wait, offers")
    mark_early_capture(embedded, "key back", "offers")
    assert judge(embedded, "reach: offers").result == "undecided"


def test_the_wait_after_a_slow_home_is_not_an_exit(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "home, Help, help, Website, help, back, help, home, help, wait, launcher", app=APP)
    mark_early_capture(embedded, "key home", "launcher")
    assert judge(embedded, "no_dead_ends: true").result == "failed"
