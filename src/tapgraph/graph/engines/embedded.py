"""LadybugDB, in this process, in a folder.

The graph's file never changes: a write goes to a copy, which then takes its place. LadybugDB's own log would not do,
since it holds a transaction's SET and DELETE but not its COPY, and after a kill it replays just that half.
Readers need no lock and no recovery, and keep the file that they opened until their block ends.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import ladybug
import msgspec
from msgspec import Struct

from tapgraph.address_space import explain_allocation_failure
from tapgraph.errors import GraphError
from tapgraph.file_lock import acquire_exclusive_lock
from tapgraph.files import make_private_directory
from tapgraph.graph.engines.base import Engine, Link, Revision, Row, new_meta
from tapgraph.graph.engines.ladybug_database import get_cache_bytes, open_database
from tapgraph.graph.images import NO_ROOM, disk_is_full
from tapgraph.graph.schema import EDGES, FORMAT, NODES
from tapgraph.graph.tables import copy_tables

_COLUMN_TYPES: dict[object, str] = {int: "INT64", int | None: "INT64", bool: "BOOLEAN", list[str]: "STRING[]"}
_VERSION_MISMATCH = re.compile(r"Database file version: (\d+), Current build storage version: (\d+)")
_RESERVE_BYTES = 2**18
_PAGE_BYTES, _TOLERATED_FREE_BYTES = 4096, 2**26
_MAX_UNCOMMITTED_BYTES = 160 * 2**20  # what COPY has loaded stays in the cache until its commit, at twice this size


class EmbeddedEngine(Engine):
    seconds_a_write = 60.0  # each write costs a copy of the file, so few large ones are best

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self._folder = folder.absolute()
        self.images = self._folder / "images"
        self.file, self._draft_file = self._folder / "graph.lbug", self._folder / "draft.lbug"
        self._reserve = self._folder / "draft.lbug.reserve"
        self._connection: ladybug.Connection | None = None
        self._stamp: tuple[int, ...] | None = None  # of the file that is open for reading
        self._opened_at: Revision | None = None
        self._uncommitted = 0

    @contextmanager
    def reading(self) -> Iterator[Revision | None]:
        with self._explained("read"):
            while (stamp := self._current_stamp()) != self._stamp:
                self.close()
                self.stored_format = FORMAT
                if stamp:
                    self._open(self.file, read_only=True)
                    self._opened_at, self._stamp = self._revision(), stamp
        yield self._opened_at

    @contextmanager
    def writing(self) -> Iterator[Revision]:
        with self.reading():  # refuses a newer format before anything is touched
            pass
        with self._turn_to_write(), self._draft(rebuilt=self._is_mostly_holes()):
            revision = self._raise_revision()
            if self.stored_format < FORMAT:
                self._update_tables()
            yield revision

    def prepare(self) -> None:
        with self._explained("write"):
            make_private_directory(self._folder)

    def erase_deleted(self) -> None:
        with self._turn_to_write(), self._draft(rebuilt=True):
            pass

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        return self._run(query, parameters)

    def add_nodes(self, label: str, nodes: Sequence[Struct]) -> None:
        if nodes:
            self._copy(label, {}, NODES[label], nodes)

    def add_edges(self, kind: str, links: Sequence[Link]) -> None:
        if links:
            sources, targets, *properties = zip(*links, strict=True)
            self._copy(kind, {"from": sources, "to": targets}, EDGES[kind][2], properties[0] if properties else ())

    def close(self) -> None:
        connection, self._connection, self._stamp, self._opened_at = self._connection, None, None, None
        if connection is not None:
            connection.close()
            connection.database.close()

    def _copy(self, table: str, ends: dict[str, Any], record: type[Struct] | None, records: Sequence[Any]) -> None:
        import pyarrow

        types = {
            "STRING": pyarrow.string(),
            "INT64": pyarrow.int64(),
            "BOOLEAN": pyarrow.bool_(),
            "STRING[]": pyarrow.list_(pyarrow.string()),
        }
        columns = {name: pyarrow.array(ids, pyarrow.string()) for name, ids in ends.items()}
        for name, kind in _columns(record).items():
            columns[name] = pyarrow.array([getattr(item, name) for item in records], types[kind])
        loaded = pyarrow.table(columns)
        # The write stays atomic, since nobody else sees the draft.
        if self._uncommitted > min(_MAX_UNCOMMITTED_BYTES, get_cache_bytes() // 6):
            self._commit()
            self._begin()
        self._run(f"COPY `{table}` FROM $records", {"records": loaded}, once=True)
        self._uncommitted += loaded.nbytes

    def _run(self, query: str, parameters: Row, *, once: bool = False) -> list[Row]:
        """The connection keeps each statement that it prepares itself, and with a COPY all the rows and buffers."""
        if self._connection is None:
            raise GraphError(f"the graph at {self.name} is closed")
        try:
            statement = ladybug.PreparedStatement(self._connection, query, parameters) if once else query
            result = self._connection.execute(statement, parameters)
            assert isinstance(result, ladybug.QueryResult)
            with result:
                names = result.get_column_names()
                return [dict(zip(names, values, strict=True)) for values in result.get_all()]
        except RuntimeError as error:
            raise self._failure(error) from error

    def _begin(self) -> None:
        # LadybugDB ends the process if it finds no room at all for its log.
        self._reserve.write_bytes(bytes(_RESERVE_BYTES))
        self._open(self._draft_file, read_only=False)
        self.rows("BEGIN TRANSACTION")

    def _commit(self) -> None:
        self._reserve.unlink()
        self.rows("COMMIT")
        self.rows("CHECKPOINT")
        self.close()

    def _open(self, file: Path, *, read_only: bool) -> None:
        self.close()
        # A checkpoint holds the columns that it rewrites in the cache.
        cache_bytes = get_cache_bytes(min_bytes=file.stat().st_size if file.exists() else 0)
        try:
            database = open_database(file, read_only=read_only, cache_bytes=cache_bytes)
        except RuntimeError as error:
            raise self._failure(error) from error
        self._connection, self._uncommitted = ladybug.Connection(database), 0

    def _is_mostly_holes(self) -> bool:
        """Each write moves the columns that it adds to, and a column that has grown fits none of the holes."""
        with self.reading() as revision:
            if revision is None or self.stored_format < FORMAT:  # only a migrated graph's rows can be copied
                return False
            free = _PAGE_BYTES * sum(row["num_pages"] for row in self.rows("CALL fsm_info() RETURN num_pages"))
        return free > max(self.file.stat().st_size / 2, _TOLERATED_FREE_BYTES)

    def _current_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.file.stat()
        except FileNotFoundError, NotADirectoryError:
            if self._folder.is_file():
                raise GraphError(f"{self.name} is a file; a graph is a folder, or a bolt:// address") from None
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        with self._explained("write"):
            make_private_directory(self._folder)
            with (self._folder / "lock").open("ab") as lock:
                acquire_exclusive_lock(lock)
                yield

    @contextmanager
    def _draft(self, *, rebuilt: bool) -> Iterator[None]:
        """Opens a copy of the graph's file, or of only its rows, which takes its place if the block succeeds."""
        draft = self._draft_file
        try:
            self._remove_drafts()
            if self.file.exists() and not rebuilt:
                shutil.copy(self.file, draft)
            else:
                self._build_draft()
            self._begin()
            yield
            self._commit()
            if self.file.exists():
                shutil.copymode(self.file, draft)
            _flush(draft)
            draft.replace(self.file)
            _flush(self._folder)
        finally:
            self._reserve.unlink(missing_ok=True)
            self.close()
            self._remove_drafts()

    def _build_draft(self) -> None:
        self._begin()
        self._create_tables()
        with closing(EmbeddedEngine(self._folder)) as old, old.reading() as revision:
            if revision:
                copy_tables(old, self)
            else:
                self.add_nodes("Meta", [new_meta()])
        self._commit()

    def _create_tables(self) -> None:
        for label, node in NODES.items():
            self.rows(f"CREATE NODE TABLE IF NOT EXISTS `{label}`({', '.join(_declared(node))}, PRIMARY KEY(id))")
        for kind, (source, target, edge) in EDGES.items():
            declarations = ", ".join([f"FROM `{source}` TO `{target}`", *_declared(edge)])
            self.rows(f"CREATE REL TABLE IF NOT EXISTS `{kind}`({declarations})")

    def _update_tables(self) -> None:
        """Adds the tables and columns that an older format lacks."""
        self._create_tables()
        for table, record in (NODES | {kind: edge for kind, (*_, edge) in EDGES.items()}).items():
            for declaration in _declared(record):
                self.rows(f"ALTER TABLE `{table}` ADD IF NOT EXISTS {declaration}")
        self._commit()
        self._begin()

    def _remove_drafts(self) -> None:
        for leftover in self._folder.glob("draft.lbug*"):
            leftover.unlink()

    def _failure(self, error: RuntimeError) -> GraphError:
        cause = " ".join(str(error).split())
        if "Cannot write to file" in cause or "No space left" in cause:  # a short write comes with no reason
            return disk_is_full(self.name)
        if (versions := _VERSION_MISMATCH.search(cause)) and int(versions[1]) > int(versions[2]):
            return GraphError(
                f"a newer LadybugDB wrote the graph at {self.name} (storage version {versions[1]}, and this one reads "
                f"up to {versions[2]}); upgrade tapgraph and the ladybug package"
            )
        if message := explain_allocation_failure(error):
            return GraphError(f"{message}, or keep the graph on Neo4j")
        return GraphError(f"the graph at {self.name} failed: {cause[:300]}")

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            if error.errno in NO_ROOM:
                raise disk_is_full(self.name) from None
            raise GraphError(f"cannot {verb} the graph at {self.name}: {error.strerror}; check that folder") from error


def _flush(path: Path) -> None:
    """So that a power cut cannot leave the new name on a file that is not yet on the disk."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _columns(record: type[Struct] | None) -> dict[str, str]:
    fields = msgspec.structs.fields(record) if record else ()
    return {field.name: _COLUMN_TYPES.get(field.type, "STRING") for field in fields}


def _declared(record: type[Struct] | None) -> list[str]:
    return [f"`{name}` {kind}" for name, kind in _columns(record).items()]
