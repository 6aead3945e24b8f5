"""Finds the moves that another run of the same build contradicts, as when two builds are ingested under one name."""

from collections import defaultdict
from itertools import product

from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.app_map import AppMap
from tapgraph.query.attempts import list_attempts
from tapgraph.query.build_order import get_control_key, is_no_op
from tapgraph.query.diff import compare_maps
from tapgraph.query.moves import DISCRETE_ACTIONS, Move
from tapgraph.query.refusals import SAME_SITUATION
from tapgraph.screen.alignment import likeness
from tapgraph.screen.controls import controls_of, read_form_values, state_of
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.screen import Screen

CONFLICT_REASON = "runs of this build disagree; if they are of separate builds, ingest each with its own --build"


@per_revision
def find_conflicts(view: View, on: AppMap, page: str) -> dict[Move, str]:
    """The contradicted forward moves from `page`, each with a description of the other outcome."""
    moves_by_control = defaultdict(list)
    for move in on.moves_from.get(page, ()):
        if move.odds < 1 and move.evidence[0].action in DISCRETE_ACTIONS:
            moves_by_control[move.gesture, move.control].append(move)
    conflicts: dict[Move, str] = {}
    for moves in moves_by_control.values():
        for move, other in product(moves, sorted(moves, key=lambda each: on.name(each.target))):
            if move.kind != "forward" or move.target in (page, other.target) or move in conflicts:
                continue
            if _contradicts(view, move, other) and not _depends_on_state(view, on, move, other):
                outcome = "stayed on the page" if other.target == page else f"led to {on.name(other.target)}"
                conflicts[move] = (
                    f"{move.how} on {on.name(page)} led to {on.name(move.target)}, but in another run it {outcome}"
                )
    return conflicts


def _contradicts(view: View, move: Move, other: Move) -> bool:
    """Whether a run that never made `move` made `other` in a situation in which another run made `move`."""
    agreeing_runs = _list_runs(view, [move])
    for transition, other_transition in product(move.evidence, other.evidence):
        if get_control_key(transition) == get_control_key(other_transition):
            screens = {each.screen for each in list_attempts(view, [transition])}
            other_screens = {
                each.screen for each in list_attempts(view, [other_transition]) if each.run not in agreeing_runs
            }
            pairs = product(screens, other_screens)
            if any(_is_same_situation(view.screen(a), view.screen(b), other_transition) for a, b in pairs):
                return True
    return False


def _is_same_situation(screen: Screen, other_screen: Screen, other_transition: Transition) -> bool:
    if likeness(screen, other_screen) < SAME_SITUATION:
        return False
    values, other_values = read_form_values(screen), read_form_values(other_screen)
    if any(values[key] != other_values[key] for key in values.keys() & other_values.keys()):
        return False
    # Masked values may differ, as a wrong password does. That explains another response, but not the lack of one.
    if not is_no_op(other_transition) and any(PASSWORD_MASK in str(value) for value in values.values()):
        return False
    control, other_control = (controls_of(each).by_key.get(other_transition.control) for each in (screen, other_screen))
    if control is None or other_control is None:
        return True
    return state_of(screen, control.element) == state_of(other_screen, other_control.element)


def _depends_on_state(view: View, on: AppMap, move: Move, other: Move) -> bool:
    """Whether the app's state or the capture's timing explains both outcomes."""
    if other.target == other.source:
        return any(m.gesture == "wait" and m.target == move.target for m in on.moves_from[move.source])
    if other.kind == "back" or compare_maps(view, on, on).is_history_dependent(move, other):
        return True
    if _is_interstitial(view, on, move, other.target) or _is_interstitial(view, on, other, move.target):
        return True
    # One run is of one build, so a control that had both outcomes in it, on whichever pages, varies by state.
    same_control = on.forward_by_control.get(move.control_id, ())
    runs, other_runs = (_list_runs(view, [m for m in same_control if m.target == e.target]) for e in (move, other))
    return not runs.isdisjoint(other_runs)


def _is_interstitial(view: View, on: AppMap, move: Move, final_page: str) -> bool:
    """Whether the target of `move` is shown only at times before `final_page`, as a sign-in or a progress page is."""
    if any(element.password for element in view.screen(on.pages[move.target].screen).elements):
        return True
    is_deeper = on.depths.get(move.target, len(on.pages)) > on.depths.get(move.source, 0)
    onward = (m for m in on.moves_from[move.target] if m.target == final_page and m.kind != "back")
    return any(is_deeper or m.gesture == "wait" for m in onward)


def _list_runs(view: View, moves: list[Move]) -> set[str]:
    return {attempt.run for move in moves for attempt in list_attempts(view, move.evidence)}
