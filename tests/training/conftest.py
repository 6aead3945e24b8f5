import pytest
from training_apps import ingested, record, tour

from tapgraph.training.world import World


@pytest.fixture(scope="session")
def notes_graph(tmp_path_factory):
    """Do not write to it."""
    folder = tmp_path_factory.mktemp("training")
    return ingested(folder / "graph", record(folder / "recording", *tour(), pictures=True))


@pytest.fixture(scope="module")
def world(notes_graph):
    with World.open(notes_graph) as opened:
        yield opened
