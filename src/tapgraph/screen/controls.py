"""The elements of a screen that take input, each with a key that holds from one visit to the next."""

import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from tapgraph.actions import Action, Scroll, Swipe, Type
from tapgraph.screen.box_index import BoxIndex
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.screen import Screen, per_screen

_MAX_LABEL = 60
_NUMBERS = re.compile(r"[\d\s:.,/-]*\d[\d\s:.,/-]*")


class Control(NamedTuple):
    key: str  # unique on its page
    family: str  # shared by the rows of a list, and by the same button on other pages
    label: str  # for people; unique on its page
    rank: int  # its place among the controls of its family
    element: Element


_InputKind = Literal["type", "scroll", "tap"]


class Controls:
    """The controls of one screen, in document order. It is cached on the screen, so it holds no reference to it."""

    def __init__(self, screen: Screen) -> None:
        self.all = _find(screen)
        self._clip_boxes = _compute_clip_boxes(screen)
        # Of the controls under a point, the smallest receives the action, and of equal ones the last.
        by_priority = sorted(self.all, key=lambda control: control.element.box.area, reverse=True)[::-1]
        self._receivers: dict[_InputKind, list[Control]] = {
            "type": [control for control in by_priority if control.element.editable],
            "scroll": [control for control in by_priority if control.element.scrollable],
            "tap": [control for control in by_priority if takes_taps(screen, control.element)],
        }
        self._box_indexes: dict[_InputKind, BoxIndex] = {}

    @cached_property
    def by_key(self) -> dict[str, Control]:
        return {control.key: control for control in self.all}

    @cached_property
    def by_element(self) -> dict[int, Control]:
        return {control.element.id: control for control in self.all}

    @cached_property
    def keys_by_family(self) -> dict[str, frozenset[str]]:
        keys = defaultdict(list)
        for control in self.all:
            keys[control.family].append(control.key)
        return {family: frozenset(family_keys) for family, family_keys in keys.items()}

    def taking(self, action: Action) -> Control | None:
        """The control that receives the action, if any does."""
        if action.points:
            is_scroll = isinstance(action, Swipe | Scroll)
            return self._find_at("type" if isinstance(action, Type) else "scroll" if is_scroll else "tap", action)
        if not isinstance(action, Type):
            return None
        fields = [control for control in reversed(self.all) if control.element.editable]
        return next((control for control in fields if control.element.focused or len(fields) == 1), None)

    def _find_at(self, kind: _InputKind, action: Action) -> Control | None:
        receivers = self._receivers[kind]
        if kind not in self._box_indexes:
            elements = (control.element for control in receivers)
            boxes = [e.box.within(self._clip_boxes.get(e.parent, e.box)) for e in elements]
            self._box_indexes[kind] = BoxIndex(boxes)
        index = self._box_indexes[kind].find_first(*action.points[0])
        return None if index is None else receivers[index]


@per_screen
def controls_of(screen: Screen) -> Controls:
    return Controls(screen)


def _compute_clip_boxes(screen: Screen) -> dict[int, Box]:
    """The box that each element's children are clipped to, by element id. Unclipped elements have no entry."""
    boxes: dict[int, Box] = {}
    for element in screen.elements:
        if element.clips:
            boxes[element.id] = element.box.within(boxes.get(element.parent, element.box))
        elif element.parent in boxes:
            boxes[element.id] = boxes[element.parent]
    return boxes


def takes_taps(screen: Screen, element: Element) -> bool:
    """Rows of a list often take taps without saying so."""
    return element.tappable or (element.parent != NO_PARENT and screen.by_id[element.parent].role == "list")


def toggle_of(screen: Screen, control: Element) -> Element | None:
    """What a tap on the control sets: itself, or the one switch in its row."""
    if control.checkable:
        return control
    toggles = [element for element in screen.subtree(control) if element.checkable]
    return toggles[0] if len(toggles) == 1 and control.box.area < screen.box.area / 4 else None


class _ToggleGroup(NamedTuple):
    toggles: list[Element]
    checked_count: int


@per_screen
def _group_toggles(screen: Screen) -> dict[tuple[int, str, str], _ToggleGroup]:
    """The toggles at or under each element, by that element's id and their role and widget."""
    groups = defaultdict(list)
    for toggle in screen.subtree(screen.elements[0]):
        if toggle.checkable:
            for container in (toggle, *screen.ancestors(toggle)):
                groups[container.id, toggle.role, toggle.widget].append(toggle)
    return {key: _ToggleGroup(toggles, sum(e.checked for e in toggles)) for key, toggles in groups.items()}


def _find_toggle_group(screen: Screen, toggle: Element) -> _ToggleGroup:
    groups = (_group_toggles(screen).get((e.id, toggle.role, toggle.widget)) for e in screen.ancestors(toggle))
    return next((each for each in groups if each and len(each.toggles) > 1), _ToggleGroup([toggle], toggle.checked))


def choices_with(screen: Screen, toggle: Element) -> list[Element]:
    """The nearest group of like toggles that this one is in."""
    return _find_toggle_group(screen, toggle).toggles


def is_single_choice(screen: Screen, toggle: Element) -> bool:
    if toggle.widget.endswith("CheckedTextView"):  # Android's lists use it for one choice and for many
        return _find_toggle_group(screen, toggle).checked_count <= 1
    return toggle.role == "radio"


def state_of(screen: Screen, control: Element) -> set[tuple[bool, ...]]:
    """What can make one control act differently from one visit to the next."""
    return {(e.checked, e.selected, e.enabled, e.focused and e.editable) for e in screen.subtree(control)}


@per_screen
def read_form_values(screen: Screen) -> dict[str, bool | str]:
    """The text of each field and the state of each toggle, by control key."""
    values: dict[str, bool | str] = {}
    for control in controls_of(screen).all:
        if control.element.editable:
            values[control.key] = control.element.text
        elif not control.element.scrollable and (toggle := toggle_of(screen, control.element)):
            values[control.key] = toggle.checked
    return values


def wording(screen: Screen, element: Element) -> str:
    """What a control says: its text or description, else a descendant's."""
    if element.editable or element.scrollable:  # their text is content, and does not name them
        return _tidy(element.description)
    if words := element.text or element.description:
        return _tidy(words)
    below = list(screen.subtree(element))
    return _tidy(
        next((e.text for e in below if e.text), "") or next((e.description for e in below if e.description), "")
    )


@lru_cache(maxsize=8192)
def steady(words: str) -> str:
    """Words without their counts, times and dates, which change from visit to visit."""
    return _NUMBERS.sub(" ", words).strip().casefold() or words


def _tidy(words: str) -> str:
    return " ".join(words[: 2 * _MAX_LABEL].split())[:_MAX_LABEL]


def _find(screen: Screen) -> list[Control]:
    named_by, listed, scrolling = {NO_PARENT: ""}, set[int](), set[int]()
    found = []
    for element in screen.elements:
        name, around = element.short_id, named_by[element.parent]
        named_by[element.id] = name or around
        if element.role == "list" or element.parent in listed:
            listed.add(element.id)
        if element.clips or element.role == "web" or element.parent in scrolling:
            scrolling.add(element.id)
        if element.scrollable or takes_taps(screen, element):
            family = f"{element.role}#{name}" if name else f"{around}>{element.role}"
            found.append((family, element))
    sizes = Counter(family for family, _ in found)
    controls, ranks, keys, labels = [], Counter[str](), Counter[str](), Counter[str]()
    for family, element in found:
        words = wording(screen, element)
        # A control that is alone of its kind needs no words, so its key holds in every language.
        is_fixed = (
            element.parent not in listed
            if element.resource_id
            else not element.text and element.parent not in scrolling
        )
        key = family if (is_fixed and sizes[family] == 1) or not words else f"{family}:{steady(words)}"
        label = words or element.short_id.replace("_", " ") or element.role
        controls.append(Control(_numbered(key, keys), family, _numbered(label, labels), ranks[family], element))
        ranks[family] += 1
    return controls


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name} ({seen[name]})"
