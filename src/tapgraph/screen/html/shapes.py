"""Finds the flat rectangles of a screenshot, which CSS can draw: backgrounds, bars, cards, outlines and dividers."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from tapgraph.screen.arrays import (
    Array,
    as_colour,
    commonest,
    components,
    crop,
    difference,
    flat,
    gap,
    halved,
    kernel,
    palette,
    patches,
    share,
    thinned,
    visible_difference,
)
from tapgraph.screen.boxes import grown
from tapgraph.screen.element import Box
from tapgraph.screen.html.drawing import Shape
from tapgraph.screen.look import Colour

SAME = 2  # the largest difference that is only noise
_STEP = 2


def flat_regions(image: Array) -> Iterator[Shape]:
    """Patches of one colour whose outline is a rectangle, perhaps a rounded one."""
    small = halved(image, cv2.INTER_NEAREST)
    unit = min(image.shape[:2]) / 100
    level = difference(small[:-2, :-2], small[2:, 2:])[::3, ::3] == 0
    used: list[Colour] = []
    for colour, count in palette(small[:-2:3, :-2:3][level], 60):
        if count * 36 < 16 * unit**2 or len(used) == 16:
            break
        if any(gap(colour, other) <= SAME for other in used):
            continue
        used.append(colour)
        mask = cv2.inRange(small, np.subtract(colour, SAME), np.add(colour, SAME))
        for box, area in patches(cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel(3))):
            if max(box.width, box.height) * _STEP > 8 * unit and area * _STEP**2 > 12 * unit**2:
                left, top, right, bottom = box.scaled(_STEP, _STEP)
                shape = outlined(image, Box(left, top, right - _STEP + 1, bottom - _STEP + 1), colour)
                if _rim_share(image, shape) > 0.55 or area > 0.8 * box.area:
                    yield shape


def filled(image: Array, box: Box) -> Shape | None:
    """The box as a shape, if one colour reaches its corners and covers most of it."""
    if min(box.width, box.height) < 8:
        return None
    pixels = crop(image, grown(box, -1))
    colour = commonest(pixels)
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    if (gap(corners, colour) <= 3 * SAME).sum() < 3 or share(difference(thinned(pixels), colour) <= SAME) < 0.5:
        return None
    return Shape(box, colour) if _rim_share(image, Shape(box, colour)) > 0.7 else None


def outlined(image: Array, rough: Box, colour: Colour) -> Shape:
    """The shape around a patch: its exact edges, the radii of its corners, and its border."""
    beyond = [gap(profile, colour) for profile in _profiles(image, rough, 9)]
    left, top, right, bottom = (_reach(distances) for distances in beyond)
    box = Box(rough.left - left, rough.top - top, rough.right + right, rough.bottom + bottom)
    pixels = crop(image, box)
    width, border = _border(image, box, colour)
    if width:  # past the border, the ground may have the shape's own colour again
        pixels = _with_corners_marked(pixels, colour, border)
    upper, lower = (min(_radius(half, colour), _radius(half[:, ::-1], colour)) for half in (pixels, pixels[::-1]))
    return Shape(grown(box, width), colour, (upper and upper + width, lower and lower + width), width, border)


def rules(image: Array, canvas: Array) -> Iterator[Shape]:
    """Long thin lines of one colour that the canvas lacks."""
    unit = min(image.shape[:2]) / 100
    differs = (visible_difference(image, canvas) > 4).view(np.uint8)
    length, thickest = round(10 * unit) | 1, max(round(1.2 * unit), 2)
    for upright in (False, True):
        for box, _ in patches(_strokes(differs, length, upright)):
            if (box.width if upright else box.height) > thickest + 8:
                continue
            strip, under = (crop(layer, box).swapaxes(0, int(upright))[:, ::4] for layer in (image, canvas))
            lines = np.median(strip, axis=1)
            contrast = gap(lines, np.median(under, axis=1))
            strong = np.flatnonzero(contrast >= 0.45 * contrast.max())
            first, last = int(strong[0]), int(strong[-1]) + 1
            even = (gap(strip[first:last], lines[first:last, None]) < 6 + 0.15 * contrast.max()).mean() > 0.85
            if even and last - first <= thickest:
                exact = box._replace(top=box.top + first, bottom=box.top + last)
                if upright:
                    exact = box._replace(left=box.left + first, right=box.left + last)
                yield Shape(exact, as_colour(lines[first:last].mean(axis=0)))


def paint(canvas: Array, shape: Shape) -> None:
    """Draws a shape as the browser will."""
    width = shape.border_width
    if width:
        paint(canvas, Shape(shape.box, shape.border_colour, shape.radii))
    pixels = crop(canvas, grown(shape.box, -width))
    if not pixels.size:
        return
    upper, lower = (min(max(radius - width, 0), min(pixels.shape[:2]) // 2) for radius in shape.radii)
    views = ((pixels, upper), (pixels[:, ::-1], upper), (pixels[::-1], lower), (pixels[::-1, ::-1], lower))
    corners = [(view[:radius, :radius], view[:radius, :radius].copy()) for view, radius in views if radius]
    pixels[:] = flat(Box(0, 0, pixels.shape[1], 1), shape.colour)
    for corner, before in corners:
        away = len(corner) - 0.5 - np.arange(len(corner))
        cover = np.clip(len(corner) + 0.5 - np.hypot(away[:, None], away), 0, 1)[..., None]
        corner[:] = before * (1 - cover) + cover * shape.colour + 0.5


def _strokes(mask: Array, length: int, upright: bool) -> Array:
    """The unbroken runs of at least this length. A long brush is slow, so only the lines that may have one get it."""
    lines, strokes = (cv2.transpose(mask) if upright else mask), np.zeros_like(mask)
    # Such a run holds every eighth pixel of that length too.
    rough = cv2.erode(lines[:, ::8], kernel(max(length // 8, 1), 1))
    enough = rough.any(axis=1)
    if enough.any():
        opened = cv2.morphologyEx(lines[enough], cv2.MORPH_OPEN, kernel(length, 1))
        long = opened.any(axis=1)
        (strokes.T if upright else strokes)[np.flatnonzero(enough)[long]] = opened[long]
    return strokes


def _profiles(image: Array, box: Box, depth: int) -> list[Array]:
    """The colours met going outward from the middle of each side: left, top, right, bottom."""
    left, top, right, bottom = box
    across = slice(left + box.width * 2 // 5, right - box.width * 2 // 5, max(box.width // 60, 1))
    down = slice(top + box.height * 2 // 5, bottom - box.height * 2 // 5, max(box.height // 60, 1))
    strips = (
        image[down, max(left - depth, 0) : left][:, ::-1].swapaxes(0, 1),
        image[max(top - depth, 0) : top, across][::-1],
        image[down, right : right + depth].swapaxes(0, 1),
        image[bottom : bottom + depth, across],
    )
    return [np.sort(strip, axis=1)[:, strip.shape[1] // 2] for strip in strips]


def _reach(distances: Array) -> int:
    """How much further a colour goes, through the ripples that compression leaves beside an edge."""
    if not len(distances) or (distances.max() <= SAME and len(distances) > _STEP):
        return 0
    return int(np.argmax(np.append(distances > min(max(0.4 * distances.max(), SAME), 40), True)))


def _with_corners_marked(pixels: Array, colour: Colour, border: Colour) -> Array:
    """A copy in which all but the largest patch of the colour has the border's."""
    labels, parts = components(difference(pixels, colour) <= 0.3 * gap(colour, border), diagonal=False)
    inside = labels == max(parts, key=lambda part: part[2])[0] if parts else labels > 0
    return np.where(inside[..., None], pixels, np.array(border, np.uint8))


def _radius(pixels: Array, colour: Colour) -> int:
    """Of the top left corner, from the area that it leaves uncovered."""
    most = min(pixels.shape[:2]) // 2
    diagonal = gap(pixels[np.arange(most), np.arange(most)], colour)
    if not most or diagonal[0] <= 2 * SAME:
        return 0
    least = min(diagonal[0] / 2, 40)
    side = min(round((int(np.argmax(diagonal <= least)) + 1) / (1 - math.sqrt(0.5))), most)
    outside = difference(pixels[:side, :side], colour) > least
    area = np.cumprod(outside, axis=1).sum()
    return min(round(math.sqrt(area / (1 - math.pi / 4))), most)


def _border(image: Array, box: Box, colour: Colour) -> tuple[int, Colour]:
    depth = max(min(image.shape[:2]) // 100, 4)
    sides = []
    for profile in _profiles(image, box, depth):
        if len(profile) < depth:
            return 0, colour
        contrast = np.minimum(gap(profile, colour), gap(profile, profile[-1]))
        if contrast.max() < 10 or contrast[:2].max() < 0.5 * contrast.max():
            return 0, colour
        sides.append((float(contrast.sum() / contrast.max()), profile[contrast.argmax()]))
    widths, colours = [width for width, _ in sides], np.array([seen for _, seen in sides])
    middle = np.median(colours, axis=0)
    if max(widths) - min(widths) > 2 or gap(colours, middle).max() > 10 + 0.35 * gap(middle, colour):
        return 0, colour
    return round(float(np.median(widths))), as_colour(middle)


def _rim_share(image: Array, shape: Shape) -> float:
    """How much of the line just inside a shape's edge has its colour."""
    pixels = crop(image, grown(shape.box, -shape.border_width - 2))
    if not pixels.size:
        return 0
    skip = min(max(shape.radii), (min(pixels.shape[:2]) - 1) // 2)
    across, down = slice(skip, pixels.shape[1] - skip), slice(skip, len(pixels) - skip)
    rim = np.concatenate((pixels[0, across], pixels[-1, across], pixels[down, 0], pixels[down, -1]))
    return share(difference(rim[None], shape.colour) <= 4 * SAME)
