"""The task texts that DroidTask and AutoDroid keep in YAML files beside a DroidBot crawl."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec

from tapgraph.files import read_text
from tapgraph.ingest.readers.episodes import skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.recording import Recording

_MAX_TASK_BYTES = 2**20
_MAX_NESTING = 20
_MIN_LIKENESS = 0.6


class _Record(msgspec.Struct):
    state_str: str | list[str] = ""


class _TaskFile(msgspec.Struct):
    task_name: str
    records: Annotated[list[_Record], msgspec.Meta(max_length=500)]


class _Task(NamedTuple):
    text: str
    states: list[set[str]]  # for each step, the ids that its screen goes by


def task_texts(folder: Folder, recording: Recording, runs: Iterable[list[str | None]]) -> dict[int, str]:
    """The task of each run that has one. Nothing links the two but the ids of the states that they visit."""
    tasks = []
    for name in sorted(name for name in folder.files if name.endswith(".yaml") and name != "utg.yaml"):
        with skipping(recording, folder.name_of(name)):
            if "task_name" in (text := read_text(folder.file(name), _MAX_TASK_BYTES)):
                tasks.append(_task(text))
    if not tasks:
        return {}
    if len(tasks) == 1 and not any(tasks[0].states):  # AutoDroid gives no ids, and a folder to each task
        return {index: tasks[0].text for index, _ in enumerate(runs)}
    pairs = [(-_likeness(task, run), index, task.text) for index, run in enumerate(runs) for task in tasks]
    texts: dict[int, str] = {}
    for unlikeness, index, text in sorted(pairs):
        if -unlikeness >= _MIN_LIKENESS and index not in texts and text not in texts.values():
            texts[index] = text
    return texts


def _likeness(task: _Task, run: list[str | None]) -> float:
    """The share of the longer of the two that both go through, in the same order."""
    if min(len(task.states), len(run)) < _MIN_LIKENESS * max(len(task.states), len(run)):
        return 0
    shared = at = 0
    for names in task.states:
        if found := next((index + 1 for index in range(at, len(run)) if run[index] in names), 0):
            shared, at = shared + 1, found
    return shared / max(len(task.states), len(run))


def _task(text: str) -> _Task:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Aliases can blow a small file up, and deep nesting overflows the C parser's stack.
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_NESTING or isinstance(event, yaml.AliasEvent):
                raise Unreadable("task file cannot be read", "it has aliases or is nested too deeply")
        task = msgspec.convert(yaml.load(text, loader), _TaskFile)
    except yaml.YAMLError, ValueError, msgspec.ValidationError:
        raise Unreadable("task file cannot be read", "it is not YAML with a task_name and records") from None
    ids = (record.state_str for record in task.records)
    return _Task(task.task_name, [set([name] if isinstance(name, str) else name) - {""} for name in ids])
