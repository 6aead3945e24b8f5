"""Each format, on small files written here."""

import json
import pickle
import shutil

import pytest
import recording_files as files
from hypothesis import given
from hypothesis import strategies as st
from recording_files import APP, commands, numbers, read, reasons, write

from tapgraph.actions import Click
from tapgraph.errors import InputError
from tapgraph.ingest.readers import FORMATS
from tapgraph.ingest.readers.agentnet import action_in
from tapgraph.ingest.readers.gestures import FINE, Scaled, point, scroll_to_show
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen

AITW = ["click 50 50", "swipe 50 160 50 40", "long_press 99 100", 'type "茶"', "wait", "key back", "stop failure"]
EXPECTED = {
    files.own_format: ("tapgraph", "", "", "", ["click 50 20", "key back"]),
    files.droidbot: ("droidbot", APP, "Buy milk", "",
                     [f"close {APP}", f"open {APP}", "click 50 25", "swipe 50 37 50 13", 'type "milk" 50 25']),
    files.rico: ("rico", APP, "", "", ["click 25 100", "long_press 50 100", "swipe 50 160 50 40", "key back"]),
    files.appagent_demo: ("appagent", "", "Name yourself", "",
                          ["long_press 50 20", 'type "Ada (me)" 50 80', "swipe 50 150 50 110", "click 50 20",
                           "stop success"]),
    files.appagent_task: ("appagent", "", "say hi", "",
                          ["click 50 80", "swipe 50 150 20 150", "wait", "click 25 50", 'type "hi"', "stop success"]),
    files.aitz: ("aitz", "", "Find tea", "train", AITW),
    files.cagui: ("cagui", "", "Find tea", "", AITW),
    files.androidlens: ("androidlens", "Shop", "Find tea", "test", AITW),
    files.cmgui: ("cmgui", "地图", "找茶", "test",
                  ["click 50 50", "swipe 50 150 50 50", 'type "茶"', "key back", "stop success"]),
    files.agentnet: ("agentnet", "", "Save it", "",
                     ["double_click 50 50", "drag 10 20 90 20", "scroll 50 100 0 3", 'type "a(b)"', "key ctrl+s",
                      "stop failure"]),
    files.openmobile_rollout: ("openmobile", "", "Count", "",
                               ["click 50 199", "swipe 50 100 50 0", "key home", 'answer "42"']),
    files.openmobile_exploration: ("openmobile", "Notes", "", "",
                                   ["click 20 60", "swipe 50 180 50 20", 'type "it\'s" 20 60', "key back"]),
    files.android_control: ("androidcontrol", "", "Save it", "test",
                            ["open Notes", "click 50 20", "swipe 50 180 50 20", "key back"]),
}  # fmt: skip


@pytest.mark.parametrize("writer", files.WRITERS)
def test_each_format_is_found_and_read(writer, tmp_path):
    writer(tmp_path / "我的 recording")
    (run,) = pickle.loads(pickle.dumps(read(tmp_path / "我的 recording"))).runs
    assert (run.source, run.app, run.instruction, run.split, commands(run)) == EXPECTED[writer]


def test_many_recordings_read_the_same_from_a_folder_and_from_its_zip(tmp_path):
    for writer in files.WRITERS:
        writer(tmp_path / "all" / f"{writer.__name__} 录制")
    write(tmp_path / "all/own_format 录制/._steps.jsonl", b'\0\5"screenshot":')
    write(tmp_path / "all/droidbot 录制/events/._event_1.json", b"\0\5")
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "all")
    folder, zipped = read(tmp_path / "all"), read(tmp_path / "all.zip")
    assert {run.source for run in folder.runs} == set(FORMATS)
    assert len({run.key for run in folder.runs}) == len(files.WRITERS)
    assert [(run.key, commands(run)) for run in zipped.runs] == [(run.key, commands(run)) for run in folder.runs]
    assert reasons(folder) == reasons(zipped) == ["mark is not on the screen"]
    assert zipped.skips[0].file.startswith(f"{tmp_path}/all.zip/appagent_task")
    assert {run.source for run in read(tmp_path / "all", format="Rico").runs} == {"rico"}


@pytest.mark.parametrize(
    ("name", "format", "words"),
    [("gone", None, "check the path"), ("", None, "no recording in"), ("", "rico", "no rico recording"),
     ("", "droidbt", "did you mean 'droidbot'"), ("a.png", None, "no recording in")],
)  # fmt: skip
def test_no_recording_is_one_clear_error(tmp_path, name, format, words):
    write(tmp_path / "a.png", files.png())
    with pytest.raises(InputError, match=words):
        read(tmp_path / name, format=format)


@pytest.mark.parametrize(
    ("writer", "note"),
    [(files.aitz, "do it"), (files.androidlens, "do it"), (files.openmobile_rollout, "do it"),
     (files.android_control, "open"), (files.appagent_task, "idea 1")],
)  # fmt: skip
def test_step_descriptions_are_kept(writer, note, tmp_path):
    writer(tmp_path / "r")
    assert read(tmp_path / "r").runs[0].steps[0].note == note


@pytest.mark.parametrize("damage", [{"step_id": "x"}, {"image_path": "", "step_id": 30}])
def test_a_lost_step_does_not_join_its_neighbours(tmp_path, damage):
    files.cagui(tmp_path / "r")
    path = next(tmp_path.rglob("7.json"))
    steps = json.loads(path.read_bytes())
    write(path, [*steps[:2], steps[2] | damage, *steps[3:6]])
    recording = read(tmp_path / "r")
    assert numbers(recording.runs[0])[:3] == [0, 3, 4]
    assert "next screen is missing" in reasons(recording)


def test_the_same_episode_id_in_another_data_set_is_another_run(tmp_path):
    files.cagui(tmp_path / "r/a")
    files.cagui(tmp_path / "r/b")
    write(next((tmp_path / "r/b").rglob("7_0.jpeg")), files.png(99))
    assert len({run.key for run in read(tmp_path / "r").runs}) == 2


def test_android_control_gives_the_apps_window_and_survives_a_cut(tmp_path):
    path = files.android_control(tmp_path / "r", compress=False)
    write(path, (path.read_bytes() * 2)[:-40])
    recording = read(path, tmp_path / "scratch")
    screen = files.screen_of(recording.runs[0].steps[0].before)
    assert screen.app == APP
    assert [(e.text, e.box, e.clickable) for e in screen.elements[1:]] == [("Save", (0, 10, 90, 40), True)]
    assert reasons(recording) == ["TFRecord is damaged or cut off"]


@pytest.mark.parametrize(
    "code",
    ["open({0!r}, 'w')", "pyautogui.click(x=open({0!r}, 'w').close(), y=0)", "pyautogui.click(0, 0); open({0!r}, 'w')",
     "pyautogui.press(keys=['a', 'b'])", "pyautogui.click(x=1e999, y=0)", "(" * 5000, "-" * 20000 + "1"],
    ids=range(7),
)  # fmt: skip
def test_agentnet_code_is_never_run(code, tmp_path):
    with pytest.raises(InputError, match="not one pyautogui action"):
        action_in(code.format(str(tmp_path / "made")))
    assert not (tmp_path / "made").exists()


SIDES = st.integers(10, 4000)


@given(st.floats(0, 1), st.floats(0, 1), SIDES, SIDES)
def test_a_share_of_the_screen_lands_on_its_pixel(x, y, width, height):
    click = Scaled(Click(*point((y, x), unit=FINE, y_first=True)))(Screen(width, height, ()))
    assert Box(0, 0, width, height).holds(click.x, click.y)
    assert abs(click.x - x * width) <= 1.01 and abs(click.y - y * height) <= 1.01


def test_a_size_given_for_the_other_rotation_is_swapped():
    assert Scaled(Click(300, 100), 200, 400)(Screen(400, 200, ())) == Click(300, 100)


@given(st.sampled_from([("down", "up"), ("UP", "down"), ("left", "right"), ("right", "left")]), *[SIDES] * 4)
def test_the_finger_moves_away_from_the_side_it_shows_and_stays_in_the_box(sides, left, top, width, height):
    box = Box(left, top, left + width, top + height)
    swipe = scroll_to_show(sides[0], box)
    assert swipe.direction == sides[1]
    assert all(box.holds(*at) for at in swipe.points)
