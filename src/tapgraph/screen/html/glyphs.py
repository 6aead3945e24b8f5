"""Draws text as the browser will, to compare it with the ink in a screenshot."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from tapgraph.screen.arrays import Array, extent
from tapgraph.screen.html.drawing import Face
from tapgraph.screen.html.fonts import EM, font

_SCRIPTS = {
    "arabic": re.compile("[\u0600-\u08ff\ufb50-\ufdff\ufe70-\ufefc]"),
    "hebrew": re.compile("[\u0590-\u05ff]"),
    "cjk": re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]"),
    "emoji": re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b50]"),
    "hidden": re.compile(
        "[\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]"
    ),
}
_OUTER_MARKS = re.compile(r"(^\W+|\W+$)")
_EMOJI_ADVANCE = 1.245 * EM
_LEFT, _BASELINE = EM // 2, EM * 11 // 8  # where the pen starts


class Sample(NamedTuple):
    """A text's ink at size EM, from 0 to 255, with its edges measured from the pen's start on the baseline."""

    ink: Array
    edges: tuple[float, float, float, float]
    advance: float


class _Stamp(NamedTuple):
    ink: Array
    left: int
    top: int
    advance: float


@lru_cache(maxsize=512)
def sample(text: str, face: Face) -> Sample | None:
    pieces = [(script, piece, _advance(script, piece, face)) for script, piece in _pieces(text)]
    advance = sum(width for _, _, width in pieces)
    ink, x = np.zeros((2 * EM, int(advance) + EM), np.uint8), 0.0
    for script, piece, width in pieces:
        for start, stamp in _stamps(script, piece, width, face):
            area = ink[stamp.top : stamp.top + len(stamp.ink), max(round(x + start) + stamp.left, 0) :]
            area = area[:, : stamp.ink.shape[1]]
            np.maximum(area, stamp.ink[:, : area.shape[1]], out=area)
        x += width
    box = extent(ink > 127)
    if not box.area:
        return None
    left, top, right, bottom = fine_edges(ink, box, 255)
    kept = ink[box.top : box.bottom, box.left : box.right].copy()
    return Sample(kept, (left - _LEFT, top - _BASELINE, right - _LEFT, bottom - _BASELINE), advance)


def fine_edges(ink: Array, box: tuple[int, int, int, int], full: float) -> tuple[float, float, float, float]:
    """The edges of the ink in a box, to a fraction of a pixel."""
    left, top, right, bottom = box

    def cover(pixels: Array) -> float:
        return min(float(pixels.max(initial=0)) / full, 1)

    return (
        left + 1 - cover(ink[top:bottom, left]) - min(cover(ink[top:bottom, max(left - 1, 0) : left]), 0.5),
        top + 1 - cover(ink[top, left:right]) - min(cover(ink[max(top - 1, 0) : top, left:right]), 0.5),
        right - 1 + cover(ink[top:bottom, right - 1]) + min(cover(ink[top:bottom, right : right + 1]), 0.5),
        bottom - 1 + cover(ink[bottom - 1, left:right]) + min(cover(ink[bottom : bottom + 1, left:right]), 0.5),
    )


@lru_cache(maxsize=8192)
def rough_metrics(character: str) -> tuple[float, float, float]:
    """A character's advance, top and bottom at size EM: enough to guess how much of a text fits on a line."""
    drawn = sample.__wrapped__(character, Face())
    if drawn is None:
        return _advance(script_of(character), character, Face()), 0, 0
    joined = 0.7 if script_of(character) == "arabic" else 1  # letters are narrower within a word
    return drawn.advance * joined, drawn.edges[1], drawn.edges[3]


@lru_cache(maxsize=8192)
def script_of(character: str) -> str:
    return next((script for script, pattern in _SCRIPTS.items() if pattern.match(character)), "latin")


def _pieces(text: str) -> list[tuple[str, str]]:
    """Stretches that share a font, from left to right."""
    pieces = []
    for script, characters in groupby(text, script_of):
        piece = "".join(characters)
        if script == "latin":  # spaces and brackets between words of two directions stay between them
            pieces += [(script, part) for part in _OUTER_MARKS.split(piece) if part]
        else:
            pieces += [(script, part) for part in (piece if script == "emoji" else [piece])]
    directions = (unicodedata.bidirectional(character) for character in text)
    leftward = next((direction != "L" for direction in directions if direction in ("L", "R", "AL")), False)
    return pieces[::-1] if leftward else pieces


def _stamps(script: str, piece: str, width: float, face: Face) -> Iterable[tuple[float, _Stamp]]:
    """Letters that do not join are drawn once each, which is many times faster. Kerning is spread evenly."""
    stamps = [_stamp(script, part, face) for part in (piece if script in ("latin", "cjk") else [piece])]
    starts = list(accumulate((stamp.advance for stamp in stamps[:-1]), initial=0.0))
    kerned = (width - stamps[-1].advance) / (starts[-1] or 1)
    return zip((start * kerned for start in starts), stamps, strict=True)


@lru_cache(maxsize=4096)
def _stamp(script: str, piece: str, face: Face) -> _Stamp:
    width = _advance(script, piece, face)
    pen = ImageDraw.Draw(image := Image.new("L", (int(width) + EM, 2 * EM)))
    if script == "emoji":
        middle = _LEFT + width / 2, _BASELINE - 0.35 * EM
        pen.circle(middle, 0.55 * EM, fill=255)
    elif script != "hidden":
        pen.text((_LEFT, _BASELINE), piece, 255, font(script, face), anchor="ls")
    box = image.getbbox() or (0, 0, 1, 1)
    return _Stamp(np.asarray(image.crop(box)), box[0], box[1], width)


def _advance(script: str, piece: str, face: Face) -> float:
    if script in ("emoji", "hidden"):
        return _EMOJI_ADVANCE * len(piece) * (script == "emoji")
    return font(script, face).getlength(piece)
