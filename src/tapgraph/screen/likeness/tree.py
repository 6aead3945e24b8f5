"""A hierarchy that can be changed in place, and turned back into elements."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.screen import Screen


@dataclass(eq=False)
class Node:
    element: Element
    box: Box
    text: str
    checked: bool
    children: list[Node] = field(default_factory=list)
    gone: bool = False

    @classmethod
    def of(cls, screen: Screen, element: Element, scale: float) -> Node:
        children = [cls.of(screen, child, scale) for child in screen.children(element)]
        return cls(element, element.box.scaled(scale, scale), element.text, element.checked, children)

    def copy(self) -> Node:
        return Node(self.element, self.box, self.text, self.checked, [child.copy() for child in self.children])

    @property
    def is_list(self) -> bool:
        return self.element.role == "list"

    @property
    def holds_text(self) -> bool:
        """A switch's "On" or "Off" is not drawn."""
        return (
            not self.children
            and self.element.role != "switch"
            and (bool(self.text) or self.element.role in ("text", "input"))
        )

    def walk(self, *, into_lists: bool = True) -> Iterator[Node]:
        yield self
        if into_lists or not self.is_list:
            for child in self.children:
                yield from child.walk(into_lists=into_lists)

    def texts(self) -> Iterator[str]:
        return (node.text for node in self.walk())

    def elements(self, display: Box) -> tuple[Element, ...]:
        found: list[Element] = []
        pending = [(self, NO_PARENT)]
        while pending:
            node, parent = pending.pop()
            box = node.box.within(display)
            if node is self or (box.area and not node.gone):
                changes = {"box": box if box.area else display, "text": node.text, "checked": node.checked}
                found.append(msgspec.structs.replace(node.element, id=len(found), parent=parent, **changes))
                pending += ((child, len(found) - 1) for child in reversed(node.children))
        return tuple(found)
