"""Real samples. Each expected action was drawn on its screenshot and checked against the next screen."""

import pytest
from recording_files import commands, placed, read, screen_of

from tapgraph.screen.controls import controls_of


@pytest.mark.parametrize(
    ("name", "steps", "run", "expected"),
    [
        ("rico", 30, 0, {0: "click 161 1712", 4: "click 184 371", 6: "key back"}),
        ("rico", 30, 2, {0: "swipe 164 698 168 397", 3: "click 36 61"}),
        ("appagent-demo", 13, 0, {0: "click 1017 126", 1: 'type "Alligatoah" 550 126', 2: "click 1017 378"}),
        ("appagent-task", 13, 0, {0: "click 910 1970", 1: "click 540 2232", 3: 'type "0"', 12: "click 540 1959"}),
        ("aitz", 4, 0, {0: "key home", 1: "swipe 136 324 156 0", 2: "click 163 299", 3: "stop success"}),
        ("agentnet", 15, 0, {1: "right_click 1218 367", 3: "drag 580 192 524 199", 5: "scroll 505 562 0 3"}),
        ("kea", 14, 0, {2: "swipe 540 219 540 1469", 3: "click 922 1710", 11: "click 1678 964"}),
        ("autodroid", 20, 1, {2: "click 1286 2798", 4: 'type "do_laundry" 720 493'}),
        ("llmdroid", 50, 2, {0: "open com.plan.kot32.tomatotime", 1: "click 353 1008", 2: "click 81 248"}),
    ],
)
def test_actions_land_where_they_were_done(recordings, tmp_path, name, steps, run, expected):
    runs = read(recordings / "formats" / name, tmp_path).runs
    assert sum(len(each.steps) for each in runs) == steps
    assert {index: str(placed(runs[run].steps[index])) for index in expected} == expected


def test_ricos_bounds_meet_its_gestures(recordings, tmp_path):
    steps = read(recordings / "formats/rico", tmp_path).runs[1].steps[:4]
    controls = (controls_of(screen_of(step.before)).taking(placed(step)) for step in steps)
    assert [control.label for control in controls] == ["Next", "No", "CSN Chicago", "Next"]


def test_the_runs_of_one_folder_are_told_apart(recordings, tmp_path):
    runs = read(recordings / "crawls/amaze", tmp_path).runs
    assert len({run.key for run in runs}) == 10
    assert {run.app for run in runs} == {"com.amaze.filemanager"}


def test_task_texts_go_to_the_runs_that_did_them(recordings, tmp_path):
    runs = {run.instruction: run for run in read(recordings / "trees/notes", tmp_path).runs if run.instruction}
    assert len(runs) == 14
    for task, typed in (("text note", "NewTextNote"), ("checklist note", "NewCheckList")):
        (run,) = (run for text, run in runs.items() if task in text and typed in text)
        assert f'type "{typed}"' in " ".join(commands(run))
