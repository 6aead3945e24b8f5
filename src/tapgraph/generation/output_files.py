"""Writes results where a person asks, without costing them a file or leaving an old answer beside a new one."""

import zlib
from collections.abc import Mapping
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.files import write_atomically

_PICTURE = "screen.png"
_TEXTS = ("level1.html", "level2.html", "caption.json")
# People call their own screenshots screen.png too, so ours carry a text chunk, straight after the PNG's header.
_HEADER_BYTES = 33
_NOTE = b"tEXtSoftware\0tapgraph"
_SIGNATURE = (len(_NOTE) - 4).to_bytes(4) + _NOTE + zlib.crc32(_NOTE).to_bytes(4)


def write_output(path: Path, data: bytes) -> None:
    """A link is written through, and a pipe or a device into. Neither is replaced."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            write_atomically(path.resolve(), data)
    except FileExistsError, NotADirectoryError:
        raise InputError(f"cannot write {path}: a file stands where its folder would be; name another place") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name another place") from None


def save_page(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    picture = folder / _PICTURE
    if _PICTURE in files and picture.is_file() and not _is_ours(picture):
        raise InputError(f"{picture} is not a picture that tapgraph drew, and would be lost; name another folder")
    for name, data in files.items():
        signed = data[:_HEADER_BYTES] + _SIGNATURE + data[_HEADER_BYTES:] if name == _PICTURE else data
        write_output(folder / name, signed)
    discard_page(folder, keep=tuple(files))
    return [folder / name for name in files]


def discard_page(folder: Path, keep: tuple[str, ...] = ()) -> None:
    """Removes what an earlier `save_page` wrote, which would pass for the newest answer."""
    if not (folder / _TEXTS[0]).is_file():
        return
    for name in {_PICTURE, *_TEXTS}.difference(keep):
        if (file := folder / name).is_file() and (name != _PICTURE or _is_ours(file)):
            file.unlink()


def _is_ours(picture: Path) -> bool:
    with picture.open("rb") as file:
        return file.read(_HEADER_BYTES + len(_SIGNATURE)).endswith(_SIGNATURE)
