"""A small signature of a screenshot, by which a bare screenshot finds the stored screens that look like it."""

import base64

from PIL import Image, ImageChops, ImageFilter

from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import coarse

DETAIL_GRID = (24, 48)  # where there is ink: the same in a light and a dark theme
LIGHT_GRID = (8, 16)  # how bright it is, which a scrim changes
_SKETCH = (96, 192)
_STRONGER = [min(6 * level, 255) for level in range(256)]


def glance(screen: Screen) -> str:
    """Base64 of the two grids, a byte a cell. It is empty for a screen with no screenshot."""
    if screen.screenshot is None:
        return ""
    image = coarse(screen.screenshot)
    shown = (0, 0, image.width, min(screen.height * image.width / screen.width, image.height))
    sketch = image.resize(_SKETCH, Image.Resampling.BOX, shown, reducing_gap=2).convert("L")
    detail = ImageChops.difference(sketch, sketch.filter(ImageFilter.BoxBlur(1))).point(_STRONGER)
    grids = detail.resize(DETAIL_GRID, Image.Resampling.BOX), sketch.resize(LIGHT_GRID, Image.Resampling.BOX)
    return base64.b64encode(b"".join(grid.tobytes() for grid in grids)).decode()
