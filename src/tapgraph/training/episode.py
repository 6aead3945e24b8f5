"""One attempt at one task."""

import copy
from typing import Self

from tapgraph.actions import Action, Stop
from tapgraph.errors import InputError
from tapgraph.screen.screen import Screen
from tapgraph.training.task import Task
from tapgraph.training.trajectory import Frame, Outcome, image_file
from tapgraph.training.world import Stepped, World

DEFAULT_MAX_STEPS = 30


class Episode:
    """Its `outcome` is None until a stop, or the limit of steps, ends it. Success is judged by state alone."""

    def __init__(self, world: World, task: Task, max_steps: int = DEFAULT_MAX_STEPS) -> None:
        if max_steps < 1:
            raise InputError("an episode's limit of steps must be at least 1")
        self.world, self.task, self.max_steps = world, task, max_steps
        self.state = world.start(task)
        self.steps = 0
        self.outcome: Outcome | None = None

    @property
    def screen(self) -> Screen:
        return self.state.screen

    @property
    def at_goal(self) -> bool:
        return self.task.goal is not None and self.task.goal.is_met(self.state.page, self.screen)

    def step(self, action: Action) -> Stepped:
        self._count()
        if isinstance(action, Stop):
            self.outcome = self._judged(action)
            return Stepped(self.state, "inferred", "it ends the episode", rule="plain")
        stepped = self.world.step(self.state, action)
        self.state = stepped.state
        return stepped

    def miss(self, reason: str) -> Stepped:
        """Spends a step on something that was no action."""
        self._count()
        return Stepped(self.state, "invalid", reason)

    def fork(self) -> Self:
        """An episode that goes on from here by itself."""
        return copy.copy(self)

    def picture(self) -> bytes:
        return self.world.frames.file(self.screen)

    def frame(self, picture: bytes | None = None) -> Frame:
        """The record of what is on the screen now. It names a file only if it is given its `picture()`."""
        screen = self.screen
        source = screen.observed(screen.elements[0])[0]
        return Frame(
            file=image_file(picture) if picture else "",
            width=screen.width,
            height=screen.height,
            origin="predicted" if screen.sources or (picture and not screen.screenshot) else "recorded",
            page=self.state.page,
            screen=source.id if self._is_stored(source) else self.world.graph.locate(source).nearest_screen,
            content=self.state.content,
        )

    def _is_stored(self, screen: Screen) -> bool:
        with self.world.reading() as view:
            return bool(view.cluster_of(screen.id))

    def _count(self) -> None:
        if self.outcome:
            raise InputError("the episode has ended; reset the environment to start another")
        self.steps += 1
        if self.steps >= self.max_steps:
            self.outcome = "truncated"

    def _judged(self, stop: Stop) -> Outcome:
        task, claims_success = self.task, stop.status == "success"
        if task.goal is None and not task.impossible:
            return "unverified" if claims_success else "gave_up"
        if claims_success != task.impossible and (task.goal is None or self.at_goal):
            return "success"
        return "false_completion" if claims_success else "gave_up"
