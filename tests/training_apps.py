"""Graphs of the notes app to train on, with hierarchies and drawn screenshots."""

import io
import json

import notes_app as n
from PIL import Image, ImageDraw

import tapgraph
from tapgraph import Click, Key, Open, Recorder, Swipe, Type, Wait
from tapgraph.training.task import Goal, Task

SHARE, PIN = Click(200, 1760), Click(800, 1760)
MANY = (*n.TITLES, "Recipes", "Garden", "Budget", "Films", "Poems", "Letters", "Gifts", "Zebras")
SCROLL = Swipe(540, 1200, 540, 720)


def picture(hierarchy):
    screen = n.screen(hierarchy)
    image = Image.new("L", (screen.width, screen.height), 255)
    for element in screen.elements:
        if element.role == "progress":
            ImageDraw.Draw(image).ellipse(element.box, fill=128)
        if words := element.text or element.description or "on" * element.checked:
            ImageDraw.Draw(image).text(element.box[:2], words, fill=0, font_size=44)
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def record(folder, *steps, instruction="", split="", pictures=False):
    with Recorder(folder, app=n.APP, instruction=instruction) as recorder:
        for hierarchy, action in steps:
            recorder.log(picture(hierarchy) if pictures else None, hierarchy, action)
    if split:
        lines = map(json.loads, (folder / "steps.jsonl").read_text().splitlines())
        (folder / "steps.jsonl").write_text("".join(json.dumps(line | {"split": split}) + "\n" for line in lines))
    return folder


def about():
    return n.dump(
        "About", n.toolbar("About"), n.node("TextView", (40, 300, 900, 400), id="version", text="Version two")
    )


def loading():
    return n.dump("Loading", n.node("ProgressBar", (440, 860, 640, 1060), id="spinner", desc="Loading"))


def tour():
    """Settings drifts: it is first seen with dark mode off, and later with it on. Share never does anything."""
    home, note = n.home(MANY[:8]), n.note(MANY[0])
    return [
        (n.launcher(), Open(n.APP)),
        (home, n.row(0)),
        *[(note, SHARE)] * 3,
        (note, Key("back")),
        (home, n.row(1)),
        (n.note(MANY[1]), n.UP),
        (home, n.ADD),
        (n.new_note(), Type("Shopping", *n.NAME_FIELD)),
        (n.new_note("Shopping"), n.CANCEL),
        (home, n.MORE),
        (n.menu(), n.SETTINGS_ITEM),
        (n.settings(), n.DARK_MODE),
        (n.settings(dark=True), n.UP),
        (home, n.MORE),
        (n.menu(), n.SETTINGS_ITEM),
        (n.settings(dark=True), n.UP),
        (home, n.MORE),
        (n.menu(), n.ABOUT_ITEM),
        (loading(), Wait()),
        (about(), n.UP),
        (home, SCROLL),
        (n.home(MANY[3:]), None),
    ]


def ingested(folder, *recordings):
    with tapgraph.open(folder) as graph:
        graph.ingest(*recordings, workers=1)
    return folder


def task_to(world, page, **goal):
    """From the launch screen, with no solution."""
    start, target = (world.graph.locate(n.screen(each)) for each in (n.home(MANY[:8]), page))
    return Task(
        id="t", instruction="Do it.", app=n.APP, start=start.nearest_screen, goal=Goal(page=target.cluster, **goal)
    )
