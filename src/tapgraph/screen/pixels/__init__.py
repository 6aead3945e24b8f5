"""The elements of a screen that came with no hierarchy, read from its pixels."""

import numpy as np
from PIL import Image

from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.pixels.canvas import Canvas
from tapgraph.screen.pixels.layout import arrange
from tapgraph.screen.pixels.text import Text, read_texts
from tapgraph.screen.pixels.widgets import Widget, find_widgets
from tapgraph.screen.pixels.window import app_area, overlay
from tapgraph.screen.screenshot import Screenshot


def read_elements(image: Image.Image, screenshot: Screenshot) -> tuple[Element, ...]:
    """Elements in pre-order, the active window first. Each line of text is one. `screenshot` keys the cache."""
    rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    canvas, display = Canvas(rgb), Box(0, 0, *image.size)
    read = read_texts(rgb, screenshot)
    texts = [Text(text.box.scaled(canvas.scale, canvas.scale), text.words) for text in read]
    area = app_area(canvas, texts)
    window = Widget("group", overlay(canvas, area) or canvas.box)
    area = area.within(window.box)
    shown = [(text, exact.box) for text, exact in zip(texts, read, strict=True) if area.holds(*text.box.centre)]
    exact_boxes = {Widget("text", text.box, text.words): box for text, box in shown}
    arrange(window, [*find_widgets(canvas, area, [text for text, _ in shown]), *exact_boxes], area)

    elements: list[Element] = []
    pending = [(window, NO_PARENT)]
    while pending:
        widget, parent = pending.pop()
        box = exact_boxes.get(widget) or widget.box.scaled(1 / canvas.scale, 1 / canvas.scale).within(display)
        box = display if widget.box == canvas.box else box
        if box.area:
            elements.append(_element(widget, len(elements), parent, box))
            parent = len(elements) - 1
        pending += ((child, parent) for child in reversed(widget.children))
    return tuple(elements)


def _element(widget: Widget, number: int, parent: int, box: Box) -> Element:
    return Element(
        number,
        parent,
        widget.role,
        box,
        widget.text,
        widget.description,
        clickable=widget.clickable or widget.role == "input",
        scrollable=widget.role == "list",
        editable=widget.role == "input",
        checkable=widget.role in ("checkbox", "switch", "radio"),
        checked=widget.checked,
    )
