"""An ingest: read, load, cluster and store, in atomic writes of whole batches."""

import gc
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.graph.store import Store
from tapgraph.graph.view import View
from tapgraph.ingest.additions import Additions, additions
from tapgraph.ingest.batches import Batch, hash_run_keys, load_batches
from tapgraph.ingest.forgetting import can_sweep, delete_unused_images, is_unswept, sweep
from tapgraph.ingest.readers import read_all_recordings
from tapgraph.ingest.recording import Recording, Skip
from tapgraph.ingest.report import IngestReport
from tapgraph.ingest.spreading import Options
from tapgraph.ingest.stored_secrets import redact_graph
from tapgraph.ingest.storing import store_batch
from tapgraph.progress import Progress
from tapgraph.scratch import scratch_folder
from tapgraph.workers import on_ray


def ingest(
    store: Store,
    paths: Sequence[StrPath],
    options: Options,
    *,
    format: str | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> IngestReport:
    with store.reading():  # a graph that cannot be reached fails now, not after the recording is read
        pass
    report = IngestReport()
    with scratch_folder() as scratch, _collecting_seldom(), ExitStack() as held:
        if options.ray:
            held.enter_context(on_ray(options.ray))
        # Every path is read before anything is stored, so a mistyped one leaves the graph as it was.
        recordings = read_all_recordings([Path(path) for path in paths], scratch, format, options.workers)
        report.skips = [skip for recording in recordings for skip in recording.skips]
        if strict:
            _refuse(report.skips)
            for batch in held.enter_context(closing(load_batches(recordings, None, options, _half(progress, 0)))):
                _refuse(batch.skips)
            progress = _half(progress, 1)
        if recordings:
            redact_graph(store, recordings[0].distinctive_secrets, _group_own_secrets(recordings))
        writer = _Writer(store, report)
        writer.store_all(held.enter_context(closing(load_batches(recordings, store.images, options, progress))))
    if not writer.usable_screens:
        cause = f" ({_described(report.skips[0])})" if report.skips else ""
        raise InputError(f"no screen in {', '.join(map(str, paths))} can be read{cause}; check the recording")
    return report


class _Writer:
    def __init__(self, store: Store, report: IngestReport) -> None:
        self._store, self._report = store, report
        self._run_ids: dict[int, str] = {}
        self.usable_screens = 0
        self._unmasked_secrets = defaultdict[str, frozenset[str]](frozenset)
        self._has_unused_images = False

    def store_all(self, batches: Iterator[Batch]) -> None:
        for batch in batches:
            with self._store.reading() as view:
                new, compared_at = additions(view, batch, self._run_ids), view.revision
                unswept = is_unswept(view) and can_sweep(view)
            if new:
                with self._store.writing() as view:
                    if compared_at is None or view.revision != (compared_at[0], compared_at[1] + 1):
                        new = additions(view, batch, self._run_ids)  # another writer may have come between
                    new = self._fill_write(view, batch, new, batches)
            else:
                self._count(batch, new)
            if new.removes_secrets or unswept:
                sweep(self._store)
        redact_graph(self._store, frozenset(), self._unmasked_secrets)
        if self._has_unused_images:
            delete_unused_images(self._store)

    def _fill_write(self, view: View, batch: Batch, new: Additions, following: Iterator[Batch]) -> Additions:
        """Stores the batch, and as many of the following as the engine likes in a write. Gives the last one's news."""
        until = time.monotonic() + view.engine.seconds_a_write
        while True:
            if new:
                store_batch(view, batch, self._report, new)
            self._count(batch, new)
            if time.monotonic() >= until or new.removes_secrets or not batch.is_followed_soon:
                return new
            view.caches.clear()
            batch = next(following)
            new = additions(view, batch, self._run_ids)

    def _count(self, batch: Batch, new: Additions) -> None:
        self._run_ids = new.run_ids
        self.usable_screens += len(batch.screens)
        has_images = bool(batch.screenshots or batch.screenshot_jobs)
        self._has_unused_images |= has_images and (new.has_unused_images or batch.has_reloaded_screens)
        for start_key, secrets in new.unmasked_secrets.items():
            self._unmasked_secrets[start_key] |= secrets
        self._report.skips += batch.skips
        self._report.known_steps += new.known_steps + len(new.revised)
        self._report.updated_steps += len(new.revised)
        self._report.updated_runs += new.edited_run_count


def _group_own_secrets(recordings: list[Recording]) -> dict[str, frozenset[str]]:
    """Returns, by start key, the secrets of each run that has any."""
    secrets: dict[str, frozenset[str]] = {}
    for run in (run for recording in recordings for run in recording.runs if run.secrets):
        for key in hash_run_keys(run):
            if secrets.setdefault(key, run.secrets) is not run.secrets:  # runs share one set, which a union would copy
                secrets[key] |= run.secrets
    return secrets


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """An ingest holds millions of objects and makes no cycles, so the collector's passes would cost it a tenth."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _half(progress: Progress | None, number: int) -> Progress | None:
    """Progress through one of two passes."""
    return progress and (lambda done, total: progress(number * total + done, 2 * total))


def _refuse(skips: list[Skip]) -> None:
    if skips:
        raise InputError(f"{_described(skips[0])}; nothing was stored: mend it, or leave out --strict to skip it")


def _described(skip: Skip) -> str:
    return f"{skip.file}: {skip.reason}" + (f": {skip.detail}" if skip.detail else "")
