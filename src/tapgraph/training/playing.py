"""One episode in the closed loop, from its task to its filtered trajectory."""

import random
from typing import NamedTuple

from tapgraph.actions import Stop, Type, parse_action
from tapgraph.errors import InputError, ReplyError, TapgraphError
from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import AppMap
from tapgraph.training.describing import describe, field_name
from tapgraph.training.episode import DEFAULT_MAX_STEPS, Episode
from tapgraph.training.filtering import filtered
from tapgraph.training.policies import ModelPolicy, Policy, Turn, name_of
from tapgraph.training.task import Task
from tapgraph.training.tools import Parsed, Platform, parse_reply, platform_of
from tapgraph.training.trajectory import Frame, Step, Trajectory
from tapgraph.training.world import World


class Played(NamedTuple):
    trajectory: Trajectory
    pictures: dict[str, bytes]  # by `Frame.file`


def play(
    world: World,
    task: Task,
    policy: Policy,
    *,
    seed: int = 0,
    number: int = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
    render: bool = True,
) -> Played:
    """The same `seed` and `number` give the same episode anywhere. A reply that is no action ends it."""
    episode, chance = Episode(world, task, max_steps), random.Random(f"{seed}:{number}")
    platform = _platform(episode)
    steps: list[Step] = []
    screens, pictures = [], {}

    def look() -> Frame:
        picture = episode.picture() if render else None
        frame = episode.frame(picture)
        screens.append(episode.screen)
        if picture:
            pictures[frame.file] = picture
        return frame

    while episode.outcome is None:
        frame = look()
        try:
            action, description = asked(policy, Turn(episode, platform, frame, tuple(steps), pictures, chance))
        except ReplyError as error:
            steps.append(Step(frame=frame, action=None, error=str(error)))
            break
        stepped = episode.step(action)
        label = stepped.control.label if stepped.control else ""
        if not description and isinstance(action, Type) and stepped.control:
            description = f'Type "{action.text}" in {field_name(screens[-1], stepped.control)}.'
        description = description or describe(action, label, touch=platform == "mobile")
        steps.append(Step(frame=frame, action=action, description=description, verdict=stepped.verdict, control=label))
    trajectory = Trajectory(
        id=f"{seed}-{number}-{task.id}",
        instruction=task.instruction,
        app=task.app,
        platform=platform,
        steps=tuple(steps),
        last=None if isinstance(steps[-1].action, Stop | None) else look(),
        task=task,
        policy=name_of(policy),
        outcome=episode.outcome or "error",
    )
    return Played(filtered(trajectory, screens, lambda frame: pictures[frame.file]), pictures)


def _platform(episode: Episode) -> Platform:
    """That of the app's recorded gestures, of which one each tells; else by the shape of its narrowest page."""
    found = episode.world.map(episode.task.app)
    with episode.world.reading() as view:
        return _platform_of_app(view, found)


@per_revision
def _platform_of_app(view: View, app_map: AppMap) -> Platform:
    moves = {move.gesture: move for move in app_map.moves}
    screens = (view.screen_node(page.screen) for page in app_map.pages.values())
    narrowest = min(screens, key=lambda screen: screen.width / screen.height)
    return platform_of((move.action for move in moves.values()), (narrowest.width, narrowest.height))


def asked(policy: Policy, turn: Turn) -> Parsed:
    try:
        answer = policy(turn)
    except TapgraphError:
        raise
    except Exception as error:
        raise InputError(f"the policy {name_of(policy)} raised {type(error).__name__}: {error}; mend it") from error
    chosen, description = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, "")
    if isinstance(chosen, str) and ("<tool_call>" in chosen or isinstance(policy, ModelPolicy)):
        return parse_reply(chosen, (turn.frame.width, turn.frame.height), turn.platform)
    try:
        return Parsed(parse_action(chosen), str(description))
    except InputError as error:
        raise ReplyError(str(error)) from None
