"""Small operations on images held as arrays."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tapgraph.screen.element import Box
from tapgraph.screen.look import Colour

Array = NDArray[Any]
_BAND = 64  # rows


def crop(image: Array, box: Box) -> Array:
    return image[max(box.top, 0) : max(box.bottom, 0), max(box.left, 0) : max(box.right, 0)]


def bounds(image: Array) -> Box:
    return Box(0, 0, image.shape[1], image.shape[0])


def strongest_channel(rgb: Array) -> Array:
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)


def difference(image: Array, other: Array | Colour) -> Array:
    """Each pixel's largest difference in any channel."""
    if isinstance(other, np.ndarray) and len(image) > _BAND:
        return _in_bands(difference, image, other)
    apart = cv2.absdiff(image, other if isinstance(other, np.ndarray) else np.array([*other, 0.0]))
    return strongest_channel(apart)


def visible_difference(image: Array, other: Array) -> Array:
    """As `difference`, but lenient on hue, which compression smears and dithers."""
    if len(image) > _BAND:
        return _in_bands(visible_difference, image, other)
    light = cv2.absdiff(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.cvtColor(other, cv2.COLOR_RGB2GRAY))
    return cv2.max(light, difference(image, other) // 3)


def _in_bands(compare: Callable[[Array, Array], Array], image: Array, other: Array) -> Array:
    """A band stays in the processor's cache through all the steps, where a whole screen does not."""
    return np.concatenate([compare(image[y : y + _BAND], other[y : y + _BAND]) for y in range(0, len(image), _BAND)])


def gap(first: Array | Colour, second: Array | Colour) -> Array:
    """As `difference`, for a few colours."""
    apart = np.abs(np.subtract(first, second, dtype=np.float32))
    return np.asarray(np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2]))  # faster than max(axis)


def share(flags: Array) -> float:
    return np.count_nonzero(flags) / flags.size


def as_colour(values: Array) -> Colour:
    red, green, blue = (round(float(value)) for value in values)
    return red, green, blue


def flat(box: Box, colour: Colour) -> Array:
    return cv2.repeat(np.array([[colour]], np.uint8), box.height, box.width)


def thinned(image: Array, side: int = 48) -> Array:
    """An even sample of the pixels, about `side` each way."""
    return image[:: max(image.shape[0] // side, 1), :: max(image.shape[1] // side, 1)]


def palette(pixels: Array, most: int = 1) -> list[tuple[Colour, int]]:
    """The commonest colours and their counts."""
    codes, counts = np.unique(pixels.reshape(-1, 3).astype(np.int32) @ [65536, 256, 1], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return [((int(codes[at]) >> 16, int(codes[at]) >> 8 & 255, int(codes[at]) & 255), int(counts[at])) for at in order]


def commonest(image: Array, side: int = 48) -> Colour:
    pixels = np.ascontiguousarray(thinned(image, side))
    first: Colour = tuple(pixels[0, 0].tolist())
    # Mostly a corner's colour has the majority, and then nothing needs sorting.
    return first if share(cv2.inRange(pixels, first, first)) > 0.5 else palette(pixels)[0][0]


def ranked(grey: Array, mask: Array, rank: float) -> int:
    """The level that this share of the pixels under the mask lie below."""
    counts = cv2.calcHist([grey], [0], mask.view(np.uint8), [256], [0, 256]).cumsum(dtype=np.int64)
    return int(counts.searchsorted(min(int(counts[-1] * rank), int(counts[-1]) - 1), "right"))


def components(mask: Array, *, diagonal: bool = True) -> tuple[Array, list[tuple[int, Box, int]]]:
    """A label for each pixel, and each connected part's label, box and area."""
    _, labels, stats, _ = cv2.connectedComponentsWithStatsWithAlgorithm(
        np.ascontiguousarray(mask, np.uint8), 8 if diagonal else 4, cv2.CV_32S, cv2.CCL_BBDT
    )
    parts = [(at, Box(x, y, x + w, y + h), area) for at, (x, y, w, h, area) in enumerate(stats.tolist()) if at]
    return labels, parts


def patches(mask: Array) -> list[tuple[Box, float]]:
    """Each connected part's box and about its area. It follows outlines, which is far faster than labelling."""
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    areas: dict[int, float] = defaultdict(float)
    for at, (outline, around) in enumerate(zip(outlines, family[0, :, 3].tolist() if outlines else (), strict=True)):
        # An outline runs through the middles of its pixels.
        inside, edge = cv2.contourArea(outline) + 1, cv2.arcLength(outline, True) / 2
        areas[at if around < 0 else around] += edge + (inside if around < 0 else -inside)
    found = ((cv2.boundingRect(outlines[at]), area) for at, area in areas.items())
    return [(Box(x, y, x + width, y + height), area) for (x, y, width, height), area in found][::-1]


def halved(image: Array, method: int) -> Array:
    if len(image) % 2 or image.shape[1] % 2:
        image = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=method)


def extent(mask: Array) -> Box:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask, np.uint8))
    return Box(x, y, x + width, y + height)


def runs(flags: Array) -> list[tuple[int, int]]:
    """The start and end of each stretch of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate(([False], flags, [False])))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def kernel(width: int, height: int = 0) -> Array:
    """A square, unless it is given a height."""
    return np.ones((height or width, width), np.uint8)
