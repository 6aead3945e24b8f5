"""Level 1: a page's structure with empty slots, whatever its content."""

from dataclasses import dataclass, field
from html import escape

from tapgraph.screen.element import Element, Role
from tapgraph.screen.screen import Screen

_TAGS: dict[Role, str] = {
    "group": "div", "list": "ul", "text": "p", "image": "img", "button": "button", "input": "input",
    "checkbox": 'input type="checkbox"', "switch": 'input type="checkbox" role="switch"', "radio": 'input type="radio"',
    "tab": 'div role="tab"', "slider": 'input type="range"', "progress": "progress", "select": "select",
    "web": "article", "canvas": "canvas",
}  # fmt: skip
_VOID = ("img", "input")


@dataclass
class _Node:
    tag: str
    name: str
    children: list[_Node] = field(default_factory=list)


def level1_html(screen: Screen) -> str:
    """The same string for screens that differ only in their texts, their toggles or the number of their rows."""
    body = "".join(map(_written, _nodes(screen, screen.elements[0])))
    return f"<!doctype html><body>{body}</body>\n"


def _nodes(screen: Screen, element: Element) -> list[_Node]:
    parts = [_nodes(screen, child) for child in screen.children(element)]
    children: list[_Node] = []
    if element.role == "list" and parts:
        row = _Node("li", "")
        for part in parts:
            _merge(row.children, part)
        children = [row]
    else:
        for node in (node for part in parts for node in part):
            if children and _same_slot(children[-1], node):
                _merge(children[-1].children, node.children)
            else:
                children.append(node)
    if element.role == "group" and not element.tappable and (not element.resource_id or len(children) < 2):
        return children  # it only lays out others
    tag = "a" if element.role == "group" and element.tappable else _TAGS[element.role]
    return [_Node(tag, element.short_id, children)]


def _same_slot(first: _Node, second: _Node) -> bool:
    return (first.tag, first.name) == (second.tag, second.name)


def _merge(known: list[_Node], others: list[_Node]) -> None:
    """Adds the slots that only some rows have, each after the one that it follows there."""
    place = 0
    for node in others:
        twin = next((at for at, other in enumerate(known) if _same_slot(other, node)), None)
        if twin is None:
            known.insert(twin := place, node)
        else:
            _merge(known[twin].children, node.children)
        place = twin + 1


def _written(node: _Node) -> str:
    tag = node.tag.partition(" ")[0]
    name = f' class="{escape(node.name)}"' if node.name else ""
    return f"<{node.tag}{name}>{''.join(map(_written, node.children))}" + ("" if tag in _VOID else f"</{tag}>")
