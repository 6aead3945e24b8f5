"""AppAgent names a place by the number that it drew there. This numbers a dump, or a grid, as it does."""

import math
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from tapgraph.files import read_bytes
from tapgraph.ingest.readers.folder import Unreadable
from tapgraph.ingest.readers.gestures import Point
from tapgraph.limits import MAX_HIERARCHY_BYTES
from tapgraph.screen.hierarchy.xml_dump import element_of, parse_xml

_MIN_DISTANCE = 30  # AppAgent's default MIN_DIST
_MAX_MARKS = 1000


class _Mark(NamedTuple):
    centre: Point
    uid: str


def marked_point(dump: Path | None, number: int, uid: str = "") -> Point:
    """The centre of a mark. A demo also gives the element's id, which holds even if MIN_DIST was changed."""
    if dump is None:
        raise Unreadable("file is missing", "a mark's number means nothing without the XML dump")
    root = parse_xml(read_bytes(dump, MAX_HIERARCHY_BYTES))
    clickable = _spaced(root, "clickable")
    marks = clickable + [mark for mark in _spaced(root, "focusable") if _apart(mark.centre, clickable)]
    # AppAgent does not check for 0, and so taps the last mark.
    if marks and number <= len(marks) and uid in ("", marks[number - 1].uid):
        return marks[number - 1].centre
    named = {element_of(node).box.centre for node in root.iter("node") if _uid(node) == uid}
    if len(named) != 1:
        raise Unreadable("mark is not on the screen", f"number {number}")
    return named.pop()


def grid_point(size: tuple[int, int], cell: int, part: str) -> Point:
    """A point of the grid that AppAgent lays over the screenshot when no mark will do."""
    width, height = size
    columns, rows = (max(1, side // next((u for u in range(120, 181) if side % u == 0), 120)) for side in size)
    row, column = divmod(cell - 1, columns)
    across, down = (
        1 if low in part else 3 if high in part else 2 for low, high in (("left", "right"), ("top", "bottom"))
    )
    return width // columns * (4 * column + across) // 4, height // rows * (4 * row + down) // 4


def _spaced(root: etree._Element, attribute: str) -> list[_Mark]:
    nodes = [node for node in root.iter("node") if node.get(attribute) == "true"]
    if len(nodes) > _MAX_MARKS:
        raise Unreadable("mark is not on the screen", f"the dump has over {_MAX_MARKS:,} controls")
    marks: list[_Mark] = []
    for node in nodes:
        if _apart(centre := element_of(node).box.centre, marks):
            marks.append(_Mark(centre, _uid(node)))
    return marks


def _apart(centre: Point, marks: list[_Mark]) -> bool:
    return all(math.dist(centre, mark.centre) > _MIN_DISTANCE for mark in marks)


def _uid(node: etree._Element) -> str:
    parent = node.getparent()
    return "_".join([*(_name(each) for each in (parent, node) if each is not None), node.get("index", "")])


def _name(node: etree._Element) -> str:
    element, description = element_of(node), node.get("content-desc", "")
    name = element.resource_id.translate(str.maketrans(":/", "._"))
    name = name or f"{element.widget}_{element.box.width}_{element.box.height}"
    return f"{name}_{description.translate(str.maketrans('/:', '__', ' '))}" if 0 < len(description) < 20 else name
