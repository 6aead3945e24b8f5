"""What `doctor` looks at: the set-up, and then the graph."""

import os
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tapgraph.errors import TapgraphError
from tapgraph.graph import integrity
from tapgraph.graph.store import Store
from tapgraph.ingest.forgetting import is_unswept
from tapgraph.render.renderer import Renderer

Status = Literal["ok", "warning", "fault"]
_FONTS = {
    "Roboto-Regular.ttf": "fonts-roboto-unhinted",
    "NotoSansCJK-Regular.ttc": "fonts-noto-cjk",
    "NotoColorEmoji.ttf": "fonts-noto-color-emoji",
}
_EMOJI_SIZE = 109  # the one size at which Noto's emoji load


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str


_Results = Iterator[tuple[Status, str]]


def check_setup(renderer: Renderer, endpoint: str | None, model: str | None) -> list[Finding]:
    findings = [*_found("browser", lambda: _browser(renderer)), *_found("fonts", _fonts)]
    if endpoint or os.environ.get("TAPGRAPH_ENDPOINT"):
        findings += _found("endpoint", lambda: _endpoint(endpoint, model))
    return findings


def check_graph(store: Store) -> list[Finding]:
    try:
        with store.reading() as view:
            counts, name = view.counts(), view.engine.name
            if not any(counts.values()) and not is_unswept(view):
                return [Finding("graph", "warning", view.emptiness())]
            faults = integrity.faults(view)
            if is_unswept(view):
                faults.append("a 'tapgraph forget' was cut short, and files still hold what it removed; run it again")
            return [
                Finding("graph", "ok", f"{name} has {counts['screens']:,} screens and {counts['steps']:,} steps"),
                *_judged("integrity", faults, "each screen is in one page, and the transitions equal their steps"),
                *_judged("images", integrity.image_faults(view), "all are present and whole"),
            ]
    except TapgraphError as error:
        return [Finding("graph", "fault", str(error))]


def _judged(check: str, faults: list[str], otherwise: str) -> list[Finding]:
    return [Finding(check, "fault", fault) for fault in faults] or [Finding(check, "ok", otherwise)]


def _found(check: str, look: Callable[[], _Results]) -> list[Finding]:
    try:
        return [Finding(check, *result) for result in look()]
    except TapgraphError as error:
        return [Finding(check, "fault", str(error))]


def _browser(renderer: Renderer) -> _Results:
    from tapgraph.render.chromium import find_chromium

    renderer.render("<p>tapgraph</p>", 64, 64)
    yield "ok", f"{find_chromium() or 'the Chromium of Playwright'} draws a page"


def _fonts() -> _Results:
    from PIL import ImageFont

    missing = []
    for file, package in _FONTS.items():
        try:
            ImageFont.truetype(file, _EMOJI_SIZE)
        except OSError:
            missing.append(package)
    if missing:
        yield "warning", f"pictures will use other fonts than Android does; install {', '.join(missing)} or the like"
    else:
        yield "ok", "Roboto, Noto Sans CJK and Noto Color Emoji are installed"


def _endpoint(endpoint: str | None, model: str | None) -> _Results:
    from tapgraph.models.client import Client

    with Client(endpoint, model, timeout=30, retries=0) as client:
        client.ask("Say OK.", max_tokens=1)
        yield "ok", f"{client.endpoint} answers as {client.model}"
