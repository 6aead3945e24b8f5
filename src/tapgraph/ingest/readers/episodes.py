"""What the readers share: decoding, skips, run keys, and joining a row of screens into steps."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, cast

import msgspec
from pydantic import ValidationError

from tapgraph.actions import Action
from tapgraph.errors import InputError
from tapgraph.files import convert_to_utf8, read_bytes
from tapgraph.ingest.readers.folder import Folder, Unreadable, lines_of
from tapgraph.ingest.recording import Capture, RecordedRun, RecordedStep, Recording, Skip, get_planned_action
from tapgraph.limits import MAX_EPISODE_STEPS, MAX_JSON_VALUES, MAX_SKIPS_A_FILE
from tapgraph.screen.screen import Screen

Planned = Action | Callable[[Screen], Action]
# Left undecoded, so that one bad step does not cost its episode.
Steps = Annotated[list[msgspec.Raw], msgspec.Meta(max_length=MAX_EPISODE_STEPS)]


@dataclass(slots=True)
class Frame:
    """A screen and what was done on it. Either is None if there was none, or if it could not be read."""

    number: int
    file: str
    capture: Capture | None = None
    action: Planned | None = None
    note: str = ""


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, strict=False)


def decoded[T](data: bytes | str | msgspec.Raw, shape: type[T]) -> T:
    if isinstance(data, bytes):
        data = convert_to_utf8(data)
        if len(data) > MAX_JSON_VALUES and data.count(b",") > MAX_JSON_VALUES:
            raise Unreadable("file is too large", f"it has over {MAX_JSON_VALUES:,} values; split it")
    try:
        return cast(T, _decoder(cast(Any, shape)).decode(data))
    except msgspec.ValidationError as error:
        raise Unreadable("unexpected fields", str(error)) from None
    except UnicodeError:
        raise Unreadable("not UTF-8 text", "save it as UTF-8") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable("empty, cut off or not JSON", str(error)) from None


def steps_in(folder: Folder, name: str) -> list[msgspec.Raw]:
    """The steps of a file that is one JSON list."""
    return decoded(read_bytes(folder.file(name)), Steps)


def skip_for(file: str, error: InputError | ValidationError) -> Skip:
    if isinstance(error, Unreadable):
        return Skip(file, error.reason, error.detail)
    if isinstance(error, ValidationError):  # its own message quotes the value
        return Skip(file, "action cannot be read", error.errors()[0]["msg"])
    return Skip(file, "file cannot be read", str(error))


class skipping:
    """Turns bad input into a skip, so that it costs only the part being read."""

    def __init__(self, recording: Recording, file: str) -> None:
        self._skips, self._file = recording.skips, file

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None or not isinstance(error, InputError | ValidationError):
            return False
        if len(self._skips) >= MAX_SKIPS_A_FILE:
            raise Unreadable("too much of it cannot be read", f"over {MAX_SKIPS_A_FILE:,} parts") from None
        self._skips.append(skip_for(self._file, error))
        return True


def each_line(folder: Folder, name: str, episode: Callable[[Folder, str, bytes], Recording]) -> Iterator[Recording]:
    """Reads a file that has an episode on each line."""
    failed = Recording()
    with skipping(failed, folder.name_of(name)):
        for number, line in lines_of(folder.file(name)):
            with skipping(failed, where := f"{folder.name_of(name)}:{number}"):
                yield episode(folder, where, line)
    yield failed


def run_key(source: str, *start: object) -> str:
    return hashlib.sha256(ascii((source, *start)).encode()).hexdigest()[:24]


def add_run(
    recording: Recording,
    source: str,
    name: object,
    frames: Iterable[Frame],
    *,
    app: str = "",
    instruction: str = "",
    split: str = "",
    start_name: object = None,
) -> None:
    """Joins frames into a run. A screen follows an action only if its number is the very next one.

    `start_name` stands for `name` in the start key, where `name` depends on an action.
    """
    ordered = sorted(frames, key=lambda frame: frame.number)
    steps: list[RecordedStep] = []
    for frame, following in pairwise([*ordered, None]):
        if frame is None or frame.capture is None or frame.action is None:
            continue
        if not 0 <= frame.number < 2**31:
            recording.skips.append(Skip(frame.file, "unexpected fields", "the step's number is out of range"))
        elif following is None or (following.capture and following.number == frame.number + 1):
            after = following.capture if following else None
            steps.append(RecordedStep(frame.number, frame.capture, frame.action, after, frame.file, frame.note))
        else:
            recording.skips.append(Skip(frame.file, "next screen is missing"))
    captures = dict.fromkeys(frame.capture for frame in ordered if frame.capture)
    named = {capture for step in steps for capture in (step.before, step.after)}
    recording.loose += (capture for capture in captures if capture not in named)
    if steps:
        first_screen = _first_pixels(next(iter(captures)))
        key, start_key = (run_key(source, each, first_screen) for each in (name, start_name or name))
        recording.runs.append(RecordedRun(key, source, steps, app, instruction, split, start_key=start_key))


def told_apart(run: RecordedRun, seen: dict[str, RecordedRun]) -> RecordedRun:
    """Two runs may start alike and have no id. The later is then also known by the step where they part."""
    while (earlier := seen.setdefault(run.key, run)) is not run:
        done = {step.number: _done(step) for step in earlier.steps}
        parting = next((step for step in run.steps if done.get(step.number) not in (None, _done(step))), None)
        if parting is None:  # a copy
            break
        key = run_key(run.key, parting.number, _done(parting))
        run = replace(run, key=key, start_key=run.start_key or run.key)
    return run


def _done(step: RecordedStep) -> str:
    return str(get_planned_action(step.action))


def _first_pixels(capture: Capture) -> str:
    """Ids repeat between data sets and splits, so a run is also known by its first screen."""
    with suppress(InputError):
        if capture.screenshot:
            return hashlib.sha256(read_bytes(capture.screenshot)).hexdigest()
        # The screen's id, not the file's digest: that would hash any password in it.
        return Screen.load(hierarchy=capture.hierarchy).id
    return ""
