"""The moments of an episode that GRPO asks a policy about, and what each of its replies would do there."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from tapgraph.actions import Action, Stop
from tapgraph.errors import InputError, ReplyError
from tapgraph.training.episode import Episode
from tapgraph.training.examples import Example, Picture
from tapgraph.training.exports import examples_of, shown
from tapgraph.training.passwords import without_passwords
from tapgraph.training.playing import play
from tapgraph.training.policies import planner
from tapgraph.training.records import Record, StoredAction
from tapgraph.training.task import Task
from tapgraph.training.tools import Platform, parse_reply
from tapgraph.training.trajectory import store_image
from tapgraph.training.world import Stepped, World


class Situation(Record):
    """A task, and what has been done of it. As JSON, it is the `situation` column that the rewards read."""

    task: Task
    platform: Platform
    past: tuple[StoredAction, ...] = ()

    def episode(self, world: World) -> Episode:
        episode = Episode(world, self.task, len(self.past) + 2)
        for action in self.past:
            episode.step(action)
        return episode


class Tried(NamedTuple):
    """A reply that called for an action."""

    action: Action
    description: str
    stepped: Stepped
    after: Episode

    @property
    def is_stop(self) -> bool:
        return isinstance(self.action, Stop)

    @property
    def is_refused(self) -> bool:
        return self.stepped.rule is None


def situations(
    world: World, tasks: Iterable[Task], folder: Path, image_steps: int
) -> Iterator[tuple[Situation, Example]]:
    """Each step of the planner's way through each task, with its chat. Its pictures are stored in the folder."""
    for task in tasks:
        whole, pictures = play(world, task, planner)
        actions = [step.action for step in whole.steps if step.action]
        with world.reading() as view:
            trajectory = without_passwords(whole.model_copy(update={"steps": whole.steps[: len(actions)]}), view)
            kept = {
                frame: Picture(store_image(folder, shown(pictures[frame.file], frame, view)), frame.origin)
                for frame in (step.frame for step in trajectory.steps)
            }
        for index, example in examples_of(trajectory, "rollout", kept.__getitem__, image_steps):
            yield Situation(task=task, platform=whole.platform, past=tuple(actions[:index])), example


def groups(
    world: World, completions: Sequence[Any], column: Sequence[str] | None
) -> Iterator[tuple[Episode, dict[int, Tried | None]]]:
    """The replies to each situation, by their places among `completions`. None is a reply that is no action."""
    if column is None or len(column) != len(completions):
        raise InputError("a reward needs the column `situation`; make the dataset with `grpo_dataset`")
    places: dict[str, list[int]] = {}
    for place, written in enumerate(column):
        places.setdefault(written, []).append(place)
    for written, members in places.items():
        try:
            situation = Situation.model_validate_json(written)
        except ValidationError:
            raise InputError("the column `situation` cannot be read; make the dataset with `grpo_dataset`") from None
        before = situation.episode(world)
        yield before, {place: _tried(before, _text(completions[place]), situation.platform) for place in members}


def _tried(before: Episode, reply: str, platform: Platform) -> Tried | None:
    try:
        action, description = parse_reply(reply, (before.screen.width, before.screen.height), platform)
    except ReplyError:
        return None
    after = before.fork()
    return Tried(action, description, after.step(action), after)


def _text(completion: Any) -> str:
    """A completion is text, or a list of messages."""
    if isinstance(completion, str):
        return completion
    content = completion[-1].get("content") or ""
    return content if isinstance(content, str) else "".join(block.get("text") or "" for block in content)
