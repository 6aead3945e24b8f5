"""Screenshots, kept by content so that recordings can be deleted after ingest."""

import errno
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tapgraph.errors import GraphError
from tapgraph.files import write_atomically
from tapgraph.screen.screenshot import Screenshot

DIGEST = re.compile(r"[0-9a-f]{32}")
_OUR_FILE = re.compile(r"[0-9a-f]{32}|\.[0-9a-f]{32}\.partial")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def disk_is_full(place: object) -> GraphError:
    return GraphError(f"the disk that holds {place} is full; free some space and run the command again")


class _StoredScreenshot(Screenshot):
    @property
    def data(self) -> bytes:
        if isinstance(self.source, Path) and not self.source.exists():
            raise GraphError(
                f"the graph's screenshot {self.source} is missing; set TAPGRAPH_IMAGES to the folder that the ingest "
                "used, or ingest the recording again"
            )
        return super().data


@dataclass(frozen=True)
class ImageFolder:
    """It belongs to one graph, so a file that no screen names can go."""

    folder: Path

    def path(self, digest: str) -> Path:
        if not DIGEST.fullmatch(digest):
            raise GraphError(f"the graph names a screenshot {digest[:60]!r}, which is no digest; restore a backup")
        return self.folder / digest[:2] / digest

    def get(self, digest: str) -> Screenshot:
        return _StoredScreenshot(digest, self.path(digest))

    def put(self, screenshot: Screenshot) -> None:
        """A file of the wrong size, as a power cut leaves it, is written again."""
        path, source = self.path(screenshot.digest), screenshot.source
        try:
            size = len(source) if isinstance(source, bytes) else source.stat().st_size
            if not path.exists() or path.stat().st_size != size:
                try:
                    write_atomically(path, screenshot.data)
                except FileNotFoundError:  # a `forget` swept the partial file away
                    write_atomically(path, screenshot.data)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise disk_is_full(self.folder) from None
            raise GraphError(f"cannot write to {self.folder}: {error.strerror}; check that folder") from None

    def is_whole(self, digest: str) -> bool:
        return self.path(digest).is_file() and Screenshot.load(self.path(digest)).digest == digest

    def strays(self, named: Collection[str]) -> list[Path]:
        """The images, and parts of images, besides these."""
        files = self.folder.glob("[0-9a-f][0-9a-f]/*")
        return [file for file in files if _OUR_FILE.fullmatch(file.name) and file.name not in named]
