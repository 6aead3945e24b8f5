"""Writes live text: line by line where it was seen, or flowed afresh in the same type."""

import math
from typing import NamedTuple

from tapgraph.screen.element import Box, Element
from tapgraph.screen.html.css import as_text, checked, clipped, px
from tapgraph.screen.html.drawing import Face, Line, css_colour
from tapgraph.screen.html.geometry import cut_edges, point
from tapgraph.screen.html.neutral import ink_on
from tapgraph.screen.look import Align, Colour, Look
from tapgraph.screen.screen import Screen

_LEADING = 1.17
_WIDTHS = dict.fromkeys(" ijlI.,:;!|'", 0.25) | dict.fromkeys("frt-()/", 0.35) | dict.fromkeys("mwMW@", 0.87)
_ANCHORS: dict[Align, float] = {"left": 0, "center": 0.5, "right": 1}
_MIDDLE = 0.342  # of the font size: from the middle of a line down to its baseline


class Type(NamedTuple):
    """How text is set in an element's box."""

    size: float
    colour: str
    face: Face = Face()
    align: Align = "left"
    before: float = 0  # the margins, left and right
    after: float = 0
    middle: float | None = None  # of the first line, from the box's top; None centres the lines
    leading: float = _LEADING
    spacing: float = 0
    caps: bool = False
    decoration: str = ""


def seen_text(text: str, lines: list[Line], frame: Box, clip: bool) -> str:
    """The lines where the screenshot had them. What it did not show is there but hidden."""
    parts, done = [], 0
    for line in lines:
        skipped = text[done : line.start]
        style = _font(
            Type(
                line.size,
                css_colour(line.colour),
                line.face,
                spacing=line.spacing,
                caps=line.caps,
                decoration=line.decoration,
            )
        )
        place = f"left:{px(line.left - frame.left)};top:{px(round(line.baseline) - frame.top - line.size)}"
        shown = as_text(text[line.start : line.end]) + "…" * line.ellipsis
        parts.append(f'{_hidden(skipped)}<span{_family(line.face)} style="{place};{style}">{shown}</span>')
        done = line.end
    return f"<p{' class=clip' * clip}>{''.join(parts)}{_hidden(text[done:])}</p>"


def extra_text(text: str, line: Line, frame: Box) -> str:
    return seen_text(text[line.start : line.end], [line._replace(start=0, end=line.end - line.start)], frame, False)


def seen_type(screen: Screen, element: Element, lines: list[Line], colour: Colour | None = None) -> Type:
    """The type of an observed element's text, to set other words in."""
    box, first = element.box, lines[0]
    main = max(lines, key=lambda line: line.width)
    before = max(min(line.left for line in lines) - box.left, 0)
    after = max(box.right - max(line.left + line.width for line in lines), 0)
    align = _alignment(screen, element, lines, before, after)
    margin = min(before, after, main.size / 2)
    steps = [line.baseline - first.baseline for line in lines if line.baseline > first.baseline + main.size]
    middle = first.baseline - _MIDDLE * first.size - box.top
    centred = not steps and abs(middle - box.height / 2) < 2 and not element.editable
    spacing = main.spacing if main.spacing > 0 else 0
    return Type(
        main.size, css_colour(colour or main.colour), main.face, align,
        before if align == "left" else margin, after if align == "right" else margin,
        None if centred or first.clipped else middle, min(steps[0] / main.size, 1.7) if steps else _LEADING,
        spacing, main.caps, main.decoration,
    )  # fmt: skip


def plain_type(screen: Screen, element: Element, look: Look, ground: Colour) -> Type:
    size = look.font_size or _fitting_size(screen, element, look.padding)
    colour = checked(look.colour, css_colour(ink_on(ground)))
    align = look.align if look.align in ("center", "right") else "left"
    return Type(size, colour, Face("sans", int(look.weight), look.italic), align, look.padding, look.padding)


def flowed_text(screen: Screen, element: Element, type_: Type) -> str:
    """The text in as much room as its neighbours leave, wrapped, and cut with an ellipsis only if it must be."""
    box, step = element.box, type_.size * type_.leading
    left, right = box.left + type_.before, box.right - type_.after
    above = 0 if type_.middle is None else max(type_.middle - step / 2, 0)
    count = max(int((box.height - above) / step + 0.25), 1)
    if not element.editable and len(element.text.split()) == 1 and _length(element.text) < 12:
        count = 1  # a word is not broken
    needed = 1.2 * (_length(element.text) * type_.size + len(element.text) * type_.spacing)
    if not element.editable and needed > (right - left) * (1 if count == 1 else 1.3):
        spare_left, spare_right = _room(screen, element, type_.size / 3)
        if type_.align == "center":
            spare_left = spare_right = min(spare_left, spare_right)
        left -= spare_left * (type_.align != "left")
        right += spare_right * (type_.align != "right")
    style = f"left:{px(left - box.left)};width:{px(max(right - left, 1))};line-height:{type_.leading:.2f};"
    style += "top:50%;translate:0 -50%;" if type_.middle is None else f"top:{px(type_.middle - step / 2)};"
    style += f"text-align:{type_.align};{_font(type_)}" + (f";-webkit-line-clamp:{count}" if count > 1 else "")
    names = ("lines" if count > 1 else "line") + ("" if type_.face.family == "sans" else f" {type_.face.family}")
    written = f'<p class="{names}" dir="auto" style="{style}">{as_text(element.text)}</p>'
    cut_by_edge = box.height < step and any(cut_edges(screen, element))
    return clipped(written) if cut_by_edge else written


def _alignment(screen: Screen, element: Element, lines: list[Line], before: float, after: float) -> Align:
    size = lines[0].size
    if len({round(line.baseline / size) for line in lines}) > 1:
        spreads: dict[Align, float] = {}
        for align, share in _ANCHORS.items():
            anchors = [line.left + share * line.width for line in lines]
            spreads[align] = max(anchors) - min(anchors)
        return min(spreads, key=lambda align: spreads[align] // (size / 4))
    if abs(before - after) > size / 2:
        return "left" if before < after or after > 3 * size else "right"
    if element.editable or (element.role == "text" and element.box.width > screen.width / 2 and before < 1.5 * size):
        return "left"  # it happens to fill its box
    if before > size / 2:
        return "center"
    # The box is as wide as its text, so its place in its parent tells.
    around = next((a.box for a in screen.ancestors(element) if a.box.width > element.box.width + size), screen.box)
    before, after = element.box.left - around.left, around.right - element.box.right
    return "center" if abs(before - after) < size / 3 else "right" if after < 2 * size < before / 2 else "left"


def _room(screen: Screen, element: Element, margin: float) -> tuple[float, float]:
    """The free width on each side of an element."""
    box = element.box
    holders = (a.box for a in screen.ancestors(element) if a.interactive or a.role == "list")
    limit = box if element.role == "button" else next(holders, screen.window)
    left, right, y = limit.left, limit.right, box.centre[1]
    for other in screen.elements:
        if other.box.top <= y < other.box.bottom and (other.text or other.tappable or not screen.children(other)):
            if other.box.left >= box.right - margin:
                right = min(right, other.box.left)
            elif other.box.right <= box.left + margin:
                left = max(left, other.box.right)
    return max(box.left - left - margin, 0), max(right - box.right - margin, 0)


def _length(text: str) -> float:
    """Roughly, in ems."""
    return sum(1 if letter > "\u2e7f" else _WIDTHS.get(letter, 0.66 if letter.isupper() else 0.56) for letter in text)


def _fitting_size(screen: Screen, element: Element, padding: float) -> float:
    box, unit = element.box, point(screen)
    width, length = max(box.width - 2 * padding, 1), max(_length(element.text), 1)
    one_line = min(box.height / 1.35, width / length)
    if one_line > 0.8 * box.height / 1.35 and element.role == "text" and not element.tappable:
        return one_line if one_line > 0.7 * width / length else min(one_line, 20 * unit)  # the box fits its text
    if len(element.text.split()) == 1 and length < 12:
        return min(max(one_line, 9 * unit), 15 * unit)
    wrapped = math.sqrt(width * box.height / (1.5 * length))
    return min(max(one_line, wrapped, 11 * unit), 15 * unit, max(box.height / 1.2, 1))


def _font(type_: Type) -> str:
    style = f"font-size:{px(type_.size)};color:{type_.colour}"
    style += f";font-weight:{type_.face.weight}" if type_.face.weight != 400 else ""
    style += ";font-style:italic" * type_.face.italic + ";text-transform:uppercase" * type_.caps
    style += f";letter-spacing:{px(type_.spacing)}" if type_.spacing else ""
    return style + (f";text-decoration:{type_.decoration}" if type_.decoration else "")


def _family(face: Face) -> str:
    return "" if face.family == "sans" else f' class="{face.family}"'


def _hidden(text: str) -> str:
    return f"<span hidden>{as_text(text)}</span>" if text.strip() else " " * bool(text)
