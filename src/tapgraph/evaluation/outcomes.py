"""What one method said of one held-out step, beside what really happened, and the measures made of many."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tapgraph.actions import Key
from tapgraph.evaluation.calibration import Forecast
from tapgraph.evaluation.figures import Figure
from tapgraph.evaluation.holdout import Case
from tapgraph.generation.prediction import Compiled
from tapgraph.query.locate import Location
from tapgraph.query.verdicts import Check
from tapgraph.screen.alignment import likeness
from tapgraph.screen.screen import Screen

RIGHT = 0.8  # the overlap from which two screens count as the same


class Trial(NamedTuple):
    """A case, with the graph's pages for its two screens."""

    case: Case
    start: Location
    end: Location

    @property
    def changes(self) -> bool:
        return likeness(self.case.before, self.case.after) < RIGHT


@dataclass(frozen=True)
class Outcome:
    """With no `check`, it is the baseline's, which says that nothing changes."""

    trial: Trial
    check: Check | None = None
    next: Compiled | None = None
    page: str | None = None  # the name of the predicted page
    failure: str = ""  # why a writer gave no screen

    @property
    def verdict(self) -> str | None:
        return self.check.verdict if self.check else None

    @property
    def refused(self) -> bool:
        return self.next is None and not self.failure

    @property
    def screen(self) -> Screen:
        """A refusal leaves the screen as it is."""
        return self.next.screen if self.next else self.trial.case.before

    @cached_property
    def overlap(self) -> float:
        return 0.0 if self.failure else likeness(self.screen, self.trial.case.after)

    @property
    def right(self) -> bool:
        return self.overlap >= RIGHT

    @property
    def reaches(self) -> bool:
        pages = [target.cluster for target in self.check.targets] if self.check else [self.trial.start.cluster]
        return self.trial.end.cluster in pages


class Measure(NamedTuple):
    """The share of the outcomes that it is `among` for which it `holds`."""

    label: str
    holds: Callable[[Outcome], bool]
    among: Callable[[Outcome], object] = lambda _: True


MEASURES = {
    "accuracy": Measure("Next screen is right", lambda o: o.right),
    "accuracy_when_changed": Measure("... where the screen changes", lambda o: o.right, lambda o: o.trial.changes),
    "accuracy_when_recorded": Measure(
        "... where the verdict is recorded", lambda o: o.right, lambda o: o.verdict == "recorded"
    ),
    "accuracy_when_inferred": Measure(
        "... where the verdict is inferred", lambda o: o.right, lambda o: o.verdict == "inferred"
    ),
    "reachable_recall": Measure(
        "Reachable-set recall", lambda o: o.reaches, lambda o: o.trial.end.cluster and not o.trial.case.did_nothing
    ),
    "refused": Measure("Refused", lambda o: o.refused),
    "refusal_precision": Measure("Refusal precision", lambda o: o.trial.case.did_nothing, lambda o: o.refused),
    "refusal_recall": Measure("Refusal recall", lambda o: o.refused, lambda o: o.trial.case.did_nothing),
    "false_invalid": Measure("Wrongly called invalid", lambda o: o.verdict == "invalid", lambda o: o.trial.changes),
    "failed": Measure("The writer failed", lambda o: bool(o.failure), lambda o: not o.refused),
}


def measured(outcomes: Sequence[Outcome]) -> dict[str, Figure]:
    return {name: Figure.mean(m.holds(o) for o in outcomes if m.among(o)) for name, m in MEASURES.items()}


def accuracy_by_action(outcomes: Sequence[Outcome]) -> dict[str, Figure]:
    """The commonest type first. Back is a type of its own, as it is predicted by other rules than other keys."""
    by_type = defaultdict(list)
    for outcome in outcomes:
        action = outcome.trial.case.action
        by_type[action.gesture if action == Key("back") else action.type].append(outcome.right)
    return {name: Figure.mean(by_type[name]) for name in sorted(by_type, key=lambda name: (-len(by_type[name]), name))}


def forecasts(outcomes: Sequence[Outcome]) -> list[Forecast]:
    return [
        Forecast(target.rule, target.confidence, target.cluster == outcome.trial.end.cluster)
        for outcome in outcomes
        if outcome.check
        for target in outcome.check.targets
    ]
