"""Which known page of an app does a fingerprint show?"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec

from tapgraph.query.page_likeness import SAME_PAGE, Likeness, Neighbours, difference
from tapgraph.query.page_vectors import Vectoriser
from tapgraph.screen.fingerprint import Fingerprint

_CHANNEL_NAMES = ("layout", "content structure", "text", "controls")


class Exemplar(msgspec.Struct, frozen=True, gc=False):
    """A screen that stands for its cluster."""

    cluster: str
    screen: str
    fingerprint: Fingerprint


class Match(NamedTuple):
    cluster: str | None  # None if the page is unknown
    screen: str | None  # the nearest exemplar
    score: float
    why: str


class PageIndex:
    """The exemplars of one app. Of two with one fingerprint, the later counts."""

    def __init__(self, weights: str, exemplars: Sequence[Exemplar]) -> None:
        self.weights = weights
        self.exemplars = tuple(exemplars)
        self.by_fingerprint = {exemplar.fingerprint: exemplar for exemplar in exemplars}
        self._search = lru_cache(maxsize=4096)(self._searched)

    def match(self, fingerprint: Fingerprint) -> Match:
        if same := self.by_fingerprint.get(fingerprint):
            return Match(same.cluster, same.screen, 1.0, f"the same structure as screen {same.screen}")
        if not self.exemplars:
            return Match(None, None, 0.0, "no page of this app is known")
        return self._search(fingerprint)

    @cached_property
    def _vectoriser(self) -> Vectoriser:
        return Vectoriser(self.weights)

    @cached_property
    def _neighbours(self) -> Neighbours:
        neighbours = Neighbours()
        for fingerprint in self.by_fingerprint:
            neighbours.add(self._vectoriser(fingerprint))
        return neighbours

    def _searched(self, fingerprint: Fingerprint) -> Match:
        likeness, nearest = self._neighbours.nearest(self._vectoriser(fingerprint))[0]
        best = self.by_fingerprint[nearest]
        if differs := difference(fingerprint, nearest):
            why = f"the nearest screen, {best.screen}, has another {differs}"
        else:
            why = _explained(likeness, best.screen)
        cluster = best.cluster if likeness.score >= SAME_PAGE else None
        return Match(cluster, best.screen, round(likeness.score, 3), why)


def _explained(likeness: Likeness, screen: str) -> str:
    cosines = zip(_CHANNEL_NAMES, likeness[1:], strict=True)
    channels = ", ".join(f"{name} {cosine:.2f}" for name, cosine in cosines if cosine is not None)
    if likeness.score >= SAME_PAGE:
        return f"{likeness.score:.2f} like screen {screen} ({channels})"
    return f"only {likeness.score:.2f} like the nearest screen, {screen}, where {SAME_PAGE} is needed ({channels})"
