"""A recording of the notes app whose held-out half has one step of each outcome that an evaluation tells apart."""

from notes_app import APP, BLANK, MORE, TITLES, home, menu, note, row, screen
from PIL import Image, ImageDraw

from tapgraph import Click, Key, Recorder

SHARE = Click(200, 1760)
KNOWN = [
    (home(), row(0)),
    (note(TITLES[0]), SHARE),
    (note(TITLES[0]), Key("back")),
    (home(), row(1)),
    (note(TITLES[1]), Key("back")),
]
HELD = [
    (home(), row(2)),  # inferred, and right
    (note(TITLES[2]), BLANK),  # invalid, and right
    (note(TITLES[2]), Key("back")),  # recorded, and right
    (home(), MORE),  # unexplored, and it opens a new page
    (menu(), Key("back")),  # from a page that the graph lacks
]


def picture_of(hierarchy):
    picture = Image.new("RGB", (1080, 1920), "white")
    for element in screen(hierarchy).elements:
        if element.text:
            ImageDraw.Draw(picture).text(element.box[:2], element.text, "black", font_size=48)
    return picture


def record_halves(folder, *, screenshots=False, renamed=("", "")):
    """Evaluate it with a share of 0.5."""
    with Recorder(folder, app=APP, instruction="Read the notes") as recorder:
        for hierarchy, action in [*KNOWN, *HELD, (home(), None)]:
            hierarchy = hierarchy.replace(*renamed)
            recorder.log(picture_of(hierarchy) if screenshots else None, hierarchy, action)
    return folder
