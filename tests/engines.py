"""Fixtures that run a test on both engines. Neo4j is the real server."""

import os

import local_neo4j
import neo4j
import pytest

import tapgraph
from tapgraph.graph.schema import NODES


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    server = local_neo4j.LocalNeo4j(tmp_path_factory.mktemp("neo4j"), brief=True)
    try:
        server.start()
    except local_neo4j.Unavailable as error:
        (pytest.fail if os.environ.get("TAPGRAPH_TEST_NEEDS_NEO4J") else pytest.skip)(str(error))
    yield server
    server.stop(kill=True)


def run_on_neo4j(uri, query):
    with neo4j.GraphDatabase.driver(uri, auth=("neo4j", local_neo4j.PASSWORD)) as driver:
        return [record.data() for record in driver.execute_query(query).records]


def clear_neo4j(uri):
    run_on_neo4j(uri, f"MATCH (n:{'|'.join(f'Tapgraph{label}' for label in NODES)}) DETACH DELETE n")


@pytest.fixture
def neo4j_location(request, tmp_path, monkeypatch):
    """An empty graph on the server. TAPGRAPH_TEST_NEO4J names one from `make neo4j` to use, and to empty."""
    uri = os.environ.get("TAPGRAPH_TEST_NEO4J") or request.getfixturevalue("neo4j_server").uri
    monkeypatch.setenv("NEO4J_PASSWORD", local_neo4j.PASSWORD)
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path / "server-images"))
    clear_neo4j(uri)
    return uri


# One worker takes all of the Neo4j tests, so only one server starts.
ON_NEO4J = pytest.mark.xdist_group("neo4j")


@pytest.fixture(params=["embedded", pytest.param("neo4j", marks=ON_NEO4J)])
def location(request, tmp_path):
    """Where an empty graph is, on each engine in turn."""
    return request.getfixturevalue("neo4j_location") if request.param == "neo4j" else str(tmp_path / "graph")


@pytest.fixture
def graph(location):
    with tapgraph.open(location) as opened:
        yield opened
