"""How alike two screens are as pages, and a search for the most alike."""

from collections import Counter, defaultdict
from itertools import islice
from typing import NamedTuple

from tapgraph.query.page_vectors import Vector, Vectors
from tapgraph.screen.fingerprint import Fingerprint
from tapgraph.screen.words import STOCK

SAME_PAGE = 0.7
_WEIGHTS = (0.45, 0.25, 0.20, 0.10)  # layout, DOM signature, text, slots
_SAME_WORDS = 0.6
_MAX_VOTES = 600
_MAX_COMPARED = 24


class Likeness(NamedTuple):
    """The score, and the cosine of each channel. A channel is None where it has nothing to compare."""

    score: float
    layout: float | None = None
    dom: float | None = None
    text: float | None = None
    slots: float | None = None

    @property
    def structure(self) -> float:
        return _blend(self.layout, self.dom, None, self.slots)


def difference(a: Fingerprint, b: Fingerprint) -> str:
    """What rules out that the two show one page; "" if nothing does."""
    if a.surface != b.surface:
        return "kind of window"
    if a.activity != b.activity and a.activity and b.activity:
        return "activity"
    if a.tab != b.tab and a.tab and b.tab:
        return "tab"
    return "mode" if a.mode != b.mode else ""


def other_language(a: Fingerprint, b: Fingerprint) -> bool:
    """Their buttons share no word, and are not both English."""
    english = not STOCK.isdisjoint(a.wording) and not STOCK.isdisjoint(b.wording)
    return bool(a.wording and b.wording) and not english and set(a.wording).isdisjoint(b.wording)


def same_build(a: Fingerprint, b: Fingerprint) -> bool:
    return (a.layout, a.dom, a.slots) == (b.layout, b.dom, b.slots)


def likeness(a: Vectors, b: Vectors) -> Likeness:
    first, second = a.fingerprint, b.fingerprint
    layout, slots = _cosine(a.layout, b.layout), _cosine(a.slots, b.slots)
    dom = a.dom.cosine(b.dom) if first.dom and second.dom else None  # an empty list is the same page
    text = None if _is_translation(first, second) else _text(a, b)
    score = _blend(layout, dom, text, slots)
    if first.tab and first.heading and (first.tab, first.heading) == (second.tab, second.heading) and dom is None:
        score = max(score, SAME_PAGE)  # a notice stands in for the tab's empty list
    if text is not None and _words_decide(first, second):
        score = min(score, text * SAME_PAGE / _SAME_WORDS)
    return Likeness(0.0 if difference(first, second) else score, layout, dom, text, slots)


def _words_decide(a: Fingerprint, b: Fingerprint) -> bool:
    return (a.generic and b.generic) or (a.surface != "page" and (a.generic or b.generic))


def _cosine(a: Vector, b: Vector) -> float | None:
    return a.cosine(b) if a.squares or b.squares else None


def _text(a: Vectors, b: Vectors) -> float | None:
    """Either may be content: the rows under a fixed title, or the title over fixed labels."""
    first, second = a.fingerprint, b.fingerprint
    heading, labels = _cosine(a.heading, b.heading), _cosine(a.labels, b.labels)
    if not (first.generic and second.generic):
        return heading if first.heading and second.heading else None  # a title may scroll away
    if labels and first.surface != "page" and not first.choices and not second.choices:
        labels = min(2 * labels, 1.0)  # two views of one long list of choices overlap only in part
    if heading is None:
        return labels
    enough = min(len(a.labels.squares), len(b.labels.squares)) > 1
    return max(heading, labels or 0.0) if enough else heading


def _is_translation(a: Fingerprint, b: Fingerprint) -> bool:
    # All stock confirmations are built alike, so their build proves nothing.
    telling = a.surface == "page" or min(len(a.labels), len(b.labels)) > 1
    return telling and a.choices == b.choices and same_build(a, b) and other_language(a, b)


def _blend(*cosines: float | None) -> float:
    total = weights = 0.0
    for weight, cosine in zip(_WEIGHTS, cosines, strict=True):
        if cosine is not None:
            total += weight * cosine
            weights += weight
    return min(total / weights, 1.0) if weights else 1.0


class Neighbours:
    """An inverted index. A search reads a bounded part of it, so its cost does not grow with the index."""

    def __init__(self) -> None:
        self._members: list[Vectors] = []
        self._postings: defaultdict[tuple[str, int], list[int]] = defaultdict(list)

    def add(self, vectors: Vectors) -> None:
        for key in _keys(vectors):
            self._postings[key].append(len(self._members))
        self._members.append(vectors)

    def nearest(self, vectors: Vectors) -> list[tuple[Likeness, Fingerprint]]:
        """The best first. Members that cannot be the same page are compared only if there is no other."""
        votes, left = Counter[int](), _MAX_VOTES
        for posting in sorted(filter(None, map(self._postings.get, _keys(vectors))), key=len):
            votes.update(posting[:left])
            if (left := left - len(posting)) <= 0:
                break
        ranked = [self._members[number] for number, _ in votes.most_common()] or self._members[:1]
        possible = (member for member in ranked if not difference(vectors.fingerprint, member.fingerprint))
        compared = list(islice(possible, _MAX_COMPARED)) or ranked[:1]
        found = [(likeness(vectors, member), member.fingerprint) for member in compared]
        return sorted(found, key=lambda pair: -pair[0].score)


def _keys(vectors: Vectors) -> list[tuple[str, int]]:
    f = vectors.fingerprint
    columns = [column for vector in vectors[1:] for column in vector.squares]
    return [(f"{f.surface} {f.activity} {f.tab} {f.mode}", 0), *((f.surface, column) for column in columns)]
