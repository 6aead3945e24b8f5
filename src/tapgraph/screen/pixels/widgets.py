"""What a window holds besides text: bars, cards, buttons, fields, toggles, icons and pictures."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from tapgraph.screen.arrays import crop, kernel
from tapgraph.screen.boxes import around, covered, grown
from tapgraph.screen.element import Box, Role
from tapgraph.screen.pixels.canvas import Canvas, Pixels, blobs
from tapgraph.screen.pixels.text import Text

ICON_SIDE = 84  # anything larger is a picture
_INK = 28
_MAX_WIDGETS = 800


@dataclass(eq=False)
class Widget:
    role: Role
    box: Box
    text: str = ""
    description: str = ""
    clickable: bool = False
    checked: bool = False
    children: list[Widget] = field(default_factory=list)


def find_widgets(canvas: Canvas, area: Box, texts: list[Text]) -> list[Widget]:
    ink = np.zeros_like(canvas.edges)
    crop(ink, area)[:] = crop(canvas.edges, area) > _INK
    for text in texts:
        crop(ink, grown(text.box, 3))[:] = 0
    panels = [widget for box in canvas.panels if (widget := _panel(box.within(area), area, texts))]
    fields = _underlined_fields(canvas, ink, area, texts, panels)
    for box in (area, *(panel.box for panel in panels)):
        _erase_frame(ink, box)
    # Dividers would join the icons that they touch.
    ink[cv2.dilate(_thin_lines(ink, 90), kernel(3, 3)) > 0] = 0
    return [*panels, *fields, *_graphics(canvas, ink, area, texts)][:_MAX_WIDGETS]


def _panel(box: Box, area: Box, texts: list[Text]) -> Widget | None:
    inside = [text.box for text in texts if box.holds(*text.box.centre)]
    if not box.area or box.area > 0.9 * area.area or not inside or covered(label := around(inside), box) < 0.9:
        return None
    if box.width > 0.97 * area.width or box.height > 90 or len(inside) > 2:
        return Widget("group", box)
    spare_left, spare_right = label.left - box.left, box.right - label.right
    if box.width > 220 and len(inside) == 1 and spare_right > spare_left + 0.25 * box.width and box.height < 76:
        return Widget("input", box)
    return Widget("button", box, clickable=True)


def _thin_lines(ink: Pixels, length: int) -> Pixels:
    long = cv2.morphologyEx(ink, cv2.MORPH_OPEN, kernel(length + 1, 1))
    return cv2.morphologyEx(long, cv2.MORPH_TOPHAT, kernel(1, 9))


def _underlined_fields(canvas: Canvas, ink: Pixels, area: Box, texts: list[Text], panels: list[Widget]) -> list[Widget]:
    fields = []
    # A thick line has two edges.
    for line in blobs(cv2.morphologyEx(_thin_lines(ink, 160), cv2.MORPH_CLOSE, kernel(1, 3))):
        inset = line.left > area.left + 2 and line.right < area.right - 2
        framing = any(
            abs(panel.box.width - line.width) < 40 and grown(panel.box, 14).within(line).area for panel in panels
        )
        # An underline is stronger than a divider, and has the same colour on both sides.
        above, below = (crop(canvas.grey, line._replace(top=y, bottom=y + 1)) for y in (line.top - 2, line.bottom + 1))
        if not inset or framing or not above.size or not below.size or abs(np.median(above) - np.median(below)) > 8:
            continue
        if np.median(crop(canvas.edges, line).max(axis=0)) > 70:
            ceiling = max((panel.box.bottom for panel in panels if panel.box.bottom < line.top), default=area.top)
            own = [
                text.box for text in texts if ceiling < text.box.top < line.top and abs(text.box.left - line.left) < 24
            ]
            fields.append(Widget("input", line._replace(top=_field_top(line, own)).within(area)))
    return fields


def _field_top(underline: Box, lines: list[Box]) -> int:
    """A field holds the lines over it. Once it has two, an empty line does not end it; before, that is its label."""
    top, count = underline.top - 44, 0
    for line in sorted(lines, key=lambda line: -line.top):
        if line.bottom < top - (44 if count > 1 else 6):
            break
        top, count = min(top, line.top - 8), count + 1
    return top


def _erase_frame(ink: Pixels, box: Box) -> None:
    corner = min(box.height // 2, 12)
    middle = box._replace(left=box.left + corner, right=box.right - corner)
    kept = [(inner, crop(ink, inner).copy()) for inner in (grown(middle, -3), grown(box, -max(corner - 4, 3)))]
    crop(ink, grown(box, 6))[:] = 0
    for inner, pixels in kept:
        crop(ink, inner)[:] = pixels


def _graphics(canvas: Canvas, ink: Pixels, area: Box, texts: list[Text]) -> list[Widget]:
    found: list[Widget] = []
    for blob in sorted(blobs(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, kernel(7, 7))), key=lambda box: -box.area):
        if len(found) > _MAX_WIDGETS or min(blob.width, blob.height) < 6 or max(blob.width, blob.height) < 11:
            continue
        large = max(blob.width, blob.height) > ICON_SIDE
        if (large and crop(ink, blob).mean() < 0.1) or any(covered(blob, other.box) > 0.8 for other in found):
            continue
        labelled = any(abs(text.box.centre[1] - blob.centre[1]) < 40 for text in texts)
        toggle = _toggle(canvas, blob, area) if labelled and not large else None
        found.append(toggle or Widget("image", blob.within(area)))
    return found


def _toggle(canvas: Canvas, box: Box, area: Box) -> Widget | None:
    if not 20 <= box.height <= 48 or covered(grown(box, 2), area) < 1:
        return None
    pixels = crop(canvas.rgb, grown(box, 2)).astype(np.int16)
    pixels, paper = pixels[2:-2, 2:-2], pixels[0, 0]
    contrast = np.abs(pixels - paper).max(axis=2)
    if 1.35 < box.width / box.height < 2.3:
        solid = _solid(contrast > 10)  # a switch's track is faint
        at_side = abs(box.centre[0] - area.centre[0]) > 0.25 * area.width
        # Its shadow spoils the symmetry a little.
        if at_side and (solid == solid[::-1]).mean() > 0.8 and solid.mean() > 0.62:
            return Widget("switch", box, clickable=True, checked=bool(np.ptp(pixels[solid], axis=1).mean() > 30))
    elif abs(box.width - box.height) <= 2 and box.height <= 34:
        return _tick_box(contrast > 0.4 * contrast.max(), box)
    return None


def _tick_box(filled: Pixels, box: Box) -> Widget | None:
    solid = _solid(filled)
    if min((solid == solid[::-1]).mean(), (solid == solid[:, ::-1]).mean()) < 0.82 or not solid.any():
        return None
    rows, columns = filled.shape
    core = filled[rows * 3 // 10 : rows * 7 // 10, columns * 3 // 10 : columns * 7 // 10].mean()
    squareness = solid.sum() / (solid.any(axis=0).sum() * solid.any(axis=1).sum())
    if squareness > 0.92 and core < 0.9:
        return Widget("checkbox", box, clickable=True, checked=bool(core))
    if 0.7 < squareness < 0.86 and (core == 0 or (core > 0.9 and len(blobs(filled)) == 2)):
        return Widget("radio", box, clickable=True, checked=bool(core))
    return None


def _solid(mask: Pixels) -> Pixels:
    """The mask with its holes filled."""
    solid = np.zeros(mask.shape, np.uint8)
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(solid, outlines, -1, 1, cv2.FILLED)
    return solid > 0
