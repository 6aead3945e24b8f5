"""A screen that can be drawn, and the prediction of one step."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from tapgraph.errors import InputError, ReplyError
from tapgraph.files import StrPath
from tapgraph.generation.output_files import save_page
from tapgraph.generation.painting import unpainted
from tapgraph.graph.schema import CaptionNode
from tapgraph.query.locate import Location
from tapgraph.query.retrieve import Reference
from tapgraph.query.verdicts import Check, Target, Verdict
from tapgraph.render.renderer import Rendered, Renderer
from tapgraph.screen.edits import Edit
from tapgraph.screen.element import Box, Element
from tapgraph.screen.html import level1_html, level2_html
from tapgraph.screen.screen import Screen

if TYPE_CHECKING:
    from tapgraph.models.client import Usage
    from tapgraph.screen.written.sanitise import SafePage


@dataclass(frozen=True)
class Compiled:
    """A screen as HTML and as a picture. Each is made when it is first asked for."""

    screen: Screen
    renderer: Renderer = field(repr=False)
    page: SafePage | None = field(default=None, repr=False)  # Level 2 as a model wrote it, sanitised
    caption: CaptionNode | None = field(default=None, repr=False)  # if a model compiled it from a screenshot

    @cached_property
    def level1(self) -> str:
        return level1_html(self.screen)

    @cached_property
    def level2(self) -> str:
        if self.page:
            from tapgraph.screen.written.sanitise import with_pictures

            return with_pictures(
                self.page.html, {k: v for k, v in self.screen.paintings.items() if k in self.page.pictures}
            )
        return level2_html(self.screen)

    @cached_property
    def _rendered(self) -> Rendered:
        self.renderer.start()
        return self.renderer.render(self.level2, self.screen.width, self.screen.height)

    @property
    def png(self) -> bytes:
        return self._rendered.png

    @property
    def boxes(self) -> dict[int, Box]:
        """Where Chromium drew each element, by id."""
        return self._rendered.boxes

    def described(self) -> dict[str, Any] | None:
        return asdict(self.caption) | {"pictures": json.loads(self.caption.pictures or "[]")} if self.caption else None

    def save(self, folder: StrPath, *, render: bool = True) -> list[Path]:
        """Writes level1.html, level2.html, any caption.json and, unless `render` is off, screen.png."""
        picture = {"screen.png": self.png} if render else {}  # first, so that Chromium starts while Level 2 is made
        files = {"level1.html": self.level1.encode(), "level2.html": self.level2.encode()}
        if words := self.described():
            del words["html"]
            files["caption.json"] = json.dumps(words, indent=2, ensure_ascii=False).encode()
        return save_page(Path(folder), files | picture)


@dataclass(frozen=True)
class Prediction:
    """The verdict on an action and, unless it was refused or a model failed at it, the next screen."""

    check: Check
    next: Compiled | None = field(default=None, repr=False)
    reference: Reference | None = field(default=None, repr=False)
    edits: list[Edit] = field(default_factory=list, repr=False)
    # The rest is for a step that a model was asked to write.
    writer: str = "rules"  # or the model's name
    description: str = ""  # of the next screen, by the model
    location: Location | None = field(default=None, repr=False)  # where its screen was located
    usage: Usage | None = None
    failure: str = ""  # why there is no next screen, after a second attempt

    @property
    def verdict(self) -> Verdict:
        return self.check.verdict

    @property
    def reason(self) -> str:
        return self.check.reason

    @property
    def target(self) -> Target | None:
        """The one of the action's targets that the next screen shows."""
        return next((target for target in self.check.targets if target.cluster == self.page), None)

    @property
    def page(self) -> str | None:
        """The cluster that the next screen shows. A model that explores may reach one that the graph lacks."""
        if self.location:
            return self.location.cluster
        return self.reference.target.cluster if self.reference and self.next else None

    @property
    def placeholders(self) -> list[Element]:
        """The image slots whose new picture nothing painted."""
        return unpainted(self.screen) if self.screen else []

    @property
    def screen(self) -> Screen | None:
        return self.next.screen if self.next else None

    def save(self, folder: StrPath, *, render: bool = True) -> list[Path]:
        if self.failure:
            raise ReplyError(f"there is no next screen to save: {self.failure}")
        if self.next is None:
            raise InputError(f"there is no next screen to save: the action is {self.verdict} ({self.reason})")
        return self.next.save(folder, render=render)

    def to_dict(self) -> dict[str, Any]:
        return self.check.to_dict() | {
            "target": self.target.to_dict() if self.target else None,
            "reference": self.reference.screen.id if self.reference else None,
            "edits": [edit.model_dump(exclude_none=True) for edit in self.edits],
            "writer": self.writer,
            "description": self.description or None,
            "usage": self.usage._asdict() if self.usage else None,
            "failure": self.failure or None,
            "placeholders": [{"id": e.id, "picture": e.picture, "box": e.box} for e in self.placeholders],
            "elements": describe_elements(self.screen) if self.screen else None,
        }


def describe_elements(screen: Screen) -> list[dict[str, Any]]:
    return [
        {
            "id": element.id,
            "parent": element.parent,
            "role": element.role,
            "text": element.text,
            "description": element.description,
            "picture": element.picture,
            "resource_id": element.resource_id,
            "interactive": element.interactive,
            "checked": element.checked if element.checkable else None,
            "selected": element.selected,
            "focused": element.focused,
            "enabled": element.enabled,
            "password": element.password,
            "box": element.box.within(screen.box),
        }
        for element in screen.elements
    ]
