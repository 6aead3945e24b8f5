"""One app as a person would draw it: its pages, one exit for each other app, and the moves between them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import networkx as nx

from tapgraph.errors import InputError
from tapgraph.graph import map_cypher
from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.build_order import drop_superseded_by_control, select_newest_build
from tapgraph.query.moves import Move, list_app_transitions, moves_of, says_back
from tapgraph.query.names import require_app, require_build, tested_apps
from tapgraph.query.start_page import find_start_page, infer_start_page

type Digraph = nx.DiGraph[str]
EXIT = "exit:"


@dataclass(frozen=True)
class Page:
    """A page of the app, or, with `exit`, all of another app."""

    id: str
    name: str
    app: str
    category: str
    screen: str  # the stored screen that stands for it
    screens: int
    exit: bool = False

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


class AppMap:
    """It holds all that it needs, so it stays usable after the read that made it. Do not change it."""

    def __init__(self, app: str, build: str | None, start: str, pages: Iterable[Page], moves: Iterable[Move]) -> None:
        self.app, self.build, self.start = app, build, start
        self.pages = {page.id: page for page in pages}
        self.names = {page.id: page.name for page in self.pages.values()}
        # The best first, so that the first move found between two pages is the one to take.
        ranked = sorted(moves, key=_rank)
        self.moves = [move for move in ranked if not move.superseded]
        self.superseded_moves = [move for move in ranked if move.superseded]

    def replace_moves(self, moves: Iterable[Move]) -> AppMap:
        return AppMap(self.app, self.build, self.start, self.pages.values(), moves)

    def name(self, page: str) -> str:
        return self.names[page]

    def described(self, move: Move) -> dict[str, Any]:
        return {"page": self.name(move.source), "leads_to": self.name(move.target)} | move.to_dict()

    @cached_property
    def moves_from(self) -> dict[str, list[Move]]:
        """With those that stay on the page."""
        found: dict[str, list[Move]] = {page: [] for page in self.pages}
        for move in self.moves:
            found[move.source].append(move)
        return found

    @cached_property
    def forward_by_control(self) -> dict[tuple[str, str, str], list[Move]]:
        """The moves that go on to another page, by `Move.control_id`."""
        found = defaultdict(list)
        for move in self.moves:
            if move.kind == "forward" and move.source != move.target:
                found[move.control_id].append(move)
        return dict(found)

    @cached_property
    def routes(self) -> Digraph:
        """The moves that work however one came. Others are routes only to pages that nothing else reaches."""
        graph = self.digraph(move for move in self.moves if move.kind == "forward")
        reached = {self.start} | nx.descendants(graph, self.start)
        fallbacks = [move for move in self.moves if move.kind != "forward"]
        for spare in (
            [move for move in fallbacks if move.kind == "wait"],
            [move for move in fallbacks if move.kind != "back"],
            list(fallbacks),
            [*fallbacks, *self.superseded_moves],
        ):
            while bridges := [move for move in spare if move.source in reached and move.target not in reached]:
                for move in bridges:
                    if move.target not in reached and not self._only_returns(graph, move):
                        graph.add_edge(move.source, move.target, move=move)
                        reached |= {move.target} | nx.descendants(graph, move.target)
                    spare.remove(move)
        return graph

    def _only_returns(self, graph: Digraph, move: Move) -> bool:
        """Back is a way into a page only if it opens that page, as it does an "Exit?" dialog."""
        return move.kind == "back" and (self.pages[move.target].exit or nx.has_path(graph, move.target, move.source))

    @cached_property
    def ways_out(self) -> Digraph:
        """Every move that leaves one of the app's pages, Back included."""
        return self.digraph(move for move in self.moves if move.kind != "return")

    @cached_property
    def depths(self) -> dict[str, int]:
        """How many actions each page is from the start page. Pages with no route are missing."""
        return dict(nx.single_source_shortest_path_length(self.routes, self.start))

    def digraph(self, moves: Iterable[Move]) -> Digraph:
        graph: Digraph = nx.DiGraph()
        graph.add_nodes_from(self.pages)
        for move in moves:
            if move.source != move.target and not graph.has_edge(move.source, move.target):
                graph.add_edge(move.source, move.target, move=move)
        return graph

    def nearest_first(self) -> list[Page]:
        far = len(self.pages)
        return sorted(self.pages.values(), key=lambda page: (page.exit, self.depths.get(page.id, far), page.name))

    def drawn(self) -> list[Move]:
        """One move for each two pages: the route, or else the way back."""
        routes = [data["move"] for *_, data in self.routes.edges(data=True)]
        back = self.digraph(move for move in self.moves if move.kind == "back").edges(data=True)
        return routes + [data["move"] for source, target, data in back if not self.routes.has_edge(source, target)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "app": self.app,
            "build": self.build,
            "start": self.start,
            "pages": [page.to_dict() | {"depth": self.depths.get(page.id)} for page in self.nearest_first()],
            "moves": [self.described(move) for move in self.drawn()],
        }


def _rank(move: Move) -> tuple[bool, bool, bool, float, bool, bool, int]:
    # A dialog's choices close it as Cancel does, but they change something too.
    chooses = move.kind == "back" and bool(move.label) and not says_back(move.label, move.evidence[0].family)
    return chooses, move.rare, not move.in_newest_build, -move.odds, move.gesture != "click", move.waits, -move.count


def recorded_apps(view: View) -> list[str]:
    return sorted(tested_apps(view).intersection(view.apps())) or view.apps()


def chosen_app(view: View, app: str = "") -> str:
    """The app that was named, or else the only one that was recorded."""
    view.require_content()
    require_app(view, app)
    candidates = [app] if app else recorded_apps(view)
    if len(candidates) > 1:
        more = ", and more" if len(candidates) > 8 else ""
        raise InputError(f"the graph has several apps; choose one with --app: {', '.join(candidates[:8])}{more}")
    return candidates[0]


@per_revision
def app_map(view: View, app: str, build: str | None) -> AppMap:
    """With a build, only the pages and moves that its runs saw."""
    require_build(view, build)
    clusters = {cluster.id: cluster for cluster in view.clusters(app)}
    facts = {row["page"]: row for row in view.rows(map_cypher.PAGE_FACTS, app=app)}
    counted = [t for t in list_app_transitions(view, app) if build in (None, t.build)]
    shown = set(clusters) if build is None else clusters.keys() & _touched(counted)
    if not shown:
        raise InputError(f"{app} has no steps in build {build!r}")
    pages = {
        page: Page(page, c.name, app, c.category, c.screen, facts[page]["screens"])
        for page, c in clusters.items()
        if page in shown
    }

    def node_of(cluster: str) -> str:
        if cluster in clusters:
            return cluster
        other = view.cluster(cluster)
        node = EXIT + other.app
        pages.setdefault(node, Page(node, other.app, other.app, "exit", other.screen, 0, exit=True))
        return node

    dialogs = {page for page, row in facts.items() if row["type"] == "dialog"}
    current = drop_superseded_by_control(view, app, counted)
    moves = list(moves_of(view, current, node_of, shown, dialogs))
    if len(current) < len(counted):
        moves += _find_older_outcomes(moves, moves_of(view, counted, node_of, shown, dialogs))
    moves = [move for move in moves if not shown.isdisjoint(_ends(move))]
    if len(newest := select_newest_build(view, app, counted)) < len(counted):
        moves = [replace(m, in_newest_build=any(t.build == newest[0].build for t in m.evidence)) for m in moves]
    entered = shown | {move.target for move in moves}
    moves = [move for move in moves if move.source in entered]
    start = find_start_page(view, app, build)
    if start not in shown:
        start = infer_start_page(view, app, build)
    if start not in shown:  # no step begins in the app
        start = min(shown, key=lambda page: clusters[page].screen)
    return AppMap(app, build, start, (page for page in pages.values() if page.id in entered), moves)


def _find_older_outcomes(current: list[Move], of_all_builds: Iterable[Move]) -> list[Move]:
    """The moves to another page that only older builds recorded. Back may lead elsewhere without having changed."""
    outcomes = {(m.source, m.gesture, m.control, m.target) for m in current}
    going_back = {(m.source, m.gesture, m.control) for m in current if m.kind == "back"}
    return [
        replace(m, superseded=m.kind != "back" or (m.source, m.gesture, m.control) not in going_back)
        for m in of_all_builds
        if m.source != m.target and (m.source, m.gesture, m.control, m.target) not in outcomes
    ]


def _ends(move: Move) -> tuple[str, str]:
    return move.source, move.target


def _touched(transitions: list[Transition]) -> set[str]:
    return {page for t in transitions for page in (t.source, t.target, t.settles)}
