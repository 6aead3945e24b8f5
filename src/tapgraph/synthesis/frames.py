"""The one interface behind which frames are made."""

from typing import NamedTuple, Protocol

from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen
from tapgraph.synthesis.records import Planned, Way, World


class Shown(NamedTuple):
    image: bytes  # its file
    page: Screen | None = None  # its elements, if it was drawn from them; some may lie beyond the edge


class Move(NamedTuple):
    about: str  # the episode and the step
    world: World
    planned: Planned
    prompt: str
    elements: tuple[int, ...] = ()  # the ids of its targets, on a frame that has a page


class Made(NamedTuple):
    shown: Shown
    boxes: tuple[Box, ...] = ()  # of the move's targets on the frame before, if the maker knows them


class FrameMaker(Protocol):
    """Each method raises `ReplyError` if this one frame cannot be made."""

    @property
    def way(self) -> Way: ...

    def first(self, world: World, description: str) -> Shown: ...

    def adopt(self, screen: Screen) -> Shown:
        """The first frame, from a screen that exists."""

    def following(self, current: Shown, move: Move) -> Made: ...
