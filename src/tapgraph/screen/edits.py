"""Small typed changes to a screen's elements. The rules and a model write the same ones."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tapgraph.screen.element import Role

STATES = ("checked", "selected", "focused", "enabled")


class _Edit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class SetText(_Edit):
    op: Literal["text"] = "text"
    id: int
    text: str


class SetState(_Edit):
    """States that are left out stay as they are."""

    op: Literal["state"] = "state"
    id: int
    checked: bool | None = None
    selected: bool | None = None
    focused: bool | None = None
    enabled: bool | None = None


class FillImage(_Edit):
    """Gives an image slot a new picture, by description."""

    op: Literal["image"] = "image"
    id: int
    picture: str


class Add(_Edit):
    """Adds a copy of the element `like` and of all that it holds."""

    op: Literal["add"] = "add"
    like: int
    donor: int | None = None  # which other screen `like` is in; by default, the one being edited
    texts: list[str] = []  # they replace the copy's texts, in order
    parent: int | None = None  # by default, the parent of `like`
    index: int | None = None  # its place among the parent's children; by default, last
    at: tuple[int, int] | None = None  # its top left corner; by default it takes its place and siblings shift


class Remove(_Edit):
    """Removes an element and all that it holds. The rows after it close the gap."""

    op: Literal["remove"] = "remove"
    id: int


class Move(_Edit):
    """Gives an element a new box (left, top, right, bottom). What it holds moves with its top left corner."""

    op: Literal["move"] = "move"
    id: int
    box: tuple[int, int, int, int]


class Shift(_Edit):
    """Moves an element and all that it holds by a distance."""

    op: Literal["shift"] = "shift"
    id: int
    dx: int
    dy: int


class Create(_Edit):
    """Adds an element that is like none of the screen's. It is drawn plainly, and its role says what input it takes."""

    op: Literal["new"] = "new"
    parent: int
    role: Role
    box: tuple[int, int, int, int]
    text: str = ""  # of an image, the description of its picture
    name: str = ""  # its resource id; the app's package is put before a bare name
    clickable: bool = False


Edit = SetText | SetState | FillImage | Add | Remove | Move | Shift | Create
