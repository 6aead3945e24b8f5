"""How many calls a job has yet to make, worked out with none."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tapgraph.synthesis.grounding import needs_model
from tapgraph.synthesis.job import CHECKED, FRAMES, GROUNDED, PLANS, SEEDS, TASKS, WORLDS, Job
from tapgraph.synthesis.plans import most_actions
from tapgraph.synthesis.records import Episode, Planned, SeedTask, Way, World
from tapgraph.synthesis.tasks import Brief, actions_for, briefs
from tapgraph.synthesis.verbs import SCROLLS, STOP, changes_screen, targets_of

_CLICK, _STOP = Planned(action="click"), Planned(action=STOP)


class Calls(NamedTuple):
    stage: str
    chat: int = 0  # if every reply can be used, and each task not yet planned takes what it is meant to
    image: int = 0
    at_most: int = 0  # of both, if every chat call needs its second attempt and every plan is as long as it may be


def estimate(job: Job, stages: Sequence[str], way: Way, tasks: int, new: Iterable[World] = ()) -> list[Calls]:
    """`new` are worlds that the job would be given first."""
    parts = list(_Pending(job, stages, way).calls({w.id: w for w in new} | job.records(WORLDS), tasks))
    return [
        Calls(name, *map(sum, zip(*(part[1:] for part in parts if part.stage == name), strict=True))) for name in stages
    ]


class _Pending:
    """Follows each record through the stages, as far as those that are to run would take it."""

    def __init__(self, job: Job, stages: Sequence[str], way: Way) -> None:
        self._stages, self._is_html = stages, way == "html"
        self._seeds, self._tasks, self._plans = job.records(SEEDS), job.records(TASKS), job.records(PLANS)
        self._played, self._grounded, self._checked = job.records(FRAMES), job.records(GROUNDED), job.records(CHECKED)

    def calls(self, worlds: dict[str, World], count: int) -> Iterator[Calls]:
        for world in worlds.values():
            if world.id not in self._seeds:
                if "seeds" not in self._stages:
                    continue
                drawn = int(not world.given)
                yield _calls("seeds", 1 + drawn * self._is_html, drawn * (not self._is_html))
            if world.id in self._tasks:
                yield from (calls for task in self._tasks[world.id].tasks for calls in self._of_task(task.id, task))
            elif "tasks" in self._stages:
                yield _calls("tasks", 1)
                yield from (calls for brief in briefs(world.id, count) for calls in self._of_task("", brief))

    def _of_task(self, key: str, task: Brief | SeedTask) -> Iterator[Calls]:
        if key in self._played:
            yield from self._of_episode(self._played[key])
        elif key in self._plans:
            yield from self._of_plan(self._plans[key].actions)
        elif "plans" in self._stages:
            meant = actions_for(task)
            yield _calls("plans", int(meant[1] > 0))
            usual, longest = ([*[_CLICK] * count, _STOP] for count in ((sum(meant) + 1) // 2, most_actions(meant)))
            for likely, most in zip(self._of_plan(usual), self._of_plan(longest), strict=True):
                yield likely._replace(at_most=most.at_most)

    def _of_plan(self, actions: Sequence[Planned]) -> Iterator[Calls]:
        if "frames" not in self._stages:
            return
        verbs = [planned.action for planned in actions if changes_screen(planned)]
        if self._is_html:  # typing needs no call, and a scroll only where the page's content has run out
            scrolls = sum(verb in SCROLLS for verb in verbs)
            chat = len(actions) + len(verbs) - verbs.count("type") - scrolls
            yield Calls("frames", chat, 0, 2 * (chat + scrolls))
        else:
            yield _calls("frames", len(actions), len(verbs))
            yield _calls("ground", sum(bool(targets_of(planned)) for planned in actions))
        if "ground" in self._stages:
            yield _calls("check", len(actions))

    def _of_episode(self, episode: Episode) -> Iterator[Calls]:
        if episode.id not in self._grounded:
            yield _calls("ground", sum(map(needs_model, episode.steps)))
        if episode.id not in self._checked and (episode.id in self._grounded or "ground" in self._stages):
            yield _calls("check", sum(not step.missing for step in self._grounded.get(episode.id, episode).steps))


def _calls(stage: str, chat: int, image: int = 0) -> Calls:
    return Calls(stage, chat, image, 2 * chat + image)
