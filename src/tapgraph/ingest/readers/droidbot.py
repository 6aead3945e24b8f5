"""DroidBot's output and its forks', from `events/` and `states/`. Its `utg.js` drops events, so it is not read."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec
from pydantic import ValidationError

from tapgraph.actions import Open
from tapgraph.errors import InputError
from tapgraph.files import read_bytes
from tapgraph.ingest.readers.droidbot_events import Event, action_of, package_in
from tapgraph.ingest.readers.droidtask import task_texts
from tapgraph.ingest.readers.episodes import decoded, run_key, skip_for
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.recording import Capture, RecordedRun, RecordedStep, Recording, Skip

NAME = "droidbot"
_STATE_FOLDERS = ("states", "all_states")  # the second is Kea's
PARTS = ("events", "views", *_STATE_FOLDERS)
_PAUSE_SECONDS = 120  # after a longer pause, a screen that has changed did not change by itself
_NO_VIEWS = re.compile(rb"\[\s*\]|null|$")


class _StateFile(msgspec.Struct, gc=False):
    state_str: str
    tag: str | int | None = None
    foreground_activity: str | None = None
    views: msgspec.Raw = msgspec.Raw(b"")


class _EventFile(msgspec.Struct, gc=False):
    event: Event
    start_state: str | None = None
    stop_state: str | None = None


class _State(NamedTuple):
    tag: str
    capture: Capture


class _Logged(NamedTuple):
    number: int
    name: str
    data: _EventFile

    @property
    def tag(self) -> str:
        return self.name.removeprefix("event_").removesuffix(".json")


def holds(folder: Folder) -> bool:
    parts = (part for part in ("events", *_STATE_FOLDERS) if part in folder.folders)
    return any(_names(folder.below(part), ("event_", "state_")) for part in parts)


def read(folder: Folder) -> Iterator[Recording]:
    recording = Recording()
    states, runs = _read_states(folder, recording), _read_events(folder, recording)
    instructions = task_texts(folder, recording, map(_visited, runs))
    tags = [run[0].tag for run in runs]
    for index, (run, until) in enumerate(zip(runs, [*tags[1:], "~"], strict=False)):
        if steps := _steps(folder, run, _captures(states, run, until), recording):
            first = run[0].data
            key = run_key(NAME, run[0].tag, first.start_state, first.event.event_type, package_in(first.event))
            app = next(filter(None, (package_in(logged.data.event) for logged in run)), "")
            recording.runs.append(RecordedRun(key, NAME, steps, app, instructions.get(index, "")))
    named = {id(capture) for run in recording.runs for step in run.steps for capture in (step.before, step.after)}
    recording.loose = [state.capture for alike in states.values() for state in alike if id(state.capture) not in named]
    events = (logged.data.event for run in runs for logged in run)
    recording.secrets = frozenset(e.text for e in events if e.text and e.view and e.view.takes_password)
    yield recording


def _visited(run: list[_Logged]) -> list[str | None]:
    """The states that a run acted on inside its app, and the one that it ended on."""
    return [*(logged.data.start_state for logged in run if not package_in(logged.data.event)), run[-1].data.stop_state]


def _names(folder: Folder, prefix: str | tuple[str, ...]) -> list[str]:
    """Links that lead outside are listed too: each is then refused in its place, which leaves a gap."""
    return [name for name in folder.files | folder.links_out if name.startswith(prefix) and name.endswith(".json")]


def _bytes(folder: Folder, name: str) -> bytes:
    return read_bytes(f"{folder.path}/{name}" if name in folder.files else folder.file(name))


def _read_states(folder: Folder, recording: Recording) -> dict[str, list[_State]]:
    """The usable captures of each state, by DroidBot's id, oldest first."""
    states = defaultdict(list)
    for part in (folder.below(name) for name in _STATE_FOLDERS if name in folder.folders):
        for name in sorted(_names(part, "state_")):
            try:
                state = decoded(_bytes(part, name), _StateFile)
                states[state.state_str].append(_State(str(state.tag).zfill(9), _capture(part, name, state)))
            except InputError as error:
                recording.skips.append(skip_for(part.name_of(name), error))
    for alike in states.values():
        alike.sort(key=lambda state: state.tag)
    return states


def _capture(folder: Folder, name: str, state: _StateFile) -> Capture:
    screenshot = folder.image(f"screen_{name.removeprefix('state_').removesuffix('.json')}")
    # LLMDroid numbers its states and names the images by their time. Kea's tags are numbers that lag its names.
    if screenshot is None and "_" in str(state.tag):
        screenshot = folder.image(f"screen_{state.tag}")
    app = (state.foreground_activity or "").partition("/")[0]
    views = bytes(memoryview(state.views)[:16])
    if views.startswith(b'"') and screenshot:  # LLMDroid keeps HTML with no bounds
        return Capture(screenshot, None, app)
    if views.startswith(b'"') or _NO_VIEWS.match(views):
        raise Unreadable("state has no views")
    return Capture(screenshot, folder.path / name, app)


def _read_events(folder: Folder, recording: Recording) -> list[list[_Logged]]:
    """The events that can be read, run by run."""
    runs: list[list[_Logged]] = []
    if "events" not in folder.folders:
        return runs
    events, start = folder.below("events"), 0
    for index, name in enumerate(sorted(_names(events, "event_"))):
        try:
            logged = _Logged(index - start, name, decoded(_bytes(events, name), _EventFile))
        except InputError as error:
            recording.skips.append(skip_for(events.name_of(name), error))
            continue
        event = logged.data.event
        resumed = bool(runs) and _changed_in_pause(runs[-1][-1], logged)
        # Older versions begin a run with HOME, and some forks with the launch.
        if not runs or event.event_type == "kill_app" or (resumed and (event.intent or event.name == "HOME")):
            start, logged = index, logged._replace(number=0)
            runs.append([])
        elif resumed:  # a gap stands for whatever was done meanwhile
            start, logged = start - 1, logged._replace(number=logged.number + 1)
        runs[-1].append(logged)
    return runs


def _changed_in_pause(previous: _Logged, logged: _Logged) -> bool:
    if logged.data.start_state != previous.data.stop_state:
        with suppress(ValueError, TypeError):
            pause = datetime.fromisoformat(logged.tag) - datetime.fromisoformat(previous.tag)
            return pause.total_seconds() > _PAUSE_SECONDS
    return False


def _captures(states: dict[str, list[_State]], run: list[_Logged], until: str) -> dict[str | None, Capture]:
    """Each run saves a state on its first visit. That capture is the one to use, and else the oldest."""
    since, captures = run[0].tag, dict[str | None, Capture]()
    for name in {name for logged in run for name in (logged.data.start_state, logged.data.stop_state)}:
        if name and (alike := states.get(name)):
            own = bisect_left(alike, since, key=lambda state: state.tag)
            captures[name] = alike[own if own < len(alike) and alike[own].tag < until else 0].capture
    return captures


def _steps(
    folder: Folder, run: list[_Logged], captures: dict[str | None, Capture], recording: Recording
) -> list[RecordedStep]:
    steps, last_seen = [], None
    for logged, following in zip(run, [*run[1:], None], strict=True):
        file = f"{folder.label}/events/{logged.name}"
        before, after = captures.get(logged.data.start_state), captures.get(logged.data.stop_state)
        if after is None and following and following.number == logged.number + 1:
            after = captures.get(following.data.start_state)
        try:
            action = action_of(logged.data.event)
        except (InputError, ValidationError) as error:
            recording.skips.append(skip_for(file, error))
        else:
            if before is None and isinstance(action, Open):  # a launch does the same from any screen
                before = last_seen
            if before and after:
                steps.append(RecordedStep(logged.number, before, action, after, file))
            else:
                recording.skips.append(Skip(file, "event names a state that was not saved"))
        last_seen = after
    return steps
