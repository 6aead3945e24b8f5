"""Finds the on-screen keyboard, which is a window of its own and is not in the app's hierarchy."""

import re
from collections.abc import Callable

from tapgraph.screen.element import Box

_VISIBILITY = re.compile(r"\b(?:isVisible|isOnScreen)=(true|false)")
_REGION = re.compile(r"touchable region=SkRegion\((.*)\)")
_RECTANGLE = re.compile(r"\((-?\d{1,6}),(-?\d{1,6}),(-?\d{1,6}),(-?\d{1,6})\)")
_ANY_DISPLAY = Box(0, 0, 100_000, 100_000)


def find_keyboard_box(run_shell: Callable[[str], str]) -> Box | None:
    """Returns the area where the keyboard takes touches: the whole display if Android does not report the area."""
    window = run_shell("dumpsys window InputMethod")
    visibility = _VISIBILITY.findall(window)
    # The second command is slower, and reports no area.
    if not ("true" in visibility if visibility else "mInputShown=true" in run_shell("dumpsys input_method")):
        return None
    if not (regions := _REGION.findall(window)):
        return _ANY_DISPLAY
    if not (rectangles := [tuple(map(int, sides)) for sides in _RECTANGLE.findall("".join(regions))]):
        return None
    lefts, tops, rights, bottoms = zip(*rectangles, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
