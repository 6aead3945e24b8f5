"""Routes on a map. Back depends on history, so a route may start by going back, but never goes back later."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Literal
from weakref import WeakKeyDictionary

import networkx as nx

from tapgraph.query.app_map import AppMap, Digraph
from tapgraph.query.moves import Move

Route = list[Move]
Order = Literal["shortest", "reliable"]
_GOING_BACK = "back:"
_TIE = 1e-6
_TRIED_FOR_EACH = 20
_SUPERSEDED_COST = 1e4


class Router:
    def __init__(self, app_map: AppMap) -> None:
        self._start = app_map.start
        # Each page with a way back has a twin, in which one has not gone forward yet.
        self.graph: Digraph = app_map.routes.copy()
        back = app_map.digraph(move for move in app_map.moves if move.kind == "back" and move.source != self._start)
        for page in (page for page in back if back.out_degree(page)):
            for target, data in (*back[page].items(), *app_map.routes[page].items()):
                self.graph.add_edge(_GOING_BACK + page, target, move=data["move"])
            for target, data in back[page].items():
                if back.out_degree(target):
                    self.graph.add_edge(_GOING_BACK + page, _GOING_BACK + target, move=data["move"])
        for *_, data in self.graph.edges(data=True):
            move: Move = data["move"]
            risk, penalty = -math.log(move.odds), _SUPERSEDED_COST * move.superseded
            # Of two routes that are otherwise alike, the better needs no history and no older build.
            doubt = risk + (move.kind != "forward") / 2 + (not move.in_newest_build)
            data["shortest"], data["reliable"] = penalty + 1 + _TIE * doubt, penalty + risk + _TIE * (1 + doubt)
            data["sure"] = not (doubt or penalty)

    def shortest(self, source: str, target: str) -> Route | None:
        """Of the routes with the fewest actions, the most reliable."""
        if source == target:
            return []
        try:
            nodes = nx.bidirectional_shortest_path(self.graph, self._entry(source), target)
        except nx.NetworkXNoPath:
            return None
        edges = [self.graph.get_edge_data(*ends) for ends in pairwise(nodes)]
        if all(edge["sure"] for edge in edges):
            return [edge["move"] for edge in edges]
        return self._moves(nx.bidirectional_dijkstra(self.graph, nodes[0], target, weight="shortest")[1])

    def best(self, source: str, target: str, k: int = 1, by: Order = "shortest") -> list[Route]:
        if source == target or (k == 1 and by == "shortest"):
            return [] if (route := self.shortest(source, target)) is None else [route]
        try:
            if k == 1:
                return [self._moves(nx.bidirectional_dijkstra(self.graph, self._entry(source), target, weight=by)[1])]
            return list(islice(self._simple(source, target, by, k * _TRIED_FOR_EACH), k))
        except nx.NetworkXNoPath:
            return []

    def distances_from(self, source: str, within: int | None = None) -> dict[str, int]:
        return _by_page(nx.single_source_shortest_path_length(self.graph, self._entry(source), within), source)

    def distances_to(self, target: str, within: int | None = None) -> dict[str, int]:
        return _by_page(dict(nx.single_target_shortest_path_length(self.graph, target, within)), target)

    def _entry(self, page: str) -> str:
        return _GOING_BACK + page if _GOING_BACK + page in self.graph else page

    def _simple(self, source: str, target: str, by: Order, tries: int) -> Iterator[Route]:
        known = set()
        for nodes in islice(nx.shortest_simple_paths(self.graph, self._entry(source), target, weight=by), tries):
            pages = tuple(node.removeprefix(_GOING_BACK) for node in nodes)
            if len(set(pages)) == len(pages) and pages not in known:
                known.add(pages)
                yield self._moves(nodes)

    def _moves(self, nodes: list[str]) -> Route:
        return [self.graph.get_edge_data(*ends)["move"] for ends in pairwise(nodes)]


_routers: WeakKeyDictionary[AppMap, Router] = WeakKeyDictionary()


def router(app_map: AppMap) -> Router:
    """Kept for as long as the map is."""
    if (known := _routers.get(app_map)) is None:
        known = _routers[app_map] = Router(app_map)
    return known


def _by_page(distances: dict[str, int], without: str) -> dict[str, int]:
    """Takes the nearest first, and keeps that order."""
    pages: dict[str, int] = {}
    for node, distance in distances.items():
        pages.setdefault(node.removeprefix(_GOING_BACK), distance)
    pages.pop(without, None)
    return pages


def in_words(app_map: AppMap, source: str, route: Route) -> str:
    return " > ".join([app_map.name(source), *(app_map.name(move.target) for move in route)])


def actions(count: int) -> str:
    return f"{count} action{'' if count == 1 else 's'}"
