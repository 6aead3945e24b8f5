"""A screen with the elements that lie beyond its edges, and the changes to it that need no model."""

import dataclasses
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from tapgraph.actions import Action, Scroll, Swipe
from tapgraph.errors import InputError, ReplyError
from tapgraph.screen.editing import Editor, apply_edits
from tapgraph.screen.edits import Add, Edit, FillImage, SetState, SetText, Shift
from tapgraph.screen.element import Box, Element
from tapgraph.screen.look import Look
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot


class _Packed(msgspec.Struct):
    size: tuple[int, int]
    elements: tuple[Element, ...]
    picture: bytes
    from_pixels: bool
    paintings: dict[int, bytes]


def packed(page: Screen) -> bytes:
    """Of a page that has not been edited yet."""
    picture = page.screenshot.data if page.screenshot else b""
    size = page.width, page.height
    return msgspec.msgpack.encode(_Packed(size, page.elements, picture, page.from_pixels, dict(page.paintings)))


def unpacked(data: bytes) -> Screen:
    try:
        page = msgspec.msgpack.decode(data, type=_Packed)
    except msgspec.DecodeError:
        raise InputError("a page in the job's parts/ folder is damaged; start again in another folder") from None
    shot = Screenshot.load(page.picture) if page.picture else None
    return Screen(*page.size, page.elements, screenshot=shot, from_pixels=page.from_pixels, paintings=page.paintings)


def in_sight(page: Screen) -> Screen:
    return apply_edits(page, [])


def shown_part(page: Screen, element: Element, box: Box | None = None) -> Box:
    """What the screen's edge and the areas that scroll leave of the element's box, or of another box for it."""
    box = (box or element.box).within(page.box)
    for holder in page.ancestors(element):
        box = box.within(holder.box) if holder.clips else box
    return box


def edited(page: Screen, edits: Iterable[Edit]) -> Screen:
    """As `apply_edits`, but what is out of sight is kept, so that a scroll can bring it back."""
    editor, paintings = Editor(page), dict(page.paintings)
    for edit in edits:
        editor.apply(edit)
        if isinstance(edit, FillImage):
            paintings.pop(edit.id, None)

    def below(element: Element) -> Iterator[Element]:
        yield element
        for child in editor.children(element.id):
            yield from below(child)

    shown, elements = editor.finish(), tuple(below(editor.element(page.elements[0].id)))
    paintings = {e.id: paintings[e.id] for e in elements if e.id in paintings} | dict(shown.paintings)
    return dataclasses.replace(shown, elements=elements, sources={**page.sources, **shown.sources}, paintings=paintings)


def with_panels(page: Screen, before: Screen) -> Screen:
    """A new group over other elements is a menu or a dialog. It gets a ground, or they would show through it."""
    ground = (page.elements[0].look or Look()).background or "#ffffff"
    panel = Look(ground, radius=min(page.width, page.height) / 100, border_width=2, border_colour="#80808080")
    old = [e.box for e in page.elements if e.id in before.by_id and not page.children(e)]

    def is_panel(element: Element) -> bool:
        is_new = element.id not in before.by_id and element.parent in before.by_id
        is_plain = element.role in ("group", "list") and not (element.look or element.origin)
        return is_new and is_plain and any(box.within(element.box).area for box in old)

    return dataclasses.replace(
        page, elements=tuple(replace(e, look=panel) if is_panel(e) else e for e in page.elements)
    )


def field_at(page: Screen, target: Element) -> Element:
    """The target, or the one field that it wraps."""
    fields = [element for element in page.subtree(target) if element.editable and element.enabled]
    if len(fields) != 1:
        raise ReplyError(f"element {target.id} is no field to type in")
    return fields[0]


def typing(page: Screen, field: Element, text: str) -> list[Edit]:
    blurred = [SetState(id=other.id, focused=False) for other in page.elements if other.focused]
    return [*blurred, SetState(id=field.id, focused=True), SetText(id=field.id, text=text)]


def scroller_at(page: Screen, target: Element) -> Element:
    """The nearest area around the target that scrolls, or else the largest in it, or else the window."""
    around, inside = [target, *page.ancestors(target)], sorted(page.subtree(target), key=lambda e: -e.box.area)
    seen = [element for element in (*around, *inside) if shown_part(page, element).area]
    return next((element for element in seen if element.scrollable), page.elements[0])


def stride(action: Action) -> tuple[int, int]:
    """How far the view moves: right and down."""
    if isinstance(action, Swipe):
        return action.x - action.x2, action.y - action.y2
    return (action.dx, action.dy) if isinstance(action, Scroll) else (0, 0)


def reach(page: Screen, scroller: Element, wanted: tuple[int, int]) -> tuple[int, int]:
    """The part of that stride for which there is content."""
    view, content = shown_part(page, scroller), list(_moving(page, scroller)) or [scroller.box]

    def along(axis: int) -> int:
        before = max(view[axis] - min(box[axis] for box in content), 0)
        after = max(max(box[axis + 2] for box in content) - view[axis + 2], 0)
        return max(-before, min(wanted[axis], after))

    return along(0), along(1)


def scrolling(page: Screen, scroller: Element, distance: tuple[int, int]) -> list[Edit]:
    return [Shift(id=child.id, dx=-distance[0], dy=-distance[1]) for child in page.children(scroller)]


def row_beyond(page: Screen, like: Element, texts: list[str], heading: tuple[int, int]) -> Add:
    """A copy of a row, next to the outermost of its siblings on the side that the view moves to."""
    box, rows = like.box, [row.box for row in page.children(page.by_id[like.parent])]
    corner = [box.left, box.top]
    axis, length = (0, box.width) if heading[0] else (1, box.height)
    gap = min((space for row in rows if (space := row[axis] - box[axis + 2]) >= 0), default=0)
    if heading[axis] > 0:
        corner[axis] = max(row[axis + 2] for row in rows) + gap
    else:
        corner[axis] = min(row[axis] for row in rows) - gap - length
    return Add(like=like.id, texts=texts, index=None if heading[axis] > 0 else 0, at=(corner[0], corner[1]))


def _moving(page: Screen, holder: Element) -> Iterator[Box]:
    """What an inner area scrolls by itself is no content of the outer one."""
    for child in page.children(holder):
        yield child.box
        if not child.scrollable:
            yield from _moving(page, child)
