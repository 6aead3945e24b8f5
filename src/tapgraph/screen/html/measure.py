"""Takes a screenshot apart into text, flat shapes and cut-outs, each owned by one element.

The text is found and painted out. Shapes are then painted on a blank canvas, the largest first, wherever they
explain the image better. What the canvas still lacks is cut out.
"""

import math

import numpy as np

from tapgraph.screen.arrays import Array, commonest, crop, difference, gap, palette, strongest_channel, thinned
from tapgraph.screen.boxes import around, grown
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.html.cutouts import CELL, cells, cells_touched, cut, shaded, unexplained
from tapgraph.screen.html.drawing import Drawing, Line, Measured, Shape
from tapgraph.screen.html.geometry import floats, is_secret, point
from tapgraph.screen.html.ink import erase
from tapgraph.screen.html.lettering import find_lines
from tapgraph.screen.html.neutral import ACCENT
from tapgraph.screen.html.shapes import SAME, filled, flat_regions, outlined, paint, rules
from tapgraph.screen.html.undescribed import read_undescribed
from tapgraph.screen.look import Colour
from tapgraph.screen.screen import Screen

_PAGE = -1  # the place in painting order of what lies outside the window


def measure(screen: Screen) -> Measured:
    image = np.array(screen.image())
    accent, dim = _accent(image), _dim(screen, image)
    drawings = {element.id: Drawing() for element in screen.elements} | {NO_PARENT: Drawing()}
    _lift_text(screen, image, drawings)
    regions = list(flat_regions(image))
    layers = _Layers(screen, image, drawings, _panel(screen, image, regions))
    fills = [shape for box in dict.fromkeys(e.box for e in screen.elements) if (shape := filled(image, box))]
    for shape in sorted([*regions, *fills], key=lambda shape: -shape.box.area):
        layers.offer(shape)
    _lift_undescribed(screen, image, layers)
    for shape in list(rules(image, layers.canvas)):
        layers.add(shape)
    lacking = unexplained(image, layers.repainted())
    for place, cutout in cut(image, lacking, layers.owners(lacking), layers.top):
        layers.drawing(place).cutouts.append(cutout)
    for element in screen.elements:
        if (pixels := crop(layers.canvas, element.box)).size:
            drawings[element.id].ground = commonest(pixels, 8)
    return Measured(drawings, accent, dim)


def _lift_text(screen: Screen, image: Array, drawings: dict[int, Drawing]) -> None:
    """Finds each text and paints it out, from the front, so that no ink is claimed twice."""
    for element in reversed(screen.elements):
        frame = grown(element.box, 2 + element.box.height // 10) if screen.from_pixels else element.box
        frame = frame.within(screen.box)
        if not element.text.strip() or min(frame.width, frame.height) < 5:
            continue
        drawings[element.id].lines = _lifted(image, frame, element.text, in_tree=not screen.from_pixels)


def _lift_undescribed(screen: Screen, image: Array, layers: _Layers) -> None:
    """Text in a picture, a password or the status bar stays as it is."""
    owners, unit = layers.owners(), point(screen)
    readable = np.array([not (e.role == "image" or is_secret(e)) for e in screen.elements] + [True])  # the page is last
    for frame, text in read_undescribed(image, layers.canvas, readable[owners], unit):
        if lines := _lifted(image, frame, text, in_tree=False):
            under = crop(owners, cells_touched(around([line.ink for line in lines])))
            # A line that a dialog's edge cuts belongs to the page behind, and must not travel with the dialog.
            place = _PAGE if (under == _PAGE).mean() > 0.5 else int(under.max())
            layers.drawing(place).extras += [(text, line) for line in lines]


def _lifted(image: Array, frame: Box, text: str, *, in_tree: bool) -> list[Line]:
    pixels, (x, y) = crop(image, frame), frame[:2]
    lines, ink = find_lines(pixels.copy(), text, in_tree=in_tree)
    for line in lines:
        assert ink
        erase(pixels, ink, line.ink, line.colour)
    return [line._replace(ink=line.ink.moved(x, y), left=line.left + x, baseline=line.baseline + y) for line in lines]


def _panel(screen: Screen, image: Array, regions: list[Shape]) -> Shape:
    """The window's own background. A dialog's window also holds a clear margin for its shadow."""
    window = screen.window.within(screen.box)
    colour = commonest(crop(image, window))
    own = [r.box for r in regions if gap(r.colour, colour) <= SAME and _holds(window, r.box, 2)]
    if floats(screen) and own and around(own).area > 0.5 * window.area:
        return outlined(image, around(own), colour)
    return Shape(window, colour)


class _Layers:
    """The shapes chosen so far, and which element paints last at each place."""

    def __init__(self, screen: Screen, image: Array, drawings: dict[int, Drawing], panel: Shape) -> None:
        self._screen, self._image, self._drawings, self._panel = screen, image, drawings, panel
        self._boxes = [element.box.within(panel.box) for element in screen.elements]
        self._edges = np.array(self._boxes)
        self._areas = np.array([box.area for box in self._boxes])
        self._slack = max(min(screen.width, screen.height) // 200, 1)
        self.top = np.full((math.ceil(screen.height / CELL), math.ceil(screen.width / CELL)), _PAGE, np.int32)
        self._texts = [(at, line.ink) for at, e in enumerate(screen.elements) for line in drawings[e.id].lines]
        self.canvas = np.empty_like(image)
        self.drawing(_PAGE).shapes.append(Shape(screen.box, commonest(image)))
        self.drawing(0).shapes.append(panel)
        crop(self.top, cells_touched(panel.box))[:] = 0
        self.repainted()

    def drawing(self, place: int) -> Drawing:
        return self._drawings[NO_PARENT if place == _PAGE else self._screen.elements[place].id]

    def offer(self, shape: Shape) -> None:
        """Adds the shape if the canvas lacks it."""
        seen, drawn = (thinned(crop(layer, shape.box)) for layer in (self._image, self.canvas))
        own = difference(seen, shape.colour) <= SAME
        if not _holds(self._panel.box, shape.box, self._slack):  # the window will cover the rest
            own &= ~thinned(self._in_panel(shape.box))
        lacking = np.count_nonzero(own & (difference(drawn, shape.colour) > SAME))
        if shape.border_width or lacking > 0.15 * np.count_nonzero(own):
            self.add(shape)

    def add(self, shape: Shape) -> None:
        place = self._place(shape.box)
        if place == _PAGE:
            self.drawing(place).shapes.append(shape)
            covered = crop(self.canvas, self._panel.box).copy() if shape.box.within(self._panel.box).area else None
            paint(self.canvas, shape)
            if covered is not None:
                crop(self.canvas, self._panel.box)[:] = covered
            if not floats(self._screen) and covered is not None:  # a bar may run on past the window's edge
                self.add(shape._replace(box=shape.box.within(self._panel.box)))
            return
        element = self._screen.elements[place]
        if element.role == "image" and shape.box.area < 0.9 * element.box.area:
            return  # a part of the picture
        self.drawing(place).shapes.append(shape)
        paint(self.canvas, shape)
        top = crop(self.top, cells_touched(shape.box))
        np.maximum(top, place, out=top)

    def repainted(self) -> Array:
        """The canvas in the browser's order, which can differ from the order of size."""
        for place in range(_PAGE, len(self._boxes)):
            for shape in self.drawing(place).shapes:
                paint(self.canvas, shape)
        return self.canvas

    def owners(self, lacking: Array | None = None) -> Array:
        """For each cell, the smallest element there that no later background covers."""
        owners, elements = self.top.copy(), self._screen.elements
        places = {element.id: place for place, element in enumerate(elements)}
        order = sorted(range(len(elements)), key=lambda place: (-self._areas[place], _showy(elements[place])))
        for place in order:
            box = cells(self._boxes[place])
            if lacking is None or elements[place].role != "text" or not _within_picture(lacking, box):
                crop(owners, box)[crop(self.top, box) <= place] = place
        for place in order:  # a shadow goes with the card or the button that casts it
            if elements[place].parent != NO_PARENT and self.drawing(place).shapes:
                near = crop(owners, cells(grown(self._boxes[place], 4 * self._slack)))
                near[near == places[elements[place].parent]] = place
            if lacking is not None and self._hovers(place):
                self._claim_shadow(owners, place)
        for place, element in enumerate(elements):  # no bitmap may cover live text
            drawing = self._drawings[element.id]
            for line in [*drawing.lines, *(line for _, line in drawing.extras)]:
                under = crop(owners, cells_touched(line.ink))
                np.minimum(under, place, out=under)
        return owners

    def _hovers(self, place: int) -> bool:
        """Whether it is a small button that lies over a list or a control which does not hold it."""
        screen, box = self._screen, self._boxes[place]
        if not (screen.elements[place].tappable and box.area and max(box.width, box.height) < 100 * point(screen)):
            return False
        earlier = self._edges[:place]
        beneath = np.flatnonzero(((earlier[:, :2] <= box.centre) & (earlier[:, 2:] > box.centre)).all(axis=1))
        holders = {ancestor.id for ancestor in screen.ancestors(screen.elements[place])}
        return any((e := screen.elements[at]).id not in holders and (e.clips or e.tappable) for at in beneath)

    def _claim_shadow(self, owners: Array, place: int) -> None:
        """A floating button's shadow falls on anything, and its rim spills past its box."""
        area = cells_touched(grown(self._boxes[place], 8 * self._slack).within(self._panel.box))
        own, near = shaded(self._image, self.canvas, area), crop(owners, area)
        crop(own, grown(cells(self._boxes[place]), 2).moved(-area.left, -area.top))[:] = True
        near[own & (near < place) & (crop(self.top, area) <= place)] = place

    def _in_panel(self, box: Box) -> Array:
        mask = np.zeros((box.height, box.width), bool)
        crop(mask, self._panel.box.moved(-box.left, -box.top))[:] = True
        return mask

    def _place(self, box: Box) -> int:
        """The smallest element that holds the box, paints after what lies under it, and before the text on it."""
        slack = self._slack
        if not _holds(self._panel.box, box, slack):
            return _PAGE
        under = thinned(crop(self.top, cells(grown(box, CELL // 2))), 9)
        first = max(int(np.median(under)), 0) if under.size else 0
        last = min((at for at, ink in self._texts if ink.within(box).area > 0.5 * ink.area), default=len(self._boxes))
        left, top, right, bottom = grown(box, -slack)
        edges = self._edges[first : last + 1]
        holding = (edges[:, 0] <= left) & (edges[:, 1] <= top) & (edges[:, 2] >= right) & (edges[:, 3] >= bottom)
        places = np.flatnonzero(holding) + first
        return int(places[self._areas[places].argmin()]) if len(places) else min(first, last)


def _within_picture(lacking: Array, box: Box) -> bool:
    """A caption does not own the part of a picture that it lies on."""
    wider, inside = crop(lacking, grown(box, 3)), crop(lacking, box)
    return bool(wider.sum() - inside.sum() > 0.6 * (wider.size - inside.size) > 0)


def _showy(element: Element) -> bool:
    return element.role not in ("group", "list")


def _holds(outer: Box, inner: Box, slack: int) -> bool:
    return grown(outer, slack).within(inner) == inner


def _accent(image: Array) -> Colour:
    pixels = np.ascontiguousarray(thinned(image, 200))
    vivid = palette(pixels[difference(pixels, np.roll(pixels, 1, axis=2)) > 70] // 4 * 4)
    return vivid[0][0] if vivid and vivid[0][1] > 3 else ACCENT


def _dim(screen: Screen, image: Array) -> float:
    """Nearly every page has some white, so the brightest colour left beside a dialog tells how dark its veil is."""
    light = strongest_channel(image[::CELL, ::CELL])
    crop(light, cells(grown(screen.window, CELL)))[:] = 0
    brightest = int(light[len(light) // 14 : -len(light) // 11].max(initial=0))  # the system's bars are not dimmed
    return 0 if brightest > 215 else round(min(1 - brightest / 255, 0.6), 2)
