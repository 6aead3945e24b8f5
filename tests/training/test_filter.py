import io

import notes_app as n
import pytest
from PIL import Image
from training_apps import PIN, SCROLL, task_to

from tapgraph import Click, Key, Stop, Type
from tapgraph.actions import Close
from tapgraph.training.agreement import mismatch
from tapgraph.training.filtering import filtered
from tapgraph.training.playing import play
from tapgraph.training.trajectory import Frame, Step, Trajectory, image_file

TO_SETTINGS = n.MORE, n.SETTINGS_ITEM


def played(world, *script):
    task = task_to(world, n.settings())
    return play(world, task, lambda turn: script[len(turn.past)], max_steps=6, render=False).trajectory


@pytest.mark.parametrize(
    ("script", "broken"),
    [
        ((*TO_SETTINGS, Stop()), []),
        ((n.MORE, "tap the second one"), [("parse", 2), ("no_stop", 2)]),
        ((*TO_SETTINGS, Close(), Stop()), [("parse", 3), ("refused", 3)]),
        (((n.MORE, 'Tap "Add".'), n.SETTINGS_ITEM, Stop()), [("description", 1)]),
        ((n.MORE, Key("back"), Click(1000, 100), n.SETTINGS_ITEM, Stop()), [("repeat", 3)]),
        ((n.row(0), PIN, Key("back"), *TO_SETTINGS, Stop()), [("refused", 2)]),
        ((n.row(0), Key("back"), n.row(1), Key("back"), *TO_SETTINGS), [("no_stop", 6)]),
        ((n.MORE, Stop()), [("goal", 2)]),
        ((*TO_SETTINGS, Stop("failure")), [("goal", 3)]),
    ],
)
def test_each_rejection_has_its_rule_and_its_step(world, script, broken):
    trajectory = played(world, *script)
    assert [(reason.rule, reason.step) for reason in trajectory.reasons] == broken
    assert all(reason.detail for reason in trajectory.reasons)
    assert trajectory.verdict == ("rejected" if broken else "accepted")


def test_frames_say_whether_they_were_recorded(world):
    frames = played(world, *TO_SETTINGS, n.AUTOSAVE, Stop()).frames
    assert [frame.origin for frame in frames] == ["recorded", "recorded", "recorded", "predicted"]
    assert frames[3].screen == frames[2].screen


@pytest.mark.parametrize(
    ("hierarchy", "action", "description", "agrees"),
    [
        (n.home(), n.row(1), "Tap Holiday plans", True),
        (n.home(), n.row(1), "Open the 'Holiday' note", True),
        (n.home(), n.row(1), "Tap the second row", True),
        (n.home(), n.ADD, "Tap the plus icon to add groceries", True),
        (n.home(), n.row(0), "Tap Holiday plans", False),
        (n.home(), n.row(0), "点击“Holiday plans”", False),
        (n.home(), n.row(0), 'Tap "Invoices"', False),
        (n.home(), n.BLANK, "Click the Add button", False),
        (n.home(), n.row(0), "Long-press Groceries", False),
        (n.home(), n.row(0), "Swipe up", False),
        (n.home(), SCROLL, "Scroll down", True),
        (n.home(), SCROLL, "Swipe down", False),
        (n.home(), Key("back"), "Tap the back button", True),
        (n.settings(), Click(960, 320), 'Turn on "Dark mode"', True),
        (n.settings(), Click(960, 480), 'Turn on "Dark mode"', False),
        (n.new_note(), Type("OK", *n.NAME_FIELD), 'Type "OK" in the field', True),
        (n.new_note(), Type("Tea", *n.NAME_FIELD), 'Type "Tea" in the field that cancel would clear', True),
        (n.new_note(), Type("Tea", *n.NAME_FIELD), 'Type "Coffee"', False),
        (n.new_note(), Type("a", *n.NAME_FIELD), 'Type "Bread"', False),
    ],
    ids=lambda value: str(value)[:28],
)
def test_a_description_must_fit_where_the_action_lands(hierarchy, action, description, agrees):
    step = Step(
        frame=Frame(file="", width=1080, height=1920, origin="recorded"), action=action, description=description
    )
    assert (not mismatch(step, action, n.screen(hierarchy))) == agrees


@pytest.mark.parametrize(("ink", "verdict"), [((0, 0, 200, 12), "rejected"), ((90, 200, 96, 206), "unverified")])
def test_a_screen_with_only_a_status_bar_is_blank(ink, verdict):
    image = Image.new("RGB", (200, 400), "navy")
    image.paste("white", ink)
    image.save(file := io.BytesIO(), "PNG")
    step = Step(frame=Frame(file=image_file(file.getvalue()), width=200, height=400, origin="synthetic"), action=Stop())
    trajectory = Trajectory(id="1", instruction="Look.", app="app", platform="mobile", steps=[step])
    assert filtered(trajectory, picture=lambda _: file.getvalue()).verdict == verdict
