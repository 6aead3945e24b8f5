"""Stage 7: five checks of each step. A judge marks them, code corrects what it can measure, and derives the verdict."""

from typing import Literal

from PIL import Image, ImageChops, ImageDraw
from pydantic import BaseModel, Field

from tapgraph.generation.prompts import reduced
from tapgraph.synthesis import prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Checks, Episode, Mark, Moment
from tapgraph.synthesis.verbs import changes_screen, in_words, must_show, targets_of

Verdict = Literal["pass", "warn", "fail"]
DIMENSIONS = tuple(Checks.model_fields)
_MINOR = "box_tight"
_TOKENS = 400
_FAINTEST_CHANGE = 16  # levels of grey; an image model leaves some noise


class _Marks(BaseModel):
    finding: str = Field(max_length=600)
    target_exists: Verdict
    box_hits: Verdict
    box_tight: Verdict
    action_valid: Verdict
    change_matches: Verdict


def verdict_of(checks: Checks) -> Verdict:
    """A loose box alone is only a warning."""
    marks = vars(checks)
    if any(mark == "fail" for name, mark in marks.items() if name != _MINOR):
        return "fail"
    return "warn" if {"warn", "fail"} & set(marks.values()) else "pass"


def audit(job: Job, judge: Model, episode: Episode) -> Episode:
    """Steps after a bad one are checked too, or the failure rates would be those of first steps."""
    steps = (_checked(job, judge, episode, index) for index in range(len(episode.steps)))
    return episode.model_copy(update={"steps": tuple(steps)})


def _checked(job: Job, judge: Model, episode: Episode, index: int) -> Moment:
    step = episode.steps[index]
    marks: dict[str, Mark] = dict.fromkeys(DIMENSIONS, "not_applicable")
    if step.missing:
        marks["target_exists"], finding = "fail", "The target was not found on the screen."
        return step.model_copy(update={"checks": Checks(**marks), "finding": finding})
    before = job.picture(step.before)
    after = job.picture(step.after) if step.after and changes_screen(step.planned) else None
    words = [
        prompts.setting(episode.world),
        f"The task: {prompts.quoted(episode.task.instruction)}",
        *(f"Done: {prompts.quoted(earlier.summary)}" for earlier in episode.steps[:index]),
        f"The action: {in_words(step.planned)}",
    ]
    pictures = [reduced(_marked(before, step)), *([reduced(after)] if after else [])]
    said = judge.ask_for(_Marks, Question(f"{episode.id}/{index + 1}", prompts.JUDGE, [*pictures, *words], _TOKENS))
    applying, finding = ["action_valid", *["change_matches"] * bool(after)], said.finding
    if targets_of(step.planned):
        applying += ["target_exists", *["box_hits", _MINOR] * (said.target_exists != "fail")]
    marks |= {name: getattr(said, name) for name in applying}
    if after and must_show(step.planned) and _are_alike(before, after):
        marks["change_matches"], finding = "fail", "The screen did not change."
    return step.model_copy(update={"checks": Checks(**marks), "finding": finding})


def _marked(picture: Image.Image, step: Moment) -> Image.Image:
    draw, width = ImageDraw.Draw(marked := picture.copy()), max(min(picture.size) // 250, 1)
    for left, top, right, bottom in step.boxes:  # around the box, so that it hides nothing in it
        draw.rectangle((left - width, top - width, right + width, bottom + width), outline=(255, 0, 0), width=width)
    return marked


def _are_alike(before: Image.Image, after: Image.Image) -> bool:
    return not any(ImageChops.difference(before, after).convert("L").histogram()[_FAINTEST_CHANGE:])
