"""A screen's measurement, made once and then kept in memory and on disk."""

import hashlib
import threading
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from tapgraph.errors import InputError
from tapgraph.screen.cache import kept
from tapgraph.screen.html import fonts
from tapgraph.screen.html.drawing import Measured
from tapgraph.screen.html.geometry import is_secret
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

_measuring = threading.Lock()  # the fonts and the OCR's engine are shared


@dataclass(frozen=True)
class _ById:
    id: str
    screen: Screen = field(compare=False)


def measurement(screen: Screen) -> Measured | None:
    return _measurement(_ById(screen.id, screen)) if screen.screenshot else None


@lru_cache(maxsize=256)
def _measurement(key: _ById) -> Measured:
    screen, screenshot = key.screen, key.screen.screenshot
    assert screenshot

    def measured() -> Measured:
        from tapgraph.screen.html.measure import measure  # loads OpenCV

        with _measuring:
            found = measure(screen)
        if Screenshot.load(screenshot.data).digest != screenshot.digest:  # else it would be kept as another's
            raise InputError(f"{screenshot.source!s} has changed since it was read; load the screen again")
        return found

    if any(map(is_secret, screen.elements)):  # in a graph of format 1, the pixels may show what the text masks
        return measured()
    content = msgspec.msgpack.encode((_version(), screen.box, screen.from_pixels, screen.elements))
    return kept("measured", screenshot, hashlib.sha256(content).hexdigest(), Measured, measured)


@cache
def _version() -> bytes:
    """Stands for the code and the fonts that measure, so that nobody has to remember to raise a number."""
    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return hashlib.sha256(msgspec.msgpack.encode((code, fonts.installed()))).digest()
