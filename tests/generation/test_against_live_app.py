"""Predictions beside what the sample app really does, for actions that the recording does not hold."""

from functools import cache

import pytest
from live_apps import find, logged, tap, texts

import tapgraph
from tapgraph.actions import Click, Swipe, Type
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app

TO_SETTINGS = ("open-menu", "menu-settings")


def on(name):
    return lambda screen: Click(*find(screen, name).box.centre)


def typing(name, text):
    return lambda screen: Type(text, *find(screen, name).box.centre)


# The taps that lead to a screen, and the action on it.
CASES = {
    "another row": (["tab-shop"], on("Boston fern")),
    "a row of the sorted list": (["tab-shop", "sort", "by-price"], on("Peperomia")),
    "another guide": (["care"], on("Time to repot")),
    "typing in a form": (["tab-cart", "checkout"], typing("street", "12 Fern Lane")),
    "typing a password": (["tab-account"], typing("password", "another one")),
    "typing a search": (["tab-search"], typing("query", "lily")),
    "a switch": ([*TO_SETTINGS, "evening"], on("offers")),
    "a switch by its label": ([*TO_SETTINGS, "evening", "offers"], lambda screen: Click(200, 210)),
    "a radio button": ([*TO_SETTINGS, "evening"], on("afternoon")),
    "a checkbox": (["tab-cart", "checkout"], on("gift")),
    "opening a dialog": (["tab-cart", "Remove Monstera"], on("start-over")),
    "a backdrop": (["tab-cart", "start-over"], lambda screen: Click(270, 60)),
    "a short scroll": (["tab-shop"], lambda screen: Swipe(270, 800, 270, 500)),
}
REFUSED = {
    "a heading": ([], on("Popular this week")),
    "a picture": (["tab-shop", "Boston fern"], on("portrait")),
    "a guarded button": (["tab-cart"], on("Remove Monstera")),
}
# The page is right in these cases, but not all that it says.
WRONG_TEXT = {
    "another row": "facts that only the plant's own page shows come from the recorded plant",
    "a row of the sorted list": "facts that only the plant's own page shows come from the recorded plant",
    "another guide": "the tips come from the recorded guide",
    "typing a search": "only rows that the search page was seen to have can be among the results",
    "a backdrop": "a dialog's hierarchy does not hold the page under it",
    "a short scroll": "rows that were recorded in other orders are mixed in",
}


@pytest.fixture(scope="module")
def graph(sample_recording, tmp_path_factory):
    with tapgraph.open(tmp_path_factory.mktemp("live") / "graph") as graph:
        graph.ingest(sample_recording, workers=1)
        yield graph


@pytest.fixture(scope="module")
def device():
    with serve_sample_app() as url, WebDevice(url) as device:
        yield device


@pytest.fixture(scope="module")
def attempt(graph, device, sample_recording):
    """Gives the screen, the prediction and the real next screen."""
    recorded = {(screen.elements, action) for _, screen, action in logged(sample_recording)}

    @cache
    def attempt(case):
        way, aim = (CASES | REFUSED)[case]
        device.restart()
        tap(device, *way)
        screen = device.observe().screen()
        action = aim(screen)
        assert (screen.elements, action) not in recorded
        device.perform(action)
        return screen, graph.predict(screen, action), device.observe().screen()

    return attempt


def ticked(screen):
    return [element.short_id for element in screen.elements if element.checked]


@pytest.mark.parametrize("case", CASES)
def test_the_page_and_its_toggles_are_right(graph, attempt, case):
    before, prediction, real = attempt(case)
    assert real.elements != before.elements
    assert prediction.target.cluster == graph.locate(real).cluster
    assert ticked(prediction.screen) == ticked(real)


@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=[pytest.mark.xfail(reason=WRONG_TEXT[c])] if c in WRONG_TEXT else []) for c in CASES]
)
def test_all_the_text_is_right(attempt, case):
    _, prediction, real = attempt(case)
    assert texts(prediction.screen) == texts(real)


@pytest.mark.parametrize("case", ["another row", "a row of the sorted list", "another guide"])
def test_an_untried_row_opens_its_own_item(attempt, case):
    _, prediction, real = attempt(case)
    assert prediction.verdict == "inferred"
    assert find(prediction.screen, "headline").text == find(real, "headline").text


@pytest.mark.parametrize("case", REFUSED)
def test_only_what_really_does_nothing_is_invalid(attempt, case):
    before, prediction, real = attempt(case)
    assert prediction.screen is None
    assert prediction.verdict == ("invalid" if real.elements == before.elements else "unexplored")


def test_a_session_returns_from_a_dialog_to_the_page_as_it_was(graph, device):
    device.restart()
    tap(device, "tab-cart", "Remove Monstera")
    session = graph.session(device.observe().screen())
    for name in ("start-over", "confirm-cancel"):
        session.step(on(name)(session.screen))
        tap(device, name)
        assert texts(session.screen) == texts(device.observe().screen())
