import json
import socket
import subprocess
import sys

import notes_app as n
import pytest
from local_ray import SETTINGS, local_ray
from model_server import CutOff, Status
from PIL import Image
from training_apps import about, ingested, record, task_to, tour

from tapgraph import Click, Stop, Wait
from tapgraph.errors import InputError, TapgraphError
from tapgraph.training import rollouts
from tapgraph.training.policies import ModelPolicy
from tapgraph.training.rollouts import rollout
from tapgraph.training.seeds import write_tasks
from tapgraph.training.tools import write_calls
from tapgraph.training.trajectory import TrajectoryFolder

# It is the random policy, but its process is killed once, in the middle of a run, if the file `fuse` is there.
MORTAL = """
import os, pathlib, signal
from tapgraph.training.policies import random_policy

turns = 0

def act(turn):
    global turns
    turns += 1
    if turns > 40:
        try:
            pathlib.Path(__file__).with_name("fuse").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
    return random_policy(turn)
"""
QUICK = {"episodes": 40, "seed": 3, "render": False}


def lines(folder):
    return (folder / "trajectories.jsonl").read_bytes()


@pytest.fixture
def mortal(world, notes_graph, tmp_path, monkeypatch):
    """The policy's name, with the fuse set, after one undisturbed run into `whole`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    name = f"mortal_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(MORTAL)
    rollout(notes_graph, "whole", policy=f"{name}:act", **QUICK)
    (tmp_path / "fuse").touch()
    return f"{name}:act"


def test_the_command_goes_on_until_enough_distinct_steps_are_accepted(cli, world, notes_graph, tmp_path):
    ran = cli("rollout", "--graph", notes_graph, "--out", tmp_path, "--steps", 15, "--workers", 1, "--json")
    trajectories = list(folder := TrajectoryFolder(tmp_path))
    assert ran.code == 0
    assert ran.json["verdicts"] == {"accepted": len(trajectories)}
    assert 15 <= ran.json["steps"] < 15 + len(trajectories[-1].steps)
    assert ran.json["frames"].keys() == {"recorded", "predicted"}
    for frame in (frame for trajectory in trajectories for frame in trajectory.frames):
        assert Image.open(folder.path(frame)).size == (frame.width, frame.height)
    again = cli("rollout", "--graph", notes_graph, "--out", tmp_path, "--steps", 15, "--workers", 1)
    assert f"({len(trajectories)} were there already)" in again.out


def test_it_says_why_it_cannot_give_more(cli, world, notes_graph, tmp_path, monkeypatch):
    ran = cli(
        "rollout", "--graph", notes_graph, "--out", tmp_path / "a", "--steps", 10**6, "--no-render", "--workers", 1
    )
    assert ran.code == 1 and "distinct trajectories, counting every goal" in ran.err and "repeats" not in ran.out
    monkeypatch.setattr(rollouts, "PATIENCE", 10)
    given = {"tasks": [task_to(world, about())], "steps": 50, "render": False}
    assert "10 by the rule 'goal'" in rollout(notes_graph, tmp_path / "b", policy=lambda _: "stop", **given).shortfall
    script = n.MORE, n.ABOUT_ITEM, Wait(), Stop()
    summary = rollout(notes_graph, tmp_path / "c", policy=lambda turn: script[len(turn.past)], **given)
    assert (summary.steps, summary.episodes, summary.repeats) == (
        4,
        11,
        10,
    ) and "steps were all known" in summary.shortfall


def test_a_killed_run_goes_on_to_the_same_result(notes_graph, mortal, tmp_path):
    options = f"--out part --policy {mortal} --episodes 40 --seed 3 --no-render --workers 1".split()
    killed = subprocess.run([sys.executable, "-m", "tapgraph", "rollout", "--graph", notes_graph, *options])
    assert killed.returncode == -9
    assert 0 < rollout(notes_graph, "part", policy=mortal, **QUICK).resumed < 40
    assert lines(tmp_path / "part") == lines(tmp_path / "whole")


def test_workers_give_the_same_result_and_a_killed_one_loses_nothing(notes_graph, mortal, tmp_path):
    with pytest.raises(TapgraphError, match="a worker was killed"):
        rollout(notes_graph, "two", policy=mortal, workers=2, **QUICK)
    rollout(notes_graph, "two", policy=mortal, workers=2, **QUICK)
    assert lines(tmp_path / "two") == lines(tmp_path / "whole")


def test_ray_gives_the_same_result_though_a_worker_is_killed(notes_graph, mortal, tmp_path, monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    ray = pytest.importorskip("ray")
    with local_ray() as address:
        rollout(notes_graph, "ray", policy=mortal, ray=address, workers=None, **QUICK)
        assert not ray.is_initialized()
    assert not (tmp_path / "fuse").exists()
    assert lines(tmp_path / "ray") == lines(tmp_path / "whole")


def test_a_ray_that_is_not_there_is_refused_at_once(world, notes_graph, tmp_path, monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    pytest.importorskip("ray")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="nothing answers at"):
            rollout(notes_graph, tmp_path, ray=f"127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(InputError, match="HOST:PORT"):
        rollout(notes_graph, tmp_path, ray="cluster")


def test_a_model_sees_its_history_and_is_filtered(cli, world, notes_graph, model_server, tmp_path):
    def says(description, action):
        return f"Thought: hm.\nAction: {description}\n{write_calls(action, (1080, 1920), 'mobile')}"

    write_tasks(tmp_path / "tasks.jsonl", [task_to(world, n.settings())])
    good = [says("Open More options", n.MORE), says("Tap Settings", n.SETTINGS_ITEM), says("Done", Stop())]
    model_server.say(
        *good, good[0], says("Tap About", n.SETTINGS_ITEM), good[2], "click 5 5", CutOff("Act"), Status(404)
    )
    options = ["--graph", notes_graph, "--out", tmp_path / "out", "--tasks", tmp_path / "tasks.jsonl", "--workers", 1]
    ran = cli("rollout", *options, "--endpoint", model_server.url, "--concurrency", 1, "--episodes", 5)
    assert ran.code == 2 and "answered 404" in ran.err  # a fault of the server is no fault of an episode
    first, *others = TrajectoryFolder(tmp_path / "out")
    assert (first.verdict, first.policy, first.steps[1].description) == ("accepted", "test/model", "Tap Settings")
    assert first.steps[0].action == Click(1010, 150)
    assert [each.reasons[0].rule for each in others] == ["description", "parse", "parse"]
    third = model_server.requests[2]
    assert len(third.images) == 3 and "mobile_use" in third.text and "# Step 2:\nAction: Tap Settings\n" in third.text


def test_a_models_episodes_run_side_by_side(world, notes_graph, model_server, tmp_path):
    model_server.answer = lambda request: write_calls(Click(1010, request.body["seed"] % 1900), (1080, 1920), "mobile")
    for name, concurrency in (("one", 1), ("many", 4)):
        policy = ModelPolicy(model_server.url, concurrency=concurrency, image_steps=1)
        rollout(notes_graph, tmp_path / name, policy=policy, tasks=[task_to(world, about())], episodes=6, max_steps=1)
    assert lines(tmp_path / "one") == lines(tmp_path / "many")
    assert len({trajectory.steps[0].action for trajectory in TrajectoryFolder(tmp_path / "many")}) > 3


def test_a_folder_is_not_continued_from_another_graph(tmp_path):
    graph = ingested(tmp_path / "graph", record(tmp_path / "first", *tour()[:6]))
    rollout(graph, tmp_path / "out", episodes=2, render=False)
    before = lines(tmp_path / "out")
    ingested(graph, record(tmp_path / "second", *tour()[6:]))
    with pytest.raises(InputError, match=r"other settings \(graph\)"):
        rollout(graph, tmp_path / "out", episodes=4, render=False)
    assert lines(tmp_path / "out") == before
    assert json.loads((tmp_path / "out/settings.json").read_text())["policy"] == "planner"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "planer"], "did you mean 'planner'"),
        (["--policy", "nowhere:act"], "cannot load the policy"),
        (["--policy", "json:loads"], "the policy json:loads raised TypeError"),
        (["--policy", "model"], "needs a model"),
        (["--temperature", "1"], "needs --policy model"),
        (["--build", "9"], "no build"),
    ],
)
def test_bad_options_are_named(cli, world, notes_graph, tmp_path, options, cause):
    ran = cli("rollout", "--graph", notes_graph, "--out", tmp_path, "--workers", 1, *options)
    assert ran.code == 2 and cause in ran.err
