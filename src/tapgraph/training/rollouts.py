"""Many episodes, side by side, into a folder that a later run can go on with."""

import hashlib
import math
import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from tapgraph.api import Graph
from tapgraph.errors import GraphError, InputError, TapgraphError
from tapgraph.files import StrPath
from tapgraph.graph.engines.base import Revision
from tapgraph.progress import Progress
from tapgraph.training.episode import DEFAULT_MAX_STEPS
from tapgraph.training.filtering import step_key
from tapgraph.training.passwords import without_passwords
from tapgraph.training.playing import Played, play
from tapgraph.training.policies import ModelPolicy, Policy, find_policy, name_of, planner
from tapgraph.training.seeds import given_tasks
from tapgraph.training.splits import Split
from tapgraph.training.task import Task
from tapgraph.training.tasks import USUAL_TASKS, make_tasks, wanted_shares
from tapgraph.training.trajectory import Trajectory, TrajectoryWriter, store_image
from tapgraph.training.world import Place, World
from tapgraph.workers import on_ray, ordered_map

PATIENCE = 500  # episodes in a row that add no step, before a wish for more steps is given up
_CHUNK = 8
_CHUNKS_A_WORKER = 8
_Numbered = tuple[int, Task]


@dataclass
class Summary:
    """Of the whole folder, earlier runs included."""

    folder: str
    episodes: int = 0
    resumed: int = 0  # how many were there already
    repeats: int = 0  # how many were not rejected, but take the very steps of an earlier one
    all_steps: int = 0  # in the trajectories that were not rejected
    steps: int = 0  # the distinct ones among those
    verdicts: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # how many trajectories broke each rule
    frames: Counter[str] = field(default_factory=Counter)  # of those steps, by origin
    shortfall: str = ""  # why there are fewer than were asked for


def rollout(
    graph: Graph | StrPath | None,
    out: StrPath,
    *,
    policy: Policy | str = "planner",
    tasks: Sequence[Task] | StrPath | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    shares: Mapping[str, float] | None = None,
    app: str = "",
    build: str | None = None,
    split: Split = "train",
    max_steps: int = DEFAULT_MAX_STEPS,
    render: bool = True,
    workers: int | None = 1,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Plays until `out` holds so many `episodes`, or so many distinct `steps` that the filter let through.

    With neither, it plays each of the `tasks` once, or 100 that it makes. Rejected trajectories are kept too, with
    their reasons. The folder is the same for a seed however many workers there are, and however often it is resumed.
    """
    if any(limit is not None and limit < 1 for limit in (episodes, steps, workers)):
        raise InputError("the numbers of episodes, steps and workers must be at least 1")
    if shares and tasks is not None:
        raise InputError("shares are for tasks that are made from the graph; leave out either them or the tasks")
    chosen = find_policy(policy) if isinstance(policy, str) else policy
    if isinstance(chosen, ModelPolicy) and not render:
        raise InputError("a model needs the screenshots; leave out --no-render")
    with ExitStack() as stack:
        world = stack.enter_context(World.open(graph, app, build, split))
        world.refresh()
        given = given_tasks(world, tasks)
        # The planner would only repeat itself.
        supply = _Supply(
            iter(given) if given is not None else make_tasks(world, seed=seed, shares=shares), chosen is not planner
        )
        if episodes is None and steps is None:
            episodes = len(given) if given else USUAL_TASKS
        job = _Job(world.place, world.revision, chosen, seed, max_steps, render)
        cores = stack.enter_context(on_ray(ray)) if ray else os.process_cpu_count() or 1
        folder = stack.enter_context(TrajectoryWriter(out, job.settings(given, shares)))
        tally = _Tally(Summary(str(out)), episodes, steps, max(PATIENCE, len(given or ())))
        for earlier in folder:
            tally.add(earlier)
        tally.summary.resumed = tally.summary.episodes
        if progress:
            progress(*tally.progress)
        while not tally.is_over:
            first, hands = tally.summary.episodes, workers or cores
            if not (
                wave := supply.take(first, min(max(tally.episodes_left, hands), hands * _CHUNK * _CHUNKS_A_WORKER))
            ):
                break
            for trajectory, pictures in _played(job, wave, hands, workers, ray):
                if not tally.is_over:
                    for picture in pictures.values():
                        store_image(folder.folder, picture)
                    folder.append(trajectory)
                    tally.add(trajectory)
                    if progress:
                        progress(*tally.progress)
        tally.summary.shortfall = tally.shortfall(are_given=given is not None)
        return tally.summary


def _played(job: _Job, wave: list[_Numbered], hands: int, workers: int | None, ray: str | None) -> Iterator[Played]:
    is_here = hands == 1 and not ray
    size = min(job.threads if is_here else max(_CHUNK, job.threads), math.ceil(len(wave) / hands))
    chunks = [wave[start : start + size] for start in range(0, len(wave), size)]
    try:
        results = ordered_map(job if is_here else job.in_worker, chunks, workers if ray else hands, ray=ray)
        yield from chain.from_iterable(results)
    except BrokenExecutor:
        raise TapgraphError("a worker was killed, perhaps for lack of memory; run the same command to go on") from None


_kept_open: list[World] = []


@dataclass(frozen=True)
class _Job:
    place: Place
    revision: Revision | None
    policy: Policy
    seed: int
    max_steps: int
    render: bool

    @property
    def threads(self) -> int:
        return self.policy.concurrency if isinstance(self.policy, ModelPolicy) else 1

    def __call__(self, chunk: list[_Numbered]) -> list[Played]:
        with World.open(*self.place) as world:

            def one(numbered: _Numbered) -> Played:
                number, task = numbered
                settings: dict[str, Any] = {"seed": self.seed, "max_steps": self.max_steps, "render": self.render}
                played = play(world, task, self.policy, number=number, **settings)
                if world.revision != self.revision:
                    raise GraphError("the graph changed during the run; start another, in a new folder")
                with world.reading() as view:
                    trajectory = without_passwords(played.trajectory, view)
                files = {frame.file for frame in trajectory.frames}
                return Played(trajectory, {file: image for file, image in played.pictures.items() if file in files})

            if self.threads == 1:
                return list(map(one, chunk))
            with ThreadPoolExecutor(self.threads) as pool:
                return list(pool.map(one, chunk))

    def in_worker(self, chunk: list[_Numbered]) -> list[Played]:
        """A worker keeps its world, with its browser and its caches, from one chunk to the next."""
        _kept_open.append(World.open(*self.place))
        while len(_kept_open) > 1:
            _kept_open.pop(0).close()
        return self(chunk)

    def settings(self, tasks: Sequence[Task] | None, shares: Mapping[str, float] | None) -> dict[str, Any]:
        """All that decides what the episodes are. How many there are does not."""
        policy = self.policy
        sampling = (
            [policy.temperature, policy.image_steps, policy.max_tokens] if isinstance(policy, ModelPolicy) else None
        )
        return {
            "graph": self.revision,
            "app": self.place.app,
            "build": self.place.build,
            "split": self.place.split,
            "tasks": tasks and hashlib.sha256(b"".join(task.line() for task in tasks)).hexdigest()[:20],
            "shares": None if tasks else wanted_shares(shares),
            "policy": name_of(policy),
            "sampling": sampling,
            "seed": self.seed,
            "max_steps": self.max_steps,
            "render": self.render,
        }


class _Supply:
    """The task of each episode, by its number."""

    def __init__(self, tasks: Iterator[Task], repeats: bool) -> None:
        self._more, self._repeats = tasks, repeats
        self._known: list[Task] = list(islice(tasks, 1))  # a graph that sets none fails before the folder is made

    def take(self, first: int, count: int) -> list[_Numbered]:
        self._known += islice(self._more, max(0, first + count - len(self._known)))
        end = first + count if self._repeats else min(first + count, len(self._known))
        return [(number, self._known[number % len(self._known)]) for number in range(first, end)]


class _Tally:
    def __init__(self, summary: Summary, episodes: int | None, steps: int | None, patience: int) -> None:
        self.summary, self._episodes, self._steps, self._patience = summary, episodes, steps, patience
        self._seen, self._courses = set[Hashable](), set[Hashable]()
        self._idle = 0

    def add(self, trajectory: Trajectory) -> None:
        summary = self.summary
        summary.episodes += 1
        summary.verdicts[trajectory.verdict] += 1
        summary.outcomes[trajectory.outcome] += 1
        summary.reasons.update(sorted({reason.rule for reason in trajectory.reasons}))
        self._idle += 1
        if trajectory.verdict == "rejected":
            return
        aim = trajectory.aim
        keys = tuple((aim, step_key(step)) for step in trajectory.steps)
        summary.all_steps += len(keys)
        summary.repeats += hash(keys) in self._courses
        self._courses.add(hash(keys))
        for key, step in zip(keys, trajectory.steps, strict=True):
            if key not in self._seen:
                self._seen.add(key)
                summary.frames[step.frame.origin] += 1
                summary.steps, self._idle = len(self._seen), 0

    @property
    def is_over(self) -> bool:
        if self._episodes is not None and self.summary.episodes >= self._episodes:
            return True
        return self._steps is not None and (self.summary.steps >= self._steps or self._idle >= self._patience)

    @property
    def episodes_left(self) -> int:
        """A guess, where steps are asked for: what is played past the end is wasted."""
        done, left = self.summary.episodes, []
        if self._episodes is not None:
            left.append(self._episodes - done)
        if self._steps is not None:
            left.append(math.ceil((self._steps - self.summary.steps) * (done + 1) / (self.summary.steps + 4)))
        return min(left)

    @property
    def progress(self) -> tuple[int, int]:
        if self._steps is None:
            return self.summary.episodes, self._episodes or 0
        return min(self.summary.steps, self._steps), self._steps

    def shortfall(self, *, are_given: bool) -> str:
        summary = self.summary
        if summary.steps >= self._steps if self._steps else summary.episodes >= (self._episodes or 0):
            return ""
        if self._episodes is not None and summary.episodes >= self._episodes:
            return "the limit of episodes came first"
        if self._steps is None or self._idle < self._patience:
            if are_given:
                return f"the planner has one way through each of the {summary.episodes:,} tasks; give more tasks"
            return (
                f"the graph holds only {summary.episodes:,} distinct trajectories, counting every goal from every "
                "recorded screen; record more of the app"
            )
        if 2 * summary.verdicts["rejected"] > summary.episodes:
            rule, count = summary.reasons.most_common(1)[0]
            cause = f"most were rejected, {count:,} by the rule '{rule}'; try a better policy"
        else:
            cause = "their steps were all known; record more of the app"
        return f"the last {self._idle:,} episodes added no step: {cause}"
