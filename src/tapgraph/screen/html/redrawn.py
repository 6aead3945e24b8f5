"""Draws an element with the look measured from its origin, but with its own box, text and state."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tapgraph.screen.boxes import around
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element
from tapgraph.screen.html import css, widgets
from tapgraph.screen.html.drawing import Cutout, Drawing, Measured, Shape, brightness, css_colour
from tapgraph.screen.html.geometry import cut_edges, point
from tapgraph.screen.html.neutral import ink_on, neutral_look
from tapgraph.screen.html.text import Type, extra_text, flowed_text, plain_type, seen_text, seen_type
from tapgraph.screen.look import Colour
from tapgraph.screen.screen import Screen

_OTHER_GROUND = 60  # of 255 in brightness


@dataclass
class Redrawn:
    screen: Screen
    element: Element
    source: Screen
    seen: Element
    measured: Measured
    accent: Colour

    def __post_init__(self) -> None:
        self._drawing = self.measured.drawings[self.seen.id]
        self.ground = self._drawing.ground
        self._resized = (self.element.box.width, self.element.box.height) != (self.seen.box.width, self.seen.box.height)

    def written(self) -> tuple[str, str]:
        """The element's style and content."""
        element, seen, frame = self.element, self.seen, self._frame
        reflow = element.text != seen.text or (self._resized and self._cut_short())
        repainted = element.picture or element.id in self.screen.paintings
        marks = [] if repainted else [m for m in self._drawing.marks if not (reflow and self._may_be_text(m))]
        indicator, colour = "", None
        has_indicator = element.role in widgets.TOGGLES or not (element.text or self.screen.children(element))
        if element.checked != seen.checked and has_indicator:
            marks, indicator = self._toggled(marks)
        elif (element.checked, element.selected) != (seen.checked, seen.selected):
            marks, colour = self._highlighted(marks)
        if self._resized:
            marks = [self._refitted(mark) for mark in marks]
        style = ""
        if marks and isinstance(marks[0], Shape) and marks[0].box == frame:
            style, marks = css.shape_style(marks[0]), marks[1:]
        inner = "".join(css.mark(mark, frame) for mark in marks) + indicator
        if not (reflow or repainted):
            inner += "".join(extra_text(text, line, frame) for text, line in self._drawing.extras)
        if inner and (frame.width < seen.box.width or frame.height < seen.box.height):
            inner = css.clipped(inner)
        if element.parent == NO_PARENT and self.screen.behind:
            inner = self._shadow() + inner
        return style, inner + self._text(reflow, colour)

    def borrowed_ground(self, under: Colour) -> str:
        """The style for a part of another screen that lay on a bar there, without which it cannot be read here."""
        if self.element.parent == NO_PARENT or abs(brightness(self.ground) - brightness(under)) < _OTHER_GROUND:
            return ""
        if self.screen.observed(self.screen.by_id[self.element.parent])[0].id == self.source.id:
            return ""
        shapes = (shape for part in self.source.subtree(self.seen) for shape in self.measured.drawings[part.id].shapes)
        return "" if any(s.colour == self.ground for s in shapes) else f";background:{css_colour(self.ground)}"

    def _text(self, reflow: bool, colour: Colour | None) -> str:
        element, lines = self.element, self._drawing.lines
        if not element.text:
            return ""
        state_word = element.role == "switch" and not lines  # "on" or "off", which is not shown
        is_blanked = PASSWORD_MASK in element.text and not lines  # the screenshot no longer shows the text
        if (reflow or is_blanked) and not state_word:
            return flowed_text(self.screen, element, self._type(colour))
        if colour:
            lines = [line._replace(colour=colour) for line in lines]
        return seen_text(element.text, lines, self._frame, self._resized or any(line.clipped for line in lines))

    def _type(self, colour: Colour | None) -> Type:
        element, ground = self.element, self.ground
        models = [(self.seen, self._drawing), *self._twins()]
        lettered = [model for model in models if model[1].lines]
        if lettered:
            model, drawing = min(lettered, key=lambda model: any(line.clipped for line in model[1].lines))
            old = drawing.lines[0].colour
            faint = abs(brightness(old) - brightness(ground)) < 150
            if element.editable and (faint or max(old) - min(old) > 100):  # that was its hint
                colour = ink_on(ground)
            return seen_type(self.source, model, drawing.lines, colour)
        if self._drawing.extras:
            return seen_type(self.source, self.seen, [line for _, line in self._drawing.extras], colour)
        look = neutral_look(self.screen, element, ground, self.accent)
        type_ = plain_type(self.screen, element, look, ground)._replace(colour=css_colour(colour or ink_on(ground)))
        box = self.seen.box
        icons = [
            c.box.right - box.left
            for c in self._drawing.cutouts
            if not self._may_be_text(c) and c.box.right < box.centre[0]
        ]
        return type_._replace(before=max(icons, default=0) + type_.before)

    def _cut_short(self) -> bool:
        """Whether the element has grown, and the screenshot showed less of its text than now fits."""
        lines, box, seen = self._drawing.lines, self.element.box, self.seen.box
        if not self.seen.text or (box.width == seen.width and box.height < seen.height):
            return False
        shown = "".join(self.seen.text[line.start : line.end] for line in lines if not line.clipped)
        return box.width != seen.width or "".join(shown.split()) != "".join(self.seen.text.split())

    def _may_be_text(self, mark: Shape | Cutout) -> bool:
        """Whether a mark could be something of the old text: a caret, a hint, or letters that were not recognised."""
        box, own, lines = mark.box, self.seen.box, self._drawing.lines
        unit = point(self.source)
        if isinstance(mark, Shape):
            return box.width < 0.6 * own.width and box.height < 0.9 * own.height
        if box.height < 8 * unit and box.width > 0.6 * own.width:
            return False  # an underline
        if lines:
            ink = around([line.ink for line in lines])
            whole = not self.seen.text[lines[-1].end :].strip()
            beside = (box.right <= ink.left + unit and not self.seen.text[: lines[0].start].strip()) or (
                whole and box.left >= ink.right
            )
            apart = whole and not lines[0].start and (box.bottom <= ink.top or box.top >= ink.bottom)
            return not ((beside and box.width > 6 * unit) or apart or box.area > 0.8 * own.area)
        at_edge = min(box.left - own.left, own.right - box.right) < 20 * unit
        icon = at_edge and 0.6 < box.width / box.height < 1.6
        return not (icon and (not self.seen.text or self.seen.role in widgets.TOGGLES))

    def _twins(self, **state: bool) -> Iterator[tuple[Element, Drawing]]:
        """Observed elements of the same kind, in the given state."""
        seen = self.seen
        for other in self.source.elements:
            # Toggles look alike whatever their ids.
            named_alike = other.resource_id == seen.resource_id or seen.role in widgets.TOGGLES
            alike = named_alike and (other.role, other.widget) == (seen.role, seen.widget)
            akin = seen.resource_id or other.parent == seen.parent or other.box.height == seen.box.height
            if alike and akin and other is not seen and all(getattr(other, name) == state[name] for name in state):
                yield other, self.measured.drawings[other.id]

    def _toggled(self, marks: list[Shape | Cutout]) -> tuple[list[Shape | Cutout], str]:
        """The marks without the old indicator, and the new one: a like element's, or one in CSS."""
        element, own, unit = self.element, self.seen.box, point(self.source)

        def indicator(marks: list[Shape | Cutout]) -> list[Shape | Cutout]:
            return [mark for mark in marks if mark.box.width < 64 * unit]

        def ground(toggle: Element) -> Colour:
            """A switch that fills its box has its own track for a ground, so its holder's counts."""
            is_bare = toggle.role == "switch" and toggle.box.width < 64 * unit and toggle.parent != NO_PARENT
            return self.measured.drawings[toggle.parent if is_bare else toggle.id].ground

        old = indicator(marks)
        rest = [mark for mark in marks if mark not in old]
        for other, drawing in self._twins(checked=element.checked, enabled=element.enabled):
            same_size = abs(other.box.width - own.width) + abs(other.box.height - own.height) <= 2
            legible = drawing.lines or not self._drawing.lines
            if same_size and legible and ground(other) == ground(self.seen) and (new := indicator(drawing.marks)):
                return rest + [_moved(mark, other.box, own) for mark in new], ""
        at = widgets.toggle_box(element, unit)
        if old:
            x, y = _moved(max(old, key=lambda mark: mark.box.area), self._frame, element.box).box.centre
            at = at.moved(x - at.centre[0], y - at.centre[1])
        return rest, widgets.toggle(element, at, ground(self.seen), self.accent)

    def _highlighted(self, marks: list[Shape | Cutout]) -> tuple[list[Shape | Cutout], Colour | None]:
        """The marks and the text colour of a tab or a row that was selected or left, borrowed from a like one."""
        for other, drawing in self._twins(checked=self.element.checked, selected=self.element.selected):
            shapes = [_moved(shape, other.box, self.seen.box) for shape in drawing.shapes]
            icons = [mark for mark in marks if isinstance(mark, Cutout)]
            return [*shapes, *icons], drawing.lines[0].colour if drawing.lines else None
        return marks, None

    @cached_property
    def _frame(self) -> Box:
        """The element's box in the source's pixels. One that a list's top edge cuts keeps its bottom in place."""
        box, seen = self.element.box, self.seen.box
        if not self._resized:
            return seen
        screen, cut = (self.screen, self.element) if box.height < seen.height else (self.source, self.seen)
        top = seen.bottom - box.height if cut_edges(screen, cut)[0] and not cut.scrollable else seen.top
        return Box(seen.left, top, seen.left + box.width, top + box.height)

    def _refitted(self, mark: Shape | Cutout) -> Shape | Cutout:
        """Backgrounds and dividers follow the edges of a box that has changed size, unless a list merely cuts it."""
        if isinstance(mark, Cutout):
            return mark
        seen, frame, (left, top, right, bottom) = self.seen.box, self._frame, mark.box
        if mark.box.width > 0.6 * seen.width:
            right += frame.right - seen.right
        if frame.height > seen.height or not any(cut_edges(self.screen, self.element)):
            if mark.box.height > 0.6 * seen.height:
                top, bottom = top + frame.top - seen.top, bottom + frame.bottom - seen.bottom
            elif top >= seen.bottom - mark.box.height - 2:
                top, bottom = top + frame.bottom - seen.bottom, bottom + frame.bottom - seen.bottom
        return mark._replace(box=Box(left, top, max(right, left), max(bottom, top)))

    def _shadow(self) -> str:
        """The recorded shadow lies on the recorded page behind, which is not drawn."""
        panel, unit = self._drawing.shapes[0], point(self.screen)
        box = self._refitted(panel).box if self._resized else panel.box
        shadow = f"border-radius:{panel.radii[0]}px;box-shadow:0 {css.px(2 * unit)} {css.px(8 * unit)} #0005"
        return f'<i style="{css.placed(box, self._frame)};{shadow}"></i>'


def _moved(mark: Shape | Cutout, old: Box, new: Box) -> Shape | Cutout:
    """A mark of one element as it would lie in another."""
    box = mark.box.moved(new.left - old.left, new.top - old.top)
    if isinstance(mark, Shape) and mark.box.width > 0.6 * old.width:
        box = box._replace(right=box.right + new.width - old.width)
    return mark._replace(box=box)
