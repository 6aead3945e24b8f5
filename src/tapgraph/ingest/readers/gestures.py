"""Every source's coordinates and scroll directions, turned into a finger's movement in the screenshot's pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tapgraph.actions import Action, Click, Swipe
from tapgraph.ingest.readers.folder import Unreadable
from tapgraph.ingest.recording import Unplaced
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen

Point = tuple[int, int]
FINE = 10**6  # actions hold whole numbers, so a share of the screen is kept in millionths until it is placed
WHOLE_SCREEN = Box(0, 0, FINE, FINE)
_TAP_SLOP = 0.04 * FINE  # Android in the Wild's line between a tap and a swipe
_FINGER = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


@dataclass(frozen=True, slots=True)
class Scaled(Unplaced):
    """An action on a screen that its source measures as `width` by `height`."""

    width: int = FINE
    height: int = FINE

    def __call__(self, screen: Screen) -> Action:
        width, height = screen.screenshot.size if screen.screenshot else (screen.width, screen.height)
        across, down = self.width, self.height
        if across != down and (across < down) != (width < height):  # the size was given for the other rotation
            across, down = down, across
        placed = self.action.to_dict()
        for names, size, extent in ((("x", "x2"), width, across), (("y", "y2"), height, down)):
            for name in placed.keys() & names:
                # The far edge of a 0-1 scale is the last pixel, not one past it.
                placed[name] = size - 1 if placed[name] == extent else placed[name] * size // extent
        del placed["type"]
        return type(self.action)(**placed)


@dataclass(frozen=True, slots=True)
class InTree(Unplaced):
    """An action in a hierarchy's own units, which are not the pixels of a resized screenshot."""

    def __call__(self, screen: Screen) -> Action:
        return self.scaled_by(screen.scale or 1)

    def scaled_by(self, scale: float) -> Action:
        return self.action if scale == 1 else self.action.scaled(scale, scale)


def scaled(action: Action, width: int = FINE, height: int = FINE) -> Action | Scaled:
    """With no size given, the action is taken to be in the screenshot's pixels already."""
    return Scaled(action, width, height) if action.points and width > 0 and height > 0 else action


def point(values: Sequence[float], *, unit: float = 1, y_first: bool = False) -> Point:
    """A pair as (x, y), multiplied by the unit: `FINE` for shares of the screen."""
    if len(values) != 2 or not all(abs(value * unit) < 1000 * FINE for value in values):
        raise Unreadable("action cannot be read", "a point must be two numbers")
    x, y = reversed(values) if y_first else values
    return round(x * unit), round(y * unit)


def tap_or_swipe(start: Point, end: Point) -> Action:
    """A touch from one share of the screen to another."""
    return Click(*start) if math.dist(start, end) <= _TAP_SLOP else Swipe(*start, *end)


def finger_vector(direction: str) -> Point:
    if vector := _FINGER.get(direction.strip().lower()):
        return vector
    raise Unreadable("action cannot be read", "a direction is up, down, left or right")


def scroll_to_show(side: str, box: Box) -> Swipe:
    """The swipe that brings in what lies on one side: the finger moves the other way, over 80% of the box."""
    (x, y), (dx, dy) = box.centre, finger_vector(side)
    dx, dy = -dx * box.width * 2 // 5, -dy * box.height * 2 // 5
    return Swipe(x - dx, y - dy, x + dx, y + dy)
