"""Tells GraphQL queries from mutations, in the payload of a request."""

import re
from typing import Any

_PAYLOAD_KEYS = frozenset({"query", "variables", "operationName", "extensions", "id"})
_READ_ONLY_TYPES = ("query", "subscription")
_DEFINITION_TYPES = (*_READ_ONLY_TYPES, "mutation", "fragment")
_CLOSING_BRACKETS = {"{": "}", "(": ")", "[": "]"}
_TOKEN = re.compile(
    r'(?P<ignored>[\s,\ufeff]+|#[^\n\r]*|"""(?:\\"""|(?!""").)*+"""|"(?!"")(?:\\[^\n\r]|[^"\\\n\r])*+")|\w+|.',
    re.DOTALL,
)


def list_operations(document: str) -> list[tuple[str, str]]:
    """Returns the type and name of each operation. The list is empty if `document` is not GraphQL.

    >>> list_operations('query Notes { notes(tag: "mutation") { id } } mutation Pin { pin }')
    [('query', 'Notes'), ('mutation', 'Pin')]
    """
    operations: list[tuple[str, str]] = []
    header: list[str] = []  # the current definition's tokens outside brackets
    expected_brackets: list[str] = []
    for token in (match[0] for match in _TOKEN.finditer(document) if not match["ignored"]):
        if token == '"':
            return []
        if token in _CLOSING_BRACKETS:
            if token == "{" and not expected_brackets:
                definition_type, name, *_ = *(header or ["query"]), ""
                if definition_type not in _DEFINITION_TYPES:
                    return []
                operations.append((definition_type, name if name.isidentifier() else ""))
                header = []
            expected_brackets.append(_CLOSING_BRACKETS[token])
        elif token in _CLOSING_BRACKETS.values():
            if not expected_brackets or expected_brackets.pop() != token:
                return []
        elif not expected_brackets:
            header.append(token)
    return [] if header or expected_brackets else [operation for operation in operations if operation[0] != "fragment"]


def list_selected_types(payload: Any) -> list[str]:
    """Returns the type of each operation that a payload or a batch may run, with "" for one whose text is unknown."""
    return [kind for entry in _split_batch(payload) for kind in _select_types(entry)]


def is_read_only(payload: Any) -> bool:
    return all(kind in _READ_ONLY_TYPES for kind in list_selected_types(payload))


def list_persisted_hashes(payload: Any, *, with_text: bool) -> list[str]:
    """Returns the hashes of automatic persisted queries: those sent with their text, or those sent without it."""
    hashes = []
    for entry in _split_batch(payload):
        match entry:
            case {"extensions": {"persistedQuery": {"sha256Hash": str(digest)}}} if ("query" in entry) == with_text:
                hashes.append(digest)
    return hashes


def _split_batch(payload: Any) -> list[Any]:
    return payload if isinstance(payload, list) and payload else [payload]


def _select_types(entry: Any) -> list[str]:
    if not isinstance(entry, dict) or not isinstance(entry.get("query"), str) or entry.keys() - _PAYLOAD_KEYS:
        return [""]
    operations = list_operations(entry["query"])
    named_types = [kind for kind, name in operations if name and name == entry.get("operationName")]
    return named_types or [kind for kind, _ in operations] or [""]
