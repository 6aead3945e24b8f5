"""Compares parts of two screenshots by their edges, which a change of theme leaves in place."""

from typing import NamedTuple

import cv2
import numpy as np

from tapgraph.screen.arrays import crop, kernel
from tapgraph.screen.element import Box
from tapgraph.screen.pixels.canvas import Canvas, Pixels
from tapgraph.screen.pixels.window import overlay
from tapgraph.screen.screen import Screen

_SHRINK = 0.5  # from the canvas
_DECODED_SIDE = 540
_INK = 18
_ALIKE = 0.8
_STAY = 0.04  # how much better a part must fit elsewhere to count as moved


class Match(NamedTuple):
    shift: int  # downwards
    same: bool  # to the last letter, and not merely alike


class Sight:
    """A screen's edges. Boxes and shifts are in the pixels of an image that is `width` wide."""

    def __init__(self, screen: Screen, width: int) -> None:
        assert screen.screenshot
        image = screen.screenshot.decode(enough=_DECODED_SIDE)
        canvas = Canvas(np.asarray(image)[: max(round(screen.height * image.width / screen.width), 1)])
        found, back = overlay(canvas), width / canvas.box.width
        self.overlay = found.scaled(back, back) if found else None
        size = max(round(canvas.box.width * _SHRINK), 1), max(round(canvas.box.height * _SHRINK), 1)
        self._grey = cv2.GaussianBlur(cv2.resize(canvas.grey, size, interpolation=cv2.INTER_AREA), (3, 3), 0.6)
        self._edges = cv2.morphologyEx(self._grey, cv2.MORPH_GRADIENT, kernel(3, 3))
        self._scale = size[0] / width

    def has_ink(self, box: Box) -> bool:
        # The border is left out: it shows the neighbours' edges too.
        return bool((self._part(self._edges, box)[1:-1, 1:-1] > _INK).sum() > 4)

    def shade(self, box: Box) -> int:
        """The grey of the ink in a line of text."""
        grey = self._part(self._grey, box)
        if not grey.size:
            return 0
        darkest, middle, lightest = np.percentile(grey, (2, 50, 98))
        return int(darkest if middle - darkest > lightest - middle else lightest)

    def find(self, other: Sight, box: Box, reach: int) -> Match | None:
        """Where this screen shows what the other shows in a box, at most `reach` above or below it."""
        small = box.scaled(self._scale, self._scale)
        patch = crop(other._edges, small).astype(np.float32)
        rows, steps = len(patch), round(reach * self._scale)
        first = max(small.top - steps, 0)
        strip = crop(self._edges, small._replace(top=first, bottom=small.top + rows + steps)).astype(np.float32)
        if not patch.any() or len(strip) < rows or strip.shape[1] != patch.shape[1]:
            return None
        pairs = strip @ patch.T  # a shift's product is the sum of one diagonal
        down, along = pairs.strides
        products = np.ndarray((len(strip) - rows + 1, rows), np.float32, pairs, 0, (down, down + along)).sum(axis=1)
        energies = np.convolve(np.einsum("ij,ij->i", strip, strip), np.ones(rows, np.float32), "valid")
        # This is 1 only where the contrast agrees too, so a dimmed page does not pass for a lit one.
        likeness = 2 * products / (energies + (patch**2).sum())
        distance = np.abs(np.arange(len(likeness)) + first - small.top)
        best = int(np.argmax(likeness - _STAY * np.minimum(distance, 4) / 4 - distance * 1e-4))
        if likeness[best] < _ALIKE:
            return None
        seen = strip[best : best + rows]
        worst = cv2.blur(np.abs(seen * (patch.sum() / seen.sum()) - patch), (3, 3)).max()
        return Match(round((best + first - small.top) / self._scale), bool(worst < 0.22 * patch.max()))

    def _part(self, pixels: Pixels, box: Box) -> Pixels:
        return crop(pixels, box.scaled(self._scale, self._scale))
