"""Runs the stages. Each takes what the one before it saved, and does only what it has not saved itself."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from tapgraph.errors import InputError, ReplyError, TapgraphError
from tapgraph.models.client import Client
from tapgraph.progress import Progress
from tapgraph.render.renderer import Renderer
from tapgraph.synthesis.calls import BudgetSpent, Ledger, Model
from tapgraph.synthesis.editor_frames import EditorFrames, ImageModel
from tapgraph.synthesis.frames import FrameMaker
from tapgraph.synthesis.grounding import ground
from tapgraph.synthesis.html_frames import HtmlFrames
from tapgraph.synthesis.job import CHECKED, FRAMES, GROUNDED, PLANS, SEEDS, TASKS, WORLDS, Job, Shelf
from tapgraph.synthesis.plans import make_plan
from tapgraph.synthesis.quality import audit
from tapgraph.synthesis.records import Identified, World
from tapgraph.synthesis.seeds import make_seed
from tapgraph.synthesis.tasks import DEFAULT_TASKS, Meanings, write_tasks
from tapgraph.synthesis.voyager import play

if TYPE_CHECKING:
    from tapgraph.models.embedder import Embedder

STAGES = ("seeds", "tasks", "plans", "frames", "ground", "check")
StageProgress = Callable[[str], AbstractContextManager[Progress]]


@dataclass(frozen=True)
class Models:
    """With no image model, frames are drawn from HTML. With no judge, the chat model checks its own work."""

    chat: Client
    images: ImageModel | None = None
    judge: Client | None = None
    embedder: Embedder | None = None
    max_tokens: int | None = None  # of any one reply; by default, enough for its stage


@dataclass
class Tally:
    """What a stage did in this run. What failed or was left is tried again by the next."""

    stage: str
    earlier: int = 0
    done: int = 0
    left: int = 0  # for want of budget
    calls: int = 0
    failures: Counter[str] = field(default_factory=Counter)


def add_worlds(job: Job, worlds: Iterable[World]) -> None:
    known = set(job.records(WORLDS))
    for world in worlds:
        if world.id not in known:
            known.add(world.id)
            job.add(WORLDS, world)


def run_stages(
    job: Job,
    models: Models,
    stages: Iterable[str] = STAGES,
    *,
    tasks: int = DEFAULT_TASKS,
    budget: int | None = None,
    progress: StageProgress = lambda _: nullcontext(lambda *_: None),
) -> list[Tally]:
    """`tasks` is how many are asked for each seed. `budget` caps the job's calls, those of earlier runs included."""
    if not job.records(WORLDS):
        raise InputError(f"{job.folder} has no worlds; add some with `tapgraph synth worlds --out {job.folder}`")
    with Renderer() as renderer:
        run = _Run(job, models, Ledger(job, budget), renderer, progress)
        return [run.stage(name, tasks) for name in stages]


class _Run:
    def __init__(self, job: Job, models: Models, ledger: Ledger, renderer: Renderer, progress: StageProgress) -> None:
        self._job, self._models, self._ledger, self._progress = job, models, ledger, progress
        self._model = Model(models.chat, ledger, models.max_tokens)
        self._maker: FrameMaker = (
            EditorFrames(models.images, ledger) if models.images else HtmlFrames(self._model, renderer)
        )

    def stage(self, name: str, tasks: int) -> Tally:
        job, model = self._job, self._model
        match name:
            case "seeds":
                for way in {seed.way for seed in job.records(SEEDS).values()} - {self._maker.way}:
                    raise InputError(f"the seeds in {job.folder} were made with --frames {way}; give that option again")
                return self._fill(SEEDS, job.records(WORLDS), partial(make_seed, job, model, self._maker))
            case "tasks":
                return self._tasks(tasks)
            case "plans":
                seeds, written = job.records(SEEDS), job.records(TASKS).values()
                pairs = {task.id: (seeds[each.id], task) for each in written if each.id in seeds for task in each.tasks}
                return self._fill(PLANS, pairs, lambda pair: make_plan(job, model, *pair))
            case "frames":
                return self._fill(FRAMES, job.records(PLANS), partial(play, job, model, self._maker))
            case "ground":
                return self._fill(GROUNDED, job.records(FRAMES), partial(ground, job, model))
            case "check":
                judge = Model(self._models.judge or self._models.chat, self._ledger, self._models.max_tokens)
                return self._fill(CHECKED, job.records(GROUNDED), partial(audit, job, judge))
        raise InputError(f"there is no stage {name!r}; use one of {', '.join(STAGES)}")

    def _tasks(self, count: int) -> Tally:
        from tapgraph.models.embedder import Embedder

        seeds, written = self._job.records(SEEDS), self._job.records(TASKS)
        if seeds.keys() <= written.keys():
            return Tally(TASKS.name, len(written))
        kept = [(seeds[each.id].world, each) for each in written.values() if each.id in seeds]
        meanings = Meanings(self._models.embedder or Embedder(), kept)
        write = partial(write_tasks, self._job, self._model, count)
        return self._fill(TASKS, seeds, write, lambda each: meanings.new_ones(seeds[each.id].world, each))

    def _fill[Item, Saved: Identified](
        self,
        shelf: Shelf[Saved],
        items: Mapping[str, Item],
        work: Callable[[Item], Saved],
        in_order: Callable[[Saved], Saved] = lambda record: record,
    ) -> Tally:
        """`work` is done on several items at once, and `in_order` on one result after another."""
        saved, calls = self._job.records(shelf), self._ledger.total
        waiting, tally = [item for key, item in items.items() if key not in saved], Tally(shelf.name, len(saved))
        with self._progress(shelf.name.capitalize()) as advance:
            for number, result in enumerate(self._results(work, waiting), 1):
                if isinstance(result, BudgetSpent):
                    tally.left += 1
                elif isinstance(result, TapgraphError):
                    tally.failures[str(result)] += 1
                else:
                    self._job.add(shelf, in_order(result))
                    tally.done += 1
                advance(number, len(waiting))
        tally.calls = self._ledger.total - calls
        return tally

    def _results[Item, Saved: Identified](
        self, work: Callable[[Item], Saved], items: list[Item]
    ) -> Iterator[Saved | TapgraphError]:
        """An error that others would meet too ends the stage, but only when the calls under way have been kept."""
        fatal: list[TapgraphError] = []

        def attempt(item: Item) -> Saved | TapgraphError:
            try:
                return fatal[0] if fatal else work(item)
            except TapgraphError as error:
                if not isinstance(error, ReplyError | BudgetSpent):
                    fatal.append(error)
                return error

        yield from self._models.chat.map(attempt, items)
        if fatal:
            raise fatal[0]
