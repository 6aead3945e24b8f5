"""The graph object. The command line, the HTTP service and the MCP server only mirror it."""

import os

from tapgraph.api.gates import Gates
from tapgraph.api.pictures import Pictures
from tapgraph.api.upkeep import Upkeep
from tapgraph.files import StrPath

DEFAULT_GRAPH = ".tapgraph"


class Graph(Gates, Pictures, Upkeep):
    """An open navigation graph. Threads may share it, and it sees what other processes ingest."""


def open(location: StrPath | None = None) -> Graph:
    """Opens the graph in a folder, or at a bolt:// or neo4j:// address. Nothing is created until an ingest.

    The default is `TAPGRAPH_GRAPH`, or else the folder `.tapgraph`.
    """
    return Graph(location or os.environ.get("TAPGRAPH_GRAPH") or DEFAULT_GRAPH)
