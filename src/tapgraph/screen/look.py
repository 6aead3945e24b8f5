"""How an element is drawn."""

from typing import Literal

import msgspec

Colour = tuple[int, int, int]
Align = Literal["left", "center", "right"]


class Look(msgspec.Struct, frozen=True, omit_defaults=True):
    """Colours are `#rrggbb` or `#rrggbbaa`, and sizes are the screen's pixels. No background means a clear one."""

    background: str = ""
    colour: str = ""  # of the text; by default one that shows on the background
    font_size: float = 0  # by default one that suits the box
    weight: int = 400
    italic: bool = False
    align: Align = "left"
    padding: float = 0  # left and right of the text
    radius: float = 0
    border_width: float = 0
    border_colour: str = ""
