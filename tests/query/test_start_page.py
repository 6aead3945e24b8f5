"""The start page, and what `open` does in a session."""

from itertools import permutations

import pytest
from notes_app import APP
from shop_app import LAUNCH, ingest, live, tap, walk

import tapgraph
from tapgraph.actions import Close

RESUMES = "Account, login" + ", home, launcher, launch, login" * 3


def get_start_name(graph, **scope):
    app_map = graph.map(**scope)
    return app_map.name(app_map.start)


@pytest.mark.parametrize(
    "story",
    [
        f"launcher, launch, home, {RESUMES}",
        f"home, {RESUMES}",
        "launcher, launch, home, Help, help" + ", Website, browser, launch, help" * 3,
        f"launcher, launch, login, close {APP}, launcher, launch, permission, Allow, home",
    ],
    ids=["after Home", "no launch", "after another app", "after a kill"],
)
def test_a_resume_is_not_a_launch(graph, tmp_path, story):
    assert get_start_name(ingest(graph, tmp_path, story)) == "home"


@pytest.mark.parametrize(
    ("stories", "expected"),
    [
        (("home, Cart, cart", "cart, Checkout, checkout"), {"home"}),
        (("launcher, launch, cart, back, launcher", "launcher, launch, home, Cart, cart"), {"home"}),
        (("launcher, launch, offers", "launcher, launch, orders"), {"offers", "orders"}),
    ],
)
def test_the_order_of_ingests_does_not_change_the_start_page(tmp_path, stories, expected):
    recordings, names = [walk(tmp_path / story, story) for story in stories], set()
    for index, ordered in enumerate(permutations(recordings)):
        with tapgraph.open(tmp_path / f"graph-{index}") as graph:
            for recording in ordered:
                graph.ingest(recording, app=APP)
            names.add(get_start_name(graph))
    assert len(names) == 1 and names <= expected


def test_the_launches_of_the_newest_build_decide(embedded, tmp_path):
    ingest(embedded, tmp_path, f"launcher, launch, login, close {APP}, " * 2 + "launcher, launch, login", build="1")
    ingest(embedded, tmp_path, "launcher, launch, home, Account, login", build="2")
    assert (get_start_name(embedded), get_start_name(embedded, build="1")) == ("home", "login")


def test_a_gate_does_not_start_where_a_partial_run_began(embedded, tmp_path, judge):
    ingest(embedded, tmp_path, "launcher, launch, home, Cart, cart, Checkout, checkout", build="1")
    ingest(embedded, tmp_path, "cart, Checkout, checkout", build="2")
    assert judge(embedded, "reach: checkout").result == "undecided"
    assert embedded.validate(["tap Checkout"]).exit_code == 3


def test_a_session_launches_on_the_start_page_and_resumes_where_it_left(embedded, tmp_path):
    ingest(embedded, tmp_path, f"launcher, launch, home, {RESUMES}, back, home, Cart, cart, close {APP}, launcher")
    assert [target.name for target in embedded.check(live("launcher"), LAUNCH).targets] == ["home"]
    session, names = embedded.session(live("launcher")), []
    for action in (LAUNCH, tap("home", "Cart"), "home", LAUNCH, Close(APP), LAUNCH):
        session.step(action)
        names.append(session.location.name)
    assert names == ["home", "cart", "launcher", "cart", "launcher", "home"]


def test_unrecorded_restarts_show_the_start_page_of_a_real_crawl(embedded, recordings):
    embedded.ingest(recordings / "crawls/news", workers=1)
    names = [get_start_name(embedded, app=app) for app in ("com.abc.abcnews", "com.foxnews.android")]
    assert names == ["news tab", "for you tab"]
