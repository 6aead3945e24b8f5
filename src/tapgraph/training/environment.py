"""The graph as a Gymnasium environment: `gymnasium.make("tapgraph/App-v0", graph=...)`."""

import copy
from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tapgraph.actions import Action, parse_action
from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.limits import MAX_IMAGE_PIXELS
from tapgraph.screen.screen import Screen
from tapgraph.training.episode import DEFAULT_MAX_STEPS, Episode
from tapgraph.training.seeds import given_tasks
from tapgraph.training.spaces import ActionSpace, element_table, elements_space
from tapgraph.training.splits import Split
from tapgraph.training.task import Task
from tapgraph.training.tasks import usual_tasks
from tapgraph.training.world import World

Observe = Literal["screenshot", "elements", "both"]
Observation = dict[str, Any]


class AppEnv(gymnasium.Env[Observation, Any]):
    """Each reset draws a task, unless `options={"task": ...}` gives one or its id. The reward is 1 for a right stop.

    `tasks` is a list or a file; by default they are made from the graph. Observations and actions are in the pixels of
    `size`, which is by default that of the app's start page.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        graph: Graph | StrPath | None = None,
        *,
        app: str = "",
        build: str | None = None,
        split: Split = "train",
        tasks: Sequence[Task] | StrPath | None = None,
        observe: Observe = "both",
        size: tuple[int, int] | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
        render_mode: str | None = None,
    ) -> None:
        if observe not in get_args(Observe):
            raise InputError(f"cannot observe {observe!r}; use 'screenshot', 'elements' or 'both'")
        if size and not (len(size) == 2 and min(size) > 0 and size[0] * size[1] <= MAX_IMAGE_PIXELS):
            raise InputError(f"the size must be (width, height), of at most {MAX_IMAGE_PIXELS:,} pixels in all")
        self.world, self._is_open = World.open(graph, app, build, split), True
        try:
            given = given_tasks(self.world, tasks)
            found = self.world.map(given[0].app if given else "")
            first = self.world.graph.screen(found.pages[found.start].screen)
        except BaseException:
            self.close()
            raise
        self._tasks, self._observe, self._max_steps, self.render_mode = given, observe, max_steps, render_mode
        self.size = (int(size[0]), int(size[1])) if size else (first.width, first.height)
        self._episode: Episode | None = None
        self.action_space = ActionSpace(self.size)
        parts: dict[str, spaces.Space[Any]] = {}
        if observe != "elements":
            parts["screenshot"] = spaces.Box(0, 255, (self.size[1], self.size[0], 3), np.uint8)
        if observe != "screenshot":
            parts["elements"] = elements_space(self.size)
        self.observation_space = spaces.Dict(parts)

    @property
    def tasks(self) -> Sequence[Task]:
        return self._tasks or usual_tasks(self.world)

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise InputError("no episode has begun; call reset() first")
        return self._episode

    @property
    def screen(self) -> Screen:
        """All of the current screen's elements, in its own pixels."""
        return self.episode.screen

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.world.refresh()
        task = (options or {}).get("task") or self.tasks[int(self.np_random.integers(len(self.tasks)))]
        if not isinstance(task, Task) and not (task := next((each for each in self.tasks if each.id == task), None)):
            raise InputError("the option 'task' is neither a task nor the id of one of this environment's tasks")
        self._episode = Episode(self.world, task, self._max_steps)
        return self._observation(), self._info()

    def step(self, action: Action | str | dict[str, Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """What cannot be read as an action is refused as `invalid`, and costs a step like any other."""
        episode = self.episode
        try:
            parsed = parse_action(action)
        except InputError as error:
            stepped = episode.miss(str(error))
        else:
            own = episode.screen.width, episode.screen.height
            stepped = episode.step(parsed if own == self.size else parsed.scaled(*np.divide(own, self.size)))
        outcome = episode.outcome
        info = self._info() | {"verdict": stepped.verdict, "reason": stepped.reason, "outcome": outcome or ""}
        is_cut = outcome == "truncated"
        return self._observation(), float(outcome == "success"), bool(outcome) and not is_cut, is_cut, info

    def fork(self) -> Self:
        """An environment that goes on from here by itself. Close it as any other."""
        twin = copy.copy(self)
        twin.world, twin._is_open = World.open(*self.world.place), True
        twin._episode = self._episode and self._episode.fork()
        twin._np_random, twin.action_space = copy.deepcopy((self._np_random, self.action_space))
        return twin

    def render(self) -> NDArray[np.uint8] | None:
        return self.world.frames.pixels(self.screen, self.size) if self.render_mode else None

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self.world.close()

    def _observation(self) -> Observation:
        observation: Observation = {}
        if self._observe != "elements":
            observation["screenshot"] = self.world.frames.pixels(self.screen, self.size)
        if self._observe != "screenshot":
            observation["elements"] = element_table(self.screen, self.size)
        return observation

    def _info(self) -> dict[str, Any]:
        episode = self.episode
        return {
            "task": episode.task.id,
            "instruction": episode.task.instruction,
            "page": episode.state.session.location.name or "",
            "frame": "recorded" if episode.screen.screenshot else "predicted",
            "at_goal": episode.at_goal,
        }
