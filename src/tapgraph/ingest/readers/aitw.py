"""AITZ, CAGUI and AndroidLens: an episode a file, with the action codes of Android in the Wild."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tapgraph.actions import Action, Key, LongPress, Stop, Type, Wait
from tapgraph.ingest.readers.episodes import Frame, add_run, decoded, skipping, steps_in
from tapgraph.ingest.readers.folder import Folder, Unreadable, base_name
from tapgraph.ingest.readers.gestures import FINE, Point, point, scaled, tap_or_swipe
from tapgraph.ingest.recording import Capture, Recording

_LONG_PRESS, _TYPE, _TOUCH = 0, 3, 4
_PLAIN: dict[int, Action] = {
    1: Wait(), 5: Key("back"), 6: Key("home"), 7: Key("enter"), 10: Stop("success"), 11: Stop("failure"),
}  # fmt: skip
_SPLITS = ("train", "val", "valid", "validation", "test")


class _Step(msgspec.Struct):
    episode_id: str | int
    step_id: int
    # AndroidLens lists every valid action, and the first is taken as the one done.
    result_action_type: int | list[int]
    result_action_text: str | list[str | None] | None = None
    result_touch_yx: str | list[Any] = ""
    result_lift_yx: str | list[Any] = ""
    instruction: str = ""
    image_path: str = ""
    image_full_path: str = ""
    app: str | list[str] = ""
    coat_action_desc: str | None = None
    low_instruction: str | None = None


@dataclass(frozen=True)
class Reader:
    NAME: str
    mark: bytes = b""  # a key that only this data set has

    def matches(self, name: str, head: bytes) -> bool:
        return name.endswith(".json") and b'"result_action_type"' in head and self.mark in head

    def read(self, folder: Folder, name: str) -> Iterator[Recording]:
        recording, frames, first = Recording(), [], None
        for index, raw in enumerate(steps_in(folder, name)):
            with skipping(recording, where := f"{folder.name_of(name)}:{index}"):
                step = decoded(raw, _Step)
                first = first or step
                frames.append(
                    frame := Frame(step.step_id, where, note=step.coat_action_desc or step.low_instruction or "")
                )
                frame.capture = Capture(_image(folder, name, step), app=_app(step))
                frame.action = scaled(_action(step))
        if first:
            about = {"app": _app(first), "instruction": first.instruction, "split": _split(folder, first)}
            add_run(recording, self.NAME, str(first.episode_id), frames, **about)
        yield recording


READERS = (Reader("aitz", b'"coat_'), Reader("androidlens", b'"low_instruction"'), Reader("cagui"))


def _image(folder: Folder, name: str, step: _Step) -> Path:
    """The paths in the files are from other roots, but each image lies beside its episode."""
    written = base_name(step.image_path)
    stems = (written.rpartition(".")[0], f"{name.rpartition('.')[0]}_{step.step_id}")
    return folder.optional(written) or folder.image(*stems) or folder.file(written)


def _app(step: _Step) -> str:
    """A task across several apps does not say which screen is whose."""
    return step.app if isinstance(step.app, str) else step.app[0] if len(step.app) == 1 else ""


def _split(folder: Folder, step: _Step) -> str:
    """From SPLIT/SUBSET/EPISODE/."""
    names = [*step.image_full_path.split("/")[-4:-3], *folder.path.parts[-3:-2]]
    return next((name for name in names if name in _SPLITS), "")


def _first(value: Any) -> Any:
    return (value[0] if value else None) if isinstance(value, list) else value


def _action(step: _Step) -> Action:
    code = _first(step.result_action_type)
    if code == _TOUCH:
        return tap_or_swipe(_point(step.result_touch_yx), _point(step.result_lift_yx))
    if code == _LONG_PRESS:
        return LongPress(*_point(step.result_touch_yx))
    if code == _TYPE:
        text = _first(step.result_action_text) or ""
        if "<GPT_GENERATE>" in text:
            raise Unreadable("typed text was not recorded")
        return Type(text)
    if code not in _PLAIN:
        raise Unreadable("action cannot be read", f"unknown code {code}")
    return _PLAIN[code]


def _point(value: str | list[Any]) -> Point:
    """A pair, a pair inside a string, or a list of either."""
    pair = value[0] if isinstance(_first(value), str | list) and isinstance(value, list) else value
    return point(
        decoded(pair if isinstance(pair, str) else msgspec.json.encode(pair), list[float]), unit=FINE, y_first=True
    )
