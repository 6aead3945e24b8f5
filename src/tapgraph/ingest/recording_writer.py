"""Writes a directory in tapgraph's own format, and removes secrets from what it has written."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tapgraph.actions import parse_action
from tapgraph.errors import InputError
from tapgraph.file_lock import acquire_exclusive_lock
from tapgraph.files import make_private_directory, read_bytes, write_atomically
from tapgraph.ingest.recording import STEPS_FILE
from tapgraph.ingest.secrets import OCR_SCREEN_COUNT
from tapgraph.screen.redaction import (
    is_distinctive,
    mask_action,
    mask_prose,
    mask_text,
    redact_hierarchy,
    redact_screen,
)
from tapgraph.screen.screen import Screen

Line = dict[str, Any]

_SCREENS_DIRECTORY = "screens"
_FILE_KEYS = ("screenshot", "hierarchy")
_IMAGE_SUFFIXES = {b"\xff\xd8": ".jpg", b"RI": ".webp", b"BM": ".bmp"}


class RecordingWriter:
    """Call its methods inside `lock()`: tests that run in parallel may share a directory."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._steps_path = directory, directory / STEPS_FILE
        with self._translate_errors():
            make_private_directory(directory)

    @contextmanager
    def lock(self) -> Iterator[None]:
        with self._translate_errors(), (self._directory / ".lock").open("a") as file:
            acquire_exclusive_lock(file)
            yield

    def write_files(self, image: bytes | None, tree: bytes | None) -> Line:
        """Stores each file under its content's hash, and returns the keys of a line that name them."""
        names = {}
        if image:
            names["screenshot"] = self._write_file(image, _IMAGE_SUFFIXES.get(image[:2], ".png"))
        if tree:
            names["hierarchy"] = self._write_file(tree, ".json" if tree.startswith(b"{") else ".xml")
        return names

    def append_lines(self, lines: list[Line]) -> None:
        """Returns once the lines are on disk."""
        data = b"".join(map(_encode_line, lines))
        with self._steps_path.open("a+b") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # an earlier writer was killed in mid-line
                    data = b"\n" + data
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def redact_run(self, run: str, secrets: Collection[str]) -> None:
        """Removes `secrets` from the lines and the files of `run`, and of each run that has a distinctive one."""
        if not self._steps_path.exists():
            return
        original = self._steps_path.read_bytes()
        raw_lines = original.splitlines(keepends=True)
        distinctive = frozenset(filter(is_distinctive, secrets))
        needles = [json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace") for text in (run, *distinctive)]
        runs = {line.get("run") for raw in raw_lines if any(n in raw for n in needles) and (line := _decode_line(raw))}
        renamed: dict[str, str] = {}
        for name in filter(None, runs):
            prefix = _encode_line({"run": name})[:-2]
            indexes = [index for index, raw in enumerate(raw_lines) if raw.startswith(prefix) and _decode_line(raw)]
            lines = [_decode_line(raw_lines[index]) for index in indexes]
            redacted = self._redact_lines(lines, secrets if name == run else distinctive, renamed)
            for index, line in zip(indexes, redacted, strict=True):
                raw_lines[index] = _encode_line(line)
        data = b"".join(raw_lines)
        for old, new in renamed.items():  # other runs may name the same files
            data = data.replace(f'"{old}"'.encode(), f'"{new}"'.encode())
        if data != original:
            write_atomically(self._steps_path, data)
        for old in renamed:
            (self._directory / old).unlink(missing_ok=True)

    def _redact_lines(self, lines: list[Line], secrets: Collection[str], renamed: dict[str, str]) -> Iterator[Line]:
        """Yields each line with its texts masked, and adds the files that it replaces to `renamed`."""
        ocr_count, checked = 0, set[tuple[object, ...]]()
        for line in lines:
            names = [renamed.get(name := str(line.get(key, "")), name) for key in _FILE_KEYS]
            if any(names) and (key := (*names, bool(ocr_count))) not in checked:
                checked.add(key)
                self._redact_files(names, secrets, renamed, run_ocr=bool(ocr_count))
            masked = mask_line(line, secrets)
            ocr_count = OCR_SCREEN_COUNT if masked.get("action") != line.get("action") else max(ocr_count - 1, 0)
            yield masked

    def _redact_files(
        self, names: list[str], secrets: Collection[str], renamed: dict[str, str], *, run_ocr: bool
    ) -> None:
        paths = [self._directory / name if name else None for name in names]
        if any(path and path.parent != self._directory / _SCREENS_DIRECTORY for path in paths):
            return  # a line that no recorder wrote names a file that is not ours to replace
        with suppress(InputError):  # a file that was deleted or damaged since
            image, tree = (read_bytes(path) if path else None for path in paths)
            redacted = redact_files(Screen.load(image, tree), image, tree, secrets, run_ocr=run_ocr)
            for old, new in zip(filter(None, names), self.write_files(*redacted).values(), strict=True):
                if new != old:
                    renamed.update({earlier: new for earlier, later in renamed.items() if later == old} | {old: new})

    def _write_file(self, data: bytes, suffix: str) -> str:
        name = f"{_SCREENS_DIRECTORY}/{hashlib.sha256(data).hexdigest()[:20]}{suffix}"
        if not (self._directory / name).exists():
            write_atomically(self._directory / name, data)
        return name

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write to {self._directory}: {error.strerror}; choose another folder") from None


def redact_files(
    screen: Screen, image: bytes | None, tree: bytes | None, secrets: Collection[str], *, run_ocr: bool
) -> tuple[bytes | None, bytes | None]:
    """Returns the `image` and the `tree` that `screen` was loaded from, without their secrets."""
    if image and not screen.screenshot:  # the device was rotating, so the hierarchy does not describe the image
        screen = Screen.load(image)
    screenshot = redact_screen(screen, secrets, run_ocr=run_ocr).screenshot if image else None
    return screenshot.data if screenshot else None, redact_hierarchy(tree, secrets) if tree else None


def mask_line(line: Line, secrets: Collection[str]) -> Line:
    """Returns `line` with `secrets` masked in its instruction, its note and its action."""
    masked = line | {key: mask_prose(line[key], secrets) for key in ("instruction", "note") if line.get(key)}
    if line.get("app"):
        masked["app"] = mask_text(line["app"], ())
    if line.get("action"):
        masked["action"] = mask_action(parse_action(line["action"]), secrets).to_dict()
    return masked


def _encode_line(line: Line) -> bytes:
    present = {key: value for key, value in line.items() if value}
    return json.dumps(present, ensure_ascii=False).encode(errors="replace") + b"\n"


def _decode_line(raw: bytes) -> Line:
    """Returns an empty line for one that was cut off."""
    with suppress(ValueError):
        if isinstance(line := json.loads(raw), dict):
            return line
    return {}
