"""Whole tables, read a part at a time and in one order on both engines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from tapgraph.graph.cypher import columns
from tapgraph.graph.engines.base import Engine, Link, Row
from tapgraph.graph.schema import EDGES, NODES
from tapgraph.graph.view import View

_ROWS_A_PART = 20_000
_WIDE_ROWS_A_PART = 2000
_WIDE = ("Screen", "Caption", "Cluster")  # a cluster has many relationships


def keyed(view: View, query: str, ids: Iterable[str]) -> list[Row]:
    """Runs a query on `$ids`. With none there is nothing to ask, and LadybugDB could not tell their type."""
    keys = list(ids)
    return view.rows(query, ids=keys) if keys else []


def ids_of(engine: Engine, label: str) -> list[str]:
    return sorted(row["id"] for row in engine.rows(f"MATCH (n:{label}) RETURN n.id AS id"))


def node_parts(engine: Engine, label: str, ids: Sequence[str] | None = None) -> Iterator[list[Any]]:
    """All nodes of a label, or those with these ids."""
    record = NODES[label]
    query = f"UNWIND $ids AS key MATCH (n:{label} {{id: key}}) RETURN {columns('n', record)}"
    for part in _parts(label, ids_of(engine, label) if ids is None else ids):
        yield [record(**row) for row in sorted(engine.rows(query, ids=part), key=lambda row: row["id"])]


def edge_parts(engine: Engine, kind: str) -> Iterator[list[Link]]:
    source, target, record = EDGES[kind]
    query = f"UNWIND $ids AS key MATCH (a:{source} {{id: key}})-[e:{kind}]->(b:{target}) RETURN a.id AS a_, b.id AS b_"
    for part in _parts(source, ids_of(engine, source)):
        links: list[Link] = []
        for row in engine.rows(f"{query}, {columns('e', record)}" if record else query, ids=part):
            ends = row.pop("a_"), row.pop("b_")
            links.append((*ends, record(**row)) if record else ends)
        yield sorted(links, key=msgspec.json.encode)


def copy_tables(source: Engine, target: Engine) -> None:
    for label in NODES:
        for nodes in node_parts(source, label):
            target.add_nodes(label, nodes)
    for kind in EDGES:
        for links in edge_parts(source, kind):
            target.add_edges(kind, links)


def _parts(label: str, ids: Sequence[str]) -> Iterable[Sequence[str]]:
    size = _WIDE_ROWS_A_PART if label in _WIDE else _ROWS_A_PART
    return (ids[start : start + size] for start in range(0, len(ids), size))
