"""A graph that a release stored opens, whole, in every later one. Never make these archives again.

Each holds a short recording of the sample app, its graph with one page renamed, and a backup of that graph.
"""

import hashlib
import resource
import signal
import tarfile
from pathlib import Path

import pytest
from engines import ON_NEO4J, run_on_neo4j
from graph_contents import contents, faults
from mishaps import Command

import tapgraph
from tapgraph.graph.migrations import migrate_rows

COUNTS = {"apps": 1, "runs": 1, "screens": 7, "clusters": 5, "steps": 8, "transitions": 8}


@pytest.fixture(params=["format-1"])
def stored(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def assert_whole(graph, recording):
    assert graph.stats() == COUNTS
    assert graph.path("plant").names == ("front page", "search tab", "cart tab", "shop tab", "plant")
    prediction = graph.predict("front page", "click 270 1147", build="1")
    assert (prediction.verdict, prediction.target.name) == ("recorded", "search tab")
    assert prediction.reference.screen.image().size == (540, 1200)
    graph.ingest(recording)
    assert graph.stats() == COUNTS


def test_a_stored_graph_opens(stored):
    with tapgraph.open(stored / "graph") as graph:
        assert_whole(graph, stored / "recording")


def test_a_stored_backup_restores(stored, graph):
    graph.restore(stored / "backup.tar")
    assert_whole(graph, stored / "recording")


@ON_NEO4J
def test_a_format_1_graph_on_neo4j_is_migrated_by_the_first_read(stored, neo4j_location):
    with tapgraph.open(neo4j_location) as graph:
        graph.restore(stored / "backup.tar")
        expected = contents(graph)
    run_on_neo4j(neo4j_location, "DROP INDEX tapgraph_run_start_key")
    run_on_neo4j(neo4j_location, "MATCH (r:TapgraphRun) REMOVE r.start_key, r.ingest_number")
    run_on_neo4j(neo4j_location, "MATCH (m:TapgraphMeta) SET m.format = 1")
    with tapgraph.open(neo4j_location) as graph:
        assert contents(graph) == expected
        assert_whole(graph, stored / "recording")
    assert run_on_neo4j(neo4j_location, "MATCH (m:TapgraphMeta) RETURN m.format AS format") == [{"format": 2}]


def test_a_kill_during_the_migration_loses_nothing(stored):
    command = Command("stats", "--graph", stored / "graph", hold_at=("commit", 1)).until("commit")
    command.send(signal.SIGKILL, group=True)
    command.ended()
    with tapgraph.open(stored / "graph") as graph:
        assert faults(graph) == []
        assert_whole(graph, stored / "recording")


def test_a_migration_that_cannot_write_names_the_command_to_run(stored):
    command = Command("pages", "--graph", stored / "graph", limits=[(resource.RLIMIT_FSIZE, 1000)])
    assert command.ended() == 2
    assert "cannot be migrated to format 2" in command.errors and "'tapgraph stats'" in command.errors


def test_a_diverged_run_gets_the_start_key_of_the_run_that_it_diverged_from(stored):
    with tapgraph.open(stored / "graph") as graph:
        (run,) = contents(graph)["Run"]
        diverged_id = "r" + hashlib.sha256(f"{run['id']} 2".encode()).hexdigest()[:13]
        with graph.store.writing() as view:
            view.rows("CREATE (:Run {id: $id, sequence: 99})", id=diverged_id)
            migrate_rows(view, 1)
        assert {each["start_key"] for each in contents(graph)["Run"]} == {run["id"]}
