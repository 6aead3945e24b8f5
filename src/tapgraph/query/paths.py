"""A route as actions that one can perform, and the next of them on a live screen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tapgraph.actions import Action, Click, Type
from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import AppMap
from tapgraph.query.deeds import Deed
from tapgraph.query.evidence import examples
from tapgraph.query.moves import Move, is_keypad_entry
from tapgraph.query.routes import Route
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction.keypad import BULLETS
from tapgraph.screen.screen import Screen


@dataclass(frozen=True)
class PathStep:
    page: str
    leads_to: str
    move: Move
    deed: Deed
    first: tuple[Deed, ...]  # what is done on the page before it: typing, or a tap that shows the control
    scroll: str  # `down` or `up`, if the control is out of sight when one arrives
    after: Screen
    rivals: tuple[str, ...]  # where else this control led on other pages, as a tab may to a login

    @property
    def note(self) -> str:
        """What one must know besides the action."""
        first = list(map(_describe_preparation, self.first))
        notes = {
            f"first {', '.join(first)}": first,
            "enter the PIN on the keypad": is_keypad_entry(self.move.evidence[0]) and not self.move.control,
            f"scroll {self.scroll} to it": self.scroll,
            f"on other pages it also led to {' and '.join(self.rivals)}": self.rivals,
            "only in an older build: it no longer leads there": self.move.superseded,
            "then wait": self.move.waits,
            "if you came from there": self.move.kind == "back",
            "in the other app": self.move.kind == "return",
            f"{'rare: ' * self.move.rare}{self.move.count} of {self.move.tries} tries": self.move.odds < 1,
        }
        return "; ".join(note for note, applies in notes.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        control = self.deed.control
        return self.move.to_dict() | {
            "page": self.page,
            "leads_to": self.leads_to,
            "action": str(self.deed.action),
            "screen": self.deed.screen.id,
            "box": control and control.element.box,
            "first": [str(deed.action) for deed in self.first],
            "scroll": self.scroll,
            "note": self.note,
        }


@dataclass(frozen=True)
class NextAction:
    """What to do now, in the pixels of the screen that was given."""

    action: Action | None  # None if the control is not there, and nothing scrolls
    scrolls: bool  # it only brings the control into sight: ask again afterwards
    why: str

    def to_dict(self) -> dict[str, Any]:
        action = self.action
        return vars(self) | {"action": action and action.to_dict(), "command": action and str(action)}


@dataclass(frozen=True)
class Path:
    app: str
    pages: tuple[str, ...]  # ids, from the first page to the last
    names: tuple[str, ...]
    steps: tuple[PathStep, ...]
    next: NextAction | None = None  # only from a live screen

    @property
    def odds(self) -> float:
        """How often all of the steps went this way, if each is independent of the others."""
        return math.prod(step.move.odds for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "length": len(self.steps),
            "odds": round(self.odds, 3),
            "steps": [step.to_dict() for step in self.steps],
            "next": self.next and self.next.to_dict(),
        }


def performable(view: View, app_map: AppMap, source: str, route: Route, live: Screen | None = None) -> Path:
    steps, arrival = [], app_map.pages[source].screen
    for move in route:
        steps.append(_step(view, app_map, move, arrival))
        arrival = steps[-1].after.id
    pages = (source, *(move.target for move in route))
    upcoming = _next_action(view, app_map, steps[0], live) if live and steps else None
    return Path(app_map.app, pages, tuple(map(app_map.name, pages)), tuple(steps), upcoming)


@per_revision
def _step(view: View, app_map: AppMap, move: Move, arrival_id: str) -> PathStep:
    arrival, seen = view.screen(arrival_id), list(examples(view, move.evidence, settled=True))
    example = next((each for each in seen if each.before.id == arrival_id), seen[0])
    deed, first, scroll = Deed.recorded(example), list(_fills(view, app_map, move, example.before)), ""
    if placed := deed.on(arrival):
        deed = placed
    elif scrolling := deed.scroll_from(arrival, arrival):
        scroll = scrolling[0]
    elif opener := _opener(view, app_map, move, deed, arrival):
        first, deed = [opener[0], *first], opener[1]
    names = app_map.name(move.source), app_map.name(move.target)
    return PathStep(*names, move, deed, tuple(first), scroll, example.after, _rivals(app_map, move))


def _describe_preparation(deed: Deed) -> str:
    if not isinstance(deed.action, Type):
        return f"click {deed.label!r}"
    return f"fill {deed.label!r}" if deed.control else "enter the PIN on the keypad"


def _fills(view: View, app_map: AppMap, move: Move, before: Screen) -> Iterator[Deed]:
    """The typing that had been done on the page when the move was recorded."""
    typed = {each.control: each for each in app_map.moves_from[move.source] if each.gesture == Type.type}
    if not typed or move.kind == "back" or move.gesture == Type.type or _is_shared(app_map, move):
        return
    keypad_moves = [each for each in typed.values() if not each.control and is_keypad_entry(each.evidence[0])]
    if keypad_moves and any(BULLETS.search(e.text + e.description) for e in before.elements):  # a PIN, and then OK
        yield Deed.recorded(next(examples(view, keypad_moves[0].evidence)))
    for control in controls_of(before).all:
        if control.key in typed and (shown := control.element.text):
            deeds = map(Deed.recorded, examples(view, typed[control.key].evidence))
            yield from islice((d for d in deeds if isinstance(d.action, Type) and d.action.text == shown), 1)


def _is_shared(app_map: AppMap, move: Move) -> bool:
    """A control that other pages have too, such as a tab, does not submit this page's form."""
    return any(each.target == move.target for each in _namesakes(app_map, move))


def _namesakes(app_map: AppMap, move: Move) -> list[Move]:
    """The moves of the same control on other pages."""
    return [each for each in app_map.forward_by_control.get(move.control_id, ()) if each.source != move.source]


def _rivals(app_map: AppMap, move: Move) -> tuple[str, ...]:
    if move.kind != "forward" or not _is_shared(app_map, move):
        return ()
    known = {each.target for each in app_map.moves_from[move.source] if each.control == move.control} | {move.source}
    others = (each for each in _namesakes(app_map, move) if each.target not in known and each.target != each.source)
    return tuple(dict.fromkeys(app_map.name(each.target) for each in others))[:3]


def _opener(view: View, app_map: AppMap, move: Move, deed: Deed, screen: Screen) -> tuple[Deed, Deed] | None:
    """The tap that most often brought a hidden control into sight, as by unfolding a section; and the deed after it."""
    seen: dict[str, list[tuple[Deed, Deed]]] = {}
    for other in app_map.moves_from[move.source]:
        if other.gesture == Click.type and other.kind == "forward" and other.control in controls_of(screen).by_key:
            for example in examples(view, other.evidence, settled=True):
                tap, shown = Deed.recorded(example).on(screen), deed.on(example.after)
                if tap and shown and shown.label == deed.label and not deed.on(example.before):
                    seen.setdefault(other.control, []).append((tap, shown))
    return max(seen.values(), key=len)[0] if seen else None


def _next_action(view: View, app_map: AppMap, step: PathStep, live: Screen) -> NextAction:
    for fill in step.first:
        if isinstance(fill.action, Type) and (placed := fill.on(live)) and _is_empty(placed, fill):
            own = ", with your own password" if fill.action.text == PASSWORD_MASK else ""
            return NextAction(placed.action, False, f"fill {placed.label!r}{own}, before you {step.move.how}")
    moves = app_map.moves_from[step.move.source]
    alike = [move for move in moves if (move.target, move.kind) == (step.move.target, step.move.kind)]
    alike = [move for move in alike if step.move.rare or not move.rare] or [step.move]
    deeds = [Deed.recorded(next(examples(view, move.evidence))) for move in alike]
    for move, deed in zip(alike, deeds, strict=True):
        if placed := deed.on(live):
            return NextAction(placed.action, False, f"{move.how} leads to {step.leads_to}")
    for deed in deeds:
        if placed := _on_a_like_row(moves, step.move, deed, live):
            return NextAction(placed.action, False, f"rows like {placed.label!r} lead to {step.leads_to}")
    wanted = deeds[0]
    if scrolling := wanted.scroll_from(live, view.screen(app_map.pages[step.move.source].screen)):
        return NextAction(scrolling[1], True, f"scroll {scrolling[0]} until {wanted.label!r} is in sight")
    if opener := _opener(view, app_map, step.move, wanted, live):
        return NextAction(opener[0].action, False, f"{opener[0].label!r} brings {wanted.label!r} into sight")
    return NextAction(None, False, f"{wanted.label!r} is not on this screen, and nothing recorded brings it into sight")


def _is_empty(field: Deed, typing: Deed) -> bool:
    """An empty field reports its hint as its text."""
    if not (field.control and typing.control and isinstance(typing.action, Type)):
        return False
    return field.control.element.text in {"", typing.control.element.text} - {typing.action.text}


def _on_a_like_row(moves: list[Move], move: Move, deed: Deed, live: Screen) -> Deed | None:
    """Another row serves if several were tried and all led to the same page. A menu's items do not."""
    family = deed.control.family if deed.control else None
    tried = [each for each in moves if each.evidence[0].family == family and each.gesture == move.gesture]
    if len(tried) < 2 or {each.target for each in tried} != {move.target}:
        return None
    rows = (deed.on(live, control) for control in controls_of(live).all if control.family == family)
    return next(filter(None, rows), None)
