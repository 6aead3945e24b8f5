"""Fills a list with the rows that a screenshot shows, each copied from the stored row that fits it best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from msgspec.structs import replace

from tapgraph.screen.boxes import covered, grown
from tapgraph.screen.element import Box
from tapgraph.screen.likeness.passages import Passage, letters
from tapgraph.screen.likeness.sight import Sight
from tapgraph.screen.likeness.tree import Node
from tapgraph.screen.likeness.warp import Warp

KNOWN, FITS = 1.0, 0.5  # what a text is worth: a stored row has it, or it only has the place and size of one
_MAX_SHAPES = 24
_BUILT = 5  # how many of the rows that fit the texts are compared by their icons too


@dataclass(eq=False)
class StoredRow:
    node: Node
    within: Box  # its list
    scrolls: bool

    @cached_property
    def slots(self) -> list[Node]:
        return sorted((n for n in self.node.walk() if n.text and n.holds_text), key=lambda n: (n.box.top, n.box.left))

    @cached_property
    def whole(self) -> bool:
        """The ends of a list cut off rows."""
        return self.within.top < self.node.box.top and self.node.box.bottom < self.within.bottom

    @cached_property
    def cut(self) -> bool:
        """Cut through a text, so that the row has lost its true height."""
        padded = len(self.slots) > 0 and self.slots[0] is not self.node
        return padded and any(s.box.top <= self.within.top or s.box.bottom >= self.within.bottom for s in self.slots)

    @cached_property
    def shape(self) -> tuple[tuple[str, int, int], ...]:
        return tuple((n.element.resource_id, n.box.left, n.box.height) for n in self.node.walk() if not n.children)


@dataclass
class _Placing:
    row: StoredRow
    across: int
    filled: dict[Node, Passage]
    worth: float
    misfit: float


def fill(
    within: Box, passages: Sequence[Passage], stored: Sequence[StoredRow], sight: Sight, icons: Sequence[Box]
) -> tuple[list[Node], float]:
    """Rows for these passages, and what their texts are worth together."""
    by_text: dict[str, dict[object, StoredRow]] = {}
    shapes: dict[object, StoredRow] = {}
    for row in sorted((row for row in stored if row.slots), key=lambda row: not row.whole):
        shapes.setdefault(row.shape, row)
        for slot in row.slots:
            by_text.setdefault(letters(slot.text), {}).setdefault(row.shape, row)
    rows, worth, left = [], 0.0, list(passages)
    while left:
        candidates = [*by_text.get(letters(left[0].text), {}).values()][:_MAX_SHAPES] + [*shapes.values()][:_MAX_SHAPES]
        placings = (_place(row, first, left, within) for row in candidates for first in range(min(len(row.slots), 2)))
        likely = nlargest(_BUILT, filter(None, placings), key=lambda placing: placing.worth - placing.misfit)
        if not likely:
            del left[0]
            continue
        best, built = max(
            ((placing, _built(placing, within, sight)) for placing in likely),
            key=lambda pair: pair[0].worth - pair[0].misfit - _icon_misfit(pair[1], icons),
        )
        rows.append(built)
        worth += sum(KNOWN if letters(passage.text) in by_text else FITS for passage in best.filled.values())
        left = [passage for passage in left if passage not in best.filled.values()]
    return rows, worth


def _icon_misfit(row: Node, icons: Sequence[Box]) -> float:
    leaves = [node for node in row.walk() if not node.children]
    shown = (icon.centre for icon in icons if row.box.holds(*icon.centre))
    unexplained = sum(not any(leaf.box.holds(*point) for leaf in leaves if not leaf.gone) for point in shown)
    return 0.3 * unexplained + 0.1 * sum(leaf.gone for leaf in leaves)


def _place(row: StoredRow, first: int, passages: list[Passage], within: Box) -> _Placing | None:
    """Puts the first passage in one of the row's slots, and those that follow in the slots that follow."""
    slot, passage = row.slots[first], passages[0]
    tile = row.node.box.width < 0.7 * row.within.width  # of a grid or a strip, so it moves sideways too
    across = passage.box.centre[0] - slot.box.centre[0] if tile else 0
    if tile and abs(passage.box.left - slot.box.left) < passage.box.height:
        across = 0
    placing = _Placing(row, across, {}, 0, 0.4 * first + 0.1 * (not row.whole) + 0.6 * row.cut)
    down = _fitted(slot, passage).top - slot.box.top
    for slot in row.slots[first:]:
        expected = slot.box.moved(across, down)
        free = (passage for passage in passages[:8] if passage not in placing.filled.values())
        fits = [
            (misfit, p)
            for p in (free if placing.filled else passages[:1])
            if (misfit := _misfit(slot, expected, p)) < 1
        ]
        if not fits:
            if not placing.filled:
                return None
            placing.misfit += 0.4 * (expected.centre[1] < within.bottom)
            continue
        misfit, passage = min(fits)
        placing.filled[slot] = passage
        placing.worth += KNOWN if letters(slot.text) == letters(passage.text) else FITS
        placing.misfit += 0.4 * misfit
        down = _fitted(slot, passage).bottom - slot.box.bottom
    return placing


def _misfit(slot: Node, expected: Box, passage: Passage) -> float:
    """0 for a perfect fit; from 1 on the passage is not this slot's."""
    line = passage.box.height / passage.lines
    box = passage.box
    sideways = min(
        abs(box.left - expected.left), abs(box.right - expected.right), abs(box.centre[0] - expected.centre[0])
    )
    inside = expected.left - line <= box.left and box.right <= expected.right + line
    downwards = abs(_fitted(slot, passage).top - expected.top)
    if letters(slot.text) == letters(passage.text):
        return min(sideways / line, 0.3) + downwards / (3 * line)
    other_size = abs(expected.height - box.height) / max(expected.height, box.height)
    return min(sideways / line, 0.6 if inside else 1) + downwards / (2 * line) + 0.3 * other_size


def _fitted(slot: Node, passage: Passage) -> Box:
    """The slot's box, moved up or down to the passage, and as tall as the passage needs."""
    line = passage.box.height // passage.lines
    height = passage.box.height + line // 3
    if letters(slot.text) == letters(passage.text) or (passage.lines == 1 and len(slot.text) < 20):
        height = max(slot.box.height, passage.box.height)
    top = passage.box.centre[1] - height // 2
    return slot.box._replace(top=top, bottom=top + height)


def _built(placing: _Placing, within: Box, sight: Sight) -> Node:
    warp = Warp((slot.box, _fitted(slot, passage)) for slot, passage in placing.filled.items())
    row = placing.row.node.copy()
    for stored, node in zip(placing.row.node.walk(), row.walk(), strict=True):
        moved = warp(stored.box).moved(placing.across, 0)
        if passage := placing.filled.get(stored):
            node.text = passage.text
        elif not node.children:
            if node.element.role != "group":  # an icon keeps its size
                top = moved.centre[1] - stored.box.height // 2
                moved = moved._replace(top=top, bottom=top + stored.box.height)
            drawn = node.element.role not in ("group", "input") and (stored.text or not stored.holds_text)
            node.gone = bool(drawn) and covered(moved, within) > 0.5 and not sight.has_ink(grown(moved, -2))
            node.gone |= stored.holds_text and bool(letters(stored.text))
        node.box = moved.within(within)
        for slot, passage in placing.filled.items():  # a description often repeats the row's text
            if slot.text != passage.text and slot.text in node.element.description:
                description = node.element.description.replace(slot.text, passage.text)
                node.element = replace(node.element, description=description)
    return row
