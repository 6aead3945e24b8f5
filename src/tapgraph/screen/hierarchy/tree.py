"""What all hierarchy formats share: roles, limits, password masking and fitting to a screenshot."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

import msgspec

from tapgraph.errors import InputError
from tapgraph.limits import MAX_ELEMENTS, MAX_TREE_DEPTH
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element, Role
from tapgraph.screen.hierarchy.secret_words import holds_secret, is_secret_field

Coordinate = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31)]
_ROLE_BY_WIDGET: tuple[tuple[Role, tuple[str, ...]], ...] = (
    ("input", ("edittext", "autocomplete", "autocompletetextview", "textfield", "searchfield")),
    ("switch", ("switch", "switchcompat", "switchmaterial", "togglebutton")),
    ("checkbox", ("checkbox", "checkedtextview")),
    ("radio", ("radiobutton",)),
    ("slider", ("seekbar", "slider", "ratingbar")),
    ("progress", ("progressbar",)),
    ("select", ("spinner",)),
    ("tab", ("$tab", "tabview")),
    ("button", ("button",)),
    ("image", ("imageview", "image")),
    ("text", ("textview", "statictext")),
    ("list", ("listview", "recyclerview", "gridview")),
    ("web", ("webview",)),
    ("canvas", ("surfaceview", "textureview", "videoview", "mapview")),
)
_DISPLAY_WIDTHS = (480, 720, 1080, 1440, 1920, 2400, 2560)


@lru_cache(maxsize=4096)
def role_of(widget: str) -> Role:
    name = widget.lower()
    return next((role for role, endings in _ROLE_BY_WIDGET if name.endswith(endings)), "group")


@dataclass(frozen=True)
class Tree:
    elements: tuple[Element, ...]
    app: str
    activity: str = ""
    width: int = 0  # the display's size, where the file gives it; producers sometimes swap the two
    height: int = 0

    def fitted(self, image_size: tuple[int, int] | None) -> Tree:
        """The tree with its final size: in the image's pixels if there is one, and clipped to the display."""
        if min(self.elements[0].box[2:]) <= 0:
            raise InputError("the hierarchy's window lies off the screen; capture it again")
        width, height = image_size or self._size_without_image()
        scale = self.scale_to((width, height))
        display, elements = Box(0, 0, width, height), self.elements
        if scale != 1 or any(_overflows(element.box, width, height) for element in elements):
            builder, kept = TreeBuilder(), {NO_PARENT: NO_PARENT}
            for element in elements:
                box = element.box.scaled(scale, scale).within(display)
                moved = msgspec.structs.replace(element, id=builder.next_id, parent=kept[element.parent], box=box)
                kept[element.id] = builder.add(moved)
            elements = builder.finish()
        return replace(self, elements=elements, width=width, height=height)

    def scale_to(self, image_size: tuple[int, int]) -> float:
        """The screenshot's pixels for each of the tree's own units."""
        return image_size[0] / self._width_beside(*image_size)

    def _size_without_image(self) -> tuple[int, int]:
        window = self.elements[0].box
        short, long = sorted((self.width, self.height))
        if short > 0:
            return (short, long) if window.right <= short else (long, short)
        # A dialog is centred, so its margins tell the display's size.
        return window.right + max(window.left, 0), window.bottom + max(window.top, 0)

    def _width_beside(self, width: int, height: int) -> int:
        """The display's width in the tree's own units, given the screenshot's size."""
        window = self.elements[0].box
        if self.width > 0 and self.height > 0:
            return (min if width <= height else max)(self.width, self.height)
        if (
            window.left == window.top == 0
            and abs(window.height / window.width - height / width) < 0.02 * height / width
        ):
            return window.width
        if window.right <= width and window.bottom <= height:
            return width
        if window.left == 0 and window.bottom * width <= height * window.right:
            return window.right
        fitting = (w for w in _DISPLAY_WIDTHS if w >= window.right and w * height >= window.bottom * width)
        return next(fitting, window.right + max(window.left, 0))


def _overflows(box: Box, width: int, height: int) -> bool:
    return box[0] < 0 or box[1] < 0 or box[2] > width or box[3] > height


class TreeBuilder:
    """Collects the visible elements of a hierarchy, parents first."""

    def __init__(self) -> None:
        self._elements: list[Element] = []
        self._depths = {NO_PARENT: 0}
        self.next_id = 0

    def add(self, element: Element) -> int:
        """Takes an element whose id is `next_id`, and returns the id that its children must name as their parent."""
        left, top, right, bottom = element.box
        if right <= left or bottom <= top:
            return element.parent
        if (element.password or element.editable) and is_secret_field(element):
            text = PASSWORD_MASK if holds_secret(element) else element.text
            element = msgspec.structs.replace(element, text=text, password=True)
        if element.role == "group" and element.text:
            element = msgspec.structs.replace(element, role="text")
        if element.parent == NO_PARENT and self._elements:
            element = msgspec.structs.replace(element, parent=0)
        self._depths[element.id] = depth = self._depths[element.parent] + 1
        if depth > MAX_TREE_DEPTH:
            raise InputError(f"it is nested deeper than the limit of {MAX_TREE_DEPTH} levels")
        if element.id >= MAX_ELEMENTS:
            raise InputError(f"it has more than the limit of {MAX_ELEMENTS:,} elements")
        self._elements.append(element)
        self.next_id += 1
        return element.id

    def finish(self) -> tuple[Element, ...]:
        if not self._elements:
            raise InputError("it has no visible element; capture it again")
        return tuple(self._elements)
