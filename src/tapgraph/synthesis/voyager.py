"""Stage 5: the closed loop. Voyager sees a frame and the planned action, and the next frame is made from that one."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, Field

from tapgraph.errors import InputError, ReplyError
from tapgraph.generation.prompts import reduced
from tapgraph.models.client import Reply
from tapgraph.screen.listing import listed, listing
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.synthesis import pages, prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.frames import FrameMaker, Move, Shown
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Episode, Moment, Plan, Planned
from tapgraph.synthesis.seeds import stored
from tapgraph.synthesis.verbs import STOP, changes_screen, fault_of, in_words, targets_of

_TOKENS = 1000


class _Said(BaseModel):
    thought: str = Field(max_length=800)
    summary: str = Field(min_length=1, max_length=1200)
    found: bool
    prompt: str = Field(max_length=1200)


class _SaidOfPage(_Said):
    elements: list[int] = Field(max_length=2)


def play(job: Job, model: Model, maker: FrameMaker, plan: Plan) -> Episode:
    """A run that fails keeps the steps before the failure. With none, it raises `ReplyError`."""
    seed, steps, failure = plan.seed, list[Moment](), ""
    for fault in filter(None, (fault_of(planned, seed.world.tool) for planned in plan.actions)):
        raise InputError(f"plan {plan.id} is wrong: {fault}; correct it in stages/plans.jsonl")
    if seed.way != maker.way:
        raise InputError(f"the seeds in {job.folder} were made with --frames {seed.way}; give that option again")
    shown, shot = (
        Shown(job.read(seed.shot.image), pages.unpacked(job.read(seed.page)) if seed.page else None),
        seed.shot,
    )
    try:
        for number, planned in enumerate(plan.actions, 1):
            said = _say(model, about := f"{plan.id}/{number}", plan, planned, shown, steps)
            step = Moment(planned=planned, before=shot, after=None, **said.model_dump(exclude={"found", "elements"}))
            if targets_of(planned) and not said.found:
                steps.append(step.model_copy(update={"missing": True}))
                raise ReplyError(f"the target of step {number} is not on the screen")
            if changes_screen(planned):
                elements = tuple(getattr(said, "elements", ()))[: len(targets_of(planned))]
                shown, boxes = maker.following(shown, Move(about, seed.world, planned, said.prompt, elements))
                shot, step = stored(job, shown), step.model_copy(update={"boxes": boxes})
            steps.append(step.model_copy(update={"after": None if planned.action == STOP else shot}))
    except ReplyError as error:
        if not steps:
            raise
        failure = str(error)
    return Episode(id=plan.id, world=seed.world, task=plan.task, steps=tuple(steps), failure=failure)


def _say(model: Model, about: str, plan: Plan, planned: Planned, shown: Shown, past: Sequence[Moment]) -> _Said:
    words = [
        prompts.setting(plan.seed.world),
        f"The task: {prompts.quoted(plan.task.instruction)}",
        *(f"Done: {prompts.quoted(step.summary)}" for step in past),
        f"The action now: {in_words(planned)}",
    ]
    picture = reduced(Screenshot.load(shown.image).decode())
    if shown.page is None or not targets_of(planned):
        return model.ask_for(_Said, Question(about, prompts.VOYAGER, [picture, *words], _TOKENS))
    screen, schema = pages.in_sight(shown.page), _SaidOfPage.model_json_schema()
    schema["properties"]["elements"]["items"]["enum"] = sorted(listed(screen))
    question = Question(about, prompts.VOYAGER, [picture, *words, f"The elements:\n{listing(screen)}"], _TOKENS)
    return model.ask(question, schema, partial(_on_page, screen, planned))


def _on_page(screen: Screen, planned: Planned, reply: Reply) -> _Said:
    said, wanted = reply.parsed(_SaidOfPage), len(targets_of(planned))
    if said.found and (len(said.elements) < wanted or not screen.by_id.keys() >= set(said.elements)):
        raise ReplyError(f"`elements` must hold {wanted} of the listed ids")
    if said.found and planned.action == "type":
        pages.field_at(screen, screen.by_id[said.elements[0]])
    return said
