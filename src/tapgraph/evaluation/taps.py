"""Crawlers tap exact centres. People and agents do not, so held-out taps move within their control."""

import random
from dataclasses import replace

from tapgraph.actions import Click, DoubleClick, LongPress, RightClick
from tapgraph.evaluation.holdout import Case
from tapgraph.screen.controls import controls_of

_PLACE_MATTERS = ("web", "canvas", "slider", "progress", "list")
_MARGIN, _TRIES = 0.1, 10


def spread(case: Case, seed: int) -> Case:
    """The tap stays where it was if another point could have had another outcome, or if no tree gives its control."""
    action, screen = case.action, case.before
    if not isinstance(action, Click | LongPress | DoubleClick | RightClick) or screen.from_pixels:
        return case
    controls = controls_of(screen)
    control = controls.taking(action)
    if control is None or control.element.role in _PLACE_MATTERS:
        return case
    box, chance = control.element.box.within(screen.box), random.Random(f"{seed} {screen.id} {action}")
    for _ in range(_TRIES):
        x, y = (chance.uniform(_MARGIN, 1 - _MARGIN) for _ in "xy")
        moved = replace(action, x=int(box.left + x * box.width), y=int(box.top + y * box.height))
        if controls.taking(moved) == control:
            return replace(case, action=moved)
    return case
