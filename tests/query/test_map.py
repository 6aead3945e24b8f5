import ast
import csv
import io
import json
import subprocess
import sys
from itertools import dropwhile, pairwise

import networkx as nx
import notes_app
import pytest
import shop_app
import yaml
from hypothesis import given
from hypothesis import strategies as st
from notes_app import APP, dump, node
from shop_app import TOUR, ingest, live, page, tap, walk

import tapgraph
from tapgraph import Click, Swipe, Type
from tapgraph.errors import InputError
from tapgraph.query.app_map import AppMap, Page
from tapgraph.query.moves import Move
from tapgraph.query.plain_text import printable
from tapgraph.query.reports import REPORTS
from tapgraph.query.routes import Router


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with tapgraph.open(folder / "graph") as graph:
        yield ingest(graph, folder, TOUR)


@pytest.fixture
def empty(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        yield graph


def by_page(rows, field):
    return {row["page"]: row[field] for row in rows}


def test_the_map_starts_on_the_apps_own_first_page_and_folds_other_apps(shop):
    assert [(row["name"], row["depth"], row["exit"]) for row in shop.pages()] == [
        ("home", 0, False),
        ("cart", 1, False),
        ("help", 1, False),
        ("login", 1, False),
        ("account", 2, False),
        ("checkout", 2, False),
        ("orders", 3, False),
        ("org.web", 2, True),
    ]
    assert {move.gesture for move in shop.map().moves} == {"click", "key back"}
    assert shop.path("downloads").names == shop.path("org.web").names == ("home", "help", "org.web")


def test_the_start_page_is_shown_and_can_be_set(cli, empty, tmp_path):
    ingest(empty, tmp_path, TOUR)
    assert "starts on 'home'" in cli("start", "--graph", empty.location).out
    assert cli("start", "login", "--json", "--graph", empty.location).json["name"] == "login"
    assert empty.path("orders").names == ("login", "account", "orders")


def test_back_is_taken_only_before_going_forward(shop):
    assert shop.path("checkout").names == ("home", "cart", "checkout")
    # From help, Back was seen to lead to the cart, but only for one who came from there.
    assert [path.names for path in shop.paths("cart", k=5)] == [("home", "cart")]
    out = shop.path("login", "checkout")
    assert out.names == ("checkout", "cart", "home", "login")
    assert [step.note for step in out.steps] == ["if you came from there", "if you came from there", ""]


def test_a_rare_outcome_has_its_odds_and_the_reliable_path_avoids_it(empty, tmp_path):
    story = (
        "home, Offers, checkout, back, home" + ", Offers, offers, back, home" * 3 + ", Cart, cart, Checkout, checkout"
    )
    ingest(empty, tmp_path, story)
    shortest = empty.path("checkout")
    assert (shortest.odds, shortest.steps[0].note) == (0.25, "rare: 1 of 4 tries")
    assert empty.path("checkout", by="reliable").names == ("home", "cart", "checkout")
    assert [path.odds for path in empty.paths("checkout", k=3, by="reliable")] == [1, 0.25]
    assert by_page(empty.report("unstable"), "outcomes") == {"home": ["offers 75%", "checkout 25%"]}


def test_an_early_capture_leads_to_the_page_that_it_settled_on(empty, tmp_path):
    states = {name: page(name) for name in ("home", "splash", "cart", "checkout")}
    folder = notes_app.record(tmp_path / "run", (states["home"], tap("home", "Cart")), (states["splash"], None))
    empty.ingest(folder)
    (transition,) = empty.cypher("MATCH ()-[t:TRANSITION]->() RETURN t.id AS id")
    ingest(empty, tmp_path, "splash, wait, cart, Checkout, checkout")
    cart = empty.page("cart")["id"]
    with empty.store.writing() as view:
        view.rows("MATCH ()-[t:TRANSITION]->() WHERE t.action = 'wait' SET t.marked = true")
    assert empty.path("cart").names == ("home", "splash", "cart")  # nothing else reaches it
    with empty.store.writing() as view:
        view.rows("MATCH ()-[t:TRANSITION]->() WHERE t.id = $id SET t.settles = $to", to=cart, **transition)
    assert [(step.leads_to, step.note) for step in empty.path("cart").steps] == [("cart", "then wait")]
    assert empty.path("cart", "splash") is None


def test_synthetic_steps_have_a_map_of_their_own(empty, tmp_path):
    ingest(empty, tmp_path, "home, Cart, cart")
    empty.ingest(notes_app.made_up(walk(tmp_path / "made up", "cart, Checkout, checkout")))
    assert [row["name"] for row in empty.pages()] == ["home", "cart"]
    assert empty.path("checkout") is None
    assert empty.path("checkout", app=f"{APP} (synthetic)").names == ("cart", "checkout")


def test_from_a_live_screen_the_next_action_is_in_its_pixels(shop):
    upcoming = shop.path("checkout", live("cart", shift=90)).next
    assert (upcoming.action, upcoming.scrolls) == (Click(540, 550), False)
    assert shop.path("checkout", live("cart", without=["Checkout"])).next.action is None
    assert shop.path("cart", live("cart")).steps == ()


def test_a_control_out_of_sight_needs_a_scroll_first(empty, tmp_path):
    titles = [f"Note {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    top, middle, end = (notes_app.home(titles[first : first + 8]) for first in (0, 4, 8))
    stroke = Swipe(540, 1200, 540, 560)
    steps = (top, stroke), (middle, notes_app.row(5)), (notes_app.note("Note J"), "back"), (middle, stroke), (end, None)
    empty.ingest(notes_app.record(tmp_path / "run", *steps))
    assert empty.path("note").steps[0].scroll == "down"
    down = empty.path("note", notes_app.screen(top)).next
    assert (down.scrolls, down.action.direction) == (True, "up")
    assert empty.path("note", notes_app.screen(end)).next.action == notes_app.row(1)
    past = empty.path("note", notes_app.screen(notes_app.home([*titles[10:], "Note Q", "Note R"]))).next
    assert (past.scrolls, past.action.direction) == (True, "down")


def test_reachable_within_n_steps_both_ways(shop):
    assert by_page(shop.reachable("login", within=1), "actions") == {"account": 1}
    assert by_page(shop.reachable("orders", backwards=True, within=3), "actions") == {
        "account": 1,
        "login": 2,
        "home": 3,
    }


def test_reports(empty, tmp_path):
    ingest(empty, tmp_path, "home, Account, login, Sign in, account, Orders, orders")
    ingest(empty, tmp_path, "home, Cart, cart, back, home, Offers, offers, Next, coupon, Continue, offers")
    assert by_page(empty.report("depth"), "via")["orders"] == "account"
    assert by_page(empty.report("dead-ends"), "untried") == {"orders": ["key back"]}
    assert [row["pages"] for row in empty.report("loops")] == [["coupon", "offers"]]
    assert by_page(empty.report("gateways"), "pages_behind") == {"login": 2, "account": 1, "offers": 1}
    assert by_page(empty.report("hubs"), "ways_out") == {"home": 3, "offers": 1}
    assert by_page(empty.report("coverage"), "share")["home"] == 0.75
    untried = [(row["control"], row["path"], row["actions"]) for row in empty.report("untried")]
    assert untried[:2] == [("Help", "home", []), ("Checkout", "home > cart", ["click 'Cart'"])]


def test_a_page_has_its_controls_ways_and_evidence(shop):
    cart = shop.page(" CART ")
    assert [(each["label"], each["leads_to"]) for each in cart["controls"]] == [
        ("Checkout", ["checkout"]),
        ("Help", ["help"]),
        ("Coupon", []),
    ]
    assert {(way["page"], way["kind"]) for way in cart["ways_in"]} == {
        ("home", "forward"),
        ("checkout", "back"),
        ("help", "back"),
    }
    (step,) = cart["ways_in"][0]["steps"]
    assert shop.cypher("MATCH (s:Step {id: $id}) RETURN s.label AS label", {"id": step}) == [{"label": "Cart"}]
    verdicts = [(row["label"], row["box"], row["verdict"]) for row in shop.targets("cart")]
    assert verdicts[::2] == [
        ("Checkout", (40, 400, 1040, 520), "recorded"),
        ("Coupon", (40, 800, 1040, 920), "unexplored"),
    ]


def test_bad_names_get_a_suggestion(shop):
    for ask, hint in (
        (lambda: shop.path("chekout"), "'checkout'"),
        (lambda: shop.report("dead_ends"), "'dead-ends'"),
        (lambda: shop.pages(build="7"), "no build '7'"),
        (lambda: shop.paths("cart", k=0), "from 1 to"),
        (shop.diff, "no earlier build"),
    ):
        with pytest.raises(InputError, match=hint):
            ask()


def test_with_several_apps_a_page_tells_which_is_meant(empty, tmp_path):
    ingest(empty, tmp_path, "home, Cart, cart")
    ingest(empty, tmp_path, "browser, Reload, downloads", app="org.web")
    assert empty.path("cart").app == APP
    with pytest.raises(InputError, match="choose one with --app"):
        empty.pages()


def test_search_by_text_and_by_meaning(shop, monkeypatch):
    assert [row["page"] for row in shop.search("CHÉCKOUT")] == ["checkout", "cart"]
    assert shop.search("where do I sign in")[0]["match"] == "Sign in"
    assert shop.search("zebra") == []

    class Letters:
        def embed(self, texts):
            import numpy as np

            counts = np.array([[text.lower().count(c) for c in "abcdefghijklmnopqrstuvwxyz"] for text in texts])
            return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    monkeypatch.setitem(vars(shop), "_search_embedder", Letters())
    assert shop.search("dressad", meaning=True)[0]["match"] == "Address"


def test_both_engines_give_the_same_answers(graph, shop, tmp_path):
    graph.ingest(next(shop.store.engine.images.parent.parent.glob("run-*")))
    questions = [
        lambda g: [
            g.apps(),
            g.runs(),
            g.pages(),
            g.map().to_dict(),
            g.page("cart"),
            g.search("help"),
            g.targets("home"),
        ],
        lambda g: [g.report(name, build=build) for name in REPORTS for build in (None, "")],
        lambda g: [path.to_dict() for path in g.paths("help", "checkout", k=3)],
        lambda g: [g.export(name) for name in ("graphml", "mermaid", "csv")],
    ]
    assert [ask(graph) for ask in questions] == [ask(shop) for ask in questions]


def test_exports_keep_app_text_as_text(empty, tmp_path):
    label, typed = '=1+1 "]--><b>${x}`', "a${evil()}'\")"
    button = node("Button", (40, 800, 1040, 900), text=label, clickable=True)

    def form(text):
        return dump("Form", node("EditText", (40, 400, 1040, 500), id="field", text=text, clickable=True), button)

    steps = (form(""), Type(typed, 540, 450)), (form(typed), Click(540, 850)), (page("cart"), None)
    empty.ingest(notes_app.record(tmp_path / "run", *steps))
    empty.rename(empty.map().start, "=form")
    ((*_, edge),) = nx.parse_graphml(empty.export("graphml")).edges(data=True)
    assert edge["label"] == f"click '{label}'"
    assert "<b>" not in (chart := empty.export("mermaid")) and chart.count('"') == 6
    assert [row["page"] for row in csv.DictReader(io.StringIO(empty.export("csv")))] == ["'=form"]
    header, commands = yaml.safe_load_all(flow := empty.export("maestro", to="cart"))
    assert header["appId"] == APP and "${" not in flow
    assert "".join(each["inputText"] for each in commands if "inputText" in each) == typed
    assert commands[-2:] == [
        {"tapOn": {"text": r'=1\+1 "\]--><b>\$\{x\}`'}},
        {"assertVisible": {"id": r"org\.example\.notes:id/cart_title", "text": "Cart"}},
    ]
    script = ast.parse(empty.export("playwright", to="cart"))
    assert {label, typed} <= {each.value for each in ast.walk(script) if isinstance(each, ast.Constant)}


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from(["forward", "back"]), st.integers(1, 3)))
)
def test_routes_are_joined_simple_and_never_go_back_after_going_forward(edges):
    moves = [
        Move(str(a), str(b), "click", str(n), "", kind, 1, tries, ()) for n, (a, b, kind, tries) in enumerate(edges)
    ]
    on = AppMap(APP, None, "0", [Page(str(n), str(n), APP, "", "", 1) for n in range(7)], moves)
    routes = Router(on)
    for source, target in ("05", "35"):
        found = routes.best(source, target, 4)
        assert list(map(len, found)) == sorted(map(len, found))
        assert (len(found[0]) if found else None) == routes.distances_from(source).get(target)
        assert (len(found[0]) if found else None) == routes.distances_to(target).get(source)
        for route in found:
            pages = [source, *(move.target for move in route)]
            assert list(pairwise(pages)) == [(move.source, move.target) for move in route]
            assert len(set(pages)) == len(pages) and pages[-1] == target
            after_going_back = dropwhile(lambda move: move.kind == "back", route)
            assert all(on.routes.edges[move.source, move.target]["move"] is move for move in after_going_back)


def test_each_command_prints_a_table_json_and_csv_that_fit(cli, shop, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for *words, expected in (
        ("apps", APP), ("runs", "tapgraph"), ("pages", "starts on 'home'"), ("targets", "cart", "unexplored"),
        ("path", "orders", "click 'Sign in'"), ("reach", "home", "checkout"), ("report", "gateways", "login"),
        ("search", "pay", "checkout"),
    ):  # fmt: skip
        table = cli("--graph", shop.location, *words)
        assert table.code == 0 and expected in table.out and max(map(len, table.out.splitlines())) <= 80
        assert cli("--graph", shop.location, *words, "--json").json
        assert list(csv.DictReader(io.StringIO(cli("--graph", shop.location, *words, "--csv").out)))
    assert "Ways out" in cli("--graph", shop.location, "page", "cart").out
    assert list(cli("--graph", shop.location, "report", "--json").json) == list(REPORTS)
    assert cli("--graph", shop.location, "path", "login", "cart").code == 3


def test_path_takes_a_live_screens_file(cli, shop, tmp_path):
    (tmp_path / "now.xml").write_text(shop_app.page("cart", shift=90))
    (path,) = cli("path", tmp_path / "now.xml", "checkout", "--graph", shop.location, "--json").json
    assert path["next"]["action"] == {"type": "click", "x": 540, "y": 550}


@pytest.mark.parametrize(("words", "also"), [(["stats"], ["networkx"]), (["path", "cart", "checkout"], [])])
def test_named_pages_load_no_heavy_library(shop, words, also):
    script = "import atexit, json, sys; from tapgraph.cli import main; atexit.register(lambda: print(json.dumps(list(sys.modules)))); main()"  # noqa: E501
    ran = subprocess.run(
        [sys.executable, "-c", script, *words, "--graph", shop.location], capture_output=True, check=True
    )
    assert not {"sklearn", "torch", "playwright", "cv2", *also} & set(json.loads(ran.stdout.splitlines()[-1]))


def test_real_crawls_give_a_map_that_a_person_recognises(recordings, tmp_path):
    with tapgraph.open(tmp_path / "amaze") as graph:
        graph.ingest(recordings / "crawls/amaze", workers=1)
        path = graph.path("settings")
        deeds = [deed.label for step in path.steps for deed in (*step.first, step.deed)]
        assert (path.names[0], deeds) == ("amaze", ["Navigate up", "Settings"])
    with tapgraph.open(tmp_path / "onelist") as graph:
        graph.ingest(recordings / "crawls/onelist", workers=1)
        others = [row["app"] for row in graph.pages() if row["app"] != "com.lolo.io.onelist"]
        assert "org.mozilla.firefox" in others and len(others) == len(set(others))


def test_further_untried_rows_of_a_list_come_last(toured):
    labels = [row["control"] for row in toured.report("untried")]
    assert labels.index("Holiday plans") < labels.index("About") < labels.index("Reading list")


def test_printed_text_keeps_its_joiners_and_loses_its_controls():
    assert printable("می\u200cروم 👩\u200d🔧\x1b[2J\u202e") == "می\u200cروم 👩\u200d🔧 [2J "
