"""Tells a link that removes an item from one that closes a view, when its only label is a cross or a bin."""

import re
from collections.abc import Iterable
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

_ID_WORD = re.compile(r"(?<![^\W_])(?:\d+|(?=[a-f]*\d)[0-9a-f]{8,})(?![^\W_])", re.IGNORECASE)
_PAGINATION_NAME = re.compile(r"pg|paged?|(?:page|per)[_-]?(?:no|num|number|size|page)|offset|start|skip|limit")


def may_remove_item(link_url: str, history_urls: Iterable[str]) -> bool:
    """Whether `link_url` has an item's id, and is neither one of `history_urls` nor a parent of one."""
    segments, parameters = _split_url(link_url)
    for history_segments, history_parameters in map(_split_url, history_urls):
        if segments == history_segments[: len(segments)] and parameters <= history_parameters:
            return False
    path_values = [value for name, value in pairwise(["", *segments]) if not _PAGINATION_NAME.fullmatch(name)]
    return any(map(_ID_WORD.search, [*path_values, *(value or name for name, value in parameters)]))


def _split_url(url: str) -> tuple[list[str], set[tuple[str, str]]]:
    """Returns the path segments, and the query parameters other than those for pagination."""
    parts = urlsplit(url)
    parameters = parse_qsl(parts.query, keep_blank_values=True)
    segments = [segment for segment in parts.path.split("/") if segment]
    return segments, {(name, value) for name, value in parameters if not _PAGINATION_NAME.fullmatch(name.lower())}
