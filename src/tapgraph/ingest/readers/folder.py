"""A recording's folder. Every file that a reader names comes from here, so none lies outside it."""

import io
import json
import os
import tempfile
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tapgraph.errors import InputError
from tapgraph.limits import MAX_LINE_BYTES

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


class Unreadable(InputError):
    """A part of a recording that is skipped. Neither field may quote a value, which could be a password."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason, self.detail = reason, detail


class Folder:
    def __init__(self, path: Path, label: str, scratch: Path, root: Path | None = None) -> None:
        self.path = path
        self.label = label  # what messages call it: the folder may be a zip's unpacked copy
        self._scratch, self._root = scratch, root or path
        self._below: dict[str, Folder] = {}
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.links: set[str] = set()
        self.claimed: set[str] = set()  # the files that a recording has named
        self.links_out: set[str] = set()
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    self._add(entry)
        except OSError as error:
            raise Unreadable("folder cannot be read", error.strerror or "") from None

    def _add(self, entry: os.DirEntry[str]) -> None:
        name = entry.name
        if name.startswith("._") or name == "__MACOSX":
            return
        if entry.is_symlink():
            target = Path(os.path.realpath(entry))
            if not (target.is_relative_to(self._root) and os.path.exists(target)):  # noqa: PTH110 (never raises)
                self.links_out.add(name)
                return
            self.links.add(name)
        if entry.is_file():
            self.files.add(name)
        elif entry.is_dir():
            self.folders.add(name)

    def name_of(self, name: str) -> str:
        # A name that is not UTF-8 could not be printed.
        return f"{self.label}/{name}".encode(errors="replace").decode()

    def below(self, name: str) -> Folder:
        if name not in self._below:
            path = self.path / self._entry(name, self.folders)
            self._below[name] = Folder(path, self.name_of(name), self._scratch, self._root)
        return self._below[name]

    def file(self, written: str) -> Path:
        """The file at a path as the recording gives it: with either slash, and perhaps in another letter case."""
        relative = written.strip().replace("\\", "/").removeprefix(f"{self.path.as_posix()}/")
        parts = [part for part in relative.split("/") if part not in ("", ".")]
        if relative.startswith("/") or relative[1:3] == ":/" or ".." in parts:
            raise Unreadable("file is outside the recording's folder", f"{written[:200]!r}; give a path inside it")
        folder = self
        for part in parts[:-1]:
            folder = folder.below(part)
        folder.claimed.add(name := folder._entry(parts[-1] if parts else "", folder.files))
        return folder.path / name

    def file_under(self, usual: str, written: str) -> Path:
        """A file that a data set names from its usual folder of images, or else from here."""
        inside = usual in self.folders and not written.replace("\\", "/").startswith(f"{usual}/")
        return (self.below(usual) if inside else self).file(written)

    def new_scratch(self) -> Path:
        """An empty folder for what has to be unpacked."""
        try:
            self._scratch.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(dir=self._scratch)).resolve()
        except OSError as error:
            raise Unreadable("cannot be unpacked", f"{error.strerror} in {self._scratch}") from None

    def image(self, *stems: str) -> Path | None:
        """The first image with one of these names, whatever its extension."""
        names = (stem + suffix for stem in stems for suffix in IMAGE_SUFFIXES)
        return next((self.path / name for name in names if name in self.files), None)

    def optional(self, name: str) -> Path | None:
        return self.path / name if name in self.files else None

    def _entry(self, name: str, among: set[str]) -> str:
        if name in among:
            return name
        if name in self.links_out:
            raise Unreadable("file is outside the recording's folder", f"{name!r} is a link; copy the file in")
        if (found := self._by_folded.get(folded(name), "")) in among:
            return found
        raise Unreadable("file is missing", repr(name[:200]))

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {folded(name): name for name in sorted(self.files | self.folders)}


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def base_name(written: str) -> str:
    return written.replace("\\", "/").rpartition("/")[2]


def lines_of(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, numbered from 1. The file may be of any size, but no line."""
    try:
        with path.open("rb") as raw:
            encoding = json.detect_encoding(raw.peek(4)[:4])
            # Bytes that are not UTF-8 pass through, and cost only their own line.
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            file = io.TextIOWrapper(raw, encoding, errors, newline="\n")
            for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
                if len(line := text.encode(errors=errors)) > MAX_LINE_BYTES:
                    raise Unreadable("file is too large", f"line {number} is over {MAX_LINE_BYTES // 2**20} MB")
                if line.strip(b" \t\r\n\xef\xbb\xbf"):
                    yield number, line
    except OSError as error:
        raise Unreadable("file cannot be read", error.strerror or "") from None
