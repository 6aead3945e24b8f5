"""Boxes made from other boxes."""

from collections.abc import Iterable

from tapgraph.screen.element import Box


def grown(box: Box, by: int) -> Box:
    return Box(box.left - by, box.top - by, box.right + by, box.bottom + by)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def covered(box: Box, by: Box) -> float:
    """The share of a box that lies inside another."""
    return box.within(by).area / max(box.area, 1)
