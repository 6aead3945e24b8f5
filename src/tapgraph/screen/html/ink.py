"""Separates the ink of an element's text from what it lies on."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from tapgraph.screen.arrays import (
    Array,
    bounds,
    commonest,
    components,
    crop,
    difference,
    extent,
    flat,
    kernel,
    patches,
    ranked,
    runs,
    share,
)
from tapgraph.screen.boxes import grown
from tapgraph.screen.element import Box
from tapgraph.screen.look import Colour

_FAINTEST = 14


class Ink(NamedTuple):
    pixels: Array
    strength: Array  # how far each pixel is from its ground
    mask: Array
    ground: Colour | None  # None on a picture or a gradient


def readings(pixels: Array, drawn: Callable[[], Array | None]) -> Iterator[Ink]:
    """Ways to see the ink, the likeliest first: on one colour, then as light or dark strokes on anything.

    On a picture, only strokes where `drawn`, the text as one line, fits best are taken for ink.
    """
    height, width = pixels.shape[:2]
    ground = commonest(pixels)
    apart = difference(pixels, ground)
    if caret := _caret(pixels, apart):
        crop(apart, grown(caret, 1))[:] = 0
    yield _ink(pixels, apart, ground)
    if not caret and (bar := _tallest_bar(apart)):  # a caret in the colour of the letters
        crop(apart := apart.copy(), grown(bar, 1))[:] = 0
        yield _ink(pixels, apart, ground)
    middle = commonest(pixels[height // 4 : height - height // 4, width // 4 : width - width // 4])
    if middle != ground:
        yield _ink(pixels, difference(pixels, middle), middle)
    grey, brush = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), kernel(min(max(height // 5, 5), 21) | 1)
    light, dark = (cv2.morphologyEx(grey, operation, brush) for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    for strength in (light, dark):
        yield _ink(pixels, strength, None, faintest=max(int(strength.max()) // 3, _FAINTEST))
    if (apart < _FAINTEST).mean() < 0.5 and (words := drawn()) is not None:
        white = cv2.subtract(pixels.min(axis=2), np.array([150.0]))
        for strength in (white, light, dark):
            if (near := _where_it_fits(strength, words)) is not None:
                strength = strength * near
                yield Ink(pixels, strength, strength > 0.45 * np.percentile(strength[near], 97), None)


def _caret(pixels: Array, apart: Array) -> Box | None:
    """The one coloured upright bar among grey letters."""
    red, green, blue = cv2.split(pixels)
    vivid = (cv2.max(cv2.absdiff(red, green), cv2.absdiff(green, blue)) > 50) & (apart > 50)
    upright = [box for box, _ in patches(vivid.view(np.uint8)) if box.height > max(box.width, 10)]
    return upright[0] if len(upright) == 1 and upright[0].height > 5 * upright[0].width else None


def _tallest_bar(apart: Array) -> Box | None:
    """A thin upright stroke that is taller than all others."""
    strokes = [box for box, _ in patches(cv2.morphologyEx((apart > 50).view(np.uint8), cv2.MORPH_OPEN, kernel(1, 11)))]
    *others, bar = sorted(strokes, key=lambda box: box.height) or [Box(0, 0, 0, 0)]
    return bar if others and bar.height > max(5 * bar.width, 1.15 * others[-1].height) else None


def _where_it_fits(strength: Array, words: Array) -> Array | None:
    """The pixels near the strokes of the words, at the size and place where they match best."""
    shrink = min(40 / len(strength), 1)
    small = cv2.resize(
        strength, (max(round(strength.shape[1] * shrink), 1), min(len(strength), 40)), interpolation=cv2.INTER_AREA
    )
    largest = min(len(small) / len(words), small.shape[1] / words.shape[1])
    trials = []
    for scale in largest * 0.98 ** np.arange(50):
        if scale * min(words.shape) >= 6:
            template = cv2.resize(words, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(small, template, cv2.TM_CCOEFF_NORMED))
            trials.append((score, Box(x, y, x + template.shape[1], y + len(template))))
    score, box = max(trials, default=(0, bounds(small)))
    if score < 0.45:
        return None
    near = np.zeros_like(strength)
    area = crop(near, box.scaled(1 / shrink, 1 / shrink))
    area[:] = cv2.resize(words, area.shape[::-1]) > 100
    return np.asarray(cv2.dilate(near, kernel(len(area) // 8 | 3)) > 0)


def _ink(pixels: Array, strength: Array, ground: Colour | None, faintest: int = _FAINTEST) -> Ink:
    height, width = strength.shape
    labels, parts = components(strength > faintest)
    peaks = np.zeros(len(parts) + 1, np.uint8)
    for label, box, area in parts:
        frame = box.width > 0.8 * width and box.height > 0.8 * height and area > 12 * (width + height) ** 0.5
        frame = frame and (box.width > 1.5 * box.height or min(box.left, box.top) == 0)
        if frame:  # unless it is words that a line strikes through
            across = (crop(labels, box) == label)[box.height // 3 : box.height * 2 // 3 + 1].mean(axis=1)
            frame = across.max() < 0.95 or area > 0.6 * box.area
        rule = box.width > max(8 * box.height, width / 2) and (area > 0.6 * box.area or box.height < height / 8)
        side = box.height == height and box.width < height / 4 and (box.left == 0 or box.right == width)
        if not (frame or rule or side):
            peaks[label] = ranked(crop(strength, box), crop(labels, box) == label, 0.8)
    # Much fainter specks are the noise of compression.
    peaks[peaks < max(0.22 * peaks.max(), faintest + 4)] = 0
    return Ink(pixels, strength, strength > np.where(peaks, peaks // 2, 255).take(labels), ground)


def rows(ink: Ink, within: Box) -> list[Box]:
    """The ink's lines from top to bottom. Dots and accents stay with their letters."""
    bands: list[tuple[int, int]] = []
    for top, bottom in runs(crop(ink.mask, within).max(axis=1, initial=False)):
        if bands:
            low, high = sorted((bands[-1][1] - bands[-1][0], bottom - top))
            if low < 0.36 * high and top - bands[-1][1] < 0.25 * high:
                top = bands.pop()[0]
        bands.append((top, bottom))
    return [_tight(ink, within._replace(top=within.top + top, bottom=within.top + bottom)) for top, bottom in bands]


def halves(ink: Ink, row: Box) -> tuple[Box, Box] | None:
    """The row cut at its widest gap, as between an icon and its label."""
    mask = crop(ink.mask, row)
    gaps = [(second[0] - first[1], first[1]) for first, second in pairwise(runs(mask.max(axis=0)))]
    width, start = max(gaps, default=(0, 0))
    upper = np.flatnonzero(mask[: row.height * 9 // 20].any(axis=0))
    small = next((gap for gap in gaps if len(upper) and upper[-1] < gap[1] < row.width - row.height / 2), None)
    if small and width < 0.5 * row.height:  # it ends in smaller type, as a time does in "AM"
        width, start = small
    elif width < 0.12 * row.height:
        return None
    return row._replace(right=row.left + start), row._replace(left=row.left + start + width)


def erase(target: Array, ink: Ink, box: Box, colour: Colour) -> None:
    """Paints out one line of text in `target`, which has the same frame as the ink."""
    reach = max(2, round(box.height / 16))
    area = grown(box, 4 * reach + 4).within(bounds(target))
    near = np.zeros((area.height, area.width), np.uint8)
    inner = box.moved(-area.left, -area.top)
    if ink.ground is not None:
        strength = crop(ink.strength, area)
        crop(near, grown(inner, reach))[:] = 1
        edge = strength[(cv2.dilate(near, kernel(3)) > near)]
        if not edge.size or np.mean(edge > _FAINTEST) < 0.25:
            if share(strength < 3) > 0.5:  # on a flat ground, the ripples of compression go too
                near |= strength < _FAINTEST
            cv2.copyTo(flat(area, ink.ground), near, crop(target, area))
            return
        near[:] = 0
    # On a picture, strokes with little contrast are missing from the mask.
    alike = (difference(crop(ink.pixels, box), colour) < 24).astype(np.uint8)
    crop(near, inner)[:] = crop(ink.mask, box) | (
        alike > cv2.morphologyEx(alike, cv2.MORPH_OPEN, kernel(4 * reach + 1))
    )
    strokes = cv2.dilate(near, kernel(2 * reach + 3))
    crop(target, area)[:] = cv2.inpaint(np.ascontiguousarray(crop(target, area)), strokes, 2, cv2.INPAINT_TELEA)


def _tight(ink: Ink, box: Box) -> Box:
    return extent(crop(ink.mask, box)).moved(box.left, box.top)
