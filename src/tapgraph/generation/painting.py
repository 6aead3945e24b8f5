"""Fills the image slots that have a new picture. All others keep their recorded pixels."""

from dataclasses import replace
from typing import TYPE_CHECKING

from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

if TYPE_CHECKING:
    from tapgraph.models.painter import Painter


def unpainted(screen: Screen) -> list[Element]:
    """The slots that show a placeholder."""
    return [e for e in screen.elements if e.picture and e.id not in screen.paintings and e.box.within(screen.box).area]


def painted(screen: Screen, painter: Painter | None) -> Screen:
    if painter is None or not (slots := unpainted(screen)):
        return screen
    from tapgraph.models.painter import Slot

    sizes = [Slot(e.picture, min(e.box.width, screen.width), min(e.box.height, screen.height)) for e in slots]
    new = {slot.id: png for slot, png in zip(slots, painter.paint(sizes), strict=True)}
    return replace(screen, paintings={**screen.paintings, **new})
