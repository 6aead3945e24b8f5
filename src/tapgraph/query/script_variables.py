"""The environment variables from which an exported script reads the text that a recording masked."""

import re
from collections.abc import Hashable
from itertools import count
from typing import NamedTuple

from tapgraph.actions import Type
from tapgraph.query.deeds import Deed
from tapgraph.query.labels import MAX_LABEL_LENGTH, list_nearby_labels
from tapgraph.screen.element import PASSWORD_MASK, Box
from tapgraph.screen.hierarchy.secret_words import names_password
from tapgraph.screen.redaction import find_keypad

_PASSWORD_VARIABLE = "PASSWORD"
_PREFIX = "FIELD"  # without it, a script would silently read the shell's USERNAME, PATH or PWD
_MASK = re.compile(f"((?:{PASSWORD_MASK})+)")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_NOT_CURRENT_PASSWORD = re.compile(
    r"\b(?:(?:pin|otp|cvv|cvc|card|code|one time|user ?name|e ?mail)\d?\b|new|confirm|repeat|retype)", re.IGNORECASE
)


class Variable(NamedTuple):
    name: str


class ScriptVariables:
    """Assigns one variable to each masked field of a script."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def get_pin_variable(self, page: str) -> Variable:
        return self._get_variable((page,), f"{_PREFIX}_PIN")

    def split_text(self, page: str, deed: Deed) -> list[str | Variable]:
        """Return the text that `deed` types on `page`, as literal parts and a variable for each masked part."""
        assert isinstance(deed.action, Type)
        text, field_key = deed.action.text, deed.control.key if deed.control else deed.action.points
        labels = _get_field_labels(deed)
        name = "_".join([_PREFIX, *next(filter(None, map(_get_ascii_words, labels)), [])])
        if text == PASSWORD_MASK:
            is_password = _is_password(labels) and _PASSWORD_VARIABLE not in self.names
            return [self._get_variable((page, field_key), _PASSWORD_VARIABLE if is_password else name)]
        return [
            self._get_variable((page, field_key, text, index), f"{name}_SECRET") if _MASK.fullmatch(part) else part
            for index, part in enumerate(_MASK.split(text))
            if part
        ]

    def _get_variable(self, key: Hashable, base_name: str) -> Variable:
        if key not in self._names:
            candidates = (f"{base_name}_{number}" if number > 1 else base_name for number in count(1))
            self._names[key] = next(name for name in candidates if name not in self.names)
        return Variable(self._names[key])


def is_keypad_entry(deed: Deed) -> bool:
    """Whether `deed` stands for taps on a PIN keypad: masked text with no point, on a screen that has a keypad."""
    if deed.action != Type(PASSWORD_MASK) or (deed.control and deed.control.element.focused):
        return False
    return find_keypad(deed.screen) is not None


def _get_field_labels(deed: Deed) -> list[str]:
    """Return the field's id and hint, and the nearest text above or beside it unless the hint makes that needless."""
    field = deed.control.element if deed.control else None
    labels = [field.short_id, field.description] if field else []
    if field and not (field.description or (field.short_id and not field.password)):
        labels += list_nearby_labels(deed.screen, field.box)[:1]
    elif not field and deed.action.points:
        y = deed.action.points[0][1]
        labels += list_nearby_labels(deed.screen, Box(0, y, deed.screen.width, y))[:1]
    return [label for label in labels if label and PASSWORD_MASK not in label]


def _is_password(labels: list[str]) -> bool:
    """The first label that names a secret decides. A field with no label at all is taken to be a password's."""
    for label in labels:
        if _NOT_CURRENT_PASSWORD.search(_WORD_BREAK.sub(" ", label)):
            return False
        if names_password(label):
            return True
    return not labels


def _get_ascii_words(label: str) -> list[str]:
    return [word.upper() for word in _WORD_BREAK.split(label[:MAX_LABEL_LENGTH]) if word and word.isascii()]
