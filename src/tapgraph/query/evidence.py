"""The recorded transitions that bear on one action. All come from Cypher."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, NamedTuple

from tapgraph.actions import Action, Scroll, Swipe
from tapgraph.graph.view import Step, Transition, View, per_revision
from tapgraph.query.build_order import drop_superseded, drop_superseded_by_control, is_no_op
from tapgraph.query.locate import Location
from tapgraph.screen.controls import Control, controls_of, toggle_of
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

_EXAMPLES = 16


class Example(NamedTuple):
    """A recorded step, loaded."""

    step: Step
    before: Screen
    after: Screen

    @property
    def control(self) -> Control | None:
        return controls_of(self.before).by_key.get(self.step.node.control)


def example_steps(view: View, transitions: Iterable[Transition]) -> Iterator[Step]:
    """A bounded number of the transitions' steps, the newest of each first."""
    ranked = sorted((place, step) for t in transitions for place, step in enumerate(t.steps))
    return (view.step(step_id) for _, step_id in ranked[:_EXAMPLES])


def examples(view: View, transitions: Iterable[Transition], *, settled: bool = False) -> Iterator[Example]:
    for step in example_steps(view, transitions):
        if after := (step.node.settled if settled else "") or step.after:
            yield Example(step, view.screen(step.before), view.screen(after))


def counted(transitions: Iterable[Transition], build: str | None) -> list[Transition]:
    """Verdicts rest on recorded steps only, and on one build's if one is named."""
    return [t for t in transitions if t.origin == "recorded" and build in (None, t.build)]


class _Outgoing(NamedTuple):
    by_control: dict[tuple[str, str], list[Transition]]
    by_family: dict[tuple[str, str], list[Transition]]
    by_cell: dict[tuple[str, str], list[Transition]]


def _indexed(transitions: list[Transition]) -> _Outgoing:
    index = _Outgoing({}, {}, {})
    for t in transitions:
        index.by_control.setdefault((t.gesture, t.control), []).append(t)
        index.by_family.setdefault((t.gesture, t.family), []).append(t)
        index.by_cell.setdefault((t.gesture, t.grid_key), []).append(t)
    return index


@per_revision
def _outgoing(view: View, cluster: str, build: str | None) -> _Outgoing:
    transitions = counted(view.transitions_from(cluster), build)
    return _indexed(drop_superseded_by_control(view, view.cluster(cluster).app, transitions))


@per_revision
def _index_last_effective(view: View, cluster: str, build: str | None) -> _Outgoing:
    """For each control, the transitions of the newest build in which it had an effect."""
    transitions = [t for t in counted(view.transitions_from(cluster), build) if not is_no_op(t)]
    return _indexed(drop_superseded_by_control(view, view.cluster(cluster).app, transitions))


@per_revision
def _of_family(view: View, app: str, family: str, build: str | None) -> _Outgoing:
    return _indexed(drop_superseded_by_control(view, app, counted(view.transitions_of_family(app, family), build)))


@per_revision
def _was_visited(view: View, page: str, build: str | None) -> bool:
    return bool(counted((*view.transitions_into(page), *view.transitions_from(page)), build))


@dataclass(frozen=True)
class Question:
    """One action on one located screen."""

    view: View
    location: Location
    page: str
    action: Action
    build: str | None
    trail: tuple[str, ...]  # the pages on a session's back stack, the latest last
    resumed_page: str | None = None  # where a session left the running app that the action opens

    @property
    def screen(self) -> Screen:
        return self.location.screen

    @cached_property
    def control(self) -> Control | None:
        return controls_of(self.screen).taking(self.action)

    @property
    def is_undescribed(self) -> bool:
        """Whether the action's point is on something that the hierarchy does not describe, so only its place tells."""
        if not self.action.points or isinstance(self.action, Swipe | Scroll):
            return False
        return self.control is None or self.control.element.role in ("web", "canvas")

    @property
    def scrolls_vertically(self) -> bool:
        return self.action.gesture.endswith(("up", "down"))

    @cached_property
    def toggle(self) -> Element | None:
        return toggle_of(self.screen, self.control.element) if self.control else None

    def follows(self, wait: Transition) -> bool:
        """A marked wait is evidence only for the very screens that were captured too early."""
        return any(step.before == self.location.nearest_screen for step in example_steps(self.view, [wait]))

    def was_visited(self, page: str) -> bool:
        return _was_visited(self.view, page, self.build)

    def in_this_cell(self) -> list[Transition]:
        cell = self.action.grid_key(self.screen.width, self.screen.height)
        return _outgoing(self.view, self.page, self.build).by_cell.get((self.action.gesture, cell), [])

    def of_this_control(self) -> list[Transition]:
        key = self.control.key if self.control else ""
        return _outgoing(self.view, self.page, self.build).by_control.get((self.action.gesture, key), [])

    def list_last_effective(self) -> list[Transition]:
        """This control's transitions in the newest build in which it had an effect."""
        key = self.control.key if self.control else ""
        return _index_last_effective(self.view, self.page, self.build).by_control.get((self.action.gesture, key), [])

    def of_this_family(self) -> list[Transition]:
        """On this page."""
        if not self.control:
            return []
        return _outgoing(self.view, self.page, self.build).by_family.get((self.action.gesture, self.control.family), [])

    def elsewhere(self, *, whole_family: bool = False) -> list[Transition]:
        """Of the same control, or of its whole family, on the app's other pages."""
        family, key = (self.control.family, self.control.key) if self.control else ("", "")
        index = _of_family(self.view, self.location.app, family, self.build)
        found = index.by_family if whole_family else index.by_control
        transitions = found.get((self.action.gesture, family if whole_family else key), [])
        others = [t for t in transitions if t.source != self.page]
        return others if whole_family else drop_superseded(self.view, self.location.app, others)


@per_revision
def _get_family_cache(view: View, page: str, build: str | None, gesture: str, family: str) -> dict[object, Any]:
    return {}


def cache_per_family[Value](compute: Callable[[Question], Value]) -> Callable[[Question], Value]:
    """For a result that depends only on the page, the build, the gesture and the control's family."""

    @wraps(compute)
    def get_cached(question: Question) -> Value:
        family = question.control.family if question.control else ""
        cache = _get_family_cache(question.view, question.page, question.build, question.action.gesture, family)
        if compute not in cache:
            cache[compute] = compute(question)
        value: Value = cache[compute]
        return value

    return get_cached
