"""The OCR's lines made fit for use: icons that it took for letters are dropped, and boxes hug the ink."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from tapgraph.screen.arrays import crop, strongest_channel
from tapgraph.screen.element import Box
from tapgraph.screen.pixels.cache import Line, remembered
from tapgraph.screen.pixels.canvas import Pixels
from tapgraph.screen.pixels.ocr import recognise_lines
from tapgraph.screen.screenshot import Screenshot

_WIDE_GAP = 1.1  # in heights of the ink
_ROUND = frozenset("oOQ0")  # a bullet or a magnifier, or else a word
_ICON_LIKE = frozenset("+<>×✓√←→↑↓∨^⌄=≡☰|·•●○◎□■☐☑▶►▼▲☆★♡（①三十八口")


class Text(NamedTuple):
    box: Box
    words: str


def read_texts(rgb: Pixels, screenshot: Screenshot) -> list[Text]:
    lines = remembered(screenshot, (rgb.shape[1], rgb.shape[0]), lambda: recognise_lines(rgb))
    return [
        piece
        for line in lines
        for piece in _pieces(line, _ink(crop(rgb, line.box)))
        if _is_text(piece.words, line.confidence)
    ]


def _pieces(line: Line, ink: Pixels) -> Iterator[Text]:
    """Cuts a line where it has a gap wider than any space, and cuts off an icon at either end."""
    places = [index for index, character in enumerate(line.text) if not character.isspace()]
    if not ink.any() or len(places) != len(line.middles):
        return
    middles = [middle - line.box.left for middle in line.middles]
    inked, height = ink.max(axis=0) > 0, cv2.boundingRect(ink)[3]
    cuts = [0]
    for n, (before, after) in enumerate(pairwise(middles), 1):
        end = line.text[0] if n == 1 else line.text[-1] if n == len(middles) - 1 else ""
        blank = np.count_nonzero(~inked[max(before, 0) : after])
        if blank > height * (0.25 if end in _ICON_LIKE else 0.6 if n == 1 and end in _ROUND else _WIDE_GAP):
            cuts.append(n)
    # The box may also hold an icon that was not read at all.
    reach = round(0.7 * line.box.height)
    borders = [0, *((before + after) // 2 for before, after in pairwise(middles)), line.box.width]
    for first, last in pairwise([*cuts, len(middles)]):
        start, stop = max(borders[first], middles[first] - reach), min(borders[last], middles[last - 1] + reach)
        if ink[:, start:stop].any():
            left, top, width, height = cv2.boundingRect(np.ascontiguousarray(ink[:, start:stop]))
            box = Box(left, top, left + width, top + height).moved(line.box.left + start, line.box.top)
            yield Text(box, line.text[places[first] : places[last - 1] + 1])


def _is_text(words: str, confidence: float) -> bool:
    letters = sum(map(str.isalnum, words))
    if letters == 1 and len(words) <= 2:  # most icons look like some letter
        return confidence >= (0.995 if words in "OoQXU0口十一三二8" else 0.95)
    return letters > 0 and confidence >= (0.92 if letters <= 2 else 0.85 if letters == 3 else 0.6)


def _ink(pixels: Pixels) -> Pixels:
    """A mask of the letters in the OCR's box."""
    rows, columns = pixels.shape[:2]
    paper = np.median(pixels[::2, ::4].reshape(-1, 3), axis=0)
    contrast = strongest_channel(cv2.absdiff(pixels, np.append(paper, 0)))
    ink = (contrast > max(0.3 * int(contrast[rows // 3 : rows - rows // 3].max()), 8)).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    left, top, width, height, area = stats.T
    # What comes in from above or below and stays near that border is a neighbour's; what runs right through is a frame.
    stray = ((top == 0) & (height < 0.35 * rows)) | ((top + height == rows) & (top > 0.65 * rows))
    stray |= (height == rows) & ((left == 0) | (left + width == columns))
    stray |= (width > 0.9 * columns) & (area < 0.1 * rows * columns)
    stray[0] = True
    own: Pixels = ink if stray.all() else (~stray).astype(np.uint8)[labels]
    return own
