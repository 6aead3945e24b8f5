"""Screens and outcomes as pictures."""

from dataclasses import replace

from PIL import Image

from tapgraph.api import Graph
from tapgraph.evaluation.outcomes import Outcome
from tapgraph.generation.prediction import Compiled
from tapgraph.generation.prompts import marked
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot


def recorded_picture(graph: Graph, screen: Screen) -> Image.Image:
    """The screenshot, or a wireframe if there is none."""
    return screen.image() or _drawn(graph.compile(screen))


def predicted_picture(graph: Graph, outcome: Outcome) -> Image.Image:
    return _drawn(outcome.next) if outcome.next else recorded_picture(graph, outcome.trial.case.before)


def _drawn(compiled: Compiled) -> Image.Image:
    return Screenshot.load(replace(compiled).png).decode()  # from a copy, so that the outcome does not keep the PNG


def fitted(picture: Image.Image, longest_side: int) -> Image.Image:
    smaller = picture.copy()
    smaller.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    return smaller


def with_action(picture: Image.Image, outcome: Outcome) -> Image.Image:
    """Marked as for Code2World: a red circle or arrow."""
    return marked(picture, outcome.check.action) if outcome.check else picture
