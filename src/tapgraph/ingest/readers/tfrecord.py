"""TFRecord files and the protobuf wire format, which is all that reading a tf.train.Example takes."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tapgraph.ingest.readers.archive import check_unpacked_size
from tapgraph.ingest.readers.folder import Unreadable
from tapgraph.limits import MAX_RECORD_BYTES

_GZIP = b"\x1f\x8b"
_HEADER, _CHECKSUM = 12, 4
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MAX_FIELDS = 3_000_000  # in one record; an episode of a hundred full screens has a third of that


def unpacked_head(head: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj(wbits=31).decompress(head, len(head)) if head.startswith(_GZIP) else head
    return b""


def records_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            packed, unpacked = path.stat().st_size, 0
            while header := file.read(_HEADER):
                size = int.from_bytes(header[:8], "little")
                if size > MAX_RECORD_BYTES:
                    raise Unreadable("file is too large", f"a record is over {MAX_RECORD_BYTES // 2**20} MB")
                check_unpacked_size(unpacked := unpacked + size + _HEADER + _CHECKSUM, packed)
                record = file.read(size)
                if not record or len(file.read(_CHECKSUM)) < _CHECKSUM:
                    raise EOFError
                yield record
    except OSError, EOFError, zlib.error:
        raise Unreadable("TFRecord is damaged or cut off", "download it again") from None


class Message:
    """A protobuf message's fields by number. An absent field has protobuf's default value."""

    def __init__(self, data: bytes | memoryview, budget: list[int] | None = None) -> None:
        self._budget = budget or [_MAX_FIELDS]  # shared with the messages inside this one
        self._numbers: dict[int, list[int]] = defaultdict(list)
        self._blobs: dict[int, list[memoryview]] = defaultdict(list)
        view, at = memoryview(data), 0
        while at < len(view):
            tag, at = self._varint(view, at)
            field, kind = divmod(tag, 8)
            if kind in _FIXED_SIZES:
                at += _FIXED_SIZES[kind]
                continue
            value, at = self._varint(view, at)
            if kind == _VARINT:
                self._numbers[field].append(value)
            elif kind == _SIZED and 0 <= value <= len(view) - at:
                self._blobs[field].append(view[at : (at := at + value)])
            else:
                raise Unreadable("TFRecord is damaged or cut off")

    def _varint(self, view: memoryview, at: int) -> tuple[int, int]:
        self._budget[0] -= 1
        if self._budget[0] < 0:
            raise Unreadable("file is too large", f"a record has over {_MAX_FIELDS:,} values")
        value = 0
        for place, byte in enumerate(view[at : at + 10]):
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return (value + 2**63) % 2**64 - 2**63, at + place + 1
        raise Unreadable("TFRecord is damaged or cut off")

    def blobs(self, field: int) -> list[memoryview]:
        return self._blobs.get(field, [])

    def numbers(self, field: int) -> list[int]:
        """Packed or not."""
        values = list(self._numbers.get(field, ()))
        for packed in self.blobs(field):
            at = 0
            while at < len(packed):
                value, at = self._varint(packed, at)
                values.append(value)
        return values

    def number(self, field: int) -> int:
        return self._numbers.get(field, [0])[-1]

    def texts(self, field: int) -> list[str]:
        return [str(blob, "utf-8", "replace") for blob in self.blobs(field)]

    def text(self, field: int) -> str:
        return "".join(self.texts(field)[-1:])

    def messages(self, field: int) -> Iterator[Message]:
        return (Message(blob, self._budget) for blob in self.blobs(field))

    def message(self, field: int) -> Message:
        return next(self.messages(field), None) or Message(b"")
