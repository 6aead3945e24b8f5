"""Lays a stored hierarchy over a bare screenshot, changes it to what the screenshot shows, and scores the fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec.structs import replace

from tapgraph.screen.boxes import around, covered, grown
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.likeness.passages import Passage, Vocabulary, joined, letters, passages, renumbered
from tapgraph.screen.likeness.rows import FITS, StoredRow, fill
from tapgraph.screen.likeness.sight import Match, Sight
from tapgraph.screen.likeness.tree import Node
from tapgraph.screen.likeness.warp import Warp
from tapgraph.screen.screen import Screen
from tapgraph.screen.words import plain_words

_REWORDED = 0.4  # what a part is worth when it is there with other words
_RETYPED = 0.9  # the same for a field or a number, which change all the time
_TRANSLATED = 0.7  # and for a row's text, when the list has just the rows that it had
_OTHER_TAB = 3  # how many missing parts it counts as
_PIXEL_SOURCES = 4  # screens whose rows are looked for by their pixels


@dataclass
class Tally:
    worth: float = 0
    count: int = 0

    def add(self, worth: float, count: int = 1) -> None:
        self.worth += worth
        self.count += count

    @property
    def share(self) -> float:
        return self.worth / self.count if self.count else 1


class Bare:
    """A bare screenshot, and the stored screens that may lend it texts and rows, the likeliest first."""

    def __init__(self, screen: Screen, stored: Sequence[Screen], sight_of: Callable[[Screen, int], Sight]) -> None:
        self.screen, self.stored = screen, stored
        self.sight = Sight(screen, screen.width)
        self._sight_of = sight_of
        self.lines = [element for element in screen.elements if element.text]
        least = (screen.height / 80) ** 2
        self.icons = [e.box for e in screen.elements if (e.role == "image" or e.checkable) and e.box.area > least]
        self._rows: dict[object, list[tuple[Screen, list[StoredRow]]]] = {}
        self.find = cache(self.sight.find)  # each fit looks for the same stored rows

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(e.text for screen in self.stored for e in screen.elements if e.text and not e.password)

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.lines, self.vocabulary, self.sight)

    def sight_of(self, stored: Screen) -> Sight:
        return self._sight_of(stored, self.screen.width)

    def varies(self, page: Screen, part: Element) -> bool:
        """Whether stored screens show other words in this part."""
        return any(
            e.text and e.text != part.text and (e.resource_id, e.widget) == (part.resource_id, part.widget)
            for screen in self.stored
            if (screen.app, screen.activity) == (page.app, page.activity)
            for e in screen.elements
            if e.box.top == part.box.top and e.box.within(part.box).area
        )

    def lists_like(self, page: Screen, wanted: Element) -> list[tuple[Screen, list[StoredRow]]]:
        """The rows of this list on each stored screen that has it."""
        key = page.app, page.activity, wanted.resource_id, wanted.widget
        if key not in self._rows:
            self._rows[key] = [
                (screen, [StoredRow(row, node.box, e.scrollable) for row in node.children])
                for screen in self.stored
                for e in screen.elements
                if e.role == "list" and (screen.app, screen.activity, e.resource_id, e.widget) == key
                for node in [Node.of(screen, e, self.screen.width / screen.width)]
            ]
        return sorted(self._rows[key], key=lambda pair: pair[0] is not page)


class Fit:
    """`frame` tallies what lies outside lists, which says most about the page; `content` tallies the rows' texts."""

    def __init__(self, bare: Bare, stored: Screen) -> None:
        self.stored, self.frame, self.content = stored, Tally(), Tally()
        self._bare, self._sight = bare, bare.sight_of(stored)
        self._scale = bare.screen.width / stored.width
        self._root = Node.of(stored, stored.elements[0], self._scale)
        self._unread = list(bare.lines)
        self._reach = bare.screen.height
        nodes = self._nodes = list(self._root.walk(into_lists=False))
        self._has_rows = any(node.is_list and node.children for node in nodes)
        leaves = [node for node in nodes if not node.children and not node.is_list]
        inked = {node for node in leaves if self._sight.has_ink(node.box)}
        matches = {node: match for node in leaves if node in inked and (match := self._find(node))}
        self._move(nodes, matches)
        for node in sorted(leaves, key=lambda node: (node not in matches, not node.text, node.box.area)):
            self._read(node, node in inked, matches.get(node))

    def complete(self) -> None:
        """Fills the lists, which is the slow part. The frame's share can only fall by it."""
        nodes = self._nodes
        for node in reversed(nodes):  # the last is on top
            if node.is_list:
                self._refill(node)
        self._add_strays()
        self._check_icons([node.box for node in nodes if node.is_list or not node.children])
        self._check_selection(nodes)

    def screen(self) -> Screen:
        bare = self._bare.screen
        elements = self._root.elements(bare.box)
        return Screen(bare.width, bare.height, elements, self.stored.app, self.stored.activity, bare.screenshot)

    def _find(self, node: Node) -> Match | None:
        if match := self._bare.find(self._sight, node.box, self._reach):
            return match
        if node.element.editable:
            slack = self._bare.screen.width / 25
            fields = [
                e.box for e in self._bare.screen.elements if e.editable and abs(e.box.width - node.box.width) < slack
            ]
            if fields := [box for box in fields if abs(box.height - node.box.height) < 1.5 * slack]:
                return Match(min((box.centre[1] - node.box.centre[1] for box in fields), key=abs), False)
        key = letters(node.text)
        named = [p for p in self._bare.passages if key and letters(p.text) == key]
        if not named:
            return None
        box = min(named, key=lambda passage: abs(passage.box.centre[1] - node.box.centre[1])).box
        if not node.box.left <= box.centre[0] < node.box.right:
            return None
        shift = 0 if covered(box, node.box) > 0.9 else box.centre[1] - node.box.centre[1]
        return Match(shift, False)

    def _move(self, nodes: list[Node], matches: dict[Node, Match]) -> None:
        _keep_in_order(matches)
        anchors = [(node.box, node.box.moved(0, match.shift)) for node, match in matches.items()]
        was, now = self._sight.overlay, self._bare.sight.overlay
        if was and now:
            anchors.append((was, now))
        if not (was and now) or self._root.box.area > 0.95 * self.stored.box.area * self._scale**2:
            anchors.append((self.stored.box.scaled(self._scale, self._scale), self._bare.screen.box))
        warp = Warp(anchors)
        for node in nodes:
            node.box = node.box.moved(0, matches[node].shift) if node in matches else warp(node.box)
        for node in reversed(nodes):
            if not node.is_list:
                node.box = around((node.box, *(child.box for child in node.children if child in matches)))

    def _read(self, node: Node, inked: bool, match: Match | None) -> None:
        """Sets a part's text and state from the screenshot, and tallies whether it is there."""
        same = match is not None and match.same
        lines = self._take_lines(node.box) if node.holds_text or (same and not node.element.scrollable) else []
        blank = not self._bare.sight.has_ink(node.box)
        reworded = False
        if node.holds_text and not node.element.password:
            if lines and (not same or renumbered(lines, [node.text]) or self._bare.vocabulary.exactly(joined(lines))):
                read = joined(lines)
                text = self._bare.vocabulary.nearly(read) or read
                shown_in_part = match is not None and letters(read) in letters(node.text) and not node.element.editable
                if letters(text) != letters(node.text) and not shown_in_part:
                    node.text, reworded = text, True
            elif blank and inked:
                node.text = ""
        if not same:
            self._set_state(node)
        if inked or lines:
            if reworded:
                retyped = node.element.editable or plain_words(node.text) == plain_words(node.element.text)
                # Rows can vouch for a page whose title is known to vary, as it does with the language.
                varies = self._has_rows and self._bare.varies(self.stored, node.element)
                self.frame.add(_RETYPED if retyped or varies else _REWORDED)
            else:
                self.frame.add(1 if match or lines else _REWORDED if node.holds_text and not blank else 0)
        node.gone = inked and blank and not node.element.editable and not node.holds_text

    def _set_state(self, node: Node) -> None:
        if node.element.checkable:
            toggles = (e for e in self._bare.screen.elements if e.checkable and node.box.holds(*e.box.centre))
            node.checked = next((toggle.checked for toggle in toggles), node.checked)
            if node.checked != node.element.checked and node.text and not node.holds_text:
                state = node.element.resource_id, node.element.role, node.checked
                stored = (e for screen in self._bare.stored for e in screen.elements)
                node.text = next((e.text for e in stored if (e.resource_id, e.role, e.checked) == state), "")

    def _take_lines(self, box: Box) -> list[Element]:
        lines = [line for line in self._unread if box.holds(*line.box.centre)]
        self._unread = [line for line in self._unread if line not in lines]
        return sorted(lines, key=lambda line: (round(line.box.centre[1] / max(lines[0].box.height, 1)), line.box.left))

    def _refill(self, node: Node) -> None:
        lists = self._bare.lists_like(self.stored, node.element)
        stored_box = node.element.box.scaled(self._scale, self._scale)
        lines = self._take_lines(node.box)
        match = self._bare.find(self._sight, stored_box, 0) if stored_box == node.box else None
        if match and match.same and not renumbered(lines, node.texts()):
            self.content.add(len(lines), len(lines))
            return
        rows = self._rows_seen_again(node.box, lists)
        others = [line for line in lines if not any(row.box.holds(*line.box.centre) for row in rows)]
        seen = sum(bool(part.text) for row in rows for part in row.walk())
        texts = [self._mended(text, node.box) for text in passages(others, self._bare.vocabulary, self._bare.sight)]
        stored_rows = [row for _, rows in lists for row in rows]
        built, worth = fill(node.box, texts, stored_rows, self._bare.sight, self._bare.icons)
        if self.frame.count and len(rows + built) == len(node.children) and worth >= FITS * len(texts):
            worth = max(worth, _TRANSLATED * len(texts))
        for row in built:
            for part in row.walk():
                self._set_state(part)
        self.content.add(seen + worth, seen + len(texts))
        node.children = sorted(rows + built, key=lambda row: (row.box.centre[1] // 32, row.box.left))
        if node.children and node.element.box.height > node.element.box.width / 2:
            # A hierarchy calls a list scrollable only while its rows fill it.
            slack = node.children[-1].box.height // 4
            full = max(row.box.bottom for row in node.children) > node.box.bottom - slack
            node.element = replace(node.element, scrollable=full and any(r.scrolls for _, rows in lists for r in rows))

    def _mended(self, passage: Passage, within: Box) -> Passage:
        """The ends of a list cut through lines of text."""
        margin = passage.box.height // (3 * passage.lines)
        if passage.known or (passage.box.top - margin > within.top and passage.box.bottom + margin < within.bottom):
            return passage
        whole = self._bare.vocabulary.roughly(passage.text)
        return passage._replace(text=whole, known=True) if whole else passage

    def _rows_seen_again(self, within: Box, lists: list[tuple[Screen, list[StoredRow]]]) -> list[Node]:
        """Stored rows whose very pixels are in the list. They need no OCR, so their script does not matter."""
        found: list[Node] = []
        for screen, rows in lists[:_PIXEL_SOURCES]:
            sight = self._bare.sight_of(screen)
            for row in (row.node for row in rows if sight.has_ink(row.node.box)):
                match = self._bare.find(sight, grown(row.box, -2), self._bare.screen.height)
                if not match or not match.same:
                    continue
                box = row.box.moved(0, match.shift)
                if renumbered((line for line in self._bare.lines if box.holds(*line.box.centre)), row.texts()):
                    continue
                if covered(box, within) > 0.9 and all(covered(box, other.box) < 0.2 for other in found):
                    found.append(row := row.copy())
                    for part in row.walk():
                        part.box = part.box.moved(0, match.shift)
        return found

    def _add_strays(self) -> None:
        """Texts that no part of the stored hierarchy accounts for."""
        for line in self._unread:
            there_before = self._bare.find(self._sight, line.box, 0)
            if not (there_before and there_before.same):
                self.frame.add(0)
                if self._root.box.holds(*line.box.centre):
                    self._root.children.append(
                        Node(Element(0, NO_PARENT, "text", line.box), line.box, line.text, False)
                    )

    def _check_icons(self, described: list[Box]) -> None:
        """An icon that is new, and that no part accounts for, speaks for another page."""
        for icon in self._bare.icons:
            accounted = any(box.holds(*icon.centre) for box in described)
            if not accounted and not self._bare.find(self._sight, icon, self._reach):
                self.frame.add(0)

    def _check_selection(self, nodes: list[Node]) -> None:
        """Tabs differ only by a tint or a line, so a selected one must look just the same."""
        for node in nodes:
            if node.element.selected and node.element.clickable and not node.is_list:
                match = self._bare.find(self._sight, node.element.box.scaled(self._scale, self._scale), 0)
                if not (match and match.same):
                    self.frame.add(0, _OTHER_TAB)


def _keep_in_order(matches: dict[Node, Match]) -> None:
    """Parts slide, but do not pass one another: one that seems to has been taken for its twin."""
    kept: list[tuple[Box, Box]] = []
    for node, match in sorted(matches.items(), key=lambda pair: abs(pair[1].shift)):
        now = node.box.moved(0, match.shift)
        passes = (
            (was.bottom <= node.box.top and then.bottom > now.centre[1])
            or (was.top >= node.box.bottom and then.top < now.centre[1])
            for was, then in kept
            if was.left < now.right and now.left < was.right
        )
        if match.shift and any(passes):
            del matches[node]
        else:
            kept.append((node.box, now))
