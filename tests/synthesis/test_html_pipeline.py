"""The whole pipeline, with frames that a real Chromium draws."""

from collections import Counter

import lxml.html
import pytest
from model_server import Status
from PIL import ImageChops
from synthesis_jobs import synth  # noqa: F401
from synthesis_model import TYPED, act, id_of, role_of

from tapgraph.actions import Stop, Swipe, Type
from tapgraph.screen.element import Box
from tapgraph.screen.screen import Screen
from tapgraph.synthesis.job import Job

# ruff: noqa: F811


def screen(synth, shot):
    return Screen.load(synth.out / shot.image, synth.out / shot.tree)


def texts(synth, shot):
    return {element.text: element.box for element in screen(synth, shot).elements}


def test_a_job_makes_exact_trajectories_and_both_kinds_of_trap(synth, cli, tmp_path):
    synth.kinds = ["feasible", "trap_at_a_glance", "trap_by_exploring"]
    ran = synth.start("run", "--json")
    assert ran.code == 0, ran.err
    assert ran.json["trajectories"] == {"whole": 3, "valid_start": 0, "dropped": 0}
    done, glance, explored = synth.trajectories
    assert [len(each.steps) for each in (done, glance, explored)] == [4, 1, 4]
    assert [each.steps[-1].action for each in (done, glance, explored)] == [Stop(), Stop("failure"), Stop("failure")]
    assert explored.task.impossible and explored.task.evidence and not done.task.evidence
    assert {each.verdict for each in synth.trajectories} == {"accepted"}
    assert {frame.origin for frame in done.frames} == {"synthetic"}
    assert cli("dataset", "rollouts", synth.out, "--out", tmp_path / "data", "--hold-out", 0).code == 0
    rows = (tmp_path / "data/train.jsonl").read_text().splitlines()
    assert len(rows) == 9 and all("synthetic" in row and "mobile_use" in row for row in rows)

    typing, saving, swiping, _ = synth.episodes[0].steps
    assert typing.action == Type(TYPED, *typing.boxes[0].centre)
    assert texts(synth, typing.after)[TYPED] == typing.boxes[0]
    job = Job(synth.out)
    changed = Box(*ImageChops.difference(job.picture(typing.before), job.picture(typing.after)).getbbox())
    assert changed.within(typing.boxes[0]) == changed
    assert "Notes (saved)" in texts(synth, saving.after)
    assert Box(*saving.grid_boxes[0]).holds(*saving.grid_points[0]) and max(saving.grid_boxes[0]) <= 999

    before, after = texts(synth, swiping.before), texts(synth, swiping.after)
    assert isinstance(swiping.action, Swipe)
    assert after["Note 8"].top - before["Note 8"].top == swiping.action.y2 - swiping.action.y < 0
    assert "Note 12" in after.keys() - before.keys() and "Note 1" not in after
    assert after[TYPED] == before[TYPED]
    roles = Counter(map(role_of, synth.server.requests))
    assert (roles["editor"], roles["grounder"]) == (2, 0)  # only the two taps need edits

    gallery = lxml.html.parse(synth.out / "gallery.html")
    assert len(gallery.xpath("//article")) == 3 and gallery.xpath("//circle") and gallery.xpath("//polyline")
    assert all((synth.out / source).is_file() for source in gallery.xpath("//img/@src"))
    assert any("Oat milk <b>&" in code.text_content() for code in gallery.xpath("//code"))


def test_a_job_goes_on_after_its_budget_an_outage_and_a_kill_and_pays_for_nothing_twice(synth):
    estimate = synth.start("run", "--dry-run", "--json", platform="ubuntu").json[-1]
    assert not synth.server.requests and not synth.out.exists()
    assert (
        synth.start("seeds", platform="ubuntu").code
        == synth("tasks", "--tasks-per-seed", 1).code
        == synth("plans").code
        == 0
    )
    left = synth("run", "--dry-run", "--json").json[-1]["chat"]
    spent = synth("run", "--budget", 6)
    assert (spent.code, len(synth.server.requests)) == (1, 6) and "--budget" in spent.err

    synth.server.say(synth.script, *[Status(503)] * 3)
    assert synth("frames").code == 2
    (synth.out / "stages/frames.jsonl").write_text('{"id": "t1", "wor')
    assert [synth(stage).code for stage in ("frames", "ground", "check")] == [0, 0, 0]
    assert len(synth.trajectories[0].steps) == 4
    paid = len(synth.server.requests) - 3
    assert paid == 4 + left <= estimate["at_most"]

    for stage in (synth.out / "stages").glob("[!w]*.jsonl"):
        stage.unlink()
    assert synth("run", "--tasks-per-seed", 1).code == 0
    assert len(synth.server.requests) - 3 == paid
    assert synth("run", "--dry-run", "--json").json[-1]["at_most"] == 0


def test_a_run_that_fails_keeps_its_valid_start(synth):
    synth.kinds = ["feasible"] * 4
    start, save = act("type", "#title", "Milk"), act("click", "#save")
    plans = {
        "oat milk": [start, act("click", "#nowhere"), save],  # no such target
        "oldest": [start, act("swipe", "#notes", "down"), save],  # it is at the top already
        "printed": [start, act("long_press", "#save")],  # its edits will be wrong
        "Dark": [start, act("click", "#title")],  # it will say that it taps Save
    }
    synth.script.mobile_plan = lambda r: {"actions": next(plan for words, plan in plans.items() if words in r.text)}
    usual = synth.script.editor
    synth.script.editor = lambda r: {"text": [[9999, "x"]]} if "After long_press" in r.text else usual(r)
    report = synth.start("run", "--json").json
    assert report["trajectories"] == {"whole": 0, "valid_start": 4, "dropped": 0}
    for trajectory in synth.trajectories:
        assert [step.action.type for step in trajectory.steps] == ["type"]
        assert (trajectory.outcome, trajectory.verdict) == ("truncated", "unverified")
    failed = {row["action"]: row["failed"] for row in report["failures"]["action"]}
    assert failed == {"click": 1, "swipe": 1, "terminate": 0, "type": 0}
    assert report["failures"]["platform"][0]["platform"] == "android"


def test_a_scroll_past_the_end_takes_only_rows_from_the_model_and_a_dialog_hides_what_is_under_it(synth):
    def editor(request):
        if "After swipe" in request.text:
            row = id_of('"Note 1"', request) - 1
            return {"add": [[row, ["Pinned", "Today"]]], "text": [[id_of('"Notes', request), "Spoilt"]]}
        return {"new": [[0, "group", 10, 300, 400, 500, "", "dialog"]]}

    synth.script.actions, synth.script.editor = [act("swipe", "#notes", "down"), act("click", "#save")], editor
    assert synth.start().code == 0
    swiping, opening, _ = synth.episodes[0].steps
    before, after = texts(synth, swiping.before), texts(synth, swiping.after)
    assert (after["Pinned"].top, after["Note 1"].top) == (before["Note 1"].top, before["Note 2"].top)
    assert after["Notes"] == before["Notes"]
    assert len(Job(synth.out).picture(opening.after).crop((30, 320, 380, 480)).getcolors()) == 1


@pytest.mark.parametrize("theirs", ["trajectories.jsonl", "steps.jsonl"])
def test_a_folder_of_other_data_is_left_alone(synth, theirs):
    synth.out.mkdir()
    (synth.out / theirs).write_text("mine")
    assert synth.start().code == 2
    assert [file.read_text() for file in synth.out.iterdir()] == ["mine"]
