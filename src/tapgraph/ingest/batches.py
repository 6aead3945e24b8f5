"""Cuts a recording into batches, and loads each into the screens and steps that one write stores."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from tapgraph.actions import Click, Type, Wait
from tapgraph.graph.images import ImageFolder
from tapgraph.graph.schema import RunNode, StepNode
from tapgraph.graph.transitions import StepOfRun
from tapgraph.ingest.loading import Job, Loaded, bare_step, load_screens
from tapgraph.ingest.recording import Capture, RecordedRun, RecordedStep, Recording, Skip, get_planned_action
from tapgraph.ingest.secrets import mask_step
from tapgraph.ingest.spreading import Options, cost_of, start_loading
from tapgraph.ingest.synthetic import set_apart, synthetic_app
from tapgraph.progress import Progress
from tapgraph.screen.redaction import find_revealed_texts, mask_prose
from tapgraph.screen.screenshot import Screenshot

# The cuts depend on the recording alone, so an ingest that is run again after a kill makes the same graph.
STEPS_A_BATCH = 10_000
_COST_OF_A_SHORT_WAIT = 30_000


class _Entry(NamedTuple):
    place: int  # the run's, among those of all the recordings
    run: RecordedRun
    step: RecordedStep
    resumes_on: Capture | None  # where the next step starts, if no event came between


class _Loose(NamedTuple):
    capture: Capture
    places: tuple[int, ...]  # of the runs whose screens lie in the same folder
    secrets: frozenset[str]


class RunPart(NamedTuple):
    """The steps of one run that fall in a batch."""

    place: int
    run: RunNode
    steps: list[StepOfRun]
    secrets: frozenset[str]


@dataclass
class Batch:
    screens: dict[str, Loaded] = field(default_factory=dict)
    steps: list[StepOfRun] = field(default_factory=list)
    screenshots: dict[str, Screenshot] = field(default_factory=dict)  # by digest
    screenshot_jobs: dict[str, Job] = field(default_factory=dict)  # by digest, for those that are no capture's file
    starts: dict[int, tuple[int, frozenset[str]]] = field(default_factory=dict)  # a run's place and secrets, by step
    leftovers: dict[tuple[int, ...], set[str]] = field(default_factory=dict)  # unnamed screens, by their runs' places
    skips: list[Skip] = field(default_factory=list)
    has_reloaded_screens: bool = False  # their first screenshots are in the image folder, and show a secret
    recording: int = 0  # its number
    is_followed_soon: bool = False  # another batch comes after it, and takes only seconds to load

    def restore_image(self, images: ImageFolder, digest: str) -> None:
        """Stores the screenshot, unless the worker that loaded it did so and no `forget` has swept it away since."""
        screenshot = self.screenshots.get(digest)
        if digest in self.screenshot_jobs and not images.is_whole(digest):
            screenshot = load_screens(self.screenshot_jobs[digest])[1].screenshot
        if screenshot:
            images.put(screenshot)

    def runs(self) -> Iterator[RunPart]:
        """Two runs may have one id, but each has its own node."""
        for _, numbered in groupby(enumerate(self.steps), key=lambda pair: id(pair[1].run)):
            numbers, steps = zip(*numbered, strict=True)
            place, secrets = self.starts.get(numbers[0], (numbers[0], frozenset()))
            yield RunPart(place, steps[0].run, list(steps), secrets)


def load_batches(
    recordings: Sequence[Recording], images: ImageFolder | None, options: Options, progress: Progress | None = None
) -> Generator[Batch]:
    """While the caller stores one batch, the workers load the next. A caller that may stop early must close it."""
    total = sum(len(each.loose) + sum(len(run.steps) for run in each.runs) for each in recordings)
    planned = ((number, part, _jobs(part, recordings[number].ocr_captures)) for number, part in _parts(recordings))
    started = ((number, part, jobs, start_loading(jobs, images, options)) for number, part, jobs in planned)
    done, following, unreadable = 0, next(started, None), set[Capture]()
    while following:
        number, part, jobs, results = following
        loaded: dict[Capture, Loaded | str] = {}
        for job, result in zip(jobs, results, strict=True):
            loaded[job.capture] = result
            if progress:
                progress(done + len(part) * len(loaded) / len(jobs), total)
        if revealed := _find_revealed_secrets(part, loaded):
            part = _add_secrets(part, revealed)
            earlier_secrets = {job.capture: job.secrets for job in jobs}
            jobs = _jobs(part, recordings[number].ocr_captures)
            changed = [job for job in jobs if job.secrets != earlier_secrets[job.capture]]
            loaded |= zip((job.capture for job in changed), start_loading(changed, images, options), strict=True)
        loaded = {c: set_apart(r) if c.synthetic and isinstance(r, Loaded) else r for c, r in loaded.items()}
        done, following = done + len(part), next(started, None)
        batch = _assemble(part, loaded, options, unreadable)
        batch.has_reloaded_screens = bool(revealed)
        for job in jobs:
            if isinstance(result := loaded[job.capture], Loaded) and (digest := result.node.screenshot):
                if result.has_redacted_image:
                    batch.screenshot_jobs[digest] = job
                elif job.capture.screenshot:
                    batch.screenshots[digest] = Screenshot(digest, job.capture.screenshot)
        batch.recording = number
        batch.is_followed_soon = following is not None and cost_of(following[2]) <= _COST_OF_A_SHORT_WAIT
        yield batch


def _find_revealed_secrets(items: list[_Entry | _Loose], loaded: dict[Capture, Loaded | str]) -> dict[int, set[str]]:
    """Returns, by the run's place, the texts that a tap showed in a secret field although nobody typed them."""
    revealed = defaultdict(set)
    for item in items:
        if not (
            isinstance(item, _Entry) and item.step.after and isinstance(get_planned_action(item.step.action), Click)
        ):
            continue
        before, after = loaded[item.step.before], loaded[item.step.after]
        if isinstance(before, Loaded) and isinstance(after, Loaded):
            for text in find_revealed_texts(before.filled_fields, after.filled_fields):
                revealed[item.place].add(text)
    return revealed


def _add_secrets(items: list[_Entry | _Loose], secrets: dict[int, set[str]]) -> list[_Entry | _Loose]:
    """Adds `secrets`, which are given by the run's place, to the items of those runs."""
    runs: dict[int, RecordedRun] = {}
    updated: list[_Entry | _Loose] = []
    for item in items:
        if isinstance(item, _Loose):
            item = item._replace(secrets=item.secrets.union(*(secrets.get(place, ()) for place in item.places)))
        elif own := secrets.get(item.place):
            if item.place not in runs:
                instruction = mask_prose(item.run.instruction, own)
                runs[item.place] = replace(item.run, instruction=instruction, secrets=item.run.secrets | own)
            item = item._replace(run=runs[item.place], step=mask_step(item.step, frozenset(own)))
        updated.append(item)
    return updated


def _parts(recordings: Sequence[Recording]) -> Iterator[tuple[int, list[_Entry | _Loose]]]:
    first = 0
    for number, recording in enumerate(recordings):
        items: list[_Entry | _Loose] = [*_entries(recording, first), *_loose(recording, first)]
        start = 0
        while start < len(items):
            yield number, items[start : (start := _find_batch_end(items, start))]
        first += len(recording.runs)


def _find_batch_end(items: list[_Entry | _Loose], start: int) -> int:
    """Only a run that is longer than a batch is cut, so that others are compared with the graph as a whole."""
    end = start + STEPS_A_BATCH
    if end < len(items) and isinstance(cut := items[end], _Entry):
        run_start = next(i for i in range(start, end + 1) if isinstance(e := items[i], _Entry) and e.place == cut.place)
        return run_start if run_start > start else end
    return end


def _entries(recording: Recording, first: int) -> Iterator[_Entry]:
    for place, run in enumerate(recording.runs, first):
        for step, following in pairwise([*run.steps, None]):
            if step:
                joined = following and step.after and following.number == step.number + 1
                yield _Entry(place, run, step, following.before if following and joined else None)


def _loose(recording: Recording, first: int) -> Iterator[_Loose]:
    places_in = defaultdict(list)
    for place, run in enumerate(recording.runs if recording.loose else ()):
        for folder in set(map(_folder_of, {step.before for step in run.steps})):
            places_in[folder].append(place)
    neighbours = {
        folder: (
            tuple(first + place for place in places),
            frozenset[str]().union(*{recording.runs[place].secrets for place in places}),
        )
        for folder, places in places_in.items()
    }
    for capture in recording.loose:
        yield _Loose(capture, *neighbours.get(_folder_of(capture), ((), recording.secrets)))


def _folder_of(capture: Capture) -> Path | None:
    file = capture.hierarchy or capture.screenshot
    return file.parent if file else None


def _jobs(items: list[_Entry | _Loose], ocr_captures: set[Capture]) -> list[Job]:
    jobs: dict[Capture, Job] = {}
    for item in items:
        if isinstance(item, _Loose):
            jobs.setdefault(item.capture, Job(item.capture, [], item.secrets))
            continue
        for capture in (item.step.before, item.step.after, item.resumes_on):
            if capture and capture not in jobs:
                jobs[capture] = Job(capture, [], item.run.secrets, bool(ocr_captures) and capture in ocr_captures)
            elif capture and (job := jobs[capture]).secrets is not item.run.secrets:  # two recordings share the file
                jobs[capture] = job._replace(secrets=job.secrets | item.run.secrets)
        jobs[item.step.before].actions.append(item.step.action)
    return list(jobs.values())


def _assemble(
    items: list[_Entry | _Loose], loaded: dict[Capture, Loaded | str], options: Options, unreadable: set[Capture]
) -> Batch:
    """`unreadable` gathers the captures that some batch has reported, so that each is counted once."""
    batch = Batch()
    for capture, result in loaded.items():
        if isinstance(result, str):
            if capture not in unreadable:
                unreadable.add(capture)
                batch.skips.append(Skip(str(capture.hierarchy or capture.screenshot), "unreadable screen", result))
        else:
            batch.screens.setdefault(result.node.id, result)
    placed = {capture: iter(result.steps) for capture, result in loaded.items() if not isinstance(result, str)}

    def leave_over(places: tuple[int, ...], *results: Loaded | str | None) -> None:
        for screen in results:
            if isinstance(screen, Loaded):
                batch.leftovers.setdefault(places, set()).add(screen.node.id)

    runs: dict[int, RunNode] = {}
    for item in items:
        if isinstance(item, _Loose):
            leave_over(item.places, loaded[item.capture])
            continue
        place, run, step, resumes_on = item
        before, after = loaded[step.before], loaded[step.after] if step.after else None
        node = None if isinstance(before, str) else next(placed[step.before])
        if node is None or isinstance(before, str) or isinstance(after, str):
            batch.skips.append(Skip(step.file, "step on an unreadable screen"))
            leave_over((place,), before, after)
        elif isinstance(node, str):
            batch.skips.append(Skip(step.file, "unusable action", node))
            leave_over((place,), before, after)
        else:
            if place not in runs:
                runs[place], batch.starts[len(batch.steps)] = _run_node(run, loaded, options), (place, run.secrets)
            planned = get_planned_action(step.action)
            is_keypad_tap = node.action == "type" and not isinstance(planned, Type)  # its note may name the digit
            node.note = "" if is_keypad_tap else step.note
            batch.steps.append(_step(runs[place], node, 2 * step.number, before, after))
            settled = loaded[resumes_on] if resumes_on else None
            if after and isinstance(settled, Loaded) and settled.content != after.content:
                wait = bare_step(Wait())
                wait.marked, node.settled = True, settled.node.id
                batch.steps.append(_step(runs[place], wait, 2 * step.number + 1, after, settled))
    return batch


def _step(run: RunNode, node: StepNode, position: int, before: Loaded, after: Loaded | None) -> StepOfRun:
    node.id, node.position = f"{run.id}:{position}", position
    node.effect = "none" if after is None or after.content == before.content else "within"
    return StepOfRun(node, run, before.node.id, after.node.id if after else None)


def _run_node(run: RecordedRun, loaded: dict[Capture, Loaded | str], options: Options) -> RunNode:
    app = options.app or run.app
    if not app:
        screens = (loaded.get(step.before) for step in run.steps)
        app = Counter(screen.node.app for screen in screens if isinstance(screen, Loaded)).most_common(1)[0][0]
    run_id, start_key = hash_run_keys(run)
    node = RunNode(run_id, run.source, app, options.build, "recorded", run.split, run.instruction, start_key=start_key)
    if run.steps[0].before.synthetic:
        node.app, node.origin = synthetic_app(app), "synthetic"
    return node


def hash_run_keys(run: RecordedRun) -> tuple[str, str]:
    """Returns the id that the run has until it is matched with the graph, and its `Run.start_key`."""
    run_id, start_key = (hashlib.sha256(key.encode()).hexdigest()[:13] for key in (run.key, run.start_key or run.key))
    return f"r{run_id}", f"r{start_key}"
