"""What was measured of a screenshot. Positions are in the pixels of the screen that was observed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tapgraph.screen.element import Box
from tapgraph.screen.look import Colour

WHITE: Colour = (255, 255, 255)


class Shape(NamedTuple):
    """A background, a bar, a card or a divider."""

    box: Box
    colour: Colour
    radii: tuple[int, int] = (0, 0)  # of the top corners and the bottom ones
    border_width: int = 0
    border_colour: Colour = WHITE


class Cutout(NamedTuple):
    """An icon, a picture, or something that no element describes."""

    box: Box
    uri: str


class Face(NamedTuple):
    family: str = "sans"
    weight: int = 400
    italic: bool = False


class Line(NamedTuple):
    """A stretch of an element's text, where it was seen."""

    start: int
    end: int
    ink: Box
    left: float  # of the pen
    width: float
    baseline: float
    size: float
    spacing: float
    face: Face
    colour: Colour
    caps: bool
    ellipsis: bool
    decoration: str
    clipped: bool  # by the element's top or bottom edge


@dataclass
class Drawing:
    """How one element looks, without its children."""

    shapes: list[Shape] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    extras: list[tuple[str, Line]] = field(default_factory=list)  # text that the tree does not give
    ground: Colour = WHITE  # the colour that its text lies on

    @property
    def marks(self) -> list[Shape | Cutout]:
        return [*self.shapes, *self.cutouts]


@dataclass
class Measured:
    drawings: dict[int, Drawing]  # by element id; what lies outside the window is under NO_PARENT
    accent: Colour
    dim: float  # how much the window darkens the page behind it


def css_colour(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def brightness(colour: Colour) -> float:
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]
