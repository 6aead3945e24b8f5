"""Writes what is derived from a page's screens: its name, its exemplars and its controls."""

import hashlib
from collections.abc import Iterable, Mapping

import msgspec

from tapgraph.graph import cypher
from tapgraph.graph.schema import ClusterNode, ControlNode, ExemplarEdge
from tapgraph.graph.tables import keyed
from tapgraph.graph.transitions import StepOfRun
from tapgraph.graph.view import View
from tapgraph.ingest.clustering import Move
from tapgraph.ingest.loading import ControlFacts
from tapgraph.query.page_index import Exemplar
from tapgraph.screen.naming import page_name
from tapgraph.screen.screen import Screen
from tapgraph.screen.state_text import state_text


def moves_of(steps: Iterable[StepOfRun]) -> list[Move]:
    return [
        Move(before, f"{node.gesture} {node.control}", node.settled or after)
        for node, _, before, after in steps
        if after and node.control
    ]


def named_pages(app: str, founders: Mapping[str, Screen], taken_names: Iterable[str]) -> list[ClusterNode]:
    """A page for each cluster id, named after its screen."""
    pages, numbers, taken = [], dict[str, int](), {name.casefold() for name in taken_names}
    for cluster, screen in founders.items():
        name = plain = page_name(screen)
        while name.casefold() in taken:
            numbers[plain] = numbers.get(plain, 1) + 1
            name = f"{plain} {numbers[plain]}"
        taken.add(name.casefold())
        pages.append(ClusterNode(cluster, name, state_text(screen).category, app, screen.id))
    return pages


def add_pages(view: View, pages: list[ClusterNode]) -> None:
    view.engine.add_nodes("Cluster", pages)
    view.engine.add_edges("OF_APP", [(page.id, page.app) for page in pages])


def add_exemplars(view: View, exemplars: Iterable[Exemplar]) -> None:
    links = [(e.cluster, e.screen, ExemplarEdge(msgspec.json.encode(e.fingerprint).decode())) for e in exemplars]
    view.engine.add_edges("EXEMPLAR", links)


def add_controls(view: View, of_clusters: Iterable[tuple[str, list[ControlFacts]]]) -> None:
    distinct: dict[tuple[str, str], ControlFacts] = {}
    for cluster, controls in of_clusters:
        for facts in controls:
            distinct.setdefault((cluster, facts[0]), facts)
    nodes = {
        f"{cluster}:{hashlib.sha256(key.encode()).hexdigest()[:12]}": (cluster, facts)
        for (cluster, key), facts in distinct.items()
    }
    for row in keyed(view, cypher.KNOWN_CONTROLS, nodes):
        del nodes[row["id"]]
    view.engine.add_nodes("Control", [ControlNode(control_id, *facts) for control_id, (_, facts) in nodes.items()])
    view.engine.add_edges("HAS_CONTROL", [(cluster, control_id) for control_id, (cluster, _) in nodes.items()])
