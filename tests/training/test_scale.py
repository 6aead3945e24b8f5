"""The work of making tasks follows how many are asked for, and not how large the graph is."""

from collections import Counter

import notes_app as n
import pytest
from training_apps import ingested, record

import tapgraph
from tapgraph import Click, Key, Open
from tapgraph.graph.engines.embedded import EmbeddedEngine
from tapgraph.graph.view import View
from tapgraph.training.playing import play
from tapgraph.training.policies import planner
from tapgraph.training.tasks import make_tasks
from tapgraph.training.world import World
from tapgraph.training.writer_pairs import export_writer_pairs

BRANCHES = 4


def word(number):
    return "".join("bdfgklmnpr"[int(digit)] + "ao"[place % 2] for place, digit in enumerate(f"{number:03}")).title()


def page(number):
    buttons = [
        n.node(
            "Button", (40, 300 + 200 * i, 900, 450 + 200 * i), id=f"to{word(child)}", text=word(child), clickable="true"
        )
        for i, child in enumerate(children(number))
    ]
    return n.dump(word(number), n.toolbar(word(number)), *buttons)


def children(number):
    return range(BRANCHES * number + 1, BRANCHES * (number + 1) + 1)


def tree(pages, number=0):
    for place, child in enumerate(children(number)):
        if child < pages:
            yield page(number), Click(400, 350 + 200 * place)
            yield from tree(pages, child)
            yield page(child), Key("back")


def feed(visits):
    """A list whose rows never repeat."""
    for visit in range(visits):
        titles = [word(4 * visit + row) for row in range(4)]
        yield from [(n.home(titles), n.row(0)), (n.note(titles[0]), Key("back"))]


def opened(folder, walk):
    return World.open(ingested(folder / "graph", record(folder / "r", (n.launcher(), Open(n.APP)), *walk)))


@pytest.fixture
def work(monkeypatch):
    """Counts the queries, and the steps that are tried."""
    counts = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: counts.update([name]) or real(*args, **kwargs))

    count(EmbeddedEngine, "rows")
    count(World, "step")
    return counts


def cost(world, work, tasks):
    work.clear()
    assert len(list(make_tasks(world, tasks))) == tasks
    return work.copy()


def test_more_pages_cost_no_more_steps_and_the_far_ones_still_get_tasks(tmp_path, work):
    with opened(tmp_path / "small", tree(341)) as small, opened(tmp_path / "large", tree(700)) as large:
        assert len(large.map().pages) >= 700
        assert 0 < cost(large, work, 30)["step"] <= cost(small, work, 30)["step"] < 1000
        tasks = list(make_tasks(large, 200))
        far = [task for task in tasks if large.map().depths[task.goal.page] >= 4]
        assert len({task.goal.page for task in far}) > 10
        assert {play(large, task, planner, render=False).trajectory.verdict for task in far} == {"accepted"}


def test_more_rows_of_a_list_cost_no_more_queries(tmp_path, work):
    with opened(tmp_path / "small", feed(80)) as small, opened(tmp_path / "large", feed(240)) as large:
        assert len(large.map().moves) > 240
        assert 0 < cost(large, work, 3)["rows"] <= cost(small, work, 3)["rows"]


def test_the_writers_export_reports_progress_before_it_loads_any_step(location, tmp_path, monkeypatch):
    ingested(location, record(tmp_path / "r", *feed(2), (n.home(), None)))
    events, load = [], View.step
    monkeypatch.setattr(View, "step", lambda view, step: events.append("step") or load(view, step))
    with tapgraph.open(location) as graph:
        export_writer_pairs(graph, tmp_path / "data", progress=lambda *told: events.append(told))
    assert (events[0], events[-1]) == ((0, 4), (4, 4))
