"""The pictures of screens: the recorded screenshot where there is one, and else what Chromium draws."""

from typing import TYPE_CHECKING, Any

from PIL import Image

from tapgraph.render.renderer import Renderer
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of
from tapgraph.training.launched import identity
from tapgraph.training.recent import Recent

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_FILE_BYTES, _PIXEL_BYTES = 24 * 2**20, 64 * 2**20


class Frames:
    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._files = Recent[bytes](_FILE_BYTES, len)
        self._pixels = Recent[Any](_PIXEL_BYTES, len)

    def file(self, screen: Screen) -> bytes:
        """An image file of exactly the screen's size."""
        return self._files.get(key := identity(screen)) or self._files.put(key, self._made(screen))

    def pixels(self, screen: Screen, size: tuple[int, int]) -> NDArray[np.uint8]:
        """A new array of height by width by RGB. They are kept in LZ4, which is small and unpacks quickly."""
        import numpy as np
        import pyarrow

        width, height = size
        if packed := self._pixels.get(key := (identity(screen), size)):
            unpacked = pyarrow.decompress(
                packed, 3 * width * height, "lz4_raw", memory_pool=pyarrow.system_memory_pool()
            )
            return np.frombuffer(unpacked, np.uint8).reshape(height, width, 3)
        if screen.screenshot or size != (screen.width, screen.height):
            image = screen.image() or Screenshot("", self.file(screen)).decode()
            pixels = np.array(image if image.size == size else image.resize(size, Image.Resampling.BILINEAR))
        else:
            import cv2  # drawing loads it anyway, and it decodes a third faster

            decoded = cv2.imdecode(np.frombuffer(self.file(screen), np.uint8), cv2.IMREAD_COLOR)
            assert decoded is not None
            pixels = np.asarray(cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB), np.uint8)
        self._pixels.put(key, pyarrow.compress(pixels.reshape(-1), "lz4_raw", asbytes=True))
        return pixels

    def _made(self, screen: Screen) -> bytes:
        if screen.screenshot is None:
            from tapgraph.screen.html import level2_html

            return self._renderer.render(level2_html(screen), screen.width, screen.height, boxes=False).png
        if screen.screenshot.size == (screen.width, screen.height):
            return screen.screenshot.data
        return png_of(screen.screenshot.decode().crop(screen.box))  # it is padded
