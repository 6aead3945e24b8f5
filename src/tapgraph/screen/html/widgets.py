"""Switches, check boxes, radio buttons and placeholders in CSS, for states and slots that no screenshot shows."""

from tapgraph.screen.element import Box, Element
from tapgraph.screen.html.css import placed, px
from tapgraph.screen.html.drawing import css_colour
from tapgraph.screen.html.neutral import tint
from tapgraph.screen.look import Colour

TOGGLES = ("switch", "checkbox", "radio")


def toggle_box(element: Element, unit: float) -> Box:
    """Where Android puts the indicator: a switch after its label, the others before theirs."""
    box, (x, y) = element.box, element.box.centre
    width, height = (round(side * unit) for side in ((36, 20) if element.role == "switch" else (19, 19)))
    if box.width > 2.5 * width:
        x = box.right - round(24 * unit) if element.role == "switch" else box.left + round(16 * unit)
    return Box(x - width // 2, y - height // 2, x + width // 2, y + height // 2)


def toggle(element: Element, at: Box, ground: Colour, accent: Colour) -> str:
    side, on = at.height, element.checked
    colour = css_colour(accent) if on else tint(ground, 0.55)

    def part(box: Box, style: str) -> str:
        return f'<i style="{placed(box, element.box)};box-sizing:border-box;{style}"></i>'

    def inset(across: float, down: float) -> Box:
        x, y = round(side * across), round(side * down)
        return Box(at.left + x, at.top + y, at.right - x, at.bottom - y)

    if element.role == "switch":
        track = tint(ground, 0.5, accent) if on else tint(ground, 0.25)
        thumb = at._replace(left=at.right - side) if on else at._replace(right=at.left + side)
        knob = f"border-radius:50%;background:{colour if on else '#ececec'};box-shadow:0 1px {px(side / 10)} #0007"
        return part(inset(0.1, 0.15), f"border-radius:{side}px;background:{track}") + part(thumb, knob)
    frame = f"border:{px(max(side / 10, 1))} solid {colour};border-radius:"
    if element.role == "radio":
        return part(at, frame + "50%") + on * part(inset(0.25, 0.25), f"border-radius:50%;background:{colour}")
    stroke = px(side / 9)
    tick = (
        f"border:solid {css_colour(ground)};border-width:0 {stroke} {stroke} 0;transform:translateY(-12%) rotate(45deg)"
    )
    return part(at, frame + px(side / 9) + on * f";background:{colour}") + on * part(inset(0.33, 0.18), tick)


def track(element: Element, ground: Colour, accent: Colour, unit: float) -> str:
    """A slider or a progress bar. The tree does not give its value."""
    box, (x, y), half = element.box, element.box.centre, max(round(2 * unit), 1)
    if box.width < 2 * box.height:
        return placeholder(element, ground, unit)
    bar = Box(box.left + 4 * half, y - half, box.right - 4 * half, y + half)
    parts = [(bar, tint(ground, 0.15)), (bar._replace(right=x), css_colour(accent))]
    if element.role == "slider":
        parts.append((Box(x - 4 * half, y - 4 * half, x + 4 * half, y + 4 * half), css_colour(accent)))
    return "".join(f'<i style="{placed(at, box)};border-radius:{box.height}px;background:{c}"></i>' for at, c in parts)


def placeholder(element: Element, ground: Colour, unit: float) -> str:
    """Stands for a picture or an icon."""
    box, (x, y) = element.box, element.box.centre
    shortest = min(box.width, box.height)
    if shortest > 64 * unit or element.picture:
        fill = f"linear-gradient(135deg,{tint(ground, 0.07)},{tint(ground, 0.16)})"
        return f'<i style="{placed(box, box)};border-radius:{px(6 * unit)};background:{fill}"></i>'
    half = round(min(shortest / 2, (11 if element.tappable else 16) * unit))
    at = Box(x - half, y - half, x + half, y + half)
    return f'<i style="{placed(at, box)};border-radius:30%;background:{tint(ground, 0.18)}"></i>'
