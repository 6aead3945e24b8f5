"""Cuts recordings in two: a temporary graph of the earlier steps, and the later ones as cases to ask it about."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path

from tapgraph.actions import Action
from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.graph.schema import StepNode
from tapgraph.graph.transitions import StepOfRun
from tapgraph.graph.view import stored_screen
from tapgraph.ingest.additions import additions
from tapgraph.ingest.batches import Batch, load_batches
from tapgraph.ingest.loading import Loaded
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recording import Recording, Skip
from tapgraph.ingest.report import IngestReport
from tapgraph.ingest.spreading import Options
from tapgraph.ingest.storing import store_batch
from tapgraph.progress import Progress
from tapgraph.scratch import scratch_folder
from tapgraph.screen.screen import Screen

DEFAULT_SHARE = 0.7


@dataclass(frozen=True)
class Case:
    """A recorded step that the graph was not given."""

    id: str
    before: Screen = field(repr=False)
    action: Action
    after: Screen = field(repr=False)
    did_nothing: bool  # the next screen has the very same elements, and no late change followed
    instruction: str = ""


@dataclass(frozen=True)
class HoldOut:
    graph: Graph
    cases: list[Case]
    known_steps: int
    by_test_split: bool  # the source's own test split was held out, and not the later steps
    skips: list[Skip] = field(repr=False)


@contextmanager
def hold_out(
    *paths: StrPath,
    share: float = DEFAULT_SHARE,
    app: str = "",
    format: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[HoldOut]:
    """The graph gets each app's steps up to where `share` of its distinct (screen, action) pairs have occurred.

    The first step of each other pair is a case. If some runs are marked as a test split, and others are not, the graph
    gets the others instead. When the block ends the graph is deleted, and with it the screenshots of a zip.
    """
    if not 0 < share < 1:
        raise InputError(f"the share of steps that the graph gets must be between 0 and 1, such as 0.7, not {share}")
    with scratch_folder() as scratch, Graph(scratch / "graph") as graph:
        recordings = _read(paths, scratch, format)
        loaded = _load(recordings, Options(app, workers=workers), progress)
        batches = list(chain.from_iterable(loaded))
        screens = {screen_id: screen for batch in batches for screen_id, screen in batch.screens.items()}
        steps = [step for step in _steps(batches) if not step.node.marked]
        by_test_split = len({_is_test(step) for step in steps}) == 2
        if by_test_split:
            known, held = [s for s in steps if not _is_test(s)], _firsts([s for s in steps if _is_test(s)], screens)
        else:
            known, held = _cut(steps, screens, share)
        if not (known and held):
            raise InputError(
                f"too few steps to hold some out: {len(_firsts(steps, screens))} distinct with a next screen in "
                f"{', '.join(map(str, paths))}; record more of the app"
            )
        kept = {id(step.node) for step in known}  # runs that start alike share their steps' ids until they are stored
        for of_recording in loaded:
            _store(graph, of_recording, kept)
        screenshots = {digest: shot for batch in batches for digest, shot in batch.screenshots.items()}

        @cache
        def shown(screen_id: str) -> Screen:
            node = screens[screen_id].node
            return replace(stored_screen(node, graph.store.images), screenshot=screenshots.get(node.screenshot))

        cases = [
            Case(node.id, shown(before), node.performed, shown(after), _did_nothing(node), run.instruction)
            for node, run, before, after in held
            if after
        ]
        skips = [skip for part in recordings for skip in part.skips] + [s for batch in batches for s in batch.skips]
        yield HoldOut(graph, cases, len(known), by_test_split, skips)


def _read(paths: Sequence[StrPath], scratch: Path, format: str | None) -> list[Recording]:
    if not paths:
        raise InputError("no recording was given; name at least one")
    recordings: list[Recording] = []
    for number, path in enumerate(paths):
        (folder := scratch / str(number)).mkdir()
        # A screen that no step names may be from any time, so the graph gets none.
        recordings += (replace(recording, loose=[]) for recording in read_recordings(Path(path), folder, format))
    return recordings


def _load(recordings: list[Recording], options: Options, progress: Progress | None) -> list[list[Batch]]:
    batches: list[list[Batch]] = [[] for _ in recordings]
    for batch in load_batches(recordings, None, options, progress):
        batches[batch.recording].append(batch)
    return batches


def _steps(batches: list[Batch]) -> list[StepOfRun]:
    return [step for batch in batches for step in batch.steps]


def _did_nothing(step: StepNode) -> bool:
    return step.effect == "none" and not step.settled


def _is_test(step: StepOfRun) -> bool:
    return step.run.split.strip().lower().startswith("test")


def _firsts(steps: list[StepOfRun], screens: dict[str, Loaded]) -> list[StepOfRun]:
    """The first step of each distinct (screen, action) pair. Two taps on one control are the same action."""
    firsts: dict[Hashable, StepOfRun] = {}
    for step in steps:
        node = step.node
        if step.after:
            firsts.setdefault(
                (screens[step.before].content, node.gesture, node.control or node.grid_key, node.text), step
            )
    return list(firsts.values())


def _cut(steps: list[StepOfRun], screens: dict[str, Loaded], share: float) -> tuple[list[StepOfRun], list[StepOfRun]]:
    by_app = defaultdict(list)
    for step in steps:
        by_app[step.run.app].append(step)
    known, held = [], []
    for of_app in by_app.values():
        firsts = _firsts(of_app, screens)
        late = firsts[max(1, int(round(len(firsts) * share, 6))) :]
        known += of_app[: of_app.index(late[0])] if late else of_app
        held += late
    return known, held


def _store(graph: Graph, batches: list[Batch], kept: set[int]) -> None:
    """Stores what an ingest would, had the recording ended with the steps that are kept."""
    steps = _steps(batches)
    for earlier, wait, later in zip(steps, steps[1:], [*steps[2:], None], strict=False):
        # A marked wait ends where the next step starts, so it is known only if that step is.
        if wait.node.marked and id(earlier.node) in kept:
            if later and id(later.node) in kept:
                kept.add(id(wait.node))
            else:
                earlier.node.settled = ""
    run_ids: dict[int, str] = {}
    for whole in batches:
        batch = Batch(whole.screens, screenshots=whole.screenshots, screenshot_jobs=whole.screenshot_jobs)
        for part in whole.runs():
            if earlier_steps := [step for step in part.steps if id(step.node) in kept]:
                batch.starts[len(batch.steps)] = part.place, part.secrets
                batch.steps += earlier_steps
        if batch.steps:
            with graph.store.writing() as view:
                new = additions(view, batch, run_ids)  # of the screens, only those that these steps name
                store_batch(view, batch, IngestReport(), new)
            run_ids = new.run_ids
