"""One step: the verdict, a reference among its targets, edits by rule or by a model, and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tapgraph.actions import Type
from tapgraph.generation import rules
from tapgraph.generation.painting import painted
from tapgraph.generation.prediction import Compiled, Prediction
from tapgraph.generation.writer import Method
from tapgraph.graph.store import Store
from tapgraph.graph.view import View
from tapgraph.query.locate import Location
from tapgraph.query.retrieve import Reference, retrieve
from tapgraph.query.returns import goes_back
from tapgraph.query.verdicts import Check
from tapgraph.render.renderer import Renderer
from tapgraph.screen.redaction import mask_action, mask_input, mask_text
from tapgraph.screen.screen import Screen


def predict(
    store: Store,
    checking: Callable[[], Check],
    renderer: Renderer,
    method: Method,
    stack: Sequence[Location] = (),
    shown: Compiled | None = None,
) -> Prediction:
    """`checking` runs in the same read of the graph as the rules do. A model works after that read has ended.

    `stack` is a session's back stack, the latest last, and `shown` its current screen as it was drawn.
    """
    with store.reading() as view:
        asked = check = checking()
        if check.refused and not (method.explore and check.verdict == "unexplored"):
            return Prediction(check)
        # A typed password would else reach the edits, the page and a model's prompt.
        if isinstance(typed := asked.action, Type):
            check = replace(asked, action=mask_action(mask_input(typed, asked.location.screen), ()))
            if check.action != typed:
                method = replace(method, instruction=mask_text(method.instruction, [typed.text]))
        if method.writer is None:
            return replace(_by_rule(view, check, renderer, method, stack), check=asked)
    from tapgraph.generation.modelled import ModelStep

    current = shown or Compiled(check.location.screen, renderer)
    prediction = ModelStep(store, check, current, method.writer, method, partial(base_of, check, stack)).prediction()
    if written := prediction.next:
        prediction = replace(prediction, next=replace(written, screen=painted(written.screen, method.painter)))
    return replace(prediction, check=asked)


def base_of(check: Check, stack: Sequence[Location], reference: Reference) -> Screen:
    """The screen that a model edits. Within a page it is the one at hand, which holds what was typed and toggled."""
    if reference.target.cluster == check.cluster:
        return check.location.screen
    return _left_as(check, stack, reference) or reference.screen


def reference_for(view: View, check: Check, method: Method) -> Reference:
    if method.embedder is None:
        return retrieve(view, check)
    from tapgraph.query.meaning import best, candidates, query_for

    return best(candidates(view, check), query_for(check, method.instruction), method.embedder)


def _by_rule(view: View, check: Check, renderer: Renderer, method: Method, stack: Sequence[Location]) -> Prediction:
    reference = reference_for(view, check, method)
    draft = rules.write(view, check, reference, _left_as(check, stack, reference))
    screen = rules.over(check.location.screen, draft.applied())
    return Prediction(check, Compiled(screen, renderer), reference, draft.edits)


def _left_as(check: Check, stack: Sequence[Location], reference: Reference) -> Screen | None:
    if not goes_back(check.location.screen, check.action, check.control):
        return None
    return next((place.screen for place in stack[::-1] if place.cluster == reference.target.cluster), None)
