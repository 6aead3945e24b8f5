"""The verdict on an action, and the pages that it can lead to. The first rule that has evidence decides."""

from collections.abc import Iterable
from dataclasses import replace

from tapgraph.actions import Action, Type
from tapgraph.graph.view import Transition, View
from tapgraph.query.evidence import Question
from tapgraph.query.inference import RULES, Finding, count_steps, going_back, in_cell, settled, times
from tapgraph.query.locate import Location
from tapgraph.query.refusals import is_no_op_conclusive, refusal, seen_to_do_nothing
from tapgraph.query.returns import follows_history
from tapgraph.query.verdicts import Check, Keys, Rule, Target, Verdict, step_ids
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import is_keypad_tap

# How often a rule's targets hold the real next page. The first six are from held-out steps of public crawls; the
# rest fired too seldom there to measure.
_RELIABILITY: dict[Rule, float] = {
    "control": 0.9, "plain": 0.95, "translated": 0.9, "return": 0.9, "row": 0.85, "elsewhere": 0.8,
    "launch": 0.8, "cell": 0.7, "late": 0.7, "held": 0.7, "place": 0.6, "name": 0.6,
}  # fmt: skip
_SECOND_THOUGHT = 0.15


def check(
    view: View,
    location: Location,
    action: Action,
    *,
    keys: Keys = "control",
    build: str | None = None,
    trail: tuple[str, ...] = (),
    resumed_page: str | None = None,
) -> Check:
    """`trail` holds the pages on a session's back stack, the latest last.

    `resumed_page` is where the session left the app that `action` opens, if that app is still running.
    """
    location.screen.require_on_screen(action)
    if is_keypad_tap(action, location.screen):  # the graph stores each such tap as masked typing
        action = Type(PASSWORD_MASK)
    if location.cluster is None:
        reason = f"this screen is not in the graph: {location.why}"
        return Check("unexplored", reason, (), [], action, location, controls_of(location.screen).taking(action))
    question = Question(view, location, location.cluster, action, build, trail, resumed_page)

    def answer(
        verdict: Verdict, reason: str, evidence: Iterable[Transition], targets: tuple[Target, ...] = ()
    ) -> Check:
        return Check(verdict, reason, targets, step_ids(evidence), action, location, question.control)

    if keys == "grid":
        if not (finding := in_cell(question, question.in_this_cell())):
            return answer("invalid", "no step of this action type was recorded in this grid cell of this page", [])
    elif idle := seen_to_do_nothing(question):
        if not is_no_op_conclusive(question, idle):
            return answer("unexplored", f"it changed nothing {times(idle)}, but only on screens unlike this one", idle)
        doubt = "that is weak evidence, as a crawler's capture can be early"
        return answer("invalid", f"it was tried {times(idle)} and nothing changed; {doubt}", idle)
    elif not (finding := next(filter(None, (rule(question) for rule in RULES)), None)):
        return answer(*refusal(question), [])
    targets = _targets(question, finding)
    evidence = (t for target in targets for t in target.evidence)
    if finding.rule == "control":
        targets += _second_thoughts(question, finding)
    return answer("recorded" if finding.rule in ("control", "cell") else "inferred", finding.reason, evidence, targets)


def _targets(question: Question, finding: Finding) -> tuple[Target, ...]:
    counts = finding.step_counts or count_steps(finding.leads)
    total, certainty = sum(counts.values()), _RELIABILITY[finding.rule]
    if finding.rule == "control":  # repeats of this very control add certainty; those of a like control do not
        certainty = 1 - 2 * (1 - certainty) / (total + 1)
    came_from = question.trail[-1] if question.trail and follows_history(question) else None
    targets = []
    for cluster, evidence in finding.leads.items():
        share = counts[cluster] / total if total else 1 / len(counts)
        confidence = round(certainty * (float(cluster == came_from) if came_from in counts else share), 3)
        name = question.view.cluster(cluster).name
        targets.append(Target(cluster, name, counts[cluster], confidence, finding.rule, tuple(evidence)))
    if question.build is not None:  # a gate names its build, and storage order must not break its ties
        targets.sort(key=lambda target: (target.cluster == question.page, target.name))
    return tuple(sorted(targets, key=lambda target: -target.confidence))


def _second_thoughts(question: Question, recorded: Finding) -> tuple[Target, ...]:
    """Pages that a recorded control can also lead to: after a wait, or back along a way in that it never followed."""
    findings = [settled(question)]
    if not question.trail and (back := going_back(question)) and not back.leads.keys().isdisjoint(recorded.leads):
        findings.append(back)
    others = {t.cluster: t for finding in findings if finding for t in _targets(question, finding)}
    unrecorded = (target for cluster, target in others.items() if cluster not in recorded.leads)
    return tuple(replace(t, confidence=round(t.confidence * _SECOND_THOUGHT, 3)) for t in unrecorded)
