import os
from pathlib import Path

import pytest
from hypothesis import settings
from notes_app import record_tour

import tapgraph

pytest_plugins = ["command_line", "engines", "model_server", "sample_recording"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    """A folder of real recordings, as crawls/, trees/ and formats/. They are not ours to ship."""
    folder = os.environ.get("TAPGRAPH_TEST_RECORDINGS")
    if not folder:
        pytest.skip("TAPGRAPH_TEST_RECORDINGS names no folder of real recordings")
    return Path(folder)


@pytest.fixture(autouse=True, scope="session")
def no_cache_from_outside(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAPGRAPH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    """A developer's own graph and model server are never touched."""
    for name in ("GRAPH", "IMAGES", "ENDPOINT", "MODEL", "API_KEY", "EMBEDDER", "DEBUG"):
        monkeypatch.delenv(f"TAPGRAPH_{name}", raising=False)
    for name in ("USERNAME", "PASSWORD", "DATABASE"):
        monkeypatch.delenv(f"NEO4J_{name}", raising=False)


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    """An embedded graph of the notes app's tour, for tests that only read."""
    folder = tmp_path_factory.mktemp("toured")
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(record_tour(folder / "tour"))
        yield graph
