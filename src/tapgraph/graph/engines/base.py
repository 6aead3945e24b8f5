"""What the store needs of a database."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec import Struct

from tapgraph.errors import GraphError
from tapgraph.graph.schema import FORMAT, MetaNode

Row = dict[str, Any]
Link = tuple[str, str] | tuple[str, str, Struct]  # the ids of both ends, and the relationship's properties
Revision = tuple[str, int]

META_ID = "tapgraph"
META_COLUMNS = "m.format AS format, m.token AS token, m.revision AS revision"
READ_META = f"MATCH (m:Meta) RETURN {META_COLUMNS}"
RAISE_REVISION = "MATCH (m:Meta) SET m.revision = m.revision + 1"


class Engine(ABC):
    """One thread at a time uses an engine: the store sees to that."""

    name: str  # for messages; it holds no password
    images: Path
    has_external_images = False  # a setting names their directory, so it may be the wrong one
    stored_format = FORMAT  # that of the graph, when its revision was last read
    seconds_a_write = 0.0  # for this long, an ingest adds further batches to a write

    @abstractmethod
    def reading(self) -> AbstractContextManager[Revision | None]:
        """Allows `rows`, and gives the graph's revision, or None if nothing was ever stored here.

        All of the block's queries see that one revision.
        """

    @abstractmethod
    def writing(self) -> AbstractContextManager[Revision]:
        """One atomic write that excludes all other writers. It gives the revision that it creates.

        A graph of an older format has the current tables and indexes inside the block, but its rows are unchanged.
        """

    @abstractmethod
    def prepare(self) -> None:
        """Settles `images`, and creates the private directory that holds it, before a write."""

    @abstractmethod
    def erase_deleted(self) -> None:
        """Removes deleted rows from the database's files, where that is in our hands."""

    @abstractmethod
    def rows(self, query: str, **parameters: Any) -> list[Row]:
        """Runs one of our own queries."""

    @abstractmethod
    def add_nodes(self, label: str, nodes: Sequence[Struct]) -> None: ...

    @abstractmethod
    def add_edges(self, kind: str, links: Sequence[Link]) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def _revision(self, query: str = READ_META) -> Revision | None:
        for meta in self.rows(query):
            if meta["format"] > FORMAT:
                raise GraphError(
                    f"the graph at {self.name} has format {meta['format']}, and this tapgraph reads format {FORMAT}; "
                    "upgrade tapgraph"
                )
            self.stored_format = meta["format"]
            return meta["token"], meta["revision"]
        self.stored_format = FORMAT
        return None

    def _raise_revision(self) -> Revision:
        self.rows(RAISE_REVISION)
        if revision := self._revision():
            return revision
        raise GraphError(f"the graph at {self.name} was removed during the write; run the command again")


def new_meta() -> MetaNode:
    return MetaNode(META_ID, FORMAT, uuid.uuid4().hex, revision=0, sequence=0)
