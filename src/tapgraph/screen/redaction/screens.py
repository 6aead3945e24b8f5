"""Removes secrets from a whole screen, and compares screens of which one is more redacted than the other."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from msgspec import structs

from tapgraph.screen.element import PASSWORD_MASK, Box, Element
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.redaction.fields import find_labelled_secrets
from tapgraph.screen.redaction.keypad import Keypad, find_keypad
from tapgraph.screen.redaction.text import (
    find_masked_values,
    is_distinctive,
    mask_displayed_text,
    mask_input_text,
    mask_text,
    select_secrets,
)
from tapgraph.screen.screen import Screen

# How a new value relates to a stored one. "more masked": the new one hides something that the stored one shows.
Relation = Literal["equal", "more masked", "less masked", "different"]

_ENTERED_DIGITS = re.compile(r"(?=.*[0-9])[0-9•●∙·*_ -]{1,40}")


def redact_screen(screen: Screen, secrets: Collection[str], *, run_ocr: bool = False) -> Screen:
    """Masks `secrets` and all that has the form of a secret in the screen's text, and blanks it in the screenshot.

    With `run_ocr`, the screenshot is also searched for secrets that the hierarchy does not list, as in a toast.
    Returns `screen` itself if it has no secret.
    """
    if screen.screenshot and (keypad := find_keypad(screen)):
        screen = _repaint_keypad(screen, keypad)
    elements, activity = redact_elements(screen, secrets), mask_text(screen.activity, ())
    if elements is not screen.elements or activity != screen.activity:
        screen = replace(screen, elements=elements, activity=activity)
    screen = _blank_boxes(screen, *_find_masked_boxes(screen))
    if run_ocr and screen.screenshot and not screen.from_pixels:
        ocr_screen = Screen.load(screen.screenshot.data)
        ocr_screen = replace(ocr_screen, elements=tuple(_redact_ocr_line(e, secrets) for e in ocr_screen.elements))
        screen = _blank_boxes(screen, *_find_masked_boxes(ocr_screen))
    return screen


def redact_elements(screen: Screen, secrets: Collection[str]) -> tuple[Element, ...]:
    """Returns the screen's elements with their secrets masked, or `screen.elements` itself if they have none."""
    all_text = "\n".join([text for e in screen.elements for text in (e.text, e.description) if text])
    secrets = select_secrets(all_text, secrets)
    field_ids, keypad = find_labelled_secrets(screen, all_text), find_keypad(screen)
    needs_each_text = secrets and (screen.from_pixels or any(e.editable and e.text for e in screen.elements))
    is_clean = mask_displayed_text(all_text, ()) == all_text and not (
        secrets and mask_text(all_text, secrets) != all_text
    )
    if is_clean and not (field_ids or keypad or needs_each_text):
        return screen.elements
    elements = tuple(
        structs.replace(element, text=PASSWORD_MASK)
        if element.id in field_ids
        else _redact_element(element, secrets, keypad, from_pixels=screen.from_pixels)
        for element in screen.elements
    )
    return screen.elements if elements == screen.elements else elements


def compare_texts(stored: str, new: str) -> Relation:
    """Compares two texts, in which a mask matches any value."""
    if stored == new:
        return "equal"
    if PASSWORD_MASK in new and find_masked_values(new, stored) is not None:
        return "more masked"
    return "less masked" if PASSWORD_MASK in stored and find_masked_values(stored, new) is not None else "different"


def combine_relations(relations: Collection[Relation]) -> Relation:
    """Returns the relation of a whole from those of its parts."""
    precedence: tuple[Relation, ...] = ("different", "more masked", "less masked")
    return next((relation for relation in precedence if relation in relations), "equal")


def compare_screens(stored: Screen, new: Screen) -> Relation:
    """Compares two screens. They are "different" unless redaction explains each difference in text and in pixels."""
    if (stored.box, stored.app, stored.from_pixels) != (new.box, new.app, new.from_pixels):
        return "different"
    relations = {compare_texts(stored.activity, new.activity)}
    keypad = find_keypad(stored)
    if not stored.from_pixels:
        if len(stored.elements) != len(new.elements):
            return "different"
        relations.update(_compare_elements(*pair, keypad) for pair in zip(stored.elements, new.elements, strict=True))
    if "different" not in relations and stored.screenshot != new.screenshot:
        relations.add(_compare_screenshots(stored, new, keypad))
    return combine_relations(relations)


def _blank_boxes(screen: Screen, text_boxes: list[Box], field_boxes: list[Box]) -> Screen:
    if screen.screenshot is None or not (text_boxes or field_boxes):
        return screen
    from tapgraph.screen.redaction.pixels import blank_boxes  # loads OpenCV

    blanked = blank_boxes(screen.screenshot, text_boxes, field_boxes)
    return screen if blanked is screen.screenshot else replace(screen, screenshot=blanked)


def _redact_ocr_line(element: Element, secrets: Collection[str]) -> Element:
    """Goes by the line's text alone, since the hierarchy has told which fields are secret."""
    return _redact_element(element, select_secrets(element.text, secrets), None, from_pixels=True)


def _repaint_keypad(screen: Screen, keypad: Keypad) -> Screen:
    from tapgraph.screen.redaction.pixels import repaint_keypad  # loads OpenCV

    assert screen.screenshot
    repainted = repaint_keypad(screen.screenshot, keypad)
    if repainted is screen.screenshot:
        return screen
    # Elements that were read from the old pixels would still show which key was highlighted.
    return Screen.load(repainted.data, app=screen.app) if screen.from_pixels else replace(screen, screenshot=repainted)


def _redact_element(element: Element, secrets: frozenset[str], keypad: Keypad | None, *, from_pixels: bool) -> Element:
    if keypad and keypad.box.holds(*element.box.centre) and element.box.area < keypad.box.area:
        return _clear_key_state(element)
    if not (element.text or element.description):
        return element
    text = _redact_text(element.text, secrets, is_input=element.editable, from_pixels=from_pixels)
    description = _redact_text(element.description, secrets, is_input=False, from_pixels=False)
    if keypad:
        text, description = (PASSWORD_MASK if _ENTERED_DIGITS.fullmatch(each) else each for each in (text, description))
    if (text, description) == (element.text, element.description):
        return element
    return structs.replace(element, text=text, description=description)


def _redact_text(text: str, secrets: frozenset[str], *, is_input: bool, from_pixels: bool) -> str:
    if is_input or (from_pixels and len(text) > 2 and text in secrets and not names_secret(text)):
        return mask_input_text(text, secrets)
    masked = mask_displayed_text(text, _drop_label_words(secrets))
    if from_pixels and secrets and text and masked == text:
        from tapgraph.screen.redaction.pixels import is_misread_secret

        return PASSWORD_MASK if is_misread_secret(text, secrets) else text
    return masked


@lru_cache(maxsize=16)
def _drop_label_words(secrets: frozenset[str]) -> frozenset[str]:
    """A mask in "Forgot password?" would hide nothing, and would show that the password is "password"."""
    return frozenset(secret for secret in secrets if is_distinctive(secret) or not names_secret(secret))


def _clear_key_state(element: Element) -> Element:
    return structs.replace(element, focused=False, selected=False, checked=False)


def _find_masked_boxes(screen: Screen) -> tuple[list[Box], list[Box]]:
    """Returns the boxes of the texts, and those of the fields, that hold a mask."""
    masked = [e for e in screen.elements if PASSWORD_MASK in e.text or PASSWORD_MASK in e.description]
    if not masked:
        return [], []
    from tapgraph.screen.redaction.pixels import add_margin

    # A container's description often repeats the text of an element inside it, which alone is on the screen.
    container_ids = {ancestor.id for element in masked for ancestor in screen.ancestors(element)}
    shown = [e for e in masked if PASSWORD_MASK in e.text or e.id not in container_ids]
    text_boxes = [add_margin(e.box) if screen.from_pixels else e.box for e in shown if not e.editable]
    return text_boxes, [element.box for element in shown if element.editable]


def _compare_elements(stored: Element, new: Element, keypad: Keypad | None) -> Relation:
    if stored == new:
        return "equal"
    relations = {compare_texts(stored.text, new.text), compare_texts(stored.description, new.description)}
    aligned = structs.replace(stored, text=new.text, description=new.description, password=new.password)
    if aligned != new:
        relations.add("more masked" if keypad and _clear_key_state(aligned) == new else "different")
    return combine_relations(relations)


def _compare_screenshots(stored: Screen, new: Screen, keypad: Keypad | None) -> Relation:
    new_boxes = [box for boxes in _find_masked_boxes(new) for box in boxes] + ([keypad.box] if keypad else [])
    stored_boxes = [box for boxes in _find_masked_boxes(stored) for box in boxes]
    if not (stored.screenshot and new.screenshot and (new_boxes or stored_boxes)):
        return "different"
    from tapgraph.screen.redaction.pixels import are_equal_outside

    if new_boxes and are_equal_outside(stored.screenshot, new.screenshot, new_boxes):
        return "more masked"
    is_equal = stored_boxes and are_equal_outside(stored.screenshot, new.screenshot, new_boxes + stored_boxes)
    return "less masked" if is_equal else "different"
