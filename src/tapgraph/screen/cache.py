"""What was worked out from a screenshot, kept on disk by its digest. A cache that cannot be used is no error.

A screenshot may show a secret that is not yet known to be one. So each entry is encrypted with a key that comes from
the screenshot's content, and tells nothing to someone who lacks that screenshot.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tapgraph.files import cache_folder
from tapgraph.screen.screenshot import Screenshot

Kind = Literal["ocr", "measured"]
_DIGEST = re.compile(r"[0-9a-f]{8,64}")
_NONCE_BYTES = 12
# Each kind's entries are spread over 256 folders, each pruned alone, so no write lists the whole cache.
MAX_FOLDER_BYTES = 2 * 2**20


def kept[Value](kind: Kind, screenshot: Screenshot, stamp: str, type_: type[Value], make: Callable[[], Value]) -> Value:
    """The value kept for this screenshot, or else a new one. `stamp` stands for all else that it depends on."""
    path = _path(kind, screenshot.digest)
    if path is None:
        return make()
    cipher = AESGCM(hashlib.sha256(b"tapgraph cache key" + screenshot.data).digest())
    with suppress(OSError, ValueError, InvalidTag, msgspec.DecodeError):
        entry = path.read_bytes()
        plaintext = cipher.decrypt(entry[:_NONCE_BYTES], entry[_NONCE_BYTES:], stamp.encode())
        return msgspec.msgpack.decode(plaintext, type=type_)
    made, nonce = make(), os.urandom(_NONCE_BYTES)
    with suppress(OSError):
        entry = nonce + cipher.encrypt(nonce, msgspec.msgpack.encode(made), stamp.encode())
        if len(entry) <= MAX_FOLDER_BYTES:
            _write(path, entry)
            _prune(path.parent)
    return made


def forget(digests: Iterable[str]) -> None:
    """Removes all that was kept of these screenshots."""
    for path in filter(None, (_path(kind, digest) for digest in digests for kind in get_args(Kind))):
        with suppress(OSError):
            path.unlink()


def _path(kind: Kind, digest: str) -> Path | None:
    return cache_folder() / kind / digest[:2] / digest if _DIGEST.fullmatch(digest) else None


def _write(path: Path, data: bytes) -> None:
    # Screens show private text, so only their owner may read it; mkstemp's files are private too.
    for folder in (path.parents[1], path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _prune(folder: Path) -> None:
    total = 0
    for status, path in sorted(((p.stat(), p) for p in folder.iterdir()), key=lambda pair: -pair[0].st_mtime_ns):
        total += max(status.st_size, 4096)  # a file takes at least a block
        if total > MAX_FOLDER_BYTES:
            path.unlink(missing_ok=True)
