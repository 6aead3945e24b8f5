"""Tasks that come from outside the map: from a file, or from the instructions of ingested runs."""

import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from tapgraph.actions import Stop, parse_action
from tapgraph.api.requests import Request
from tapgraph.errors import InputError
from tapgraph.files import StrPath, write_atomically
from tapgraph.graph import training_cypher
from tapgraph.query.names import find_page, require_app
from tapgraph.training.planning import Planner
from tapgraph.training.records import read_records
from tapgraph.training.task import Task
from tapgraph.training.world import World

MAX_TASKS = 1_000_000
_SPELLINGS = {"screenshot": "start", "screen": "start"}


class _Line(Task):
    """A task as a person writes it: a screenshot and an instruction are enough, and a page's name serves as a goal."""

    id: str = ""
    instruction: str = Field(pattern=r"\S", max_length=4000)
    app: str = ""
    start: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, line: Any) -> Any:
        if not isinstance(line, dict):
            return line
        fields = {name.strip().lower(): value for name, value in line.items() if value not in (None, "")}
        fields = {_SPELLINGS.get(name, name): value for name, value in fields.items()}
        for name in fields.keys() - cls.model_fields.keys():
            # Other fields are the writer's own, but a misspelt one of ours would change the task unseen.
            if close := get_close_matches(name, (*cls.model_fields, *_SPELLINGS), n=1, cutoff=0.75):
                raise ValueError(f"unknown field {name[:40]!r} (did you mean {close[0]!r}?)")
        if isinstance(fields.get("goal"), str):
            fields["goal"] = {"page": fields["goal"]}
        return fields


def read_tasks(world: World, path: StrPath) -> list[Task]:
    """Reads what `write_tasks` wrote, or seeds. Paths in it are relative to the file."""
    tasks = []
    for number, line in enumerate(read_records(Path(path), _Line), 1):
        if number > MAX_TASKS:
            raise InputError(f"{path} has more than the limit of {MAX_TASKS:,} tasks; split it")
        try:
            tasks.append(_resolved(world, line, number, Path(path).absolute().parent))
        except InputError as error:
            raise InputError(f"{path}, task {number}: {error}") from None
    if not tasks:
        raise InputError(f"{path} holds no task; write one JSON object a line, with a screenshot and an instruction")
    return tasks


def given_tasks(world: World, tasks: Sequence[Task] | StrPath | None) -> Sequence[Task] | None:
    """Those of a list or of a file. None stays None, which asks for tasks to be made."""
    if isinstance(tasks, str | os.PathLike):
        return read_tasks(world, tasks)
    if tasks is not None and not tasks:
        raise InputError("the list of tasks is empty; give some, or leave it out to have them made")
    return tasks


def _resolved(world: World, line: _Line, number: int, folder: Path) -> Task:
    app, start, hierarchy = line.app.strip() or world.place.app, line.start.strip(), line.hierarchy.strip()
    with world.reading() as view:
        require_app(view, app)
        if not (start or hierarchy):  # from the launch
            planner = Planner(world, app)
            start = planner.first_seen(planner.map.start)[0]
        location = world.graph.locate(Request(start, hierarchy, app, folder=folder).load_screen(world.graph), app=app)
        if location.cluster is None:
            raise InputError(f"its screen is not in the graph: {location.why}")
        if view.cluster_of(location.screen.id):
            start, hierarchy = location.screen.id, ""
        else:
            start, hierarchy = (_found(name, folder) for name in (start, hierarchy))
        app, goal = app or location.app, line.goal
        if goal:
            page = find_page(view, goal.page, app)
            goal = goal.model_copy(update={"page": page.id, "name": page.name})
    if Path(start).suffix.lower() in (".xml", ".json", ".uix") and not hierarchy:
        start, hierarchy = "", start
    given = {"id": line.id or f"seed-{number}", "instruction": line.instruction.strip(), "app": app, "goal": goal}
    return Task.model_validate(dict(line) | given | {"start": start, "hierarchy": hierarchy})


def _found(name: str, folder: Path) -> str:
    places = (Path(base, spelling) for spelling in (name, name.replace("\\", "/")) for base in (folder, ""))
    return os.fspath(next(place for place in places if place.is_file()).absolute()) if name else ""


def write_tasks(path: StrPath, tasks: Iterable[Task]) -> None:
    write_atomically(Path(path), b"".join(task.line() for task in tasks))


def run_seeds(world: World) -> list[Task]:
    """A seed for each run that has an instruction. Its last page alone does not show it done, so it has no goal."""
    seeds = []
    with world.reading() as view:
        require_app(view, world.place.app)
        for run in view.runs():
            is_wanted = world.place.app in ("", run.app) and world.place.build in (None, run.build)
            if run.instruction and run.origin == "recorded" and is_wanted:
                steps = view.rows(training_cypher.STEPS_OF_RUN, id=run.id)
                actions = [parse_action(step["command"]) for step in steps]
                if actions:
                    solution = (*actions, *(() if isinstance(actions[-1], Stop) else (Stop(),)))
                    start = steps[0]["before"]
                    seeds.append(
                        Task(id=run.id, instruction=run.instruction, app=run.app, start=start, solution=solution)
                    )
    if not seeds:
        raise InputError("no training run of the graph has an instruction; make tasks from the graph instead")
    return seeds
