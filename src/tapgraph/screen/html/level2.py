"""Level 2: one self-contained page that looks like the screen, with a node for each element."""

from functools import lru_cache

from PIL import ImageOps

from tapgraph.screen.element import NO_PARENT, Element
from tapgraph.screen.html import css, widgets
from tapgraph.screen.html.drawing import WHITE
from tapgraph.screen.html.geometry import floats, point
from tapgraph.screen.html.measurements import measurement
from tapgraph.screen.html.neutral import ACCENT, neutral_look, tint
from tapgraph.screen.html.redrawn import Redrawn
from tapgraph.screen.html.text import extra_text, flowed_text, plain_type
from tapgraph.screen.look import Colour
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

_HEAD = (
    '<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\"><style>"
    f"body{{margin:0;font-family:{css.FAMILIES['sans']};text-rendering:geometricPrecision}}"
    + "".join(f".{name}{{font-family:{fonts}}}" for name, fonts in css.FAMILIES.items() if name != "sans")
    + "main,div,p,i,img,span{position:absolute;margin:0}main,.clip{overflow:clip}p{inset:0}"
    # The strut puts the baseline one em below the top, whatever the font's own metrics.
    "span{white-space:pre;line-height:0;unicode-bidi:plaintext}span:before{content:'';display:inline-block;height:1em}"
    ".line,.lines{inset:auto}.line{white-space:nowrap;overflow-x:clip;text-overflow:ellipsis}"
    ".lines{white-space:pre-line;overflow-wrap:anywhere;overflow:hidden;display:-webkit-box;-webkit-box-orient:vertical}"
    "</style>"
)


def level2_html(screen: Screen) -> str:
    """Opens offline and without script. Each element's node has its id as `data-id`, and its box."""
    return f'{_HEAD}<body><main style="{css.placed(screen.box, screen.box)}">{_Page(screen).written()}</main></body>\n'


@lru_cache(maxsize=64)
def _painting_uri(file: bytes, width: int, height: int) -> str:
    from tapgraph.screen.html.cutouts import data_uri

    return data_uri(ImageOps.fit(Screenshot.load(file).decode(), (width, height)))


def _is_icon(element: Element) -> bool:
    pictured = element.role in ("image", "button") or (
        element.tappable and element.description and not element.editable
    )
    return bool(pictured) and not element.text


class _Page:
    def __init__(self, screen: Screen, *, named: bool = True) -> None:
        self._screen, self._named, self._unit = screen, named, point(screen)
        self._source = screen.observed(screen.elements[0])[0]
        self._measured = measurement(self._source)
        self._accent = self._measured.accent if self._measured else ACCENT

    def written(self) -> str:
        window = self._screen.elements[0]
        return self._backdrop() + self._node(window, WHITE)

    def _backdrop(self) -> str:
        screen, measured = self._screen, self._measured
        veil = f'<i style="inset:0;background:rgb(0 0 0/{measured.dim if measured else 0.4})"></i>'
        if screen.behind:
            return _Page(screen.behind, named=False).written() + veil
        if measured is None:
            return '<i style="inset:0;background:#fff"></i>' + veil * floats(screen)
        outside = measured.drawings[NO_PARENT]
        marks = "".join(css.mark(drawn, screen.box) for drawn in outside.marks)
        return marks + "".join(extra_text(text, line, screen.box) for text, line in outside.extras)

    def _node(self, element: Element, ground: Colour) -> str:
        screen = self._screen
        source, seen = screen.observed(element)
        measured = None if element.look else measurement(source)
        if measured:
            redrawn = Redrawn(screen, element, source, seen, measured, self._accent)
            style, inner = redrawn.written()
            style, ground = style or redrawn.borrowed_ground(ground), redrawn.ground
        else:
            style, inner, ground = self._unseen(element, ground)
        if element.picture or element.id in screen.paintings:
            inner = self._picture(element, ground) + inner
        parent = screen.box if element.parent == NO_PARENT else screen.by_id[element.parent].box
        attributes = f' data-id="{element.id}" data-role="{element.role}"' * self._named
        if element.description and self._named:
            attributes += f' aria-label="{css.as_text(element.description)}"'
        if element.clips and any(below.box.within(element.box) != below.box for below in screen.subtree(element)):
            attributes += ' class="clip"'
        for child in screen.children(element):
            inner += self._node(child, ground)
        return f'<div{attributes} style="{css.placed(element.box, parent)}{style}">{inner}</div>'

    def _unseen(self, element: Element, ground: Colour) -> tuple[str, str, Colour]:
        """The style, the content and the ground of an element that has a look of its own, or none at all."""
        screen, unit, inner = self._screen, self._unit, ""
        look = element.look or neutral_look(screen, element, ground, self._accent)
        style, ground = css.look_style(look), css.parsed(look.background) or ground
        type_ = plain_type(screen, element, look, ground)
        if element.role in widgets.TOGGLES:
            at = widgets.toggle_box(element, unit)
            inner = widgets.toggle(element, at, ground, self._accent)
            if element.role == "switch":
                type_ = type_._replace(after=element.box.right - at.left)
            else:
                type_ = type_._replace(before=at.right - element.box.left + 10 * unit)
            if element.box.width - type_.before - type_.after < 2 * type_.size:
                return style, inner, ground  # a switch's "on" or "off" is not shown
        elif element.role in ("slider", "progress"):
            inner = widgets.track(element, ground, self._accent, unit)
        elif _is_icon(element) and not (element.picture or look.background or screen.children(element)):
            inner = widgets.placeholder(element, ground, unit)
        if not element.look and element.parent != NO_PARENT and screen.by_id[element.parent].role == "list":
            style += f";box-shadow:inset 0 -{css.px(max(round(unit / 2), 1))} {tint(ground, 0.1)}"
        return style, inner + (flowed_text(screen, element, type_) if element.text else ""), ground

    def _picture(self, element: Element, ground: Colour) -> str:
        box, file = element.box, self._screen.paintings.get(element.id)
        if file is None or not box.area:
            return widgets.placeholder(element, ground, self._unit)
        uri = _painting_uri(file, box.width, box.height)
        style = f"{css.placed(box, box)};border-radius:inherit"
        return f'<img alt="{css.as_text(element.picture)}" style="{style}" src="{uri}">'
