"""Keeps passwords, PINs, codes, card numbers and tokens out of text, actions and pixels."""

from tapgraph.screen.redaction.fields import Secrecy, classify_typing, convert_key_press, mask_input
from tapgraph.screen.redaction.hierarchy_files import redact_hierarchy
from tapgraph.screen.redaction.keypad import find_keypad, is_keypad_tap
from tapgraph.screen.redaction.revealed_fields import FilledField, find_revealed_texts, list_filled_fields
from tapgraph.screen.redaction.screens import (
    Relation,
    combine_relations,
    compare_screens,
    compare_texts,
    redact_elements,
    redact_screen,
)
from tapgraph.screen.redaction.text import (
    find_masked_values,
    is_distinctive,
    is_stated_secret,
    mask_action,
    mask_prose,
    mask_text,
)

__all__ = [
    "FilledField",
    "Relation",
    "Secrecy",
    "classify_typing",
    "combine_relations",
    "compare_screens",
    "compare_texts",
    "convert_key_press",
    "find_keypad",
    "find_masked_values",
    "find_revealed_texts",
    "is_distinctive",
    "is_keypad_tap",
    "is_stated_secret",
    "list_filled_fields",
    "mask_action",
    "mask_input",
    "mask_prose",
    "mask_text",
    "redact_elements",
    "redact_hierarchy",
    "redact_screen",
]
