"""Converts an action's points to the screenshot's pixels, from the units that a request or a recording declares."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

from tapgraph.actions import Action
from tapgraph.errors import InputError
from tapgraph.screen.controls import controls_of
from tapgraph.screen.screen import Screen

# "points" are the hierarchy's own units, which Appium's taps use on iOS and on Android.
Unit = Literal["pixels", "0-999", "points"]
UNITS: tuple[Unit, ...] = get_args(Unit)

_DECISIVE_LOG_ODDS = math.log(20)
_MAX_CENTRE_OFFSET_SHARE = 0.05  # of a control's size


def parse_unit(text: str) -> Unit:
    """Returns the unit that `text` names. Raises InputError if it names none."""
    for unit in UNITS:
        if unit == text.strip().lower():
            return unit
    raise InputError(f"unknown coordinates {text[:40]!r}; use 'pixels', '0-999' or 'points'")


def convert_to_pixels(action: Action, screen: Screen, unit: Unit) -> Action:
    """Returns `action` in the pixels of `screen`. Raises InputError if a point is outside the unit's range."""
    if unit == "pixels" or not action.points:
        return action
    if unit == "points":
        if screen.scale is None:
            raise InputError("coordinates in points need the screen's hierarchy file; give it, or give pixels")
        return action.scaled(screen.scale, screen.scale)
    if not all(0 <= value <= 999 for point in action.points for value in point):
        raise InputError(f"the point {action.points[0]} is outside 0-999; give 0-999 coordinates, or declare pixels")
    return action.scaled(screen.width / 1000, screen.height / 1000)


def may_be_in_points(action: Action, screen: Screen) -> bool:
    """Whether `screen` is an iOS screen whose points differ from its pixels, and `action` would be on it in points."""
    is_ios = screen.elements[0].widget.startswith("XCUIElementType")
    return bool(is_ios and (screen.scale or 1) > 1 and action.points) and screen.box.holds(
        *convert_to_pixels(action, screen, "points").points[0]
    )


def infer_unit(steps: Sequence[tuple[Action, Screen]]) -> Unit | None:
    """Returns the unit of a run's actions that declare none, or None if both pixels and points are plausible.

    Read as pixels, points all lie in the top left corner of the screen, and hit fewer controls.
    """
    if not all(may_be_in_points(action, screen) for action, screen in steps):
        return "pixels"
    distinct_steps = {action.points[0]: (action, screen) for action, screen in steps}.values()
    log_odds = sum(
        2 * math.log(screen.scale or 1)
        + _DECISIVE_LOG_ODDS
        * (_score_hit(convert_to_pixels(action, screen, "points"), screen) - _score_hit(action, screen))
        for action, screen in distinct_steps
    )
    return None if abs(log_odds) < _DECISIVE_LOG_ODDS else "points" if log_odds > 0 else "pixels"


def _score_hit(action: Action, screen: Screen) -> int:
    """Returns 2 at a control's centre, 1 elsewhere on a control, and else 0."""
    if (control := controls_of(screen).taking(action)) is None:
        return 0
    box, (x, y) = control.element.box, action.points[0]
    offset = max(abs(x - box.centre[0]) / box.width, abs(y - box.centre[1]) / box.height)
    return 2 if offset <= _MAX_CENTRE_OFFSET_SHARE else 1
