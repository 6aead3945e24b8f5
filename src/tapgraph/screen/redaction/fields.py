"""Decides whether a field takes a secret, and whether an action enters one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from tapgraph.actions import Action, Click, Key, Type
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element
from tapgraph.screen.hierarchy.secret_words import (
    is_hint,
    names_code,
    names_ordinary_field,
    names_password,
    names_secret,
)
from tapgraph.screen.redaction.keypad import BULLETS, is_keypad_tap
from tapgraph.screen.screen import Screen

# "presumed": the field is not known, but the screen has a secret field.
Secrecy = Literal["certain", "presumed"] | None

_MAX_LABEL_LENGTH = 40  # longer text that mentions a password is prose, not a field's label
_MAX_FIELD_COUNT = 50  # finding the label of each takes a pass over the screen
_MIN_CODE_CELL_COUNT = 4
_FIELD_HEIGHT_SHARE = 0.05  # of the screen's long side
_CODE = re.compile(r"[0-9]{4,8}|[0-9]{3}[ -][0-9]{3}")
_CODE_PROMPT = re.compile(
    r"(?i)enter (?:the |your )?code\b|\bcode (?:that )?(?:we |was |has been )?sent|sent (?:you )?a code"
)
_CHARACTER_KEY = re.compile(r"(?:shift\+|numpad_?)?(?P<character>.)")
# One word of letters and digits, as a generated password, key or recovery code is, or a code of digits.
_GENERATED_TEXT = re.compile(
    r"^(?:(?=[^\s@./:]*[0-9])(?=[^\s@./:]*[A-Za-z])[!-\-0-9;-?A-~]{6,80}|[0-9]{4,8})$", re.MULTILINE
)
_CARD_CODE_OR_KEY = re.compile(r"[0-9]{3,8}|[0-9][0-9 -]{12,22}|[\w.-]{16,}")


def classify_typing(typed: Type, screen: Screen, previous: Action | None = None) -> Secrecy:
    """Returns how sure it is that `typed` enters a secret on `screen`, or None if it does not.

    The field is the one at the action's point, else the one that has the focus or that `previous` tapped.
    """
    if not typed.text.strip() or typed.text == PASSWORD_MASK:
        return None
    fields = [element for element in screen.elements if element.editable or element.password]
    points = typed.points or (previous.points if isinstance(previous, Click) else ())
    targets = [field for field in fields if points and field.box.holds(*points[0])]
    if not typed.points:
        targets += (field for field in fields if field.focused and field not in targets)
    if 0 < len(targets) <= _MAX_FIELD_COUNT:
        if any(takes_secret(screen, field, typed.text) for field in targets):
            return "certain"
        if not screen.from_pixels or _find_labels(screen, targets[0]):
            return None
    elif screen.from_pixels and points:  # the pixels may not show a field's outline
        labels = _find_labels(screen, _build_field_at(screen, *points[0]))
        if any(map(_is_secret_label, labels)):
            return "certain"
        if any(names_ordinary_field(label.text) for label in labels):
            return None
    elif 0 < len(fields) <= _MAX_FIELD_COUNT and not screen.from_pixels:
        secret_fields = [field for field in fields if takes_secret(screen, field, typed.text)]
        return "certain" if secret_fields == fields else "presumed" if secret_fields else None
    return "presumed" if _shows_secret_label(screen, typed.text) else None


def convert_key_press(action: Action) -> Action:
    """Returns a press of a character's key as the typing of that character, and any other `action` as it is."""
    match = _CHARACTER_KEY.fullmatch(action.key) if isinstance(action, Key) else None
    return Type(match["character"]) if match else action


def mask_input(action: Action, screen: Screen, previous: Action | None = None) -> Action:
    """Masks `action` if it types into a secret field of `screen` or taps a key of its PIN keypad."""
    if isinstance(typed := convert_key_press(action), Type) and classify_typing(typed, screen, previous):
        return replace(typed, text=PASSWORD_MASK)
    return Type(PASSWORD_MASK) if is_keypad_tap(action, screen) else action


def find_labelled_secrets(screen: Screen, all_text: str) -> set[int]:
    """Returns the ids of the elements whose text is a secret although only a label or a wrapper says so.

    `all_text` has each of the screen's texts on a line.
    """
    fields = [element for element in screen.elements if element.editable and not element.password]
    if screen.from_pixels:  # the text of a field is an element inside it
        values = [(field, e) for field in fields for e in screen.children(field) if _may_be_value(e.text)]
    else:
        values = [(field, field) for field in fields if field.text and not is_hint(field.text)]
    ids = {value.id for field, value in values[:_MAX_FIELD_COUNT] if takes_secret(screen, field, value.text)}
    return ids.union(_find_displayed_secrets(screen)) if _GENERATED_TEXT.search(all_text) else ids


def _may_be_value(text: str) -> bool:
    """Whether `text`, which OCR read inside a field, is neither a placeholder nor a label."""
    return len(text) > 2 and " " not in text and not (text.isalpha() and not text.islower()) and not names_secret(text)


def _find_displayed_secrets(screen: Screen) -> Iterator[int]:
    """Yields the generated texts that directly follow a label such as "Recovery codes" or "Your password is"."""
    label = ""
    for element in screen.elements:
        if not (element.text or element.editable):
            continue
        if label and not element.editable and _GENERATED_TEXT.fullmatch(element.text):
            if not element.text.isdigit() or names_code(label) or _asks_for_pin(label):
                yield element.id
        else:
            label = element.text if not element.tappable and _is_secret_label(element) else ""


def takes_secret(screen: Screen, field: Element, text: str) -> bool:
    """Whether `text` is a secret in `field`, going by the field, its wrapper, its label and the screen's prompt."""
    if field.password or is_hint(field.text):
        return True
    if names_ordinary_field(f"{field.short_id} {field.description}"):
        return False
    # A wrapper that holds only this field, such as a TextInputLayout, often carries its hint or id.
    for wrapper in screen.ancestors(field):
        if wrapper.box.height > 3 * field.box.height or sum(e.editable for e in screen.subtree(wrapper)) > 1:
            break
        if names_secret(words := f"{wrapper.short_id} {wrapper.description} {wrapper.text}"):
            return not names_ordinary_field(words)
    labels = _find_labels(screen, field)
    if any(map(_is_secret_label, labels)):
        return True
    if any(_is_short(label) and names_ordinary_field(label.text) for label in labels):
        return False
    return any(BULLETS.fullmatch(element.text) for element in (field, *labels)) or _takes_code(screen, field, text)


def _takes_code(screen: Screen, field: Element, text: str) -> bool:
    """Whether the screen asks for a code, and `field` is its only field or one of a row of cells for one digit each."""
    is_code, is_cell_value = bool(_CODE.fullmatch(text.strip())), len(text.strip()) == 1
    if not (is_code or is_cell_value):
        return False
    fields = [element for element in screen.elements if element.editable]
    cells = [e for e in fields if e.box.top < field.box.centre[1] < e.box.bottom and e.box.width <= 2 * e.box.height]
    if not (len(cells) >= _MIN_CODE_CELL_COUNT and field in cells) and not (is_code and len(fields) == 1):
        return False
    prompts = (f"{element.text[:200]} {element.short_id}" for element in screen.elements)
    return any(names_code(prompt) or _CODE_PROMPT.search(prompt) or _asks_for_pin(prompt) for prompt in prompts)


def _asks_for_pin(prompt: str) -> bool:
    return "PIN" in prompt and names_password(prompt)


def _shows_secret_label(screen: Screen, text: str) -> bool:
    """Any text may be a password, but a code, a card number and a key have a form."""
    names_match = names_secret if _CARD_CODE_OR_KEY.fullmatch(text.strip()) else names_password
    return any(
        e.password or BULLETS.search(e.text) or (_is_short(e) and names_match(e.text)) for e in screen.elements
    ) or bool(_CODE.fullmatch(text.strip()) and any(_CODE_PROMPT.search(e.text) for e in screen.elements))


def _is_short(element: Element) -> bool:
    return len(element.text) <= _MAX_LABEL_LENGTH


def _is_secret_label(element: Element) -> bool:
    return _is_short(element) and names_secret(element.text) and not names_ordinary_field(element.text)


def _build_field_at(screen: Screen, x: int, y: int) -> Element:
    half_height = round(_FIELD_HEIGHT_SHARE * max(screen.width, screen.height) / 2)
    box = Box(0, y - half_height, max(x, screen.width // 2), y + half_height)
    return Element(NO_PARENT, NO_PARENT, "input", box, editable=True)


def _find_labels(screen: Screen, field: Element) -> list[Element]:
    """Returns the nearest text inside `field`, on its left or just above it, unless another field is nearer.

    In pixels, other fields are only guesses, and the text inside a field may be its value. Unless that text names the
    field, the next one is returned too.
    """
    box = field.box
    # A text that is in or above the field to the left, as an expiry date is beside a security code, is that field's.
    neighbours = (e.box for e in screen.elements if e.editable and e.box.top < box.centre[1] < e.box.bottom)
    left_limit = max((other.right for other in neighbours if other.centre[0] < box.left), default=0)
    near = [
        element
        for element in screen.elements
        if element is not field
        and (element.text or (element.editable and not screen.from_pixels))
        and left_limit <= element.box.centre[0]
        and element.box.left < box.right
        and box.top - 2 * box.height <= element.box.bottom
        and element.box.centre[1] < box.bottom
    ]
    labels = []
    for element in sorted(near, key=lambda element: abs(element.box.centre[1] - box.centre[1])):
        if element.editable:
            break
        labels.append(element)
        if not screen.from_pixels or not box.holds(*element.box.centre) or names_ordinary_field(element.text):
            break
    return labels
