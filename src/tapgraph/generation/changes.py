"""Learns what a recorded step changed, and writes the edits that make the same change to the screen at hand."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tapgraph.screen.alignment import Pairs, align, contents, kind
from tapgraph.screen.edits import STATES, Add, Edit, FillImage, Move, Remove, SetState, SetText
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

Anchor = tuple[Element, Element] | None  # the control of the recorded step, and the one at hand
_SHORTEST_QUOTE = 3


class Travel:
    """Content that travels: what the recorded screen said, against what the screen at hand says in the same place."""

    def __init__(self, before: Screen, current: Screen, anchor: Anchor, typed: tuple[str, str] | None = None) -> None:
        self._whole: dict[str, str] = {}
        quoted: dict[str, str] = {}
        pairs = align(before, current, anchor)
        tapped = _row_texts(before, current, anchor) if anchor else {}
        for was in sorted(before.elements, key=lambda e: (e.id not in tapped, not e.editable)):
            partner = (tapped if was.id in tapped else pairs).get(was.id)
            now = current.by_id[partner].text if partner is not None else ""
            is_chosen = was.id in tapped or was.editable
            # Other texts pair up by their order alone, unless they have an id and stand outside a list.
            is_fixed = was.resource_id and not any(e.role == "list" for e in before.ancestors(was))
            if was.text and now and (is_chosen or is_fixed):
                self._whole.setdefault(was.text, now)
                if is_chosen and was.text != now:
                    quoted.setdefault(was.text, now)
        if typed and typed[0]:
            self._whole[typed[0]] = quoted[typed[0]] = typed[1]
        self._quoted = {old: new for old, new in quoted.items() if len(old) >= _SHORTEST_QUOTE}
        longest_first = sorted(self._quoted, key=len, reverse=True)
        self._quote = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9])")

    def __call__(self, text: str) -> str:
        if text in self._whole:
            return self._whole[text]
        return self._quote.sub(lambda found: self._quoted[found[0]], text) if self._quoted else text


def _row_texts(before: Screen, current: Screen, anchor: tuple[Element, Element]) -> Pairs:
    """Pairs the texts of two tapped rows by kind and order, which holds even if one row is cut off."""
    ours = [element for element in current.subtree(_row_of(current, anchor[1])) if element.text]
    pairs = {}
    for was in before.subtree(_row_of(before, anchor[0])):
        if was.text and (now := next((element for element in ours if kind(element) == kind(was)), None)):
            pairs[was.id] = now.id
            ours.remove(now)
    return pairs


def _row_of(screen: Screen, element: Element) -> Element:
    """The list row that holds a control, or else the control itself."""
    line = [element, *screen.ancestors(element)]
    return next((child for child, parent in pairwise(line) if parent.role == "list"), element)


def retexted(reference: Screen, travel: Travel) -> list[Edit]:
    edits: list[Edit] = []
    for element in reference.elements:
        if element.text and (text := travel(element.text)) != element.text:
            edits.append(SetText(id=element.id, text=text))
        elif element.role == "image" and (picture := travel(element.description)) != element.description:
            edits.append(FillImage(id=element.id, picture=picture))  # it showed the recorded item, not this one
    return edits


def shares_frame(before: Screen, after: Screen) -> bool:
    """Whether a step changed part of a window, rather than showing another."""
    if (before.activity, before.app, before.width) != (after.activity, after.app, after.width):
        return False
    if (before.window.left, before.window.right) != (after.window.left, after.window.right):
        return False
    return len(align(before, after)) >= 0.5 * min(len(before.elements), len(after.elements))


def carried(before: Screen, after: Screen, current: Screen, anchor: Anchor, travel: Travel) -> list[Edit]:
    """Edits to `current` that do what the step from `before` to `after` did. `after` is donor 0."""
    return list(_Merge(before, after, current, anchor, travel).edits())


class _Merge:
    def __init__(self, before: Screen, after: Screen, current: Screen, anchor: Anchor, travel: Travel) -> None:
        self._before, self._after, self._current, self._travel = before, after, current, travel
        self._then: Pairs = align(before, after, rows_by_place=False)
        self._now: Pairs = align(before, current, anchor)

    def edits(self) -> Iterator[Edit]:
        pending = [self._before.elements[0]]
        while pending:
            was = pending.pop()
            became, now = self._after.by_id[self._then[was.id]], self._current.by_id[self._now[was.id]]
            yield from self._own(was, became, now)
            if was.role == "list" and self._is_replaced(was, became):
                yield from (Remove(id=row.id) for row in reversed(self._current.children(now)))
                yield from (self._copy(row, now, None, placed=True) for row in self._after.children(became))
                continue
            yield from self._children(was, became, now)
            kept = (child for child in self._before.children(was) if child.id in self._then and child.id in self._now)
            pending += kept

    def _own(self, was: Element, became: Element, now: Element) -> Iterator[Edit]:
        if became.text != was.text:
            yield SetText(id=now.id, text=self._travel(became.text))
        states = {name: getattr(became, name) for name in STATES if getattr(became, name) != getattr(was, name)}
        if states:
            yield SetState(id=now.id, **states)
        if became.box != was.box and now.box == was.box and not self._moves_with_list(was, became):
            yield Move(id=now.id, box=became.box)

    def _moves_with_list(self, was: Element, became: Element) -> bool:
        """A list lays out its own rows, and a part that went without its row would lie over another."""
        if was.parent in self._before.by_id and self._before.by_id[was.parent].role == "list":
            return True
        row = _row_of(self._before, was)
        return row is not was and row.box.top != _row_of(self._after, became).box.top

    def _is_replaced(self, was: Element, became: Element) -> bool:
        rows = self._before.children(was)
        staying = sum(row.id in self._then for row in rows)
        return len(rows) - staying > 1 and len(self._after.children(became)) - staying > 1

    def _children(self, was: Element, became: Element, now: Element) -> Iterator[Edit]:
        old = self._before.children(was)
        for child in old:
            if child.id not in self._then and child.id in self._now:
                yield Remove(id=self._now[child.id])
        stayed = {self._then[child.id] for child in old if child.id in self._then}
        new = self._after.children(became)
        texts = contents(self._current)
        present = {texts[child.id] for child in self._current.children(now) if texts[child.id]}
        partnered = {self._now.get(child.id) for child in old}
        own = {
            (e.resource_id, e.box): e for e in self._current.children(now) if e.id not in partnered and e.resource_id
        }
        for index, child in enumerate(new):
            if child.id not in stayed:
                copy = self._copy(
                    child, now, index if any(e.id in stayed for e in new[index:]) else None, placed=was.role != "list"
                )
                if copy.at and any(holder.role == "list" for holder in self._before.ancestors(was)):
                    place = child.box.moved(now.box.left - was.box.left, now.box.top - was.box.top)
                    copy = copy.model_copy(update={"at": (place.left, place.top)})  # in the row at hand
                if was.role == "list" or tuple(copy.texts) not in present:
                    # The screen at hand may have its own version of this part, which would show through.
                    if was.role != "list" and (covered := own.pop((child.resource_id, child.box), None)):
                        yield Remove(id=covered.id)
                    yield copy

    def _copy(self, element: Element, parent: Element, index: int | None, *, placed: bool) -> Add:
        texts = [self._travel(text) for text in contents(self._after)[element.id]]
        at = (element.box.left, element.box.top) if placed else None
        return Add(like=element.id, donor=0, texts=texts, parent=parent.id, index=index, at=at)
