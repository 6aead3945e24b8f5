"""Finds the text of a secret field that a "show password" toggle turned into an ordinary field."""

from collections.abc import Iterator
from typing import NamedTuple

from tapgraph.screen.element import PASSWORD_MASK, Box
from tapgraph.screen.hierarchy.secret_words import is_hint, names_ordinary_field
from tapgraph.screen.screen import Screen


class FilledField(NamedTuple):
    identity: tuple[str, Box, int]  # its id, its box and its screen's element count, which a toggle leaves as they are
    text: str


def list_filled_fields(screen: Screen) -> tuple[FilledField, ...]:
    """Returns the fields that hold text and do not say that they are for a name, an address or a search."""
    return tuple(
        FilledField((field.resource_id, field.box, len(screen.elements)), field.text)
        for field in screen.elements
        if field.editable
        and field.text
        and (field.password or field.text != PASSWORD_MASK)
        and not is_hint(field.text)
        and not names_ordinary_field(f"{field.short_id} {field.description}")
    )


def find_revealed_texts(before: tuple[FilledField, ...], after: tuple[FilledField, ...]) -> Iterator[str]:
    """Yields the text of each field that is masked on one side of a tap, and in the clear on the other."""
    texts = dict(before)
    for identity, text in after:
        pair = {text, texts.get(identity, text)}
        if len(pair) == 2 and PASSWORD_MASK in pair:
            yield from pair - {PASSWORD_MASK}
