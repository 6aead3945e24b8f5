"""Joins the OCR's lines into the texts that a hierarchy would hold, spelt as stored hierarchies spell them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tapgraph.screen.boxes import around
from tapgraph.screen.element import Box, Element
from tapgraph.screen.likeness.sight import Sight

_LONGEST = 400  # letters compared; no screen shows much more of one text
_DIGIT = re.compile(r"\d")
_MAX_LINES = 12
_FIRST_WIDE_CHARACTER = "\u2e80"


class Passage(NamedTuple):
    box: Box
    text: str
    lines: int
    known: bool  # a stored screen has this text


@lru_cache(maxsize=65536)
def letters(text: str) -> str:
    """What the OCR gets right: no case, spaces or punctuation."""
    return "".join(filter(str.isalnum, text[: 2 * _LONGEST].casefold()))[:_LONGEST]


def joined(lines: Sequence[Element]) -> str:
    text = lines[0].text
    for above, line in pairwise(lines):
        # A line with no space in it was broken inside a word, and Chinese has no spaces.
        wrapped = line.box.top >= above.box.centre[1]
        unbroken = wrapped and ((" " not in above.text and len(above.text) > 12) or text[-1] >= _FIRST_WIDE_CHARACTER)
        text += line.text if unbroken else f" {line.text}"
    return text


class Vocabulary:
    def __init__(self, texts: Iterable[str]) -> None:
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for text in dict.fromkeys(texts):
            if letters(text):
                self._spellings[letters(text)].append(text)
        self._guesses: dict[str, str | None] = {}

    def exactly(self, read: str) -> str | None:
        spellings = self._spellings.get(letters(read), ())
        return max(spellings, key=lambda text: SequenceMatcher(None, text[:80], read[:80]).ratio(), default=None)

    def nearly(self, read: str) -> str | None:
        """The stored text that the OCR misread, or of which the screen shows only a part."""
        if read not in self._guesses:
            self._guesses[read] = self.exactly(read) or self._guess(read)
        return self._guesses[read]

    def roughly(self, read: str) -> str | None:
        """The stored text of which the OCR saw only the top or the bottom."""
        near = get_close_matches(letters(read), self._spellings, 1, 0.55) if len(read) >= 6 else []
        return self._spellings[near[0]][0] if near else None

    def _guess(self, read: str) -> str | None:
        key = letters(read)
        near = [other for other in get_close_matches(key, self._spellings, 3, 0.92) if _digits(other) == _digits(key)]
        if not near and (len(key) >= 24 or read.endswith(("..", "…"))):
            near = [other for other in self._spellings if key and other.startswith(key)]
        return self._spellings[near[0]][0] if near else None


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def renumbered(lines: Iterable[Element], texts: Iterable[str]) -> bool:
    """Whether a line has one of these texts with other digits. Pixels hardly tell a 3 from an 8, but the OCR does."""
    stored = "".join(map(letters, texts))
    shape = _DIGIT.sub("0", stored)
    return any(read not in stored and _DIGIT.sub("0", read) in shape for read in (letters(line.text) for line in lines))


def passages(lines: Sequence[Element], vocabulary: Vocabulary, sight: Sight) -> list[Passage]:
    found = []
    for stack in _stacks(lines):
        widest, start = max(line.box.width for line in stack), 0
        while start < len(stack):
            end = start + 1
            while end < len(stack) and _runs_on(stack[end - 1], stack[end], widest, sight):
                end += 1
            # Stored texts know better than the layout where one ends, unless the layout's reading is stored too.
            text = vocabulary.nearly(joined(stack[start:end]))
            for stop in range(min(len(stack), start + _MAX_LINES), end if text else start, -1):
                known = vocabulary.exactly(joined(stack[start:stop]))
                if known and (stop >= end or vocabulary.nearly(joined(stack[stop:end]))):
                    text, end = known, stop
                    break
            run, start = stack[start:end], end
            found.append(Passage(around(line.box for line in run), text or joined(run), len(run), text is not None))
    return sorted(found, key=lambda passage: (passage.box.top, passage.box.left))


def _stacks(lines: Sequence[Element]) -> Iterator[list[Element]]:
    """Lines that lie right under one another."""
    stacks: list[list[Element]] = []
    for line in sorted(lines, key=lambda line: line.box.top):
        stack = next((stack for stack in reversed(stacks) if _under(stack[-1].box, line.box)), None)
        if stack is None:
            stacks.append([line])
        else:
            stack.append(line)
    yield from stacks


def _under(upper: Box, lower: Box) -> bool:
    near = upper.centre[1] < lower.top < upper.bottom + 0.85 * max(upper.height, lower.height)
    return near and (upper.left < lower.right + 2 * upper.height and lower.left < upper.right)


def _runs_on(upper: Element, lower: Element, widest: int, sight: Sight) -> bool:
    """Whether the lower line continues the upper: it is in the same type, and its first word had no room above."""
    upper_pitch, lower_pitch = (line.box.width / len(line.text) for line in (upper, lower))
    if len(lower.text) >= 8 and not 0.84 < lower_pitch / upper_pitch < 1.19:
        return False
    first_word = lower.text.split()[0]
    had_room = upper.box.width + (len(first_word) + 1) * lower_pitch < 0.9 * widest
    return not had_room and len(upper.text) > 8 and abs(sight.shade(upper.box) - sight.shade(lower.box)) < 45
