import notes_app as n
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_apps import about, ingested, record, task_to, tour

import tapgraph
from tapgraph import Click, Key, LongPress, Open, Stop, Swipe, Type, Wait
from tapgraph.evaluation.matching import matches
from tapgraph.evaluation.policy import score_in_environment, score_on_recordings
from tapgraph.training.policies import ModelPolicy, planner
from tapgraph.training.tasks import make_tasks
from tapgraph.training.tools import write_calls
from tapgraph.training.world import World

HOME = n.screen(n.home())
ABOUT = (n.home(), n.MORE), (n.menu(), n.ABOUT_ITEM), (about(), n.UP), (n.home(), Stop())


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    train = record(folder / "train", *tour(), instruction="Look around.", pictures=True)
    test = record(folder / "test", *ABOUT, instruction="Find the version.", split="test", pictures=True)
    ingested(folder / "graph", train, test)
    return folder


@pytest.mark.parametrize(
    ("chosen", "recorded", "is_match"),
    [
        (Click(20, 330), Click(1050, 330), True),  # one row
        (Click(500, 1000), Click(500, 1260), True),
        (Click(500, 1000), Click(660, 1000), False),
        (LongPress(5, 5), Click(5, 5), False),
        (Swipe(9, 900, 9, 100), Swipe(500, 1500, 520, 1200), True),
        (Swipe(9, 100, 9, 900), Swipe(9, 900, 9, 100), False),
        (Type("Oat Milk"), Type("oat milk 2l", 5, 5), True),
        (Type(""), Type("milk"), False),
        (Type("bread"), Type("milk"), False),
        (Open("com.android.settings"), Open("com.android.contacts"), False),
        (Key("home"), Key("back"), False),
        (Stop(), Stop("failure"), False),
        (Wait(), Stop(), False),
        (None, Wait(), False),
    ],
)
def test_the_matching_rule(chosen, recorded, is_match):
    assert matches(chosen, recorded, HOME) == is_match


@given(*[st.builds(Click, x=st.integers(0, 1079), y=st.integers(0, 1919))] * 2)
def test_taps_match_themselves_and_each_other_both_ways(one, other):
    assert matches(one, one, HOME)
    assert matches(one, other, HOME) == matches(other, one, HOME)


def test_a_model_is_asked_about_held_out_runs_with_the_recorded_history(home, model_server):
    right = [write_calls(action, (1080, 1920), "mobile") for _, action in ABOUT]
    model_server.say(right[0], right[1], "I am lost.", right[3])
    with tapgraph.open(home / "graph") as graph:
        scores = score_on_recordings(graph, ModelPolicy(model_server.url))
    values = {name: figure.value for name, figure in scores.figures.items()}
    assert values == {"ams": 0.75, "type_match": 0.75, "task_progress": 0.5, "every_step_matched": 0, "no_action": 0.25}
    assert scores.on == "4 steps of 1 held-out runs"
    assert len(model_server.requests[3].images) == 4
    assert "Navigate up" in model_server.requests[3].text


def test_success_progress_and_false_completion_in_the_environment(home):
    with World.open(home / "graph") as world:

        def scored(policy, tasks):
            figures = score_in_environment(world, tasks, policy, max_steps=12).figures
            return [figures[name].value for name in ("success", "progress", "false_completion")]

        task = task_to(world, n.settings())
        assert scored(planner, make_tasks(world, 10)) == [1, 1, 0]
        assert scored(lambda _: Stop(), [task]) == [0, 0, 1]
        assert scored(lambda turn: Stop() if turn.past else n.MORE, [task]) == [0, pytest.approx(1 / 3), 1]
        assert scored(lambda turn: Wait() if len(turn.past) > 1 else planner(turn), [task]) == [0, 2 / 3, 0]


def test_the_command_scores_on_recordings_and_in_the_environment(cli, home, model_server):
    model_server.answer = lambda _: write_calls(Stop(), (1080, 1920), "mobile")
    ran = cli("evaluate", home / "test", "--policy", "model", "--endpoint", model_server.url, "--image-steps", 1)
    assert ran.code == 0, ran.err
    assert "AMS 0.250 (n=4)" in (said := " ".join(ran.out.split()))
    assert "within 0.14" in said
    assert {(request.body["temperature"], len(request.images)) for request in model_server.requests} == {(0, 1)}
    scores = cli("evaluate", "--policy", "planner", "--graph", home / "graph", "--sample", 3, "--json").json
    assert scores["figures"]["success"] == {"value": 1, "n": 3}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "give a RECORDING"),
        (("somewhere", "--tasks", "t.jsonl"), "--tasks needs --policy"),
        (("somewhere", "--policy", "random", "--max-steps", 3), "--max-steps does nothing"),
        (("--policy", "random", "--max-tokens", 9), "--max-tokens does nothing"),
        (("--policy", "planer"), "did you mean 'planner'"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(cli, arguments, said):
    ran = cli("evaluate", *arguments)
    assert (ran.code, said in ran.err) == (2, True), ran.err
