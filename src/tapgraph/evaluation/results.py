"""What an evaluation found, as plain data and as tables."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from tapgraph.evaluation.calibration import Calibration, Reliability
from tapgraph.evaluation.figures import Cell, Figure, Table
from tapgraph.evaluation.outcomes import MEASURES, RIGHT


@dataclass(frozen=True)
class MethodResult:
    measures: dict[str, Figure]
    by_action: dict[str, Figure]
    pictures: dict[str, Figure] = field(default_factory=dict)
    pictures_when_changed: dict[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluation:
    """`methods` has the one under test first, and then those that it is compared with."""

    recordings: list[str]
    known_steps: int
    cases: int
    by_test_split: bool
    seed: int
    known_next_page: Figure  # the share of cases that end on a page which the graph has
    methods: dict[str, MethodResult]
    calibration: Calibration
    models: dict[str, str]  # by their part, such as the judge
    notes: list[str]
    report: str | None = None  # the HTML report's path

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self) -> str:
        held = "steps of the source's test split" if self.by_test_split else "later steps that it had not seen"
        return (
            f"A graph of {self.known_steps:,} steps was asked about {self.cases:,} {held}. "
            f"{self.known_next_page.value or 0:.0%} of them end on a page that the graph has."
        )

    def tables(self) -> list[Table]:
        """Those that have rows."""
        labels = {name: m.label for name, m in MEASURES.items() if name != "failed" or "writer" in self.models}
        right = f"A screen is right if its texts and controls overlap the real one's by {RIGHT}."
        tables = [
            self._by_method(
                "Measure",
                f"{right} A refusal leaves the screen as it is, and is correct if the action did nothing.",
                lambda result: {label: result.measures[name] for name, label in labels.items()},
            ),
            self._by_method("Accuracy by action", "The share of next screens that are right.", lambda r: r.by_action),
            self._by_method("Pictures", "1 is best. A failed prediction scores 0.", lambda r: r.pictures),
            self._by_method(
                "Pictures where the screen changes",
                "The same, without the steps on which doing nothing is right.",
                lambda r: r.pictures_when_changed,
            ),
            _reliability_table(
                "Target confidence",
                "If confidence is calibrated, targets come true as often as it says. ECE is the mean gap.",
                self.calibration.by_confidence
                | ({"all": self.calibration.overall} if self.calibration.overall else {}),
            ),
            _reliability_table(
                "Target rule", "The same targets, by the rule that gave them.", self.calibration.by_rule
            ),
        ]
        return [table for table in tables if table.rows]

    def _by_method(self, title: str, note: str, figures: Callable[[MethodResult], dict[str, Figure]]) -> Table:
        columns = [figures(result) for result in self.methods.values()]
        return Table(
            title, note, list(self.methods), [(row, [column[row] for column in columns]) for row in columns[0]]
        )


def _reliability_table(title: str, note: str, groups: Mapping[str, Reliability]) -> Table:
    rows: list[tuple[str, list[Cell]]] = [(name, [r.n, r.confidence, r.came_true, r.ece]) for name, r in groups.items()]
    return Table(title, note, ["n", "confidence", "came true", "ECE"], rows)
