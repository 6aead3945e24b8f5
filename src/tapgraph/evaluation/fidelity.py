"""How like the real next screen a prediction looks, to image encoders and to a judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from tapgraph.api import Graph
from tapgraph.evaluation.judge import JUDGED, judge_name, judged
from tapgraph.evaluation.outcomes import Outcome
from tapgraph.evaluation.pictures import predicted_picture, recorded_picture, with_action
from tapgraph.models.client import Client
from tapgraph.models.image_encoder import ImageEncoder

Scores = dict[str, float]


@dataclass(frozen=True)
class Fidelity:
    """`encoders` are by the name of their measure, such as SigLIP."""

    encoders: Mapping[str, ImageEncoder] = field(default_factory=dict)
    judge: Client | None = None

    def __bool__(self) -> bool:
        return bool(self.encoders or self.judge)

    def models(self) -> dict[str, str]:
        """Their names. A model that cannot be used fails here, before the long work."""
        judge = {"judge": judge_name(self.judge)} if self.judge else {}
        for encoder in self.encoders.values():
            encoder.load()
        return {name: encoder.name for name, encoder in self.encoders.items()} | judge

    def scores(self, graph: Graph, steps: Sequence[Sequence[Outcome]]) -> Iterator[list[Scores]]:
        """Takes each step's outcomes, one for each method, and gives their scores in the same shape."""
        return (self.judge.map if self.judge else map)(partial(self._of_step, graph), steps)

    def _of_step(self, graph: Graph, outcomes: Sequence[Outcome]) -> list[Scores]:
        case = outcomes[0].trial.case
        before, real = recorded_picture(graph, case.before), recorded_picture(graph, case.after)
        by_pixels: dict[bytes, Scores] = {}  # methods often agree, and equal pictures must get equal marks
        results = []
        for outcome in outcomes:
            scores = dict.fromkeys([*self.encoders, *(JUDGED if self.judge else ())], 0.0)
            if not outcome.failure:
                predicted = predicted_picture(graph, outcome)
                if (pixels := predicted.tobytes()) not in by_pixels:
                    for name, encoder in self.encoders.items():
                        ours, theirs = encoder.encode([predicted, real])
                        scores[name] = float(ours @ theirs)
                    if self.judge:
                        scores |= judged(self.judge, case, before, with_action(before, outcomes[0]), predicted, real)
                    by_pixels[pixels] = scores
                scores = by_pixels[pixels]
            results.append(scores | self._means(scores))
        return results

    def _means(self, scores: Scores) -> Scores:
        if not self.judge:
            return {}
        overall = {"Overall mean": fmean(scores.values())} if self.encoders else {}
        return {"Judged mean": fmean(scores[name] for name in JUDGED)} | overall
