"""Moves boxes up or down along with the nearest things whose new places are known."""

from collections.abc import Iterable

from tapgraph.screen.element import Box


class Warp:
    def __init__(self, anchors: Iterable[tuple[Box, Box]]) -> None:
        """Each anchor is a box as it was and as it is now. There is at least one."""
        self._levels = [pair for was, now in anchors for pair in ((was.top, now.top), (was.bottom, now.bottom))]

    def __call__(self, box: Box) -> Box:
        top = self._level(box.top)
        bottom = self._level(box.bottom)
        return box._replace(top=top, bottom=bottom if bottom > top else top + box.height)

    def _level(self, y: int) -> int:
        was, now = min(self._levels, key=lambda level: abs(level[0] - y))
        return y + now - was
