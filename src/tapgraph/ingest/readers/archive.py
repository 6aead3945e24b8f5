"""Unpacks a zip, within limits and nowhere but into its own folder."""

import io
import shutil
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.ingest.readers.folder import Unreadable
from tapgraph.ingest.recording import Skip
from tapgraph.limits import MAX_FOLDER_DEPTH, MAX_PACKING_RATIO, MAX_UNPACKED_BYTES, MAX_ZIP_INDEX_BYTES

_ANY_RATIO_BYTES = 64 * 2**20  # small files may pack as tightly as they like
_UTF8_NAME = 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)


class _SmallReads(io.FileIO):
    """zipfile reads the index in one piece, and makes an object of every entry before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_ZIP_INDEX_BYTES:
            raise Unreadable("too large to unpack", "the zip has too many entries; unpack it yourself")
        return super().read(size)


def check_unpacked_size(unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_UNPACKED_BYTES, max(MAX_PACKING_RATIO * packed, _ANY_RATIO_BYTES)):
        limits = f"{MAX_UNPACKED_BYTES // 2**30} GB and {MAX_PACKING_RATIO} times its own size"
        raise Unreadable("too large to unpack", f"the limits are {limits}; if you trust it, unpack it yourself")


def check_room(folder: Path, needed: int) -> None:
    if needed > shutil.disk_usage(folder).free:
        raise Unreadable("too large to unpack", f"{folder} needs {needed // 2**20 + 1} MB free; make room")


def unpack(archive: Path, label: str, to: Path) -> list[Skip]:
    """Returns the entries that were left out."""
    skips = []
    try:
        with _SmallReads(archive) as file, zipfile.ZipFile(file) as packed:
            entries = [entry for entry in packed.infolist() if not entry.filename.endswith(("/", "\\"))]
            size = sum(entry.file_size for entry in entries)
            check_unpacked_size(size, archive.stat().st_size)
            check_room(to, size)
            for entry in entries:
                try:
                    _extract(packed, entry, to)
                except Unreadable as error:
                    skips.append(Skip(f"{label}/{_name(entry)!r:.200}", error.reason, error.detail))
    except InputError:
        raise
    except _DAMAGE:
        raise Unreadable("zip is damaged or cut off", "copy it again") from None
    return skips


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:  # macOS and Info-ZIP write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _extract(packed: zipfile.ZipFile, entry: zipfile.ZipInfo, to: Path) -> None:
    name = _name(entry)
    parts = name.split("/")
    if not parts[0] or parts[0].endswith(":") or ".." in parts or len(parts) > MAX_FOLDER_DEPTH:
        raise Unreadable("file is outside the recording's folder")
    target = to.joinpath(*parts)
    if not target.is_relative_to(to):  # a drive letter further along, on Windows
        raise Unreadable("file is outside the recording's folder")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # An entry that is refused stays as an empty file, so that the steps on either side are not joined.
        with target.open("wb") as copy:
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise Unreadable("file is outside the recording's folder", "it is a link")
            # Python's other decompressors cannot be stopped at the stated size.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                raise Unreadable("zip entry cannot be unpacked", "it is encrypted or not deflated; unpack it yourself")
            with packed.open(entry) as source:
                shutil.copyfileobj(source, copy)
    except InputError:
        raise
    except _DAMAGE as error:
        with suppress(OSError, ValueError):
            target.write_bytes(b"")
        raise Unreadable("zip entry cannot be unpacked", getattr(error, "strerror", "") or "it is damaged") from None
