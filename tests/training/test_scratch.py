import os
import subprocess
import sys
import tempfile

from training_apps import ingested, record, tour

from tapgraph.scratch import scratch_folder

KILLED = """
import os, signal, sys
from tapgraph.training.world import World

world = World.open(sys.argv[1])
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_copy_that_a_killed_worker_made_is_swept_but_no_live_or_foreign_folder(tmp_path, monkeypatch):
    runs = record(tmp_path / "a", *tour()[:6]), record(tmp_path / "b", *tour()[6:], split="test")
    graph = ingested(tmp_path / "graph", *runs)
    (foreign := tmp_path / "tmp/tapgraph-demo").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := foreign.parent))
    with scratch_folder() as live:
        subprocess.run([sys.executable, "-c", KILLED, graph], env=os.environ | {"TMPDIR": str(temporary)})
        assert len(list(temporary.iterdir())) == 3
        with scratch_folder() as newer:
            assert set(temporary.iterdir()) == {foreign, live.parent, newer.parent}
    assert list(temporary.iterdir()) == [foreign]
