"""Whether a build's recorded steps prove one step of a flow. A verdict of `inferred` does not, by itself."""

from collections.abc import Set
from typing import NamedTuple

from tapgraph.actions import Click, LongPress
from tapgraph.graph.view import Transition, View
from tapgraph.query.app_map import AppMap, app_map
from tapgraph.query.build_order import ControlKey, get_control_key, is_no_op, list_older_builds, select_newest_build
from tapgraph.query.diff import compare_maps, has_same_label
from tapgraph.query.evidence import Question, counted
from tapgraph.query.inference import times
from tapgraph.query.moves import DISCRETE_ACTIONS, Move
from tapgraph.query.refusals import find_no_op_transitions
from tapgraph.query.run_conflicts import CONFLICT_REASON, find_conflicts
from tapgraph.query.verdicts import EXIT_CODES, Check, Target

_FAILED, _UNDECIDED = EXIT_CODES["invalid"], EXIT_CODES["unexplored"]


class StepResult(NamedTuple):
    exit_code: int
    reason: str


def judge_step(view: View, build: str | None, check: Check, target: Target | None) -> StepResult:
    """`target` is the one of `check.targets` that the step took, or None for a refusal."""
    if check.cluster is None or check.verdict == "invalid":
        return StepResult(check.exit_code, check.reason)
    question = Question(view, check.location, check.cluster, check.action, build, ())
    if no_ops := find_no_op_transitions(question):
        # DroidBot hashes a screen as a set, so it can log a toggle that works as a step with no effect.
        exit_code = _UNDECIDED if _list_sources(view, no_ops) == {"droidbot"} else _FAILED
        return StepResult(exit_code, f"it was tried {times(no_ops)} and nothing changed")
    if target is None:
        return StepResult(check.exit_code, check.reason)
    if _is_proven(question, check, target):
        return StepResult(0, check.reason)
    if target.rule == "control":
        return StepResult(_UNDECIDED, f"{check.reason}, but on screens like this one it changed nothing")
    return StepResult(_UNDECIDED, f"it is only inferred, as this build has no such step: {check.reason}")


def _is_proven(question: Question, check: Check, target: Target) -> bool:
    if target.rule == "return":  # the page that it returns to depends on history, so any recorded return counts
        recorded = question.in_this_cell() if question.is_undescribed else question.of_this_control()
        return any(t.destination != question.page for t in recorded)
    if target.rule == "control" and isinstance(check.action, Click | LongPress):
        return not all(map(is_no_op, target.evidence))
    return target.rule in ("control", "cell", "late", "plain")


def find_contradiction(view: View, on: AppMap, check: Check, target: Target | None) -> StepResult | None:
    """The result of a recorded step that another run of this build, or an older build, contradicts."""
    if check.cluster is None or target is None or target.rule not in ("control", "cell", "late"):
        return None
    keys = {get_control_key(t) for t in target.evidence if t.action in DISCRETE_ACTIONS}
    moves = _select_moves(on, check.cluster, keys)
    conflicts = find_conflicts(view, on, check.cluster)
    if descriptions := sorted(conflicts[move] for move in moves if move in conflicts):
        return StepResult(_UNDECIDED, f"{descriptions[0]}: {CONFLICT_REASON}")
    return _find_regression(view, on, moves, keys) if moves else None


def _find_regression(view: View, on: AppMap, moves: list[Move], keys: Set[ControlKey]) -> StepResult | None:
    """Compares `moves`, the outcomes of one control, with the newest older build that tried that control."""
    page = moves[0].source
    for build in reversed(list_older_builds(view, on.app, on.build)):
        if not counted(view.transitions_from(page), build):
            continue
        old = app_map(view, on.app, build)
        old_moves = _select_moves(old, page, keys)
        if not old_moves and moves[0].label:  # its resource id may have changed
            old_moves = [
                m for m in old.moves_from[page] if has_same_label(m, moves[0]) and m.control != moves[0].control
            ]
        if not old_moves:
            continue
        for move, fate in compare_maps(view, old, on).judge_moves(old_moves).items():
            if fate.status in ("lost", "retargeted"):
                elsewhere = ", ".join(sorted(on.name(m.target) for m in moves if m.target != page))
                outcome = f"leads to {elsewhere}" if elsewhere else "stays on its page"
                reason = f"it led to {old.name(move.target)} in build {build!r}, but it now {outcome}"
                return StepResult(_UNDECIDED if elsewhere else _FAILED, reason)
        break
    return None


def _select_moves(on: AppMap, page: str, keys: Set[ControlKey]) -> list[Move]:
    return [move for move in on.moves_from.get(page, ()) if any(get_control_key(t) in keys for t in move.evidence)]


def find_lost_effect(view: View, build: str | None, check: Check) -> str | None:
    """For a tap that does nothing in `build`: the newest older build that tried it, if it always navigated there."""
    if check.cluster is None or check.control is None:
        return None
    older_builds = list_older_builds(view, check.location.app, build)
    transitions = counted(view.transitions_from(check.cluster), None)
    control = check.action.gesture, check.control.key
    older = [t for t in transitions if t.build in older_builds and (t.gesture, t.control) == control]
    older = select_newest_build(view, check.location.app, older)
    return older[0].build if older and all(t.effect == "navigation" for t in older) else None


def _list_sources(view: View, transitions: list[Transition]) -> set[str]:
    run_ids = {step_id.rpartition(":")[0] for t in transitions for step_id in t.steps}
    return {run.source for run in view.runs() if run.id in run_ids}
