"""Opens a LadybugDB file with reservations that fit the process's address space."""

from pathlib import Path

import ladybug

from tapgraph.address_space import get_address_space_limit, is_address_space_constrained

# LadybugDB's defaults reserve 8 TB of address space for each open database, and cache up to 80% of memory.
_MAX_DATABASE_BYTES = 2**37
_MIN_DATABASE_BYTES = 2**23
_DEFAULT_CACHE_BYTES = 2**30
_CONSTRAINED_THREAD_COUNT = 2


def get_cache_bytes(min_bytes: int = 0) -> int:
    """Return the buffer pool's size: at least `min_bytes`, unless that exceeds an eighth of the address space."""
    cache_bytes, limit = max(_DEFAULT_CACHE_BYTES, min_bytes), get_address_space_limit()
    return cache_bytes if limit is None else min(cache_bytes, limit // 8)


def open_database(file: Path, *, read_only: bool, cache_bytes: int) -> ladybug.Database:
    """The database reserves its `max_db_size` and `cache_bytes` of address space. Failures raise `RuntimeError`."""
    return ladybug.Database(
        file,
        read_only=read_only,
        max_db_size=_get_max_database_bytes(file, read_only=read_only),
        buffer_pool_size=cache_bytes,
        max_num_threads=_CONSTRAINED_THREAD_COUNT if is_address_space_constrained() else None,
        # With it, adding one row writes its table's last 131,072 again, and the file never gets that room back.
        compression=False,
    )


def _get_max_database_bytes(file: Path, *, read_only: bool) -> int:
    """Return a power of two: under a limit, one that holds the file, or for a writer up to a third of the limit."""
    if (limit := get_address_space_limit()) is None:
        return _MAX_DATABASE_BYTES
    file_bytes = file.stat().st_size if file.exists() else 0
    growth_limit = 0 if read_only else 1 << ((limit // 3).bit_length() - 1)
    return min(max(1 << file_bytes.bit_length(), growth_limit, _MIN_DATABASE_BYTES), _MAX_DATABASE_BYTES)
