"""Shortest ways through the world, by moves that the live app can be trusted to repeat."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tapgraph.actions import Action, Click, Key, Swipe, Type, Wait
from tapgraph.graph.view import View, per_revision
from tapgraph.ingest.recorders.field_text import is_search
from tapgraph.ingest.recorders.guard import reads_destructive
from tapgraph.query.app_map import AppMap
from tapgraph.query.deeds import Deed, aimed
from tapgraph.query.evidence import examples
from tapgraph.query.moves import Move
from tapgraph.query.paths import performable
from tapgraph.query.returns import goes_back, is_overlay
from tapgraph.screen.controls import Control, wording
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.training.launched import looks, sightings, switches
from tapgraph.training.task import Goal, entry
from tapgraph.training.ways import Way, grounds_for, has_its_content, is_about, is_placed_alike, is_upright
from tapgraph.training.world import State, World

_SURE_ODDS = 0.75
_SCREENS_A_PAGE, _RIVALS_AFTER_DRIFT = 8, 32
_MOST_STOPS, _NEARBY = 400, 64
_HIDDEN_ALIKE = 4
_UNTRIED = -1
_BACK = Key("back")
_COMMITS = re.compile(r"(add|apply|create|done|ok|save|submit)\b|保存|确定|添加|加入", re.IGNORECASE)


class Nearby(NamedTuple):
    ways: list[Way]
    is_cut: bool  # more screens lie beyond


class Planner:
    """With `careful` off it also takes moves that only sometimes work."""

    def __init__(self, world: World, app: str = "", *, careful: bool = True) -> None:
        self.world, self.map, self._careful = world, world.map(app), careful

    def ways(self, start: Way, within: Collection[str] | None = None) -> Iterator[Way]:
        """The distinct screens that can be reached, the nearest first. `within` keeps to some pages."""
        seen, of_page = set[Hashable](), Counter[str | None]()
        start = start._replace(actions=(), typed=(), passed=()).expecting(*start.rivals or [start.state.screen])
        # By length, then as they were found. A way's moves are tried only once all that is nearer has been given.
        queue = [(0, 0, 0, start)]
        while queue and len(seen) < _MOST_STOPS:
            _, stop, number, way = heapq.heappop(queue)
            if number == _UNTRIED:
                for number, onward in enumerate(self._onward(way)):
                    if within is None or onward.state.page in within:
                        heapq.heappush(queue, (len(onward.actions), stop, number, onward))
                continue
            page = way.state.page
            if (key := (page, looks(way.state.screen), bool(way.rivals))) in seen or of_page[page] >= _SCREENS_A_PAGE:
                continue
            seen.add(key)
            of_page[page] += 1
            yield way
            heapq.heappush(queue, (len(way.actions) + 1, len(seen), _UNTRIED, way))

    def nearby(self, start: Way, within: Collection[str]) -> Nearby:
        """The first of the `ways`, so that a search costs no more in a large app."""
        ways = list(islice(self.ways(start, within), _NEARBY + 1))
        return Nearby(ways[:_NEARBY], len(ways) > _NEARBY)

    def plan(self, state: State, goal: Goal) -> tuple[Action, ...] | None:
        """The actions that reach the goal, without the closing stop, or None if no way is known."""
        for way in self.ways(Way(state)):
            for near in (way, *(self.rows(way, goal.shows) if goal.shows else ())):
                if near.state.page == goal.page and (done := self.entered(near, goal.entries)):  # noqa: SIM102
                    if goal.is_met(done.state.page, done.state.screen):
                        return done.actions
        return None

    def entered(self, way: Way, entries: dict[str, bool | str]) -> Way | None:
        """The way on to where this page's fields and toggles hold these values."""
        for key, value in entries.items():
            if entry(way.state.screen, key) != value:
                control = way.state.controls.by_key.get(key)
                action = Type(value, 0, 0) if isinstance(value, str) else Click(0, 0)
                after = self.on(way, control, action) if control else None
                if after is None or after.state.page != way.state.page:
                    return None
                way = after
        return way

    def rows(self, way: Way, only: Collection[str] | None = None) -> Iterator[Way]:
        """The pages of the rows that were never tried, where like rows were. They end a way: the rest is a guess."""
        tried = self.map.moves_from.get(way.state.page or "", [])
        families = {move.evidence[0].family for move in tried if move.source != move.target and self._is_sure(move)}
        for control in way.state.controls.all:
            words = wording(way.state.screen, control.element)
            if control.family in families and words and (only is None or words in only):
                after = self.on(way, control, Click(0, 0))
                is_row = after and self.world.step(way.state, after.actions[-1]).rule == "row"
                if after and is_row and (after := self._arrived(way, after, control)).item:
                    yield after

    def on(self, way: Way, control: Control, action: Action) -> Way | None:
        """The way on by an action on a control, unless it is refused, or the live app may show something else there."""
        placed = aimed(way.state.screen, control, action)
        return self._by(way, placed) if placed else None

    def first_seen(self, page: str) -> list[str]:
        """The page's stored screens, the soonest after a launch first."""
        with self.world.reading() as view:
            return sightings(view, self.map.app, self.map.build).of_page.get(page) or [self.map.pages[page].screen]

    def _by(self, way: Way, action: Action) -> Way | None:
        if self._careful and not way.is_sure_of(action):
            return None
        stepped = self.world.step(way.state, action)
        # The graph may know the next page only on a device that is held the other way.
        is_turned = self._careful and is_upright(stepped.state.screen) != is_upright(way.state.screen)
        return way.then(action, stepped) if stepped.rule and not is_turned else None

    def _onward(self, way: Way) -> Iterator[Way]:
        """Back comes first, so that of two equal ways out of a menu, the one that chooses nothing is taken."""
        state = way.state
        knows_history = not (self._careful and way.is_tangled) or is_overlay(state.screen)
        if state.session.stack and knows_history and self._back_returns(state.page):
            after = self._by(way, _BACK)
            if after and after.state.page == state.session.stack[-1].cluster:
                yield self._arrived(way, after, None)
        own = self.map.moves_from.get(state.page or "", [])
        tried = {move.control for move in own}
        untried = (m for m in self._shared if m.control not in tried and m.target != state.page)
        for move in (*_worth_trying(own, state), *(m for m in untried if m.control in state.controls.by_key)):
            is_sure = self._is_sure(move) and not (way.has_drifted and self._is_switch(move))
            is_allowed = not self._careful or (is_sure and not self._has_side_effects(move))
            if self._is_useful(move) and is_allowed and (after := self._made(way, move)):
                yield after
        yield from self._scrolled_back(way)

    @cached_property
    def _shared(self) -> list[Move]:
        """A move for each control that did the same on several pages, as a tab does. It serves on any page."""
        alike = defaultdict(list)
        for move in self.map.moves:
            if move.gesture == Click.type and move.label and move.source != move.target:
                alike[move.control, move.label].append(move)
        return [
            moves[0]
            for moves in alike.values()
            if len(moves) > 1 and (len({(m.target, m.kind) for m in moves}) == 1 or self._is_switch(moves[0]))
        ]

    def _has_side_effects(self, move: Move) -> bool:
        """One does not get to the cart by adding to it, unless no other control leads there."""
        if move.gesture != Click.type or not (reads_destructive(move.label) or _COMMITS.match(move.label)):
            return False
        others = (m for m in self.map.moves if m.target == move.target != m.source and m.label != move.label)
        return reads_destructive(move.label) or any(other.kind == "forward" for other in others)

    def _scrolled_back(self, way: Way) -> Iterator[Way]:
        """A recorded swipe can be undone, if the content then is as it was before it."""
        for move in self.map.moves_from.get(way.state.page or "", []):
            if move.source == move.target and move.gesture.startswith("swipe") and not way.rivals:
                with self.world.reading() as view:
                    done = [
                        each for each in examples(view, move.evidence) if looks(each.after) == looks(way.state.screen)
                    ]
                for example in done[:1]:
                    start, end = example.step.node.performed.points
                    back = self._by(way, Swipe(*end, *start))
                    if back and is_placed_alike(back.state.screen, example.before):
                        yield back._replace(item="")

    def _is_useful(self, move: Move) -> bool:
        if move.source == move.target:
            return move.gesture.startswith(("swipe", "scroll")) and any(t.effect == "within" for t in move.evidence)
        return move.kind in ("forward", "wait") and not self.map.pages[move.target].exit and move.gesture != "type"

    def _back_returns(self, page: str | None) -> bool:
        """Unless Back was seen to stay on this page, or to leave the app."""
        moves = (move for move in self.map.moves_from.get(page or "", []) if move.gesture == _BACK.gesture)
        return not any(move.target == page or self.map.pages[move.target].exit for move in moves)

    def _is_sure(self, move: Move) -> bool:
        return move.odds >= _SURE_ODDS or move.source == move.target or self._is_switch(move)

    def _is_switch(self, move: Move) -> bool:
        """Where such a control leads is up to the episode so far."""
        with self.world.reading() as view:
            return move.control_id in switches(view, self.map.app, self.map.build)

    def _made(self, start: Way, move: Move) -> Way | None:
        with self.world.reading() as view:
            deed, first = _recorded(view, self.map, move)
        if (way := self._prepared(start, deed, first)) is None:
            return None
        return self._performed(start, way, move, deed)

    def _prepared(self, start: Way, deed: Deed, first: tuple[Deed, ...]) -> Way | None:
        """Fills the form that the deed submits, and unfolds what hides its control."""
        way: Way | None = start
        for before in first:
            if way is None or before.control is None:
                return None
            controls = way.state.controls.by_key
            if isinstance(before.action, Type):
                if before.control.element.password or before.action.text == PASSWORD_MASK:
                    return None  # the graph keeps no password, so it knows no way past one
                # A link that is in view does not need what happened to be in a search field.
                is_link = deed.control and deed.control.element.role != "button" and deed.control.key in controls
                if not (is_link and is_search(before.control.element)):
                    way = self.entered(way, {before.control.key: before.action.text})
            elif deed.control and deed.control.key not in controls and before.control.key in controls:
                way = self.on(way, controls[before.control.key], before.action)
        return way

    def _performed(self, start: Way, ready: Way, move: Move, deed: Deed) -> Way | None:
        control = ready.state.controls.by_key.get(deed.control.key) if deed.control else None
        if not deed.action.points:
            way = self._by(ready, deed.action)
        elif deed.control and len(deed.action.points) == 1 and deed.control.element.role not in ("web", "canvas"):
            way = self.on(ready, control, deed.action) if control else None
        else:
            way = self._stroke(ready, move, deed)
        if way and move.waits and way.state.page != move.target:
            way = self._by(way, Wait())
        if way is None or (way.state.page not in self._ends_of(move) and not self._is_switch(move)):
            return None
        if move.source == move.target:
            return None if start.rivals else way._replace(item="")
        with self.world.reading() as view:
            grounds = grounds_for(view, self.map, move, ready)
        if grounds == "none" and self._careful:
            return None
        return self._arrived(start, way, control, is_known=grounds == "screen")

    def _ends_of(self, move: Move) -> list[str]:
        """Its target, or what that turns into by itself: the world skips a wait that no screenshot shows."""
        waits = (m for m in self.map.moves_from.get(move.target, []) if m.gesture == Wait.type and not move.waits)
        return [move.target, *(wait.target for wait in waits if wait.target != move.source)]

    def _stroke(self, way: Way, move: Move, deed: Deed) -> Way | None:
        """Where only the place tells what an action does, it is repeated on the very content that it was made on."""
        with self.world.reading() as view:
            same = [each for each in examples(view, move.evidence) if has_its_content(each, way.state)]
        if same:
            return self._by(way, same[0].step.node.performed)
        guess = None if self._careful else deed.on(way.state.screen)
        return self._by(way, guess.action) if guess else None

    def _arrived(self, before: Way, way: Way, control: Control | None, *, is_known: bool = True) -> Way:
        """`is_known` is off where the page is sure, but not which of its screens it shows."""
        page, screen, way = way.state.page, way.state.screen, way._replace(item="")
        if page is None or page not in self.map.pages:
            return way
        words = wording(before.state.screen, control.element) if control else ""
        with self.world.reading() as view:
            seen = map(
                view.screen, self.first_seen(page)[: _RIVALS_AFTER_DRIFT if way.has_drifted else _SCREENS_A_PAGE]
            )
            known = tuple(each for each in seen if is_upright(each) == is_upright(screen))
        if is_about(screen, words) and not all(is_about(each, words) for each in known):
            return way._replace(item=words).expecting(screen)
        expected = way.expected.get(page, known if way.has_drifted else known[:1])
        left_as = next((place.screen for place in before.state.session.stack if place.cluster == page), None)
        if left_as and goes_back(before.state.screen, way.actions[-1], control):
            # What differs on a return is this way's own doing, as when a menu has sorted the list under it.
            is_own = all(looks(each) == looks(left_as) for each in expected)
            return way.expecting(screen) if is_own else way.expecting(*expected)
        return way.expecting(*dict.fromkeys(expected if is_known else expected + known))


def _worth_trying(moves: list[Move], state: State) -> Iterator[Move]:
    """Typing or unfolding may bring a control into view. Of a list's countless other rows, a few are asked that."""
    hidden = Counter[tuple[str, str, str]]()
    for move in moves:
        recorded = move.evidence[0]
        if recorded.control and recorded.control not in state.controls.by_key:
            hidden[alike := (move.gesture, recorded.family, move.target)] += 1
            if hidden[alike] > _HIDDEN_ALIKE:
                continue
        yield move


def shortest_plan(world: World, app: str, state: State, goal: Goal) -> tuple[Action, ...] | None:
    """By sure moves if they lead there, and else by any."""
    plans = (Planner(world, app, careful=careful).plan(state, goal) for careful in (True, False))
    with world.reading():  # one read for the whole search
        return next((plan for plan in plans if plan is not None), None)


@per_revision
def _recorded(view: View, app_map: AppMap, move: Move) -> tuple[Deed, tuple[Deed, ...]]:
    step = performable(view, app_map, move.source, [move]).steps[0]
    return step.deed, tuple(deed for deed in step.first if _is_needed(view, app_map, move, deed))


def _is_needed(view: View, app_map: AppMap, move: Move, deed: Deed) -> bool:
    """Typing is not, if the move also worked while that field held nothing that was typed."""
    if not (isinstance(deed.action, Type) and (field := deed.control)):
        return True
    typings = (m for m in app_map.moves_from[move.source] if (m.gesture, m.control) == (Type.type, field.key))
    typed = {each.step.node.text for typing in typings for each in examples(view, typing.evidence)}
    held = (entry(each.before, field.key) for each in examples(view, move.evidence))
    return field.element.password or all(text is None or text in typed for text in held)
