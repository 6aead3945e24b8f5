"""A screen with the grid, its controls coloured by verdict, and an action drawn on it."""

from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from tapgraph.actions import GRID_COLUMNS, GRID_ROWS
from tapgraph.graph.engines.base import Row
from tapgraph.query.verdicts import Check, Verdict
from tapgraph.screen.element import Box
from tapgraph.screen.screenshot import png_of

COLOURS: dict[Verdict, tuple[int, int, int]] = {
    "recorded": (0, 158, 84), "inferred": (0, 114, 230), "unexplored": (230, 150, 0), "invalid": (220, 40, 50),
}  # fmt: skip
_INK, _PAPER = (24, 24, 28), (255, 255, 255)


def verdict_picture(screenshot: Image.Image, controls: Iterable[Row], check: Check) -> bytes:
    """A PNG in the screen's own pixels, with a legend added below."""
    width, height = screenshot.size
    unit = max(1, round(min(width, height) / 360))
    picture = Image.new("RGB", (width, height + 52 * unit), _INK)
    picture.paste(screenshot)
    draw = ImageDraw.Draw(picture, "RGBA")
    for column in range(1, GRID_COLUMNS):
        draw.line([(x := column * width // GRID_COLUMNS, 0), (x, height)], (128, 128, 128, 130), max(1, unit // 2))
    for row in range(1, GRID_ROWS):
        draw.line([(0, y := row * height // GRID_ROWS), (width, y)], (128, 128, 128, 130), max(1, unit // 2))
    for control in sorted(controls, key=lambda control: -control["box"].area):
        box, colour = control["box"].within(Box(0, 0, width - 1, height - 1)), COLOURS[control["verdict"]]
        if box.area:  # a tint over a whole list would muddy the colours of its rows
            draw.rectangle(box, (*colour, 40) if box.area < width * height / 4 else None, colour, 2 * unit)
    _draw_action(draw, check, unit)
    _draw_legend(draw, check, height, unit)
    return png_of(picture)


def _draw_action(draw: ImageDraw.ImageDraw, check: Check, unit: int) -> None:
    points = check.action.points
    for colour, thickness in ((_PAPER, 7 * unit), (COLOURS[check.verdict], 4 * unit)):
        if points:
            draw.line(points, colour, thickness)
            draw.circle(points[0], 15 * unit + thickness / 2, None, colour, thickness)
            draw.circle(points[-1], thickness * 0.8, colour)


def _draw_legend(draw: ImageDraw.ImageDraw, check: Check, top: int, unit: int) -> None:
    font, small = ImageFont.load_default(14 * unit), ImageFont.load_default(10 * unit)
    where = f" at {check.action.points[0]}" if check.action.points else ""
    draw.text((8 * unit, top + 7 * unit), f"{check.action.gesture}{where}: {check.verdict}", _PAPER, font)
    left = 8.0 * unit
    for verdict, colour in COLOURS.items():
        draw.rectangle((left, top + 33 * unit, left + 9 * unit, top + 42 * unit), colour)
        draw.text((left + 12 * unit, top + 31 * unit), verdict, _PAPER, small)
        left += draw.textlength(verdict, small) + 22 * unit
