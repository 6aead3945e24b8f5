"""What a person sees first on a screen: its kind of surface, its fixed frame, its content, its title and its tab."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

from tapgraph.screen.element import Box, Element
from tapgraph.screen.screen import Screen, per_screen

Surface = Literal["page", "dialog", "menu", "drawer"]
Mode = Literal["", "search", "selection"]

_TOP_BAR = 0.125  # of the display's long side, so that rotation leaves it the same
_MAX_BAR_LABELS = 40
_PANEL = re.compile(r"dialog|bottom.?sheet|drawer|sidebar|nav(igation)?_?view", re.IGNORECASE)
_SELECTION_BARS = ("action_mode_bar", "action_context_bar", "action_mode_close_button")
_FRAME, _SCROLLED, _ROWS, _WEB, _LEFT_OUT = range(5)


class Tab(NamedTuple):
    key: str  # the same in every language
    label: str


class Outline(NamedTuple):
    surface: Surface
    frame: list[Element]  # what stays put, the scrolling containers included
    scrolled: list[Element]  # what scrolls, and is not in a list
    rows: list[Element]  # what lists hold
    top_bar_bottom: int  # 0 unless it is a page
    title: Element | None
    tab: Tab | None
    mode: Mode

    @property
    def elements(self) -> list[Element]:
        return self.frame + self.scrolled + self.rows


@per_screen
def outline_of(screen: Screen) -> Outline:
    surface, root, docked = _surface(screen)
    frame, scrolled, rows = _zones(screen, root, docked)
    fixed = frame + scrolled
    if surface == "dialog" and _is_menu(fixed, rows):
        surface = "menu"
    if surface != "page":
        heads = frame if any(e.scrollable for e in frame) else fixed
        title = _title([e for e in heads if not rows or e.box.top < rows[0].box.top]) if surface == "dialog" else None
        return Outline(surface, frame, scrolled, rows, 0, title, _tab(screen, fixed), "")
    bar = round(_TOP_BAR * max(screen.width, screen.height))
    if screen.from_pixels:  # lists and fields are guesses, but the size of a text is known
        frame = _without_tab_bars(frame, bar, screen.height - bar)
        texts = [e for e in frame + rows if e.box.bottom < bar and _has_a_word(e)]
        return Outline(surface, frame, scrolled, rows, bar, max(texts, key=_height, default=None), None, "")
    in_bar = [e for e in frame if e.box.top + e.box.bottom < 2 * bar]
    title = _title(in_bar) or next((e for e in fixed if e.role == "web" and e.text), None)
    return Outline(surface, frame, scrolled, rows, bar, title, _tab(screen, fixed), _mode(in_bar))


def is_dialog_button(element: Element) -> bool:
    return element.role == "button" and bool(element.text)


def _surface(screen: Screen) -> tuple[Surface, Element, Element | None]:
    """The kind of surface, the element that holds it, and a side panel that is docked beside it."""
    window = screen.elements[0]
    left, top, right, _ = window.box
    at_an_edge = left == 0 or top == 0 or right == screen.width
    least_width = 0.8 if screen.width > screen.height else 0.95  # in landscape, the system's bars are at the sides
    if not (at_an_edge and right - left >= least_width * screen.width and top <= 0.1 * screen.height):
        return ("drawer" if _is_at_the_side(window.box, screen.box, 0.85) else "dialog"), window, None
    for element in screen.elements[1:]:
        parent = screen.by_id[element.parent]
        kind = _panel_kind(element.resource_id, element.widget, parent.widget)
        if kind == "dialog" and _floats(screen, element):
            return "dialog", element, None
        if kind == "drawer" and _is_at_the_side(element.box, window.box, 0.7):
            beside = [e.box.within(element.box).area for e in screen.children(parent) if e is not element]
            docked = beside and max(beside) < 0.1 * element.box.area and element.box.width < window.box.width / 2
            return ("page", window, element) if docked else ("drawer", element, None)
    return "page", window, None


@lru_cache(maxsize=8192)
def _panel_kind(resource_id: str, widget: str, parent_widget: str) -> str:
    """What the toolkit calls a panel that shares its window with the page."""
    found = _PANEL.search(f"{resource_id.rpartition('/')[2]} {widget.rpartition('.')[2]}")
    if found and found[0].lower().startswith(("dialog", "bottom")):
        return "dialog"
    return "drawer" if found or parent_widget.endswith("DrawerLayout") else ""


def _floats(screen: Screen, panel: Element) -> bool:
    window = screen.window
    sheet = panel.box.top > 0.25 * window.bottom and panel.box.bottom > 0.9 * window.bottom
    return (
        (panel.box.width < 0.97 * window.width or sheet)
        and 0.1 < panel.box.area / window.area < 0.9
        and bool(screen.children(panel))
        and not any(e.role == "list" for e in screen.ancestors(panel))
    )


def _is_at_the_side(panel: Box, window: Box, least_height: float) -> bool:
    at_a_side = panel.left <= window.left or panel.right >= window.right
    return at_a_side and 0.15 < panel.width / window.width < 0.95 and panel.height > least_height * window.height


def _zones(screen: Screen, root: Element, docked: Element | None) -> tuple[list[Element], list[Element], list[Element]]:
    zones: list[list[Element]] = [[], [], [], [], []]
    zone_below = {root.parent: _FRAME}
    left_out = _covered(screen) | ({docked.id} if docked else set())
    for element in screen.elements if root is screen.elements[0] else screen.subtree(root):
        zone = _LEFT_OUT if element.id in left_out and element is not root else zone_below[element.parent]
        zones[zone].append(element)
        if zone < _ROWS:
            if element.role == "list":
                zone = _ROWS
            elif element.role == "web":
                zone = _WEB
            elif "ScrollView" in element.widget or (element.scrollable and _scrolls_down(screen, element)):
                zone = _SCROLLED
        zone_below[element.id] = zone
    # A web view is content to the browser around it, but is the page itself where nothing is around it.
    if zones[_WEB] and not any(e.tappable and e.role != "web" for e in zones[_FRAME]):
        zones[_SCROLLED] += zones[_WEB]
    return zones[_FRAME], zones[_SCROLLED], zones[_ROWS]


def _covered(screen: Screen) -> set[int]:
    """A hierarchy still lists a page when another, which swallows all taps, is laid over it."""
    covered = set()
    least = 0.7 * screen.window.area
    for cover in screen.elements[1:]:
        if cover.clickable and cover.box.area > least and sum(bool(e.text) for e in screen.subtree(cover)) > 3:
            siblings = screen.children(screen.by_id[cover.parent])
            covered |= {e.id for e in siblings[: siblings.index(cover)] if e.box.within(cover.box) == e.box}
    return covered


def _scrolls_down(screen: Screen, container: Element) -> bool:
    """A pager also says that it scrolls, but it holds one whole page."""
    children = screen.children(container)
    return "Pager" not in container.widget and not (children and children[0].box.area > 0.9 * container.box.area)


def _is_menu(fixed: list[Element], rows: list[Element]) -> bool:
    """A menu is only a list of choices."""
    return bool(rows) and not any(e.text or e.editable for e in fixed)


def _title(elements: list[Element]) -> Element | None:
    texts = [e for e in elements if e.role == "text" and not e.selected and _has_a_word(e)]
    named = (e for e in texts if "title" in e.short_id.lower())
    return next(named, None) or next((e for e in texts if not e.clickable), None)


def _without_tab_bars(elements: list[Element], top: int, bottom: int) -> list[Element]:
    """Pixels do not tell which tab is selected, and the labels of the tabs would make all their pages look alike."""
    labels = [e for e in elements if _has_a_word(e) and not top + top // 2 < e.box.top < bottom][:_MAX_BAR_LABELS]
    tabs = {e.id for e in labels if sum(o.box.top < e.box.centre[1] < o.box.bottom for o in labels) > 2}
    return [e for e in elements if e.id not in tabs]


def _has_a_word(element: Element) -> bool:
    return sum(map(str.isalpha, element.text[:40])) > 1


def _height(element: Element) -> int:
    return element.box.height


def _mode(in_bar: list[Element]) -> Mode:
    if any(e.resource_id.endswith(_SELECTION_BARS) for e in in_bar):
        return "selection"
    return "search" if any(e.editable for e in in_bar) else ""


def _tab(screen: Screen, elements: list[Element]) -> Tab | None:
    """The one selected item in a row of like items."""
    selected_counts = Counter((e.parent, e.widget) for e in screen.elements if e.selected)
    for element in elements:
        if element.selected and element.parent in screen.by_id and selected_counts[element.parent, element.widget] == 1:
            row = [e for e in screen.children(screen.by_id[element.parent]) if e.widget == element.widget]
            level = all(e.box.top < element.box.centre[1] < e.box.bottom for e in row)
            others = (below for e in row if e is not element for below in screen.subtree(e))
            if level and any(e.tappable for e in others):
                named = element.short_id and sum(e.resource_id == element.resource_id for e in row) == 1
                label = next((e.text for e in screen.subtree(element) if e.text), element.description)
                return Tab(element.short_id if named else str(row.index(element) + 1), label)
    return None
