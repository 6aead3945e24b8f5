"""What chooses the actions. A policy is any callable that takes a `Turn`."""

import os
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from tapgraph.actions import Action, Click, Key, Stop, Type, Wait
from tapgraph.errors import InputError, did_you_mean
from tapgraph.models.client import Client, message
from tapgraph.query.deeds import aimed, stroke
from tapgraph.screen.controls import controls_of, takes_taps
from tapgraph.screen.screen import Screen
from tapgraph.training.episode import Episode
from tapgraph.training.messages import IMAGE_STEPS, Message, prompt
from tapgraph.training.planning import shortest_plan
from tapgraph.training.tools import Platform
from tapgraph.training.trajectory import Frame, Step

_RANDOM_STOP, _RANDOM_OTHER = 0.1, 0.1


@dataclass(frozen=True)
class Turn:
    """What a policy is given for one step."""

    episode: Episode = field(repr=False)  # to look ahead, step a `fork()` of it
    platform: Platform
    frame: Frame
    past: Sequence[Step]
    pictures: Mapping[str, bytes] = field(repr=False)  # of this frame and the past ones, by `Frame.file`
    chance: random.Random = field(repr=False)  # seeded for the episode

    @property
    def instruction(self) -> str:
        return self.episode.task.instruction

    @property
    def screen(self) -> Screen:
        return self.episode.screen

    @property
    def screenshot(self) -> bytes:
        """An image file."""
        return self.episode.picture()

    def messages(self, image_steps: int = IMAGE_STEPS) -> list[Message]:
        return prompt(self.instruction, self.platform, self.past, self.frame, image_steps)


class Decision(NamedTuple):
    action: Action | str
    description: str


# A string is an action as `parse_action` reads it, or a model's reply with tool calls.
Policy = Callable[[Turn], Action | str | Mapping[str, Any] | Decision]


def planner(turn: Turn) -> Action:
    """Follows the task's solution, or else searches the graph for its goal. It gives up if there is no way."""
    task, done = turn.episode.task, tuple(step.action for step in turn.past)
    if len(done) < len(task.solution) and done == task.solution[: len(done)]:
        return task.solution[len(done)]
    if task.goal and (plan := shortest_plan(turn.episode.world, task.app, turn.episode.state, task.goal)) is not None:
        return plan[0] if plan else Stop("failure" if task.impossible else "success")
    return Stop("failure")


def random_policy(turn: Turn) -> Action:
    return random_action(turn.screen, turn.chance)


def random_action(screen: Screen, chance: random.Random) -> Action:
    """Uses any control on the screen, and now and then goes back, waits or claims success."""
    controls = controls_of(screen).all
    if (draw := chance.random()) < _RANDOM_STOP:
        return Stop()
    if draw < _RANDOM_STOP + _RANDOM_OTHER or not controls:
        return chance.choice([Key("back"), Wait()])
    control = chance.choice(controls)
    element = control.element
    if not takes_taps(screen, element):
        return stroke(element.box.within(screen.box), chance.choice(["down", "up"]))
    action = Type("test", *element.box.centre) if element.editable else Click(*element.box.centre)
    return aimed(screen, control, action) or action


@dataclass
class ModelPolicy:
    """A vision-language model behind vLLM, which is asked as the exports teach it to answer."""

    endpoint: str | None = None
    model: str | None = None
    temperature: float = 0.7
    image_steps: int = IMAGE_STEPS
    max_tokens: int = 512
    timeout: float = 300
    concurrency: int = 8  # episodes at once in each worker, so that the server can batch

    def __post_init__(self) -> None:
        # Settled here, so that workers on other machines ask the same model.
        self.endpoint, self.model = self._client.endpoint, self._client.model

    def __call__(self, turn: Turn) -> str:
        chat = [
            message(role, *(part if isinstance(part, str) else turn.pictures[part.file] for part in parts))
            for role, parts in turn.messages(self.image_steps)
        ]
        settings: dict[str, Any] = {"max_tokens": self.max_tokens, "temperature": self.temperature}
        return self._client.chat(chat, seed=turn.chance.getrandbits(31), **settings).whole()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_client"}

    @cached_property
    def _client(self) -> Client:
        return Client(self.endpoint, self.model, timeout=self.timeout, concurrency=self.concurrency)


@dataclass(frozen=True)
class _Imported:
    """Travels to a worker as its name, and is imported there."""

    name: str
    folder: str

    def __call__(self, turn: Turn) -> Any:
        return self.loaded()(turn)

    def loaded(self) -> Any:
        module, _, function = self.name.partition(":")
        if self.folder not in sys.path:
            sys.path.append(self.folder)
        try:
            found = reduce(getattr, function.split("."), import_module(module.removesuffix(".py")))
        except (ImportError, AttributeError, SyntaxError, ValueError, TypeError) as error:
            raise InputError(f"cannot load the policy {self.name}: {error}; give MODULE:FUNCTION") from None
        if not callable(found):
            raise InputError(f"the policy {self.name} is not a function; name one that takes a turn")
        return found


_BUILT_IN: dict[str, Policy] = {"planner": planner, "random": random_policy}


def find_policy(name: str) -> Policy:
    """`planner`, `random`, `model`, or MODULE:FUNCTION, which is also looked for in the working folder."""
    if ":" in name:
        (imported := _Imported(name, os.fspath(Path.cwd()))).loaded()
        return imported
    if name.lower() == "model":
        return ModelPolicy()
    if name.lower() not in _BUILT_IN:
        hint = did_you_mean(name, [*_BUILT_IN, "model"]) or "; use planner, random, model or MODULE:FUNCTION"
        raise InputError(f"there is no policy {name!r}{hint}")
    return _BUILT_IN[name.lower()]


def name_of(policy: Policy) -> str:
    if isinstance(policy, ModelPolicy | _Imported):
        return str(policy.model) if isinstance(policy, ModelPolicy) else policy.name
    built_in = (name for name, each in _BUILT_IN.items() if each is policy)
    return next(built_in, getattr(policy, "__name__", type(policy).__name__))
