"""How far a graph can be trusted, measured on steps that it was not given."""

from tapgraph.evaluation.next_screen import evaluate
from tapgraph.evaluation.results import Evaluation

__all__ = ["Evaluation", "evaluate"]
