"""What a screen's elements tell about how to draw it."""

from tapgraph.screen.element import PASSWORD_MASK, Element
from tapgraph.screen.screen import Screen


def point(screen: Screen) -> float:
    """About how many pixels make one density-independent pixel."""
    short, long = sorted((screen.width, screen.height))
    return short / 400 if screen.height > screen.width or long > 1.9 * short else max(long / 1600, 1)


def floats(screen: Screen) -> bool:
    """Whether the window is a dialog or a menu over another page."""
    window = screen.window
    return window.area < 0.7 * screen.box.area or (window.top > 0 and 0 < window.left < screen.width - window.width)


def is_secret(element: Element) -> bool:
    return element.password or PASSWORD_MASK in element.text + element.description


def cut_edges(screen: Screen, element: Element) -> tuple[bool, bool]:
    """Whether the element's top, and its bottom, lie on the edge of something that scrolls it out of view."""
    frames = [ancestor.box for ancestor in screen.ancestors(element) if ancestor.clips]
    return any(box.top == element.box.top for box in frames), any(box.bottom == element.box.bottom for box in frames)
