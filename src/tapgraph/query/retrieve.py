"""Picks the reference screen for a step. It is always a screen of one of the action's targets."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tapgraph.graph.view import Step, Transition, View, per_revision
from tapgraph.query.evidence import Example, counted, example_steps, examples
from tapgraph.query.returns import goes_back
from tapgraph.query.verdicts import Check, Target
from tapgraph.screen.alignment import shown
from tapgraph.screen.controls import state_of
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

_NEWEST_TRANSITIONS = 24
_STEPS_BACK = 12
# What counts towards a candidate's score. They are rounded from a fit to held-out steps of public crawls.
_SITUATION = 5.0  # the step started on a screen like this one
_SHARED_TEXT = 1.5  # the screen says things that this one says
_SAME_CONTROL = 1.0  # each of: the control's label, its state, its parts
_CONFIDENCE = 1.0
_RECENCY = 0.7


@dataclass(frozen=True)
class Reference:
    """The recorded screen that the next one is made from, and the recorded step that led to it, if there is one."""

    screen: Screen
    target: Target
    example: Example | None = None
    left_as: Screen | None = None  # for a way back: the page as it was on the recorded way to this very screen


class _Candidate(NamedTuple):
    reference: Reference
    beside: Screen | None  # the screen of the current page that was recorded next to it
    sequence: int


def retrieve(view: View, check: Check) -> Reference:
    """The screen that followed in the recorded situation most like this one."""
    screen = check.location.screen
    targets = [target for target in check.targets if target.confidence] or list(check.targets)
    candidates = [candidate for target in targets for candidate in _candidates(view, check, target)]
    if replays := [candidate for candidate in candidates if _is_replay(check, candidate.reference)]:
        target = max((c.reference.target for c in replays), key=lambda t: t.confidence)  # of equal ones, the first
        return max((c for c in replays if c.reference.target is target), key=lambda c: c.sequence).reference
    origins = came_from(view, screen.id) if goes_back(screen, check.action, check.control) else []
    pages = {candidate.reference.target.cluster for candidate in candidates}
    origin = next((origin for origin in origins if view.cluster_of(origin) in pages), None)
    if origin:
        candidates = [c for c in candidates if c.reference.target.cluster == view.cluster_of(origin)]
    best = candidates[0] if len(candidates) == 1 else max(candidates, key=_scorer(check, candidates))
    return replace(best.reference, left_as=view.screen(origin)) if origin else best.reference


def _candidates(view: View, check: Check, target: Target) -> list[_Candidate]:
    found = list(examples(view, target.evidence, settled=target.rule == "late"))
    if target.rule == "return" and found:  # the evidence is of the way in, so it is read backwards
        return [_Candidate(Reference(e.before, target), e.after, e.step.node.sequence) for e in found]
    if found:
        return [_Candidate(Reference(e.after, target, e), e.before, e.step.node.sequence) for e in found]
    if target.cluster == check.cluster:
        return [_Candidate(Reference(check.location.screen, target), None, 0)]
    return [_Candidate(Reference(screen, target), None, last) for last, screen in _members(view, target.cluster)]


def _is_replay(check: Check, reference: Reference) -> bool:
    example = reference.example
    is_recorded = check.verdict == "recorded" and example and example.before.elements == check.location.screen.elements
    return bool(is_recorded and example and example.step.node.text == getattr(check.action, "text", ""))


def _scorer(check: Check, candidates: list[_Candidate]) -> Callable[[_Candidate], float]:
    screen, control = check.location.screen, check.control
    pool = {each for candidate in candidates for each in (candidate.beside, candidate.reference.screen) if each}
    similarity = _tfidf_cosine(screen, pool)
    newest_first = sorted({candidate.sequence for candidate in candidates}, reverse=True)

    def score(candidate: _Candidate) -> float:
        reference, total = candidate.reference, 0.0
        if candidate.beside:
            total += _SITUATION * similarity(candidate.beside)
        if reference.target.cluster != check.cluster:
            total += _SHARED_TEXT * similarity(reference.screen)
        if control and reference.example and (theirs := reference.example.control):
            sides = (screen, control.element), (reference.example.before, theirs.element)
            sameness = (
                control.label == theirs.label,
                state_of(*sides[0]) == state_of(*sides[1]),
                _parts(*sides[0]) == _parts(*sides[1]),
            )
            total += _SAME_CONTROL * sum(sameness)
        return (
            total + _CONFIDENCE * reference.target.confidence + _RECENCY / (1 + newest_first.index(candidate.sequence))
        )

    return score


def _tfidf_cosine(screen: Screen, pool: set[Screen]) -> Callable[[Screen], float]:
    """Rarity is counted among the candidates alone, so what they all show does not tell them apart."""
    counts = Counter(token for each in pool for token in shown(each))
    squares = [(math.log((1 + len(pool)) / (1 + count)) + 0.1) ** 2 for count in range(len(pool) + 1)]

    def weight(tokens: frozenset[str]) -> float:
        return math.fsum(squares[counts[token]] for token in tokens)

    own = weight(shown(screen))
    return lambda other: weight(shown(screen) & shown(other)) / (math.sqrt(own * weight(shown(other))) or 1)


def _parts(screen: Screen, control: Element) -> list[tuple[str, bool]]:
    """A folder's row and a file's differ in these, and so do a whole row and one that is cut off."""
    return [(element.resource_id, bool(element.text)) for element in screen.subtree(control)]


def members(view: View, cluster: str) -> list[Screen]:
    """A bounded number of a page's screens, the most recently seen first."""
    return [screen for _, screen in _members(view, cluster)]


@per_revision
def _members(view: View, cluster: str) -> list[tuple[int, Screen]]:
    def newest(transitions: list[Transition]) -> Iterator[Step]:
        return example_steps(view, counted(transitions, None)[:_NEWEST_TRANSITIONS])

    seen = [(step.node.sequence, step.after) for step in newest(view.transitions_into(cluster)) if step.after]
    seen += [(step.node.sequence, step.before) for step in newest(view.transitions_from(cluster))]
    last_seen = {view.cluster(cluster).screen: 0} | {screen_id: sequence for sequence, screen_id in sorted(seen)}
    return [(last_seen[key], view.screen(key)) for key in sorted(last_seen, key=lambda key: -last_seen[key])]


@per_revision
def came_from(view: View, screen_id: str) -> list[str]:
    """The screens of other pages that were shown on the way to a stored screen, the latest first."""
    found, passed, before = [], {view.cluster_of(screen_id)}, math.inf
    for _ in range(_STEPS_BACK):
        step = next((step for step in view.steps_into(screen_id) if step.node.sequence < before), None)
        if step is None:
            break
        screen_id, before = step.before, step.node.sequence
        if (cluster := view.cluster_of(screen_id)) not in passed:
            passed.add(cluster)
            found.append(screen_id)
    return found
