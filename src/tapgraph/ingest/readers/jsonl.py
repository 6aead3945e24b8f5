"""tapgraph's own format: a screen and an action on each line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, lru_cache, partial
from typing import Any

from tapgraph.actions import Action, Answer, Stop, Type, parse_action
from tapgraph.errors import InputError
from tapgraph.files import convert_to_utf8
from tapgraph.ingest.readers.episodes import Frame, add_run, decoded, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable, folded, lines_of
from tapgraph.ingest.readers.units import ActionInUnit, resolve_ios_units
from tapgraph.ingest.recording import STEPS_FILE, Capture, Recording
from tapgraph.screen.coordinates import UNITS, parse_unit
from tapgraph.screen.element import PASSWORD_MASK

NAME = "tapgraph"
_VITAL = {"screenshot", "hierarchy", "action", "secret"}
_RECORDING_KEYS = {"run", "instruction", "split", "note", "secret", "origin"}  # no --batch request has these
_MAX_KEYS = 200
_MARK = re.compile(rb'"\s*(screenshot|hierarchy)\s*"\s*:', re.IGNORECASE)
_TRAJECTORY = b'"steps":[{"frame":'  # a trajectory's task has a `hierarchy` too


@dataclass
class _Run:
    frames: list[Frame] = field(default_factory=list)
    about: dict[str, str] = field(default_factory=dict)
    undeclared: list[Frame] = field(default_factory=list)  # those with a point, and no "coordinates"
    synthetic: bool = False  # one line that says so is enough
    lost: int = 0  # how many lines of the file were unreadable when this run last had one


def matches(name: str, head: bytes) -> bool:
    if not name.endswith((".jsonl", ".ndjson")):
        return False
    return bool(_MARK.search(head := convert_to_utf8(head))) and _TRAJECTORY not in head


def read(folder: Folder, name: str) -> Iterator[Recording]:
    recording, runs, secrets = Recording(), dict[str, _Run](), set[str]()
    current, lost, may_be_requests = "", 0, name.lower() != STEPS_FILE
    # Screens and actions recur, and one object for each saves time and memory.
    capture_of, parsed = cache(partial(_capture, folder)), cache(parse_action)
    with skipping(recording, folder.name_of(name)):
        for line_number, line in lines_of(folder.file(name)):
            where, fields = f"{folder.name_of(name)}:{line_number}", None
            with skipping(recording, where):
                fields = _fields(line)
            if fields is None:
                lost += 1
                continue
            current = folded(_text(fields, "run")) or current
            run = runs.setdefault(current, _Run(lost=lost))
            # An unreadable line may have been this run's, so it leaves a gap.
            number = (run.frames[-1].number + 1 if run.frames else 0) + lost - run.lost
            run.lost = lost
            run.synthetic |= _text(fields, "origin").lower() == "synthetic"
            for key in ("app", "instruction", "split"):
                run.about[key] = run.about.get(key) or _text(fields, key)
            run.frames.append(frame := Frame(number, where, note=_text(fields, "note")))
            with skipping(recording, where):
                files = _text(fields, "screenshot"), _text(fields, "hierarchy")
                frame.capture = capture_of(*files, _text(fields, "app") or run.about["app"])
            with skipping(recording, where):
                action = _action(fields, secrets, parsed)
                may_be_requests &= _is_request(fields, action)
                frame.action = action and _apply_unit(action, fields)
                if action and action.points and not isinstance(fields.get("coordinates"), str):
                    run.undeclared.append(frame)
    for run_name, run in runs.items():
        first = run.frames[0].action
        first = first.action if isinstance(first, ActionInUnit) else first
        start = (first.gesture, first.points) if isinstance(first, Action) else ()
        recording.skips += resolve_ios_units(run.undeclared)
        for frame in run.frames if run.synthetic else ():
            frame.capture = frame.capture and replace(frame.capture, synthetic=True)
        origin = ["synthetic"] * run.synthetic
        known_as, start_name = (run_name or name, start, *origin), (run_name or name, *origin)
        add_run(recording, NAME, known_as, run.frames, start_name=start_name, **run.about)
    recording.ambiguous_file = folder.name_of(name) if may_be_requests and recording.runs else ""
    recording.secrets = frozenset(secrets)
    yield recording


def _is_request(fields: dict[str, Any], action: Action | None) -> bool:
    """Whether the line could be a --batch request. A recording names its run, or ends with no action or with a stop."""
    return action is not None and not isinstance(action, Stop | Answer) and _RECORDING_KEYS.isdisjoint(fields)


def _apply_unit(action: Action, fields: dict[str, Any]) -> Action | ActionInUnit:
    """A "coordinates" that is not a text, such as a copy of the point, is the user's own key."""
    declared = fields.get("coordinates")
    if not isinstance(declared, str):
        if key := next((key for key in fields if key.startswith(("coord", "unit")) and fields[key] in UNITS[1:]), None):
            raise Unreadable("unexpected fields", f"unknown key {key[:40]!r} (did you mean 'coordinates'?)")
        return action
    try:
        unit = parse_unit(declared)
    except InputError as error:
        raise Unreadable("action cannot be read", str(error)) from None
    return ActionInUnit(action, unit) if action.points and unit != "pixels" else action


def _fields(line: bytes) -> dict[str, Any]:
    try:
        fields = {key.strip().lower(): value for key, value in decoded(line, dict[str, Any]).items()}
    except Unreadable as error:
        raise Unreadable(error.reason, f"{error.detail}; each line must be one JSON object") from None
    if len(fields) > _MAX_KEYS:
        raise Unreadable("unexpected fields", f"a line has at most {_MAX_KEYS} keys")
    _refuse_misspelt(frozenset(fields))
    return fields


@lru_cache(maxsize=64)
def _refuse_misspelt(keys: frozenset[str]) -> None:
    """Other keys are the user's own, but one of ours misspelt would lose a part of the step or leak its secret."""
    for key in sorted(_VITAL - keys):
        if close := get_close_matches(key, keys - _VITAL, n=1, cutoff=0.8):
            raise Unreadable("unexpected fields", f"unknown key {close[0]!r} (did you mean {key!r}?)")


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return "" if value is None else str(value).strip()


def _capture(folder: Folder, screenshot: str, hierarchy: str, app: str) -> Capture:
    if not screenshot and not hierarchy:
        raise Unreadable("line names no screen", "give a 'screenshot', a 'hierarchy' or both")
    if hierarchy.startswith(("<", "{")):
        raise Unreadable("unexpected fields", "'hierarchy' is the name of a file, not its content")
    return Capture(folder.file(screenshot) if screenshot else None, folder.file(hierarchy) if hierarchy else None, app)


def _action(fields: dict[str, Any], secrets: set[str], parsed: Callable[[str], Action]) -> Action | None:
    if not _text(fields, "action"):
        return None
    try:
        action = parsed(written) if isinstance(written := fields["action"], str) else parse_action(written)
    except InputError as error:
        raise Unreadable(
            "action cannot be read", "write it as 'type TEXT'" if fields.get("secret") else str(error)
        ) from None
    if isinstance(action, Type) and _text(fields, "secret").lower() not in ("", "false", "no", "0"):
        secrets.add(action.text)
        return Type(PASSWORD_MASK, action.x, action.y)
    return action
