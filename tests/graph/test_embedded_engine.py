"""The embedded database under a virtual memory limit, and with a file from a newer LadybugDB."""

import os
import struct
import subprocess
import sys

import pytest
from notes_app import record_tour

import tapgraph
from tapgraph import address_space
from tapgraph.errors import GraphError
from tapgraph.graph.engines import ladybug_database
from tapgraph.graph.schema import CaptionNode

LIMITED_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4_000_000 * 1024,) * 2)
import tapgraph
with tapgraph.open(sys.argv[1]) as graph:
    graph.ingest(sys.argv[2])
    import pyarrow
    print(pyarrow.default_memory_pool().backend_name, pyarrow.cpu_count())
    (run,) = graph.cypher("MATCH (r:Run) RETURN r.id AS id")
    graph.forget(run["id"])
    print(graph.stats()["runs"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_ingest_cypher_and_forget_work_within_4_gb_of_address_space(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [sys.executable, "-c", LIMITED_SCRIPT, tmp_path / "graph", record_tour(tmp_path / "tour")]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert result.stdout.split() == ["system", "1", "0"], result.stderr


def test_a_write_past_the_limit_names_it_and_changes_nothing(tmp_path, monkeypatch):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(record_tour(tmp_path / "tour"))
        expected = graph.stats()
        with monkeypatch.context() as patch:
            for module in (address_space, ladybug_database):
                patch.setattr(module, "get_address_space_limit", lambda: 64 * 2**20)
            with (
                pytest.raises(GraphError, match=r"limit of 64 MB is too low.*ulimit -v"),
                graph.store.writing() as view,
            ):
                view.engine.add_nodes("Caption", [CaptionNode(str(n), html=f"{n:20000}") for n in range(1000)])
        assert graph.stats() == expected


def test_a_file_from_a_newer_ladybug_is_refused_with_advice(cli, tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(record_tour(tmp_path / "tour"))
    with (tmp_path / "graph/graph.lbug").open("r+b") as file:
        file.seek(len(b"LBUG"))  # the storage version follows the magic bytes
        file.write(struct.pack("<Q", 999))
    for arguments in (["cypher", "RETURN 1"], ["ingest", tmp_path / "tour"]):
        result = cli(*arguments, "--graph", tmp_path / "graph")
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert "storage version 999" in result.err and "upgrade tapgraph" in result.err
