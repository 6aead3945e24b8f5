import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """`forget` empties caches, and these must not be the developer's."""
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "cache"))
