"""Finds the stored screen that shows the same page as a bare screenshot, and lends the screenshot its hierarchy."""

import base64
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import inf

import numpy as np

from tapgraph.screen.glance import DETAIL_GRID, LIGHT_GRID, glance
from tapgraph.screen.likeness.fitting import Bare, Fit
from tapgraph.screen.likeness.passages import letters
from tapgraph.screen.likeness.sight import Sight
from tapgraph.screen.pixels.canvas import Pixels
from tapgraph.screen.screen import Screen, per_screen

_SHORTLIST = 150  # screens whose texts are compared
_FINALISTS = 8  # screens whose pixels are
_OF_A_KIND = 3
_BLOCK = 4096  # glances kept together, in 16 bits, so that a large graph needs little memory
_ONE = 2**15 - 1  # as integers, which NumPy multiplies five times faster than half floats
_SAME_PAGE = 0.65
_DETAIL_CELLS = DETAIL_GRID[0] * DETAIL_GRID[1]
_CELLS = _DETAIL_CELLS + LIGHT_GRID[0] * LIGHT_GRID[1]


@dataclass(frozen=True)
class Recognition:
    screen: Screen  # the bare screenshot, described with the stored hierarchy
    like: str  # the stored screen's id
    score: float
    why: str


class Recogniser:
    def __init__(self, glances: Sequence[tuple[str, str]], load: Callable[[str], Screen]) -> None:
        """Takes each stored screen's id and glance, and a way to load a screen by its id."""
        usable = [(name, cells) for name, signature in glances if len(cells := base64.b64decode(signature)) == _CELLS]
        self._ids = [name for name, _ in usable]
        blocks = (usable[start : start + _BLOCK] for start in range(0, len(usable), _BLOCK))
        vectors = (_vectors(b"".join(cells for _, cells in block)) for block in blocks)
        self._blocks = [(block * _ONE).round().astype(np.int16) for block in vectors]
        self._load = load
        self._sight = lru_cache(maxsize=128)(Sight)

    def recognise(self, bare: Screen) -> Recognition | None:
        """None if no stored screen shows this page."""
        if not bare.screenshot or not self._ids:
            return None
        wanted = _vectors(base64.b64decode(glance(bare)))[0] / _ONE
        looks = np.concatenate([block @ wanted for block in self._blocks])
        names: dict[Screen, str] = {}
        likeness: dict[Screen, float] = {}
        for index in np.argsort(-looks, kind="stable")[:_SHORTLIST].tolist():
            stored = self._load(self._ids[index])
            if stored.from_pixels or not stored.screenshot or (bare.app and stored.app != bare.app):
                continue
            if stored.screenshot == bare.screenshot and stored.box == bare.box:
                screen = Screen(bare.width, bare.height, stored.elements, stored.app, stored.activity, bare.screenshot)
                return Recognition(screen, self._ids[index], 1.0, "the same screenshot is stored")
            if (stored.width > stored.height) == (bare.width > bare.height):
                names[stored] = self._ids[index]
                likeness[stored] = (float(looks[index]) + _shared(_texts(stored), _texts(bare))) / 2
        ranked = sorted(likeness, key=lambda stored: -likeness[stored])
        subject = Bare(bare, ranked, self._sight)
        best, score = _best_fit(subject, likeness)
        if best is None or score < _SAME_PAGE:
            return None
        why = f"{best.frame.worth:.0f} of {best.frame.count} fixed parts agree"
        if best.content.count:
            why += f", and {best.content.worth:.0f} of {best.content.count} texts in lists"
        return Recognition(best.screen(), names[best.stored], round(score, 3), why)


def _vectors(cells: bytes) -> Pixels:
    """A row for each glance, such that the product of two says how alike they are, at most 1."""
    grids = np.frombuffer(cells, np.uint8).reshape(-1, _CELLS).astype(np.float32)
    parts = []
    for grid, weight in ((np.sqrt(grids[:, :_DETAIL_CELLS]), 0.8), (grids[:, _DETAIL_CELLS:], 0.2)):
        grid -= grid.mean(axis=1, keepdims=True)
        parts.append(grid * (weight**0.5 / (np.linalg.norm(grid, axis=1, keepdims=True) + 1e-6)))
    return np.hstack(parts)


@per_screen
def _texts(screen: Screen) -> tuple[list[str], str]:
    """Each text's letters, and all of them run together, since the OCR breaks texts into lines."""
    texts = [text for element in screen.elements if (text := letters(element.text))]
    return texts, "".join(texts)


def _shared(first: tuple[list[str], str], second: tuple[list[str], str]) -> float:
    found = sum(text[:12] in whole for (texts, _), (_, whole) in ((first, second), (second, first)) for text in texts)
    return found / max(len(first[0]) + len(second[0]), 1)


def _same_window(bare: Bare, stored: Screen) -> bool:
    """A dialog, a menu or a drawer makes another page. Its height and place follow its content."""
    shown, recorded = bare.sight.overlay, bare.sight_of(stored).overlay
    if shown is None or recorded is None:
        return shown is recorded
    return abs(shown.width - recorded.width) < 0.2 * bare.screen.width


def _finalists(bare: Bare) -> Iterator[Screen]:
    """The likeliest screens, but few of each kind, so that a much recorded page does not crowd out the rest."""
    taken, tried = Counter[object](), Counter[object]()
    for stored in bare.stored:
        kind = _kind(stored)
        if taken[kind] < _OF_A_KIND and tried[kind] < 2 * _OF_A_KIND and tried.total() < 4 * _FINALISTS:
            tried[kind] += 1
            if _same_window(bare, stored):
                taken[kind] += 1
                yield stored


@per_screen
def _kind(screen: Screen) -> object:
    """Screens of a kind have the same named parts outside their lists."""
    listed = set[int]()
    for element in screen.elements:
        if element.parent in listed or element.role == "list":
            listed.add(element.id)
    return frozenset((e.resource_id, e.role, e.selected) for e in screen.elements if e.parent not in listed)


def _best_fit(bare: Bare, likeness: dict[Screen, float]) -> tuple[Fit | None, float]:
    """A score is at most the frame's share, and that at most 1, so most finalists are given up early."""
    best, best_score, to_beat = None, 0.0, -inf
    for stored in islice(_finalists(bare), _FINALISTS):
        lead = 0.3 * likeness[stored]
        if 1 + lead <= to_beat:
            break
        if (fit := Fit(bare, stored)).frame.share + lead > to_beat:
            fit.complete()
            if (score := _score(fit, floating=bare.sight.overlay is not None)) + lead > to_beat:
                best, best_score, to_beat = fit, score, score + lead
    return best, best_score


def _score(fit: Fit, floating: bool) -> float:
    frame, content = fit.frame.share, fit.content.share
    if not fit.frame.count:
        return content if fit.content.count else 0
    # Other rows do not make another page, except in a dialog or a menu, where they are the choices.
    weight = 0.7 if floating or fit.frame.count < 2 else 0.45
    return frame * (1 - weight + weight * content)
