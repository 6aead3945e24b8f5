"""Pages, found by the words on them or by what those words mean."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tapgraph.graph import map_cypher
from tapgraph.graph.engines.base import Row
from tapgraph.graph.schema import ClusterNode, unpack_elements
from tapgraph.graph.view import View, per_revision

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Embed = Callable[[Sequence[str]], "NDArray[np.float32]"]
_LONGEST_PHRASE = 200
_EMBEDDED_OF_A_PAGE = 60
_WORDS_READ = 32
_ACCENTS = re.compile("[\u0300-\u036f]")


class Wording(NamedTuple):
    page: ClusterNode
    phrases: list[str]  # its name, and then the texts that most of its screens show
    folded: list[str]


@per_revision
def wordings(view: View, app: str) -> list[Wording]:
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for row in view.rows(map_cypher.PAGE_TEXTS, app=app):
        texts = (text for e in unpack_elements(row["elements"]) if not e.password for text in (e.text, e.description))
        seen[row["page"]].update(dict.fromkeys((" ".join(text.split()) for text in texts if text.strip()), 1))
    pages = ((page, [page.name, *(text for text, _ in seen[page.id].most_common())]) for page in view.clusters(app))
    return [Wording(page, phrases, list(map(_folded, phrases))) for page, phrases in pages]


def by_text(pages: list[Wording], query: str) -> list[Row]:
    """A rare word counts for more than a common one, and a name or a short text for more than a long text."""
    words = list(dict.fromkeys(re.findall(r"\w+", _folded(query)) or _folded(query).split()))[:_WORDS_READ]
    # A word matches from its start, except in scripts that put no spaces between words.
    patterns = [re.compile(("(?<![a-z])" if word.isascii() else "") + re.escape(word)) for word in words]
    hits = [_hits(page, words, patterns) for page in pages]
    on_pages = [[any(found[number] for found in of_page.values()) for number in range(len(words))] for of_page in hits]
    weights = [math.log(1 + len(pages) / max(sum(column), 1)) for column in zip(*on_pages, strict=True)]

    def share(found: list[bool]) -> float:
        return sum(weight for weight, is_found in zip(weights, found, strict=True) if is_found) / sum(weights)

    rows = []
    for page, of_page, anywhere in zip(pages, hits, on_pages, strict=True):
        if any(anywhere):
            fits = {n: share(hit) * min(1, len(query) / len(page.folded[n])) ** 0.25 for n, hit in of_page.items()}
            best = max(fits, key=fits.__getitem__)
            score = 0.4 * share(anywhere) + 0.4 * fits[best] + 0.2 * fits.get(0, 0)
            rows.append(_row(page, page.phrases[best], score))
    return rows


def _hits(page: Wording, words: list[str], patterns: list[re.Pattern[str]]) -> dict[int, list[bool]]:
    """Which patterns each phrase matches, by its place. Plain search rules most phrases out many times faster."""
    likely = {number for word in words for number, text in enumerate(page.folded) if word in text}
    return {number: [bool(pattern.search(page.folded[number])) for pattern in patterns] for number in sorted(likely)}


def by_meaning(pages: list[Wording], query: str, embed: Embed) -> list[Row]:
    """A page scores by its closest text, and a little by how close it is as a whole."""
    read = [
        [text[:_LONGEST_PHRASE] for text in page.phrases if any(map(str.isalpha, text))][:_EMBEDDED_OF_A_PAGE]
        or [page.page.name]
        for page in pages
    ]
    distinct = list(dict.fromkeys(text for phrases in read for text in (*phrases, ". ".join(phrases))))
    vectors = embed([query, *distinct])
    closeness = dict(zip(distinct, map(float, vectors[1:] @ vectors[0]), strict=True))
    rows = []
    for page, phrases in zip(pages, read, strict=True):
        best = max(phrases, key=closeness.__getitem__)
        rows.append(_row(page, best, 0.7 * closeness[best] + 0.3 * closeness[". ".join(phrases)]))
    return rows


def _row(wording: Wording, match: str, score: float) -> Row:
    page = wording.page
    found = {"page": page.name, "score": round(score, 3), "match": match[:_LONGEST_PHRASE]}
    return found | {"app": page.app, "id": page.id, "screen": page.screen}


def _folded(text: str) -> str:
    """Without case and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
