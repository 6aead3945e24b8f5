"""One observation of an app, or one prediction of it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps

import msgspec
from PIL import Image

from tapgraph.actions import Action
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.hierarchy import read_hierarchy
from tapgraph.screen.screenshot import PADDING_SHARE, Screenshot, coarse, display_height


@dataclass(frozen=True, eq=False)
class Screen:
    """Visible elements, parents before their children, in the screenshot's pixels. The first is the active window."""

    width: int
    height: int
    elements: tuple[Element, ...] = field(repr=False)
    app: str = ""
    activity: str = ""
    screenshot: Screenshot | None = None
    from_pixels: bool = False  # no hierarchy described it: the elements were read from the screenshot
    # The rest is for predicted screens, which have no screenshot of their own.
    sources: Mapping[str, Screen] = field(default_factory=dict, repr=False)  # by `Element.origin.screen`
    behind: Screen | None = field(default=None, repr=False)  # the page under a dialog or a menu
    paintings: Mapping[int, bytes] = field(default_factory=dict, repr=False)  # image files, by element id
    scale: float | None = field(default=None, repr=False)  # pixels for each unit of the hierarchy that was just loaded

    @classmethod
    def load(
        cls, screenshot: StrPath | bytes | None = None, hierarchy: StrPath | bytes | None = None, *, app: str = ""
    ) -> Screen:
        """Reads a screenshot, a view hierarchy, or both, each from a path or from the file's bytes."""
        shot = None if screenshot is None else Screenshot.load(screenshot)
        if hierarchy is None:
            if shot is None:
                raise InputError("no screen was given; give a screenshot, a hierarchy, or both")
            return cls._from_pixels(shot, app)
        tree = read_hierarchy(hierarchy)
        size = shot.size if shot else None
        if size and _is_turned(tree.elements[0].box, *size):
            shot, size = None, size[::-1]  # the device was rotating, and the picture is not of this hierarchy
        fitted = tree.fitted(size)
        if shot and size and (used := fitted.elements[0].box.bottom) <= (1 - PADDING_SHARE) * fitted.height:
            fitted = tree.fitted((fitted.width, display_height(coarse(shot), used, size)))
        scale = tree.scale_to(size) if shot and size else 1
        return cls(fitted.width, fitted.height, fitted.elements, app or tree.app, tree.activity, shot, scale=scale)

    @classmethod
    def _from_pixels(cls, shot: Screenshot, app: str) -> Screen:
        from tapgraph.screen.pixels import read_elements  # loads the OCR's libraries

        image = shot.decode()
        image = image.crop((0, 0, image.width, display_height(image)))
        return cls(*image.size, read_elements(image, shot), app, screenshot=shot, from_pixels=True)

    @cached_property
    def id(self) -> str:
        """Comes from the content alone, so the same capture has the same id wherever its files lie."""
        elements = () if self.from_pixels and self.screenshot else self.elements
        digest = self.screenshot.digest if self.screenshot else ""
        content = msgspec.msgpack.encode((self.width, self.height, self.app, self.activity, digest, elements))
        return "s" + hashlib.sha256(content).hexdigest()[:19]

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def window(self) -> Box:
        """The active window: the whole screen, or a dialog or menu."""
        return self.elements[0].box

    def require_on_screen(self, action: Action) -> None:
        """A stroke may end past the edge, as a finger does, but it must start on the screen."""
        if not action.points or self.box.holds(*action.points[0]):
            return
        # A point in the padding under the display is in the caller's picture, so it gets a verdict.
        if not (self.screenshot and Box(0, 0, *self.screenshot.size).holds(*action.points[0])):
            raise InputError(
                f"the point {action.points[0]} is off the screen, which is {self.width}x{self.height}; "
                "give the point in the screenshot's pixels"
            )

    def image(self) -> Image.Image | None:
        """The screenshot's pixels, without any padding."""
        return self.screenshot.decode().crop(self.box) if self.screenshot else None

    @cached_property
    def by_id(self) -> dict[int, Element]:
        return {element.id: element for element in self.elements}

    @cached_property
    def _children(self) -> dict[int, list[Element]]:
        children = defaultdict(list)
        for element in self.elements:
            children[element.parent].append(element)
        return dict(children)

    def children(self, element: Element) -> list[Element]:
        return self._children.get(element.id, [])

    def subtree(self, element: Element) -> Iterator[Element]:
        """The element and all below it, in document order."""
        pending = [element]
        while pending:
            yield (current := pending.pop())
            pending += reversed(self.children(current))

    def ancestors(self, element: Element) -> Iterator[Element]:
        """The parent first, the window last."""
        while element.parent != NO_PARENT:
            yield (element := self.by_id[element.parent])

    def observed(self, element: Element) -> tuple[Screen, Element]:
        """The screen and element whose pixels show how this element looks: itself, unless it is predicted."""
        if element.origin is None:
            return self, element
        source = self.sources[element.origin.screen]
        return source, source.by_id[element.origin.element]


def per_screen[Derived](derive: Callable[[Screen], Derived]) -> Callable[[Screen], Derived]:
    """Keeps the result with its screen, for just as long as that lives. It must not refer to the screen."""
    name = f"{derive.__module__}.{derive.__name__}"

    @wraps(derive)
    def kept(screen: Screen) -> Derived:
        if name not in (known := vars(screen)):
            known[name] = derive(screen)
        value: Derived = known[name]
        return value

    return kept


def _is_turned(window: Box, width: int, height: int) -> bool:
    overflows = window.right > width or window.bottom > height
    return overflows and 0.8 * height <= window.right <= height and 0.8 * width <= window.bottom <= width
