"""Finds a keypad on which a PIN or a code is entered. A calculator's or a dialler's keypad is not one."""

import re
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tapgraph.actions import Action, Click
from tapgraph.screen.boxes import around
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Box, Element
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.keyboard import may_be_on_keyboard
from tapgraph.screen.screen import Screen, per_screen

BULLETS = re.compile(r"[•●∙·*]{3,}")

_KEY_LABEL = re.compile(r"(?P<digit>[0-9])(?:[\s,]*(?:[A-Z] ?){3,4}|\s*\+)?")  # as in "2 ABC"
_KEY_ID = re.compile(r"(?i)(?:key|btn|button|digit|num|number|pin|pad)[_-]?(?P<digit>[0-9])$")
_PIN_PROMPT = re.compile(
    r"(?i)pin_?(?:pad|entry|view|lock)|keyguard|(?<![a-z])(?:un|app_?)lock|enter (?:the |your )?code\b"
)
_AMOUNT = re.compile(r"(?i)[$€£¥￥₹]\s?[0-9]|[0-9]\s?[€元]|\bamount\b|金额")
_MIN_OCR_DIGIT_COUNT = 6  # OCR misses some single characters
_MAX_KEY_AREA_SHARE = 1 / 16
_MAX_CONTROL_AREA_SHARE = 1 / 4  # a larger one is a container under the keyboard
_STANDARD_LAYOUT = {digit: divmod(index, 3) for index, digit in enumerate("123456789 0") if digit != " "}  # row, column


class Keypad(NamedTuple):
    box: Box
    keys: dict[str, Box]  # by digit; empty if OCR cannot locate all of them

    def find_digit(self, x: int, y: int) -> str:
        """Returns the digit of the key at the point, or an empty string."""
        return next((digit for digit, box in self.keys.items() if box.holds(x, y)), "")


@per_screen
def find_keypad(screen: Screen) -> Keypad | None:
    """Returns the screen's keypad of digits, if the screen speaks of a secret or shows a row of bullets."""
    labelled: dict[str, Element] = {}
    for element in screen.elements:
        label = element.text or element.description
        if label[:1].isdigit():
            match = _KEY_LABEL.fullmatch(label)
        else:
            match = _KEY_ID.search(element.resource_id) if element.clickable and not label else None
        # Digits that have been entered are shown above the keys.
        if match and not element.editable and element.box.top >= labelled.get(match["digit"], element).box.top:
            labelled[match["digit"]] = element
    if len(labelled) < (_MIN_OCR_DIGIT_COUNT if screen.from_pixels else 10):
        return None
    if not _asks_for_secret(screen, min(element.box.top for element in labelled.values())):
        return None
    if screen.from_pixels:
        return _fit_grid({digit: element.box.centre for digit, element in labelled.items()}, screen.box)
    keys = {digit: _find_key_box(screen, element) for digit, element in labelled.items()}
    return Keypad(around(list(keys.values())), keys)


def is_keypad_tap(action: Action, screen: Screen) -> bool:
    """Whether `action` taps a digit of a PIN keypad, or the system's keyboard while a secret field has the focus."""
    if not isinstance(action, Click):
        return False
    if keypad := find_keypad(screen):
        return bool(keypad.find_digit(action.x, action.y) if keypad.keys else keypad.box.holds(action.x, action.y))
    if not _has_focused_secret_field(screen):
        return False
    control = controls_of(screen).taking(action)
    is_on_control = control and control.element.box.area <= _MAX_CONTROL_AREA_SHARE * screen.box.area
    return not is_on_control and may_be_on_keyboard(screen, action.y)


@per_screen
def _has_focused_secret_field(screen: Screen) -> bool:
    return any(element.password and element.focused for element in screen.elements)


def _asks_for_secret(screen: Screen, keypad_top: int) -> bool:
    """Where the screen shows an amount, only what is above the keys counts: a footnote may speak of the next step."""
    shows_amount = any(_AMOUNT.search(element.text[:200]) for element in screen.elements)
    elements = [element for element in screen.elements if element.box.top < keypad_top or not shows_amount]
    words = (text[:200] for e in elements for text in (e.text, e.description, e.short_id) if text)
    return any(element.password for element in elements) or any(
        names_secret(text) or _PIN_PROMPT.search(text) or BULLETS.fullmatch(text) for text in (screen.activity, *words)
    )


def _find_key_box(screen: Screen, label: Element) -> Box:
    """Returns the box of the control that holds `label`."""
    key = next((element for element in (label, *screen.ancestors(label)) if element.tappable), label)
    return key.box if key.box.area <= _MAX_KEY_AREA_SHARE * screen.box.area else label.box


def _fit_grid(centres: dict[str, tuple[int, int]], display: Box) -> Keypad | None:
    """Fits a grid of three columns and four rows to the digits that OCR found."""
    tolerance = display.width // 20
    pitches = []
    for values in zip(*centres.values(), strict=True):
        gaps = [high - low for low, high in pairwise(sorted(values)) if high - low > tolerance]
        if not gaps:
            return None
        pitches.append(round(median(gaps)))
    width, height = pitches
    origins = [
        (x - _STANDARD_LAYOUT[d][1] * width, y - _STANDARD_LAYOUT[d][0] * height) for d, (x, y) in centres.items()
    ]
    left, top = (round(median(values)) for values in zip(*origins, strict=True))
    cell = Box(-width // 2, -height // 2, width // 2, height // 2)
    if sum(abs(x - left) + abs(y - top) <= tolerance for x, y in origins) >= _MIN_OCR_DIGIT_COUNT:
        keys = {
            digit: cell.moved(left + column * width, top + row * height).within(display)
            for digit, (row, column) in _STANDARD_LAYOUT.items()
        }
        return Keypad(around(list(keys.values())), keys)
    shuffled = around([cell.moved(x, y) for x, y in centres.values()])
    return Keypad(shuffled._replace(bottom=max(shuffled.bottom, shuffled.top + 4 * height)).within(display), {})
