"""Removes secrets from a hierarchy file, for recorders that keep the file itself."""

import json
from collections.abc import Collection
from typing import Any

from lxml import etree

from tapgraph.errors import InputError
from tapgraph.files import convert_to_utf8
from tapgraph.screen.element import PASSWORD_MASK, Box
from tapgraph.screen.hierarchy import read_hierarchy
from tapgraph.screen.hierarchy.json_state import json_password_texts
from tapgraph.screen.hierarchy.secret_words import holds_secret
from tapgraph.screen.hierarchy.xml_dump import element_of, parse_xml
from tapgraph.screen.redaction.keypad import find_keypad
from tapgraph.screen.redaction.screens import redact_elements
from tapgraph.screen.redaction.text import is_distinctive, mask_displayed_text
from tapgraph.screen.screen import Screen

_VALUE_KEYS = ("text", "value")
_TEXT_KEYS = (
    *_VALUE_KEYS,
    *("content-desc", "hint", "placeholderValue", "label", "name", "content_description", "desc", "text-hint"),
)
_STRUCTURAL_KEYS = ("bounds", "class", "package", "type")
_KEY_STATE_KEYS = ("focused", "selected", "checked", "pressed", "a11y-focused", "accessibility-focused")
_DERIVED_KEYS = ("signature", "desc", "view_str", "state_str")  # DroidBot repeats or hashes a view's text in these


def redact_hierarchy(data: bytes, secrets: Collection[str]) -> bytes:
    """Returns the file as UTF-8, with the masks that `redact_screen` would set, also in hidden elements."""
    data = convert_to_utf8(data).lstrip()
    redactor = _NodeRedactor(data, secrets)
    return _redact_json(data, redactor) if data.startswith(b"{") else _redact_xml(data, redactor)


class _NodeRedactor:
    """Redacts the attributes of an XML node or of a JSON object."""

    def __init__(self, data: bytes, secrets: Collection[str]) -> None:
        elements = read_hierarchy(data).elements
        screen = Screen(elements[0].box.right, elements[0].box.bottom, elements)
        self._secrets, self._distinctive = frozenset(secrets), frozenset(filter(is_distinctive, secrets))
        self._keypad = find_keypad(screen)
        self._visible_texts = {
            (element.box, text): masked_text
            for element, masked in zip(elements, redact_elements(screen, secrets), strict=True)
            for text, masked_text in ((element.text, masked.text), (element.description, masked.description))
        }

    def redact(self, attributes: dict[str, Any], box: Box | None, *, has_secret_value: bool) -> dict[str, Any]:
        redacted = {
            key: PASSWORD_MASK if has_secret_value and key in _VALUE_KEYS and value else self._mask(key, value, box)
            for key, value in attributes.items()
        }
        if box and self._keypad and self._keypad.box.holds(*box.centre) and box.area < self._keypad.box.area:
            return {key: value for key, value in redacted.items() if key not in _KEY_STATE_KEYS}
        return redacted

    def _mask(self, key: str, value: Any, box: Box | None) -> Any:
        if isinstance(value, list):
            return [self._mask(key, item, box) for item in value]
        if not isinstance(value, str) or key in _STRUCTURAL_KEYS:
            return value
        if key not in _TEXT_KEYS:
            return mask_displayed_text(value, self._distinctive)
        if box and (box, value) in self._visible_texts:
            return self._visible_texts[box, value]
        return PASSWORD_MASK if value in self._secrets else mask_displayed_text(value, self._secrets)


def _redact_xml(data: bytes, redactor: _NodeRedactor) -> bytes:
    root = parse_xml(data)
    etree.strip_elements(root, etree.Comment)
    for node in root.iter("*"):
        element = element_of(node)
        attributes: dict[str, Any] = dict(node.items())  # type: ignore[arg-type]
        redacted = redactor.redact(attributes, element.box, has_secret_value=holds_secret(element))
        if redacted != attributes:
            node.attrib.clear()
            node.attrib.update(list(redacted.items()))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)


def _redact_json(data: bytes, redactor: _NodeRedactor) -> bytes:
    secret_values, has_changed = json_password_texts(data), False

    def redact_object(attributes: dict[str, Any]) -> dict[str, Any]:
        nonlocal has_changed
        text = attributes.get("text")
        has_secret_value = isinstance(text, str) and text in secret_values
        redacted = redactor.redact(attributes, _parse_box(attributes.get("bounds")), has_secret_value=has_secret_value)
        has_changed |= (is_changed := redacted != attributes)
        if is_changed or (has_changed and "views" in attributes):  # the whole state comes last
            redacted |= dict.fromkeys(redacted.keys() & _DERIVED_KEYS, "")
        return redacted

    try:
        return json.dumps(json.loads(data, object_hook=redact_object)).encode()
    except ValueError, RecursionError:
        raise InputError("the hierarchy is not valid JSON; capture it again") from None


def _parse_box(bounds: object) -> Box | None:
    match bounds:
        case [[int(left), int(top)], [int(right), int(bottom)]] | [int(left), int(top), int(right), int(bottom)]:
            return Box(left, top, right, bottom)
    return None
