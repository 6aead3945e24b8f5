"""Reads text that is on the screen but not in its tree, as in a web view or a view that draws itself."""

import cv2
import numpy as np

from tapgraph.screen.arrays import Array, bounds, crop, difference, kernel, patches, share
from tapgraph.screen.boxes import around, grown
from tapgraph.screen.element import Box
from tapgraph.screen.html.cutouts import cells_touched

_SURE = 0.95
_STATUS_BAR = 26  # points


def read_undescribed(image: Array, canvas: Array, allowed: Array, unit: float) -> list[tuple[Box, str]]:
    """Lines of text that the canvas lacks, where `allowed` (a coarser mask) is true. OCR runs only if some look so."""
    apart = difference(image, canvas)
    ink = (apart > 24).view(np.uint8)
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, kernel(round(8 * unit) | 1, 1))
    rows = [
        box
        for box in _joined([box for box, _ in patches(words) if box.height > 6 * unit])
        if box.top > _STATUS_BAR * unit
        and share(crop(allowed, cells_touched(box))) > 0.3
        and _like_text(crop(ink, box), crop(apart, grown(box, 6)), unit)
    ]
    if not rows:
        return []
    from tapgraph.screen.pixels.ocr import recognise_lines  # loads the OCR's libraries

    lines = recognise_lines(image, [grown(row, row.height // 4).within(bounds(image)) for row in rows])
    return [(line.box, line.text) for line in lines if line.confidence > _SURE and len(line.text) > 1]


def _joined(words: list[Box]) -> list[Box]:
    """Large type has spaces that are wider than the brush."""
    lines: list[Box] = []
    for word in sorted(words):
        for at, line in enumerate(lines):
            low, high = sorted((line.height, word.height))
            if line.within(word).height > 0.7 * low > 0.45 * high and 0 <= word.left - line.right < 0.6 * low:
                lines[at] = around([line, word])
                break
        else:
            lines.append(word)
    return lines


def _like_text(ink: Array, surroundings: Array, unit: float) -> bool:
    height, width = ink.shape
    if not (6 * unit < height < 70 * unit and width > 1.7 * height and 0.08 < ink.mean() < 0.65):
        return False
    letters = sum(box.height > 0.4 * height and box.width < 2 * height for box, _ in patches(ink))
    return letters >= 3 and float((surroundings < 12).mean()) > 0.35
