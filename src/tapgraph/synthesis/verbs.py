"""Planned actions name elements. Given their boxes, they become actions in pixels."""

import json
from collections.abc import Sequence
from typing import get_args

from tapgraph import actions as a
from tapgraph.actions import Action, Direction, parse_action
from tapgraph.screen.element import Box
from tapgraph.synthesis.records import Planned
from tapgraph.training.tools import Platform, tool_schema

STOP = "terminate"
SCROLLS = ("scroll", "hscroll", "swipe")
_AT_A_POINT = {
    "click": a.Click, "left_click": a.Click, "long_press": a.LongPress, "right_click": a.RightClick,
    "middle_click": a.MiddleClick, "double_click": a.DoubleClick, "triple_click": a.TripleClick, "mouse_move": a.Hover,
}  # fmt: skip
_DRAG = "left_click_drag"
_WORDS: dict[str, tuple[str, ...]] = {
    "scroll": ("up", "down"),
    "hscroll": ("left", "right"),
    "swipe": get_args(Direction),
    "system_button": ("back", "home", "menu", "enter"),
}
_HEADINGS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_STRIDE = 0.5  # of the area that scrolls
_LONGEST_KEY = 40


def verbs_of(tool: Platform) -> list[str]:
    return list(tool_schema(tool)["function"]["parameters"]["properties"]["action"]["enum"])


def targets_of(planned: Planned) -> tuple[str, ...]:
    """The elements that need a box."""
    if planned.action == _DRAG:
        return planned.target, planned.to
    return (planned.target,) if planned.action in (*_AT_A_POINT, *SCROLLS, "type") else ()


def changes_screen(planned: Planned) -> bool:
    return planned.action not in (STOP, "answer")


def must_show(planned: Planned) -> bool:
    """Whether a frame that stays the same proves the step wrong. A click or a key may rightly change nothing."""
    return planned.action in (*SCROLLS, _DRAG, "type")


def fault_of(planned: Planned, tool: Platform) -> str:
    """Why it cannot be carried out on any screen, or nothing."""
    verb, word = planned.action, planned.text.strip().lower()
    if verb not in verbs_of(tool):
        return f"there is no action {verb[:40]!r}"
    if not all(target.strip() for target in targets_of(planned)):
        return f"{verb} must name its `target`" + " and its `to`" * (verb == _DRAG)
    if (words := (_WORDS | {STOP: ("success", "failure")}).get(verb)) and word not in words:
        return f"the `text` of {verb} must be {' or '.join(words)}"
    if verb in ("type", "key", "open", "answer") and not word:
        return f"{verb} must have a `text`"
    if verb == "key" and (len(word) > _LONGEST_KEY or " " in word.replace(" + ", "+") or word == "keycode_"):
        return "the `text` of key must be one key or one chord, such as ctrl+s"
    return ""


def in_words(planned: Planned) -> str:
    return json.dumps({name: value for name, value in vars(planned).items() if value}, ensure_ascii=False)


def action_of(planned: Planned, boxes: Sequence[Box]) -> Action:
    """It lands in the middle of each box. A swipe's direction is the finger's, and a scroll's is the view's."""
    verb, word, points = planned.action, planned.text.strip().lower(), [box.centre for box in boxes]
    if verb in _AT_A_POINT:
        return _AT_A_POINT[verb](*points[0])
    if verb in SCROLLS:
        (x, y), (across, down) = points[0], _HEADINGS[word]
        dx, dy = across * round(_STRIDE * boxes[0].width / 2), down * round(_STRIDE * boxes[0].height / 2)
        return a.Swipe(x - dx, y - dy, x + dx, y + dy) if verb == "swipe" else a.Scroll(x, y, 2 * dx, 2 * dy)
    if verb == _DRAG:
        return a.Drag(*points[0], *points[1])
    if verb == "type":
        return a.Type(planned.text, *points[0])
    others: dict[str, dict[str, str]] = {
        "key": {"key": word.replace(" ", "")},
        "system_button": {"type": "key", "key": word},
        "open": {"app": planned.text},
        "answer": {"text": planned.text},
        STOP: {"type": "stop", "status": word},
    }
    return parse_action({"type": verb} | others.get(verb, {}))
