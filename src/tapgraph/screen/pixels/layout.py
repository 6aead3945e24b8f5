"""Widgets arranged as a tree: each within what holds it, like rows in a list, and a touch target around the rest."""

from collections.abc import Iterator
from itertools import pairwise, permutations
from statistics import median

from tapgraph.screen.boxes import around, covered, grown
from tapgraph.screen.element import Box
from tapgraph.screen.pixels.widgets import ICON_SIDE, Widget

_LINE_GAP = 17  # lines nearer than this belong to one row
_MIN_ROWS = 3
_TALLEST_ROW = 300
_MAX_LABEL = 30
_BAR = 80
_DEPTHS = ("icon", "second icon", "third icon", "inner icon")
_HOLDERS = ("group", "button", "input")


def arrange(window: Widget, widgets: list[Widget], area: Box) -> None:
    holders = [window]
    for widget in sorted(widgets, key=lambda widget: (widget.role not in _HOLDERS, -widget.box.area)):
        parent = next((other for other in reversed(holders) if covered(widget.box, other.box) > 0.85), window)
        parent.children.append(widget)
        if widget.role in _HOLDERS and parent.role == "group":
            holders.append(widget)
    for holder in holders:
        holder.children.sort(key=lambda child: (child.box.centre[1] // 12, child.box.left))
    _organise(window, area, toolbar=area.top + _BAR if window.box.top == 0 else 0)


def _organise(holder: Widget, area: Box, toolbar: int) -> None:
    within = holder.box.within(area)
    _gather_lists(holder, within, toolbar)
    for child in holder.children:
        if child.role == "group":
            _organise(child, area, toolbar)
    # The lines of a paragraph are no labels.
    lines = [child.box for child in holder.children if child.role == "text"]
    prose = {box for pair in _stacked(lines) for box in pair}
    holder.children = [child if child.box in prose else _target(child, within, area) for child in holder.children]


def _stacked(lines: list[Box]) -> Iterator[tuple[Box, Box]]:
    for upper, lower in permutations(lines, 2):
        if upper.centre[1] < lower.top < upper.bottom + 0.6 * upper.height and abs(upper.left - lower.left) < 30:
            yield upper, lower


def _gather_lists(holder: Widget, within: Box, toolbar: int) -> None:
    rows = _rows([child for child in holder.children if child.box.centre[1] > toolbar])
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and _alike(rows[end - 1], rows[end]):
            end += 1
        if _is_list(rows[start:end]):
            members = [widget for row in rows[start:end] for widget in row]
            place = min(map(holder.children.index, members))
            holder.children.insert(place, _list(rows[start:end], within))
            holder.children = [child for child in holder.children if child not in members]
        start = end


def _is_list(rows: list[list[Widget]]) -> bool:
    """A few bare texts under one another are just text, unless they are evenly spaced like a menu's."""
    illustrated = all(any(widget.role != "text" for widget in row) for row in rows)
    if len(rows) < _MIN_ROWS:
        return len(rows) == 2 and all(any(w.role == "image" for w in row) and _title(row) for row in rows)
    if illustrated or len(rows) > _MIN_ROWS + 1:
        return True
    middles = [around(widget.box for widget in row).centre[1] for row in rows]
    pitches = [lower - upper for upper, lower in pairwise(middles)]
    return max(pitches) - min(pitches) < 10 and len({len(row) for row in rows}) == 1


def _rows(widgets: list[Widget]) -> list[list[Widget]]:
    rows: list[list[Widget]] = []
    bottom = text_bottom = -_LINE_GAP
    for widget in sorted(widgets, key=lambda widget: widget.box.top):
        is_text = widget.role == "text"
        if rows and (widget.box.top < bottom - 2 or (is_text and widget.box.top - text_bottom < _LINE_GAP)):
            rows[-1].append(widget)
        else:
            rows.append([widget])
        bottom = max(bottom, widget.box.bottom)
        text_bottom = max(text_bottom, widget.box.bottom) if is_text else text_bottom
    return rows


def _title(row: list[Widget]) -> Box | None:
    """The box of a row's first text."""
    pending = sorted(row, key=lambda widget: (widget.box.top // 16, widget.box.left))
    for widget in pending:
        if widget.role == "text":
            return widget.box
        if widget.role == "group" and widget.box.height < _TALLEST_ROW:
            pending += widget.children
    return None


def _is_panel(row: list[Widget]) -> bool:
    return len(row) == 1 and row[0].role == "group" and row[0].box.height < _TALLEST_ROW


def _alike(upper: list[Widget], lower: list[Widget]) -> bool:
    first, second = _title(upper), _title(lower)
    if not first or not second or any(widget.role == "input" for widget in upper + lower):
        return False
    if _is_panel(upper) and _is_panel(lower):  # rows between dividers
        above, below = upper[0].box, lower[0].box
        return abs(above.width - below.width) < 6 and below.top - above.bottom < 30
    aligned = min(abs(first.left - second.left), abs(first.right - second.right)) <= 5
    gap = min(widget.box.top for widget in lower) - max(widget.box.bottom for widget in upper)
    return aligned and gap < 90 and 0.62 < first.height / max(second.height, 1) < 1.6


def _list(rows: list[list[Widget]], within: Box) -> Widget:
    boxes = [around(widget.box for widget in row) for row in rows]
    margin = max(round(median(lower.top - upper.bottom for upper, lower in pairwise(boxes)) / 2), 0)
    borders = [(upper.bottom + lower.top) // 2 for upper, lower in pairwise(boxes)]
    borders = [max(boxes[0].top - margin, within.top), *borders, min(boxes[-1].bottom + margin, within.bottom)]
    found = Widget("list", within._replace(top=borders[0], bottom=borders[-1]))
    for row, (top, bottom) in zip(rows, pairwise(borders), strict=True):
        box = within._replace(top=top, bottom=max(bottom, top + 1))
        title = _title(row) or box
        if _is_panel(row):
            box, row = row[0].box, row[0].children
        row.sort(key=lambda widget: (widget.role != "text", widget.box.top // 16, widget.box.left))
        # An icon after the title acts on its own; one before it only illustrates the row.
        children = [_target(w, box) if w.role == "image" and w.box.left > title.right else w for w in row]
        found.children.append(Widget("group", box, clickable=True, children=children))
    return found


def _target(widget: Widget, within: Box, area: Box | None = None) -> Widget:
    """An icon or a short label may well take taps, over more than its ink."""
    box = widget.box
    icon = widget.role == "image" and max(box.width, box.height) <= ICON_SIDE
    if not icon and not (widget.role == "text" and len(widget.text) <= _MAX_LABEL):
        widget.clickable |= widget.role == "image"
        return widget
    x, y = box.centre
    across, down = (34, 34) if icon else (44, 28)  # half the smallest target
    target = around((grown(box, 0 if icon else 10), Box(x - across, y - down, x + across, y + down)))
    name = _name(x, y, area) if icon and area else ""
    return Widget("button", around((target.within(within), box)), description=name, clickable=True, children=[widget])


def _name(x: int, y: int, area: Box) -> str:
    """Names an icon by its place from the nearest corner, which other icons and the window's size leave alone."""
    down = "top" if y - area.top < _BAR else "bottom" if area.bottom - y < 1.5 * _BAR else "middle"
    distance, side = min((x - area.left, "left"), (area.right - x, "right"))
    if distance > 0.42 * area.width:
        return f"{down} centre icon"
    return f"{down} {side} {_DEPTHS[min(max(distance - 8, 0) // 68, len(_DEPTHS) - 1)]}"
