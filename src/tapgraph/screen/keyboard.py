"""The on-screen keyboard, which is in the pixels but in no hierarchy."""

from PIL import ImageFilter, ImageStat

from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen, per_screen

# Shares of the display's height: keys fill this band on any phone, and a keyboard reaches no higher than the last.
_KEYS_TOP, _KEYS_BOTTOM, _HIGHEST = 0.7, 0.88, 0.55
_CELLS_ACROSS, _CELLS_DOWN = 5, 3
_SLOPE_OF_A_KEY = 2.0


def may_be_on_keyboard(screen: Screen, y: int) -> bool:
    if y < _HIGHEST * screen.height or not _is_typing(screen):
        return False
    if screen.window.top > _HIGHEST * screen.height / 4:  # a dialog moves out of the keyboard's way
        return False
    # With no screenshot to look at, any empty space under the last of the content may be keys.
    is_under_content = all(element.box.bottom <= y for element in screen.elements if element.text or element.tappable)
    return (is_under_content and may_show_keyboard(screen)) or shows_keyboard(screen)


def may_show_keyboard(screen: Screen) -> bool:
    """A field has the focus, and there are no pixels to tell. A predicted screen has no keyboard."""
    return _is_typing(screen) and screen.screenshot is None and not screen.sources


@per_screen
def shows_keyboard(screen: Screen) -> bool:
    """A field has the focus, and the page has made room for keys or the pixels show them."""
    if not _is_typing(screen):
        return False
    band = Box(0, round(_KEYS_TOP * screen.height), screen.width, round(_KEYS_BOTTOM * screen.height))
    if any(e.box.within(band).area and (e.text or e.role == "image") for e in screen.elements):
        return False
    content = next((element.box for element in screen.elements if element.resource_id == "android:id/content"), None)
    return bool(content and content.bottom <= band.top < screen.window.bottom) or _has_keys(screen, band)


def _is_typing(screen: Screen) -> bool:
    return any(element.editable and element.focused for element in screen.elements)


def _has_keys(screen: Screen, band: Box) -> bool:
    if (image := screen.image()) is None:
        return False
    cell = 40
    grey = image.convert("L").resize((cell * _CELLS_ACROSS, cell * _CELLS_DOWN), box=band)
    edges = grey.filter(ImageFilter.FIND_EDGES)
    corners = [(cell * column, cell * row) for column in range(_CELLS_ACROSS) for row in range(_CELLS_DOWN)]
    busy = sum(
        ImageStat.Stat(edges.crop((x + 1, y + 1, x + cell - 1, y + cell - 1))).mean[0] > _SLOPE_OF_A_KEY
        for x, y in corners
    )
    return busy >= 0.6 * len(corners)
