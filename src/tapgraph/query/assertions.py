"""Judges rules on one build's map. A rule fails only on evidence: where evidence lacks, it is undecided."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice, pairwise
from typing import Any, Literal, NamedTuple

import networkx as nx

from tapgraph.graph.view import View
from tapgraph.query.app_map import EXIT, AppMap, app_map
from tapgraph.query.build_order import list_older_builds
from tapgraph.query.diff import Comparison, compare_maps, diff
from tapgraph.query.labels import normalize_label, remove_label_number
from tapgraph.query.map_names import node
from tapgraph.query.moves import Move
from tapgraph.query.page_controls import open_questions
from tapgraph.query.reports import dead_end_pages, loop_pages, untried_ways_out
from tapgraph.query.routes import Route, actions, in_words, router
from tapgraph.query.rule_files import Rule
from tapgraph.query.run_conflicts import CONFLICT_REASON, find_conflicts
from tapgraph.query.start_page import find_start_page

Result = Literal["passed", "failed", "undecided"]
_EXAMPLES = 20


@dataclass(frozen=True)
class Outcome:
    rule: str
    result: Result
    reason: str
    examples: tuple[str, ...] = ()  # the counter-examples, or what to explore in order to decide

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Assertions:
    """What a gate found of one build."""

    app: str
    build: str
    outcomes: tuple[Outcome, ...]

    @property
    def title(self) -> str:
        return f"{self.app}, build {self.build}" if self.build else self.app

    @property
    def exit_code(self) -> int:
        results = {outcome.result for outcome in self.outcomes}
        return 1 if "failed" in results else 3 if "undecided" in results else 0

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"outcomes": [each.to_dict() for each in self.outcomes], "exit_code": self.exit_code}


class _Finding(NamedTuple):
    result: Result
    reason: str
    examples: Iterable[str] = ()


class Judge:
    def __init__(self, view: View, on: AppMap, ignored_controls: Iterable[str]) -> None:
        self._view, self._map = view, on
        self._ignored = [normalize_label(label).replace("[", "[[]") for label in ignored_controls]
        self._forward = _drop_back_moves(on)
        self._conflicts = {move: text for page in on.pages for move, text in find_conflicts(view, on, page).items()}
        self._sure = on.replace_moves(m for m in self._forward.moves if not (m.rare or m in self._conflicts))

    def judge(self, rule: Rule) -> Outcome:
        if rule.kind == "reach":
            start = find_start_page(self._view, self._map.app, self._map.build) or self._map.start
            source = self._node(rule.source) if rule.source else start
            target, through = self._node(rule.subject), rule.through and self._node(rule.through)
            finding = self._reach(source, target, rule.within)
            if through:
                passing = self._through(source, target, through)
                finding = passing if finding.result == "passed" or passing.result == "failed" else finding
        else:
            excepted = {self._node(page) for page in rule.excepted}
            finding = (
                self._no_dead_ends(excepted) if rule.kind == "no_dead_ends" else self._kept(rule.subject, excepted)
            )
        return Outcome(rule.title, finding.result, finding.reason, tuple(islice(finding.examples, _EXAMPLES)))

    def _node(self, name: str) -> str:
        return node(self._view, self._map, name)

    def _reach(self, source: str, target: str, within: int | None) -> _Finding:
        pages, limit = self._map.pages, len(self._map.pages) if within is None else within
        route = router(self._sure).shortest(source, target) if source in pages and target in pages else None
        if route is not None and len(route) <= limit:
            return _Finding("passed", f"{actions(len(route))}: {in_words(self._map, source, route)}")
        reason = (
            "no route was recorded in this build" if route is None else f"the shortest route has {actions(len(route))}"
        )
        shortest = [_told(self._map, source, route)] if route else []
        if broken := self._broken_since_earlier(source, target, within):
            return _Finding("failed", f"{reason}, and an earlier build's route is broken", [*broken, *shortest])
        if source not in pages:
            return _Finding("undecided", "this build's runs never visited the page to start from")
        rare = router(self._forward).shortest(source, target) if target in pages else None
        if rare is not None and len(rare) <= limit:
            if conflicts := self._describe_conflicts(rare):
                return _Finding("undecided", CONFLICT_REASON, conflicts)
            return _Finding("undecided", "only a rare outcome leads there", [_told(self._map, source, rare)])
        near = [source, *router(self._sure).distances_from(source, limit - 1)] if limit else []
        if untried := self._untried(near, {*near} if within is None else {source}):
            return _Finding("undecided", f"{reason}, but some controls were never tried", [*shortest, *untried])
        reached = f"only these are reached: {', '.join(map(self._map.name, near[:50]))}"
        return _Finding("failed", reason, shortest or [reached])

    def _broken_since_earlier(self, source: str, target: str, within: int | None) -> list[str]:
        """Asks the latest earlier build that had such a route."""
        for build in reversed(list_older_builds(self._view, self._map.app, self._map.build)):
            old = _drop_back_moves(app_map(self._view, self._map.app, build))
            route = router(old).shortest(source, target) if source in old.pages and target in old.pages else None
            if route and (within is None or len(route) <= within):
                compared = Comparison(self._view, old, self._forward)
                if source in compared.hoped and target in nx.single_source_shortest_path_length(
                    compared.hoped, source, within
                ):
                    return []
                return [
                    f"build {build!r} had {_told(old, move.source, [move])}; {fate.detail}"
                    for move, fate in compared.fates.items()
                    if fate.status in ("lost", "retargeted") and move.target in {each.target for each in route}
                ]
        return []

    def _through(self, source: str, target: str, through: str) -> _Finding:
        if through in (source, target):
            return _Finding("passed", "it is one of the route's ends")
        if source not in self._map.pages:
            return _Finding("undecided", "this build's runs never visited the page to start from")
        around = nx.single_source_shortest_path(nx.restricted_view(self._forward.routes, [through], []), source)
        if target in around:
            route = [self._forward.routes.edges[ends]["move"] for ends in pairwise(around[target])]
            return _Finding("failed", "a route goes around it", [_told(self._map, source, route)])
        if untried := self._untried(around, {*around, through}):
            return _Finding(
                "undecided", "no recorded route goes around it, but some controls were never tried", untried
            )
        return _Finding("passed", "no route goes around it")

    def _no_dead_ends(self, excepted: set[str]) -> _Finding:
        proven, open_ended = [], []
        for group in _list_closed_groups(self._map):
            if excepted.isdisjoint(group):
                names = ", ".join(map(self._map.name, group))
                untried = [label for page in group for label in untried_ways_out(self._view, self._map, page)]
                if untried := [label for label in untried if not self._is_ignored(label)]:
                    open_ended.append(f"nothing recorded leaves {names}, but never tried: {', '.join(untried[:8])}")
                else:
                    route = router(self._map).shortest(self._map.start, group[0])
                    way = f"; to get there: {_told(self._map, self._map.start, route)}" if route else ""
                    proven.append(f"nothing leaves {names}{way}")
        if proven:
            return _Finding("failed", "every control was tried, and none leads out", proven)
        if open_ended:
            return _Finding("undecided", "some pages have no recorded way out", open_ended)
        undisputed = self._map.replace_moves(move for move in self._map.moves if move not in self._conflicts)
        closed = {page for group in _list_closed_groups(undisputed) if excepted.isdisjoint(group) for page in group}
        if conflicts := self._describe_conflicts(move for move in self._conflicts if move.source in closed):
            return _Finding("undecided", CONFLICT_REASON, conflicts)
        return _Finding("passed", "each page that this build's runs visited has a way out")

    def _kept(self, build: str, excepted: set[str]) -> _Finding:
        old = app_map(self._view, self._map.app, build)
        changes = diff(self._view, old, self._map).changes
        if build == self._map.build:
            return _Finding("undecided", f"build {build!r} is the one under test; ingest the new build first")
        counted = [change for change in changes if excepted.isdisjoint((change.id, change.target))]
        if losses := [str(change) for change in counted if change.is_loss]:
            return _Finding("failed", f"{len(losses)} lost", losses)
        if missed := [str(c) for c in counted if c.kind == "page" and c.status == "not visited" and EXIT not in c.id]:
            return _Finding("undecided", "nothing is known to be lost, but some pages were not visited", missed)
        compared = compare_maps(self._view, old, self._map)
        equivalents = (
            compared.list_equivalents(m) for m in compared.fates if excepted.isdisjoint((m.source, m.target))
        )
        disputed = (move for moves in equivalents if all(m in self._conflicts for m in moves) for move in moves)
        if conflicts := self._describe_conflicts(disputed):
            return _Finding("undecided", CONFLICT_REASON, conflicts)
        if examples := [
            _told(old, m.source, [m])
            for m in compared.list_unconfirmed()
            if excepted.isdisjoint((m.source, m.target)) and not self._is_ignored(m.label)
        ]:
            return _Finding(
                "undecided", "nothing is known to be lost, but some transitions were not repeated", examples
            )
        return _Finding("passed", "each page was visited again, and no transition is lost")

    def _describe_conflicts(self, moves: Iterable[Move]) -> list[str]:
        return sorted({self._conflicts[move] for move in moves if move in self._conflicts})

    def _is_ignored(self, label: str) -> bool:
        labels = {normalize_label(label), normalize_label(remove_label_number(label))}
        return any(fnmatchcase(each, pattern) for each in labels for pattern in self._ignored)

    def _untried(self, pages: Iterable[str], harmless: set[str]) -> list[str]:
        found = (
            f"never tried: {control.label!r} on {self._map.name(page)}"
            for page in pages
            for control in open_questions(self._view, self._map, page, harmless)
            if not self._is_ignored(control.label)
        )
        return list(islice(found, _EXAMPLES))


def _list_closed_groups(on: AppMap) -> list[list[str]]:
    """The pages, and the loops of pages, that no move leaves."""
    return [*([page] for page in dead_end_pages(on)), *loop_pages(on)]


def _drop_back_moves(on: AppMap) -> AppMap:
    """Back shows only a page that was reached some other way, so it is no evidence of a route."""

    def is_back(move: Move) -> bool:
        return move.kind == "back" or move.gesture == "key back"  # in another app, its kind is `return`

    return on.replace_moves(move for move in on.moves if not is_back(move))


def _told(on: AppMap, source: str, route: Route) -> str:
    steps = (f" > {on.name(m.target)} [{m.how}{f', {m.count} of {m.tries} tries' * (m.odds < 1)}]" for m in route)
    return on.name(source) + "".join(steps)
