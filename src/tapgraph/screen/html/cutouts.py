"""Cuts out what the shapes leave unexplained, and gives each piece to the element that it belongs to."""

import base64
import io
from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from tapgraph.screen.arrays import (
    Array,
    bounds,
    components,
    crop,
    difference,
    extent,
    halved,
    kernel,
    visible_difference,
)
from tapgraph.screen.element import Box
from tapgraph.screen.html.drawing import Cutout

CELL = 4  # ownership and bitmaps are decided on squares of this many pixels
_VISIBLE = 4
_SOFT = 20  # the most that a shadow changes across three pixels
_ICON = 128 * 128  # pixels
_SMALL = 900  # cells; a piece this small is not worth cutting tighter


def cells(box: Box) -> Box:
    return box.scaled(1 / CELL, 1 / CELL)


def cells_touched(box: Box) -> Box:
    return Box(box.left // CELL, box.top // CELL, -(-box.right // CELL), -(-box.bottom // CELL))


def cut(image: Array, lacking: Array, owners: Array, lowest: Array) -> Iterator[tuple[int, Cutout]]:
    """The pieces that are lacking, each with its entry in `owners`. Below `lowest`, an owner would be painted over."""
    labels, parts = components(cv2.morphologyEx(lacking, cv2.MORPH_CLOSE, kernel(5)))
    owners = owners.copy()
    for label, box, area in parts:  # a piece that sticks out of its element a little stays whole
        inside, owner = crop(labels, box) == label, crop(owners, box)
        found, counts = np.unique(owner[inside], return_counts=True)
        if counts.max() > 0.7 * area and area - counts.max() < _SMALL // 4:
            main = found[counts.argmax()]
            owner[inside & (crop(lowest, box) <= main)] = main
    wanted = labels > 0
    for found in np.unique(owners[wanted]).tolist():
        own = wanted & (owners == found)
        frame = extent(own)
        own = crop(own, frame)
        groups, parts = components(cv2.dilate(own.astype(np.uint8), kernel(3)))
        for label, box, _ in parts:
            mask = crop(own, box) & (crop(groups, box) == label)
            for piece in _tight(mask, extent(mask)):
                place = piece.moved(frame.left + box.left, frame.top + box.top)
                yield found, _cutout(image, place.scaled(CELL, CELL).within(bounds(image)), crop(mask, piece))


def data_uri(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "WEBP", quality=90, method=1)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()


def unexplained(image: Array, canvas: Array) -> Array:
    """The cells where the canvas is visibly not the image."""
    seen, drawn = _by_cell(image), _by_cell(canvas)
    # Beside a shape's edge, half a pixel's error or a smear of colour is no reason for a bitmap.
    edges = difference(cv2.dilate(drawn, kernel(3)), cv2.erode(drawn, kernel(3)))
    excess = visible_difference(seen, drawn).astype(np.int16) - edges // 3
    labels, parts = components(excess > _VISIBLE)
    kept = np.zeros(len(parts) + 1, np.uint8)
    for label, box, area in parts:
        kept[label] = area > 12 or crop(excess, box).max() > 4 * _VISIBLE
    lacking = kept[labels]
    # A large smooth picture passes through the canvas's colour here and there, and flat patches in it would show.
    labels, parts = components(difference(seen, drawn) > 1)
    for label, box, area in parts:
        if area > 0.05 * lacking.size and crop(lacking, box)[inside := crop(labels, box) == label].mean() > 0.5:
            crop(lacking, box)[inside] = 1
    return cv2.dilate(lacking, kernel(3))


def shaded(image: Array, canvas: Array, area: Box) -> Array:
    """Which of these cells the canvas lacks only a soft shadow in."""
    seen, drawn = (cv2.cvtColor(crop(layer, area.scaled(CELL, CELL)), cv2.COLOR_RGB2GRAY) for layer in (image, canvas))
    darker = cv2.subtract(drawn, seen)
    # Where the canvas has an edge too, half a pixel's error is no mark of its own.
    sharp, edges = (cv2.morphologyEx(layer, cv2.MORPH_GRADIENT, kernel(3)) for layer in (seen, drawn))
    marks = cv2.dilate(cv2.subtract(sharp, cv2.dilate(edges, kernel(3))), kernel(CELL + 1))
    return np.asarray((_by_cell(darker) > 0) & (_by_cell(darker) < _by_cell(seen)) & (_by_cell(marks) < _SOFT))


def _by_cell(image: Array) -> Array:
    return halved(halved(image, cv2.INTER_AREA), cv2.INTER_AREA)


def _tight(mask: Array, box: Box) -> Iterator[Box]:
    """Boxes that hold the mask and little else, so that a ring or a shadow does not cover what it surrounds."""
    if box.area <= _SMALL or crop(mask, box).mean() > 0.7:
        yield box
        return
    x, y = box.centre
    wide = box.width > box.height
    halves = (box._replace(right=x), box._replace(left=x)) if wide else (box._replace(bottom=y), box._replace(top=y))
    found = [(half, extent(crop(mask, half))) for half in halves]
    pieces = [piece for half, used in found if used.area for piece in _tight(mask, used.moved(half.left, half.top))]
    yield from pieces if sum(piece.area for piece in pieces) < 0.75 * box.area else [box]


def _cutout(image: Array, box: Box, mask: Array) -> Cutout:
    pixels = crop(image, box)
    if not mask.all():
        alpha = cv2.resize(mask * np.uint8(255), None, fx=CELL, fy=CELL, interpolation=cv2.INTER_NEAREST)
        pixels = cv2.merge([pixels, alpha[: box.height, : box.width]])
    encode = _encoded if box.area <= _ICON else _encoded.__wrapped__
    return Cutout(box, encode(pixels.tobytes(), pixels.shape))


@lru_cache(maxsize=256)
def _encoded(pixels: bytes, shape: tuple[int, ...]) -> str:
    """An app shows the same icons in row after row, and on screen after screen."""
    return data_uri(Image.fromarray(np.frombuffer(pixels, np.uint8).reshape(shape)))
