"""The chat that a policy sees and is trained on, after AutoGUIWorld.

The latest five steps, the current one included, keep their screenshots. The five before them are lines of text.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from tapgraph.errors import InputError
from tapgraph.training.describing import describe
from tapgraph.training.tools import TOOL_NAMES, Platform, inert, tool_schema, write_calls
from tapgraph.training.trajectory import Frame, Step, Trajectory

IMAGE_STEPS, TEXT_STEPS = 5, 5


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    parts: tuple[str | Frame, ...]


@cache
def system_prompt(platform: Platform) -> str:
    return f"""You carry out a task on {"a phone" if platform == "mobile" else "a computer"}, one action at a time.

# Tools

<tools>
{json.dumps(tool_schema(platform))}
</tools>

# Replies

Give the step's number, one short imperative sentence, and then the call or calls for that one action:
# Step N:
Action: what you do
<tool_call>
{{"name": "{TOOL_NAMES[platform]}", "arguments": {{"action": ...}}}}
</tool_call>

When the task is done, terminate with success. If it cannot be done, terminate with failure."""


def prompt(
    instruction: str, platform: Platform, past: Sequence[Step], current: Frame, image_steps: int = IMAGE_STEPS
) -> list[Message]:
    """The messages that ask for the step after `past`. A small model may need fewer `image_steps`."""
    if image_steps < 1:
        raise InputError("a prompt shows at least 1 screenshot")
    numbered = list(enumerate(past, 1))
    first_shown = max(0, len(past) - image_steps + 1)
    told, shown = numbered[max(0, first_shown - TEXT_STEPS) : first_shown], numbered[first_shown:]
    history = "\n".join(f"Step {number}: {_sentence(step)}" for number, step in told) or "None"
    opening = f"Task: {inert(instruction)}\n\nEarlier steps:\n{history}\n"
    first, *later = [*(step.frame for _, step in shown), current]
    messages = [Message("system", (system_prompt(platform),)), Message("user", (opening, first))]
    for (number, step), frame in zip(shown, later, strict=True):
        messages += [Message("assistant", (reply(step, number, platform),)), Message("user", (frame,))]
    return messages


def reply(step: Step, number: int, platform: Platform) -> str:
    """`number` counts from 1."""
    if step.action is None:
        raise InputError(f"step {number} has no action; leave out trajectories that the filter rejected")
    written = write_calls(step.action, (step.frame.width, step.frame.height), platform)
    return f"# Step {number}:\nAction: {_sentence(step)}\n{written}"


def example(trajectory: Trajectory, index: int, image_steps: int = IMAGE_STEPS) -> list[Message]:
    """The chat for `trajectory.steps[index]`. Only its last message, the reply, is trained on."""
    step, platform = trajectory.steps[index], trajectory.platform
    asked = prompt(trajectory.instruction, platform, trajectory.steps[:index], step.frame, image_steps)
    return [*asked, Message("assistant", (reply(step, index + 1, platform),))]


def _sentence(step: Step) -> str:
    said = step.description or (describe(step.action, step.control) if step.action else "")
    return inert(" ".join(said.split()))
