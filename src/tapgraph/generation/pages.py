"""A whole page that a model wrote, as a screen like any other."""

import io
from collections import defaultdict
from dataclasses import replace

import msgspec
from PIL import Image

from tapgraph.errors import InputError, ReplyError
from tapgraph.generation.prediction import Compiled
from tapgraph.render.renderer import Renderer
from tapgraph.screen.element import Box, Element
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import png_of
from tapgraph.screen.written.elements import NODES_SCRIPT, elements_of
from tapgraph.screen.written.sanitise import sanitise

_FLAT = 8  # levels of grey between the darkest and the lightest pixel of a blank page


def read_page(
    reply: str,
    size: tuple[int, int],
    renderer: Renderer,
    *,
    app: str = "",
    canvas: tuple[int, int] | None = None,
    like: Screen | None = None,
) -> Compiled:
    """Sanitises the page in a model's reply, and reads it into elements. A blank or unusable one is a `ReplyError`.

    `canvas` is the size that it was written for, if not the screen's. `like` is the screen whose Level 1 it fills in:
    an image slot with no description keeps the pixels that it has there.
    """
    try:
        page = sanitise(reply, size, canvas)
        png, nodes = renderer.inspect(page.html, *size, NODES_SCRIPT)
        elements = elements_of(nodes, page, Box(0, 0, *size), like)
    except (InputError, msgspec.DecodeError) as error:
        raise ReplyError(f"the model's page cannot be used: {error}") from None
    drawn = Image.open(io.BytesIO(png))
    darkest, lightest = drawn.convert("L").getextrema()
    if not any(e.text or e.role != "group" for e in elements) or lightest - darkest < _FLAT:  # type: ignore[operator]
        raise ReplyError("the model's page is blank")
    # No look describes a drawing, so it keeps its pixels through later edits.
    pixels = {e.id: cut_out(drawn, e.box) for e in elements if e.role == "image" and e.id not in page.pictures}
    if like:
        pixels |= _recorded([e for e in elements if page.pictures.get(e.id) == ""], like)
    screen = Screen(*size, elements, app, like.activity if like else "", paintings=pixels)
    return Compiled(screen, renderer, page)


def with_pixels_of(original: Image.Image, compiled: Compiled) -> Compiled:
    """A page that was written from a screenshot shows that screenshot's pixels in its slots."""
    screen, slots = compiled.screen, compiled.page.pictures if compiled.page else {}
    pixels = {element.id: cut_out(original, element.box) for element in screen.elements if element.id in slots}
    return replace(compiled, screen=replace(screen, paintings={**screen.paintings, **pixels}))


def cut_out(image: Image.Image, box: Box) -> bytes:
    return png_of(image.crop(box.within(Box(0, 0, *image.size))))


def _recorded(slots: list[Element], like: Screen) -> dict[int, bytes]:
    """Pairs slots with the reference's images of the same name, in order."""
    waiting = defaultdict(list)
    for element in reversed(like.elements):
        if element.role == "image":
            waiting[element.resource_id].append(element)
    pixels, images = {}, {}
    for slot in slots:
        if twins := waiting[slot.resource_id]:
            source, seen = like.observed(twin := twins.pop())
            if source not in images:
                images[source] = source.image()
            if twin.id in like.paintings:
                pixels[slot.id] = like.paintings[twin.id]
            elif (image := images[source]) and seen.box.within(source.box).area:
                pixels[slot.id] = cut_out(image, seen.box)
    return pixels
