"""What the OCR read, kept on disk by the screenshot's digest."""

from collections.abc import Callable
from typing import NamedTuple

from tapgraph.screen.cache import kept
from tapgraph.screen.element import Box
from tapgraph.screen.screenshot import Screenshot

_VERSION = 1  # raise it when the OCR's settings change


class Line(NamedTuple):
    box: Box  # loose: it has a margin around the ink
    text: str
    confidence: float
    middles: tuple[int, ...]  # the x of each character that is not a space


def remembered(screenshot: Screenshot, size: tuple[int, int], read: Callable[[], list[Line]]) -> list[Line]:
    """The lines kept for this screenshot, or else those that `read` gives, which are then kept."""
    return kept("ocr", screenshot, f"{_VERSION} {size[0]}x{size[1]}", list[Line], read)
