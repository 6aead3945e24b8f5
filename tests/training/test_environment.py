import random
import subprocess
import sys
from contextlib import closing

import gymnasium
import notes_app as n
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from training_apps import MANY, PIN, about, ingested, record, task_to

import tapgraph
from tapgraph import Click, Key, Open, Stop, Type
from tapgraph.errors import GraphError, InputError
from tapgraph.training.episode import Episode
from tapgraph.training.launched import identity
from tapgraph.training.policies import random_action
from tapgraph.training.seeds import run_seeds
from tapgraph.training.spaces import read_elements
from tapgraph.training.tasks import make_tasks
from tapgraph.training.world import World

ID = "tapgraph/App-v0"
HOME = n.home(MANY[:8])


@pytest.fixture
def env(world, notes_graph):
    task = task_to(world, n.settings(), entries={"group#dark": True})
    with closing(gymnasium.make(ID, graph=notes_graph, tasks=[task], observe="elements", max_steps=9)) as made:
        made.reset(seed=0)
        yield made


def steps(env, *actions):
    return [env.step(action) for action in actions][-1]


def texts(observation):
    return [row["text"] for row in read_elements(observation["elements"])]


def switches(env):
    return [element.checked for element in env.unwrapped.screen.elements if element.checkable]


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker(world, notes_graph):
    with closing(gymnasium.make(ID, graph=notes_graph, size=(270, 480))) as env:
        check_env(env.unwrapped)
        assert env.observation_space["screenshot"].shape == (480, 270, 3)


@pytest.mark.parametrize(
    "imports",
    ["tapgraph.cli, sys; assert 'gymnasium' not in sys.modules; import gymnasium", "gymnasium, tapgraph, sys"],
)
def test_it_is_registered_whichever_is_imported_first_and_nothing_heavy_is_loaded(imports):
    script = f"import {imports}; gymnasium.spec({ID!r}); assert 'tapgraph.training' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_step_each_by_itself(world, notes_graph, mode):
    given = {"graph": notes_graph, "tasks": [task_to(world, about())], "size": (108, 192)}
    with closing(gymnasium.make_vec(ID, 2, mode, **given)) as envs:
        first, info = envs.reset(seed=0)
        assert list(info["instruction"]) == ["Do it."] * 2
        after, _, terminated, _, info = envs.step(["click 54 32", "stop"])
        assert list(terminated) == [False, True]
        assert "Groceries was edited today" in texts({"elements": {k: v[0] for k, v in after["elements"].items()}})
        assert [np.array_equal(after["screenshot"][i], first["screenshot"][i]) for i in (0, 1)] == [False, True]
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space


def test_success_is_a_stop_in_the_goal_state(env):
    *_, info = steps(env, n.MORE, n.SETTINGS_ITEM)
    early = env.unwrapped.fork()
    assert not info["at_goal"]
    assert steps(env, n.DARK_MODE)[1:4] == (0, False, False)
    assert steps(env, "stop")[1:4] == (1, True, False)
    _, reward, terminated, _, info = early.step(Stop())
    assert (reward, terminated, info["outcome"]) == (0, True, "false_completion")
    early.close()
    with pytest.raises(InputError, match="has ended"):
        env.step("wait")


def test_the_limit_truncates_and_a_stop_on_the_last_step_terminates(env):
    steps(env, *["wait"] * 8)
    with closing(env.unwrapped.fork()) as twin:
        assert twin.step("stop failure")[2:4] == (True, False)
    assert env.step("wait")[2:4] == (False, True)


@pytest.mark.parametrize(
    ("action", "verdict"),
    [(n.BLANK, "invalid"), (PIN, "unexplored"), (Click(5000, 5), "invalid"), ("dance", "invalid"), (None, "invalid")],
)
def test_a_refused_action_leaves_the_screen_and_says_why(env, action, verdict):
    before = steps(env, n.row(0))[0]
    after, reward, terminated, _, info = env.step(action)
    assert (info["verdict"], reward, terminated, texts(after)) == (verdict, 0, False, texts(before))
    assert info["reason"]


def test_pages_begin_as_after_a_launch_and_keep_what_was_toggled_until_a_reset(env):
    steps(env, n.MORE, n.SETTINGS_ITEM)
    assert switches(env) == [False, True]  # though dark mode was on at the later visit
    steps(env, n.AUTOSAVE, Key("back"), n.MORE, n.SETTINGS_ITEM)
    assert switches(env) == [False, False]
    env.reset()
    steps(env, n.MORE, n.SETTINGS_ITEM)
    assert switches(env) == [False, True]


def test_frames_are_recorded_where_they_can_be_and_else_drawn(world, notes_graph):
    with closing(gymnasium.make(ID, graph=notes_graph, tasks=[task_to(world, about())], observe="screenshot")) as env:
        env.reset()
        recorded, *_, info = steps(env, n.ADD, Type("Shopping"))
        assert info["frame"] == "recorded"
        assert np.array_equal(recorded["screenshot"], np.array(env.unwrapped.screen.image()))
        drawn, *_, info = env.step(Type("Something else"))
        assert info["frame"] == "predicted"
        assert not np.array_equal(drawn["screenshot"], recorded["screenshot"])
        kept = drawn["screenshot"].copy()
        for _ in range(2):
            drawn["screenshot"][:] = 0
            drawn = env.step("dance")[0]
            assert np.array_equal(drawn["screenshot"], kept)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_a_remembered_step_is_the_one_that_a_session_would_take(world, seed):
    chance, state = random.Random(seed), world.start(task_to(world, about()))
    session = state.session.fork()
    for _ in range(15):
        action = random_action(state.screen, chance)
        stepped, fresh = world.step(state, action), session.step(action)
        state = stepped.state
        assert (stepped.verdict, identity(state.screen)) == (fresh.verdict, identity(session.screen))


def test_a_shared_control_leads_where_it_first_did_until_the_other_page_is_seen(tmp_path):
    def page(name, *more):
        tabs = (n.node("Button", (x, 1780, x + 300, 1900), id=f"tab{x}", text=t, clickable=True) for x, t in TABS)
        body = (n.node("TextView", (40, 300 + 90 * i, 900, 380 + 90 * i), id=f"{name}{i}", text=name) for i in range(4))
        return n.dump(name, n.toolbar(name, up=False), *body, *more, *tabs)

    TABS = ((0, "Start"), (360, "News"), (720, "Me"))
    start, news, profile = page("Start"), page("News"), page("Profile")
    login = page("Login", n.node("Button", (40, 900, 1000, 1000), id="enter", text="Enter", clickable=True))
    to_start, to_news, me, enter = Click(99, 1800), Click(400, 1800), Click(800, 1800), Click(500, 950)
    walk = [
        (start, to_news),
        (news, me),
        (login, enter),
        (profile, to_news),
        (news, me),
        (profile, to_start),
        (start, me),
    ]
    recording = record(tmp_path / "r", (n.launcher(), Open(n.APP)), *walk, (profile, None))
    with World.open(ingested(tmp_path / "graph", recording)) as world:
        state, shown = world.at(n.screen(start)), []
        for action in (me, enter, to_start, me):
            state = world.step(state, action).state
            shown.append(state.screen.activity)
    assert shown == ["Login", "Profile", "Start", "Profile"]


def test_nothing_is_used_that_only_held_out_runs_know(location, tmp_path):
    known = [(n.launcher(), Open(n.APP)), (HOME, n.MORE), (n.menu(), n.SETTINGS_ITEM), (n.settings(), None)]
    secret = n.home(("Secret plan", *MANY[:7]))
    held = [
        (secret, n.MORE),
        (n.menu(), n.ABOUT_ITEM),
        (about(), n.UP),
        (secret, n.row(0)),
        (n.note("Secret plan"), None),
    ]
    ingested(location, record(tmp_path / "train", *known, instruction="Open settings", split="train"))
    with World.open(location) as world:
        episode = Episode(world, task_to(world, n.settings()))
        ingested(location, record(tmp_path / "test", *held, instruction="Read the plan", split="Validation"))
        with pytest.raises(GraphError, match="held-out runs were ingested"):
            episode.step(n.MORE)
        episode = Episode(world, episode.task)
        assert [episode.step(action).verdict for action in (n.row(0), n.MORE, n.ABOUT_ITEM)] == [
            "unexplored",
            "recorded",
            "unexplored",
        ]
        assert world.graph.cypher("MATCH (s:Screen) RETURN count(s) AS n") == [{"n": 4}]
        assert [seed.instruction for seed in run_seeds(world)] == ["Open settings"]
        assert not any(word in task.instruction for task in make_tasks(world) for word in ("About", "Secret"))
        derived = world.graph.location
    with World.open(location, split="all") as world:
        assert any("About" in task.instruction for task in make_tasks(world))
    with tapgraph.open(location) as graph, tapgraph.open(derived) as gone:
        assert (graph.stats()["runs"], gone.stats()["runs"]) == (2, 0)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"observe": "sound"}, "cannot observe"),
        ({"split": "test"}, "unknown split"),
        ({"tasks": []}, "is empty"),
        ({"app": "x"}, "no app"),
        ({"size": (0, 5)}, "the size"),
    ],
)
def test_bad_settings_are_named(notes_graph, given, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(ID, graph=notes_graph, **given)
