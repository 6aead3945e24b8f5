"""A set of screenshots to compare with another: from recordings, from trajectories, or from a folder of images."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tapgraph.actions import Action, Stop
from tapgraph.errors import InputError
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.readers.folder import IMAGE_SUFFIXES
from tapgraph.ingest.recording import get_planned_action
from tapgraph.screen.screenshot import Screenshot
from tapgraph.training.trajectory import LINES, TrajectoryFolder


class Picture(NamedTuple):
    file: Path
    run: str = ""  # pictures of one run are not independent


@dataclass(frozen=True)
class ImageSet:
    name: str
    pictures: list[Picture]
    runs: tuple[tuple[str, ...], ...] = ()  # the types of each run's actions, without its closing stop

    def sampled(self, most: int, seed: int = 0) -> ImageSet:
        """With at most so many pictures, no two of them the same file."""
        chosen: dict[str, Picture] = {}
        for picture in random.Random(seed).sample(self.pictures, len(self.pictures)):
            if len(chosen) == most:
                break
            chosen.setdefault(Screenshot.load(picture.file).digest, picture)
        return ImageSet(self.name, list(chosen.values()), self.runs)


def read_image_set(path: Path, scratch: Path) -> ImageSet:
    """Its pictures may lie under `scratch`, so keep that while they are used."""
    if (path / LINES).is_file():
        return _of_trajectories(path)
    try:
        return _of_recordings(path, scratch)
    except InputError:
        files = sorted(file for file in path.rglob("*") if _is_image(file.relative_to(path)) and file.is_file())
        if not files:
            raise
        return ImageSet(str(path), [Picture(file) for file in files])


def _is_image(file: Path) -> bool:
    return file.name.lower().endswith(IMAGE_SUFFIXES) and not any(part.startswith(".") for part in file.parts)


def _of_trajectories(path: Path) -> ImageSet:
    folder, pictures, runs = TrajectoryFolder(path), dict[Path, Picture](), []
    for trajectory in folder:
        if trajectory.verdict != "rejected":
            runs.append(_types(step.action for step in trajectory.steps))
            for file in map(folder.path, trajectory.frames):
                pictures.setdefault(file, Picture(file, trajectory.id))
    return ImageSet(str(path), list(pictures.values()), tuple(runs))


def _of_recordings(path: Path, scratch: Path) -> ImageSet:
    pictures, runs = dict[Path, Picture](), []
    for recording in read_recordings(path, scratch):
        captures = [(capture, "") for capture in recording.loose]
        for run in recording.runs:
            runs.append(_types(get_planned_action(s.action) for s in run.steps))
            captures += [(capture, run.key) for step in run.steps for capture in (step.before, step.after) if capture]
        for capture, key in captures:
            if capture.screenshot:
                pictures.setdefault(capture.screenshot, Picture(capture.screenshot, key))
    return ImageSet(str(path), [pictures[file] for file in sorted(pictures)], tuple(runs))


def _types(actions: Iterable[object]) -> tuple[str, ...]:
    return tuple(action.type for action in actions if isinstance(action, Action) and not isinstance(action, Stop))
