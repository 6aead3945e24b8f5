"""The answer to "does this action lead anywhere?"."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from tapgraph.actions import Action
from tapgraph.graph.view import Transition
from tapgraph.query.locate import Location
from tapgraph.screen.controls import Control

Verdict = Literal["recorded", "inferred", "unexplored", "invalid"]
Keys = Literal["control", "grid"]
Rule = Literal[
    "control", "cell", "late", "plain", "translated", "elsewhere", "row", "return", "name", "held", "place", "launch"
]
EXIT_CODES: dict[Verdict, int] = {"recorded": 0, "inferred": 0, "unexplored": 3, "invalid": 1}
_STEPS_SHOWN = 5


@dataclass(frozen=True)
class Target:
    """A page that the action can lead to. `count` is how many recorded steps support it."""

    cluster: str
    name: str
    count: int
    confidence: float
    rule: Rule
    evidence: tuple[Transition, ...] = field(default=(), repr=False)

    @property
    def steps(self) -> list[str]:
        return step_ids(self.evidence)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "evidence"} | {"steps": self.steps}


@dataclass(frozen=True)
class Check:
    """A verdict, with its reason and its evidence. A refusal has no targets."""

    verdict: Verdict
    reason: str
    targets: tuple[Target, ...]  # the likeliest first
    steps: list[str]  # some of the steps that support the verdict
    action: Action
    location: Location = field(repr=False)
    control: Control | None = field(repr=False)

    @property
    def cluster(self) -> str | None:
        return self.location.cluster

    @property
    def refused(self) -> bool:
        return not self.targets

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def to_dict(self) -> dict[str, Any]:
        control, screen = self.control, self.location.screen
        return self.location.to_dict() | {
            "verdict": self.verdict,
            "reason": self.reason,
            "control": control and {"label": control.label, "role": control.element.role, "box": control.element.box},
            "grid_key": self.action.grid_key(screen.width, screen.height),
            "targets": [target.to_dict() for target in self.targets],
            "steps": self.steps,
        }


def step_ids(evidence: Iterable[Transition]) -> list[str]:
    return list(islice((step for transition in evidence for step in transition.steps), _STEPS_SHOWN))
