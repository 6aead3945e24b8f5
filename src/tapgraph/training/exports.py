"""Rollouts and recorded runs as datasets for a policy."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache

from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.files import StrPath, read_text
from tapgraph.graph.schema import RunNode
from tapgraph.graph.view import View
from tapgraph.progress import Progress
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.training import messages
from tapgraph.training.dataset_folder import Contents, DatasetWriter, Part, writing_dataset
from tapgraph.training.examples import Example, Format, Picture, Said, Source
from tapgraph.training.frames import Frames
from tapgraph.training.passwords import covered, without_passwords
from tapgraph.training.recorded import chosen_runs, instructed, trajectory_of
from tapgraph.training.splits import Split, is_held_out
from tapgraph.training.trajectory import SETTINGS, Frame, Trajectory, TrajectoryFolder

DEFAULT_HOLD_OUT = 0.1
_FORGOTTEN = "a screen that the graph does not have"


def export_rollouts(
    graph: Graph,
    folders: Sequence[StrPath],
    out: StrPath,
    *,
    format: Format = "trl",
    image_steps: int = messages.IMAGE_STEPS,
    hold_out: float = DEFAULT_HOLD_OUT,
    split: Split = "train",
    verified_only: bool = False,
    progress: Progress | None = None,
) -> Contents:
    """A row for each step of the trajectories that the filter let through.

    `graph` is the one that they were made in. It tells where a screenshot shows a password.
    """
    sources = [TrajectoryFolder(folder) for folder in folders]
    for source in sources if split == "train" else ():
        if _split_of(source) == "all":
            raise InputError(f"{source.folder} may show held-out runs; make it again without --split all, or give that")
    total, stored = sum(source.count() for source in sources), dict[Frame, Picture]()
    with writing_dataset(out, format) as dataset:
        for done, (source, whole) in enumerate(((each, line) for each in sources for line in each), 1):
            if whole.verdict == "rejected" or (verified_only and whole.verdict != "accepted"):
                dataset.leave_out(f"an episode that is {whole.verdict}", len(whole.steps))
            else:
                for example in _of_rollout(dataset, graph, source, whole, stored, image_steps):
                    dataset.add(example, part_of(example.group, hold_out))
            if progress:
                progress(done, total)
        if not dataset.contents.train and dataset.contents.left_out[_FORGOTTEN]:
            raise InputError(
                f"the rollouts' screens are not in the graph at {graph.location}; name theirs with --graph"
            )
    return dataset.contents


def _of_rollout(
    dataset: DatasetWriter,
    graph: Graph,
    source: TrajectoryFolder,
    whole: Trajectory,
    stored: dict[Frame, Picture],
    image_steps: int,
) -> list[Example]:
    """Adds its pictures to the dataset, and to `stored`."""
    screens = {step.frame.screen for step in whole.steps if step.frame.screen}
    with graph.store.reading() if screens else nullcontext() as view:
        if view and not all(map(view.cluster_of, screens)):
            dataset.leave_out(_FORGOTTEN, len(whole.steps))
            return []
        trajectory = without_passwords(whole, view)
        for frame in (step.frame for step in trajectory.steps if step.frame not in stored):
            stored[frame] = dataset.picture(shown(source.image(frame), frame, view), frame.origin)
    kind: Source = "synthetic" if any(frame.origin == "synthetic" for frame in whole.frames) else "rollout"
    made = [example for _, example in examples_of(trajectory, kind, stored.__getitem__, image_steps)]
    dataset.leave_out("a password", len(whole.steps) - len(made))
    return made


def export_runs(
    graph: Graph,
    out: StrPath,
    *,
    format: Format = "trl",
    image_steps: int = messages.IMAGE_STEPS,
    hold_out: float = DEFAULT_HOLD_OUT,
    split: Split = "train",
    app: str = "",
    build: str | None = None,
    progress: Progress | None = None,
) -> Contents:
    """A row for each step of the runs that have an instruction. Runs that name a held-out split go to `held_out`."""
    frames = Frames(graph.renderer)
    with graph.store.reading() as view:
        runs = instructed(chosen_runs(view, app, build))
    by_split = split == "train" and any(map(is_held_out, runs))
    with writing_dataset(out, format) as dataset:

        @cache
        def picture(frame: Frame) -> Picture:
            screen = graph.screen(str(frame.screen))
            return dataset.picture(covered(frames.file(screen), screen), frame.origin)

        for done, run in enumerate(runs, 1):
            with graph.store.reading() as view:
                trajectory = trajectory_of(view, run)
            made = list(examples_of(trajectory, run.origin, picture, image_steps, run.id if by_split else ""))
            dataset.leave_out("a password", len(trajectory.steps) - len(made))
            for _, example in made:
                dataset.add(example, part_of_run(run) if by_split else part_of(example.group, hold_out))
            if progress:
                progress(done, len(runs))
    return dataset.contents


def examples_of(
    trajectory: Trajectory, source: Source, picture: Callable[[Frame], Picture], image_steps: int, group: str = ""
) -> Iterator[tuple[int, Example]]:
    """Each with its step's index. A step that types a masked password is only history: it would teach typing dots."""
    group = group or hashlib.sha256(trajectory.aim.encode(errors="replace")).hexdigest()[:16]
    for index, step in enumerate(trajectory.steps):
        if PASSWORD_MASK not in getattr(step.action, "text", ""):
            chat = tuple(
                Said(role, tuple(part if isinstance(part, str) else picture(part) for part in parts))
                for role, parts in messages.example(trajectory, index, image_steps)
            )
            is_verified = trajectory.verdict == "accepted"
            yield index, Example(f"{trajectory.id}:{index + 1}", "policy", source, group, chat, is_verified)


def shown(picture: bytes, frame: Frame, view: View | None) -> bytes:
    return covered(picture, view.screen(frame.screen)) if view and frame.screen else picture


def part_of(group: str, share: float) -> Part:
    """A group falls on the same side in every dataset that holds out the same share."""
    if not 0 <= share < 1:
        raise InputError("the share to hold out must be from 0 to below 1, such as 0.1")
    return "held_out" if int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) < share * 2**32 else "train"


def part_of_run(run: RunNode) -> Part:
    return "held_out" if is_held_out(run) else "train"


def _split_of(source: TrajectoryFolder) -> object:
    if not (path := source.folder / SETTINGS).exists():
        return None
    try:
        return dict(json.loads(read_text(path))).get("split")
    except ValueError, TypeError:
        raise InputError(f"{path} is damaged, so it does not say which split was used; mend or delete it") from None
