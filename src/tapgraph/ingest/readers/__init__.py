"""Finds recordings in a file, a folder or a zip, and reads each with the reader for its format."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from tapgraph.errors import InputError, did_you_mean
from tapgraph.ingest.readers import agentnet, aitw, android_control, appagent, cmgui, droidbot, jsonl, openmobile, rico
from tapgraph.ingest.readers.archive import unpack
from tapgraph.ingest.readers.batch_files import drop_batch_files
from tapgraph.ingest.readers.episodes import skip_for, told_apart
from tapgraph.ingest.readers.folder import IMAGE_SUFFIXES, Folder, Unreadable
from tapgraph.ingest.recording import RecordedRun, Recording, Skip
from tapgraph.ingest.secrets import mask_recordings
from tapgraph.limits import MAX_FOLDER_DEPTH

__all__ = ["FORMATS", "read_all_recordings", "read_recordings"]


class _FolderReader(Protocol):
    @property
    def NAME(self) -> str: ...
    @property
    def PARTS(self) -> tuple[str, ...]: ...  # the folders that belong to the recording
    def holds(self, folder: Folder) -> bool: ...
    def read(self, folder: Folder) -> Iterator[Recording]: ...


class _FileReader(Protocol):
    @property
    def NAME(self) -> str: ...
    def matches(self, name: str, head: bytes) -> bool: ...
    def read(self, folder: Folder, name: str) -> Iterator[Recording]: ...


_FOLDER_READERS: tuple[_FolderReader, ...] = (droidbot, rico, appagent)
_FILE_READERS: tuple[_FileReader, ...] = (*aitw.READERS, cmgui, agentnet, openmobile, android_control, jsonl)
FORMATS = tuple(sorted({reader.NAME for reader in _FOLDER_READERS} | {reader.NAME for reader in _FILE_READERS}))
_HEAD_BYTES = 2**16
_GATHERED_STEPS = 9000  # short episodes go out together, since each recording costs the ingest a write


def read_recordings(path: Path, scratch: Path, format: str | None = None) -> Iterator[Recording]:
    """Every recording at a path. They may name files under `scratch`, so keep that until the screens are loaded."""
    return _gather(_read_paths([path], scratch, format, None))


def read_all_recordings(
    paths: Sequence[Path], scratch: Path, format: str | None, workers: int | None
) -> list[Recording]:
    """Every recording at `paths`, the longest first, in an order that does not depend on that of the paths."""
    return list(_gather(sorted(_read_paths(paths, scratch, format, workers), key=_compute_sort_key)))


def _compute_sort_key(recording: Recording) -> tuple[object, ...]:
    steps = [step for run in recording.runs for step in run.steps]
    first_file = steps[0].file if steps else "".join(skip.file for skip in recording.skips[:1])
    return -len(steps), [run.start_key or run.key for run in recording.runs], -len(recording.loose), first_file


def _read_paths(paths: Sequence[Path], scratch: Path, format: str | None, workers: int | None) -> list[Recording]:
    """Raises InputError if a path holds nothing that can be read."""
    format = format.strip().lower() if format else None
    if format and format not in FORMATS:
        hint = did_you_mean(format, FORMATS) or f"; use one of {', '.join(FORMATS)}"
        raise InputError(f"unknown format {format!r}{hint}")
    found = [(index, each) for index, path in enumerate(paths) for each in _Search(scratch, format).at(path)]
    recordings = [recording for _, recording in found]
    recordings = mask_recordings(recordings if format else drop_batch_files(recordings), workers)
    recordings_by_path: list[list[Recording]] = [[] for _ in paths]
    for (index, _), recording in zip(found, recordings, strict=True):
        recordings_by_path[index].append(recording)
    for path, own in zip(paths, recordings_by_path, strict=True):
        if not any(recording.runs or recording.loose for recording in own):
            raise InputError(_nothing_found(path, format, [skip for recording in own for skip in recording.skips]))
        seen = dict[str, RecordedRun]()
        for recording in own:
            recording.runs = [told_apart(run, seen) for run in recording.runs]
    return recordings


def _gather(recordings: list[Recording]) -> Iterator[Recording]:
    gathered, size = Recording(), 0
    for recording in recordings:
        gathered.runs += recording.runs
        gathered.loose += recording.loose
        gathered.skips += recording.skips
        if recording.secrets is not gathered.secrets and (recording.loose or not gathered.secrets):
            gathered.secrets = gathered.secrets | recording.secrets if gathered.secrets else recording.secrets
        gathered.distinctive_secrets = recording.distinctive_secrets
        gathered.ocr_captures |= recording.ocr_captures
        size += sum(len(run.steps) for run in recording.runs) + len(recording.loose)
        if size >= _GATHERED_STEPS:
            yield gathered
            gathered, size = Recording(), 0
    if size or gathered.skips:
        yield gathered


def _nothing_found(path: Path, format: str | None, skips: list[Skip]) -> str:
    if skips:
        cause = ": ".join(filter(None, (skips[0].file, skips[0].reason, skips[0].detail)))
        return f"nothing in {path} can be read: {cause}" + (f" (and {len(skips) - 1:,} more)" if skips[1:] else "")
    if format:
        return f"no {format} recording in {path}; check the path, or leave out --format"
    return f"no recording in {path}; give a folder, a zip or a file in one of these formats: {', '.join(FORMATS)}"


class _Search:
    def __init__(self, scratch: Path, format: str | None) -> None:
        self._scratch, self._format = scratch, format
        self._folder_readers = [reader for reader in _FOLDER_READERS if format in (None, reader.NAME)]
        self._file_readers = [reader for reader in _FILE_READERS if format in (None, reader.NAME)]

    def at(self, path: Path) -> Iterator[Recording]:
        try:
            real = path.resolve(strict=True)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}; check the path") from None
        if real.is_dir():
            return self._guarded(str(path), self._in_folder(real, str(path), 0, zipped=False))
        return self._guarded(str(path), self._named_file(real, str(path.parent)))

    def _guarded(self, label: str, recordings: Iterator[Recording]) -> Iterator[Recording]:
        try:
            yield from recordings
        except InputError as error:
            yield Recording(skips=[skip_for(label, error)])

    def _named_file(self, path: Path, parent: str) -> Iterator[Recording]:
        folder = Folder(path.parent, parent, self._scratch)
        if self._format and self._file_readers and path.suffix.lower() != ".zip":
            yield from self._file_readers[0].read(folder, path.name)
        elif path.name in folder.files:
            yield from self._in_file(folder, path.name, 0, zipped=False)

    def _in_folder(self, path: Path, label: str, depth: int, *, zipped: bool) -> Iterator[Recording]:
        if depth > MAX_FOLDER_DEPTH:
            raise Unreadable("folder is nested too deeply", f"the limit is {MAX_FOLDER_DEPTH} levels")
        folder = Folder(path, label, self._scratch)
        below = folder.folders - folder.links
        if folder.links_out:
            reason = "file is outside the recording's folder"
            yield Recording(
                skips=[Skip(folder.name_of(name), reason, "it is a link") for name in sorted(folder.links_out)]
            )
        if reader := next((reader for reader in self._folder_readers if reader.holds(folder)), None):
            yield from self._guarded(label, reader.read(folder))
            below -= set(reader.PARTS)
        # A list of steps comes first, so that the many files that it names need not be opened to see what they are.
        for name in sorted(folder.files - folder.links, key=lambda name: (not name.endswith(".jsonl"), name)):
            if name not in folder.claimed and not name.lower().endswith((*IMAGE_SUFFIXES, ".xml")):
                yield from self._guarded(folder.name_of(name), self._in_file(folder, name, depth, zipped=zipped))
        for name in sorted(name for name in below if not name.startswith(".")):
            inner = self._in_folder(path / name, folder.name_of(name), depth + 1, zipped=zipped)
            yield from self._guarded(folder.name_of(name), inner)

    def _in_file(self, folder: Folder, name: str, depth: int, *, zipped: bool) -> Iterator[Recording]:
        if name.lower().endswith(".zip"):
            if zipped:
                raise Unreadable("zip inside a zip", "unpack the outer one first")
            to = folder.new_scratch()
            yield Recording(skips=unpack(folder.path / name, folder.name_of(name), to))
            yield from self._in_folder(to, folder.name_of(name), depth + 1, zipped=True)
            return
        try:
            with (folder.path / name).open("rb") as file:
                head = file.read(_HEAD_BYTES)
        except OSError as error:
            raise Unreadable("file cannot be read", error.strerror or "") from None
        if reader := next((reader for reader in self._file_readers if reader.matches(name.lower(), head)), None):
            yield from reader.read(folder, name)
