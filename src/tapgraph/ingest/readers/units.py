"""The units of the points in tapgraph's own format: those that a line declares, or else those of an iOS run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tapgraph.actions import Action
from tapgraph.errors import InputError
from tapgraph.files import convert_to_utf8, read_bytes
from tapgraph.ingest.readers.episodes import Frame
from tapgraph.ingest.recording import Capture, Skip, Unplaced
from tapgraph.screen.coordinates import Unit, convert_to_pixels, infer_unit, may_be_in_points
from tapgraph.screen.screen import Screen


@dataclass(frozen=True, slots=True)
class ActionInUnit(Unplaced):
    """An action whose points are not in pixels."""

    unit: Unit

    def __call__(self, screen: Screen) -> Action:
        return convert_to_pixels(self.action, screen, self.unit)


def resolve_ios_units(frames: Sequence[Frame]) -> Iterator[Skip]:
    """Sets the unit of the `frames` of one run that have a point and declare no unit, or else removes their actions.

    Appium takes an iOS tap in points and gives its screenshot in pixels, so a log may hold either.
    """
    if not frames or not _is_ios_capture(frames[0].capture):
        return
    steps = []
    for frame in frames:
        with suppress(InputError):  # a screen that cannot be read is reported when it is loaded
            if frame.capture and isinstance(frame.action, Action):
                steps.append((frame.action, Screen.load(frame.capture.screenshot, frame.capture.hierarchy)))
                if not may_be_in_points(*steps[-1]):
                    return
    unit = infer_unit(steps) if steps else "pixels"
    for frame in frames:
        if unit is None:
            frame.action = None
            yield Skip(frame.file, "coordinates are ambiguous", 'on iOS, add "coordinates": "points" or "pixels"')
        elif unit != "pixels" and isinstance(frame.action, Action):
            frame.action = ActionInUnit(frame.action, unit)


def _is_ios_capture(capture: Capture | None) -> bool:
    with suppress(InputError):
        if capture and capture.screenshot and capture.hierarchy:
            return b"<XCUIElementType" in convert_to_utf8(read_bytes(capture.hierarchy))
    return False
