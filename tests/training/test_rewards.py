from collections import Counter

import notes_app as n
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_apps import PIN, SHARE, task_to

from tapgraph import Click, Key, Stop, Wait
from tapgraph.errors import InputError
from tapgraph.models.client import Client
from tapgraph.training.consensus import BySimilarity, winners
from tapgraph.training.rewards import consensus, graph_progress, self_score, served_marker
from tapgraph.training.situations import Situation
from tapgraph.training.tasks import make_tasks
from tapgraph.training.tools import write_calls


def paid(reward, task, past, *actions):
    """Called as TRL calls it."""
    texts = (a if isinstance(a, str) else "Action: Do it.\n" + write_calls(a, (1080, 1920), "mobile") for a in actions)
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    column = [Situation(task=task, platform="mobile", past=tuple(past)).model_dump_json()] * len(actions)
    return reward(prompts=[], completions=completions, completion_ids=[], situation=column, trainer_state=None)


@pytest.fixture
def task(world):
    return task_to(world, n.settings())


def test_progress_pays_the_change_in_distance(world, task):
    progress = graph_progress(world)
    assert paid(progress, task, [], n.MORE, n.BLANK, n.row(0), Stop(), Stop("failure"), "Hmm.") == [
        1,
        0,
        -1,
        -1,
        -1,
        -1,
    ]
    assert paid(progress, task, [n.MORE, n.SETTINGS_ITEM], Stop(), n.UP, Stop("failure")) == [1, -1, -1]
    assert paid(progress, task.model_copy(update={"goal": None}), [], n.MORE) == [None]


def test_every_step_of_a_solution_is_progress(world):
    progress = graph_progress(world)
    for task in make_tasks(world, 25):
        earned = [paid(progress, task, task.solution[:i], action)[0] for i, action in enumerate(task.solution)]
        assert set(earned) == {1} or (task.impossible and min(earned) == 0 and earned[-1] == 1), task


@pytest.mark.parametrize("grouping", [(), (BySimilarity(),)], ids=["cluster", "similarity"])
def test_consensus_pays_only_a_unique_largest_group(world, task, grouping):
    agreed, beside = consensus(world, *grouping), Click(n.MORE.x + 20, n.MORE.y - 30)
    assert paid(agreed, task, [], n.MORE, n.ADD, beside, "Hmm.", "Hmm.", "Hmm.") == [1, 0, 1, 0, 0, 0]
    assert paid(agreed, task, [], n.MORE, beside, n.ADD, n.ADD) == [0] * 4
    assert paid(agreed, task, [], n.MORE, n.ADD, Stop()) == [0] * 3
    assert paid(agreed, task, [], Stop(), Stop(), Stop("failure")) == [1, 1, 0]
    assert paid(agreed, task, [n.row(0)], SHARE, PIN, SHARE, Key("back"), n.UP) == [0, 0, 0, 1, 1]


def test_a_cluster_joins_other_content_but_not_other_deeds_on_one_page(world, task):
    assert paid(consensus(world), task, [], n.row(0), n.row(1), n.MORE) == [1, 1, 0]
    assert paid(consensus(world), task, [n.MORE, n.SETTINGS_ITEM], n.DARK_MODE, n.AUTOSAVE, Wait()) == [0, 0, 0]


def test_the_groups_of_one_batch_are_kept_apart(world, task):
    first, second = (Situation(task=task, platform="mobile", past=past).model_dump_json() for past in ((), (n.MORE,)))
    stop = write_calls(Stop(), (1080, 1920), "mobile")
    assert consensus(world)([stop, stop, stop, "no"], situation=[first, second, first, second]) == [1, 0, 1, 0]
    with pytest.raises(InputError, match="situation"):
        consensus(world)([stop])


@given(st.lists(st.none() | st.integers(0, 3), max_size=8))
def test_winners_are_one_group_that_is_larger_than_every_other(labels):
    sizes = Counter(label for label in labels if label is not None)
    beats_all = {
        label for label, size in sizes.items() if size > max([1, *(s for k, s in sizes.items() if k != label)])
    }
    assert winners(labels) == [label in beats_all for label in labels]


def test_self_score_shows_the_policy_both_screens_once_for_each_action(world, task, model_server):
    model_server.say({"digit": 9}, {"digit": 6}, {"digit": 9}, "No idea.")
    with Client(model_server.url) as client:
        marks = paid(self_score(world, served_marker(client)), task, [], n.MORE, n.MORE, n.BLANK, "Hmm.", n.ADD)
    assert marks == [pytest.approx(15 / 18)] * 2 + [0, 0, None]
    consistency, progress = model_server.requests[:2]
    before, after = consistency.images
    assert before.tobytes() != after.tobytes()
    assert "More options" in consistency.text
    assert "closer" in progress.text
