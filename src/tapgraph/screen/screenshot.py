"""An image file, known by its content and decoded only when its pixels are needed."""

import hashlib
import io
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from PIL import Image

from tapgraph.errors import InputError
from tapgraph.files import StrPath, read_bytes
from tapgraph.limits import MAX_IMAGE_PIXELS

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP")
_DISPLAY_ASPECTS = (16 / 9, 2, 19 / 9)
_COARSE_WIDTH = 96
_INK = [0] * 9 + [255] * 247  # JPEG leaves a little noise in black
PADDING_SHARE = 0.1


@dataclass(frozen=True)
class Screenshot:
    digest: str
    source: Path | bytes = field(repr=False, compare=False)

    @classmethod
    def load(cls, source: StrPath | bytes) -> Screenshot:
        if isinstance(source, bytes):
            return cls(_digest(source), source)
        return cls(_digest(read_bytes(source)), Path(source))

    @property
    def data(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else read_bytes(self.source)

    @property
    def size(self) -> tuple[int, int]:
        return self._opened().size

    def decode(self, enough: int = 0) -> Image.Image:
        """The pixels. Where `enough` pixels across will do, a JPEG comes smaller and several times faster."""
        try:
            image = self._opened()
            if enough:
                image.draft("RGB", (enough, enough))
            image.load()
        except OSError, SyntaxError, ValueError:
            raise InputError(f"{self._name} is cut off or damaged; capture it again") from None
        return image if image.mode == "RGB" else image.convert("RGB")

    @property
    def _name(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else "the screenshot"

    def _opened(self) -> Image.Image:
        too_large = InputError(f"{self._name} has more than the limit of {MAX_IMAGE_PIXELS:,} pixels; scale it down")
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image = Image.open(io.BytesIO(self.data), formats=_FORMATS)
        except Image.DecompressionBombError:
            raise too_large from None
        except OSError, ValueError:
            raise InputError(f"{self._name} is not an image; give a PNG, JPEG or WebP screenshot") from None
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise too_large
        return image


def png_of(image: Image.Image) -> bytes:
    """Without transparency, and compressed only as far as is quick."""
    image.convert("RGB").save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@lru_cache(maxsize=1)
def coarse(screenshot: Screenshot) -> Image.Image:
    """The pixels, as few as the file's format allows. The last is kept, as an ingest looks at it twice."""
    return screenshot.decode(enough=_COARSE_WIDTH)


def display_height(image: Image.Image, at_least: int = 0, size: tuple[int, int] | None = None) -> int:
    """The image's height without the black padding that some emulators capture below a shorter display.

    Where the image is a smaller copy, heights are those of the original, which has this `size`.
    """
    width, whole = size or image.size
    factor = width / image.width
    top = min(int(at_least / factor), image.height)
    ink = image.crop((0, top, *image.size)).getchannel("G").point(_INK).getbbox()
    used = max(round((top + ink[3]) * factor), at_least) if ink else at_least or whole
    heights = (round(width * aspect) for aspect in _DISPLAY_ASPECTS)
    height = next((height for height in heights if abs(height - used) <= 0.04 * height and height >= used - 8), None)
    return height if height and height <= (1 - PADDING_SHARE) * whole else whole
