"""What to type into a field, from what the field is called."""

import re
from collections.abc import Mapping

import msgspec

from tapgraph.ingest.recorders.dump_details import FieldState
from tapgraph.screen.element import Element
from tapgraph.screen.hierarchy.secret_words import names_password, names_secret
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen

_SEARCH = re.compile(r"search|query|buscar|recherche|suche|поиск|搜索|搜尋|検索|검색")
_CODE_WORD = re.compile(r"\b(?:card|one.time)\b")  # too short to name a secret anywhere but in a secret field or --fill
_PASSWORD = "Sample-pass-42"
# Addresses and numbers are the ones set aside for examples.
_BY_NAME = (
    (r"e.?mail|correo|courriel|邮箱|メール", "test@example.com"),
    (r"phone|mobile|\btel\b|手机|电话", "2025550100"),
    (r"\burl\b|website", "https://example.com"),
    (r"post.?code|postal|\bzip", "12345"),
    (r"street|address", "1 Sample Street"),
    (r"city|town", "Sampletown"),
    (r"user.?name|login", "test_user"),
    (r"name", "Test User"),
    (r"amount|quantity|number|price|\b(count|age|qty)\b", "2"),
)


def is_search(field: Element) -> bool:
    return bool(_SEARCH.search(_name(field)))


def find_given_text(field: Element, given: Mapping[str, str], state: FieldState) -> str | None:
    """`given` maps a word of a field's label, hint or id to its text. "password" also names every password field."""
    # The text that a user typed does not name its field.
    name = _name(msgspec.structs.replace(field, text="") if state.has_text else field)
    texts = {word.casefold(): text for word, text in given.items()}
    # Only password fields are masked in a recording, so no other may get a password.
    password = texts.pop("password", None)
    if not field.password:
        return next((text for word, text in texts.items() if word in name and not names_password(word)), None)
    is_code = _names_other_secret(name := f"{name} {state.autocomplete}")
    matching_texts = (text for word, text in texts.items() if word in name and (is_code or names_password(word)))
    return next(matching_texts, None if is_code else password)


def list_secret_texts(given: Mapping[str, str]) -> list[str]:
    return [text for word, text in given.items() if text and (names_password(word) or _names_other_secret(word))]


def _names_other_secret(words: str) -> bool:
    """Whether `words` name a code, a card number or a key, which must not get the password."""
    return bool(_CODE_WORD.search(words.lower())) or (names_secret(words) and not names_password(words))


def choose_sample_text(screen: Screen, field: Element) -> str:
    """The text for an empty field that the user gave none for."""
    if field.password:
        return _PASSWORD
    name = _name(field)
    if is_search(field):  # a word from the page is sure to be found
        listed = (word for row in outline_of(screen).rows for word in row.text.split())
        return next((word.lower() for word in listed if word.isalpha() and len(word) > 3), "test")
    return next((text for pattern, text in _BY_NAME if re.search(pattern, name)), "test")


def _name(field: Element) -> str:
    return f"{field.description} {field.short_id.replace('_', ' ')} {field.text}".casefold()
