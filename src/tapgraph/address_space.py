"""Runs within a limit on virtual memory (`ulimit -v`), of which native libraries reserve far more than they use."""

import os
import sys

_BASE_RESERVATION_BYTES = 8 * 2**30
_RESERVATION_BYTES_PER_CORE = 2**29  # thread stacks, malloc arenas and BLAS buffers, over all thread pools
_MALLOC_ARENA_COUNT = 2  # glibc reserves 64 MB for each arena, and creates up to eight for each core
_M_ARENA_MAX = -8  # the parameter number of glibc's mallopt
_ENVIRONMENT_DEFAULTS = {
    "OMP_NUM_THREADS": "1",  # also read by OpenBLAS, Arrow and our OCR
    "OPENCV_FOR_THREADS_NUM": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # the default, mimalloc, reserves 1 GB
    "MALLOC_ARENA_MAX": str(_MALLOC_ARENA_COUNT),
}
_ALLOCATION_FAILURES = (
    "bad_alloc",
    "failed to map segment",
    "can't start new thread",
    "cannot allocate memory",
    "failed to allocate",
    "unable to allocate",
    "resource temporarily unavailable",  # EAGAIN from pthread_create
    "mmap for size",
    "maximum database size",
)


def get_address_space_limit() -> int | None:
    """Return the process's limit in bytes, or None if it has none."""
    if sys.platform != "linux":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def is_address_space_constrained() -> bool:
    """Whether the limit is too low for the libraries to start a thread for each core."""
    limit = get_address_space_limit()
    return limit is not None and limit < _BASE_RESERVATION_BYTES + _RESERVATION_BYTES_PER_CORE * (os.cpu_count() or 1)


def configure_native_libraries() -> None:
    """If constrained, shrink the reservations of this process and its children. Call it before NumPy is imported."""
    if not is_address_space_constrained():
        return
    import ctypes

    # glibc reads its variable only when a process starts.
    if "MALLOC_ARENA_MAX" not in os.environ and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, _MALLOC_ARENA_COUNT)
    for name, value in _ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)


def explain_allocation_failure(error: BaseException) -> str | None:
    """Return a one-line message if the process has a limit and `error` is a failure to allocate, or else None."""
    limit, message = get_address_space_limit(), str(error).lower()
    if limit is None or not (isinstance(error, MemoryError) or any(text in message for text in _ALLOCATION_FAILURES)):
        return None
    return f"the virtual memory limit of {limit // 2**20:,} MB is too low for this command; raise it with `ulimit -v`"
