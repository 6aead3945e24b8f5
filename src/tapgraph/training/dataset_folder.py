"""A dataset on disk: `train.jsonl`, `held_out.jsonl`, `images/`, and `dataset.json`, which says what they hold."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal, get_args

from tapgraph.errors import InputError, did_you_mean
from tapgraph.files import StrPath, make_private_directory, read_bytes
from tapgraph.limits import MAX_LINE_BYTES
from tapgraph.training.examples import FORMATS, Example, Format, Picture, from_row, to_row
from tapgraph.training.trajectory import Origin, store_image

Part = Literal["train", "held_out"]
PARTS: tuple[Part, ...] = get_args(Part)
_MANIFEST = "dataset.json"
_ROLE_TAGS = {"role_tag": "role", "content_tag": "content"} | {f"{r}_tag": r for r in ("user", "assistant", "system")}


@dataclass
class Contents:
    folder: str
    format: Format
    train: int = 0
    held_out: int = 0
    sources: Counter[str] = field(default_factory=Counter)  # of the training rows
    frames: Counter[str] = field(default_factory=Counter)  # the current frame of each of those, by origin
    left_out: Counter[str] = field(default_factory=Counter)  # steps, by reason


class DatasetFolder:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).parent if Path(folder).name in ("train.jsonl", _MANIFEST) else Path(folder)
        if not (self.folder / "train.jsonl").is_file():
            raise InputError(f"{folder} has no train.jsonl; give the --out folder of `tapgraph dataset`")

    def examples(self, part: Part) -> Iterator[Example]:
        if not (path := self.folder / f"{part}.jsonl").exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
                try:
                    if text := line.decode("utf-8-sig").strip():
                        yield from_row(json.loads(text))
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                    raise InputError(f"{path}, line {number}: {_problem(error)}; mend or delete that line") from None

    def image(self, picture: Picture) -> bytes:
        return read_bytes(self.folder / picture.file)


def _problem(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8 text"
    if isinstance(error, KeyError):
        return f"it lacks the field {error}"
    is_ours = type(error) is ValueError and str(error).startswith("it")
    return str(error) if is_ours else "it is not a row as `tapgraph dataset` writes them"


class DatasetWriter:
    """Comes from `writing_dataset`."""

    def __init__(self, staging: Path, contents: Contents, files: ExitStack) -> None:
        self.contents, self._staging, self._closing = contents, staging, files
        self._files: dict[Part, IO[bytes]] = {}
        self._used: set[str] = set()
        self._seen: set[tuple[Part, bytes]] = set()

    def picture(self, data: bytes, origin: Origin) -> Picture:
        return Picture(store_image(self._staging, data), origin)

    def add(self, example: Example, part: Part) -> None:
        if (key := (part, fingerprint(example))) in self._seen:
            self.leave_out("a repeat")
            return
        self._seen.add(key)
        self._used.update(picture.file for picture in example.pictures)
        if part not in self._files:
            self._files[part] = self._closing.enter_context((self._staging / f"{part}.jsonl").open("wb"))
        row = to_row(example, self.contents.format, Path(self.contents.folder))
        self._files[part].write(json.dumps(row).encode() + b"\n")
        setattr(self.contents, part, getattr(self.contents, part) + 1)
        if part == "train":
            self.contents.sources[example.source] += 1
            self.contents.frames.update(picture.origin for picture in example.pictures[-1:])

    def leave_out(self, reason: str, steps: int = 1) -> None:
        if steps:
            self.contents.left_out[reason] += steps

    def finish(self) -> None:
        contents = self.contents
        if not contents.train:
            why = ", ".join(f"{count:,} for {reason}" for reason, count in contents.left_out.most_common())
            if contents.held_out:
                raise InputError("every step is held out; give more of them, --hold-out 0, or --split all")
            raise InputError(f"no step is fit to train on{f' (left out: {why})' * bool(why)}; give other data")
        for path in list(self._staging.glob("images/*/*")):
            if path.relative_to(self._staging).as_posix() not in self._used:
                path.unlink()
        if contents.format == "llamafactory":
            entry = {"formatting": "sharegpt", "columns": {"messages": "messages", "images": "images"}}
            info = {part: {"file_name": f"{part}.jsonl", **entry, "tags": _ROLE_TAGS} for part in self._files}
            (self._staging / "dataset_info.json").write_text(json.dumps(info, indent=2))
        (self._staging / _MANIFEST).write_text(json.dumps(vars(contents) | {"folder": "."}, indent=2))


def fingerprint(example: Example) -> bytes:
    return hashlib.sha256(json.dumps(example.chat).encode()).digest()[:16]


def new_folder(out: StrPath) -> Path:
    """Nothing that a user has is written over."""
    folder = Path(out)
    try:
        make_private_directory(folder)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}; give another folder") from None
    if any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{out} is not empty; give a new folder, or empty that one")
    return folder


@contextmanager
def writing_dataset(out: StrPath, format: Format) -> Iterator[DatasetWriter]:
    """The files appear only once all are whole."""
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}{did_you_mean(format, FORMATS)}; use one of {', '.join(FORMATS)}")
    folder = new_folder(out)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
        with ExitStack() as files:
            yield (writer := DatasetWriter(Path(staging), Contents(str(out), format), files))
        writer.finish()
        for path in sorted(Path(staging).iterdir()):  # train.jsonl, which readers look for, comes last
            path.replace(folder / path.name)
