"""Finds the control that a label in a flow or a rule refers to."""

import re
from collections.abc import Set

from tapgraph.actions import Action, Type
from tapgraph.query.deeds import aimed
from tapgraph.screen.controls import Control, controls_of, wording
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen, per_screen

MAX_LABEL_LENGTH = 40


def normalize_label(label: str) -> str:
    """Without letter case, repeated whitespace or a trailing colon."""
    return " ".join(label.casefold().split()).rstrip(":\uff1a ") or label


def remove_label_number(label: str) -> str:
    """Returns "Save" for "Save (2)", the label of the second such control on a screen."""
    return re.sub(r" \(\d+\)$", "", label)


def list_labels(screen: Screen, control: Control) -> set[str]:
    """The normalized labels of a control: its unique label, such as "Save (2)", and its text without that number."""
    return {normalize_label(label) for label in (control.label, wording(screen, control.element)) if label}


def has_label(screen: Screen, control: Control, label: str) -> bool:
    """Whether `label` names `control`, by its own text or, for a field, by a nearby text."""
    return (
        normalize_label(label) in list_labels(screen, control) or _rank_nearby_label(screen, control, label) is not None
    )


def list_nearby_labels(screen: Screen, box: Box) -> list[str]:
    """The nearest text on the left of the field at `box`, then the nearest above it, unless another field is nearer."""
    candidates = [
        e
        for e in screen.elements
        if e.box.left < box.right
        and e.box.top <= box.centre[1]
        and (not e.box.holds(*box.centre) if e.editable else 0 < len(e.text) <= MAX_LABEL_LENGTH and e.role != "button")
    ]
    beside = max((e for e in candidates if e.box.centre[1] >= box.top), key=lambda e: e.box.left, default=None)
    in_column = (e for e in candidates if e.box.centre[1] < box.top and e.box.right > box.left)
    above = max(in_column, key=lambda e: (e.box.bottom, -e.box.left), default=None)
    return [e.text for e in (beside, above) if e and not e.editable]


def _rank_nearby_label(screen: Screen, control: Control, label: str) -> int | None:
    """The index of `label` in the nearby labels of a field, or None."""
    expected = _normalize_field_label(label)
    if not control.element.editable or expected not in _list_normalized_texts(screen):
        return None
    labels = [_normalize_field_label(text) for text in list_nearby_labels(screen, control.element.box)]
    return labels.index(expected) if expected in labels else None


def _normalize_field_label(label: str) -> str:
    """Also without the asterisk that marks a required field."""
    return normalize_label(label.replace("*", " "))


@per_screen
def _list_normalized_texts(screen: Screen) -> set[str]:
    return {_normalize_field_label(element.text) for element in screen.elements if element.text}


def aim_at_label(screen: Screen, label: str, action: Action, tried_keys: Set[str]) -> Action | None:
    """`action`, moved onto the first control of `screen` that has `label` and takes it.

    A table cell or a row has the label of the link inside it, and the link is meant. The exception is a tappable
    container whose key is in `tried_keys`, around a control whose key is not. A field that has `label` only as a
    nearby text comes last.
    """
    expected = normalize_label(label)
    matches = {c.element.id: c for c in controls_of(screen).all if expected in list_labels(screen, c)}
    excluded_ids = set()
    for inner in matches.values():
        for outer in (matches[e.id] for e in screen.ancestors(inner.element) if e.id in matches):
            if not isinstance(action, Type) and inner.element.tappable:
                prefers_outer = outer.element.tappable and outer.key in tried_keys and inner.key not in tried_keys
                excluded_ids.add(inner.element.id if prefers_outer else outer.element.id)
    # A heading in a list is a control too, so those that declare themselves tappable come first.
    candidates = sorted(matches.values(), key=lambda c: (c.element.id in excluded_ids, not c.element.tappable))
    ranks = {c: rank for c in controls_of(screen).all if (rank := _rank_nearby_label(screen, c, label)) is not None}
    candidates += sorted(ranks, key=ranks.__getitem__)
    return next(filter(None, (aimed(screen, control, action) for control in candidates)), None)
