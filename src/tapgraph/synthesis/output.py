"""What is kept of each checked episode, written as trajectories for the exports and as a recording for ingest."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from tapgraph.actions import Stop
from tapgraph.files import write_atomically
from tapgraph.ingest.recording import STEPS_FILE
from tapgraph.screen.controls import controls_of
from tapgraph.screen.screen import Screen
from tapgraph.synthesis.job import CHECKED, Job
from tapgraph.synthesis.quality import DIMENSIONS, verdict_of
from tapgraph.synthesis.records import Episode, Moment, Shot
from tapgraph.training.filtering import filtered
from tapgraph.training.task import Task
from tapgraph.training.trajectory import LINES, Frame, Step, Trajectory
from tapgraph.workers import ordered_map

_EPISODES_A_WORKER = 200  # with fewer, other processes do not pay for their start


class Result(NamedTuple):
    episode: Episode
    trajectory: Trajectory | None  # its valid start, if it has one
    cut: str  # why it does not reach its stop

    @property
    def kept(self) -> int:
        return len(self.trajectory.steps) if self.trajectory else 0


def has_failed(step: Moment) -> bool:
    return step.checks is None or step.action is None or verdict_of(step.checks) == "fail"


def publish(job: Job, workers: int | None = None) -> list[Result]:
    """Writes both files anew, from all the episodes that have been checked."""
    episodes = list(job.records(CHECKED).values())
    workers = workers or (1 if len(episodes) < _EPISODES_A_WORKER else None)
    results = list(ordered_map(partial(_result, Job(job.folder)), episodes, workers))
    write_atomically(job.folder / LINES, b"".join(each.trajectory.line() for each in results if each.trajectory))
    lines = (json.dumps(line) + "\n" for result in results for line in _recorded(result))
    write_atomically(job.folder / STEPS_FILE, "".join(lines).encode())
    return results


def _result(job: Job, episode: Episode) -> Result:
    """The steps after a bad one go with it: their frames and their history rest on it."""
    good = list(takewhile(lambda step: not has_failed(step), episode.steps))
    cut = f"step {len(good) + 1} fails its checks" if len(good) < len(episode.steps) else episode.failure
    while good:
        shots = [step.before for step in good] + ([last] if (last := good[-1].after) else [])
        screens = [Screen.load(job.folder / s.image, job.folder / s.tree) for s in shots if s.tree]
        trajectory = filtered(_trajectory(episode, good, screens), screens, lambda frame: job.read(frame.file))
        # A valid start has no stop, so it cannot teach a false claim of completion.
        if not (reasons := [reason for reason in trajectory.reasons if reason.rule != "no_stop"]):
            verdict = "unverified" if trajectory.reasons else trajectory.verdict
            return Result(episode, trajectory.model_copy(update={"verdict": verdict, "reasons": ()}), cut)
        first = min(reasons, key=lambda reason: reason.step or 1)
        good, cut = good[: (first.step or 1) - 1], f"step {first.step} fails the filter: {first.detail}"
    return Result(episode, None, cut)


def _trajectory(episode: Episode, moments: Sequence[Moment], screens: Sequence[Screen]) -> Trajectory:
    world, task = episode.world, episode.task

    def frame(shot: Shot) -> Frame:
        return Frame(file=shot.image, width=world.width, height=world.height, origin="synthetic")

    steps = []
    for index, moment in enumerate(moments):
        control = controls_of(screens[index]).taking(moment.action) if screens and moment.action else None
        label = control.label if control else ""
        steps.append(Step(frame=frame(moment.before), action=moment.action, description=moment.summary, control=label))
    is_trap = task.kind != "feasible"
    return Trajectory(
        id=episode.id,
        instruction=task.instruction,
        app=world.app,
        platform=world.tool,
        steps=tuple(steps),
        last=frame(last) if (last := moments[-1].after) else None,
        task=Task(
            id=task.id,
            instruction=task.instruction,
            app=world.app,
            start=moments[0].before.image,
            kind="trap" if is_trap else "seed",
            impossible=is_trap,
            evidence=task.reason,
        ),
        policy="synth",
        outcome="success" if isinstance(moments[-1].action, Stop) else "truncated",
    )


def _recorded(result: Result) -> Iterator[dict[str, Any]]:
    """Every line says that it is synthetic, so that any part of the file does."""
    episode, kept = result.episode, result.episode.steps[: result.kept]

    def line(shot: Shot) -> dict[str, Any]:
        about = {"origin": "synthetic", "run": episode.id, "app": episode.world.app, "screenshot": shot.image}
        return about | ({"hierarchy": shot.tree} if shot.tree else {}) | {"instruction": episode.task.instruction}

    for step in kept:
        yield line(step.before) | {"action": step.action and step.action.to_dict(), "note": step.summary}
    if kept and kept[-1].after:
        yield line(kept[-1].after)


def figures(results: Sequence[Result]) -> dict[str, Any]:
    """How much was kept, and how often steps failed their checks."""
    steps = [(result.episode.world, step) for result in results for step in result.episode.steps]
    failed: dict[str, dict[str, list[bool]]] = {name: defaultdict(list) for name in ("platform", "action", "check")}
    for world, step in steps:
        failed["platform"][world.platform].append(has_failed(step))
        failed["action"][step.planned.action].append(has_failed(step))
        for name in DIMENSIONS:
            if step.checks and (mark := getattr(step.checks, name)) != "not_applicable":
                failed["check"][name].append(mark == "fail")
    kinds = Counter("dropped" if not each.kept else "valid_start" if each.cut else "whole" for each in results)
    return {
        "trajectories": {kind: kinds[kind] for kind in ("whole", "valid_start", "dropped")},
        "steps": {
            "checked": len(steps),
            "failed": sum(has_failed(step) for _, step in steps),
            "kept": sum(result.kept for result in results),
        },
        "failures": {
            by: [
                {by: name, "steps": len(marks), "failed": sum(marks), "rate": round(sum(marks) / len(marks), 4)}
                for name, marks in sorted(groups.items())
            ]
            for by, groups in failed.items()
        },
    }
