"""Screenshots drawn with Pillow, each with its hierarchy. Their text is put in the OCR's cache, so they need no OCR."""

import io

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.pixels.cache import Line, remembered
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

WIDTH, HEIGHT = 540, 960
ROW = 90


class Drawing:
    def __init__(self, paper="white", ink="black", size=(WIDTH, HEIGHT)):
        self.image, self.ink = Image.new("RGB", size, paper), ink
        self.pen = ImageDraw.Draw(self.image)
        self.lines, self.elements = [], []
        self.add("group", Box(0, 0, *size), NO_PARENT)

    def add(self, role, box, parent=0, **fields):
        self.elements.append(Element(len(self.elements), parent, role, box, **fields))
        return len(self.elements) - 1

    def write(self, x, y, text, size=24, ink=None):
        font = ImageFont.load_default(size)
        self.pen.text((x, y), text, fill=ink or self.ink, font=font)
        middles = [x + (font.getlength(text[:n]) + font.getlength(text[: n + 1])) / 2 for n in range(len(text))]
        left, top, right, bottom = map(round, self.pen.textbbox((x, y), text, font=font))
        shown = tuple(round(middle) for middle, letter in zip(middles, text, strict=True) if letter != " ")
        self.lines.append(Line(Box(left - 4, top - 5, right + 4, bottom + 5), text, 1.0, shown))
        return Box(left, top, right, bottom)

    def system_bars(self):
        self.write(14, 8, "9:41", 18)
        self.pen.rectangle((0, HEIGHT - 64, WIDTH, HEIGHT), fill="black")
        for x in (135, 270, 405):
            self.pen.ellipse((x - 11, HEIGHT - 43, x + 11, HEIGHT - 21), fill="white")

    def toolbar(self, title):
        self.pen.rectangle((0, 36, WIDTH, 116), fill="#2a4fb8")
        self.write(24, 60, title, 28, "white")
        self.add("text", Box(24, 56, 400, 98), text=title, resource_id="app:id/title")
        self.pen.polygon([(484, 90), (512, 90), (498, 62)], fill="white")
        self.add("button", Box(462, 40, 534, 112), description="Sort", resource_id="app:id/sort", clickable=True)

    def switch(self, x, y, on):
        self.pen.rounded_rectangle((x, y, x + 60, y + 32), 16, fill="#0a8f6a" if on else "#999999")
        knob = x + 32 if on else x + 4
        self.pen.ellipse((knob, y + 4, knob + 24, y + 28), fill="white")

    def rows(self, names, top=130, on=()):
        holder = self.add("list", Box(0, top, WIDTH, HEIGHT - 64), resource_id="app:id/notes")
        for name in names:
            row = self.add("group", Box(0, top, WIDTH, top + ROW), holder, clickable=True)
            self.write(40, top + 30, name)
            self.add("text", Box(40, top + 28, 420, top + 62), row, text=name, resource_id="app:id/name")
            self.switch(450, top + 29, name in on)
            box = Box(440, top + 15, 520, top + 75)
            self.add("switch", box, row, resource_id="app:id/done", checkable=True, checked=name in on)
            top += ROW

    def cover(self, box, *, scrim):
        """A white window over the page, with a scrim or else a shadow around it."""
        shade = Image.new("L", self.image.size, 150 if scrim else 0)
        if not scrim:
            ImageDraw.Draw(shade).rectangle(box.moved(0, 8), fill=70)
        self.image.paste("black", mask=shade.filter(ImageFilter.GaussianBlur(14)))
        self.pen.rectangle((box.left, box.top, box.right - 1, box.bottom - 1), fill="white")
        self.lines = [line for line in self.lines if not line.box.within(box).area]
        self.elements = []
        self.add("group", box, NO_PARENT)

    def png(self):
        file = io.BytesIO()
        self.image.save(file, "PNG")
        return file.getvalue()

    def bare(self):
        remembered(Screenshot.load(self.png()), self.image.size, lambda: self.lines)
        return Screen.load(self.png())

    def stored(self):
        return Screen(*self.image.size, tuple(self.elements), "app", "Main", Screenshot.load(self.png()))


def notes(names=("Apples", "Bread", "Candles"), title="Shopping", on=(), **style):
    drawing = Drawing(**style)
    drawing.system_bars()
    drawing.toolbar(title)
    drawing.rows(names, on=on)
    return drawing


def texts_of(screen):
    return [element.text for element in screen.elements if element.text]
