"""Recordings of the notes app that have screenshots too, at a quarter of the size."""

import io
import random

import notes_app
from notes_app import ADD, CANCEL, DARK_MODE, MORE, SETTINGS_ITEM, UP, home, menu, new_note, note, row, settings
from PIL import Image

from tapgraph import Key, Recorder

TOUR = (
    (home(), row(0)),
    (note("Groceries"), Key("back")),
    (home(), row(1)),
    (note("Holiday plans"), UP),
    (home(), ADD),
    (new_note(), CANCEL),
    (home(), MORE),
    (menu(), SETTINGS_ITEM),
    (settings(), DARK_MODE),
    (settings(dark=True), UP),
    (home(), row(0)),
    (note("Groceries"), None),
)


def picture(hierarchy):
    """Noise that is the same for the same screen."""
    file = io.BytesIO()
    Image.frombytes("L", (54, 96), random.Random(hierarchy).randbytes(54 * 96)).resize((270, 480), 0).save(file, "PNG")
    return file.getvalue()


def record(folder, *steps, app=notes_app.APP):
    with Recorder(folder, app=app) as recorder:
        for hierarchy, action in steps or TOUR:
            recorder.log(picture(hierarchy), hierarchy, action and action.scaled(0.25, 0.25))
    return folder
