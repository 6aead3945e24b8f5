"""Applies edits to a screen. No browser is needed: boxes are worked out here."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from tapgraph.errors import InputError
from tapgraph.limits import MAX_ELEMENTS, MAX_TREE_DEPTH
from tapgraph.screen.alignment import kind
from tapgraph.screen.edits import Add, Create, Edit, FillImage, Move, Remove, SetState, SetText, Shift
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element, Origin
from tapgraph.screen.screen import Screen


def apply_edits(screen: Screen, edits: Iterable[Edit], donors: Sequence[Screen] = ()) -> Screen:
    """The edited screen. Ids stay; added elements get the next free ones. `Add.donor` counts into `donors`."""
    draft = Editor(screen, donors)
    for edit in edits:
        draft.apply(edit)
    return draft.finish()


class Editor:
    """A screen part-way through its edits."""

    def __init__(self, screen: Screen, donors: Sequence[Screen] = ()) -> None:
        self._screen, self._donors = screen, donors
        self._sources: dict[str, Screen] = {}
        self._elements = {element.id: self._traced(screen, element) for element in screen.elements}
        self._children = {element.id: [child.id for child in screen.children(element)] for element in screen.elements}
        self._paintings = dict(screen.paintings)
        self.next_id = max(self._elements) + 1

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Add):
            self._add(edit)
            return
        if isinstance(edit, Create):
            self._create(edit)
            return
        element = self.element(edit.id)
        match edit:
            case SetText():
                self._elements[edit.id] = _with_text(element, edit.text)
            case SetState():
                self._elements[edit.id] = replace(element, **edit.model_dump(exclude={"op", "id"}, exclude_none=True))
            case FillImage():
                self._elements[edit.id] = replace(element, picture=edit.picture)
                self._paintings.pop(edit.id, None)
            case Move():
                self._shift(edit.id, edit.box[0] - element.box.left, edit.box[1] - element.box.top)
                self._elements[edit.id] = replace(self._elements[edit.id], box=Box(*edit.box))
            case Shift():
                self._shift(edit.id, edit.dx, edit.dy)
            case Remove():
                self._remove(element)

    def finish(self) -> Screen:
        """Leaves out what has moved out of sight."""
        elements, pending = [], [(self._screen.elements[0].id, self._screen.box)]
        while pending:
            element_id, clip = pending.pop()
            element = self._elements[element_id]
            if element.box.within(clip).area or element.parent == NO_PARENT:
                elements.append(element)
                inner = element.box.within(clip) if element.clips else clip
                pending += ((child, inner) for child in reversed(self._children[element_id]))
        used = {element.origin.screen for element in elements if element.origin}
        return dataclasses.replace(
            self._screen,
            elements=tuple(elements),
            screenshot=None,
            sources={key: source for key, source in self._sources.items() if key in used},
            paintings={e.id: self._paintings[e.id] for e in elements if e.id in self._paintings},
        )

    def children(self, element_id: int) -> list[Element]:
        return [self._elements[child] for child in self._children[element_id]]

    def _traced(self, screen: Screen, element: Element) -> Element:
        """The element, with a note of where its pixels are."""
        if element.origin:
            self._sources[element.origin.screen] = screen.sources[element.origin.screen]
        elif not screen.sources:
            self._sources[screen.id] = screen
            return replace(element, origin=Origin(screen.id, element.id))
        return element

    def element(self, element_id: int) -> Element:
        if element_id not in self._elements:
            raise InputError(f"an edit names element {element_id}, which the screen does not have")
        return self._elements[element_id]

    def _subtree(self, element_id: int) -> Iterator[Element]:
        pending = [element_id]
        while pending:
            yield self._elements[current := pending.pop()]
            pending += reversed(self._children[current])

    def _shift(self, element_id: int, dx: int, dy: int) -> None:
        if dx or dy:
            for element in list(self._subtree(element_id)):
                self._elements[element.id] = replace(element, box=element.box.moved(dx, dy))

    def _rows(self, parent: int, like: Element) -> list[Element]:
        """The parent's children that line up with `like`, and so must make way for it."""
        siblings = self.children(parent)
        if self._elements[parent].clips:
            return siblings
        return [e for e in siblings if kind(e) == kind(like)]

    def _remove(self, element: Element) -> None:
        if element.parent == NO_PARENT:
            raise InputError("an edit removes the whole window")
        rows = self._rows(element.parent, element)
        later = rows[rows.index(element) + 1 :]
        if _is_grid(rows):
            for place, row in zip([element, *later], later, strict=False):
                self._shift(row.id, place.box.left - row.box.left, place.box.top - row.box.top)
        elif later and later[0].box.top >= element.box.bottom:
            for row in later:
                self._shift(row.id, 0, element.box.top - later[0].box.top)
        self._children[element.parent].remove(element.id)
        for gone in list(self._subtree(element.id)):
            del self._elements[gone.id]

    def _add(self, edit: Add) -> None:
        originals = self._originals(edit)
        like = originals[0]
        if edit.parent is None and (edit.donor is not None or like.parent == NO_PARENT):
            raise InputError(f"an edit adds a copy of element {edit.like}, and must name its parent")
        parent = self._with_room(like.parent if edit.parent is None else edit.parent, originals)
        painted = self._paintings if edit.donor is None else self._donors[edit.donor].paintings
        siblings = self._children[parent.id]
        index = len(siblings) if edit.index is None else max(edit.index, 0)
        (left, top), shifts = (edit.at, []) if edit.at else self._way_for(edit, like)
        for shift in shifts:
            self.apply(shift)
        new_ids, texts = {like.parent: parent.id}, iter(edit.texts)
        for original in originals:
            new_ids[original.id] = new_id = self.next_id
            self.next_id += 1
            box = original.box.moved(left - like.box.left, top - like.box.top)
            copy = replace(original, id=new_id, parent=new_ids[original.parent], box=box)
            self._elements[new_id] = _with_text(copy, next(texts, copy.text)) if copy.text else copy
            self._children[new_id] = []
            if original.id in painted:
                self._paintings[new_id] = painted[original.id]
            self._children[copy.parent].insert(index if original is like else MAX_ELEMENTS, new_id)
        if parent.look and parent.clips and not parent.scrollable:  # a list on a model's page is as tall as its rows
            bottom = max(parent.box.bottom, *(row.box.bottom for row in self.children(parent.id)))
            self._elements[parent.id] = replace(parent, box=parent.box._replace(bottom=bottom))

    def _create(self, edit: Create) -> None:
        role, is_image = edit.role, edit.role == "image"
        element = Element(
            self.next_id,
            edit.parent,
            role,
            Box(*edit.box),
            text="" if is_image else edit.text,
            picture=edit.text if is_image else "",
            resource_id=edit.name if "/" in edit.name or not edit.name else id_prefix(self._screen) + edit.name,
            clickable=edit.clickable or role in ("button", "tab", "select", "input"),
            scrollable=role == "list",
            editable=role == "input",
            checkable=role in ("checkbox", "switch", "radio"),
        )
        self._children[self._with_room(edit.parent, [element]).id].append(element.id)
        self._elements[element.id], self._children[element.id] = element, []
        self.next_id += 1

    def _with_room(self, parent: int, new: list[Element]) -> Element:
        """The parent of a new subtree, if the screen stays within its limits."""
        if len(self._elements) + len(new) > MAX_ELEMENTS:
            raise InputError(f"the edits make more than the limit of {MAX_ELEMENTS:,} elements")
        depths, above = {new[0].parent: 0}, self.element(parent)
        while above.parent != NO_PARENT:
            depths[new[0].parent] += 1
            above = self._elements[above.parent]
        for element in new:
            depths[element.id] = depths[element.parent] + 1
        if max(depths.values()) > MAX_TREE_DEPTH:
            raise InputError(f"the edits nest elements deeper than the limit of {MAX_TREE_DEPTH}")
        return self._elements[parent]

    def _originals(self, edit: Add) -> list[Element]:
        if edit.donor is None:
            if edit.like not in self._elements and edit.like in self._screen.by_id:  # removed by an earlier edit
                return [self._traced(self._screen, e) for e in self._screen.subtree(self._screen.by_id[edit.like])]
            return list(self._subtree(self.element(edit.like).id))
        if not 0 <= edit.donor < len(self._donors) or edit.like not in self._donors[edit.donor].by_id:
            raise InputError(f"an edit copies element {edit.like} of donor {edit.donor}, which does not exist")
        donor = self._donors[edit.donor]
        return [self._traced(donor, element) for element in donor.subtree(donor.by_id[edit.like])]

    def corner_of(self, edit: Add) -> tuple[int, int]:
        """Where a copy that names no point would go."""
        return self._way_for(edit, self._originals(edit)[0])[0]

    def _way_for(self, edit: Add, like: Element) -> tuple[tuple[int, int], list[Shift]]:
        """A new row's corner, and how the rows that come after it make way."""
        parent = self.element(like.parent if edit.parent is None else edit.parent)
        rows = self._rows(parent.id, like)
        if not rows:
            return (like.box.left, like.box.top if parent.box.holds(*like.box.centre) else parent.box.top), []
        after_it = set() if edit.index is None else set(self._children[parent.id][max(edit.index, 0) :])
        later = [row for row in rows if row.id in after_it]
        if _is_grid(rows):
            places = [*((row.box.left, row.box.top) for row in later), _next_cell(rows, parent.box)]
            moved = zip(later, places[1:], strict=True)
            return places[0], [Shift(id=row.id, dx=x - row.box.left, dy=y - row.box.top) for row, (x, y) in moved]
        gap = max(rows[1].box.top - rows[0].box.bottom, 0) if len(rows) > 1 else 0
        corner = like.box.left, later[0].box.top if later else rows[-1].box.bottom + gap
        return corner, [Shift(id=row.id, dx=0, dy=like.box.height + gap) for row in later]


def id_prefix(screen: Screen) -> str:
    """What the app's own resource ids start with. Only Android's have a prefix."""
    return f"{screen.app}:id/" if any(":id/" in element.resource_id for element in screen.elements) else ""


def _with_text(element: Element, text: str) -> Element:
    return replace(element, text=PASSWORD_MASK if element.password and text else text)


def _is_grid(rows: list[Element]) -> bool:
    return len(rows) > 1 and rows[1].box.left >= rows[0].box.right


def _next_cell(cells: list[Element], within: Box) -> tuple[int, int]:
    first, last = cells[0].box, cells[-1].box
    pitch = cells[1].box.left - first.left
    if last.right + pitch <= within.right:
        return last.left + pitch, last.top
    return first.left, last.bottom + pitch - first.width
