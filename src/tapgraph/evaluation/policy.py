"""Scores a policy: step by step against recordings, and in the closed loop of the environment."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from tapgraph.actions import Action, Stop
from tapgraph.api import Graph
from tapgraph.errors import InputError, ReplyError
from tapgraph.evaluation.figures import Figure
from tapgraph.evaluation.matching import RULE, matches
from tapgraph.graph.schema import RunNode
from tapgraph.progress import Progress
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.training.episode import DEFAULT_MAX_STEPS, Episode
from tapgraph.training.passwords import covered
from tapgraph.training.playing import asked, play
from tapgraph.training.policies import ModelPolicy, Policy, Turn, name_of
from tapgraph.training.recorded import chosen_runs, instructed, trajectory_of
from tapgraph.training.rewards import Distances
from tapgraph.training.splits import is_held_out
from tapgraph.training.task import Task
from tapgraph.training.trajectory import Step, Trajectory, image_file
from tapgraph.training.world import World

_IN_THE_LOOP = (
    "Success is a right stop, judged by state. Progress is the share of the first distance to the goal, the stop "
    "included, that was covered at the episode's nearest. False completion is a claim of success off the goal or on an "
    "impossible task. The graph stands in for the app, so these cannot be compared with a benchmark on a device."
)


@dataclass(frozen=True)
class PolicyScores:
    policy: str
    on: str  # what it was asked about
    figures: dict[str, Figure]
    by_kind: dict[str, Figure]  # the first of the figures, for each type of action or kind of task
    rule: str

    def to_dict(self) -> dict[str, Any]:
        tables = {"figures": self.figures, "by_kind": self.by_kind}
        return vars(self) | {table: {name: vars(f) for name, f in each.items()} for table, each in tables.items()}


class _Answer(NamedTuple):
    recorded: Action
    chosen: Action | None
    is_match: bool


def score_on_recordings(
    graph: Graph, policy: Policy, *, sample: int | None = None, seed: int = 0, progress: Progress | None = None
) -> PolicyScores:
    """At each step the policy gets the recorded history. Where some runs name a held-out split, only those are asked.

    AMS is the share of steps that match. Task progress is the mean share of a run's steps before its first miss.
    """
    with graph.store.reading() as view:
        runs = instructed(chosen_runs(view))
    held_out = [run for run in runs if is_held_out(run)]
    runs = held_out or runs
    if sample and sample < len(runs):
        runs = random.Random(seed).sample(runs, sample)
    with World.open(graph, split="all") as world:
        answered = [run for run in _each(lambda run: _answers(world, run, policy, seed), runs, policy, progress) if run]
    steps = [answer for run in answered for answer in run]
    figures = {
        "ams": Figure.mean(answer.is_match for answer in steps),
        "type_match": Figure.mean(type(answer.chosen) is type(answer.recorded) for answer in steps),
        "task_progress": Figure.mean([*(a.is_match for a in run), False].index(False) / len(run) for run in answered),
        "every_step_matched": Figure.mean(all(answer.is_match for answer in run) for run in answered),
        "no_action": Figure.mean(answer.chosen is None for answer in steps),
    }
    which = "held-out runs" if held_out else "runs, none of which names a held-out split"
    by_type = _by_kind((answer.recorded.type, answer.is_match) for answer in steps)
    return PolicyScores(name_of(policy), f"{len(steps):,} steps of {len(answered):,} {which}", figures, by_type, RULE)


def _answers(world: World, run: RunNode, policy: Policy, seed: int) -> list[_Answer]:
    with world.reading() as view:
        trajectory = trajectory_of(view, run)
    past: list[Step] = []
    answers, pictures, chance = [], {}, random.Random(f"{seed}:{run.id}")
    for step in trajectory.steps:
        episode = Episode(
            world, Task(id=run.id, instruction=run.instruction, app=run.app, start=str(step.frame.screen))
        )
        picture = covered(episode.picture(), episode.screen)
        frame = step.frame.model_copy(update={"file": image_file(picture)})
        pictures[frame.file] = picture
        if step.action and PASSWORD_MASK not in getattr(step.action, "text", ""):  # no policy could know it
            try:
                chosen = asked(policy, Turn(episode, trajectory.platform, frame, tuple(past), pictures, chance)).action
            except ReplyError:
                chosen = None
            answers.append(_Answer(step.action, chosen, matches(chosen, step.action, episode.screen)))
        past.append(step.model_copy(update={"frame": frame}))
    return answers


def score_in_environment(
    world: World,
    tasks: Iterable[Task],
    policy: Policy,
    *,
    seed: int = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
    progress: Progress | None = None,
) -> PolicyScores:
    """One episode for each task that has a goal or is impossible."""
    given = list(tasks)
    if not (judged := [task for task in given if task.goal or task.impossible]):
        raise InputError("no task has a goal, so nothing can tell success; give each a goal, or leave out --tasks")
    # Only a policy that is handed its pictures needs them drawn at each step.
    render, distance = name_of(policy) not in ("planner", "random"), Distances(world)

    def one(numbered: tuple[int, Task]) -> tuple[Trajectory, float]:
        number, task = numbered
        played = play(world, task, policy, seed=seed, number=number, max_steps=max_steps, render=render).trajectory
        return played, _progress(Episode(world, task, max_steps), played, distance)

    results = _each(one, list(enumerate(judged)), policy, progress)
    outcomes = Counter(played.outcome for played, _ in results)
    figures = {
        "success": Figure(outcomes["success"] / len(results), len(results)),
        "progress": Figure.mean(share for _, share in results),
        "false_completion": Figure(outcomes["false_completion"] / len(results), len(results)),
        "gave_up": Figure(outcomes["gave_up"] / len(results), len(results)),
        "out_of_steps": Figure(outcomes["truncated"] / len(results), len(results)),
        "no_action": Figure(outcomes["error"] / len(results), len(results)),
    }
    kinds = _by_kind(
        (task.kind, played.outcome == "success") for task, (played, _) in zip(judged, results, strict=True)
    )
    bare = f" ({len(given) - len(judged):,} more have no goal)" if len(given) > len(judged) else ""
    return PolicyScores(
        name_of(policy), f"{len(judged):,} tasks in the environment{bare}", figures, kinds, _IN_THE_LOOP
    )


def _progress(episode: Episode, played: Trajectory, distance: Distances) -> float:
    if played.outcome == "success":
        return 1.0
    nearest = first = distance(episode)
    for step in played.steps:
        if step.action and not isinstance(step.action, Stop):
            episode.step(step.action)
            nearest = min(nearest, distance(episode))
    return 0.0 if first == Distances.NO_WAY else (first - nearest) / (first + 1)


def _each[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], policy: Policy, progress: Progress | None
) -> list[Result]:
    """A server is asked about several at once, so that it batches."""
    results = []
    pool = ThreadPoolExecutor(policy.concurrency) if isinstance(policy, ModelPolicy) else None
    try:
        for result in pool.map(work, items) if pool else map(work, items):
            results.append(result)
            if progress:
                progress(len(results), len(items))
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return results


def _by_kind(marks: Iterable[tuple[str, bool]]) -> dict[str, Figure]:
    of_kind = defaultdict(list)
    for kind, mark in marks:
        of_kind[kind].append(mark)
    return {kind: Figure.mean(of_kind[kind]) for kind in sorted(of_kind)}
