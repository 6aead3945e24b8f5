"""Adds a page's transitions up into moves: one control's outcomes, each with its odds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tapgraph.actions import Action, Click, Key, LongPress, Type, parse_action
from tapgraph.graph import map_cypher
from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.attempts import precedes_in_runs
from tapgraph.query.returns import plainly_returns
from tapgraph.query.verdicts import step_ids
from tapgraph.screen.controls import Control
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element
from tapgraph.screen.screen import Screen

# `back` returns to where one came from, `wait` happened by itself, and `return` is done in another app.
MoveKind = Literal["forward", "back", "wait", "return"]
RARE = 1 / 3
DISCRETE_ACTIONS = (Click.type, LongPress.type, Key.type)  # their outcome depends on no distance or typed text
_NO_SCREEN = Screen(0, 0, ())


@dataclass(frozen=True, eq=False)
class Move:
    """One outcome of one action on one page. It happened `count` times in `tries`."""

    source: str
    target: str
    gesture: str
    control: str  # the control's key, or the grid cell where no control was
    label: str
    kind: MoveKind
    count: int
    tries: int
    evidence: tuple[Transition, ...] = field(repr=False)  # the newest first
    in_newest_build: bool = True  # the newest build of its map recorded it
    superseded: bool = False  # a newer build removed the control, or recorded only other outcomes of it

    @property
    def control_id(self) -> tuple[str, str, str]:
        """The same for the same action on the same control, on whichever page."""
        return self.gesture, self.control, self.label

    @property
    def odds(self) -> float:
        return self.count / self.tries

    @property
    def rare(self) -> bool:
        return self.odds < RARE

    @property
    def waits(self) -> bool:
        """Whether the target showed only after a wait."""
        return any(t.settles for t in self.evidence)

    @property
    def action(self) -> Action:
        """As it was last recorded."""
        return parse_action(self.evidence[0].command)

    @property
    def how(self) -> str:
        """In words, such as `click 'Settings'`."""
        if self.label:
            return f"{self.gesture} '{self.label}'"
        return self.evidence[0].command if self.control else self.gesture

    def to_dict(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "evidence"}
        derived = {"odds": round(self.odds, 3), "rare": self.rare, "waits": self.waits, "how": self.how}
        return facts | derived | {"action": self.evidence[0].command, "steps": step_ids(self.evidence)}


@per_revision
def list_app_transitions(view: View, app: str) -> list[Transition]:
    """Those that begin or end on a page of `app`, the oldest first."""
    queries = map_cypher.TRANSITIONS_FROM_APP, map_cypher.TRANSITIONS_INTO_APP
    return sorted((Transition(**row) for query in queries for row in view.rows(query, app=app)), key=lambda t: t.first)


def is_keypad_entry(transition: Transition) -> bool:
    """A tap on a PIN keypad is stored as masked typing with no point."""
    return transition.action == Type.type and parse_action(transition.command) == Type(PASSWORD_MASK)


def is_left_out(transition: Transition) -> bool:
    """Launch, kill and Home work on any page, so they say nothing of the app."""
    return transition.action in ("open", "close") or transition.gesture == "key home"


def moves_of(
    view: View, transitions: list[Transition], node_of: Callable[[str], str], own: set[str], dialogs: set[str]
) -> Iterator[Move]:
    """Takes transitions oldest first. `node_of` folds the pages of other apps."""
    outcomes: dict[tuple[str, str, str], dict[str, list[Transition]]] = defaultdict(lambda: defaultdict(list))
    links: dict[tuple[str, str], list[Transition]] = defaultdict(list)
    # A marked wait that completes an early capture is part of the action before it.
    early_captures = [t for t in transitions if t.settles]
    exit_waits = {(t.target, t.settles) for t in early_captures if is_left_out(t) and t.action != "open"}
    back_waits = {
        (t.target, t.settles) for t in early_captures if _goes_back(t, to_parent=False, from_dialog=t.source in dialogs)
    }
    for t in transitions:
        if not is_left_out(t) and not (t.marked and (t.source, t.target) in exit_waits):
            source, target = node_of(t.source), node_of(t.destination)
            outcomes[source, t.gesture, t.control or t.grid_key][target].append(t)
            links[source, target].append(t)
    for (source, gesture, control), by_target in outcomes.items():
        counts = Counter({target: sum(t.count for t in seen) for target, seen in by_target.items()})
        if len(counts) > 1 and source in counts and all(map(is_keypad_entry, by_target[source])):
            del by_target[source], counts[source]  # the digits before the last are no failed tries
        for target, seen in by_target.items():
            evidence = tuple(sorted(seen, key=lambda t: -t.sequence))
            kind: MoveKind = "forward"
            if source not in own:
                kind = "return"
            elif all(t.marked for t in seen):
                kind = "back" if all((t.source, t.target) in back_waits for t in seen) else "wait"
            elif target != source and _is_back_move(
                view, evidence, links[target, source], from_dialog=source in dialogs
            ):
                kind = "back"
            label = evidence[0].label
            yield Move(source, target, gesture, control, label, kind, counts[target], counts.total(), evidence)


def _is_back_move(
    view: View, evidence: Sequence[Transition], reverse_links: list[Transition], *, from_dialog: bool
) -> bool:
    """The target is the parent if it has `reverse_links` to the source, unless most runs made this move first."""
    if _goes_back(evidence[0], to_parent=False, from_dialog=from_dialog):
        return True
    may_go_back = bool(reverse_links) and _goes_back(evidence[0], to_parent=True, from_dialog=from_dialog)
    return may_go_back and not precedes_in_runs(view, evidence, reverse_links)


def _goes_back(transition: Transition, *, to_parent: bool, from_dialog: bool) -> bool:
    if transition.action == "key":
        return plainly_returns(_NO_SCREEN, Key(transition.gesture.removeprefix("key ")), None)
    if from_dialog and to_parent:
        return True
    if transition.action != "click" or not transition.control:
        return False
    if to_parent or from_dialog:
        return says_back(transition.label, transition.family)
    # A drawer's button is often called "Navigate up" too.
    return says_back(transition.label) and "up" not in transition.label.casefold().split()


def says_back(label: str, family: str = "") -> bool:
    """Whether a control's words or id say that it goes back. The map has no need to load its screen for that."""
    element = Element(0, NO_PARENT, "button", Box(0, 0, 0, 0), resource_id=family.partition("#")[2])
    return plainly_returns(_NO_SCREEN, Click(0, 0), Control("", family, label, 0, element))
