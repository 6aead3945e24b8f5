"""Scrolling: the content moves, and rows that other screens of the page showed come into view."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tapgraph.screen.alignment import contents, kind
from tapgraph.screen.edits import Add, Edit, Move, Remove
from tapgraph.screen.element import Box, Element
from tapgraph.screen.screen import Screen


class _Row(NamedTuple):
    box: Box  # where it would be on the screen at hand
    donor: int | None
    element: Element
    texts: tuple[str, ...]


def scrolled(screen: Screen, scroller: Element, distance: int, others: Sequence[Screen]) -> list[Edit]:
    """Moves the content up by `distance`, or down if it is negative, as far as rows are known. `others` are donors."""
    holder, window = _holder(screen, scroller), scroller.box
    own = _rows(screen, scroller, None)
    if not own:
        return []
    strip = list(own)
    pending = {
        number: _rows(other, twin, number)
        for number, other in enumerate(others)
        for twin in other.elements
        if kind(twin) == kind(scroller) and other.width == screen.width
    }
    while _room(strip, window, distance) < abs(distance):
        longer = next((pair for n, rows in pending.items() if (pair := (n, _joined(strip, rows, distance)))[1]), None)
        if not longer:
            break
        del pending[longer[0]]
        strip = longer[1]
    if distance > 0 and len(strip) == len(own) and _is_cut_off(strip, window):
        strip = _continued(strip, [row for rows in pending.values() for row in rows])
    shift = min(abs(distance), _room(strip, window, distance)) * (-1 if distance > 0 else 1)
    if not shift:
        return []
    visible = [
        row._replace(box=row.box.moved(0, shift)) for row in strip if row.box.moved(0, shift).within(window).area
    ]
    staying = {row.element.id for row in visible if row.donor is None}
    edits: list[Edit] = [Remove(id=row.element.id) for row in reversed(own) if row.element.id not in staying]
    for index, row in enumerate(visible):
        if row.donor is None:
            edits.append(Move(id=row.element.id, box=row.box))
        else:
            edits.append(Add(like=row.element.id, donor=row.donor, parent=holder.id, index=index, at=row.box[:2]))
    return edits


def _holder(screen: Screen, scroller: Element) -> Element:
    """A scroll view holds its rows in one tall child."""
    while len(children := screen.children(scroller)) == 1 and screen.children(children[0]) and scroller.role != "list":
        scroller = children[0]
    return scroller


def _rows(screen: Screen, scroller: Element, donor: int | None) -> list[_Row]:
    texts = contents(screen)
    rows = [_Row(row.box, donor, row, texts[row.id]) for row in screen.children(_holder(screen, scroller))]
    return sorted(rows, key=lambda row: row.box.top)


def _room(strip: list[_Row], window: Box, distance: int) -> int:
    """How far the known content reaches beyond the window, on the side that comes into view."""
    beyond = max(row.box.bottom for row in strip) - window.bottom if distance > 0 else window.top - strip[0].box.top
    return max(beyond, 0)


def _joined(strip: list[_Row], rows: list[_Row], distance: int) -> list[_Row]:
    """The strip, made longer by another screen's rows if the two share a row; else nothing."""
    repeats = Counter(row.texts for row in rows)
    theirs = {row.texts: row for row in rows if row.texts and repeats[row.texts] == 1}
    shared = next((row for row in (strip[::-1] if distance > 0 else strip) if row.texts in theirs), None)
    if shared is None:
        return []
    twin = theirs[shared.texts]
    if not _agree(strip, rows, strip.index(shared) - rows.index(twin)):
        return []
    # The row at the window's edge is cut short, so the two are joined at a side that is whole in both.
    if shared.box.height == twin.box.height or (shared.box.height < twin.box.height) == (distance > 0):
        offset = shared.box.top - twin.box.top
    else:
        offset = shared.box.bottom - twin.box.bottom
    placed = [row._replace(box=row.box.moved(0, offset)) for row in rows]
    whole = shared if shared.box.height >= twin.box.height else placed[rows.index(twin)]
    ours, other = strip.index(shared), rows.index(twin)
    if distance > 0:
        joined = [*strip[:ours], whole, *placed[other + 1 :]]
        return joined if joined[-1].box.bottom > strip[-1].box.bottom else []
    joined = [*placed[:other], whole, *strip[ours + 1 :]]
    return joined if joined[0].box.top < strip[0].box.top else []


def _is_cut_off(strip: list[_Row], window: Box) -> bool:
    *whole, last = strip
    return (
        len(whole) > 1
        and last.box.bottom >= window.bottom
        and last.box.height < whole[-1].box.height == whole[-2].box.height
    )


def _continued(strip: list[_Row], known: list[_Row]) -> list[_Row]:
    """The list goes on, in an order that was not recorded. The page's other rows stand in for what follows."""
    *whole, cut = strip
    height, pitch = whole[-1].box.height, cut.box.top - whole[-1].box.top
    shown = {row.texts[:1] for row in whole}
    unseen = {row.texts[:1]: row for row in known if row.box.height == height and row.texts[:1] not in shown}
    following = sorted(unseen.values(), key=lambda row: row.texts[:1] != cut.texts[:1])
    placed = [
        row._replace(box=row.box.moved(0, cut.box.top + n * pitch - row.box.top)) for n, row in enumerate(following)
    ]
    return [*whole, *placed] if placed else strip


def _agree(strip: list[_Row], rows: list[_Row], offset: int) -> bool:
    """Whether both show one list. The same rows in another order, or under another filter, do not."""
    places = {row.texts: place for place, row in enumerate(strip)}
    repeats = Counter(row.texts for row in strip)
    for place, row in enumerate(rows, offset):
        if 0 <= place < len(strip):
            ours, theirs = set(strip[place].texts), set(row.texts)
            if not (ours <= theirs or theirs <= ours):  # a row that is cut off has only some of its texts
                return False
        elif row.texts and repeats[row.texts] == 1 and places[row.texts] != place:
            return False
    return True
