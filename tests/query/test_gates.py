import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_apps import find
from notes_app import made_up
from PIL import Image
from shop_app import TOUR, ingest, tap, walk

import tapgraph
from tapgraph import Click, Recorder, Type
from tapgraph.errors import InputError
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.query.rule_files import parse_rules
from tapgraph.query.verdict_picture import COLOURS
from tapgraph.render.chromium import find_chromium
from tapgraph.screen.element import PASSWORD_MASK

BUYING = "home, Help, help, back, home, Account, login, back, home, Cart, cart, Checkout, checkout, back, cart"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with tapgraph.open(folder / "graph") as graph:
        yield ingest(graph, folder, TOUR)


@pytest.fixture(scope="module")
def sample(tmp_path_factory, sample_recording):
    """Build 41 is the whole sample app. In build 42 its Checkout link is broken."""
    folder = tmp_path_factory.mktemp("sample")
    with (
        serve_sample_app(broken=["checkout"]) as url,
        WebDevice(url) as device,
        Recorder(folder / "broken", app=device.app) as recorder,
    ):
        for name in ("tab-cart", "checkout", None):
            seen = device.observe()
            action = name and Click(*find(seen.screen(), name).box.centre)
            recorder.log(seen.screenshot, seen.hierarchy, action)
            if action:
                device.perform(action)
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(sample_recording, build="41", workers=1)
        graph.ingest(folder / "broken", build="42")
        yield graph


def changes(graph):
    return {(change.status, change.subject) for change in graph.diff().changes}


def test_a_diff_tells_gone_from_not_visited(graph, tmp_path):
    ingest(graph, tmp_path, BUYING, build="1")
    ingest(graph, tmp_path, "home, Help, offers, back, home, Cart, cart, Checkout, cart, Coupon, coupon", build="2")
    assert changes(graph) == {
        ("gone", "the page checkout"),
        ("gone", "the page help"),
        ("lost", "cart > checkout [click 'Checkout']"),
        ("retargeted", "home > help [click 'Help']"),
        ("added", "the page offers"),
        ("not visited", "the page login"),
        ("not visited", "home > login [click 'Account']"),
        ("first visited", "the page coupon"),
        ("first visited", "cart > coupon [click 'Coupon']"),
    }


def test_a_removed_control_and_a_path_that_grew(embedded, tmp_path):
    ingest(embedded, tmp_path, BUYING, build="1")
    ingest(embedded, tmp_path, "home, Cart, cart, Coupon, coupon, Continue, checkout", without=["Checkout"], build="2")
    assert {("lost", "cart > checkout [click 'Checkout']"), ("grew", "the path to checkout")} <= changes(embedded)


def test_a_longer_walk_is_not_a_longer_path(embedded, tmp_path):
    ingest(embedded, tmp_path, BUYING, build="1")
    ingest(embedded, tmp_path, "home, Cart, cart, Help, help", build="2")
    assert {status for status, _ in changes(embedded)} == {"not visited", "first visited"}


def test_a_permission_that_is_asked_for_once_is_no_change(embedded, tmp_path):
    ingest(embedded, tmp_path, "home, Cart, permission, Allow, cart", build="1")
    ingest(embedded, tmp_path, "home, Cart, cart", build="2")
    assert embedded.diff().losses == []


def test_two_runs_of_one_real_app_show_nothing_lost(embedded, recordings, judge):
    for build in "12":
        embedded.ingest(recordings / f"crawls/deskclock-{build}", build=build, workers=1)
    assert embedded.diff().losses == embedded.diff("2", "1").losses == []
    assert "not visited" in {change.status for change in embedded.diff().changes}
    assert judge(embedded, "nothing_lost_since: 1").result == "undecided"


@pytest.mark.parametrize(
    ("rule", "head", "result", "example"),
    [
        ("{reach: checkout, within: 2}", "", "passed", None),
        ("{reach: orders, within: 1}", "", "undecided", "never tried: 'Offers' on home"),
        ("{reach: orders, within: 1}", "ignore_controls: off*", "failed", "home > login [click 'Account'] > account"),
        ("{reach: account, through: login}", "", "undecided", "never tried: 'Coupon' on cart"),
        ("{reach: account, through: login}", "ignore_controls: [Offers, Coupon, Pay, Address]", "passed", None),
        ("{reach: help, through: cart}", "", "failed", "home > help [click 'Help']"),
        ("{reach: cart, from: login}", "", "failed", "only these are reached: login, account, orders"),
        ("no dead ends", "", "undecided", "nothing recorded leaves account, orders"),
    ],
)
def test_rules(shop, judge, rule, head, result, example):
    outcome = judge(shop, rule, head)
    assert outcome.result == result
    assert any(example in each for each in outcome.examples) if example else not outcome.examples


def test_a_dead_end_fails_only_once_all_of_it_was_tried(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "home, Help, help")
    assert judge(embedded, "no_dead_ends: true").result == "undecided"
    ingest(embedded, tmp_path, "home, Help, help, Website, help, back, help")
    assert judge(embedded, "no_dead_ends: true").examples == (
        "nothing leaves help; to get there: home > help [click 'Help']",
    )
    assert judge(embedded, "{no_dead_ends: true, except: [help]}").result == "passed"


def test_neither_an_old_nor_a_synthetic_edge_passes_a_gate(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, BUYING, build="1.10")
    ingest(embedded, tmp_path, "home, Cart, cart", build="1.11")
    embedded.ingest(made_up(walk(tmp_path / "made up", "cart, Checkout, checkout")), build="1.11")
    assert (
        judge(embedded, "reach: checkout").result == judge(embedded, "nothing_lost_since: 1.10").result == "undecided"
    )
    assert judge(embedded, "reach: checkout", build="1.10").result == "passed"
    assert embedded.validate(["tap Cart", "tap Checkout"]).exit_code == 3
    ingest(embedded, tmp_path, BUYING, build="1.11")
    assert judge(embedded, "nothing_lost_since: 1.10").result == "passed"


def test_a_link_broken_in_the_sample_app_fails_the_gate(cli, sample, tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_GRAPH", sample.location)
    (rules := tmp_path / "rules.yaml").write_text("- {reach: checkout, within: 4}\n- reach: about\n")
    assert cli("assert", rules, "--build", "41").code == 0
    ran = cli("assert", rules, "--junit", tmp_path / "junit.xml")
    assert ran.code == 1 and "checkout [click 'Checkout']; tried once, and it stayed on the page" in ran.out
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert (suite.get("failures"), [case[0].tag for case in suite]) == ("1", ["failure", "error"])
    rules.write_text("- reach: about\n")
    assert cli("assert", rules).code == 3
    rules.write_text("- nothing_lost_since: 41\n")
    assert "gone: the page checkout" in cli("assert", rules).out
    assert "gone,checkout" in cli("diff", "--csv").out and "the page checkout" in cli("diff").out
    flow = "validate", "--action", "tap Cart", "--action", "tap Checkout"
    assert (cli(*flow).code, cli(*flow, "--build", "41").code) == (1, 0)
    assert (cli("path", "checkout", "--build", "42").code, cli("path", "checkout").code) == (3, 0)


def test_an_exported_path_replays_on_the_live_sample_app(cli, sample, tmp_path):
    login, orders = (sample.search(words)[0]["id"] for words in ("Welcome back", "Order 1042"))

    def replay(url, *which):
        cli("export", "--format", "playwright", "--out", tmp_path / "path.py", "--graph", sample.location, *which)
        settings = os.environ | {"PASSWORD": "any"} | ({"CHROMIUM": find_chromium()} if find_chromium() else {})
        return subprocess.run([sys.executable, tmp_path / "path.py", url], env=settings, capture_output=True, text=True)

    with serve_sample_app() as url:
        assert replay(url, "--to", "about").stdout.strip() == f"Reached {url}#/about"
        assert replay(f"{url}#/account", "--from", login, "--to", orders).stdout.strip() == f"Reached {url}#/orders"


def test_a_path_warns_of_a_tab_that_may_ask_to_sign_in(sample):
    login, account = (sample.search(words)[0] for words in ("Welcome back", "Green thumb"))
    last = [path.steps[-1] for path in sample.paths(account["id"], k=6, build="41")]
    assert any(f"also led to {login['page']}" in step.note for step in last)


def test_check_draws_the_verdicts(cli, sample, tmp_path):
    boxes = {row["label"]: row["box"] for row in sample.targets("cart tab", build="41")}
    words = "check", "cart tab", "--action", "click 270 700", "--build", "41", "--graph", sample.location
    assert cli(*words, "--out", tmp_path / "a.png").code == 1
    picture = Image.open(io.BytesIO((tmp_path / "a.png").read_bytes()))
    for label, verdict in (("Checkout", "recorded"), ("Remove Monstera", "unexplored")):
        assert picture.getpixel((boxes[label].left + 1, boxes[label].top + 20)) == COLOURS[verdict]
    assert picture.getpixel((270, 700)) == COLOURS["invalid"]


def test_a_list_of_actions_stops_where_it_leaves_the_graph(shop, tmp_path):
    found = shop.validate([tap("home", "Cart"), "tap Help", "back", "click 'coupon'", "back"])
    assert [(step.verdict, step.leads_to) for step in found.flows[0].steps] == [
        ("recorded", "cart"),
        ("recorded", "help"),
        ("recorded", "cart"),
        ("unexplored", None),
        (None, None),
    ]
    assert (found.flows[0].leaves_at.number, found.exit_code) == (4, 3)
    (tmp_path / "flow.txt").write_bytes("\ufeff# sign in\r\n\r\nTap “Sign in”\r\ntap Ordres\r\n".encode())
    assert "did you mean 'Orders'" in shop.validate(tmp_path / "flow.txt", start="login").flows[0].leaves_at.reason
    with pytest.raises(InputError, match="action 2: unknown action 'clik'"):
        shop.validate(["back", "clik 1 2"])


@pytest.mark.parametrize(
    ("story", "leaves_at", "code"),
    [
        (TOUR, None, 0),
        ("home, Help, help, back, home", None, 0),  # Back from help was recorded only towards the cart
        ("home, Cart, cart, Checkout, login", 2, 1),
        ("home, Cart, cart, Checkout, cart", 2, 1),
        ("home, Offers, offers, Next, coupon", 1, 3),
    ],
)
def test_a_recording_is_judged_by_where_it_really_went(shop, tmp_path, story, leaves_at, code):
    before = shop.stats()
    found = shop.validate(walk(tmp_path / "run", story))
    assert (found.flows[0].to_dict()["leaves_at"], found.exit_code) == (leaves_at, code)
    assert shop.stats() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rules"),
        ("rules: []", "no rules"),
        ("rules:\n  - reach: a\n    withn: 2", "line 3: 'withn' is not known here .did you mean 'within'"),
        ("rules:\n  - reach: a\n    reach: b", "line 3: 'reach' is given twice"),
        ("- reach: a\n  within: soon", "line 2: 'within' is a whole number"),
        ("- reach: a\n  through:", "'through' has no value"),
        ("- no_dead_ends: false", "only be true"),
        ("- reach: a\n---\n- reach: b", "second document"),
        ("rules:\n\t- reach: a", "indent with spaces"),
        ("a: &a [x]\nb: *a", "aliases"),
        ("[" * 5000, "deep nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_rule_file_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        parse_rules(text, "rules.yaml")


@given(
    st.lists(st.sampled_from(["rules", "reach", "within", "except", "a", "4", ": ", "- ", "\n", "  ", *"[]{},'?!\0"]))
)
def test_any_rule_file_is_read_or_refused_clearly(parts):
    try:
        assert parse_rules("".join(parts), "rules.yaml").rules
    except InputError as error:
        assert str(error).startswith("rules.yaml, line ")


@pytest.mark.parametrize("order", [1, -1])
def test_a_password_is_masked_wherever_a_flow_types_it(sample, order):
    typing = ['type "hunter22" into Password', 'type "hunter22" into Email'][::order]
    found = sample.validate([*typing, "tap Email"], start="sign in", build="41")
    assert [step.action.startswith(f'type "{PASSWORD_MASK}"') for step in found.flows[0].steps] == [True, True, False]
    assert "hunter22" not in repr(found)


def test_a_password_is_known_by_its_field_when_the_flow_gives_pixels(sample):
    boxes = {row["label"]: row["box"] for row in sample.targets("sign in")}
    flow = [Type("hunter22", *boxes[label].centre) for label in ("Email", "Password")]
    assert "hunter22" not in repr(sample.validate(flow, start="sign in", build="41"))


def test_validating_a_recording_shows_progress(shop, tmp_path):
    told = []
    shop.validate(walk(tmp_path / "flow", "home, Cart, cart, back, home"), progress=lambda *both: told.append(both))
    assert told == [(1, 2), (2, 2)]


def test_a_list_of_actions_under_another_name_gets_the_fix(shop, tmp_path):
    (tmp_path / "buy.flow").write_text("tap Cart")
    with pytest.raises(InputError, match=r"ends in \.txt"):
        shop.validate(tmp_path / "buy.flow")
