"""The controls of a page over all of its screens, and which of them were tried."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass

from tapgraph.graph import map_cypher
from tapgraph.graph.tables import node_parts
from tapgraph.graph.view import View, per_revision, stored_screen
from tapgraph.query.app_map import AppMap
from tapgraph.query.moves import Move, says_back
from tapgraph.screen.controls import Control, controls_of, takes_taps, toggle_of
from tapgraph.screen.screen import Screen


@dataclass(frozen=True)
class PageControl:
    control: Control
    screen: str  # a stored screen that shows it
    moves: tuple[Move, ...]  # none if it was never tried
    plain: bool  # a field, a toggle or a list, whose effect stays on its page
    in_list: bool


@per_revision
def screens_of(view: View, page: str, build: str | None) -> list[str]:
    """The one that stands for the page comes first."""
    if build is None:
        rows = view.rows(map_cypher.SCREENS_OF_PAGE, id=page)
    else:
        rows = view.rows(map_cypher.SCREENS_OF_STEPS, id=page, build=build)
    return sorted((row["id"] for row in rows), key=lambda screen: screen != view.cluster(page).screen)


@per_revision
def page_controls(view: View, app_map: AppMap, page: str) -> list[PageControl]:
    """Without those that were disabled on every screen."""
    tried: dict[str, list[Move]] = {}
    for move in app_map.moves_from[page]:
        tried.setdefault(move.control, []).append(move)
    found: dict[str, PageControl] = {}
    for screen in [] if app_map.pages[page].exit else _loaded(view, screens_of(view, page, app_map.build)):
        for control in controls_of(screen).all:
            if control.key not in found and control.element.enabled:
                element = control.element
                plain = element.editable or not takes_taps(screen, element) or bool(toggle_of(screen, element))
                in_list = any(ancestor.role == "list" for ancestor in screen.ancestors(element))
                found[control.key] = PageControl(control, screen.id, tuple(tried.get(control.key, ())), plain, in_list)
    return list(found.values())


def was_control_removed(view: View, move: Move, old_build: str | None, new_build: str | None) -> bool:
    """It was on each old screen of its page and is on no new one, and no other row has taken its place."""
    family = move.evidence[0].family
    new_screens = screens_of(view, move.source, new_build) if family else []
    if not new_screens or move.control in _get_family_keys(view, new_screens[0], family):
        return False
    old_keys = set[str]()
    for screen in screens_of(view, move.source, old_build):
        # A list's row is soon found missing, which saves loading a page's thousands of screens for each row.
        if move.control not in (keys := _get_family_keys(view, screen, family)):
            return False
        old_keys |= keys
    possible_keys = old_keys - {move.control}
    return all(_get_family_keys(view, screen, family) <= possible_keys for screen in new_screens)


def _get_family_keys(view: View, screen_id: str, family: str) -> frozenset[str]:
    return controls_of(view.screen(screen_id)).keys_by_family.get(family, frozenset())


def _loaded(view: View, ids: list[str]) -> Iterator[Screen]:
    """In this order, with one query for many."""
    places = {screen: place for place, screen in enumerate(ids)}
    for nodes in node_parts(view.engine, "Screen", ids):
        yield from (stored_screen(node, view.images) for node in sorted(nodes, key=lambda node: places[node.id]))


def open_questions(view: View, app_map: AppMap, page: str, harmless: Set[str]) -> list[Control]:
    """The untried controls of a page that could lead forward to any page but the `harmless` ones."""
    tried_here = {move.evidence[0].family for move in app_map.moves_from[page]}

    def is_settled(control: Control, in_list: bool) -> bool:
        # Rows that all led to one page speak for the other rows. One button does not speak for the next.
        if in_list and control.family in tried_here and control.family in _find_uniform_families(view, app_map):
            return True
        elsewhere = {move.target for move in app_map.forward_by_control.get(("click", control.key, control.label), ())}
        return says_back(control.label) or bool(elsewhere and elsewhere <= harmless)

    untried = (each for each in page_controls(view, app_map, page) if not (each.moves or each.plain))
    return [each.control for each in untried if not is_settled(each.control, each.in_list)]


@per_revision
def _find_uniform_families(view: View, app_map: AppMap) -> set[str]:
    """The families that have several moves, all with the same outcome."""
    outcomes = defaultdict(list)
    for move in app_map.moves:
        outcomes[move.evidence[0].family].append("" if move.target == move.source else move.target)
    return {family for family, targets in outcomes.items() if len(targets) > 1 and len(set(targets)) == 1}
