"""A request as JSON gives it: a screen, and perhaps an action."""

import json
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tapgraph.actions import Action, parse_action
from tapgraph.api.stepping import Stepping
from tapgraph.errors import InputError, did_you_mean
from tapgraph.screen.coordinates import convert_to_pixels, parse_unit
from tapgraph.screen.screen import Screen

_TEXT_FIELDS = ("screenshot", "hierarchy", "screen", "app", "coordinates")
_FIELDS = (*_TEXT_FIELDS, "action")
_HIERARCHY_SUFFIXES = (".xml", ".json", ".uix")
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")
FILE_SUFFIXES = _HIERARCHY_SUFFIXES + _IMAGE_SUFFIXES


@dataclass(frozen=True)
class Request:
    screenshot: str = ""  # a file; or else a stored screen's id, or a page's name or id
    hierarchy: str = ""
    app: str = ""
    action: Any = None
    coordinates: str = "pixels"
    folder: Path = Path()  # relative paths are looked for here, then in the working folder

    @classmethod
    def from_json(cls, line: str, defaults: Request) -> Request:
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the line is not valid JSON ({getattr(error, 'msg', 'nested too deep')})") from None
        if not isinstance(value, dict):
            raise InputError('a request is a JSON object, such as {"screenshot": "a.png", "action": "click 5 9"}')
        fields = {name.strip().lower(): field for name, field in value.items() if field is not None}
        for name, field in fields.items():
            if name in _TEXT_FIELDS and not isinstance(field, str):
                raise InputError(f"{name!r} must be a string")
            # Other fields are the caller's own, but a misspelt one of ours would change the answer unseen.
            if name not in _FIELDS and get_close_matches(name, _FIELDS, n=1, cutoff=0.85):
                raise InputError(f"unknown field {name!r}{did_you_mean(name, _FIELDS)}")
        return cls(
            fields.get("screenshot") or fields.get("screen", ""),
            fields.get("hierarchy", ""),
            fields.get("app", defaults.app),
            fields.get("action", defaults.action),
            fields.get("coordinates", defaults.coordinates),
            defaults.folder,
        )

    def load_screen(self, graph: Stepping) -> Screen:
        first, hierarchy = self._path(self.screenshot), self._path(self.hierarchy)
        if first and not hierarchy:
            suffix = first.suffix.lower()
            if suffix in _HIERARCHY_SUFFIXES:
                return Screen.load(None, first, app=self.app)
            if suffix not in _IMAGE_SUFFIXES and not _is_file(first):
                return graph.screen(self.screenshot, app=self.app)
        return Screen.load(first, hierarchy, app=self.app)

    def reads(self, file: Path) -> bool:
        given = (self._path(self.screenshot), self._path(self.hierarchy))
        return _is_file(file) and any(path and _is_file(path) and path.samefile(file) for path in given)

    def action_on(self, screen: Screen) -> Action:
        if self.action is None:
            raise InputError("no action was given; give one such as 'click 540 1200'")
        return in_pixels(self.action, screen, self.coordinates)

    def _path(self, name: str) -> Path | None:
        if not name:
            return None
        places = [Path(base, spelling) for spelling in (name, name.replace("\\", "/")) for base in (self.folder, "")]
        return next(filter(_is_file, places), Path(name))


def in_pixels(given: Any, screen: Screen, coordinates: str) -> Action:
    return convert_to_pixels(parse_action(given), screen, parse_unit(coordinates))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long to be a file's
        return False
