"""Are path lengths right, and what do paths and reports cost beside bare NetworkX?

    python benchmarks/paths.py COLORBENCH

COLORBENCH is a folder with the graph.json of MadeAgents/ColorBench. Each of its nodes is stored as a page, and each
edge as a step. Lengths from `Graph.path` are compared with NetworkX on the file's own graph.

  bare   NetworkX's own call on the loaded graph
  ours   the same question to the loaded map, with no result cached; a report also builds its rows
  graph  the call on `Graph`, which also locks the store, checks its revision, resolves names and places the actions
"""

import argparse
import json
import random
import time
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
from msgspec.structs import replace

import tapgraph
from tapgraph.graph.schema import AppNode, ClusterNode, RunNode, ScreenNode, pack_elements
from tapgraph.graph.transitions import StepOfRun, add_transitions
from tapgraph.ingest.loading import bare_step
from tapgraph.query.reports import REPORTS
from tapgraph.query.routes import router
from tapgraph.screen.element import NO_PARENT, Box, Element

APP = "colorbench"
ROUNDS = 5


def store(graph, source):
    """Straight into the store, as the data has no screens to cluster."""
    blank = dict.fromkeys(ScreenNode.__struct_fields__, "") | {
        "app": APP,
        "width": 9,
        "height": 9,
        "from_pixels": False,
    }
    screen = ScreenNode(**blank | {"elements": pack_elements((Element(0, NO_PARENT, "group", Box(0, 0, 9, 9)),))})
    run = RunNode("run", "colorbench", APP, "", "recorded", "", "", sequence=1)
    root = max(source, key=lambda page: len(nx.descendants(source, page)))
    steps = []
    for number, (before, after) in enumerate(sorted(source.edges, key=lambda edge: edge[0] != root), 1):
        node = replace(bare_step(tapgraph.Click(1, 1), control=f"to {after}"), id=f"run:{number}", sequence=number)
        steps.append(StepOfRun(node, run, f"s{before}", f"s{after}"))
    with graph.store.writing() as view:
        add_nodes, add_edges = view.engine.add_nodes, view.engine.add_edges
        add_nodes("App", [AppNode(APP, "")])
        add_nodes("Run", [run])
        add_nodes("Screen", [replace(screen, id=f"s{page}") for page in source])
        add_nodes("Cluster", [ClusterNode(page, f"page {page}", "", APP, f"s{page}") for page in source])
        add_nodes("Step", [step.node for step in steps])
        add_edges("OF_APP", [(page, APP) for page in source])
        add_edges("MEMBER_OF", [(f"s{page}", page) for page in source])
        add_edges("HAS_STEP", [(run.id, step.node.id) for step in steps])
        add_edges("BEFORE", [(step.node.id, step.before) for step in steps])
        add_edges("AFTER", [(step.node.id, step.after) for step in steps])
        add_transitions(view, steps, {f"s{page}": page for page in source})


def check_lengths(graph, source, pairs):
    wrong = 0
    for first, last in pairs:
        path = graph.path(last, first)
        expected = nx.shortest_path_length(source, first, last) if nx.has_path(source, first, last) else None
        wrong += expected != (path and len(path.steps)) or (bool(path) and not nx.is_path(source, path.pages))
    return wrong


def milliseconds(ask, pairs):
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        for pair in pairs:
            ask(*pair)
        times.append(time.process_time() - started)
    return 1000 * min(times) / len(pairs)


def compare(graph, pairs):
    on = graph.map()
    routes, ways, start = router(on), on.routes, on.start
    weighted = routes.graph
    questions = {
        "shortest": (partial(nx.shortest_path, ways), routes.shortest, lambda a, b: graph.path(b, a)),
        "reliable": (
            partial(nx.shortest_path, weighted, weight="reliable"),
            partial(routes.best, by="reliable"),
            lambda a, b: graph.path(b, a, by="reliable"),
        ),
        "3 best": (
            lambda a, b: list(islice(nx.shortest_simple_paths(weighted, a, b, weight="shortest"), 3)),
            partial(routes.best, k=3),
            lambda a, b: graph.paths(b, a, k=3),
        ),
        "reach": (
            lambda a, _: nx.single_source_shortest_path_length(ways, a),
            lambda a, _: routes.distances_from(a),
            lambda a, _: graph.reachable(a),
        ),
    }
    for name, askers in questions.items():
        yield name, *(milliseconds(ask, pairs) for ask in askers)
    reports = {
        "depth": lambda: nx.single_source_shortest_path(ways, start),
        "dead-ends": lambda: [page for page, degree in ways.out_degree() if not degree],
        "loops": lambda: list(nx.attracting_components(ways)),
        "gateways": lambda: nx.immediate_dominators(ways, start),
        "hubs": lambda: sorted(ways.degree(), key=lambda pair: -pair[1]),
    }
    for name, bare in reports.items():
        with graph.store.reading() as view:
            ours = milliseconds(partial(REPORTS[name], view, on), [()] * 10)
        yield name, milliseconds(bare, [()] * 10), ours, milliseconds(partial(graph.report, name), [()] * 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("colorbench", type=Path)
    listed = json.loads((parser.parse_args().colorbench / "graph.json").read_text("utf-8"))
    named = nx.DiGraph({page: list(targets) for page, targets in listed.items()})
    source = nx.relabel_nodes(named, {name: f"c{number}" for number, name in enumerate(named)})
    chance, pages = random.Random(0), list(source)
    firsts = chance.choices([page for page in pages if nx.descendants(source, page)], k=500)
    joined = [(page, chance.choice(sorted(nx.descendants(source, page)))) for page in firsts]
    pairs = joined + [tuple(chance.sample(pages, 2)) for _ in range(500)]
    with TemporaryDirectory() as folder, tapgraph.open(folder) as graph:
        store(graph, source)
        started = time.process_time()
        graph.map().routes  # noqa: B018
        print(f"{len(source):,} pages and {source.size():,} edges load in {time.process_time() - started:.2f} s")
        wrong = check_lengths(graph, source, pairs)
        print(f"{len(pairs) - wrong:,} of {len(pairs):,} path lengths agree with NetworkX\n")
        print(f"{'CPU ms':10}{'bare':>9}{'ours':>9}{'ratio':>7}{'graph':>9}{'ratio':>7}")
        for name, bare, ours, whole in compare(graph, joined[:100]):
            print(f"{name:10}{bare:9.3f}{ours:9.3f}{ours / bare:7.1f}{whole:9.3f}{whole / bare:7.1f}")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
