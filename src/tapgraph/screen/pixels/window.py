"""Which part of a screenshot is the app's active window: not the system's bars or keyboard, nor a dimmed page."""

import re
from difflib import SequenceMatcher
from itertools import chain

import cv2
import numpy as np

from tapgraph.screen.arrays import crop, kernel, patches
from tapgraph.screen.boxes import covered, grown
from tapgraph.screen.element import Box
from tapgraph.screen.pixels.canvas import Canvas, Pixels, blobs
from tapgraph.screen.pixels.text import Text

_CLOCK = re.compile(r"\d{1,2}[:.]\d\d")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl")
_STATUS_BAR, _NAVIGATION_BAR = 56, 76  # at their tallest
_BLACK = 6
_NARROWEST_MENU, _LOWEST_MENU = 131, 56
_DIMMED = 200  # under the lightest usual scrim, white is darker than this


def app_area(canvas: Canvas, texts: list[Text]) -> Box:
    """The screen without the status bar, the navigation bar and the keyboard."""
    if not canvas.upright and not canvas.on_its_side:
        return canvas.box
    clocks = (text.box for text in texts if text.box.bottom < _STATUS_BAR and _CLOCK.search(text.words))
    top = next((mark.top + mark.bottom for mark in chain(clocks, _batteries(canvas))), 0)
    bottom = _keyboard_top(canvas, texts) or (_navigation_top(canvas) if canvas.upright else canvas.box.bottom)
    return canvas.box._replace(top=top, bottom=bottom)


def _batteries(canvas: Canvas) -> list[Box]:
    """Marks in the top right corner that are too high and too small for a toolbar."""
    corner = Box(canvas.box.right - 70, 0, canvas.box.right, _STATUS_BAR)
    return [
        box for box in blobs(crop(canvas.edges, corner) > 40) if box.top > 2 and box.bottom < 34 and box.height > 10
    ]


def _navigation_top(canvas: Canvas) -> int:
    width, height = canvas.box[2:]
    band = Box(0, max(height - _NAVIGATION_BAR + 16, 0), width, height)
    marks = [box for box in blobs(crop(canvas.edges, band) > 40) if box.top > 0 and box.width < width / 2]
    offsets = [abs(box.centre[0] / width - 0.5) for box in marks]
    for home in (box for box, offset in zip(marks, offsets, strict=True) if offset < 0.02):
        buttons = sum(0.17 < offset < 0.3 for offset in offsets) >= 2 and len(marks) <= 7
        if buttons or (home.width > 80 and home.height < 12):
            return height - 2 * (band.height - home.centre[1])
    return height


def _keyboard_top(canvas: Canvas, texts: list[Text]) -> int | None:
    rows: dict[int, str] = {}
    for text in sorted(texts, key=lambda text: text.box.left):
        if (y := text.box.centre[1]) > canvas.box.height / 2:
            row = next((other for other in rows if abs(other - y) < 14), y)
            rows[row] = rows.get(row, "") + "".join(filter(str.isalpha, text.words.lower()))
    first, second = (
        next((y for y, letters in rows.items() if SequenceMatcher(None, letters, keys).ratio() >= 0.7), 0)
        for keys in _KEY_ROWS
    )
    # A strip of suggestions lies above the first row of keys.
    return round(first - 1.4 * (second - first)) if 0 < first < second else None


def overlay(canvas: Canvas, area: Box | None = None) -> Box | None:
    """The dialog, drawer or menu that lies over the page, known by the scrim or the shadow around it."""
    area = area or canvas.box
    # The system's bars are not dimmed.
    if canvas.upright:
        area = area.within(Box(0, _STATUS_BAR, canvas.box.right, canvas.box.bottom - _NAVIGATION_BAR))
    elif canvas.on_its_side:
        area = area.within(Box(_NAVIGATION_BAR, _STATUS_BAR, canvas.box.right - _NAVIGATION_BAR, canvas.box.bottom))
    return (_undimmed(canvas, area) or _shadowed(canvas, area)) if area.area else None


def _undimmed(canvas: Canvas, area: Box) -> Box | None:
    brightness = crop(canvas.brightness, area)
    left, top, width, height = cv2.boundingRect((brightness > _DIMMED).astype(np.uint8))
    bright = Box(left, top, left + width, top + height).moved(area.left, area.top)
    if not 0.02 * area.area < bright.area < 0.93 * area.area:
        return None
    lit = bright if (crop(canvas.brightness, bright) > _DIMMED).mean() >= 0.6 else _dark_dialog(canvas, bright, area)
    if lit is None:
        return None
    at_side = lit.left <= area.left or lit.right >= area.right
    if not at_side:
        centred = abs(lit.centre[0] - area.centre[0]) < 0.04 * area.width
        return _with_bars(canvas, lit, area) if centred and lit.width > 0.2 * area.width else None
    if np.count_nonzero(brightness > _BLACK) < lit.area + 0.3 * (area.area - lit.area):
        return None  # black bars beside the app are no scrim
    if lit.width > 0.97 * area.width:  # a sheet rises from the bottom
        return _with_bars(canvas, lit, area) if lit.bottom >= area.bottom else None
    # A drawer's header may be a dark picture.
    return lit._replace(top=0, bottom=canvas.box.bottom) if lit.height > 0.55 * area.height else None


def _dark_dialog(canvas: Canvas, lit: Box, area: Box) -> Box | None:
    """Only its text is lit, but it is a panel lighter than what is around it."""
    holding = [box for box in canvas.panels if covered(lit, box) > 0.97 and box.within(area).area < 0.9 * area.area]
    if not holding or (panel := holding[-1]).width > 0.97 * area.width:
        return None
    beside = crop(canvas.brightness, grown(panel, 12))[:, [0, -1]]
    return panel if np.median(crop(canvas.brightness, panel)) > np.median(beside) else None


def _with_bars(canvas: Canvas, box: Box, area: Box) -> Box:
    """A sheet goes on behind the system's bars."""
    top = 0 if box.top <= area.top else box.top
    return box._replace(top=top, bottom=canvas.box.bottom if box.bottom >= area.bottom else box.bottom)


def _shadowed(canvas: Canvas, area: Box) -> Box | None:
    """Follows a menu's sides up from its lower border, where its shadow is deepest."""
    grey = canvas.grey
    step = cv2.subtract(grey[:-2], grey[2:]) > grey[:-2] // 24 + 2
    borders = patches(cv2.morphologyEx(step.view(np.uint8), cv2.MORPH_OPEN, kernel(_NARROWEST_MENU, 1)))
    for border in sorted((box for box, _ in borders), key=lambda border: (-border.width, border.top)):
        if border.height <= 4 and border.width < 0.88 * canvas.box.width and area.holds(*border.centre):
            box = border._replace(top=_menu_top(grey, border), bottom=border.centre[1] + 1)
            if box.height >= _LOWEST_MENU and _casts_shadow(grey, box):
                return box
    return None


def _menu_top(grey: Pixels, border: Box) -> int:
    """Where the menu's margin stops being of its own colour with something else beside it."""
    rows = grey[: max(border.top - 1, 1)][::-1].astype(np.int16)
    inside = np.zeros(len(rows), bool)
    for margin, beside in ((border.left + 3, border.left - 4), (border.right - 4, border.right + 3)):
        if 0 <= beside < grey.shape[1]:
            paper = np.median(rows[:20, margin])
            inside |= (np.abs(rows[:, margin] - paper) <= 3) & (np.abs(rows[:, beside] - paper) > 2)
    heights = np.flatnonzero(np.append(True, inside))
    breaks = np.flatnonzero(np.diff(heights) > 16)  # a divider makes a shorter one
    return len(rows) - int(heights[breaks[0] if len(breaks) else -1])


def _casts_shadow(grey: Pixels, box: Box) -> bool:
    """A menu floats high, so its shadow fades slowly; a card's is gone within a few pixels."""
    below = crop(grey, Box(box.left + 12, box.bottom + 2, box.right - 12, box.bottom + 24))
    if len(below) < 22:
        return False
    fade = np.maximum.accumulate(np.median(below, axis=1)) + 4  # text under the shadow only darkens it
    return bool(fade[0] < fade[5] < fade[12] < fade[21] and 0.75 < fade[0] / fade[21] < fade[8] / fade[21] < 0.98)
