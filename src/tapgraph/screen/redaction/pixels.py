"""Removes secrets from a screenshot's pixels."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz import fuzz

from tapgraph.screen.arrays import Array, crop
from tapgraph.screen.boxes import grown
from tapgraph.screen.element import Box
from tapgraph.screen.redaction.keypad import Keypad
from tapgraph.screen.redaction.text import fold_lookalikes, is_distinctive, select_secrets
from tapgraph.screen.screenshot import Screenshot, png_of

_MIN_CONTRAST = 8  # against a box's background; less is compression noise
_MIN_OUTLINE_WIDTH_SHARE = 0.9
_MAX_OUTLINE_AREA_SHARE = 0.2  # more is a textured background, which may join the text
_MIN_SIMILARITY = 80  # of 100: one misread character in five
_MIN_VISIBLE_LENGTH = 8  # of a secret that its field cuts off
_MIN_FUZZY_LENGTH = 6


def blank_boxes(screenshot: Screenshot, text_boxes: Iterable[Box], field_boxes: Iterable[Box] = ()) -> Screenshot:
    """Fills each box with its background colour. A field keeps its outline.

    Returns `screenshot` itself if the boxes are blank already, and else a PNG.
    """
    original = np.asarray(screenshot.decode())
    pixels = original.copy()
    for boxes, keeps_outline in ((field_boxes, True), (text_boxes, False)):
        for box in boxes:
            if (region := crop(pixels, box.within(Box(0, 0, *screenshot.size)))).size:
                background = _find_background(region)
                region[~_find_outline(region, background) if keeps_outline else ...] = background
    return _encode_if_changed(screenshot, original, pixels)


def repaint_keypad(screenshot: Screenshot, keypad: Keypad) -> Screenshot:
    """Draws all keys alike, since the highlight of a pressed key shows the last digit."""
    original = np.asarray(screenshot.decode())
    background = tuple(map(int, _find_background(crop(original, keypad.box))))
    draw = ImageDraw.Draw(image := Image.fromarray(original))
    for box in keypad.keys.values() or [keypad.box]:
        draw.rectangle((box.left, box.top, max(box.right - 1, box.left), max(box.bottom - 1, box.top)), background)
    for digit, box in keypad.keys.items():
        font = ImageFont.load_default(max(min(box.width, box.height) * 0.4, 1))
        draw.text(box.centre, digit, "black" if sum(background) > 3 * 127 else "white", font, anchor="mm")
    return _encode_if_changed(screenshot, original, np.asarray(image))


def are_equal_outside(first: Screenshot, second: Screenshot, boxes: Iterable[Box]) -> bool:
    """Whether the two screenshots have the same pixels outside `boxes`."""
    if first.size != second.size:
        return False
    differences = cv2.absdiff(np.asarray(first.decode()), np.asarray(second.decode()))
    for box in boxes:
        crop(differences, box.within(Box(0, 0, *first.size)))[:] = 0
    return not differences.any()


def add_margin(line_box: Box) -> Box:
    """Grows a box that OCR fitted to a line's glyphs, to take in anti-aliasing and a character that was not read."""
    box = grown(line_box, max(line_box.height // 4, 2))
    return box._replace(left=box.left - line_box.height // 2, right=box.right + line_box.height // 2)


def is_misread_secret(line: str, secrets: Collection[str]) -> bool:
    """Whether a `line` from OCR shows one of `secrets` with some characters misread or cut off."""
    folded = fold_lookalikes(line)
    for secret in select_secrets(line, secrets):
        expected = fold_lookalikes(secret)
        if len(expected) < _MIN_FUZZY_LENGTH:
            continue
        if not is_distinctive(secret):
            if folded == expected and not line.istitle():  # "Password" is a label, even if it is also the password
                return True
        # The label "Password" is close to the secret "password1", but it is plain words.
        elif len(folded) >= min(len(expected) - 1, _MIN_VISIBLE_LENGTH) and (
            expected in folded or (not line.replace(" ", "").rstrip(":?").isalpha() and _is_similar(folded, expected))
        ):
            return True
    return False


def _is_similar(line: str, secret: str) -> bool:
    match = fuzz.partial_ratio_alignment(secret, line, score_cutoff=_MIN_SIMILARITY)
    return match is not None and match.dest_end - match.dest_start >= min(len(secret) - 1, _MIN_VISIBLE_LENGTH)


def _find_background(region: Array) -> Array:
    """Returns the commonest colour."""
    codes = region.reshape(-1, 3).astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
    values, counts = np.unique(codes, return_counts=True)
    return np.array(list(int(values[counts.argmax()]).to_bytes(3)), np.uint8)


def _find_outline(region: Array, background: Array) -> Array:
    """Returns a mask of the border or underline: foreground that spans the region's width, and is near its edge."""
    height, width = region.shape[:2]
    foreground = (np.abs(region.astype(np.int16) - background).max(axis=2) > _MIN_CONTRAST).astype(np.uint8)
    foreground[height // 6 : height - height // 6, height // 10 : width - height // 10] = 0
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(foreground)
    is_outline = statistics[:, cv2.CC_STAT_WIDTH] >= _MIN_OUTLINE_WIDTH_SHARE * width
    is_outline &= statistics[:, cv2.CC_STAT_AREA] <= _MAX_OUTLINE_AREA_SHARE * width * height
    is_outline[0] = False
    mask: Array = is_outline[labels]
    return mask


def _encode_if_changed(screenshot: Screenshot, original: Array, pixels: Array) -> Screenshot:
    return screenshot if np.array_equal(original, pixels) else Screenshot.load(png_of(Image.fromarray(pixels)))
