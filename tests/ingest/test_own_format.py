"""The JSON Lines format, as people write it and as the Recorder does."""

import io
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from recording_files import commands, dump, node, numbers, own_format, png, read, reasons, write, write_lines

from tapgraph.actions import Click
from tapgraph.errors import InputError
from tapgraph.ingest.recorder import Recorder

PAGE = dump(node(text="Hello"))


def test_a_file_as_people_save_it(tmp_path):
    write(tmp_path / "r/My Shots/首页.png", png())
    write(tmp_path / "r/b.xml", PAGE)
    lines = [
        '\ufeff{"Screenshot": "my shots\\\\首页.PNG", "ACTION": "Click(50, 20)", '
        '"Run": "Café", "App": "Notes", "split": "test"}',
        "",
        '{"hierarchy": "./b.xml", "screenshot": null, "action": {"Type": "Key", "key": "BACK"}, "note": "leave",'
        '"run": "CAFE\u0301"}  ',
    ]
    write(tmp_path / "r/Steps.JSONL", "\r\n".join(lines))
    recording = read(tmp_path / "r")
    (run,) = recording.runs
    assert (commands(run), numbers(run), run.app, run.split) == (["click 50 20", "key back"], [0, 1], "Notes", "test")
    assert (run.steps[0].after, run.steps[1].after, run.steps[1].note) == (run.steps[1].before, None, "leave")
    assert not recording.skips


@given(st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from(["good", "good", "cut", "typo", "lost", "rest"]))))
def test_a_step_only_ever_leads_to_its_runs_next_line(tmp_path_factory, plan):
    folder, lines = tmp_path_factory.mktemp("r"), []
    plan = [("x", "good"), *plan]
    for index, (run, kind) in enumerate(plan):
        if kind != "lost":
            write(folder / f"{index}.xml", PAGE)
        action = {"typo": "clik 1 1", "rest": None}.get(kind, "tap 1 1")
        lines.append('{"run": "' if kind == "cut" else {"run": run, "hierarchy": f"{index}.xml", "action": action})
    recording = read(write_lines(folder / "steps.jsonl", lines))
    for step in (step for run in recording.runs for step in run.steps if step.after):
        start, end = int(step.before.hierarchy.stem), int(step.after.hierarchy.stem)
        assert plan[start] == (plan[end][0], "good")
        assert all(run != plan[end][0] and kind != "cut" for run, kind in plan[start + 1 : end])
    faulty = {index + 1 for index, (_, kind) in enumerate(plan) if kind in ("cut", "typo", "lost")}
    assert faulty <= {int(skip.file.rpartition(":")[2]) for skip in recording.skips}


def test_a_key_outlasts_a_cut_and_a_move(tmp_path):
    path = own_format(tmp_path / "r")
    key = read(path).runs[0].key
    shutil.copytree(tmp_path / "r", tmp_path / "moved")
    write(path, path.read_text().splitlines()[0])
    assert read(path).runs[0].key == read(tmp_path / "moved").runs[0].key == key


def test_unnamed_runs_that_start_alike_are_told_apart_and_copies_are_not(tmp_path):
    for name in "abc":
        path = own_format(tmp_path / "r" / name)
    write(path, path.read_text().replace("back", "home"))
    original, copy, other = read(tmp_path / "r").runs
    assert original.key == copy.key != other.key


@pytest.mark.parametrize(
    ("line", "words"),
    [({"hierarchy": "a.xml", "acton": "back"}, "did you mean 'action'"),
     ({"hierarchy": "a.xml", "action": "type x", "secrets": True}, "did you mean 'secret'"),
     ({"hierarchy": "a.xml", "screenshoot": "a.png"}, "did you mean 'screenshot'"),
     ({"hierarchy": PAGE}, "not its content"), ({"action": "back"}, "give a 'screenshot'")],
)  # fmt: skip
def test_a_mistake_in_a_line_is_named(tmp_path, line, words):
    path = own_format(tmp_path / "r")
    write_lines(path, [line, {"hierarchy": "b.xml", "section": "the user's own key"}])
    (skip,) = read(path).skips
    assert words in skip.detail and skip.file.endswith("steps.jsonl:1")


def test_the_recorder_takes_screens_in_every_form_and_stores_each_once(tmp_path):
    with Recorder(tmp_path / "r", app="Notes", instruction="Say hello") as recorder:
        recorder.log(png(), PAGE, Click(50, 20), note="greet")
        recorder.log(write(tmp_path / "a.png", png()), str(write(tmp_path / "a.xml", PAGE)), "back")
        recorder.log(Image.open(io.BytesIO(png())), None, "wait")
        recorder.log(None, PAGE.encode())
    (run,) = read(tmp_path / "r").runs
    assert (commands(run), run.app, run.instruction) == (["click 50 20", "key back", "wait"], "Notes", "Say hello")
    assert run.steps[0].note == "greet"
    assert len(list((tmp_path / "r/screens").iterdir())) == 2


def test_a_second_recorder_adds_a_run_even_after_a_kill_in_mid_line(tmp_path):
    for _ in range(2):
        recorder = Recorder(tmp_path / "r")
        for _ in range(3):
            recorder.log(None, PAGE, "back")
        path = tmp_path / "r/steps.jsonl"
        write(path, path.read_bytes()[:-20])
    recording = read(tmp_path / "r")
    assert [numbers(run) for run in recording.runs] == [[0, 1], [0, 1]]
    assert len({run.key for run in recording.runs}) == 2
    assert reasons(recording) == ["empty, cut off or not JSON"] * 2


@pytest.mark.parametrize("bad", [(b"not an image", None), (None, "<hierarchy"), (None, None), (None, PAGE, "clik")])
def test_a_refused_step_does_not_join_its_neighbours(tmp_path, bad):
    recorder = Recorder(tmp_path / "r")
    recorder.log(None, PAGE, "back")
    with pytest.raises(InputError):
        recorder.log(*bad)
    recorder.log(None, PAGE, "home")
    recorder.log(None, PAGE)
    assert commands(read(tmp_path / "r").runs[0]) == ["key home"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
def test_files_that_powershell_wrote_are_read(tmp_path, encoding):
    lines = '{"hierarchy": "a.xml", "action": "type 日本語"}\r\n{"hierarchy": "a.xml"}\r\n'
    runs = []
    for name, codec in (("clean", "utf-8"), ("encoded", encoding)):
        write(tmp_path / name / "a.xml", dump(node(text="Größe")).encode(codec))
        runs += read(write(tmp_path / name / "steps.jsonl", lines.encode(codec))).runs
    assert runs[0].key == runs[1].key and commands(runs[1]) == ['type "日本語"']


@pytest.mark.parametrize(
    ("name", "last_line", "has_sibling", "is_run"),
    [
        ("probes.jsonl", {"action": "back"}, True, False),
        ("requests.jsonl", {"action": "back"}, False, False),
        ("monday.jsonl", {"action": "back"}, False, True),
        ("monday.jsonl", {"action": "stop success"}, True, True),
        ("monday.jsonl", {}, True, True),
        ("requests.jsonl", {"action": "back", "note": "Leave"}, True, True),
    ],
)
def test_a_file_of_batch_requests_is_no_run(tmp_path, name, last_line, has_sibling, is_run):
    write(tmp_path / "a.xml", dump(node()))
    write(tmp_path / "b.xml", dump(node(text="Other")))
    write_lines(tmp_path / "steps.jsonl", [{"hierarchy": "a.xml" if has_sibling else "b.xml", "action": "wait"}])
    write_lines(tmp_path / name, [{"hierarchy": "a.xml", "action": "tap 5 5"}, {"hierarchy": "a.xml"} | last_line])
    recording = read(tmp_path)
    assert len(recording.runs) == 1 + is_run
    assert reasons(recording) == ([] if is_run else ["file looks like --batch requests"])
