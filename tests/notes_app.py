"""A tiny notes app, as hierarchies that tests can record and ask about. Its display is 1080x1920."""

import json
from xml.sax.saxutils import quoteattr

from tapgraph import Click, Key, Open, Recorder, Screen, Type

APP = "org.example.notes"
TITLES = ("Groceries", "Holiday plans", "Reading list")
ADD, MORE, UP, BLANK = Click(950, 1750), Click(1010, 150), Click(70, 150), Click(500, 150)
CANCEL, OK, NAME_FIELD = Click(650, 1080), Click(870, 1080), (540, 900)
SETTINGS_ITEM, ABOUT_ITEM = Click(800, 160), Click(800, 300)
DARK_MODE, AUTOSAVE = Click(500, 320), Click(500, 480)


def row(number):
    return Click(540, 320 + 160 * number)


def node(widget, box, *children, id="", text="", desc="", **flags):
    attributes = {
        "class": f"android.widget.{widget}",
        "package": APP,
        "resource-id": f"{APP}:id/{id}" if id else "",
        "text": text,
        "content-desc": desc,
        "bounds": "[{},{}][{},{}]".format(*box),
    } | {name.replace("_", "-"): str(value).lower() for name, value in flags.items()}
    written = " ".join(f"{name}={quoteattr(value)}" for name, value in attributes.items())
    return f"<node {written}>{''.join(children)}</node>"


def dump(activity, *children, window=(0, 0, 1080, 1920)):
    root = node("FrameLayout", window, *children)
    return f'<hierarchy width="1080" height="1920" activity="{activity}">{root}</hierarchy>'


def toolbar(title, *, up=True):
    return node(
        "LinearLayout",
        (0, 70, 1080, 230),
        node("ImageButton", (0, 70, 140, 230), desc="Navigate up", clickable=True) if up else "",
        node("TextView", (160, 110, 400, 190), id="title", text=title),
        node("ImageButton", (940, 70, 1080, 230), id="more", desc="More options", clickable=True),
        id="toolbar",
    )


def home(titles=TITLES):
    rows = (
        node(
            "LinearLayout",
            (0, top, 1080, top + 160),
            node("TextView", (40, top + 40, 900, top + 120), id="note_title", text=title),
            id="note_row",
            clickable=True,
        )
        for top, title in zip(range(240, 1520, 160), titles, strict=False)
    )
    return dump(
        "Main",
        toolbar("Notes", up=False),
        node("ListView", (0, 240, 1080, 1520), *rows, id="notes", scrollable=len(titles) >= 8),
        node("ImageButton", (870, 1670, 1030, 1830), id="add", desc="Add", clickable=True),
    )


def note(title):
    return dump(
        "Note",
        toolbar("Note"),
        node("TextView", (40, 260, 1040, 360), id="heading", text=title),
        node("TextView", (40, 380, 1040, 440), id="edited", text=f"{title} was edited today"),
        node("Button", (40, 1700, 500, 1820), id="share", text="Share", clickable=True),
        node("Button", (560, 1700, 1040, 1820), id="pin", text="Pin", clickable=True),
    )


def new_note(text="", *, password=False):
    return dump(
        "Main",
        node("TextView", (140, 720, 940, 800), id="alertTitle", text="New note"),
        node("EditText", (140, 840, 940, 960), id="name", text=text, clickable=True, focused=True, password=password),
        node("Button", (540, 1020, 760, 1140), id="button2", text="Cancel", clickable=True),
        node("Button", (780, 1020, 960, 1140), id="button1", text="OK", clickable=True),
        window=(90, 680, 990, 1180),
    )


def menu():
    items = (
        node(
            "LinearLayout",
            (560, top, 1060, top + 140),
            node("TextView", (600, top + 30, 1020, top + 110), id="title", text=text),
            clickable=True,
        )
        for top, text in ((90, "Settings"), (230, "About"))
    )
    return dump("Main", node("ListView", (560, 90, 1060, 370), *items), window=(560, 90, 1060, 370))


def settings(dark=False, autosave=True):
    rows = (
        node(
            "LinearLayout",
            (0, top, 1080, top + 160),
            node("TextView", (40, top + 40, 700, top + 120), text=text),
            node("Switch", (900, top + 40, 1040, top + 120), checkable=True, checked=on),
            id=name,
            clickable=True,
        )
        for top, name, text, on in ((240, "dark", "Dark mode", dark), (400, "autosave", "Save as I type", autosave))
    )
    return dump("Settings", toolbar("Settings"), *rows)


def launcher():
    icon = node("TextView", (100, 1500, 300, 1750), id="icon", text="Notes", clickable=True)
    return dump("Launcher", icon).replace(APP, "org.example.launcher")


def screen(hierarchy):
    return Screen.load(None, hierarchy.encode())


def record(folder, *steps):
    """Each step is (hierarchy, action). The last has no action."""
    with Recorder(folder, app=APP) as recorder:
        for hierarchy, action in steps:
            recorder.log(None, hierarchy, action)
    return folder


def made_up(folder):
    """Marks a recording as synthetic."""
    for file in folder.glob("*.jsonl"):
        lines = (json.loads(line) | {"origin": "synthetic"} for line in file.read_text().splitlines())
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def record_tour(folder):
    """Opens a note, adds one, and turns dark mode on. Share is tried, and does nothing."""
    longer = (*TITLES, "Recipes")
    return record(
        folder,
        (launcher(), Open(APP)),
        (home(), row(0)),
        (note(TITLES[0]), Click(200, 1760)),
        (note(TITLES[0]), Key("back")),
        (home(), ADD),
        (new_note(), Type("Recipes", *NAME_FIELD)),
        (new_note("Recipes"), OK),
        (home(longer), MORE),
        (menu(), SETTINGS_ITEM),
        (settings(), DARK_MODE),
        (settings(dark=True), UP),
        (home(longer), None),
    )
