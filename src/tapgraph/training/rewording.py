"""A model says an instruction as a person would. The goal and the solution stay as they are."""

import re
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from tapgraph.errors import ReplyError
from tapgraph.models.client import Client
from tapgraph.training.task import Task

_SYSTEM = (
    "Reword the instruction as a person would give it to an assistant that operates an app for them. Keep its meaning "
    "and its language, and add nothing. Keep every quoted name and text exactly as it is."
)


class _Reworded(BaseModel):
    instruction: str = Field(max_length=600)


def reworded(tasks: Iterable[Task], client: Client, *, seed: int = 0) -> Iterator[Task]:
    """A task keeps its plain instruction if the model's loses a name, a text to type, or an on or off."""

    def one(task: Task) -> Task:
        try:
            said = client.ask_for(_Reworded, task.instruction, system=_SYSTEM, temperature=0.7, seed=seed).instruction
        except ReplyError:
            return task
        said = " ".join(said.split())
        return task.model_copy(update={"instruction": said}) if _keeps(task.instruction, said) else task

    return client.map(one, tasks)


def _keeps(plain: str, said: str) -> bool:
    if not said or any(text not in said for text in re.findall(r'type "([^"]+)"', plain, re.IGNORECASE)):
        return False
    needed = re.findall(r'"([^"]+)"', plain)
    return all(name.casefold() in said.casefold() for name in needed) and _switching(plain) <= _switching(said)


def _switching(sentence: str) -> set[str]:
    ways = {"on": r"(turn|switch)\b.* on\b|enable|activate", "off": r"(turn|switch)\b.* off\b|disable|deactivate"}
    bare = re.sub(r'"[^"]*"', "", sentence.casefold())
    return {way for way, words in ways.items() if re.search(rf"\b({words})", bare)}
