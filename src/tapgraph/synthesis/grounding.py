"""Stage 6: each target gets a box and a point on the 0-999 grid, and each step its action."""

from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from tapgraph.generation.prompts import reduced
from tapgraph.models.client import Reply
from tapgraph.screen.element import Box
from tapgraph.synthesis import prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Episode, Moment, World
from tapgraph.synthesis.verbs import action_of, targets_of
from tapgraph.training.tools import SCALE

_TOKENS = 100
_Edge = Annotated[int, Field(ge=0, le=SCALE)]  # some models count up to 1000


class _Found(BaseModel):
    boxes: list[Annotated[list[_Edge], Field(min_length=4, max_length=4)]] = Field(max_length=2)


def needs_model(step: Moment) -> bool:
    """A frame that Chromium drew has its boxes already."""
    return bool(targets_of(step.planned)) and not (step.boxes or step.missing)


def ground(job: Job, model: Model, episode: Episode) -> Episode:
    steps = (_grounded(job, model, f"{episode.id}/{n}", episode.world, step) for n, step in enumerate(episode.steps, 1))
    return episode.model_copy(update={"steps": tuple(steps)})


def _grounded(job: Job, model: Model, about: str, world: World, step: Moment) -> Moment:
    boxes, targets = step.boxes, targets_of(step.planned)
    if needs_model(step):
        wanted = (f"Find: {prompts.quoted(target)}" for target in targets)
        question = Question(about, prompts.GROUNDER, [reduced(job.picture(step.before)), *wanted], _TOKENS)
        boxes = model.ask(question, _Found.model_json_schema(), partial(_boxes, world, len(targets)))
    if targets and not boxes:
        return step.model_copy(update={"missing": True})

    def on_grid(x: int, y: int) -> tuple[int, int]:
        return min(round(x * SCALE / world.width), SCALE - 1), min(round(y * SCALE / world.height), SCALE - 1)

    action = action_of(step.planned, boxes)
    return step.model_copy(
        update={
            "boxes": boxes,
            "grid_boxes": tuple(Box(*on_grid(*box[:2]), *on_grid(*box[2:])) for box in boxes),
            "grid_points": tuple(on_grid(*point) for point in action.points),
            "action": action,
        }
    )


def _boxes(world: World, wanted: int, reply: Reply) -> tuple[Box, ...]:
    """One that is too thin to hold a pixel is not a target that was found."""
    boxes = [Box(*edges).scaled(world.width / SCALE, world.height / SCALE) for edges in reply.parsed(_Found).boxes]
    return tuple(boxes[:wanted]) if len(boxes) >= wanted and all(box.area for box in boxes[:wanted]) else ()
