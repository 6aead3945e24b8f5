"""A point query over many boxes that does not iterate over them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import xor

from tapgraph.screen.element import Box


class _IntervalIndex:
    """Stores, between each two endpoints, a bitmask of the half-open intervals that cover that range."""

    def __init__(self, intervals: Iterable[tuple[int, int]]) -> None:
        toggled_bits: dict[int, int] = defaultdict(int)
        for index, (start, end) in enumerate(intervals):
            if start < end:
                toggled_bits[start] ^= 1 << index
                toggled_bits[end] ^= 1 << index
        self._endpoints = sorted(toggled_bits)
        self._masks = list(accumulate(map(toggled_bits.pop, self._endpoints), xor, initial=0))

    def get_mask(self, coordinate: int) -> int:
        return self._masks[bisect_right(self._endpoints, coordinate)]


class BoxIndex:
    def __init__(self, boxes: Sequence[Box]) -> None:
        self._columns = _IntervalIndex((box.left, box.right) for box in boxes)
        self._rows = _IntervalIndex((box.top, box.bottom) for box in boxes)

    def find_first(self, x: int, y: int) -> int | None:
        """The lowest index of a box that contains (x, y), or None if no box does."""
        mask = self._columns.get_mask(x) & self._rows.get_mask(y)
        return (mask & -mask).bit_length() - 1 if mask else None
