"""Split before generating: a graph of the training runs alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.graph.schema import EDGES, NODES, RunNode
from tapgraph.graph.tables import edge_parts, node_parts
from tapgraph.graph.view import View
from tapgraph.ingest.forgetting import remove
from tapgraph.scratch import scratch_folder

Split = Literal["train", "all"]


def is_held_out(run: RunNode) -> bool:
    """Any split but `train` is: test, validation, dev. A run that names none is for training."""
    split = run.split.strip().casefold()
    return bool(split) and not split.startswith("train")


def held_out_runs(view: View) -> list[str]:
    return [run.id for run in view.runs() if is_held_out(run)]


@contextmanager
def training_graph(source: View) -> Iterator[Graph]:
    """A temporary copy without the held-out runs, and every screen, page and transition that only they supported.

    No query can leak what is not there. Screenshots are not copied: it reads the source's.
    """
    held_out = held_out_runs(source)
    if len(held_out) == len(source.runs()):
        raise InputError("all of the graph's runs are held out; ingest some training runs, or give --split all")
    with scratch_folder() as folder, Graph(folder) as graph:
        graph.store.engine.images = source.engine.images
        with graph.store.writing() as view:
            for label in (label for label in NODES if label != "Meta"):
                for nodes in node_parts(source.engine, label):
                    view.engine.add_nodes(label, nodes)
            for kind in EDGES:
                for links in edge_parts(source.engine, kind):
                    view.engine.add_edges(kind, links)
        with graph.store.writing() as view:
            remove(view, held_out, ())
        yield graph
