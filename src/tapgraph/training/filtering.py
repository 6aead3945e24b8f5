"""Which trajectories are fit to train on, and why each of the others is not."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from tapgraph import actions as a
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.training.agreement import mismatch
from tapgraph.training.recent import Recent
from tapgraph.training.tools import TOOL_NAMES, can_call
from tapgraph.training.trajectory import Frame, Reason, Step, Trajectory

_SYSTEM_BARS = (0.05, 0.93)  # of the height: what lies between them is the app's
_FAINTEST_INK = 16
_blanks = Recent[bool](100_000, lambda _: 1)


def filtered(
    trajectory: Trajectory, screens: Sequence[Screen] = (), picture: Callable[[Frame], bytes] | None = None
) -> Trajectory:
    """The trajectory with its `verdict` and `reasons`.

    `screens` are those of its `frames`. Without them, a description is compared only with its step's `control`.
    """
    reasons = (*_of_steps(trajectory, screens), *_of_frames(trajectory, screens, picture), *_of_the_end(trajectory))
    verdict = "rejected" if reasons else "accepted" if trajectory.outcome == "success" else "unverified"
    return trajectory.model_copy(update={"verdict": verdict, "reasons": reasons})


def step_key(step: Step) -> Hashable:
    """Equal for one action on one screen. Two taps on the same control are the same action."""
    frame, action = step.frame, step.action
    if action is None:
        return None
    is_placed = bool(action.points)
    how = (action.gesture, step.control or action.grid_key(frame.width, frame.height)) if is_placed else action
    return frame.content or frame.file, how, getattr(action, "text", "")


def _of_steps(trajectory: Trajectory, screens: Sequence[Screen]) -> Iterator[Reason]:
    made: dict[Hashable, int] = {}
    is_trap = bool(trajectory.task and trajectory.task.impossible)
    for number, step in enumerate(trajectory.steps, 1):
        if step.action is None:
            yield Reason(rule="parse", detail=step.error or "there is no action", step=number)
            continue
        if not can_call(step.action, trajectory.platform):
            detail = f"{TOOL_NAMES[trajectory.platform]} has no call for {step.action.type}"
            yield Reason(rule="parse", detail=detail, step=number)
        if detail := mismatch(step, step.action, screens[number - 1] if screens else None):
            yield Reason(rule="description", detail=detail, step=number)
        if (first := made.setdefault(step_key(step), number)) != number:
            yield Reason(rule="repeat", detail=f"step {first} did the same on the same screen", step=number)
        # The screen stayed as it was only because the graph knew no better. In a trap, one tries before giving up.
        if step.verdict == "unexplored" or (step.verdict == "invalid" and not is_trap):
            yield Reason(rule="refused", detail=f"the action is {step.verdict}", step=number)


def _of_the_end(trajectory: Trajectory) -> Iterator[Reason]:
    count, task = len(trajectory.steps), trajectory.task
    if not (count and isinstance(trajectory.steps[-1].action, a.Stop)):
        cause = "an error" if trajectory.outcome == "error" else "the limit of steps"
        yield Reason(rule="no_stop", detail=f"{cause} ended it, and not a stop", step=count or None)
    elif trajectory.outcome == "false_completion":
        detail = "it claims an impossible task done" if task and task.impossible else "it claims success off the goal"
        yield Reason(rule="goal", detail=detail, step=count)
    elif trajectory.outcome == "gave_up":
        detail = "it gives up before it has seen why" if task and task.impossible else "it gives up"
        yield Reason(rule="goal", detail=detail, step=count)


def _of_frames(
    trajectory: Trajectory, screens: Sequence[Screen], picture: Callable[[Frame], bytes] | None
) -> Iterator[Reason]:
    upright = [frame.height >= frame.width for frame in trajectory.frames]
    for index, frame in enumerate(trajectory.frames):
        if index and upright[index] != upright[index - 1]:
            yield Reason(
                rule="turned", detail="the next screen was recorded on a device held the other way", step=index
            )
        if picture and frame.file:
            if (is_blank := _blanks.get(frame.file)) is None:
                is_blank = _blanks.put(frame.file, _is_one_colour(picture(frame)))
        else:
            is_blank = bool(screens) and not any(_shows(e) for e in screens[index].elements)
        if is_blank:
            yield Reason(rule="blank", detail="the screen is blank", step=min(index + 1, len(trajectory.steps)))


def _shows(element: Element) -> bool:
    return bool(element.text or element.description or element.role not in ("group", "list"))


def _is_one_colour(file: bytes) -> bool:
    image = Screenshot("", file).decode(enough=256)
    top, bottom = (int(share * image.height) for share in _SYSTEM_BARS)
    bands = image.crop((0, top, image.width, max(bottom, top + 1))).split()
    return all(np.ptp(band) < _FAINTEST_INK for band in map(np.asarray, bands))
