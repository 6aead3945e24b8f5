"""Finds where, and in what type, an element's text stands in the screenshot.

Each row of ink is compared with drawings of the stretches of the text that could fill it. Text that is
covered or absent matches nothing, and so is not drawn.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from tapgraph.screen.arrays import Array, as_colour, bounds, crop, ranked
from tapgraph.screen.element import Box
from tapgraph.screen.html.drawing import Face, Line
from tapgraph.screen.html.fonts import EM
from tapgraph.screen.html.glyphs import Sample, fine_edges, rough_metrics, sample, script_of
from tapgraph.screen.html.ink import Ink, halves, readings, rows

_SURE, _LIKELY, _POSSIBLE = 0.85, 0.55, 0.3  # correlations of ink and drawing
_MAX_LINE, _MAX_ROWS, _MAX_TRIALS, _MAX_CUTS = 200, 80, 40, 3
_OTHER_WEIGHTS = (Face(weight=700), Face(weight=300))
_OTHER_FACES = (Face(italic=True), Face("condensed"), Face("serif"), Face("mono"))


class _Match(NamedTuple):
    score: float
    box: Box
    start: int
    end: int
    caps: bool = False
    ellipsis: bool = False
    face: Face = Face()
    clip: str = ""  # the edge that cuts the line


def find_lines(pixels: Array, text: str, *, in_tree: bool) -> tuple[list[Line], Ink | None]:
    """The text's lines in the frame of `pixels`. A tree's text may be covered or cut; what OCR read is there."""
    best: tuple[float, list[_Match], _Reader] | None = None

    def as_one_line() -> Array | None:
        drawn = sample(text.strip(), Face()) if 3 < len(text) < _MAX_LINE else None
        return drawn.ink if drawn else None

    for ink in readings(pixels, as_one_line):
        reader = _Reader(ink, text, in_tree)
        matches = reader.read(bounds(pixels), 0)
        if matches and (best is None or _worth(matches) > 1.1 * best[0]):
            best = _worth(matches), matches, reader
        if best and (best[0] > 0.4 * len(text.strip()) or min(match.score for match in best[1]) > _SURE):
            break
        if ink.ground is not None and not ink.strength.max() > 10:
            break
    return ([best[2].line(match) for match in best[1]], best[2].ink) if best else ([], None)


def _worth(matches: list[_Match]) -> float:
    return sum((match.end - match.start) * match.score**2 for match in matches)


class _Reader:
    def __init__(self, ink: Ink, text: str, in_tree: bool) -> None:
        self.ink, self._text, self._in_tree = ink, text, in_tree
        self._least = _LIKELY if in_tree else _POSSIBLE
        self._trials = _MAX_TRIALS + 2 * len(text)  # bounds the time spent on text that is not there

    def read(self, within: Box, start: int, cuts: int = _MAX_CUTS) -> list[_Match]:
        found: list[_Match] = []
        for number, row in enumerate(rows(self.ink, within)[:_MAX_ROWS]):
            start = self._after_spaces(found[-1].end if found else start)
            if start == len(self._text) or row.height < 5:
                continue
            after_gap = (
                cuts == _MAX_CUTS and number > 0 and (not found or found[-1].box.bottom < row.top - 1.2 * row.height)
            )
            after_icon = not self._in_tree and within.left > 0  # which OCR may have read as a letter
            match = self._best(row, start, lost=after_gap or after_icon)
            options = [[match]] if match else []
            if cuts and not (match and match.score > _SURE) and (parts := halves(self.ink, row)):
                first = self.read(parts[0], start, cuts - 1)
                first = first if first and self._breaks(first[-1].end) and not first[-1].ellipsis else []
                both = first + self.read(parts[1], first[-1].end if first else start, cuts - 1)
                # Words of another typeface fit better apart, but then get a different type each.
                if not match or len(both) < 2 or min(part.score for part in both) > min(match.score + 0.25, 0.9):
                    options.append(both)
            found += max(options, key=lambda matches: _worth(matches) / (1 + 0.4 * len(matches)), default=[])
        return found

    def _after_spaces(self, at: int) -> int:
        return len(self._text) - len(self._text[at:].lstrip())

    def _best(self, row: Box, start: int, lost: bool) -> _Match | None:
        seen, best = _softened(self._cover(row)), None
        for guess in self._guesses(row, start, lost):
            if self._trials <= 0:
                break
            self._trials -= 1
            match = self._scored(guess, seen)
            if best is None or match.score + self._odds(match) > best.score + self._odds(best) + 0.02:
                best = match
            if best.score > _SURE:
                return best
        if best is None or best.score < _POSSIBLE:
            return None
        best = max(best, *(self._scored(best._replace(face=face), seen) for face in _OTHER_WEIGHTS))
        if best.score < _SURE and best.end - best.start > 3:
            other = max(self._scored(best._replace(face=face), seen) for face in _OTHER_FACES)
            best = other if other.score > max(best.score + 0.12, _SURE if best.end - best.start > 7 else 0.95) else best
        whole = best.start == 0 and self._after_spaces(best.end) == len(self._text)
        least = self._least if whole and self.ink.ground else max(self._least, 0.45 if whole else _LIKELY)
        return best if best.score + self._odds(best) > least else None

    def _odds(self, match: _Match) -> float:
        """A part of the text, or a few letters, can resemble anything, and so must match better."""
        finished = self._after_spaces(match.end) == len(self._text)
        doubts = (
            not finished,
            not finished and not self._breaks(match.end),
            match.ellipsis,
            match.clip,
            match.end - match.start < 4,
        )
        return -0.08 * sum(map(bool, doubts))

    def _guesses(self, row: Box, start: int, lost: bool) -> Iterator[_Match]:
        text = self._text
        cases = (False, True) if text != text.upper() and len(text) == len(text.upper()) else (False,)
        ends = sorted((misfit, end, caps) for caps in cases for misfit, end in self._ends(row, start, caps))
        breaks = [(misfit, end, caps) for misfit, end, caps in ends if self._breaks(end)]
        whole = [guess for guess in breaks if self._after_spaces(guess[1]) == len(text) and guess[0] < 0.5]
        for _, end, caps in whole + [guess for guess in breaks if guess not in whole and guess[0] < 0.3][:4]:
            yield _Match(0, row, start, end, caps)
        clip = "top" if row.top == 0 else "bottom" if row.bottom == len(self.ink.mask) else ""
        if clip:  # its height says nothing
            stops = (end for end in range(start + 1, min(len(text), start + 80) + 1) if self._breaks(end))
            for end in sorted(stops, key=lambda end: end < len(text))[:10]:
                yield _Match(0, row, start, end, clip=clip)
        for _, end, caps in [
            guess for guess in ends if not self._breaks(guess[1]) and guess[0] < 0.12 and guess[1] > start + 2
        ][:5]:
            yield _Match(0, row, start, end, caps)
        for _, end in sorted(self._ends(row, start, False, rough_metrics("…")[0]))[:5]:
            if row.width > 0.5 * self.ink.mask.shape[1] and end < len(text) and self._in_tree:
                yield _Match(0, row, start, end, ellipsis=True)
        if lost:  # the text before this row was not found
            starts = (self._after_spaces(at) for at in range(start + 1, len(text)) if at == 1 or self._breaks(at))
            for later in islice(starts, 20):
                for misfit, end in self._ends(row, later, False):
                    if misfit < 0.08 and self._breaks(end):
                        yield _Match(0, row, later, end)

    def _breaks(self, end: int) -> bool:
        before, after = self._text[end - 1], self._text[end : end + 1]
        return not before.isspace() and (not (before.isalnum() and after.isalnum()) or script_of(after) == "cjk")

    def _ends(self, row: Box, start: int, caps: bool, width: float = 0) -> Iterator[tuple[float, int]]:
        """Where a line from `start` could end, with how badly its proportions would then fit the row's."""
        top, bottom = math.inf, -math.inf
        stretch = self._text[start : start + _MAX_LINE].partition("\n")[0]
        for end, character in enumerate(stretch.upper() if caps else stretch, start + 1):
            advance, above, below = rough_metrics(character)
            width += advance
            if below > above:
                top, bottom = min(top, above), max(bottom, below)
                misfit = math.log(max(width - 0.08 * EM, 1) / (bottom - top) * row.height / row.width)
                if misfit > 0.5:
                    return
                yield abs(misfit), end

    def _sample(self, match: _Match) -> Sample | None:
        shown = self._text[match.start : match.end] + "…" * match.ellipsis
        return sample(shown.upper() if match.caps else shown, match.face)

    def _scored(self, match: _Match, seen: Array) -> _Match:
        drawn = self._sample(match)
        if drawn is None or (part := _visible(drawn, match)) is None:
            return match._replace(score=-1)
        expected = _softened(part, seen.shape)
        if rule := self._rule(match.box):
            kept = np.abs(np.linspace(0, 1, len(seen)) - rule) > 0.15
            seen, expected = seen[kept], expected[kept]
        return match._replace(score=_likeness(seen, expected))

    def _rule(self, box: Box) -> float:
        """How far down a line runs through the whole text, or 0."""
        inked = cv2.reduce(crop(self.ink.mask, box).view(np.uint8), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
        full = np.flatnonzero(inked > 0.97 * box.width)
        return (
            float(full.mean() + 0.5) / box.height
            if box.width > 3 * box.height and 0 < len(full) < box.height / 4
            else 0
        )

    def _full(self, box: Box) -> float:
        """The strength of a pixel that a stroke covers wholly."""
        rank = 0.6 if box.height > 24 else 0.8 if box.height > 14 else 1
        return ranked(crop(self.ink.strength, box), crop(self.ink.mask, box), rank)

    def _cover(self, box: Box) -> Array:
        cover: Array = np.minimum(crop(self.ink.strength, box) / np.float32(self._full(box)), 1)
        return cover

    def line(self, match: _Match) -> Line:
        box, full, rule = match.box, self._full(match.box), self._rule(match.box)
        edges = fine_edges(self.ink.strength, box, full)
        cover = self._cover(box)
        mass = float(cover[cover > 0.1].sum()) - (0.04 * box.area if rule else 0)
        weights = (400, 500, 700, 300, 100) if match.face.family == "sans" else (400, 700)
        trials = []
        for weight in weights:
            face = match.face._replace(weight=weight)
            if drawn := self._sample(match._replace(face=face)):
                scale, slack = _scale(drawn, edges, match)
                part = _visible(drawn, match)
                expected = float((drawn.ink if part is None else part).sum()) / 255 * scale**2
                misfit = abs(math.log(max(mass, 1) / expected))
                trials.append((misfit, -weight if weight < 400 else weight, face, drawn, scale, slack))
                if misfit < 0.06:
                    break
        _, _, face, drawn, scale, slack = min(trials, key=lambda trial: (round(trial[0], 2), abs(trial[1])))
        _, above, _, below = (edge * scale for edge in drawn.edges)
        by_top, by_bottom = edges[1] - above, edges[3] - below
        baseline = {"top": by_bottom, "bottom": by_top}.get(match.clip, (by_top + by_bottom) / 2)
        count = match.end - match.start + match.ellipsis
        spacing = slack / max(count - 1, 1)
        solid = crop(self.ink.pixels, box)[crop(self.ink.mask, box) & (cover >= 0.95)]
        return Line(
            match.start, match.end, box, edges[0] - drawn.edges[0] * scale, drawn.advance * scale + spacing * count,
            baseline, scale * EM, spacing, face, as_colour(np.median(solid, axis=0)), match.caps, match.ellipsis,
            "" if not rule else "line-through" if rule < 0.7 else "underline", bool(match.clip),
        )  # fmt: skip


def _scale(drawn: Sample, edges: tuple[float, float, float, float], match: _Match) -> tuple[float, float]:
    """The drawing's scale, and the width left over for letter spacing."""
    width, height = edges[2] - edges[0], edges[3] - edges[1]
    own_width, own_height = drawn.edges[2] - drawn.edges[0], drawn.edges[3] - drawn.edges[1]
    by_width, by_height = width / own_width, height / own_height
    if match.end - match.start == 1:
        return by_height, 0
    if match.clip or (width > height and abs(by_width - by_height) * own_height < 0.8 + 0.015 * height):
        return by_width, 0  # the longer side is the more exact
    # Letters that overlap cannot be read, and wide gaps more likely come from another typeface's proportions.
    scale = min(max(by_height, (0.75 if match.caps else 0.88) * by_width), 1.08 * by_width, 1.15 * by_height)
    return scale, width - own_width * scale


def _visible(drawn: Sample, match: _Match) -> Array | None:
    """The part of a drawing that would show in a row that an edge cuts."""
    if not match.clip:
        return drawn.ink
    height = round(match.box.height * drawn.ink.shape[1] / match.box.width)
    if not 0.3 * len(drawn.ink) < height < len(drawn.ink):
        return None
    return drawn.ink[:height] if match.clip == "bottom" else drawn.ink[-height:]


def _softened(ink: Array, shape: tuple[int, ...] | None = None) -> Array:
    """Small and blurred, so that a like typeface matches too."""
    height, width = shape or (14, max(min(round(14 * ink.shape[1] / len(ink)), 900), 4))
    small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.GaussianBlur(small, (0, 0), 1.0, sigmaY=0.6)


def _likeness(seen: Array, expected: Array) -> float:
    """Correlation, mostly without the rows' means: any two lines of text have those in common."""
    seen, expected = _centred(seen), _centred(expected)
    return float(seen @ expected) / (math.sqrt(float(seen @ seen) * float(expected @ expected)) + 1e-6)


def _centred(image: Array) -> Array:
    means = cv2.reduce(image, 1, cv2.REDUCE_AVG)
    return np.ravel(image - (0.8 * means + 0.2 * cv2.mean(means)[0]))
