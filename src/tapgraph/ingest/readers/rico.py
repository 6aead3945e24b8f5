"""Rico's interaction traces: `gestures.json` beside `screenshots/` and `view_hierarchies/`."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from tapgraph.actions import Action, Click, Key, LongPress
from tapgraph.files import read_bytes
from tapgraph.ingest.readers.episodes import Frame, Planned, add_run, decoded, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.readers.gestures import FINE, Scaled, point, tap_or_swipe
from tapgraph.ingest.recording import Capture, Recording
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen

NAME = "rico"
PARTS = ("screenshots", "view_hierarchies")
_GESTURES = "gestures.json"
_HELD_POINTS = 10  # Rico keeps no times, and a finger that wobbles in a tap leaves a few points

_NAVIGATION_KEYS = {"back": Box(100, 2392, 520, 2560), "home": Box(520, 2392, 920, 2560)}  # on 1440 by 2560


@dataclass(frozen=True, slots=True)
class _Touch(Scaled):
    """Rico records a press of Back or Home as a tap on the system's bar, which no hierarchy describes."""

    def __call__(self, screen: Screen) -> Action:
        action = Scaled.__call__(self, screen)
        if not isinstance(action, Click) or screen.width > screen.height:
            return action
        if any(element.tappable and element.box.holds(action.x, action.y) for element in screen.elements):
            return action
        x, y = action.x * 1440 // screen.width, action.y * 2560 // screen.height
        return next((Key(key) for key, box in _NAVIGATION_KEYS.items() if box.holds(x, y)), action)


def holds(folder: Folder) -> bool:
    return _GESTURES in folder.files and not folder.folders.isdisjoint(PARTS)


def read(folder: Folder) -> Iterator[Recording]:
    recording, frames = Recording(), []
    gestures = decoded(read_bytes(folder.file(_GESTURES)), dict[str, msgspec.Raw])
    names = sorted(filter(str.isdecimal, gestures), key=lambda name: (len(name), name))
    app = folder.path.parent.name if folder.path.name.startswith("trace_") and "." in folder.path.parent.name else ""
    for number, name in enumerate(names):
        frames.append(frame := Frame(number, f"{folder.name_of(_GESTURES)}:{name}"))
        with skipping(recording, frame.file):
            frame.capture = _capture(folder, name, app)
            frame.action = _action(decoded(gestures[name], list[list[float]]))
    add_run(recording, NAME, (names[:1], [frame.action for frame in frames[:1]]), frames, app=app)
    yield recording


def _capture(folder: Folder, name: str, app: str) -> Capture:
    screenshots, hierarchies = (folder.below(part) if part in folder.folders else None for part in PARTS)
    screenshot = screenshots.image(name) if screenshots else None
    hierarchy = hierarchies.optional(f"{name}.json") if hierarchies else None
    if hierarchy and screenshot and hierarchy.stat().st_size <= len(b"null\r\n"):  # a capture that failed
        hierarchy = None
    if not screenshot and not hierarchy:
        raise Unreadable("file is missing", "the gesture has no screenshot and no hierarchy")
    return Capture(screenshot, hierarchy, app)


def _action(points: list[list[float]]) -> Planned | None:
    if not points:
        return None
    action = tap_or_swipe(point(points[0], unit=FINE), point(points[-1], unit=FINE))
    held = isinstance(action, Click) and len(points) >= _HELD_POINTS
    return _Touch(LongPress(*action.points[0]) if held else action)
