"""When a policy's action counts as the recorded one."""

import math
from difflib import SequenceMatcher

from tapgraph import actions as a
from tapgraph.actions import Action
from tapgraph.screen.controls import controls_of
from tapgraph.screen.screen import Screen

NEAR, LIKE_TEXT = 0.14, 0.5
RULE = (
    "An action matches if it is of the same type and: a point is on the same control as the recorded one, or within "
    f"{NEAR} of it, with x and y each scaled to 1; a swipe or scroll has the same direction; a key or a stop's status "
    f"is the same; a text, in any case, holds or is held by the recorded one, or is at least {LIKE_TEXT} alike, and is "
    "not empty. These are tapgraph's own measures, and cannot be compared with any paper's."
)


def matches(chosen: Action | None, recorded: Action, screen: Screen) -> bool:
    if chosen is None or type(chosen) is not type(recorded):
        return False
    match chosen, recorded:
        case (a.Type(text=ours), a.Type(text=theirs)) | (a.Answer(text=ours), a.Answer(text=theirs)):
            return _is_like(ours, theirs)
        case a.Open(app=ours), a.Open(app=theirs):
            # Packages share most of their letters.
            return ours.casefold() == theirs.casefold() if "." in ours and "." in theirs else _is_like(ours, theirs)
        case ((a.Swipe() | a.Scroll()), _):
            return chosen.gesture == recorded.gesture
    if not recorded.points:
        return chosen == recorded
    return _on_one_control(chosen, recorded, screen) or all(
        math.hypot((x - x2) / screen.width, (y - y2) / screen.height) <= NEAR
        for (x, y), (x2, y2) in zip(chosen.points, recorded.points, strict=True)
    )


def _on_one_control(chosen: Action, recorded: Action, screen: Screen) -> bool:
    """A control that covers much of the screen, such as a web view, does not say what was meant."""
    control = controls_of(screen).taking(recorded) if len(recorded.points) == 1 else None
    is_small = control is not None and control.element.box.area <= screen.box.area / 4
    return is_small and controls_of(screen).taking(chosen) == control


def _is_like(ours: str, theirs: str) -> bool:
    ours, theirs = ours.strip().casefold(), theirs.strip().casefold()
    if not (ours and theirs):
        return ours == theirs
    return ours in theirs or theirs in ours or SequenceMatcher(None, ours[:1000], theirs[:1000]).ratio() >= LIKE_TEXT
