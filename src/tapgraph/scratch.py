"""Temporary folders that do not pile up when their process is killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import portalocker

from tapgraph.file_lock import acquire_exclusive_lock

_PREFIX, _LOCK = "tapgraph-", ".in-use"
_AT_ONCE = portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder, which is removed at the end. Those that killed processes left are removed first."""
    _sweep()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, Path(name, _LOCK).open("wb", buffering=0) as lock:
        acquire_exclusive_lock(lock)
        lock.write(b"1")  # until now, a sweep must not take the free lock for a dead process's
        (folder := Path(name, "files")).mkdir()
        yield folder


def _sweep() -> None:
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError, portalocker.LockException):
            if path.stat().st_size:
                with path.open("rb") as lock:
                    portalocker.lock(lock, _AT_ONCE)
                shutil.rmtree(path.parent)
