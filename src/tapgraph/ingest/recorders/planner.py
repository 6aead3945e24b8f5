"""Chooses the explorer's next move from what it has seen of the app so far."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from tapgraph.actions import Action, Swipe
from tapgraph.ingest.recorders.moves import BACK, Move, Offer
from tapgraph.query.page_index import Exemplar, PageIndex
from tapgraph.screen.fingerprint import fingerprint
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen

Known = Callable[[Screen, Action], bool]  # whether a graph has a record of this action on this page

_ENOUGH_ROWS = 2
_MAX_SURPRISES = 3  # a move that leads somewhere new this often is no use for getting around


class Worth(IntEnum):
    NEW = 0
    KNOWN = 1  # the graph has it, but it may lead on to something new
    REPEAT = 2  # the like was tried: the same tab on another page, or another row that stayed on its page


@dataclass
class _Page:
    untried: dict[Move, Worth] = field(default_factory=dict)
    tried: dict[Move, str] = field(default_factory=dict)  # where each led last
    depth: dict[Move, int] = field(default_factory=dict)  # how many swipes down each was seen
    surprises: Counter[Move] = field(default_factory=Counter)
    outcomes: defaultdict[tuple[str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


class Planner:
    def __init__(self, seed: int, known: Known | None, *, only_known: bool) -> None:
        self._random, self._known, self._only_known = random.Random(seed), known, only_known
        self._index = PageIndex("", [])
        self.pages: defaultdict[str, _Page] = defaultdict(_Page)
        self._anywhere: dict[Move, str] = {}  # where each move led last, on any page
        self._trail: list[str] = []  # where Back should lead
        self._offers: dict[Move, Offer] = {}
        self._start = self.here = ""
        self._depth, self._on_page = 0, True
        self._is_first_screen = True  # of this visit to the page
        self._redirects: dict[str, str] = {}  # the page that a timer replaces each transient page with

    def begin(self, screen: Screen, offers: dict[Move, Offer]) -> None:
        """The app has just been opened."""
        self._start = self.here = self._page_of(screen)
        self._trail, self._depth, self._is_first_screen = [], 0, True
        self._see(screen, offers)

    def resume(self, screen: Screen, offers: dict[Move, Offer]) -> None:
        """The app shows `screen` after a step that was not a chosen move, such as Back from another app."""
        self.here = self._page_of(screen)
        self._see(screen, offers)

    def redirect(self, screen: Screen, offers: dict[Move, Offer]) -> None:
        """The app went on to `screen` by itself, and if it did so on arrival, a route to the page ends there."""
        source, self.here = self.here, self._page_of(screen)
        if self.here != source and self._is_first_screen:
            self._redirects[source] = self.here
            self._start = self._redirects.get(self._start, self._start)
        self._see(screen, offers)

    def moved(self, move: Move, screen: Screen, offers: dict[Move, Offer]) -> None:
        scrolled = {"swipe up": 1, "swipe down": -1}.get(move.gesture, 0)
        left, target = self.here, self._page_of(screen, self.here if scrolled else "")
        self.spend(move, target)
        if move == BACK and target == left:  # else a route through a Back that does nothing is followed forever
            self.pages[left].surprises[move] += 1
        self._depth = self._depth + scrolled if target == left else 0
        if self._trail[-1:] == [target]:
            self._trail.pop()
        elif target != left and self._on_page:
            self._trail.append(left)
        self.here, self._is_first_screen = target, target != left
        if self._see(screen, offers) and move.gesture.startswith("swipe") and target == left:
            del self.pages[left].tried[move]  # it brought new controls in, so there may be more
            self.pages[left].untried[move] = Worth.NEW

    def spend(self, move: Move, target: str = "") -> None:
        """Notes where a move led from this page. With no target, it led out of the app."""
        page = self.pages[self.here]
        if page.untried.pop(move, None) is not None:
            page.outcomes[move.gesture, move.family][target] += 1
        elif page.tried.get(move) != target:
            page.surprises[move] += 1
        page.tried[move] = self._anywhere[move] = target

    def exclude_move(self, page_id: str, move: Move) -> None:
        """Never chooses `move` on that page again. Unlike `spend`, it says nothing about the move's family."""
        self.pages[page_id].untried.pop(move, None)
        self.pages[page_id].tried[move] = ""

    def is_excluded(self, move: Move) -> bool:
        return self.pages[self.here].tried.get(move) == ""

    def is_in_scope(self, screen: Screen, action: Action) -> bool:
        """A replay covers only the actions that the graph knows."""
        return not self._only_known or (self._known is not None and self._known(screen, action))

    def choose(self) -> tuple[Move, Action] | None:
        """The next move from here, or None if nothing untried can be reached without a restart."""
        for worth in Worth:
            if chosen := self._try_here(worth) or self._walk(worth):
                return chosen
            if self._route(self._start, worth) is not None and self.here != self._start:
                return None
        return None

    def worth_restarting(self) -> bool:
        return any(self._route(self._start, worth) is not None for worth in Worth)

    def _page_of(self, screen: Screen, assumed: str = "") -> str:
        seen = fingerprint(screen)
        if exemplar := self._index.by_fingerprint.get(seen):
            return exemplar.cluster
        page = assumed or self._index.match(seen).cluster or screen.id
        self._index = PageIndex("", [*self._index.exemplars, Exemplar(page, screen.id, seen)])
        return page

    def _see(self, screen: Screen, offers: dict[Move, Offer]) -> bool:
        """Takes in the screen's moves, and says if any is new and promising."""
        page, self._offers, self._on_page = self.pages[self.here], offers, outline_of(screen).surface == "page"
        fresh = [move for move in offers if move not in page.tried and move not in page.untried]
        self._random.shuffle(fresh)
        for move in fresh:
            known = self._known is not None and self._known(screen, offers[move].action)
            if known or not self._only_known:
                page.untried[move] = Worth.KNOWN if known else Worth.NEW
        page.depth.update(dict.fromkeys(offers, self._depth))
        return any(move in page.untried and self._worth(self.here, move) is not None for move in fresh)

    def _worth(self, name: str, move: Move) -> Worth | None:
        page = self.pages[name]
        if self._only_known:
            return Worth.KNOWN
        alike = [target for target, n in page.outcomes[move.gesture, move.family].items() if n >= _ENOUGH_ROWS]
        if any(target != name for target in alike) and move.gesture != "type":
            return None
        if alike or move == BACK or move.gesture == "long_press" or (move in self._anywhere and move.gesture != "type"):
            return Worth.REPEAT
        return page.untried[move]

    def _wanted(self, name: str, worth: Worth) -> list[Move]:
        return [move for move in self.pages[name].untried if self._worth(name, move) == worth]

    def _try_here(self, worth: Worth) -> tuple[Move, Action] | None:
        for move in sorted(self._wanted(self.here, worth), key=self._turn):
            if chosen := self._reach(move):
                return chosen
            del self.pages[self.here].untried[move]  # it comes back if it is seen again
        return None

    def _turn(self, move: Move) -> tuple[int, int]:
        """What stays on the page comes first, so that fewer walks back are needed. Scrolling hides the rest."""
        element = self._offers[move].element if move in self._offers else None
        if element is None:
            return 3, 0
        if move.gesture == "type" or element.checkable:
            return 0, element.id
        return (2 if move.gesture.startswith("swipe") else 1), 0

    def _reach(self, move: Move) -> tuple[Move, Action] | None:
        """The move itself if it is in view, or else a swipe towards where it was seen."""
        if move in self._offers:
            return move, self._offers[move].action
        distance = self.pages[self.here].depth.get(move, self._depth) - self._depth
        for scroll, (swipe, _) in self._offers.items():
            if distance and isinstance(swipe, Swipe) and swipe.direction == "up":
                back = Swipe(swipe.x2, swipe.y2, swipe.x, swipe.y)
                return (scroll, swipe) if distance > 0 else (scroll._replace(gesture=back.gesture), back)
        return None

    def _walk(self, worth: Worth) -> tuple[Move, Action] | None:
        page = self.pages[self.here]
        while route := self._route(self.here, worth):
            if chosen := self._reach(route[0]):
                return chosen
            page.surprises[route[0]] = _MAX_SURPRISES
        return None

    def _route(self, start: str, worth: Worth) -> list[Move] | None:
        """The fewest moves to a page that has a move of this worth."""
        routes, queue = {start: list[Move]()}, deque([start])
        while queue:
            name = queue.popleft()
            if self._wanted(name, worth):
                return routes[name]
            for move, first_target in self._exits(name):
                target = self._redirects.get(first_target, first_target)
                if target and target not in routes and self.pages[name].surprises[move] < _MAX_SURPRISES:
                    routes[target] = [*routes[name], move]
                    queue.append(target)
        return None

    def _exits(self, name: str) -> Iterator[tuple[Move, str]]:
        """Untried ways come first: they get there too, and record something new."""
        page = self.pages[name]
        back = [(BACK, self._trail[-1])] if name == self.here and self._trail else []
        yield from back if BACK in page.untried else ()
        yield from ((move, self._anywhere[move]) for move in page.untried if move in self._anywhere and move != BACK)
        yield from ((move, target) for move, target in page.tried.items() if move != BACK)
        yield from back
