"""Small screens, built in code, for the tests of page identity."""

from tapgraph.ingest.clustering import Move, assign
from tapgraph.query.page_index import PageIndex
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.fingerprint import fingerprint
from tapgraph.screen.screen import Screen

WIDTH, HEIGHT = 1080, 1920


def node(role, box, name="", text="", *children, **flags):
    resource_id = name if ":" in name or not name else f"shop:id/{name}"
    return {"role": role, "box": Box(*box), "resource_id": resource_id, "text": text, **flags}, children


def screen(root, activity="MainActivity", size=(WIDTH, HEIGHT), **more):
    elements = []

    def add(item, parent):
        number = len(elements)
        elements.append(Element(number, parent, **item[0]))
        for child in item[1]:
            add(child, number)

    add(root, NO_PARENT)
    return Screen(*size, tuple(elements), "shop", activity, **more)


def toolbar(title, up="Navigate up", *extra):
    back = node("button", (0, 60, 150, 210), clickable=True, description=up)
    heading = [node("text", (180, 100, 600, 170), text=title)] if title else []
    return node("group", (0, 60, WIDTH, 210), "toolbar", "", back, *heading, *extra)


def rows(texts, name, left=0, top=300, right=WIDTH, **flags):
    boxes = [(left, top + 120 * i, right, top + 120 * (i + 1)) for i in range(len(texts))]
    items = [
        node("group", box, "", "", node("text", box, name, text), clickable=True)
        for box, text in zip(boxes, texts, strict=True)
    ]
    return node("list", (left, top, right, top + 120 * max(len(texts), 1)), "rows", "", *items, **flags)


def page(*parts, size=(WIDTH, HEIGHT), **more):
    return screen(node("group", (0, 0, *size), "android:id/content", "", *parts), size=size, **more)


def tabs(selected):
    items = [
        node("tab", (360 * i, 1780, 360 * (i + 1), 1920), text=label, clickable=True, selected=label == selected)
        for i, label in enumerate(("Plants", "Pots", "Tools"))
    ]
    return node("group", (0, 1780, WIDTH, 1920), "tabs", "", *items)


def catalogue(items=("Fern", "Ivy"), title="Catalogue", *extra, **more):
    add = node("button", (900, 1600, 1040, 1740), "add", clickable=True)
    return page(toolbar(title), rows(items, "plant_name"), add, *extra, **more)


def searching():
    field = node("input", (180, 80, 900, 190), "search_field", editable=True, focused=True)
    return catalogue(("Fern", "Ivy"), "Catalogue", field)


def preferences(title, options, up="Navigate up"):
    return page(toolbar(title, up), rows(options, "android:id/title", scrollable=True), activity="SettingsActivity")


def checkout():
    fields = [
        node("input", (40, 400 + 200 * i, 1040, 540 + 200 * i), name, editable=True) for i, name in enumerate("ab")
    ]
    return page(toolbar("Checkout"), *fields, node("button", (40, 900, 1040, 1040), "pay", "Pay", clickable=True))


def dialog(title="", message="", choices=(), buttons=("Cancel", "OK")):
    parts = [node("text", (80, 620, 1000, 700), "android:id/alertTitle", title)] if title else []
    parts += [node("text", (80, 720, 1000, 800), "android:id/message", message)] if message else []
    parts += [rows(choices, "android:id/text1", 80, 800, 1000)] if choices else []
    for i, label in enumerate(buttons):
        box = (500 + 250 * i, 1300, 740 + 250 * i, 1400)
        parts.append(node("button", box, f"android:id/button{i + 1}", label, clickable=True))
    return screen(node("group", (40, 600, 1040, 1420), "android:id/parentPanel", "", *parts))


def menu(*items):
    return screen(node("group", (560, 70, 1070, 70 + 120 * len(items)), "", "", rows(items, "title", 560, 70, 1070)))


def with_drawer(width, size=(WIDTH, HEIGHT), content_left=0):
    panel = node("group", (0, 0, width, size[1]), "left_drawer", "", rows(("Home", "Orders"), "entry", right=width))
    add = node("button", (900, 800, 1040, 940), "add", clickable=True)
    content = node("group", (content_left, 0, *size), "", "", toolbar("Catalogue"), rows(["Fern"], "plant_name"), add)
    return page(content, panel, size=size)


def read_from_pixels(title, lines):
    texts = [node("text", (40, 300 + 120 * i, 600, 350 + 120 * i), text=line) for i, line in enumerate(lines)]
    root = node("group", (0, 0, WIDTH, HEIGHT), "", "", node("text", (180, 100, 600, 170), text=title), *texts)
    return screen(root, activity="", from_pixels=True)


def assigned(screens, moves=(), index=None):
    steps = [Move(before.id, control, after.id) for before, control, after in moves]
    return assign(index or PageIndex("", []), {s.id: fingerprint(s) for s in screens}, steps)


def cluster_count(*screens, moves=()):
    return len(set(assigned(screens, moves).cluster_of.values()))
