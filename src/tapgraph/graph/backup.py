"""Backup and restore, through one file that is the same for both engines."""

import os
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec

from tapgraph.errors import GraphError, InputError
from tapgraph.graph import cypher, integrity, upkeep_cypher
from tapgraph.graph.archive import ArchiveWriter, DamagedBackup, members
from tapgraph.graph.images import DIGEST
from tapgraph.graph.migrations import migrate_rows
from tapgraph.graph.schema import EDGES, FORMAT, NODES, unpack_elements
from tapgraph.graph.store import Store
from tapgraph.graph.tables import edge_parts, node_parts
from tapgraph.graph.view import View
from tapgraph.limits import MAX_ELEMENTS, MAX_FILE_BYTES
from tapgraph.screen.screenshot import Screenshot

_MANIFEST = "tapgraph-backup.json"
_LABELS = [label for label in NODES if label != "Meta"]  # the graph that is restored into keeps its own
_MEMBER = re.compile(r"images/(?P<digest>[0-9a-f]{32})|(?:nodes/(?P<label>\w+)|edges/(?P<kind>\w+))\.\d+\.jsonl")
_BYTES_A_MEMBER = 16 * 2**20
_LINES_A_MEMBER = 50_000


class _Format(msgspec.Struct):
    format: int


class _Manifest(_Format):
    sequence: Annotated[int, msgspec.Meta(ge=0, le=2**62)] = 0


def backup(store: Store, path: Path, *, overwrite: bool = False) -> dict[str, int]:
    if path.exists() and not (overwrite and path.is_file()):
        raise InputError(f"{path} exists already; name a new file" + (", or add --overwrite" if path.is_file() else ""))
    with store.reading() as view:
        view.require_content()
        if faults := integrity.faults(view):
            raise GraphError(f"a backup of this graph could not be restored: {faults[0]}")
        try:
            # Only its owner can read a temporary file, which suits a backup too.
            handle, partial = tempfile.mkstemp(".partial", f".{path.name[:100]}.", path.parent)
            try:
                with os.fdopen(handle, "wb") as file:
                    images = _write(view, ArchiveWriter(file))
                    file.flush()
                    os.fsync(file.fileno())
                Path(partial).replace(path)
            finally:
                Path(partial).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}; check that folder") from None
        return view.counts() | {"images": images}


def restore(store: Store, path: Path) -> dict[str, int]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    with file:
        return _restore(store, file)


def _write(view: View, archive: ArchiveWriter) -> int:
    archive.add(_MANIFEST, msgspec.json.encode(_Manifest(FORMAT, view.rows(cypher.SEQUENCE)[0]["sequence"])))
    for label in _LABELS:
        _write_table(archive, f"nodes/{label}", node_parts(view.engine, label))
    for kind in EDGES:
        _write_table(archive, f"edges/{kind}", edge_parts(view.engine, kind))
    digests = sorted(row["digest"] for row in view.rows(upkeep_cypher.SCREENSHOTS))
    for digest in digests:
        if Screenshot.load(data := view.images.get(digest).data).digest != digest:
            raise GraphError(f"{view.images.path(digest)} is damaged; delete it and ingest its recording again")
        archive.add(f"images/{digest}", data)
    archive.seal()
    return len(digests)


def _write_table(archive: ArchiveWriter, name: str, parts: Iterable[list[Any]]) -> None:
    numbers, lines, size = count(), list[bytes](), 0
    for line in (msgspec.json.encode(row) + b"\n" for part in parts for row in part):
        if len(line) > MAX_FILE_BYTES:
            raise GraphError(
                f"a row of {name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB; forget its run"
            )
        if lines and (size + len(line) > _BYTES_A_MEMBER or len(lines) == _LINES_A_MEMBER):
            archive.add(f"{name}.{next(numbers)}.jsonl", b"".join(lines))
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    if lines:
        archive.add(f"{name}.{next(numbers)}.jsonl", b"".join(lines))


def _restore(store: Store, file: BinaryIO) -> dict[str, int]:
    contents = members(file)
    manifest = _manifest(*next(contents, ("", b"")))
    with store.reading() as view:
        _require_empty(view)
    with store.writing() as view:
        _require_empty(view)
        loader = _Loader(view)
        try:
            for name, data in contents:
                loader.add(name, data)
            loader.finish(manifest)
        except BaseException:  # a server's own errors are not yet ours here
            for path in loader.images_written:
                with suppress(OSError):
                    path.unlink()
            raise
        return view.counts() | {"images": len(loader.images)}


def _manifest(name: str, data: bytes) -> _Manifest:
    if name != _MANIFEST:
        raise DamagedBackup("it does not start as a backup does")
    try:
        # The format is read alone first, since a newer one may differ in all else.
        if (found := msgspec.json.decode(data, type=_Format).format) > FORMAT:
            raise InputError(
                f"the backup has format {found}, and this tapgraph reads format {FORMAT}; upgrade tapgraph"
            )
        return msgspec.json.decode(data, type=_Manifest)
    except msgspec.DecodeError, ValueError, RecursionError:
        raise DamagedBackup(f"{_MANIFEST} cannot be read") from None


def _require_empty(view: View) -> None:
    if any(view.rows(f"MATCH (n:{label}) RETURN n.id AS id LIMIT 1") for label in _LABELS):
        raise GraphError(
            f"the graph at {view.engine.name} is not empty; restore into a new folder or an empty database"
        )


class _Loader:
    """Checks each member before it reaches the engine, so that both engines refuse the same files."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._wanted: set[str] = set()
        self.images: set[str] = set()
        self.images_written: list[Path] = []

    def add(self, name: str, data: bytes) -> None:
        member = _MEMBER.fullmatch(name)
        try:
            if member and member["digest"]:
                self._add_image(member["digest"], Screenshot.load(data))
            elif member and member["label"] in _LABELS:
                self._add_nodes(member["label"], list(_rows(data, NODES[member["label"]])))
            elif member and member["kind"] in EDGES:
                self._add_edges(member["kind"], data)
            else:
                raise ValueError("no backup has such a file")
        except (msgspec.DecodeError, ValueError, OverflowError, RecursionError, zlib.error) as error:
            raise DamagedBackup(f"{name!r}: {str(error)[:200]}") from None

    def finish(self, manifest: _Manifest) -> None:
        if missing := self._wanted - self.images:
            raise DamagedBackup(f"it lacks the image {min(missing)}")
        migrate_rows(self._view, manifest.format)
        if faults := integrity.faults(self._view):
            raise DamagedBackup(faults[0].rpartition(";")[0])
        self._view.rows(cypher.SET_SEQUENCE, sequence=manifest.sequence)

    def _add_image(self, digest: str, image: Screenshot) -> None:
        if image.digest != digest or digest not in self._wanted:
            raise ValueError("it is not the image of any screen")
        if not (path := self._view.images.path(digest)).exists():
            self.images_written.append(path)
        self._view.images.put(image)
        self.images.add(digest)

    def _add_nodes(self, label: str, nodes: list[Any]) -> None:
        for node in nodes:
            if node.id in self._ids[label]:
                raise ValueError("it has a node twice")
            self._ids[label].add(node.id)
            if label == "Screen":
                if not 0 < len(unpack_elements(node.elements)) <= MAX_ELEMENTS:
                    raise ValueError("a screen has no elements, or too many")
                if node.screenshot and not DIGEST.fullmatch(node.screenshot):
                    raise ValueError("a screen names an image by something other than its digest")
                self._wanted.update(filter(None, [node.screenshot]))
        self._view.engine.add_nodes(label, nodes)

    def _add_edges(self, kind: str, data: bytes) -> None:
        source, target, record = EDGES[kind]
        shape: Any = tuple
        links = list(_rows(data, shape[str, str, record] if record else tuple[str, str]))
        if any(link[0] not in self._ids[source] or link[1] not in self._ids[target] for link in links):
            raise ValueError("a relationship ends on a missing node")
        self._view.engine.add_edges(kind, links)


def _rows(data: bytes, shape: Any) -> Iterator[Any]:
    if data.count(b"\n") > _LINES_A_MEMBER:
        raise ValueError("it has too many lines")
    return map(msgspec.json.Decoder(shape).decode, filter(None, data.split(b"\n")))
