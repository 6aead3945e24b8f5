"""A backup's file: a plain tar, written and read in one pass. Nothing in it is compressed, so nothing can inflate."""

import hashlib
import tarfile
from collections.abc import Iterator
from typing import BinaryIO

from tapgraph.errors import InputError
from tapgraph.limits import MAX_FILE_BYTES

_SEAL = "sha256"  # the last member: the digest of all before it, which shows a cut or a changed byte
_BLOCK = tarfile.BLOCKSIZE


class DamagedBackup(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the backup cannot be used: {cause}; give a whole file that 'tapgraph backup' wrote")


class ArchiveWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._hash = file, hashlib.sha256()

    def add(self, name: str, data: bytes) -> None:
        header = tarfile.TarInfo(name)
        header.size, header.mode = len(data), 0o600
        self._hash.update(name.encode() + hashlib.sha256(data).digest())
        self._file.writelines((header.tobuf(tarfile.USTAR_FORMAT), data, bytes(-len(data) % _BLOCK)))

    def seal(self) -> None:
        self.add(_SEAL, self._hash.hexdigest().encode())
        self._file.write(bytes(2 * _BLOCK))


def members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    """Names and contents. Only a reader that gets to the end without an error has read a whole backup."""
    digest = hashlib.sha256()
    while True:
        try:
            # `tarfile.open` would follow extended headers, of any size, before we saw them.
            header = tarfile.TarInfo.frombuf(file.read(_BLOCK), "ascii", "replace")
        except tarfile.HeaderError:
            raise DamagedBackup("it is cut off, or no backup") from None
        if header.type != tarfile.REGTYPE:
            raise DamagedBackup(f"{header.name!r} is not a plain file")
        if not 0 <= header.size <= MAX_FILE_BYTES:
            raise DamagedBackup(f"{header.name!r} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
        data = file.read(header.size)
        if len(data) + len(file.read(-header.size % _BLOCK)) != header.size + -header.size % _BLOCK:
            raise DamagedBackup("it is cut off")
        if header.name == _SEAL:
            if data != digest.hexdigest().encode():
                raise DamagedBackup("its checksum is wrong")
            return
        digest.update(header.name.encode() + hashlib.sha256(data).digest())
        yield header.name, data
