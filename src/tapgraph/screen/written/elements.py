"""The nodes that Chromium laid out, as elements that edits and Level 2 work on."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import count

import msgspec
from msgspec.structs import replace

from tapgraph.screen.element import NO_PARENT, Box, Element, Role
from tapgraph.screen.look import Look
from tapgraph.screen.screen import Screen
from tapgraph.screen.written.sanitise import MAX_NODES, SafePage

NODES_SCRIPT = files(__package__).joinpath("nodes.js").read_text(encoding="utf-8")
_BY_TAG: dict[str, Role] = {
    "button": "button", "input": "input", "textarea": "input", "select": "select", "progress": "progress",
    "ul": "list", "ol": "list", "svg": "image", "canvas": "canvas",
}  # fmt: skip
_BY_WORD: dict[str, Role] = {
    "button": "button", "submit": "button", "checkbox": "checkbox", "radio": "radio", "switch": "switch", "tab": "tab",
    "range": "slider", "slider": "slider", "list": "list", "progressbar": "progress",
}  # fmt: skip
_TOGGLES = ("checkbox", "radio", "switch")


class Node(msgspec.Struct):
    id: int
    parent: int
    tag: str
    box: Box
    attributes: dict[str, str]
    texts: list[tuple[str, Box]]
    value: str
    pointer: bool
    scrolls: bool
    look: Look


def elements_of(nodes_json: str, page: SafePage, screen: Box, like: Screen | None = None) -> tuple[Element, ...]:
    """Each has its node's id. A node whose class names an element of `like`, as in Level 1, takes that one's names."""
    named = {element.short_id: element for element in reversed(like.elements) if element.short_id} if like else {}
    spare_ids = count(MAX_NODES + 1)
    elements: list[Element] = []
    holders = {NO_PARENT: NO_PARENT}  # for each node, the element that takes its children
    for node in msgspec.json.decode(nodes_json, type=list[Node]):
        is_window = node.parent == NO_PARENT
        node.box, node.parent = screen if is_window else node.box, holders[node.parent]
        is_shown = node.box.within(screen).area > 0 and node.id not in holders
        holders.setdefault(node.id, node.id if is_shown else node.parent)
        if is_shown:
            element = _element(node, page, is_window)
            if element.role == "image":  # its pixels are scaled to its box, so that must be of a sane size
                element = replace(element, box=element.box.within(screen))
            if twin := next((named[name] for name in node.attributes.get("class", "").split() if name in named), None):
                element = _named_as(element, twin)
            elements += _with_texts(element, node, spare_ids)
    return tuple(elements) or (Element(0, NO_PARENT, "group", screen, look=Look("#ffffff")),)


def _element(node: Node, page: SafePage, is_window: bool) -> Element:
    given = node.attributes
    kind = given.get("type", "").lower() if node.tag == "input" else ""
    role = _BY_WORD.get(given.get("role", "")) or _BY_WORD.get(kind) or _BY_TAG.get(node.tag, "group")
    role = "group" if is_window else "image" if node.id in page.pictures else role
    takes_taps = node.tag == "a" or node.pointer or "data-tap" in given
    return Element(
        node.id,
        node.parent,
        role,
        node.box,
        text=node.value or given.get("placeholder", "") if role in ("input", "select", "button") else "",
        description=given.get("aria-label", ""),
        resource_id=given.get("id", ""),
        clickable=takes_taps or role in ("button", "tab", "select", "input", "slider", *_TOGGLES),
        scrollable=node.scrolls and not is_window,
        editable=role == "input",
        checkable=role in _TOGGLES,
        checked="checked" in given or given.get("aria-checked") == "true",
        selected=given.get("aria-selected") == "true",
        enabled="disabled" not in given,
        password=kind == "password",
        look=_look(node.look, role),
        picture=page.pictures.get(node.id, ""),
    )


def _look(look: Look, role: Role) -> Look:
    """Level 2 draws a toggle itself, and puts a stand-in on an image that has no background at all."""
    if role in _TOGGLES:
        return replace(look, background="")
    return replace(look, background=look.background or "#00000000") if role == "image" else look


def _named_as(element: Element, twin: Element) -> Element:
    return replace(
        element,
        resource_id=twin.resource_id,
        widget=twin.widget,
        description=element.description or (twin.description if twin.tappable else ""),
        clickable=element.clickable or twin.clickable,
        scrollable=element.scrollable or twin.scrollable,
    )


def _with_texts(element: Element, node: Node, spare_ids: Iterator[int]) -> list[Element]:
    """An element draws its own text at half its height. A text that lies elsewhere in it becomes a child."""
    look, box = node.look, element.box
    texts = [(text, at) for raw, at in node.texts if (text := _spaced(raw)) and at.within(box).area]
    is_alone = len(texts) == 1 and element.parent != NO_PARENT and element.role in ("group", "button", "tab")
    if is_alone and abs(texts[0][1].centre[1] - box.centre[1]) <= look.font_size / 2:
        text, at = texts[0]
        before, after = at.left - box.left, box.right - at.right
        if before > look.padding + 2 and abs(before - after) <= look.font_size / 2:
            look = replace(look, align="center", padding=0)
        elif before > after:
            look = replace(look, align="right", padding=max(after, 0))
        else:
            look = replace(look, padding=max(before, 0))
        return [replace(element, role="text" if element.role == "group" else element.role, text=text, look=look)]
    plain = Look(colour=look.colour, font_size=look.font_size, weight=look.weight, italic=look.italic)
    return [element, *(Element(next(spare_ids), element.id, "text", at, text, look=plain) for text, at in texts)]


def _spaced(text: str) -> str:
    return " ".join(text.split())
