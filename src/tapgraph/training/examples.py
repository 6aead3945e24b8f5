"""One chat to train on, and its row for each trainer. Only the last message, the reply, is trained on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from tapgraph.training.trajectory import Origin

Format = Literal["trl", "swift", "llamafactory"]
FORMATS: tuple[Format, ...] = get_args(Format)
Kind = Literal["policy", "describe", "edit"]  # the last two are the writer's turns
Source = Literal["recorded", "rollout", "synthetic"]
Row = dict[str, Any]
_TAG = "<image>"
_OUR_FILE = re.compile(r"images/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z]{3,4}$")


class Picture(NamedTuple):
    file: str  # within a dataset's folder
    origin: Origin


class Said(NamedTuple):
    role: str
    parts: tuple[str | Picture, ...]


@dataclass(frozen=True)
class Example:
    id: str
    kind: Kind
    source: Source
    group: str  # examples of one group are held out together
    chat: tuple[Said, ...]
    verified: bool = False  # a goal state shows that its episode did the task

    @property
    def pictures(self) -> list[Picture]:
        return [part for said in self.chat for part in said.parts if isinstance(part, Picture)]


def to_row(example: Example, format: Format, folder: Path) -> Row:
    """LLaMA-Factory looks for pictures beside the file. The others look in the working folder, so they get the path."""
    *asked, reply = example.chat
    if format == "trl":
        row: Row = {"prompt": blocks(asked), "completion": blocks([reply])}
    else:
        row = {"messages": [{"role": said.role, "content": _tagged(said)} for said in example.chat]}
        for number, message in enumerate(row["messages"] if format == "swift" else ()):
            if message["role"] == "assistant":
                message["loss"] = number == len(asked)
    base = Path() if format == "llamafactory" else folder.absolute()
    marks = {name: value for name, value in vars(example).items() if name != "chat"}
    files = [(base / picture.file).as_posix() for picture in example.pictures]
    return row | {"images": files, "frames": [picture.origin for picture in example.pictures]} | marks


def blocks(chat: Sequence[Said]) -> list[Row]:
    """As transformers' chat templates read it. The pictures go beside it, in order."""
    return [
        {
            "role": role,
            "content": [{"type": "text", "text": p} if isinstance(p, str) else {"type": "image"} for p in parts],
        }
        for role, parts in chat
    ]


def _tagged(said: Said) -> str:
    return "".join(part if isinstance(part, str) else _TAG for part in said.parts)


def from_row(row: Mapping[str, Any]) -> Example:
    """Reads any of the formats. Pictures are those of the row's own folder, wherever that has moved."""
    pictures = [_picture(file, origin) for file, origin in zip(row["images"], row["frames"], strict=True)]
    messages = row.get("messages") or [*row["prompt"], *row["completion"]]
    pieces = [_pieces(message["content"]) for message in messages]
    if sum(each.count(None) for each in pieces) != len(pictures):
        raise ValueError("its chat and its list of images do not agree")
    if len(messages) < 2 or messages[-1]["role"] != "assistant":
        raise ValueError("its chat does not end with the assistant's reply")
    if row["kind"] not in get_args(Kind) or row["source"] not in get_args(Source):
        raise ValueError("its kind or its source is unknown")
    left = iter(pictures)
    chat = tuple(
        Said(str(message["role"]), tuple(next(left) if piece is None else piece for piece in each))
        for message, each in zip(messages, pieces, strict=True)
    )
    return Example(str(row["id"]), row["kind"], row["source"], str(row["group"]), chat, bool(row["verified"]))


def _picture(file: str, origin: Origin) -> Picture:
    if not (found := _OUR_FILE.search(file.replace("\\", "/")[-80:])) or origin not in get_args(Origin):
        raise ValueError("it names a picture that is not one of the dataset's")
    return Picture(found[0], origin)


def _pieces(content: Any) -> list[str | None]:
    """None stands for a picture."""
    if isinstance(content, str):
        return [None if piece == _TAG else piece for piece in re.split(f"({_TAG})", content) if piece]
    return [None if block["type"] == "image" else str(block["text"]) for block in content]
