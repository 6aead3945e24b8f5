"""Moves a recorded action onto another screen of its page."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tapgraph.actions import Action, Swipe
from tapgraph.query.evidence import Example
from tapgraph.screen.controls import Control, controls_of
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen

_SPOTS = (0.5, 0.25, 0.75, 0.1, 0.9)


@dataclass(frozen=True)
class Deed:
    """An action in the pixels of one screen, and the control that takes it."""

    action: Action
    control: Control | None
    screen: Screen

    @classmethod
    def recorded(cls, example: Example) -> Self:
        return cls(example.step.node.performed, example.control, example.before)

    @property
    def label(self) -> str:
        return self.control.label if self.control else ""

    def on(self, screen: Screen, control: Control | None = None) -> Deed | None:
        """The same action on the same control of another screen, if it is in sight there."""
        action = self.action.scaled(screen.width / self.screen.width, screen.height / self.screen.height)
        if self.control is None:
            return Deed(action, None, screen)
        controls = controls_of(screen)
        control = control or controls.by_key.get(self.control.key)
        if control is None and (screen.from_pixels or self.screen.from_pixels):  # pixels give no ids
            control = next((each for each in controls.all if each.label.casefold() == self.label.casefold()), None)
        placed = aimed(screen, control, action) if control else None
        return Deed(placed, control, screen) if placed else None

    def scroll_from(self, screen: Screen, top: Screen) -> tuple[str, Swipe] | None:
        """The way to scroll a screen towards this control, and the swipe for it. `top` is the page as it opens."""
        if self.control is None:
            return None
        ours, theirs = controls_of(screen).by_key, controls_of(self.screen)
        holders = [theirs.by_element[e.id].key for e in self.screen.ancestors(self.control.element) if e.scrollable]
        areas = [ours[key].element.box for key in holders if key in ours]
        if not (areas or (screen.from_pixels and holders) or self.screen.from_pixels):
            return None
        shift = sum(
            ours[key].element.box.top / screen.height - theirs.by_key[key].element.box.top / self.screen.height
            for key in ours.keys() & theirs.by_key.keys()
        )
        is_above = shift < 0 if abs(shift) > 0.01 else self.control.key in controls_of(top).by_key
        direction = "up" if is_above else "down"
        return direction, stroke(areas[0].within(screen.box) if areas else screen.box, direction)


def aimed(screen: Screen, control: Control, action: Action) -> Action | None:
    """The action, moved to a point at which this control takes it and none that lies over it."""
    box, controls = control.element.box.within(screen.box), controls_of(screen)
    if not action.points or (isinstance(action, Swipe) and controls.taking(action) == control):
        return action
    for down in _SPOTS:
        for across in _SPOTS:
            x, y = box.left + int(across * box.width), box.top + int(down * box.height)
            moved = _moved(action, x - action.points[0][0], y - action.points[0][1])
            if box.area and controls.taking(moved) == control:
                return moved
    return None


def stroke(area: Box, direction: str) -> Swipe:
    """The swipe that brings in what is further `down` or `up`."""
    x, low, high = area.centre[0], area.top + area.height * 3 // 4, area.top + area.height // 4
    return Swipe(x, low, x, high) if direction == "down" else Swipe(x, high, x, low)


def _moved(action: Action, dx: int, dy: int) -> Action:
    shifts = {"x": dx, "x2": dx, "y": dy, "y2": dy}
    moved: dict[str, Any] = {name: value + shifts[name] for name, value in vars(action).items() if name in shifts}
    return replace(action, **moved)
