"""The ways of predicting a step that an evaluation compares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tapgraph.api import Graph
from tapgraph.api.stepping import How
from tapgraph.errors import InputError
from tapgraph.evaluation.outcomes import Outcome, Trial
from tapgraph.generation.painting import painted
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.embedder import Embedder
from tapgraph.query.verdicts import Keys

Gather = Callable[[str, Iterator[Outcome]], list[Outcome]]  # runs one named stage


@dataclass(frozen=True)
class Methods:
    """The one that `how` describes, its ablations, and always the rules and two baselines."""

    how: How
    ablations: bool = False

    def __post_init__(self) -> None:
        writer = self.how.get("writer")
        if (self.ablations or self.how.get("painter") or self.how.get("explore")) and not writer:
            raise InputError("ablations, painting and exploring are of a model; name its server with --endpoint URL")
        if self.ablations and writer and not writer.retrieval:
            raise InputError("the ablations leave out retrieval themselves; leave out --no-retrieval")

    def models(self) -> dict[str, str]:
        """Their names, by part. A server that cannot be reached fails here, before the long work."""
        writer, painter, rank = self.how.get("writer"), self.how.get("painter"), self.how.get("rank")
        embedder = Embedder() if rank == "meaning" else rank
        names = {
            "writer": writer and f"{writer.client.model} ({writer.mode}{', no retrieval' * (not writer.retrieval)})",
            "painter": painter and painter.name,
            "embedder": embedder.name if isinstance(embedder, Embedder) else None,
        }
        return {part: name for part, name in names.items() if name}

    def outcomes(self, graph: Graph, trials: Sequence[Trial], gather: Gather) -> dict[str, list[Outcome]]:
        """The method under test comes first."""

        def run(name: str, how: How, keys: Keys = "control") -> list[Outcome]:
            each = writer.client.map if (writer := how.get("writer")) else map
            return gather(f"Predicting ({name})", each(partial(_predicted, graph, how, keys), trials))

        def with_and_without_paint(name: str, unpainted_name: str, writer: ModelWriter) -> dict[str, list[Outcome]]:
            # Both get the same written screens, so they differ in the pictures alone and cost one set of calls.
            written = run(name, self.how | {"writer": writer, "painter": None})
            if not self.how.get("painter"):
                return {name: written}
            found = {name: gather(f"Painting ({name})", map(self._painted, written))}
            return found | ({unpainted_name: written} if self.ablations else {})

        found: dict[str, list[Outcome]] = {}
        if writer := self.how.get("writer"):
            found |= with_and_without_paint("model", "no diffusion", writer)
            if self.ablations:
                found |= with_and_without_paint("no retrieval", "neither", replace(writer, retrieval=False))
        if self.how.get("rank", "tfidf") != "tfidf":
            found["rules by meaning"] = run("rules by meaning", self.how | {"writer": None, "explore": False})
        found["rules"] = run("rules", {})
        found["grid only"] = run("grid only", {}, "grid")
        return found | {"stays the same": list(map(Outcome, trials))}

    def _painted(self, outcome: Outcome) -> Outcome:
        if outcome.next is None:
            return outcome
        return replace(outcome, next=replace(outcome.next, screen=painted(outcome.screen, self.how.get("painter"))))


def _predicted(graph: Graph, how: How, keys: Keys, trial: Trial) -> Outcome:
    how = how | {"instruction": trial.case.instruction or how.get("instruction", "")}
    prediction = graph.predict(trial.start, trial.case.action, keys=keys, **how)
    place = prediction.target or prediction.location
    # The copy drops any HTML and PNG that were made, which thousands of outcomes could not all keep.
    written = replace(prediction.next) if prediction.next else None
    return Outcome(trial, prediction.check, written, place.name if place else None, prediction.failure)
