"""A screenshot at one working size, with its edges and the flat panels that they enclose."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tapgraph.screen.arrays import kernel, strongest_channel
from tapgraph.screen.boxes import grown
from tapgraph.screen.element import Box

Pixels = NDArray[Any]

# At these sizes a line of ordinary text is about 20 pixels tall. Sizes in this package are in these pixels.
_PHONE_SIDE, _DESKTOP_SIDE, _LONGEST_SIDE = 540, 900, 2400
_PHONE_ON_ITS_SIDE = 1.95
_FAINT_EDGE = 7


class Canvas:
    def __init__(self, rgb: Pixels) -> None:
        height, width = rgb.shape[:2]
        self.upright = height > width
        self.on_its_side = width > _PHONE_ON_ITS_SIDE * height
        side = _PHONE_SIDE if self.upright or self.on_its_side else _DESKTOP_SIDE
        self.scale = min(side / min(width, height), _LONGEST_SIDE / max(width, height))
        size = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
        self.rgb: Pixels = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if self.scale < 1 else cv2.INTER_CUBIC)
        self.box = Box(0, 0, *size)

    @cached_property
    def grey(self) -> Pixels:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def brightness(self) -> Pixels:
        return strongest_channel(self.rgb)

    @cached_property
    def edges(self) -> Pixels:
        """How much the colour changes around each pixel."""
        return strongest_channel(cv2.morphologyEx(self.rgb, cv2.MORPH_GRADIENT, kernel(3, 3)))

    @cached_property
    def panels(self) -> list[Box]:
        """Rectangles of one colour, perhaps rounded and with things on them. The largest comes first."""
        flat = (self.edges <= _FAINT_EDGE).astype(np.uint8)
        outlines, family = cv2.findContours(flat, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        found = []
        for outline, (*_, parent) in zip(outlines, family[0] if outlines else (), strict=True):
            left, top, width, height = cv2.boundingRect(outline)
            if parent < 0 and width >= 36 and height >= 22 and _fills(outline, (width - 1) * (height - 1)):
                found.append(grown(Box(left, top, left + width, top + height), 1).within(self.box))
        return sorted(found, key=lambda box: -box.area)


def _fills(outline: Pixels, area: int) -> bool:
    # The hull mends the bites that things near the border take out of a panel.
    return cv2.contourArea(outline) >= 0.6 * area and cv2.contourArea(cv2.convexHull(outline)) >= 0.86 * area


def blobs(mask: Pixels) -> list[Box]:
    """The boxes of a mask's connected parts."""
    if not mask.size:
        return []
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:].tolist()
    return [Box(left, top, left + width, top + height) for left, top, width, height, _ in stats]
