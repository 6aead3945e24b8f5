"""The folder of one job: each stage's records, and the files that they name."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image

from tapgraph.errors import InputError
from tapgraph.files import StrPath, read_bytes, write_atomically
from tapgraph.ingest.recording import STEPS_FILE
from tapgraph.screen.screenshot import Screenshot
from tapgraph.synthesis.records import Episode, Identified, Plan, Seed, SeedTasks, Shot, World
from tapgraph.training.records import end_last_line, held_open, read_records
from tapgraph.training.trajectory import LINES

GALLERY = "gallery.html"


class Shelf[Saved: Identified](NamedTuple):
    name: str
    shape: type[Saved]


WORLDS, SEEDS, TASKS = Shelf("worlds", World), Shelf("seeds", Seed), Shelf("tasks", SeedTasks)
PLANS, FRAMES = Shelf("plans", Plan), Shelf("frames", Episode)
GROUNDED, CHECKED = Shelf("ground", Episode), Shelf("check", Episode)


class Job:
    """Anyone may read it. To write, enter it: that makes the folder, and keeps other writers out."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self._stages = self.folder / "stages"

    def __enter__(self) -> Self:
        for name in () if self._stages.is_dir() else (LINES, STEPS_FILE, GALLERY):
            if (self.folder / name).exists():
                raise InputError(f"{self.folder} has a {name} that `synth` did not write; give another folder")
        self._lock = held_open(self.folder, f"{self._stages.name}/.lock")
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.close()

    def records[Saved: Identified](self, shelf: Shelf[Saved]) -> dict[str, Saved]:
        path = self._path(shelf)
        return {each.id: each for each in read_records(path, shelf.shape, may_be_cut=True)} if path.exists() else {}

    def add[Saved: Identified](self, shelf: Shelf[Saved], record: Saved) -> None:
        with self._path(shelf).open("a+b") as file:
            end_last_line(file)
            file.write(record.line())

    def store_part(self, data: bytes, suffix: str) -> str:
        digest = hashlib.sha256(data).hexdigest()[:32]
        if not (self.folder / (file := f"parts/{digest[:2]}/{digest}.{suffix}")).exists():
            write_atomically(self.folder / file, data)
        return file

    def read(self, file: str) -> bytes:
        return read_bytes(self.folder / file)

    def picture(self, shot: Shot) -> Image.Image:
        return Screenshot.load(self.folder / shot.image).decode()

    def _path[Saved: Identified](self, shelf: Shelf[Saved]) -> Path:
        return self._stages / f"{shelf.name}.jsonl"
