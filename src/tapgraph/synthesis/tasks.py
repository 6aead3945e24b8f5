"""Stage 3: tasks for a seed. Code decides each one's kind, length and phrasing, and the model writes it."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, Field

from tapgraph.generation.prompts import reduced
from tapgraph.synthesis import prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Kind, Length, Seed, SeedTask, SeedTasks, World, id_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tapgraph.models.embedder import Embedder

DEFAULT_TASKS, MOST_TASKS = 5, 40  # for one seed
SAME_MEANING = 0.85
_MOST_WORDS = 25
_TOKENS_A_TASK = 200
_KINDS: dict[Kind, int] = {"feasible": 85, "trap_at_a_glance": 8, "trap_by_exploring": 7}
_LENGTHS: dict[Length, int] = {"short": 30, "medium": 40, "long": 30}
_ACTIONS: dict[Length, tuple[int, int]] = {"short": (1, 2), "medium": (3, 5), "long": (15, 25)}
_STYLES = ("a plain order", "a polite question", "a wish, in the first person", "a few terse words", "a need, with why")
_TRAPS: dict[Kind, str] = {
    "trap_at_a_glance": "A trap: this very screen shows that it cannot be done.",
    "trap_by_exploring": "A trap: it looks possible here, and only a few actions show that it cannot be done.",
}


class Brief(NamedTuple):
    kind: Kind
    length: Length
    style: str


class _Written(BaseModel):
    instruction: str = Field(max_length=400)
    reason: str = Field(max_length=400)


class _Reply(BaseModel):
    tasks: list[_Written] = Field(min_length=1)


def briefs(seed_id: str, count: int) -> list[Brief]:
    rng = random.Random(seed_id)
    kinds = rng.choices(list(_KINDS), list(_KINDS.values()), k=count)
    lengths = rng.choices(list(_LENGTHS), list(_LENGTHS.values()), k=count)
    return [Brief(kind, length, rng.choice(_STYLES)) for kind, length in zip(kinds, lengths, strict=True)]


def actions_for(task: Brief | SeedTask) -> tuple[int, int]:
    """The fewest and the most that it is meant to take, before its stop."""
    if task.kind == "feasible":
        return _ACTIONS[task.length]
    return (0, 0) if task.kind == "trap_at_a_glance" else _ACTIONS["medium"]


def write_tasks(job: Job, model: Model, count: int, seed: Seed) -> SeedTasks:
    wanted = briefs(seed.id, count)
    lines = [
        f"{number}. {_TRAPS.get(brief.kind) or 'It takes {} to {} actions.'.format(*actions_for(brief))} "
        f"Phrase it as {brief.style}."
        for number, brief in enumerate(wanted, 1)
    ]
    told = prompts.setting(seed.world), f"It shows: {seed.description}", *lines
    schema = _Reply.model_json_schema()
    schema["properties"]["tasks"] |= {"minItems": count, "maxItems": count}
    question = Question(
        seed.id, prompts.TASK_WRITER, [reduced(job.picture(seed.shot)), *told], _TOKENS_A_TASK * (count + 1)
    )
    written = model.ask(question, schema, lambda reply: reply.parsed(_Reply))
    tasks, dropped = [], []
    for brief, task in zip(wanted, written.tasks, strict=False):
        words, reason = task.instruction.split(), task.reason.strip() * (brief.kind != "feasible")
        if 0 < len(words) <= _MOST_WORDS and (reason or brief.kind == "feasible"):
            text = " ".join(words)
            tasks.append(SeedTask(id=id_of("t", seed.id, text), instruction=text, reason=reason, **brief._asdict()))
        else:
            dropped.append(task.instruction)
    return SeedTasks(id=seed.id, tasks=tuple(tasks), dropped=tuple(dropped))


class Meanings:
    """The tasks kept so far. Two are the same only for one app on one platform: elsewhere they take other actions."""

    def __init__(self, embedder: Embedder, kept: Iterable[tuple[World, SeedTasks]]) -> None:
        embedder.embed([_STYLES[0]])  # a model that cannot be used fails now, before any call is paid for
        self._embedder = embedder
        self._kept: dict[tuple[str, str], list[NDArray[np.float32]]] = defaultdict(list)
        for world, written in kept:
            self._kept[world.platform, world.app] += list(embedder.embed([task.instruction for task in written.tasks]))

    def new_ones(self, world: World, written: SeedTasks) -> SeedTasks:
        kept, tasks, dropped = self._kept[world.platform, world.app], [], list(written.dropped)
        vectors = self._embedder.embed([task.instruction for task in written.tasks])
        for task, vector in zip(written.tasks, vectors, strict=True):
            if any(other @ vector >= SAME_MEANING for other in kept):
                dropped.append(task.instruction)
            else:
                kept.append(vector)
                tasks.append(task)
        return SeedTasks(id=written.id, tasks=tuple(tasks), dropped=tuple(dropped))
