"""What the files of tasks and trajectories share: a record a line, read with one clear message for a bad one."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import portalocker
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from tapgraph.actions import Action, parse_action
from tapgraph.errors import InputError
from tapgraph.files import make_private_directory
from tapgraph.limits import MAX_LINE_BYTES


def _action(value: Any) -> Action:
    try:
        return parse_action(value)
    except InputError as error:
        raise ValueError(str(error)) from None


StoredAction = Annotated[Action, PlainValidator(_action), PlainSerializer(Action.to_dict)]


class Record(BaseModel):
    """Never changed in place: use `model_copy(update=...)`."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


def read_records[Shape: Record](path: Path, shape: type[Shape], *, may_be_cut: bool = False) -> Iterator[Shape]:
    """With `may_be_cut`, half a last line, as a killed writer leaves it, is passed over."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    with file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
            where = f"{path}, line {number}"
            if len(line) > MAX_LINE_BYTES:
                raise InputError(f"{where} is longer than the limit of {MAX_LINE_BYTES // 2**20} MB")
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield shape.model_validate_json(text)
            except (UnicodeDecodeError, ValidationError) as error:
                if not may_be_cut or line.endswith(b"\n"):
                    raise InputError(f"{where}: {_problem(error)}") from None


def held_open(folder: Path, name: str) -> BinaryIO:
    """A file in the folder, to append to. Until it is closed, other runs are kept out."""
    try:
        make_private_directory(folder)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file = (folder / name).open("a+b")
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; give another folder") from None
    try:
        portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.LockException:
        file.close()
        raise InputError(f"another run is writing to {folder}; wait for it, or give another folder") from None
    return file


def end_last_line(file: BinaryIO) -> None:
    """Half a line is what a kill left. A whole one that lacks its line end is an editor's doing, and stays."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - 1))
    if file.read() in (b"", b"\n"):
        return
    file.seek(max(0, size - MAX_LINE_BYTES))
    tail = file.read().rpartition(b"\n")[2]
    try:
        json.loads(tail)
        file.write(b"\n")
    except ValueError:
        file.truncate(size - len(tail))
    file.flush()


def _problem(error: UnicodeDecodeError | ValidationError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8 text; save it as UTF-8"
    first = error.errors()[0]
    if first["type"] in ("json_invalid", "model_type"):
        return "it is not a JSON object; write one whole object on each line"
    field = ".".join(map(str, first["loc"]))[:60]
    return f"{f'{field}: ' * bool(field)}{first['msg'].removeprefix('Value error, ')}; correct that line"
