"""OpenMobile: rollout folders of mobile_use calls, and exploration files of (before, action, after)."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import msgspec

from tapgraph.actions import Action, Answer, Click, Key, LongPress, Open, Stop, Swipe, Type, Wait
from tapgraph.files import read_bytes
from tapgraph.ingest.readers.episodes import Frame, Planned, Steps, add_run, decoded, run_key, skipping, steps_in
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.readers.gestures import WHOLE_SCREEN, Scaled, point, scaled, scroll_to_show
from tapgraph.ingest.recording import Capture, RecordedRun, RecordedStep, Recording, Unplaced
from tapgraph.models.tool_calls import parse_tool_call
from tapgraph.screen.element import Box
from tapgraph.screen.hierarchy.tree import Coordinate
from tapgraph.screen.screen import Screen

NAME = "openmobile"
_ROLLOUTS = ("result.json", "results.json")
_GRID = 1000
_DESCRIPTION = re.compile(r"^Action: (.*)", re.MULTILINE)


class _Rollout(msgspec.Struct):
    trajectory: Steps
    goal: str = ""


class _Turn(msgspec.Struct):
    response: str
    step: int | None = None


class _Arguments(msgspec.Struct):
    action: str
    coordinate: list[float] = []
    coordinate2: list[float] = []
    text: str = ""
    button: str = ""
    status: str = "success"


class _ToolCall(msgspec.Struct):
    arguments: _Arguments


class _Bounds(msgspec.Struct):
    x_min: Coordinate
    y_min: Coordinate
    x_max: Coordinate
    y_max: Coordinate


class _Triple(msgspec.Struct):
    task_id: str
    step_id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    screen_before: str
    screen_after: str
    action_type: str
    app: str = ""
    bbox: _Bounds | None = None


@dataclass(frozen=True, slots=True)
class _CenterScroll(Unplaced):
    """The harness executes only a swipe's dominant direction in pixels, from the screen's center to its edge."""

    is_normalized: bool

    def __call__(self, screen: Screen) -> Action:
        swipe = Scaled(self.action, _GRID, _GRID)(screen) if self.is_normalized else self.action
        (x, y), (x2, y2) = swipe.points
        center = _GRID // 2
        end = (_GRID if x2 > x else 0, center) if abs(x2 - x) > abs(y2 - y) else (center, _GRID if y2 > y else 0)
        return Scaled(Swipe(center, center, *end), _GRID, _GRID)(screen)


def matches(name: str, head: bytes) -> bool:
    if name in _ROLLOUTS:
        return b'"trajectory"' in head and b'"response"' in head
    return name.endswith(".json") and b'"screen_before"' in head and b'"task_id"' in head


def read(folder: Folder, name: str) -> Iterator[Recording]:
    yield _rollout(folder, name) if name.lower() in _ROLLOUTS else _exploration(folder, name)


def _rollout(folder: Folder, name: str) -> Recording:
    rollout, recording, frames = decoded(read_bytes(folder.file(name)), _Rollout), Recording(), []
    for index, raw in enumerate(rollout.trajectory):
        with skipping(recording, where := f"{folder.name_of(name)}:{index}"):
            turn = decoded(raw, _Turn)
            described = _DESCRIPTION.search(turn.response)
            note = described[1].partition("<tool_call>")[0].strip() if described else ""
            frames.append(frame := Frame(index if turn.step is None else turn.step, where, note=note))
            frame.capture = Capture(folder.file(f"screenshot_step{frame.number}.png"))
            frame.action = _called(_parse_arguments(turn.response))
    actions = [(frame, frame.action) for frame in frames if isinstance(frame.action, Action)]
    # Some policies answer in pixels, which shows only as a value past the grid.
    is_normalized = all(max(at) <= _GRID for _, action in actions for at in action.points)
    for frame, action in actions:
        if isinstance(action, Swipe):
            frame.action = _CenterScroll(action, is_normalized)
        elif is_normalized:
            frame.action = scaled(action, _GRID, _GRID)
    start = [(action.gesture, action.points) for _, action in actions[:1]]  # a rollout has no id
    add_run(recording, NAME, start, frames, instruction=rollout.goal)
    return recording


def _parse_arguments(response: str) -> _Arguments:
    try:
        call = parse_tool_call(response.rpartition("</think>")[2].partition("<tool_call>")[2])
    except ValueError:
        raise Unreadable("action cannot be read", "the response has no well-formed tool call") from None
    return decoded(json.dumps(call).encode(), _ToolCall).arguments


def _called(call: _Arguments) -> Action:
    match call.action:
        case "click" | "left_click":
            return Click(*point(call.coordinate))
        case "long_press":
            return LongPress(*point(call.coordinate))
        case "swipe":
            return Swipe(*point(call.coordinate), *point(call.coordinate2))
        case "type":
            return Type(call.text)
        case "system_button" if (button := call.button or call.text).lower() != "menu":
            return Key(button)
        case "wait" | "key" | "system_button":  # the harness has no key events and no menu button, and waits instead
            return Wait()
        case "open" | "open_app":
            return Open(call.text)
        case "answer":
            return Answer(call.text)
        case "terminate":
            return Stop("success" if call.status == "success" else "failure")
    raise Unreadable("action cannot be read", "unknown mobile_use action")


def _exploration(folder: Folder, name: str) -> Recording:
    recording, walks = Recording(), defaultdict[str, dict[int, RecordedStep]](dict)
    for index, raw in enumerate(steps_in(folder, name)):
        with skipping(recording, where := f"{folder.name_of(name)}:{index}"):
            triple = decoded(raw, _Triple)
            before, after = (
                Capture(folder.file_under("screenshots", image), app=triple.app)
                for image in (triple.screen_before, triple.screen_after)
            )
            walks[triple.task_id][triple.step_id] = RecordedStep(
                triple.step_id, before, _explored(triple), after, where
            )
    for task_id, by_number in walks.items():
        steps = [by_number[number] for number in sorted(by_number)]
        recording.runs.append(RecordedRun(run_key(NAME, task_id), NAME, steps, steps[0].before.app))
    return recording


def _explored(triple: _Triple) -> Planned:
    kind, _, value = triple.action_type.partition(" ")
    box = Box(*msgspec.structs.astuple(triple.bbox)) if triple.bbox else None
    if kind == "SCROLL":
        return scroll_to_show(value, box) if box else scaled(scroll_to_show(value, WHOLE_SCREEN))
    if kind == "TYPE":
        return Type(re.sub(r"\\(.)", r"\1", value[1:-1]), *(box.centre if box else ()))
    if kind == "PRESS_BACK":
        return Key("back")
    if box and kind in ("CLICK", "LONG_PRESS"):
        return Click(*box.centre) if kind == "CLICK" else LongPress(*box.centre)
    raise Unreadable("action cannot be read", "it is unknown, or a tap with no box")
