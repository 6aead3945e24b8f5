"""Gates where runs of one build disagree, or where a control's outcome or id changed between builds."""

import pytest
from notes_app import dump, node, record, toolbar
from shop_app import ingest, live, page, tap, walk

from tapgraph import Click

WORKING = "home, Cart, cart, Checkout, checkout"
CHECKOUT_FLOW = ["tap Cart", "tap Checkout"]
SUBMIT = Click(540, 860)
in_both_orders = pytest.mark.parametrize("direction", [1, -1], ids=["in order", "reversed"])


def make_form(text="", message="", **flags):
    field = node("EditText", (40, 600, 1040, 700), id="code", text=text, clickable=True, **flags)
    button = node("Button", (40, 800, 1040, 920), id="submit", text="Submit", clickable=True)
    lines = (node("TextView", (40, y, 1040, y + 40), text=f"Term {y}") for y in range(1000, 1600, 50))
    return dump("Form", toolbar("Form"), field, button, *lines, node("TextView", (40, 1700, 1040, 1760), text=message))


def record_checkout_tap(output_directory, cart, result):
    steps = (page("home"), tap("home", "Cart")), (cart, tap("cart", "Checkout")), (result, None)
    return record(output_directory, *steps)


@in_both_orders
@pytest.mark.parametrize("broken_target", ["cart", "offers"], ids=["dead", "retargeted"])
def test_runs_of_one_build_that_disagree_prove_nothing(embedded, tmp_path, judge, direction, broken_target):
    ingest(embedded, tmp_path, WORKING, build="1")
    for story in [WORKING, f"home, Cart, cart, Checkout, {broken_target}"][::direction]:
        ingest(embedded, tmp_path, story, build="2")
    for rule in ("reach: checkout", "nothing_lost_since: 1"):
        outcome = judge(embedded, rule)
        assert outcome.result == "undecided" and "disagree" in outcome.reason and "--build" in outcome.reason
    for flow in (CHECKOUT_FLOW, walk(tmp_path / "flow", WORKING)):
        validation = embedded.validate(flow)
        assert validation.exit_code == 3 and "disagree" in validation.flows[0].leaves_at.reason
    assert judge(embedded, "reach: cart").result == "passed"


def test_a_disputed_move_is_not_an_exit(graph, tmp_path, judge):
    ingest(graph, tmp_path, "home, Offers, offers, Next, home")
    assert judge(graph, "no_dead_ends: true").result == "passed"
    ingest(graph, tmp_path, "home, Offers, offers, Next, offers")
    assert judge(graph, "no_dead_ends: true").result == "undecided"


@in_both_orders
@pytest.mark.parametrize(
    "other_story",
    [
        "home, Account, login, Sign in, account",
        "home, Account, home, Account, account",
        "home, Account, home, wait, account",
        "home, Account, splash, wait, account",
        "home, Account, offers, back, home, Account, account",
    ],
)
def test_an_outcome_that_depends_on_state_is_no_disagreement(embedded, tmp_path, judge, direction, other_story):
    for story in ["home, Account, account", other_story][::direction]:
        ingest(embedded, tmp_path, story)
    assert judge(embedded, "{reach: account, within: 1}").result == "passed"
    assert embedded.validate(walk(tmp_path / "flow", "home, Account, account")).exit_code == 0


@pytest.mark.parametrize(
    ("text", "message", "is_password", "expected"),
    [
        ("", "", False, "passed"),
        ("A1", "", False, "undecided"),
        ("A1", "Try again", False, "undecided"),
        ("B2", "Try again", True, "passed"),
        ("B2", "", True, "undecided"),
    ],
)
def test_only_runs_with_equal_form_values_disagree(embedded, tmp_path, judge, text, message, is_password, expected):
    embedded.ingest(record(tmp_path / "1", (make_form("A1", password=is_password), SUBMIT), (page("help"), None)))
    before, after = make_form(text, password=is_password), make_form(text, message, password=is_password)
    embedded.ingest(record(tmp_path / "2", (before, SUBMIT), (after, None)))
    assert judge(embedded, "reach: help").result == expected


@pytest.mark.parametrize("button_id", ["cart_checkout", "pay_now"])
@pytest.mark.parametrize(("target", "expected"), [("cart", 1), ("offers", 3)])
def test_a_changed_outcome_is_reported_for_one_build(embedded, tmp_path, button_id, target, expected):
    ingest(embedded, tmp_path, WORKING, build="1")
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help", build="2")
    cart, result = (page(name).replace("cart_checkout", button_id) for name in ("cart", target))
    recording = record_checkout_tap(tmp_path / "changed", cart, result.replace("All about cart", "An error occurred"))
    embedded.ingest(recording, build="3")
    for flow in (CHECKOUT_FLOW, recording):
        validation = embedded.validate(flow)
        assert validation.exit_code == expected and "in build '1'" in validation.flows[0].leaves_at.reason
    assert embedded.validate(CHECKOUT_FLOW, build="1").exit_code == 0
    embedded.ingest(recording, build="4")
    assert embedded.validate(CHECKOUT_FLOW).exit_code == 0


def test_an_outcome_that_varied_in_the_older_build_is_no_regression(embedded, tmp_path):
    ingest(embedded, tmp_path, "home, Account, offers, back, home, Account, account", build="1")
    ingest(embedded, tmp_path, "home, Account, login", build="2")
    assert embedded.validate(["tap Account"]).exit_code == 0


@pytest.mark.parametrize(("target", "expected"), [("checkout", "passed"), ("offers", "failed")])
def test_a_new_resource_id_keeps_a_transition_to_the_same_target(embedded, tmp_path, judge, target, expected):
    ingest(embedded, tmp_path, WORKING, build="1")
    cart = page("cart").replace("cart_checkout", "pay_now")
    embedded.ingest(record_checkout_tap(tmp_path / "2", cart, page(target)), build="2")
    assert judge(embedded, "nothing_lost_since: 1").result == expected
    assert bool(embedded.diff().changes) == (expected == "failed")


@in_both_orders
def test_the_order_of_runs_does_not_decide_which_button_goes_back(embedded, tmp_path, judge, direction):
    cart, up = page("cart").replace('text="Coupon"', 'text="Navigate up"'), tap("cart", "Coupon")
    runs = [
        [(page("home"), tap("home", "Cart")), (cart, up), (page("home"), None)],
        [(cart, up), (page("home"), None)],
    ]
    for index, steps in enumerate(runs[::direction]):
        embedded.ingest(record(tmp_path / str(index), *steps))
    assert judge(embedded, "{reach: home, from: cart}").result == "undecided"
    assert [target.name for target in embedded.check(live("cart"), "back").targets] == ["home"]
    assert embedded.check(live("home"), "back").refused


@in_both_orders
def test_the_order_of_runs_does_not_decide_between_equally_likely_targets(embedded, tmp_path, direction):
    for story in ["home, Account, account, Orders, orders", "home, Account, login, Sign in, account"][::direction]:
        ingest(embedded, tmp_path, story)
    assert embedded.validate(["tap Account", "tap Orders"]).exit_code == 0
