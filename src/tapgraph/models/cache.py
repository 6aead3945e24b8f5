"""What models computed, kept on disk by a digest of their input. A cache that cannot be used is no error."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tapgraph.files import cache_folder

_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB)"


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()


def identity(name_or_folder: str) -> str:
    """What tells one model from another. A folder is another model once its files change."""
    folder = Path(name_or_folder)
    if not folder.is_dir():
        return name_or_folder
    files = sorted((str(path), path.stat()) for path in folder.resolve().rglob("*") if path.is_file())
    return key_of([(name, status.st_size, status.st_mtime_ns) for name, status in files]).hex()


def cache_files() -> Iterator[Path]:
    return _folder().glob("*.sqlite*")


def _folder() -> Path:
    return cache_folder() / "models"


class DiskCache:
    """Threads and processes may share it. Past `most` entries, the oldest go."""

    def __init__(self, name: str, most: int) -> None:
        self._path = _folder() / f"{name}.sqlite"
        self._most = most

    def computed[Item](
        self, items: Mapping[bytes, Item], compute: Callable[[list[Item]], Iterable[bytes]], at_once: int
    ) -> dict[bytes, bytes]:
        """The value of each item, by its key. Those that are not kept are computed, and kept a batch at a time."""
        known = self.get(items) if items else {}
        new = [key for key in items if key not in known]
        for start in range(0, len(new), at_once):
            keys = new[start : start + at_once]
            self.put(batch := dict(zip(keys, compute([items[key] for key in keys]), strict=True)))
            known |= batch
        return known

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            query = "SELECT key, value FROM entries WHERE key = ?"
            return dict(row for key in keys for row in database.execute(query, (key,)))
        return {}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())
            database.execute("DELETE FROM entries WHERE rowid <= (SELECT max(rowid) FROM entries) - ?", (self._most,))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it derives from private screens
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute(_TABLE)
            yield database
