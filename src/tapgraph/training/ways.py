"""A way through the world, and how far the live app can be trusted to follow it."""

from collections.abc import Mapping
from itertools import combinations, groupby
from types import MappingProxyType
from typing import Literal, NamedTuple

from tapgraph.actions import Action, Scroll, Swipe, Type, Wait
from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import AppMap
from tapgraph.query.evidence import Example, examples
from tapgraph.query.moves import Move
from tapgraph.query.returns import goes_back, is_overlay
from tapgraph.screen.alignment import contents, likeness
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen
from tapgraph.training.describing import field_name
from tapgraph.training.launched import looks
from tapgraph.training.task import entry
from tapgraph.training.world import State, Stepped

_NEARLY = 0.75


class Way(NamedTuple):
    """A state, and how one gets there."""

    state: State
    actions: tuple[Action, ...] = ()
    typed: tuple[tuple[str, str], ...] = ()  # each field's name, and what was typed in it
    item: str = ""  # the words of the control that led here, if this screen is about them
    passed: tuple[State, ...] = ()  # the state before each action
    has_drifted: bool = False  # it began long after a launch, so a page may be as on any of its screens
    is_tangled: bool = False  # the live app's history may differ from the back stack
    # How the live app may show each page that was passed: as it was soonest after a launch, or as this way left it.
    expected: Mapping[str | None, tuple[Screen, ...]] = MappingProxyType({})

    def then(self, action: Action, stepped: Stepped) -> Way:
        typed, passed, stays = self.typed, (*self.passed, self.state), stepped.state.page == self.state.page
        if isinstance(action, Type) and stepped.control:
            typed += ((field_name(self.state.screen, stepped.control), action.text),)
        after = self._replace(state=stepped.state, actions=(*self.actions, action), typed=typed, passed=passed)
        if not stays and not goes_back(self.state.screen, action, stepped.control):
            # A browser's history grows at a link to an earlier page, and does not at a swipe or a wait.
            is_earlier = any(place.cluster == stepped.state.page for place in self.state.session.stack)
            if is_earlier or isinstance(action, Swipe | Scroll | Wait):
                after = after._replace(is_tangled=True)
        return after.expecting(after.state.screen) if stays and not self.rivals else after

    def expecting(self, *screens: Screen) -> Way:
        return self._replace(expected={**self.expected, self.state.page: screens})

    @property
    def is_detour(self) -> bool:
        """Whether it comes round to a page again."""
        pages = [page for page, _ in groupby(state.page for state in (*self.passed, self.state))]
        return len(set(pages)) < len(pages)

    @property
    def rivals(self) -> list[Screen]:
        """What the live app may show here instead."""
        return [each for each in self.expected.get(self.state.page, ()) if looks(each) != looks(self.state.screen)]

    def is_sure_of(self, action: Action) -> bool:
        """Whether the action meets the same control, in the same state, however the page looks in the live app."""
        ours = self.state.controls.taking(action)
        for rival in self.rivals if action.points else ():
            theirs = controls_of(rival).taking(action)
            if not (ours and theirs and ours.key == theirs.key):
                return False
            if not isinstance(action, Type) and entry(self.state.screen, ours.key) != entry(rival, ours.key):
                return False
        return True


def grounds_for(view: View, app_map: AppMap, move: Move, way: Way) -> Literal["screen", "page", "none"]:
    """How much of a move's outcome is sure from here. One page shows many things, and each may lead elsewhere."""
    screen = way.state.screen
    own = list(examples(view, move.evidence))
    if not way.rivals and any(looks(each.before) == looks(screen) for each in own):
        return "screen"
    anywhere = _outcomes(view, app_map, move)
    # It did the same on screens that are far apart, as a tab does.
    if any(likeness(a.before, b.before) < _NEARLY for a, b in combinations(anywhere, 2)):
        return "screen" if len({looks(each.after) for each in anywhere}) == 1 else "page"
    is_fixture = is_overlay(screen) or move.control == move.evidence[0].family  # it is no part of the content
    is_near = any(all(_is_near(each, here) for here in (screen, *way.rivals)) for each in own)
    return "page" if is_fixture or is_near else "none"


def _is_near(example: Example, screen: Screen) -> bool:
    """A sorted table says all that it did before, but its first "View" is in another row."""
    theirs = example.control
    ours = controls_of(screen).by_key.get(theirs.key) if theirs else None
    if ours and theirs and _row(screen, ours.element) != _row(example.before, theirs.element):
        return False
    return likeness(example.before, screen) >= _NEARLY


def _row(screen: Screen, control: Element) -> tuple[str, ...]:
    """What is said nearest around a control, fields aside."""
    texts, typed = contents(screen), {element.text for element in screen.elements if element.editable}
    around = (texts[holder.id] for holder in screen.ancestors(control) if texts[holder.id] != texts[control.id])
    return tuple(text for text in next(around, ()) if text not in typed)


@per_revision
def _outcomes(view: View, app_map: AppMap, move: Move) -> list[Example]:
    """The steps of the move's control that led to its target, from any page."""
    moves = (m for m in app_map.moves if m.source != m.target == move.target and m.control_id == move.control_id)
    return list(examples(view, (transition for each in moves for transition in each.evidence)))


def has_its_content(example: Example, state: State) -> bool:
    theirs = example.control
    ours = state.controls.by_key.get(theirs.key) if theirs else None
    if not (ours and theirs and ours.element.scrollable and ours.element.box == theirs.element.box):
        return looks(example.before) == looks(state.screen)
    return contents(example.before)[theirs.element.id] == contents(state.screen)[ours.element.id]


def is_placed_alike(a: Screen, b: Screen) -> bool:
    """Whether both have the same controls, each with its centre inside the other's."""
    ours, theirs = controls_of(a).by_key, controls_of(b).by_key
    return ours.keys() == theirs.keys() and all(
        theirs[key].element.box.holds(*control.element.box.centre) for key, control in ours.items()
    )


def is_upright(screen: Screen) -> bool:
    return screen.height >= screen.width


def is_about(screen: Screen, words: str) -> bool:
    """Whether the screen says these words, and not as a control."""
    said = (e for e in screen.elements if e.text == words) if any(map(str.isalpha, words)) else ()
    return any(not any(e.tappable for e in (each, *screen.ancestors(each))) for each in said)
