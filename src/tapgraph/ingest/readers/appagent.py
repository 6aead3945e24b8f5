"""AppAgent's demos (`record.txt`) and task runs (`log_*.txt`)."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tapgraph.actions import Click, LongPress, Stop, Swipe, Type, Wait
from tapgraph.files import read_text
from tapgraph.ingest.readers.appagent_marks import grid_point, marked_point
from tapgraph.ingest.readers.episodes import Frame, Planned, add_run, decoded, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable, lines_of
from tapgraph.ingest.readers.gestures import InTree, Point, finger_vector
from tapgraph.ingest.recording import Capture, Recording
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

NAME = "appagent"
PARTS = ("xml", "raw_screenshots", "labeled_screenshots")
_DEMO = "record.txt"
_LOG = re.compile(r"log_.*task_.*\.txt")
_NUMBERED = re.compile(r"(.*)_(\d{1,6})\.(?:png|jpg|xml)")
_CALL = re.compile(r"\W*(tap|long_press|swipe|text|grid)\((.*)\)[^)]*", re.DOTALL)
_TASK = re.compile(r"task you need to complete is to (.{0,2000}?)\. Your past actions", re.DOTALL)
_TAPS: dict[str, type[Click | LongPress]] = {"tap": Click, "long_press": LongPress}
_SWIPE_UNITS = {"short": 1, "medium": 2, "long": 3}


class _Turn(msgspec.Struct):
    step: int
    response: str | dict[str, Any]
    prompt: str = ""


def holds(folder: Folder) -> bool:
    return (_DEMO in folder.files and "xml" in folder.folders) or any(map(_LOG.fullmatch, folder.files))


def read(folder: Folder) -> Iterator[Recording]:
    if _DEMO in folder.files:
        yield _demo(folder)
    for name in sorted(filter(_LOG.fullmatch, folder.files)):
        yield _task_run(folder, name)


def _frames(folders: list[Folder], log: str, ending: str = "") -> tuple[str, dict[int, Frame]]:
    """The name that the run's files start with, which holds its start time, and a frame for each number."""
    matches = (_NUMBERED.fullmatch(name) for folder in folders for name in sorted(folder.files))
    stems = {int(match[2]): match for match in matches if match and (not ending or ending.endswith(match[1]))}
    frames = {}
    for number, match in stems.items():
        stem = f"{match[1]}_{match[2]}"
        capture = Capture(folders[0].image(stem), folders[-1].optional(f"{stem}.xml"))
        frames[number] = Frame(number, f"{log}:{number}", capture if capture != Capture() else None)
    return min((match[1] for match in stems.values()), default=""), frames


def _demo(folder: Folder) -> Recording:
    recording, log, instruction = Recording(), folder.name_of(_DEMO), ""
    name, frames = _frames([folder.below(part) for part in ("raw_screenshots", "xml") if part in folder.folders], log)
    with skipping(recording, log):
        for number, line in enumerate(filter(str.strip, read_text(folder.file(_DEMO)).split("\n")), 1):
            with skipping(recording, f"{log}:{number}"):
                frames[number].action = _demo_action(line.strip(), _capture(frames, number))
    if "task_desc.txt" in folder.files:
        with skipping(recording, folder.name_of("task_desc.txt")):
            instruction = read_text(folder.file("task_desc.txt")).strip()
    add_run(recording, NAME, name, frames.values(), instruction=instruction)
    return recording


def _demo_action(line: str, capture: Capture) -> Planned:
    if line == "stop":
        return Stop()
    written, _, uid = line.rpartition(":::")
    name, arguments = _call(written)
    mark, _, value = arguments.partition(":sep:")
    at = marked_point(capture.hierarchy, _number(mark), uid)
    if name == "text":
        return InTree(Type(_typed(value), *at))
    return _at_mark(name, at, [value, "medium"], capture)


def _task_run(folder: Folder, log: str) -> Recording:
    recording, instruction = Recording(), ""
    name, frames = _frames([folder], folder.name_of(log), log.removesuffix(".txt"))
    with skipping(recording, folder.name_of(log)):
        for line_number, line in lines_of(folder.file(log)):
            with skipping(recording, f"{folder.name_of(log)}:{line_number}"):
                turn = decoded(line, _Turn)
                if task := _TASK.search(turn.prompt[-20_000:]):
                    instruction = instruction or task[1]
                capture, reply = _capture(frames, turn.step), _reply(turn)
                frames[turn.step].action = _task_action(_field("Action", reply), capture)
                frames[turn.step].note = _field("Thought", reply)
    add_run(recording, NAME, name, frames.values(), instruction=instruction)
    return recording


def _reply(turn: _Turn) -> str:
    """Early versions log the API's whole response."""
    match turn.response:
        case str(text) | {"choices": [{"message": {"content": str(text)}}, *_]}:
            return text
    raise Unreadable("action cannot be read", "the response has no text")


def _field(name: str, reply: str) -> str:
    return found[1].strip() if (found := re.search(rf"{name}: (.*)", reply)) else ""


def _task_action(written: str, capture: Capture) -> Planned:
    if "FINISH" in written:
        return Stop()
    name, arguments = _call(written)
    if name == "text":
        return Type(_typed(arguments))
    if name == "grid":  # nothing is done on the phone
        return Wait()
    values = [value.strip(" \"'") for value in arguments.split(",")]
    if name in _TAPS and len(values) == 2:
        return _TAPS[name](*grid_point(_size(capture), _number(values[0]), values[1]))
    if name == "swipe" and len(values) == 4:
        start, end = (grid_point(_size(capture), _number(cell), part) for cell, part in (values[:2], values[2:]))
        return Swipe(*start, *end)
    return _at_mark(name, marked_point(capture.hierarchy, _number(values[0])), values[1:], capture)


def _at_mark(name: str, at: Point, values: list[str], capture: Capture) -> Planned:
    if name in _TAPS:
        return InTree(_TAPS[name](*at))
    direction, distance = [*values, "", ""][:2]
    (x, y), (dx, dy) = at, finger_vector(direction)
    unit = Screen.load(hierarchy=capture.hierarchy).width // 10 * _SWIPE_UNITS.get(distance, 1)
    return InTree(Swipe(x, y, x + dx * unit, y + 2 * dy * unit))


def _capture(frames: dict[int, Frame], number: int) -> Capture:
    if number in frames and (capture := frames[number].capture):
        return capture
    raise Unreadable("file is missing", "the step has no screenshot and no XML dump")


def _call(written: str) -> tuple[str, str]:
    if call := _CALL.fullmatch(written):
        return call[1], call[2]
    raise Unreadable("action cannot be read", "it is not tap, long_press, swipe or text")


def _number(text: str) -> int:
    if not re.fullmatch(r"\d{1,6}", text.strip()):
        raise Unreadable("action cannot be read", "it names no mark")
    return int(text)


def _typed(quoted: str) -> str:
    """AppAgent drops apostrophes before it types."""
    return quoted.strip()[1:-1].replace("'", "")


def _size(capture: Capture) -> tuple[int, int]:
    if capture.screenshot is None:
        raise Unreadable("file is missing", "a grid cell means nothing without the screenshot")
    return Screenshot.load(capture.screenshot).size
