"""Plain looks for elements that no screenshot shows. Together they make the wireframe."""

import re

from tapgraph.screen.element import NO_PARENT, Element
from tapgraph.screen.html.drawing import brightness, css_colour
from tapgraph.screen.html.geometry import floats, point
from tapgraph.screen.look import Colour, Look
from tapgraph.screen.screen import Screen

ACCENT: Colour = (63, 106, 216)
_BAR = re.compile(r"(tool|action|app|tab|bottom)_?bar\b|bottom_?nav", re.IGNORECASE)


def ink_on(ground: Colour) -> Colour:
    return (32, 36, 44) if brightness(ground) > 140 else (244, 245, 247)


def tint(ground: Colour, share: float, towards: Colour | None = None) -> str:
    """The ground, moved some way towards another colour, by default that of text on it."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(ground, towards or ink_on(ground), strict=True))
    return css_colour((red, green, blue))


def neutral_look(screen: Screen, element: Element, ground: Colour, accent: Colour) -> Look:
    unit, box = point(screen), element.box
    colour = tint(ground, 1 if element.enabled else 0.4)
    hairline = max(round(unit / 2), 1)
    if element.parent == NO_PARENT:
        return Look(css_colour(ground), radius=12 * unit * floats(screen))
    if _BAR.search(element.widget.rpartition(".")[2] + " " + element.short_id) and box.height < 120 * unit:
        return Look(tint(ground, 0.07, accent))
    if element.role == "button" and element.text:
        fill = tint(ground, 0.12, accent)
        return Look(fill, css_colour(accent), weight=500, align="center", padding=4 * unit, radius=10 * unit)
    if element.role in ("input", "select"):
        edge = css_colour(accent) if element.focused else tint(ground, 0.3)
        return Look("", colour, padding=10 * unit, radius=6 * unit, border_width=2 * hairline, border_colour=edge)
    if element.role in ("web", "canvas") and not screen.children(element):
        return Look(tint(ground, 0.05))
    if element.selected and element.text:
        return Look(colour=css_colour(accent), weight=500, align="center" if box.width < screen.width / 2 else "left")
    if element.text and element.tappable and element.role == "text":
        narrow = box.width < screen.width / 2
        return Look(colour=colour, align="center" if narrow else "left", padding=0 if narrow else 16 * unit)
    if element.text and box.left == screen.window.left and element.role == "text":
        return Look(colour=colour, padding=16 * unit)
    return Look(colour=colour)
