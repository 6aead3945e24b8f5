"""Puts new screens into the clusters of their app, by how they look and then by how they behave."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tapgraph.query.page_index import Exemplar, PageIndex
from tapgraph.query.page_likeness import (
    SAME_PAGE,
    Likeness,
    Neighbours,
    difference,
    likeness,
    other_language,
    same_build,
)
from tapgraph.query.page_vectors import Vectoriser, fit_weights
from tapgraph.screen.fingerprint import Fingerprint

_EXEMPLARS = 32  # a cluster takes this many, and then only novel ones
_MAX_EXEMPLARS = 128  # but two clusters that join keep the exemplars of both
_NOVEL = 0.85
_SAME_STRUCTURE, _SCROLLED_STRUCTURE = 0.85, 0.5
_SCROLLS = ("swipe up", "swipe down", "scroll up", "scroll down")
_MAX_RIVALS = 8  # a page is compared with this many others when behaviour is weighed


class Move(NamedTuple):
    """A recorded step between two screens, by their ids."""

    before: str
    control: str  # the gesture, a space and the control's key, as in "click button#save" or "swipe up list#rows"
    after: str


@dataclass(frozen=True)
class Assignment:
    cluster_of: dict[str, str]
    exemplars: list[Exemplar]  # the new ones
    index: PageIndex


class _Step(NamedTuple):
    before: Fingerprint
    control: str
    after: Fingerprint


def assign(index: PageIndex, screens: Mapping[str, Fingerprint], moves: Sequence[Move]) -> Assignment:
    """Clusters a batch of one app's screens, given in recorded order. Existing clusters only ever gain members."""
    founders: dict[Fingerprint, str] = {}
    for screen, fingerprint in screens.items():
        if fingerprint not in index.by_fingerprint:
            founders.setdefault(fingerprint, screen)
    if not founders:
        return Assignment({screen: index.by_fingerprint[f].cluster for screen, f in screens.items()}, [], index)

    weights = index.weights or fit_weights([*index.by_fingerprint, *founders])
    pages = _Pages(index, Vectoriser(weights))
    for fingerprint, screen in founders.items():
        pages.place(fingerprint, screen)
    named = {exemplar.screen: exemplar.fingerprint for exemplar in index.exemplars} | dict(screens)
    known = (move for move in moves if move.before in named and move.after in named)
    steps = list(dict.fromkeys(_Step(named[move.before], move.control, named[move.after]) for move in known))
    _split_by_outcome(pages, steps, founders)
    _join_scrolled(pages, steps)
    _join_by_opener(pages, steps)

    exemplars = [Exemplar(pages.cluster(f), screen, f) for f, screen in founders.items() if f in pages.exemplars]
    cluster_of = {screen: pages.cluster(fingerprint) for screen, fingerprint in screens.items()}
    return Assignment(cluster_of, exemplars, PageIndex(weights, [*index.exemplars, *exemplars]))


class _Pages:
    """The clusters while a batch is placed. Only those founded in the batch can be joined to another, or split."""

    def __init__(self, index: PageIndex, vectoriser: Vectoriser) -> None:
        self._vectoriser = vectoriser
        self._placed = {fingerprint: exemplar.cluster for fingerprint, exemplar in index.by_fingerprint.items()}
        self._sizes = Counter(self._placed.values())
        self._births: dict[str, int] = {}  # of new clusters
        self._joined: dict[str, str] = {}
        self._neighbours = Neighbours()
        self.exemplars = set(self._placed)
        for fingerprint in self._placed:
            self._neighbours.add(vectoriser(fingerprint))

    def cluster(self, fingerprint: Fingerprint) -> str:
        cluster = self._placed[fingerprint]
        while cluster in self._joined:
            cluster = self._joined[cluster]
        self._placed[fingerprint] = cluster
        return cluster

    def is_new(self, cluster: str) -> bool:
        return cluster in self._births

    def place(self, fingerprint: Fingerprint, screen: str) -> None:
        vectors = self._vectoriser(fingerprint)
        nearest = self._neighbours.nearest(vectors)
        alike = [other for found, other in nearest if found.score >= SAME_PAGE]
        if alike:
            self._placed[fingerprint] = self.cluster(alike[0])
        else:
            self.found([fingerprint], screen)
        for other in alike[1:]:
            self.join(fingerprint, other)
        room = _EXEMPLARS if alike and nearest[0][0].score >= _NOVEL else _MAX_EXEMPLARS
        if self._sizes[cluster := self.cluster(fingerprint)] < room:
            self._sizes[cluster] += 1
            self.exemplars.add(fingerprint)
            self._neighbours.add(vectors)

    def found(self, members: Iterable[Fingerprint], screen: str) -> None:
        cluster = "c" + screen[1:11]
        self._births.setdefault(cluster, len(self._births))
        self._joined.pop(cluster, None)  # a split may undo a join
        self._placed.update(dict.fromkeys(members, cluster))

    def join(self, a: Fingerprint, b: Fingerprint) -> None:
        older, newer = sorted((self.cluster(a), self.cluster(b)), key=lambda cluster: self._births.get(cluster, -1))
        if older != newer and self.is_new(newer):
            self._joined[newer] = older
            self._sizes[older] += self._sizes[newer]

    def compare(self, a: Fingerprint, b: Fingerprint, least_structure: float) -> Likeness | None:
        """None unless they are built alike, whatever they say."""
        if difference(a, b):
            return None
        found = likeness(self._vectoriser(a), self._vectoriser(b))
        return found if found.structure >= least_structure else None


def _split_by_outcome(pages: _Pages, steps: list[_Step], founders: Mapping[Fingerprint, str]) -> None:
    """Look-alikes with different headings are different pages if the same controls lead them to different places."""
    variants: defaultdict[str, dict[tuple[str, ...], list[Fingerprint]]] = defaultdict(dict)
    for fingerprint in founders:
        if pages.is_new(cluster := pages.cluster(fingerprint)):
            variants[cluster].setdefault(fingerprint.heading, []).append(fingerprint)
    outcomes: defaultdict[tuple[str, tuple[str, ...]], dict[str, set[str]]] = defaultdict(dict)
    for before, control, after in steps:
        if _is_tap(control) and (source := pages.cluster(before)) != (target := pages.cluster(after)):
            outcomes[source, before.heading].setdefault(control, set()).add(target)
    for cluster, by_heading in variants.items():
        first, *others = by_heading
        for heading in others:
            ours, theirs = outcomes[cluster, first], outcomes[cluster, heading]
            conflicts = [ours[control].isdisjoint(targets) for control, targets in theirs.items() if control in ours]
            # One conflict is not enough: Up leads to wherever one came from.
            if sum(conflicts) >= max(2, len(conflicts) / 2):
                members = by_heading[heading]
                pages.found(members, founders[members[0]])
                pages.exemplars.update(members[:_EXEMPLARS])


def _join_scrolled(pages: _Pages, steps: list[_Step]) -> None:
    """Scrolling up or down stays on the page."""
    for before, control, after in steps:
        if control.startswith(_SCROLLS) and pages.compare(before, after, _SCROLLED_STRUCTURE):
            pages.join(before, after)


def _join_by_opener(pages: _Pages, steps: list[_Step]) -> None:
    """One control of one page opens one dialog or menu, though its content or its language may change."""
    opened: defaultdict[tuple[str, str], list[_Step]] = defaultdict(list)
    for step in steps:
        if _is_tap(step.control) and step.before.surface == "page" and step.after.surface in ("dialog", "menu"):
            family = step.control.partition(":")[0]  # the key without the control's words
            for key in dict.fromkeys((step.control, family)):
                earlier = opened[pages.cluster(step.before), key]
                for other in earlier:
                    if pages.cluster(other.after) != pages.cluster(step.after) and _open_the_same(pages, other, step):
                        pages.join(other.after, step.after)
                if len(earlier) < _MAX_RIVALS and all(other.after != step.after for other in earlier):
                    earlier.append(step)


def _open_the_same(pages: _Pages, a: _Step, b: _Step) -> bool:
    found = None if a.after.from_pixels else pages.compare(a.after, b.after, _SAME_STRUCTURE)
    if found is None:
        return False
    if other_language(a.before, b.before):  # which changes the words in the control's key too
        return same_build(a.after, b.after) and a.after.choices == b.after.choices
    # Some shared words are still needed: a recorder can miss a screen, and credit the wrong control.
    return a.control == b.control and a.after.wording == b.after.wording and bool(found.text)


def _is_tap(control: str) -> bool:
    gesture, _, key = control.partition(" ")
    return gesture in ("click", "long_press") and bool(key)
