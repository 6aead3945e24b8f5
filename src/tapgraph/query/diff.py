"""What changed between two builds. Something is lost only on evidence; otherwise it was just not visited."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import networkx as nx

from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import EXIT, AppMap, Digraph
from tapgraph.query.labels import normalize_label
from tapgraph.query.moves import Move
from tapgraph.query.page_controls import was_control_removed
from tapgraph.query.routes import in_words, router

Status = Literal["gone", "lost", "retargeted", "grew", "added", "not visited", "first visited"]
STATUSES: tuple[Status, ...] = ("gone", "lost", "retargeted", "grew", "added", "not visited", "first visited")


@dataclass(frozen=True)
class Change:
    kind: Literal["page", "transition", "path"]
    status: Status
    page: str
    id: str
    action: str = ""
    leads_to: str = ""
    target: str = ""  # the id of `leads_to`
    detail: str = ""

    @property
    def is_loss(self) -> bool:
        return self.status in ("gone", "lost", "retargeted")

    @property
    def subject(self) -> str:
        if self.kind == "transition":
            return f"{self.page} > {self.leads_to} [{self.action}]"
        if self.kind == "page" and self.id.startswith(EXIT):
            return f"the exit to {self.page}"
        return f"the page {self.page}" if self.kind == "page" else f"the path to {self.page}"

    def __str__(self) -> str:
        return f"{self.status}: {self.subject}" + (f" ({self.detail})" if self.detail else "")

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Diff:
    app: str
    old: str
    new: str
    changes: tuple[Change, ...]  # losses first

    @property
    def losses(self) -> list[Change]:
        return [change for change in self.changes if change.is_loss]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"changes": [change.to_dict() for change in self.changes]}


class Fate(NamedTuple):
    status: Literal["kept", "lost", "retargeted", "not visited"]
    detail: str = ""


class Comparison:
    """What became of one map's routes in another."""

    def __init__(self, view: View, old: AppMap, new: AppMap) -> None:
        self._view, self.old, self.new = view, old, new

    @cached_property
    def fates(self) -> dict[Move, Fate]:
        return self.judge_moves(self.old.moves)

    def judge_moves(self, old_moves: Iterable[Move]) -> dict[Move, Fate]:
        """The fates of the `old_moves` that lead forward to another page, and that were no rare accident."""
        moves = (m for m in old_moves if m.kind == "forward" and m.source != m.target and not m.rare)
        return {move: self._fate(move) for move in moves}

    @cached_property
    def hoped(self) -> Digraph:
        """The new routes, and the old ones that nothing speaks against."""
        broken = {_link(move) for move, fate in self.fates.items() if fate.status in ("lost", "retargeted")}
        working = {_link(move) for move in self.new.moves}
        graph = self.new.routes.copy()
        for move, fate in self.fates.items():
            # A tab that is broken on each page where it was tried is taken to be broken on the others.
            if fate.status == "kept" or (fate.status == "not visited" and _link(move) not in broken - working):
                graph.add_edge(move.source, move.target)
        unjudged = (data["move"] for *_, data in self.old.routes.edges(data=True) if data["move"] not in self.fates)
        graph.add_edges_from((move.source, move.target) for move in unjudged)
        return graph

    @cached_property
    def gone(self) -> set[str]:
        """The pages that the new build never showed, and to which each old way is broken."""
        starts = self.new.pages.keys() | {self.old.start}
        still = nx.multi_source_dijkstra_path_length(self.hoped, starts & set(self.hoped))
        return self.old.depths.keys() - still.keys() - starts

    def _fate(self, move: Move) -> Fate:
        if move.source not in self.new.pages:
            return Fate("not visited")
        if self.list_equivalents(move):
            return Fate("kept")
        again = self._new_by_control.get((move.source, move.gesture, move.control), [])
        if not again:
            is_removed = was_control_removed(self._view, move, self.old.build, self.new.build)
            return Fate("lost", "the control is no longer there") if is_removed else Fate("not visited")
        if move.odds < 1 or any(self._varies(move, other) for other in again):
            return Fate("not visited", "its outcome varies")
        if elsewhere := [self.new.name(m.target) for m in again if m.target != m.source]:
            return Fate("retargeted", f"it now leads to {', '.join(elsewhere)}")
        tries = "once" if again[0].tries == 1 else f"{again[0].tries} times"
        return Fate("lost", f"tried {tries}, and it stayed on the page")

    def list_equivalents(self, move: Move) -> list[Move]:
        """The new moves that keep the old `move`.

        If its control was not tried again, one of the same family or with the same label keeps it, unless it goes back.
        """
        if again := self._new_by_control.get((move.source, move.gesture, move.control)):
            return [m for m in again if m.target == move.target]
        return [
            m
            for m in self._new_forward_by_pages.get((move.source, move.target), ())
            if m.evidence[0].family == move.evidence[0].family or has_same_label(m, move)
        ]

    def _varies(self, old: Move, new: Move) -> bool:
        """Whether the state of the app or of the device explains the other outcome as well as a change would."""
        if new.target == new.source:  # another app may be slow to open
            return self.old.pages[old.target].exit and new.tries == 1
        return self.is_history_dependent(old, new) or _link(new) in self._old_links

    def is_history_dependent(self, old: Move, new: Move) -> bool:
        """Whether earlier actions explain that one control led to both targets."""
        # Save returns to whichever page the form was opened from.
        returns = _opens(self.old, old.target, old.source) and _opens(self.new, new.target, new.source)
        # A permission is asked for only once.
        detour = (old.target, new.target) in self._detours or (new.target, old.target) in self._detours
        return returns or detour

    @cached_property
    def _detours(self) -> set[tuple[str, str]]:
        return {(move.source, move.target) for move in (*self.old.moves, *self.new.moves) if move.kind == "return"}

    @cached_property
    def _old_links(self) -> set[tuple[str, str, str]]:
        return {_link(move) for move in self.old.moves}

    @cached_property
    def _new_by_control(self) -> dict[tuple[str, str, str], list[Move]]:
        moves = defaultdict(list)
        for move in self.new.moves:
            moves[move.source, move.gesture, move.control].append(move)
        return dict(moves)

    @cached_property
    def _new_forward_by_pages(self) -> dict[tuple[str, str], list[Move]]:
        moves = defaultdict(list)
        for move in self.new.moves:
            if move.kind == "forward":
                moves[move.source, move.target].append(move)
        return dict(moves)

    def list_unconfirmed(self) -> list[Move]:
        """The old moves on revisited pages that the new build never tried, or tried without leaving the page."""

        def is_unconfirmed(move: Move) -> bool:
            again = self._new_by_control.get((move.source, move.gesture, move.control), [])
            return move.source in self.new.pages and all(each.target == each.source for each in again)

        return [move for move, fate in self.fates.items() if fate.status == "not visited" and is_unconfirmed(move)]


def has_same_label(move: Move, other: Move) -> bool:
    """Whether both are the same gesture on controls with one label, whatever their resource ids."""
    labels = {normalize_label(move.label), normalize_label(other.label)}
    return bool(move.label) and move.gesture == other.gesture and len(labels) == 1


def _opens(on: AppMap, parent: str, page: str) -> bool:
    """Whether the parent leads to the page, and is not further from the start page than it."""
    return on.routes.has_edge(parent, page) and on.depths.get(parent, 0) <= on.depths.get(page, 0)


def _link(move: Move) -> tuple[str, str, str]:
    return move.gesture, move.control, move.target


@per_revision
def compare_maps(view: View, old: AppMap, new: AppMap) -> Comparison:
    return Comparison(view, old, new)


def diff(view: View, old: AppMap, new: AppMap) -> Diff:
    forwards, backwards = compare_maps(view, old, new), compare_maps(view, new, old)
    changes = [*_pages(forwards, backwards), *_transitions(forwards, backwards), *_longer_paths(forwards)]
    changes.sort(key=lambda change: (STATUSES.index(change.status), change.kind, change.page, change.action))
    return Diff(new.app, old.build or "", new.build or "", tuple(changes))


def _pages(forwards: Comparison, backwards: Comparison) -> Iterator[Change]:
    old, new = forwards.old, forwards.new
    for page in old.pages.keys() - new.pages.keys():
        if page in forwards.gone:
            yield Change("page", "gone", old.name(page), page, detail="every way to it is lost or retargeted")
        else:
            yield Change("page", "not visited", old.name(page), page)
    for page in new.pages.keys() - old.pages.keys():
        yield Change("page", "added" if page in backwards.gone else "first visited", new.name(page), page)


def _transitions(forwards: Comparison, backwards: Comparison) -> Iterator[Change]:
    def change(on: AppMap, move: Move, status: Status, detail: str = "") -> Change:
        ends = on.name(move.source), move.source, move.how, on.name(move.target), move.target
        return Change("transition", status, *ends, detail)

    old, new = forwards.old, forwards.new
    for move, fate in forwards.fates.items():
        if fate.status != "kept" and (fate.status != "not visited" or _is_only_in(old, new, move)):
            yield change(old, move, fate.status, fate.detail)
    for move, fate in backwards.fates.items():
        if fate.status == "lost" or move.source in backwards.gone:
            yield change(new, move, "added")
        elif fate.status == "not visited" and _is_only_in(new, old, move):
            yield change(new, move, "first visited")


def _is_only_in(this: AppMap, other: AppMap, move: Move) -> bool:
    """Of all the controls that join two pages, only the best is worth a line."""
    ends = move.source, move.target
    return this.routes.edges[ends]["move"] is move and not other.ways_out.has_edge(*ends)


def _longer_paths(forwards: Comparison) -> Iterator[Change]:
    old, new = forwards.old, forwards.new
    if old.start not in new.pages:
        return
    at_best = nx.single_source_shortest_path_length(forwards.hoped, old.start)
    for page, was in old.depths.items():
        if at_best.get(page, 0) > was and page in new.pages and (route := router(new).shortest(old.start, page)):
            detail = f"from {was} to {len(route)} actions: {in_words(new, old.start, route)}"
            if len(route) > was:
                yield Change("path", "grew", new.name(page), page, detail=detail)
