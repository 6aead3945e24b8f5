"""AgentNet and AgentNetBench: desktop episodes whose actions are pyautogui code. The code is parsed, never run."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from tapgraph.actions import Action, parse_action
from tapgraph.errors import InputError
from tapgraph.files import read_bytes
from tapgraph.ingest.readers.episodes import Frame, Steps, add_run, decoded, each_line, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.readers.gestures import FINE, WHOLE_SCREEN, Point, point, scaled
from tapgraph.ingest.recording import Capture, Recording
from tapgraph.limits import MAX_TYPED_CHARACTERS

NAME = "agentnet"
_AT_POINT = {
    "leftclick": "click", "doubleclick": "double_click", "tripleclick": "triple_click",
    "rightclick": "right_click", "middleclick": "middle_click", "moveto": "hover",
}  # fmt: skip
_CLICKS = {
    ("left", 1): "click", ("left", 2): "double_click", ("left", 3): "triple_click",
    ("right", 1): "right_click", ("middle", 1): "middle_click",
}  # fmt: skip


class _Episode(msgspec.Struct):
    task_id: str | int
    instruction: str = ""
    traj: Steps = []
    user_task_description: str = ""  # this and the next are the benchmark's
    steps: Steps = []


class _Value(msgspec.Struct):
    code: str
    action: str | None = None  # an annotator's description


class _Step(msgspec.Struct):
    image: str
    index: int | None = None
    value: _Value | None = None
    step_num: int | None = None
    action: str = ""


class _Call(NamedTuple):
    name: str
    values: list[Any]
    named: dict[str | None, Any]

    def get(self, place: int, name: str, default: Any = None) -> Any:
        return self.values[place] if place < len(self.values) else self.named.get(name, default)

    def point(self, place: int = 0) -> Point | None:
        x, y = self.get(place, "x"), self.get(place + 1, "y")
        return None if x is None and y is None else point((float(x), float(y)), unit=FINE)


def matches(name: str, head: bytes) -> bool:
    if name.endswith(".jsonl"):
        return b'"traj"' in head and b'"task_id"' in head
    return name.endswith(".json") and b'"user_task_description"' in head and b'"steps"' in head


def read(folder: Folder, name: str) -> Iterator[Recording]:
    if name.lower().endswith(".json"):
        yield _episode(folder, folder.name_of(name), read_bytes(folder.file(name)))
    else:
        yield from each_line(folder, name, _episode)


def _episode(folder: Folder, where: str, data: bytes) -> Recording:
    episode, recording, frames = decoded(data, _Episode), Recording(), []
    for index, raw in enumerate(episode.traj or episode.steps):
        with skipping(recording, f"{where}:{index}"):
            step = decoded(raw, _Step)
            number = next(number for number in (step.index, step.step_num, index) if number is not None)
            value = step.value or _Value(step.action)
            frames.append(frame := Frame(number, f"{where}:{index}", note=value.action or ""))
            frame.capture = Capture(folder.file_under("images", step.image))
            frame.action = scaled(action_in(value.code))
    instruction = episode.instruction or episode.user_task_description
    add_run(recording, NAME, str(episode.task_id), frames, instruction=instruction)
    return recording


def action_in(code: str) -> Action:
    """The one action that a step's calls add up to, with its points in `FINE` units."""
    try:
        calls, pointer = _calls(code), None
        while len(calls) > 1 and calls[0].name == "moveto":
            pointer = calls.pop(0).point()
        if len(calls) == 1:
            return parse_action(_fields(calls[0], pointer))
    except InputError, SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError:
        pass  # their messages quote the code, which may type a password
    raise Unreadable("action cannot be read", "it is not one pyautogui action with plain values")


def _calls(code: str) -> list[_Call]:
    if len(code) > 2 * MAX_TYPED_CHARACTERS:
        raise ValueError
    with warnings.catch_warnings(action="ignore"):  # of a backslash in a typed path
        statements = ast.parse(code.strip()).body
    calls = []
    for statement in statements:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("pyautogui" | "computer"), name), values, keywords)):
                named = {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
                calls.append(_Call(name.replace("_", "").lower(), [*map(ast.literal_eval, values)], named))
            case ast.Import():
                pass
            case _:
                raise ValueError
    return calls


def _fields(call: _Call, pointer: Point | None) -> dict[str, Any]:
    match call.name:
        case "click":
            button = call.get(4, "button", "left")
            button = {"primary": "left", "secondary": "right"}.get(button, button)
            return {"type": _CLICKS.get((button, call.get(2, "clicks", 1)))} | _xy(call.point() or pointer)
        case name if name in _AT_POINT:
            return {"type": _AT_POINT[name]} | _xy(call.point() or pointer)
        case "dragto":
            return {"type": "drag"} | _xy(pointer) | _xy(call.point(), "2")
        case "scroll" | "vscroll" | "hscroll":
            turns = call.get(0, "clicks")
            wheel = {"dx": turns} if call.name == "hscroll" else {"dy": -turns}
            return {"type": "scroll"} | _xy(call.point(1) or pointer or WHOLE_SCREEN.centre) | wheel
        case "write" | "typewrite":
            return {"type": "type", "text": call.get(0, "message")}
        case "press" | "hotkey":
            keys = call.values if len(call.values) > 1 else call.get(0, "keys")
            keys = [keys] if isinstance(keys, str) else keys
            # A chord is one action, but a row of presses is not.
            is_one = call.name == "hotkey" or (len(keys) == 1 and call.named.get("presses", 1) == 1)
            return {"type": "key", "key": "+".join(keys) if is_one else None}
        case "terminate":
            return {"type": "stop", "status": "success" if call.get(0, "status") == "success" else "failure"}
        case "wait" | "sleep":
            return {"type": "wait"}
    raise ValueError


def _xy(at: Point | None, suffix: str = "") -> dict[str, int]:
    return {f"x{suffix}": at[0], f"y{suffix}": at[1]} if at else {}
