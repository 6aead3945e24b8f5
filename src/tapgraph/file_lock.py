"""A blocking exclusive file lock that has no timeout on any platform."""

import time
from typing import IO, Any

import portalocker

_RETRY_DELAY_SECONDS = 0.05


def acquire_exclusive_lock(file: IO[Any]) -> None:
    """Block until this process holds the lock on `file`. Closing the file releases it."""
    while True:
        try:
            portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE)
        except portalocker.AlreadyLocked:  # on Windows, a blocking lock times out after ten seconds
            time.sleep(_RETRY_DELAY_SECONDS)
        else:
            return
