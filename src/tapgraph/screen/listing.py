"""A screen in the few lines that a model needs to edit it."""

import json

from tapgraph.screen.element import NO_PARENT, Element
from tapgraph.screen.screen import Screen, per_screen

_LONGEST_TEXT = 200


@per_screen
def listed(screen: Screen) -> frozenset[int]:
    """The ids of all elements but the groups that only wrap another."""
    found: set[int] = set()
    tops: dict[int, int] = {}  # how many listed elements each one stands for in its parent's listing
    for element in reversed(screen.elements):
        below = sum(tops[child.id] for child in screen.children(element))
        is_row = element.parent == NO_PARENT or screen.by_id[element.parent].role == "list"
        if element.role != "group" or element.text or element.interactive or is_row or below > 1:
            found.add(element.id)
        tops[element.id] = 1 if element.id in found else below
    return frozenset(found)


def listing(screen: Screen) -> str:
    """An element a line, indented under its parent: id, role, name, box, text, description and states."""
    depths, lines, wanted = {NO_PARENT: 0}, [], listed(screen)
    for element in screen.subtree(screen.elements[0]):
        depths[element.id] = depths[element.parent] + (element.id in wanted)
        if element.id in wanted:
            lines.append(" " * depths[element.parent] + _line(element))
    return "\n".join(lines)


def quoted(text: str) -> str:
    """On one line and in quotes, so that an app's text cannot pass for part of the prompt."""
    return json.dumps(text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT), ensure_ascii=False)


def _line(element: Element) -> str:
    about = element.picture or element.description
    words = (
        f"{element.id} {element.role}",
        element.short_id and "#" + "_".join(element.short_id[:_LONGEST_TEXT].split()),
        ",".join(map(str, element.box)),
        element.text and quoted(element.text),
        about and about != element.text and f"({quoted(about)})",
        element.clickable and element.role in ("group", "text", "image") and "clickable",
        element.scrollable and element.role != "list" and "scrollable",
        element.checkable and ("checked" if element.checked else "unchecked"),
        element.selected and "selected",
        element.focused and "focused",
        not element.enabled and "disabled",
    )
    return " ".join(word for word in words if word)
