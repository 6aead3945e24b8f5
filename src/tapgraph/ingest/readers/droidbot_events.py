"""DroidBot's events as actions."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

import msgspec

from tapgraph.actions import Action, Click, Close, Key, LongPress, Open, Swipe, Type
from tapgraph.ingest.readers.episodes import Planned
from tapgraph.ingest.readers.folder import Unreadable
from tapgraph.ingest.readers.gestures import WHOLE_SCREEN, InTree, Point, point, scaled, scroll_to_show
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.hierarchy.secret_words import is_secret_field
from tapgraph.screen.hierarchy.tree import Coordinate
from tapgraph.screen.screen import Screen

_TAPS: dict[str, type[Click | LongPress]] = {
    "touch": Click, "click": Click, "select": Click, "unselect": Click,
    "long_touch": LongPress, "long_click": LongPress,
}  # fmt: skip
_SHOWN_SIDE = {"up": "DOWN", "down": "UP", "left": "RIGHT", "right": "LEFT"}
_INTENT = re.compile(r"am (start|force-stop)(?: (?:-n|-W|-S))* ([A-Za-z][\w.]*)(?:/\S+)?\s*")


class View(msgspec.Struct, frozen=True, gc=False):
    bounds: tuple[tuple[Coordinate, Coordinate], tuple[Coordinate, Coordinate]]
    widget: str | None = msgspec.field(name="class", default=None)
    resource_id: str | None = None
    text: str | None = None
    content_description: str | None = None
    is_password: bool | None = None

    @property
    def box(self) -> Box:
        return Box(*self.bounds[0], *self.bounds[1])

    @property
    def takes_password(self) -> bool:
        short_id = (self.resource_id or "").rpartition("/")[2]
        field = Element(0, NO_PARENT, "input", self.box, "", self.content_description or "", short_id, editable=True)
        return self.is_password or is_secret_field(field)


class Event(msgspec.Struct, frozen=True, gc=False):
    event_type: str | None = None
    view: View | None = None
    x: float | None = None
    y: float | None = None
    text: str | None = None
    name: str | None = None
    direction: str | None = None
    intent: str | None = None
    stop_intent: str | None = None
    start_x: float | None = None
    start_y: float | None = None
    start_view: View | None = None
    end_x: float | None = None
    end_y: float | None = None
    end_view: View | None = None


@dataclass(frozen=True, slots=True)
class OnView(InTree):
    """An action on a view. The view comes from another capture of the state, and may have moved."""

    view: View | None = field(repr=False)  # its text may be a password

    def __call__(self, screen: Screen) -> Action:
        action = self.scaled_by(scale := screen.scale or 1)
        if self.view is None or screen.from_pixels:
            return action
        x, y = self.view.box.scaled(scale, scale).centre
        twins = _twins(self.view, screen)
        if not twins or any(twin.box.holds(x, y) for twin in twins):
            return action
        box = min((twin.box for twin in twins), key=lambda box: math.dist(box.centre, (x, y)))
        if isinstance(action, Swipe):
            return scroll_to_show(_SHOWN_SIDE[action.direction], box)
        return replace(action, **dict(zip("xy", box.centre, strict=True)))


def _twins(view: View, screen: Screen) -> list[Element]:
    """The elements that the view may be, by what DroidBot itself tells views apart by, and then by description."""
    widget, resource_id, text = view.widget or "", view.resource_id or "", view.text or ""
    alike = [
        element
        for element in screen.elements
        if element.resource_id == resource_id
        and element.widget == widget
        and (element.text == text or element.editable)
    ]
    if len(alike) > 1 and view.content_description:
        return [element for element in alike if element.description == view.content_description] or alike
    return alike


def package_in(event: Event) -> str:
    """The app that the event starts or stops, if it does."""
    command = _INTENT.fullmatch(event.stop_intent or event.intent or "")
    return command[2] if command else ""


def action_of(event: Event) -> Planned:
    kind, view = event.event_type or "null", event.view
    if kind in _TAPS:
        return OnView(_tap(kind, _point(event.x, event.y, view)), _aimed_at(event))
    if kind == "set_text":
        if view is None and event.x is None:
            return Type(event.text or "")
        return OnView(Type(event.text or "", *_point(event.x, event.y, view)), _aimed_at(event))
    if kind == "scroll":
        side = event.direction or ""
        if not side.isupper():
            raise Unreadable("scroll did not move", "DroidBot acts only on a direction in capitals")
        if view is None:
            return scaled(scroll_to_show(side, WHOLE_SCREEN))
        _point(None, None, view)
        return OnView(scroll_to_show(side, view.box), _aimed_at(event))
    if kind == "swipe":
        start = _point(event.start_x, event.start_y, event.start_view)
        return InTree(Swipe(*start, *_point(event.end_x, event.end_y, event.end_view)))
    if kind == "key":
        return Key(event.name or "")
    if kind in ("intent", "kill_app") and (package := package_in(event)):
        return Open(package) if (event.intent or "").startswith("am start") else Close(package)
    raise Unreadable("event is not an action on the screen", repr(kind[:40]))


@lru_cache(maxsize=4096)
def _tap(kind: str, at: Point) -> Action:
    return _TAPS[kind](*at)


def _aimed_at(event: Event) -> View | None:
    return event.view if event.x is None else None


def _point(x: float | None, y: float | None, view: View | None) -> Point:
    if x is not None and y is not None:
        return point((x, y))
    if view is None or not view.box.area:
        raise Unreadable("event's view has no place on the screen")
    return point(view.box.centre)
