"""Writes the small pieces of a Level-2 page."""

import re
from html import escape

from tapgraph.screen.element import Box
from tapgraph.screen.html.drawing import Cutout, Shape, css_colour
from tapgraph.screen.look import Colour, Look

_FALLBACKS = "'Noto Sans CJK SC','Noto Naskh Arabic','Noto Sans Hebrew','Noto Color Emoji'"
FAMILIES = {
    "sans": f"Roboto,Arial,'Liberation Sans',{_FALLBACKS},sans-serif",
    "condensed": f"'Roboto Condensed',Arial,'Liberation Sans',{_FALLBACKS},sans-serif",
    "serif": f"'Noto Serif',Arial,'Liberation Sans',{_FALLBACKS},serif",
    "mono": f"'Noto Sans Mono',Arial,'Liberation Sans',{_FALLBACKS},monospace",
}
_HEX = re.compile(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def as_text(text: str) -> str:
    return escape(_UNWRITABLE.sub("", text))


def px(length: float) -> str:
    return f"{round(length, 2):g}px"


def placed(box: Box, frame: Box) -> str:
    left, top, right, bottom = box
    return f"left:{left - frame.left}px;top:{top - frame.top}px;width:{right - left}px;height:{bottom - top}px"


def parsed(colour: str) -> Colour | None:
    """A look's colour, if it is valid and opaque enough to read text against."""
    if not _HEX.fullmatch(colour) or int(colour[7:] or "ff", 16) < 128:
        return None
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


def checked(colour: str, default: str) -> str:
    """Looks may come from a model, so nothing but a colour gets into the style."""
    return colour if _HEX.fullmatch(colour) else default


def shape_style(shape: Shape) -> str:
    style = f";background:{css_colour(shape.colour)}"
    upper, lower = shape.radii
    if upper or lower:
        style += f";border-radius:{upper}px" + (f" {upper}px {lower}px {lower}px" if lower != upper else "")
    return style + _border(shape.border_width, css_colour(shape.border_colour))


def look_style(look: Look) -> str:
    style = f";background:{checked(look.background, 'none')}" if look.background else ""
    style += f";border-radius:{px(look.radius)}" if look.radius else ""
    return style + _border(look.border_width, checked(look.border_colour, "#888888"))


def mark(drawn: Shape | Cutout, frame: Box) -> str:
    if isinstance(drawn, Shape):
        return f'<i style="{placed(drawn.box, frame)}{shape_style(drawn)}"></i>'
    return f'<img alt="" style="{placed(drawn.box, frame)}" src="{drawn.uri}">'


def clipped(html: str) -> str:
    """Cut to the box of the node that holds it."""
    return f'<div class="clip" style="inset:0">{html}</div>'


def _border(width: float, colour: str) -> str:
    # A real border would shift the children.
    return f";box-shadow:inset 0 0 0 {px(width)} {colour}" if width else ""
