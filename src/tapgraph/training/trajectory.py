"""The record of one episode, and the folder that holds many: `trajectories.jsonl` and `images/`."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from tapgraph.errors import InputError
from tapgraph.files import StrPath, read_bytes, read_text, write_atomically
from tapgraph.query.verdicts import Verdict
from tapgraph.screen.screenshot import Screenshot
from tapgraph.training.records import Record, StoredAction, end_last_line, held_open, read_records
from tapgraph.training.task import Task
from tapgraph.training.tools import Platform

Origin = Literal["recorded", "predicted", "synthetic"]
Outcome = Literal["success", "false_completion", "gave_up", "truncated", "error", "unverified"]
FilterVerdict = Literal["accepted", "unverified", "rejected"]
LINES, SETTINGS = "trajectories.jsonl", "settings.json"
_SUFFIXES = {b"\x89P": "png", b"\xff\xd8": "jpg", b"RI": "webp", b"BM": "bmp"}


class Frame(Record):
    """What the agent saw."""

    file: Annotated[str, Field(pattern=r"^(images/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z]{3,4})?$")]  # empty: no pixels
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]
    origin: Origin
    page: str | None = None  # its cluster's id
    screen: str | None = None  # the stored screen that it is, or that it was made from
    content: str = ""  # the same for frames that show the same, with pixels or without


class Step(Record):
    frame: Frame  # before the action
    action: StoredAction | None  # in the frame's pixels; None if the policy's reply did not parse
    description: str = ""  # one imperative sentence
    verdict: Verdict | None = None  # the graph's, where one was asked
    control: str = ""  # the label of the control that the action landed on
    error: str = ""  # why there is no action


class Reason(Record):
    """Why the filter rejected a trajectory."""

    rule: str
    detail: str
    step: int | None = None  # from 1


class Trajectory(Record):
    id: str
    instruction: str
    app: str
    platform: Platform
    steps: tuple[Step, ...]
    last: Frame | None = None  # after the last action, unless that was a stop
    task: Task | None = None
    policy: str = ""  # what chose the actions: planner, random, a model's name...
    outcome: Outcome = "unverified"
    verdict: FilterVerdict = "unverified"  # unverified: it breaks no rule, but no goal state shows that it is right
    reasons: tuple[Reason, ...] = ()

    @property
    def frames(self) -> list[Frame]:
        return [step.frame for step in self.steps] + ([self.last] if self.last else [])

    @property
    def aim(self) -> str:
        """Other words for one goal do not make it another."""
        if self.task and self.task.goal:
            return self.task.goal.model_dump_json() + self.task.evidence
        return " ".join(self.instruction.casefold().split())


def image_file(data: bytes) -> str:
    """A frame's `file`, from the bytes of its picture."""
    digest = Screenshot.load(data).digest
    return f"images/{digest[:2]}/{digest}.{_SUFFIXES.get(data[:2], 'png')}"


def store_image(folder: Path, data: bytes) -> str:
    """Gives the `file` of its frame. Store a trajectory's pictures before appending it."""
    path = folder / (file := image_file(data))
    if not path.exists() or path.stat().st_size != len(data):
        write_atomically(path, data)
    return file


class TrajectoryFolder:
    """Reads a folder of trajectories, in the order in which they were written. A writer may be at work on it."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).parent if Path(folder).name == LINES else Path(folder)
        if not (self.folder / LINES).is_file():
            raise InputError(f"{folder} has no {LINES}; give the --out folder of `tapgraph rollout`")

    def __iter__(self) -> Iterator[Trajectory]:
        return read_records(self.folder / LINES, Trajectory, may_be_cut=True)

    def count(self) -> int:
        with (self.folder / LINES).open("rb") as file:
            return sum(1 for line in file if line.strip())

    def path(self, frame: Frame) -> Path:
        if not frame.file:
            raise InputError(f"the trajectories in {self.folder} have no pictures; make them again without --no-render")
        return self.folder / frame.file

    def image(self, frame: Frame) -> bytes:
        return read_bytes(self.path(frame))


class TrajectoryWriter(TrajectoryFolder):
    """Appends to a folder, and reads what is there already: that is how a killed run goes on.

    `settings` are whatever decides the results. A folder that was begun with others is refused.
    """

    def __init__(self, folder: StrPath, settings: Mapping[str, Any] | None = None) -> None:
        self.folder = Path(folder)
        self._file = held_open(self.folder, LINES)
        try:
            end_last_line(self._file)
            self._keep(json.loads(json.dumps(settings or {})))
        except BaseException:
            self.close()
            raise

    def append(self, trajectory: Trajectory) -> None:
        self._file.write(trajectory.line())
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep(self, settings: dict[str, Any]) -> None:
        path = self.folder / SETTINGS
        if self._file.seek(0, os.SEEK_END) == 0 or not path.exists():
            write_atomically(path, json.dumps(settings, indent=2).encode())
            return
        try:
            earlier = dict(json.loads(read_text(path)))
        except ValueError, TypeError:
            raise InputError(f"{path} is damaged; delete it, or give another folder") from None
        if differing := [name for name in settings | earlier if settings.get(name) != earlier.get(name)]:
            raise InputError(
                f"{self.folder} was begun with other settings ({', '.join(differing)}); "
                f"use those in its {SETTINGS}, or give another folder"
            )
