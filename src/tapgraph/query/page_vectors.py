"""Hashed TF-IDF vectors of fingerprints, one for each channel."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import mmh3
import msgspec

from tapgraph.screen.fingerprint import Fingerprint

CHANNELS = ("layout", "dom", "slots", "heading", "labels")
_COLUMNS = 2**22
_MAX_WEIGHTS = 4096


class Vector(NamedTuple):
    squares: dict[int, float]  # each column's squared weight, which is the same in every vector that has the column
    length: float

    def cosine(self, other: Vector) -> float:
        if self is other and self.squares:  # equal tokens share one vector, and most channels of a page are equal
            return 1.0
        shared = self.squares.keys() & other.squares.keys()
        return math.fsum(map(self.squares.__getitem__, shared)) / (self.length * other.length) if shared else 0.0


class Vectors(NamedTuple):
    fingerprint: Fingerprint
    layout: Vector
    dom: Vector
    slots: Vector
    heading: Vector
    labels: Vector


class Vectoriser:
    """Applies an app's weights. A token that they do not name is as rare as any."""

    def __init__(self, weights: str) -> None:
        self._weights = msgspec.json.decode(weights or "{}", type=dict[int, float])
        self._vector = lru_cache(maxsize=4096)(self._weighed)

    def __call__(self, fingerprint: Fingerprint) -> Vectors:
        return Vectors(fingerprint, *(self._vector(channel, getattr(fingerprint, channel)) for channel in CHANNELS))

    def _weighed(self, channel: str, tokens: Iterable[str]) -> Vector:
        columns = (_column(channel, token) for token in tokens)
        squares = {column: self._weights.get(column, 1.0) ** 2 for column in columns}
        return Vector(squares, math.sqrt(math.fsum(squares.values())))


def fit_weights(fingerprints: Collection[Fingerprint]) -> str:
    """Inverse frequencies over kinds of screen, so that a page is not made to look common by many visits."""
    kinds: dict[tuple[object, ...], set[int]] = {}
    for f in fingerprints:
        kind = kinds.setdefault((f.surface, f.activity, f.tab, f.mode, f.heading if f.generic else ()), set())
        kind.update(_column(channel, token) for channel in CHANNELS for token in getattr(f, channel))
    # scikit-learn's smoothed formula. Importing it would double the time of a small ingest.
    counts = Counter(chain.from_iterable(kinds.values()))
    inverse = {column: math.log((1 + len(kinds)) / (1 + count)) + 1 for column, count in counts.items()}
    rarest = max(inverse.values(), default=1)
    weights = sorted((round(value / rarest, 3), column) for column, value in inverse.items())
    return msgspec.json.encode({column: weight for weight, column in weights[:_MAX_WEIGHTS] if weight < 1}).decode()


@lru_cache(maxsize=2**16)
def _column(channel: str, token: str) -> int:
    """The hash of scikit-learn's HashingVectorizer, without the second that it takes to import."""
    return abs(mmh3.hash(f"{channel} {token}".encode(errors="replace"))) % _COLUMNS
