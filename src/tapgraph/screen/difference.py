"""The edits that turn one screen into another: what a model should have written."""

from collections.abc import Iterator
from functools import lru_cache

from tapgraph.screen.alignment import Pairs, align, kind
from tapgraph.screen.edit_json import edits_json
from tapgraph.screen.editing import Editor, id_prefix
from tapgraph.screen.edits import STATES, Add, Create, Edit, FillImage, Move, Remove, SetState, SetText, Shift
from tapgraph.screen.element import Box, Element
from tapgraph.screen.listing import listed
from tapgraph.screen.screen import Screen, per_screen

NEAR = 0.02  # of the screen's longer side: an element that is this near its place is left there
_SAME_PIXEL = 24  # of 255


def edits_between(reference: Screen, real: Screen) -> list[Edit]:
    """Edits to `reference` that give it the texts, controls, states and places of `real`.

    They name only elements of the reference's `listing`, and `edits_json` can write them. A picture counts as changed
    when its description has, unless its pixels are the same.
    """
    pairings = (align(reference, real, rows_by_place=False), align(reference, real), _by_place(reference, real))
    return min((_Difference(reference, real, pairs).edits for pairs in pairings), key=lambda e: len(edits_json(e)))


def _by_place(a: Screen, b: Screen) -> Pairs:
    """Pairs children of one kind in their order, whatever they say."""
    pairs, pending = {}, [(a.elements[0], b.elements[0])]
    while pending:
        x, y = pending.pop()
        pairs[x.id] = y.id
        waiting = list(b.children(y))
        for child in a.children(x):
            if partner := next((other for other in waiting if kind(other) == kind(child)), None):
                waiting.remove(partner)
                pending.append((child, partner))
    return pairs


class _Difference:
    def __init__(self, reference: Screen, real: Screen, pairs: Pairs) -> None:
        self._reference, self._real, self._editor = reference, real, Editor(reference)
        self._scale = reference.width / real.width, reference.height / real.height
        self._near = NEAR * max(reference.width, reference.height)
        self._pairs = self._comparable(pairs)
        self._ours = {theirs: ours for ours, theirs in self._pairs.items() if ours in listed(reference)}
        self._altered: set[int] = set()  # what has lost or gained a part is no longer a model for copies
        self.edits: list[Edit] = []
        self._remove(reference.elements[0])
        kept = [(e, real.by_id[self._pairs[e.id]]) for e in reference.elements if self._pairs.get(e.id) in self._ours]
        self._move(kept)
        for element, like in self._create():
            self._copy(element, like)
        changes = [edit for was, now in kept for edit in _changes(was, now)]
        changes += (FillImage(id=was.id, picture=_about(now)) for was, now in kept if self._is_repainted(was, now))
        self.edits += sorted(changes, key=lambda edit: ("text", "state", "image").index(edit.op))
        self._shift(kept)

    def _comparable(self, pairs: Pairs) -> Pairs:
        """No edit makes a plain element take input, nor gives text to one that the model is not shown."""
        kept = {self._reference.elements[0].id: self._real.elements[0].id}
        for was in self._reference.elements:
            if was.id in pairs and was.parent in kept:
                now = self._real.by_id[pairs[was.id]]
                if was.tappable == now.tappable and (was.id in listed(self._reference) or not _shows(now)):
                    kept[was.id] = now.id
        return kept

    def _do(self, edit: Edit) -> None:
        self._editor.apply(edit)
        self.edits.append(edit)

    def _alter(self, element: Element) -> None:
        self._altered.update(e.id for e in (element, *self._reference.ancestors(element)))

    def _remove(self, parent: Element) -> None:
        for child in reversed(self._reference.children(parent)):
            if child.id in self._pairs or child.id not in listed(self._reference):
                self._remove(child)
            else:
                self._do(Remove(id=child.id))
                self._alter(parent)

    def _holder(self, element: Element) -> int:
        """Our id of the nearest element around one of the real screen."""
        return next(self._ours[above.id] for above in self._real.ancestors(element) if above.id in self._ours)

    def _box(self, element: Element) -> Box:
        return element.box.scaled(*self._scale)

    def _create(self) -> list[tuple[Element, Element]]:
        """Creates what is like nothing in the reference, and gives the rest, each with the element to copy."""
        real, paired = self._real, set(self._pairs.values())
        copies, pending = [], [real.elements[0]]
        while pending:
            element = pending.pop()
            if element.id not in paired and element.id in listed(real):
                if like := self._like(element):
                    copies.append((element, like))
                    continue
                if _shows(element) or element.role == "list":
                    self._ours[element.id] = self._editor.next_id
                    self._do(self._creation(element))
            pending += reversed(real.children(element))
        return copies

    def _creation(self, element: Element) -> Create:
        role = "list" if element.scrollable else "text" if element.text and element.role == "image" else element.role
        is_plain = role not in ("button", "tab", "select", "input", "list", "checkbox", "switch", "radio")
        name = element.resource_id if element.text or element.interactive else ""
        bare = name.removeprefix(id_prefix(self._reference))
        return Create(
            parent=self._holder(element),
            role=role,
            box=self._box(element),
            text=_about(element) if role == "image" else element.text,
            name=name if "/" in bare else bare,
            clickable=is_plain and element.tappable,
        )

    def _like(self, element: Element) -> Element | None:
        """The element of the reference whose copy comes closest."""
        if not any(map(_shows, self._real.subtree(element))):
            return None
        box, states, holder = self._box(element), _states(self._real, element), self._holder(element)
        likes = [
            like
            for like in _by_kind(self._reference).get(kind(element), ())
            if like.id not in self._altered and self._texts(like, element) is not None
        ]
        return min(
            likes,
            key=lambda like: (
                _states(self._reference, like) != states,
                abs(like.box.width - box.width) + abs(like.box.height - box.height),
                like.parent != holder,
            ),
            default=None,
        )

    def _texts(self, like: Element, element: Element) -> list[str] | None:
        """What fills a copy of `like` to make it `element`, if anything does. Slots that it lacks are emptied."""
        ours, theirs = list(self._reference.subtree(like)), list(self._real.subtree(element))
        if [kind(e) for e in ours if e.interactive] != [kind(e) for e in theirs if e.interactive]:
            return None
        wanted, slots = [e for e in reversed(theirs) if e.text], [e for e in ours if e.text]
        texts = [wanted.pop().text if wanted and kind(wanted[-1]) == kind(slot) else "" for slot in slots]
        while texts and texts[-1] == slots[len(texts) - 1].text:
            texts.pop()
        return None if wanted else texts

    def _copy(self, element: Element, like: Element) -> None:
        """Says as little of the copy's place as puts it near enough."""
        parent, box, texts = self._holder(element), self._box(element), self._texts(like, element) or []
        siblings = self._editor.children(parent)
        index = min(self._real.children(self._real.by_id[element.parent]).index(element), len(siblings))
        edit = Add(like=like.id, texts=texts, parent=parent, index=index)
        if self._is_off(*self._editor.corner_of(edit), box):
            edit = edit.model_copy(update={"at": (box.left, box.top)})
        elif parent == like.parent and index == len(siblings):
            edit = Add(like=like.id, texts=texts)
        self._do(edit)

    def _is_repainted(self, was: Element, now: Element) -> bool:
        """A description also changes with the language."""
        if now.role != "image" or _about(now) in ("", _about(was)):
            return False
        ours, theirs = _thumbnail(self._reference, was), _thumbnail(self._real, now)
        return not (ours and theirs) or max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) > _SAME_PIXEL

    def _is_off(self, left: int, top: int, box: Box) -> bool:
        return max(abs(box.left - left), abs(box.top - top)) > self._near

    def _move(self, kept: list[tuple[Element, Element]]) -> None:
        """Moves what changes its size, and what will hold something new, which a later shift would displace."""
        real, paired, holders = self._real, set(self._pairs.values()), set[int]()
        for element in real.elements:
            if element.id not in paired and element.parent in paired and any(map(_shows, real.subtree(element))):
                self._alter(self._reference.by_id[self._holder(element)])
                holders.update(above.id for above in real.ancestors(element))
        for was, now in kept:
            ours, box = self._editor.element(was.id).box, self._box(now)
            wider = 0 if now.text else abs(box.width - ours.width)  # a text takes the width that it needs
            is_drawn = _shows(now) or now.clips or now is real.elements[0]
            is_resized = is_drawn and max(wider, abs(box.height - ours.height)) > 2 * self._near
            if is_resized or (now.id in holders and self._is_off(ours.left, ours.top, box)):
                self._do(Move(id=was.id, box=box))

    def _shift(self, kept: list[tuple[Element, Element]]) -> None:
        """From the window down, since what an element holds moves with it."""
        for was, now in kept:
            ours, box = self._editor.element(was.id).box, self._box(now)
            if self._is_off(ours.left, ours.top, box) and not (now.text and self._is_aligned(ours, box)):
                self._do(Shift(id=was.id, dx=box.left - ours.left, dy=box.top - ours.top))

    def _is_aligned(self, ours: Box, box: Box) -> bool:
        """A centred or right-aligned text starts elsewhere when its length changes."""
        across = min(abs(ours.right - box.right), abs(ours.centre[0] - box.centre[0]))
        return max(across, abs(ours.top - box.top)) <= self._near


def _shows(element: Element) -> bool:
    return bool(element.text or element.interactive or element.role != "group")


def _about(element: Element) -> str:
    return element.picture or element.description


def _thumbnail(screen: Screen, element: Element) -> bytes:
    image, box = _image(screen), element.box.within(screen.box)
    return image.crop(box).resize((8, 8)).tobytes() if image and box.area else b""


_image = lru_cache(maxsize=2)(Screen.image)


def _states(screen: Screen, element: Element) -> list[tuple[bool, bool]]:
    return [(e.checked, e.enabled) for e in screen.subtree(element) if e.interactive]


@per_screen
def _by_kind(screen: Screen) -> dict[tuple[str, str, str], list[Element]]:
    found: dict[tuple[str, str, str], list[Element]] = {}
    for element in screen.elements[1:]:
        if element.id in listed(screen):
            found.setdefault(kind(element), []).append(element)
    return found


def _changes(was: Element, now: Element) -> Iterator[Edit]:
    if was.text != now.text:
        yield SetText(id=was.id, text=now.text)
    for name in STATES:
        if getattr(was, name) != getattr(now, name) and (name != "focused" or now.editable):
            yield SetState(id=was.id, **{name: getattr(now, name)})
