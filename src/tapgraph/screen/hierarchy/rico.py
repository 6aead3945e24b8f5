"""Rico's view hierarchies."""

from collections.abc import Iterator

import msgspec

from tapgraph.screen.element import NO_PARENT, Box, Element, Role
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.hierarchy.tree import Coordinate, Tree, TreeBuilder, role_of

_DISPLAY = (1440, 2560)  # of every capture, whatever the size of its screenshot


class Node(msgspec.Struct, rename="kebab"):
    bounds: tuple[Coordinate, Coordinate, Coordinate, Coordinate] = (0, 0, 0, 0)
    widget: str = msgspec.field(name="class", default="")
    ancestors: list[str] = []  # its base classes
    children: list[Node | None] = []
    resource_id: str | None = None
    text: str | None = None
    text_hint: str | None = None
    content_desc: list[str | None] | str | None = None
    visible_to_user: bool = True
    enabled: bool = True
    clickable: bool = False
    long_clickable: bool = False
    scrollable_horizontal: bool = False
    scrollable_vertical: bool = False
    checked: bool = False
    selected: bool = False
    focused: bool = False


def read_rico(root: Node, activity_name: str) -> Tree:
    builder = TreeBuilder()
    pending = [(root, NO_PARENT)]
    while pending:
        node, parent = pending.pop()
        if node.visible_to_user:
            parent = builder.add(_element(node, builder.next_id, parent))
        pending += ((child, parent) for child in reversed(node.children) if child)
    app, _, activity = activity_name.partition("/")
    return Tree(builder.finish(), app, activity.rpartition(".")[2], *_DISPLAY)


def all_elements(root: Node) -> Iterator[Element]:
    """Hidden ones too."""
    pending = [root]
    while pending:
        yield _element(node := pending.pop(), 0, NO_PARENT)
        pending += filter(None, node.children)


def _element(node: Node, number: int, parent: int) -> Element:
    # Apps name their own classes freely, so the nearest base class that has a role decides.
    roles = (role_of(widget) for widget in (node.widget, *node.ancestors))
    role: Role = next((role for role in roles if role != "group"), "group")
    described = node.content_desc if isinstance(node.content_desc, list) else [node.content_desc]
    hint = node.text_hint or ""
    return Element(
        number,
        parent,
        role,
        Box(*node.bounds),
        node.text or "",
        " ".join(filter(None, described)) or hint,
        node.resource_id or "",
        node.widget,
        clickable=node.clickable,
        long_clickable=node.long_clickable,
        scrollable=node.scrollable_horizontal or node.scrollable_vertical,
        editable=role == "input",
        checkable=role in ("checkbox", "switch", "radio"),
        checked=node.checked,
        selected=node.selected,
        focused=node.focused,
        enabled=node.enabled,
        password=role == "input" and names_secret(hint),
    )
