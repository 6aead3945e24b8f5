"""A Neo4j server, whose database may hold other people's data too."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import neo4j
from msgspec import Struct
from msgspec.structs import asdict
from neo4j.exceptions import DriverError, Neo4jError
from platformdirs import user_data_path

from tapgraph.errors import GraphError, InputError
from tapgraph.files import make_private_directory
from tapgraph.graph.engines.base import META_COLUMNS, META_ID, READ_META, Engine, Link, Revision, Row, new_meta
from tapgraph.graph.engines.neo4j_errors import (
    explain_error,
    is_read_only_server,
    is_read_only_user,
    retry_transient_errors,
)
from tapgraph.graph.schema import EDGES, FORMAT, NODES

_LABEL = re.compile(rf":({'|'.join(NODES)})\b")
_LOOKUP = re.compile(r"MATCH \((\w*):(\w+) (\{(id|start_key): [^}]+\}\)(?:[^\s{]|\{[^}]*\})*)")
_EDGE_LOOKUP = re.compile(r"(MATCH \(\w*:Cluster\)-\[t:TRANSITION\]->\(\w*:Cluster\)) (WHERE t\.(id|gesture) = )")
_ROWS_A_QUERY = 5000
# Each index lookup copies the set of nodes that its transaction has deleted. So until the write ends, a deleted node
# only loses its relationships and the label by which our queries find it.
_DELETION = re.compile(r"DETACH DELETE (\w+)$")
_HIDING = (
    r"OPTIONAL MATCH (\1)-[link]-() DELETE link WITH DISTINCT \1 "
    rf"REMOVE \1{''.join(f':Tapgraph{label}' for label in NODES)} RETURN elementId(\1) AS id"
)
_DELETE_HIDDEN = "UNWIND $ids AS key MATCH (n) WHERE elementId(n) = key DELETE n"
# Neo4j lets a reader see another's commit, even half of one. But a query that could write takes a shared lock on the
# unique key that it looks up, and setting that key takes the exclusive one. So a commit waits for the reads in hand.
_HOLD_COMMITS = f"MATCH (m:Meta {{id: '{META_ID}'}}) FOREACH (never IN [] | SET m.id = m.id) RETURN {META_COLUMNS}"
_AWAIT_READS = ("MATCH (m:Meta) SET m.id = ''", f"MATCH (m:Meta) SET m.id = '{META_ID}'")

# With no handler, Python prints the driver's warnings, as for a connection that Ctrl-C cut, beside our one line.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@lru_cache(maxsize=256)
def scoped(query: str) -> str:
    """Our nodes carry a second label, such as TapgraphApp. Our queries match on that one, so they meet no other App.

    A match that starts at an id must use its index. A small graph's statistics favour a scan for each id, and Neo4j
    keeps that plan while a write makes the graph large.
    """

    def hinted(lookup: re.Match[str]) -> str:
        name, label = lookup[1] or f"start{lookup.start()}", lookup[2]
        return f"MATCH ({name}:{label} {lookup[3]} USING INDEX SEEK {name}:{label}({lookup[4]})"

    query = _EDGE_LOOKUP.sub(r"\1 USING INDEX SEEK t:TRANSITION(\3) \2", _LOOKUP.sub(hinted, query))
    return _LABEL.sub(r":Tapgraph\1", query)


class Neo4jEngine(Engine):
    has_external_images = True

    def __init__(self, uri: str) -> None:
        if "@" in uri:
            raise InputError("the graph's address holds a user name; set NEO4J_USERNAME and NEO4J_PASSWORD instead")
        password = os.environ.get("NEO4J_PASSWORD")
        try:
            address = urlsplit(uri)
            self.name = f"{address.scheme}://{address.netloc}"
            self._connect = partial(
                neo4j.GraphDatabase.driver,
                uri,
                auth=(os.environ.get("NEO4J_USERNAME") or "neo4j", password) if password else None,
                connection_timeout=10,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
            self.driver = self._connect()
        except DriverError, ValueError:
            raise InputError("the graph's address is not valid; write it as bolt://HOST:PORT") from None
        root = os.environ.get("TAPGRAPH_IMAGES") or user_data_path("tapgraph") / "images"
        self.images = self._image_root = Path(root).expanduser().absolute()
        self.database = os.environ.get("NEO4J_DATABASE") or None
        # Shared bookmarks let a read on a cluster see the write before it.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._runner: neo4j.Transaction | None = None
        self._may_lock = True
        self._hidden: list[str] = []

    @contextmanager
    def reading(self) -> Iterator[Revision | None]:
        with self._explained(), ExitStack() as held:
            yield retry_transient_errors(partial(self._begin_read, held))

    @contextmanager
    def writing(self) -> Iterator[Revision]:
        self.prepare()
        with self._explained(), ExitStack() as held:
            self._hidden = []
            transaction, revision = retry_transient_errors(partial(self._begin_write, held))
            yield revision
            if self._hidden:
                self._run(_DELETE_HIDDEN, {"ids": self._hidden})
            for query in _AWAIT_READS:
                self.rows(query)
            transaction.commit()

    def prepare(self) -> None:
        try:
            make_private_directory(self._image_root)
        except OSError as error:
            raise GraphError(f"cannot create {self._image_root}: {error.strerror}; check TAPGRAPH_IMAGES") from None
        with self.reading() as revision:
            if revision and self.stored_format == FORMAT:
                return
        with self._explained(), self._session(neo4j.WRITE_ACCESS) as session:
            _create_schema(session)

    def erase_deleted(self) -> None:
        """The server's files are its administrator's."""

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        if _DELETION.search(query):
            self._hidden += (row["id"] for row in self._run(_DELETION.sub(_HIDING, scoped(query)), parameters))
            return []
        return self._run(scoped(query), parameters)

    def add_nodes(self, label: str, nodes: Sequence[Struct]) -> None:
        self._unwind(f"CREATE (n:{label}:Tapgraph{label}) SET n = row", [asdict(node) for node in nodes])

    def add_edges(self, kind: str, links: Sequence[Link]) -> None:
        source, target, edge = EDGES[kind]
        clause = f"MATCH (a:{source} {{id: row[0]}}) MATCH (b:{target} {{id: row[1]}}) CREATE (a)-[e:{kind}]->(b)"
        rows = [[*link[:2], *map(asdict, link[2:])] for link in links]
        self._unwind(scoped(clause) + (" SET e = row[2]" if edge else ""), rows)

    def close(self) -> None:
        self.driver.close()

    def _unwind(self, clause: str, rows: Sequence[object]) -> None:
        for start in range(0, len(rows), _ROWS_A_QUERY):
            self._run(f"UNWIND $rows AS row {clause}", {"rows": rows[start : start + _ROWS_A_QUERY]})

    def _run(self, query: str, parameters: Row) -> list[Row]:
        if self._runner is None:
            raise GraphError(f"the graph at {self.name} is closed")
        result = self._runner.run(query, parameters)
        names = result.keys()
        return [dict(zip(names, record, strict=True)) for record in result]

    def _revision(self, query: str = READ_META) -> Revision | None:
        if revision := super()._revision(query):
            # Graphs may share TAPGRAPH_IMAGES, and one must not delete what another shows.
            self.images = self._image_root / Path(revision[0]).name
        return revision

    def _begin_read(self, held: ExitStack) -> Revision | None:
        if self._may_lock:
            try:
                self._restart_transaction(held, neo4j.WRITE_ACCESS)
                return self._revision(_HOLD_COMMITS)
            except (Neo4jError, DriverError) as error:
                if not (is_read_only_user(error) or is_read_only_server(error)):
                    raise
                self._may_lock = not is_read_only_user(error)  # a follower can become the leader, so it is asked again
        self._restart_transaction(held, neo4j.READ_ACCESS)
        return self._revision(READ_META)

    def _begin_write(self, held: ExitStack) -> tuple[neo4j.Transaction, Revision]:
        """Raising the revision locks the Meta node, which serializes writers."""
        return self._restart_transaction(held, neo4j.WRITE_ACCESS), self._raise_revision()

    def _restart_transaction(self, held: ExitStack, mode: str) -> neo4j.Transaction:
        held.close()
        return held.enter_context(self._transaction(mode))

    def _session(self, mode: str) -> neo4j.Session:
        return self.driver.session(
            database=self.database, default_access_mode=mode, bookmark_manager=self._bookmarks, fetch_size=-1
        )

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[neo4j.Transaction]:
        """It is rolled back unless the block commits it."""
        session = self._session(mode)
        try:
            self._runner = session.begin_transaction()
            yield self._runner
        except KeyboardInterrupt:
            # A reply may be half read or long in coming, and only this drops a connection that is in use.
            self.driver.close()
            self.driver = self._connect()
            raise
        finally:
            self._runner = None
            with suppress(Neo4jError, DriverError, OSError):
                session.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Neo4jError, DriverError) as error:
            raise self.explain(error) from None

    def explain(self, error: Neo4jError | DriverError) -> GraphError:
        return explain_error(error, self.name, self.database)


def _create_schema(session: neo4j.Session) -> None:
    """Managed transactions retry, which settles a race between two first writers."""

    def create(transaction: neo4j.ManagedTransaction) -> None:
        for label in NODES:
            name = f"tapgraph_{label.lower()}_id"
            transaction.run(f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:Tapgraph{label}) REQUIRE n.id IS UNIQUE")
        transaction.run("CREATE INDEX tapgraph_run_start_key IF NOT EXISTS FOR (n:TapgraphRun) ON (n.start_key)")
        for name in ("id", "family", "gesture"):
            transaction.run(
                f"CREATE INDEX tapgraph_transition_{name} IF NOT EXISTS FOR ()-[t:TRANSITION]-() ON (t.{name})"
            )

    session.execute_write(create)
    session.run("CALL db.awaitIndex('tapgraph_run_start_key', 600)").consume()  # a hint fails until it is populated
    session.execute_write(
        lambda transaction: transaction.run(
            "MERGE (m:TapgraphMeta {id: $meta.id}) ON CREATE SET m = $meta, m:Meta", meta=asdict(new_meta())
        ).consume()
    )
