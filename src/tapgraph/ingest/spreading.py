"""Spreads the loading of captures over this machine's cores, or over a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Protocol

from tapgraph.graph.images import ImageFolder
from tapgraph.ingest.loading import Job, Loaded, load_all, with_files
from tapgraph.ingest.recording import Capture
from tapgraph.workers import ordered_map

# Rough milliseconds to load a capture, by whether it has a screenshot and a hierarchy.
_COST = {(False, True): 1, (True, True): 15, (True, False): 700}
_COST_OF_WORKERS, _COST_OF_A_CHUNK = 2500, 200


@dataclass(frozen=True)
class Options:
    app: str = ""
    build: str = ""
    workers: int | None = None
    ray: str | None = None


class _CaptureTask(Protocol):
    @property
    def capture(self) -> Capture: ...


def cost_of(tasks: Sequence[_CaptureTask]) -> int:
    """An estimate in milliseconds. A job that runs OCR costs as much as a bare screenshot."""
    kinds = ((bool(t.capture.screenshot), bool(t.capture.hierarchy) and not _runs_ocr(t)) for t in tasks)
    return sum(_COST.get(kind, 0) for kind in kinds)


def start_loading(jobs: list[Job], images: ImageFolder | None, options: Options) -> Iterator[Loaded | str]:
    """Each job's result, in order. Where this machine's other cores are worth their start, they set to work at once."""
    if not options.ray:
        return map_captures(partial(load_all, images, options.app), jobs, options.workers)
    chunks = (list(map(with_files, chunk)) for chunk in _split_chunks(jobs))  # its machines share no disk with this one
    results = ordered_map(partial(load_all, None, options.app), chunks, options.workers, ray=options.ray)
    return chain.from_iterable(results)


def map_captures[Task: _CaptureTask, Result](
    process_chunk: Callable[[list[Task]], list[Result]], tasks: list[Task], workers: int | None
) -> Iterator[Result]:
    """Each task's result, in order. With `workers` of None, it uses every core if the tasks are worth that."""
    workers = workers or (None if cost_of(tasks) > _COST_OF_WORKERS else 1)
    return chain.from_iterable(ordered_map(process_chunk, _split_chunks(tasks), workers if tasks else 1))


def _split_chunks[Task: _CaptureTask](tasks: list[Task]) -> Iterator[list[Task]]:
    size = max(1, len(tasks) * _COST_OF_A_CHUNK // max(cost_of(tasks), 1))
    return (tasks[start : start + size] for start in range(0, len(tasks), size))


def _runs_ocr(task: _CaptureTask) -> bool:
    return isinstance(task, Job) and task.runs_ocr
