"""The two databases that can hold a graph. Only connecting, schema creation and bulk loading differ."""

import re
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.graph.engines.base import Engine

_MISTYPED_ADDRESS = re.compile(r"\s*(bolt|neo4j)(\+\w+)?:|[^/\\]+:[^/\\]*@", re.IGNORECASE)


def open_engine(location: StrPath) -> Engine:
    scheme, is_uri, _ = str(location).partition("://")
    if not is_uri:
        if _MISTYPED_ADDRESS.match(scheme):  # not quoted, since it may hold a password
            raise InputError("the graph is neither a folder nor an address; write an address as bolt://HOST:PORT")
        from tapgraph.graph.engines.embedded import EmbeddedEngine

        return EmbeddedEngine(Path(location).expanduser())
    if scheme.lower().partition("+")[0] not in ("bolt", "neo4j"):
        raise InputError(f"a graph is a folder, or a bolt:// or neo4j:// address, not {scheme}://")
    from tapgraph.graph.engines.neo4j_server import Neo4jEngine

    return Neo4jEngine(str(location))
