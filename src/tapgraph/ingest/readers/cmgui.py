"""CMGUI: an episode a line, with all the screenshots in one folder."""

from collections.abc import Iterator

import msgspec

from tapgraph.actions import Action, Click, Key, LongPress, Stop, Swipe, Type, Wait
from tapgraph.ingest.readers.episodes import Frame, Steps, add_run, decoded, each_line, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.readers.gestures import point, scaled
from tapgraph.ingest.recording import Capture, Recording

NAME = "cmgui"
_PLAIN: dict[str, Action] = {"KEY_BACK": Key("back"), "KEY_HOME": Key("home"), "WAIT": Wait(), "STOP": Stop()}


class _Episode(msgspec.Struct):
    episode_id: str | int
    step_data: Steps
    app: str = ""
    instruction: str = ""
    split: str = ""


class _Step(msgspec.Struct):
    step_id: int
    screenshot: str
    action: str
    screenshot_width: int | None = None
    screenshot_height: int | None = None
    type_text: str | None = None
    touch_coord: tuple[float, ...] = (-1, -1)
    lift_coord: tuple[float, ...] = (-1, -1)


def matches(name: str, head: bytes) -> bool:
    return name.endswith(".jsonl") and b'"step_data"' in head


def read(folder: Folder, name: str) -> Iterator[Recording]:
    return each_line(folder, name, _episode)


def _episode(folder: Folder, where: str, line: bytes) -> Recording:
    episode, recording, frames = decoded(line, _Episode), Recording(), []
    for index, raw in enumerate(episode.step_data):
        with skipping(recording, f"{where}:{index}"):
            step = decoded(raw, _Step)
            frames.append(frame := Frame(step.step_id, f"{where}:{index}"))
            frame.capture = Capture(folder.file_under("screenshot", step.screenshot), app=episode.app)
            frame.action = scaled(_action(step), step.screenshot_width or 0, step.screenshot_height or 0)
    about = {"app": episode.app, "instruction": episode.instruction, "split": episode.split}
    add_run(recording, NAME, (episode.split, str(episode.episode_id)), frames, **about)
    return recording


def _action(step: _Step) -> Action:
    touch = point(step.touch_coord)
    match step.action.upper():
        case "CLICK":
            return Click(*touch)
        case "LONG_PRESS":
            return LongPress(*touch)
        case "SWIPE":
            return Swipe(*touch, *point(step.lift_coord))
        case "TYPE":
            return Type(step.type_text or "", *(touch if min(touch) >= 0 else ()))
        case name if name in _PLAIN:
            return _PLAIN[name]
    raise Unreadable("action cannot be read", "unknown action")
