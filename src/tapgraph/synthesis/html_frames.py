"""Frames that Chromium draws. The model writes the first page as HTML, and after that only edits."""

import io
from functools import partial

import msgspec
from msgspec.structs import replace
from PIL import Image

from tapgraph.errors import InputError, ReplyError
from tapgraph.generation.pages import cut_out
from tapgraph.generation.prediction import Compiled
from tapgraph.generation.prompts import editing, reduced
from tapgraph.generation.writer import PAGE_TOKENS
from tapgraph.models.client import Reply
from tapgraph.render.renderer import Renderer
from tapgraph.screen.edit_json import WrittenEdits, edits_schema
from tapgraph.screen.element import Box, Element
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.screen.written.elements import NODES_SCRIPT, elements_of
from tapgraph.screen.written.sanitise import sanitise
from tapgraph.synthesis import pages, prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.frames import Made, Move, Shown
from tapgraph.synthesis.records import Way, World
from tapgraph.synthesis.verbs import SCROLLS, action_of, in_words
from tapgraph.training.recent import Recent

_PHONE_WIDTH = 412  # CSS pixels
_BEYOND = 4  # screens of content that are kept on each side of the first page
_EDIT_TOKENS = 4096
_MOST_ROWS = 40
_REMEMBERED_FRAMES = 256


class HtmlFrames:
    """Every frame, the first too, is drawn from the elements. So two frames differ only where the elements do."""

    way: Way = "html"

    def __init__(self, model: Model, renderer: Renderer) -> None:
        self._model, self._renderer = model, renderer
        self._boxes = Recent[dict[int, Box]](_REMEMBERED_FRAMES, lambda _: 1)

    def first(self, world: World, description: str) -> Shown:
        width = _PHONE_WIDTH if world.tool == "mobile" else world.width
        canvas = width, round(width * world.height / world.width)
        words = f"{prompts.facts(world)}\nThe screen is {canvas[0]}x{canvas[1]} CSS pixels. It shows: {description}"
        question = Question(world.id, prompts.PAGE_WRITER, [words], PAGE_TOKENS)
        return self.adopt(self._model.ask(question, None, partial(_written_page, self._renderer, world.size, canvas)))

    def adopt(self, screen: Screen) -> Shown:
        drawn = Compiled(pages.in_sight(screen), self._renderer)
        self._boxes.put(screen, drawn.boxes)
        return Shown(drawn.png, screen)

    def following(self, current: Shown, move: Move) -> Made:
        page, verb = current.page, move.planned.action
        assert page is not None
        targets = [page.by_id[target] for target in move.elements]
        if verb == "type":
            targets = [pages.field_at(page, targets[0])]
        elif verb in SCROLLS:
            targets = [pages.scroller_at(page, targets[0])]
        boxes = tuple(self._box(page, target) for target in targets)
        if verb == "type":
            after = pages.edited(page, pages.typing(page, targets[0], move.planned.text))
        elif verb in SCROLLS:
            after = self._scrolled(current, page, move, targets[0], pages.stride(action_of(move.planned, boxes)))
        else:
            on = f" It lands on element {' and then '.join(map(str, move.elements))}." * bool(targets)
            words = f"The action: {in_words(move.planned)}.{on}\nIts effect: {move.prompt}"
            after = self._model.ask(_question(current, page, move, words), edits_schema(page), partial(_edited, page))
        return Made(self.adopt(after), boxes)

    def _box(self, page: Screen, element: Element) -> Box:
        """Where Chromium drew it."""
        boxes = self._boxes.get(page) or self._boxes.put(page, Compiled(pages.in_sight(page), self._renderer).boxes)
        if element.id not in boxes or not (box := pages.shown_part(page, element, boxes[element.id])).area:
            raise ReplyError(f"element {element.id} is out of sight")
        return box

    def _scrolled(self, current: Shown, page: Screen, move: Move, area: Element, wanted: tuple[int, int]) -> Screen:
        if pages.reach(page, area, wanted) == (0, 0):
            words = (
                f"The action: {in_words(move.planned)}.\nIts effect: {move.prompt}\nElement {area.id} has no more "
                'content on that side. Do not scroll it: only "add" the rows beyond it, nearest first, or nothing '
                "if it ends there."
            )
            question, read = _question(current, page, move, words), partial(_continued, page, area, wanted)
            page = self._model.ask(question, edits_schema(page), read)
        return pages.edited(page, pages.scrolling(page, area, pages.reach(page, area, wanted)))


def _question(current: Shown, page: Screen, move: Move, words: str) -> Question:
    picture = reduced(Screenshot.load(current.image).decode())
    return Question(
        move.about, prompts.EDITOR, [picture, prompts.setting(move.world), words, editing(page)], _EDIT_TOKENS
    )


def _edited(page: Screen, reply: Reply) -> Screen:
    try:
        return pages.with_panels(pages.edited(page, reply.parsed(WrittenEdits).edits(page)), page)
    except InputError as error:
        raise ReplyError(f"the edits cannot be applied ({error})") from None


def _continued(page: Screen, area: Element, wanted: tuple[int, int], reply: Reply) -> Screen:
    """The page with more rows beyond the area's edge. Other edits would spoil an exact scroll, and are left out."""
    inside = {element.id for element in page.subtree(area)} - {area.id}
    try:
        for like, texts in [row[:2] for row in reply.parsed(WrittenEdits).add if row[0] in inside][:_MOST_ROWS]:
            page = pages.edited(page, [pages.row_beyond(page, page.by_id[like], texts, wanted)])
    except InputError as error:
        raise ReplyError(f"the edits cannot be applied ({error})") from None
    return page


def _written_page(renderer: Renderer, size: tuple[int, int], canvas: tuple[int, int], reply: Reply) -> Screen:
    """Unlike `read_page`, it keeps what lies beyond the screen's edge."""
    screen, (across, down) = Box(0, 0, *size), (_BEYOND * side for side in size)
    try:
        page = sanitise(reply.whole(), size, canvas)
        png, nodes = renderer.inspect(page.html, *size, NODES_SCRIPT)
        window, *rest = elements_of(nodes, page, Box(-across, -down, size[0] + across, size[1] + down))
    except (InputError, msgspec.DecodeError) as error:
        raise ReplyError(f"the page cannot be used: {error}") from None
    written = Screen(*size, (replace(window, box=screen), *rest))
    if not any(element.text for element in pages.in_sight(written).elements):
        raise ReplyError("the page shows no text")
    # No look describes a drawing, so it keeps its pixels.
    drawn, drawings = Image.open(io.BytesIO(png)), (e for e in rest if e.role == "image" and e.id not in page.pictures)
    pixels = {e.id: cut_out(drawn, e.box) for e in drawings if e.box.area and pages.shown_part(written, e) == e.box}
    return Screen(*size, written.elements, paintings=pixels)
