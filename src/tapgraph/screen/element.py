"""The boxes that a screen is made of."""

from typing import Literal, NamedTuple

import msgspec

from tapgraph.screen.look import Look

Role = Literal[
    "group", "list", "text", "image", "button", "input", "checkbox", "switch", "radio", "tab", "slider", "progress",
    "select", "web", "canvas",
]  # fmt: skip
NO_PARENT = -1
PASSWORD_MASK = "••••••••"


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def holds(self, x: int, y: int) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def moved(self, dx: int, dy: int) -> Box:
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def scaled(self, x_factor: float, y_factor: float) -> Box:
        left, top, right, bottom = self
        return Box(round(left * x_factor), round(top * y_factor), round(right * x_factor), round(bottom * y_factor))

    def within(self, other: Box) -> Box:
        """The part of this box inside the other. Its area is 0 if they do not meet."""
        left, top, right, bottom = self
        return Box(max(left, other.left), max(top, other.top), min(right, other.right), min(bottom, other.bottom))


class Origin(NamedTuple):
    """The observed element whose pixels a predicted element is drawn with."""

    screen: str
    element: int


class Element(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A box with a role, and perhaps text or an image. Its id stays the same through edits."""

    id: int
    parent: int
    role: Role
    box: Box
    text: str = ""
    description: str = ""
    resource_id: str = ""
    widget: str = ""  # the toolkit's class name, such as android.widget.Button
    clickable: bool = False
    long_clickable: bool = False
    scrollable: bool = False
    editable: bool = False
    checkable: bool = False
    checked: bool = False
    selected: bool = False
    focused: bool = False
    enabled: bool = True
    password: bool = False
    origin: Origin | None = None
    look: Look | None = None  # set where no screenshot can tell, as for a page that a model wrote
    picture: str = ""  # describes a new picture that replaces the recorded pixels of this image slot

    @property
    def tappable(self) -> bool:
        return self.clickable or self.long_clickable or self.checkable or self.editable

    @property
    def interactive(self) -> bool:
        return self.tappable or self.scrollable

    @property
    def clips(self) -> bool:
        """Whether what it holds can move out of sight."""
        return self.scrollable or self.role == "list"

    @property
    def short_id(self) -> str:
        """The resource id without its package."""
        return self.resource_id.rpartition("/")[2]
