"""What the demo does: it records the sample app, then walks through the graph with the app shut down."""

import shutil
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tapgraph.actions import Action, Click, Type
from tapgraph.api import Graph
from tapgraph.errors import TapgraphError
from tapgraph.generation.session import Session
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.query.verdicts import Check
from tapgraph.screen.screen import Screen

STEPS = 80  # enough to reach every page

# Each names an element by its text or id, and perhaps what to type there.
_DEAD_TAP = "Popular this week"
_WALK = (("Browse plants", ""), ("Aloe vera", ""), ("Add to cart", ""), ("Checkout", ""), ("street", "12 Fern Lane"))


class Stop(NamedTuple):
    caption: str
    check: Check
    target: str = ""
    screen: Screen | None = None  # as predicted
    png: bytes = b""


class Tour(NamedTuple):
    start: Screen
    dead_tap: Stop
    stops: list[Stop]
    pages: int
    steps: int


def record_sample(folder: Path, progress: Callable[[int], None]) -> None:
    """The folder appears only once the recording is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, serve_sample_app() as url, WebDevice(url) as device:
        done = count(1)
        recorded = explore(device, Path(scratch, folder.name), steps=STEPS, on_step=lambda: progress(next(done)))
        shutil.move(recorded.folder, folder)


def take_tour(graph: Graph, recording: Path) -> Tour:
    runs = [run for found in read_recordings(recording, recording) for run in found.runs]
    first = runs[0].steps[0].before
    start = Screen.load(first.screenshot, first.hierarchy)
    session = graph.session(start)
    caption, action = _aimed(start, _DEAD_TAP, "")
    dead_tap = Stop(caption, session.check(action))
    stops = [_step(session, name, text) for name, text in _WALK]
    with graph.store.reading() as view:
        pages = len(view.clusters(start.app))
    return Tour(start, dead_tap, stops, pages, sum(len(run.steps) for run in runs))


def _step(session: Session, name: str, text: str) -> Stop:
    caption, action = _aimed(session.screen, name, text)
    prediction = session.step(action)
    if prediction.next is None or prediction.target is None:
        raise TapgraphError(f"the demo could not {caption} ({prediction.reason}); run it with another --out and graph")
    return Stop(caption, prediction.check, prediction.target.name, session.screen, session.current.png)


def _aimed(screen: Screen, name: str, text: str) -> tuple[str, Action]:
    element = next((e for e in screen.elements if name in (e.text, e.short_id)), None)
    if element is None:
        raise TapgraphError(f"the demo found no {name!r} on the screen; run it with another --out and graph")
    x, y = element.box.right - element.box.width // 6, element.box.centre[1]  # so that its mark hides no word
    return (f"type “{text}”", Type(text, x, y)) if text else (f"tap “{name}”", Click(x, y))
