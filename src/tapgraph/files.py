"""Reading users' files and writing ours, with one clear message when that fails."""

import json
import os
import uuid
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.limits import MAX_FILE_BYTES

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TAPGRAPH_CACHE") or user_cache_path("tapgraph"))


def make_private_directory(path: Path) -> None:
    """Creates `path` with access for its owner alone. A directory that exists keeps the mode that its user chose."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def read_bytes(path: StrPath, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # A pipe reports no size, so it is read up to the limit.
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size or limit, limit) + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}; check the path") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return data


def convert_to_utf8(data: bytes) -> bytes:
    """Returns UTF-8 with no BOM. PowerShell, for one, redirects a command's output to a file as UTF-16."""
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else data.decode(encoding, errors="replace").encode()


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    try:
        return (data := read_bytes(path, limit)).decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the whole new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
