"""What can be tried on one screen."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tapgraph.actions import Action, Click, Key, LongPress, Swipe, Type
from tapgraph.ingest.recorders.dump_details import DumpDetails
from tapgraph.ingest.recorders.field_text import choose_sample_text, find_given_text
from tapgraph.screen.controls import Control, controls_of, takes_taps
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

_AIMS = ((0.5, 0.5), (0.15, 0.5), (0.85, 0.5), (0.5, 0.15), (0.5, 0.85))


class Move(NamedTuple):
    """A gesture on a control. It is the same on every visit to a page."""

    gesture: str
    key: str = ""
    family: str = ""


class Offer(NamedTuple):
    """How to make a move on the screen at hand."""

    action: Action
    element: Element | None = None


BACK = Move("key back")


def offers(screen: Screen, details: DumpDetails, texts: Mapping[str, str]) -> dict[Move, Offer]:
    """Every move on the screen, including those that the guard refuses."""
    found = {BACK: Offer(Key("back"))}
    for control in controls_of(screen).all:
        for action in _actions(screen, control, details, texts) if control.element.enabled else ():
            found[Move(action.gesture, control.key, control.family)] = Offer(action, control.element)
    return found


def _actions(screen: Screen, control: Control, details: DumpDetails, texts: Mapping[str, str]) -> Iterator[Action]:
    element = control.element
    left, top, right, bottom = box = element.box
    if element.scrollable:
        x, y = box.centre
        if "Horizontal" in element.widget or "Pager" in element.widget or box.width > 2 * box.height:
            yield Swipe(right - box.width // 5, y, left + box.width // 5, y)
        else:
            yield Swipe(x, bottom - box.height // 5, x, top + box.height // 5)
    if element.editable:
        text = find_given_text(element, texts, details.get_field_state(element))
        yield Type(choose_sample_text(screen, element) if text is None else text, *box.centre)
    elif takes_taps(screen, element):
        # A row's centre may belong to a button inside it.
        taps = (Click(left + int(across * box.width), top + int(down * box.height)) for across, down in _AIMS)
        if tap := next((tap for tap in taps if controls_of(screen).taking(tap) == control), None):
            yield tap
            if element.long_clickable:
                yield LongPress(tap.x, tap.y)
