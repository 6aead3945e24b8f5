"""Which runs are one run: after a masked field, in another build, after an edit, and in any order."""

from itertools import permutations

import pytest
from graph_contents import contents, facts, faults
from secret_screens import SUBMIT, Page, build_sign_in, get_field_point, write_run

import tapgraph
from tapgraph import Key, Type

HOME, ERROR = Page("Accounts").add_button("Transfer"), build_sign_in("ann", "x").add_text("Wrong password", 1200)
TREES = {"keys": ["hierarchy"]}


def build_login_steps(*outcome):
    return [
        (build_sign_in(), Type("ann", *get_field_point(0))),
        (build_sign_in("ann"), Type("hunter22", *get_field_point(1))),
        (build_sign_in("ann", "hunter22"), SUBMIT),
        *outcome,
    ]


def list_builds(graph):
    return graph.apps()[0]["builds"]


@pytest.mark.parametrize("batch_size", [2, 10_000])
def test_runs_that_differ_only_after_a_masked_field_are_both_stored_whole(graph, tmp_path, monkeypatch, batch_size):
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", batch_size)
    success = write_run(tmp_path / "success", build_login_steps((HOME, None)), **TREES)
    failure = write_run(tmp_path / "failure", build_login_steps((ERROR, Key("back")), (HOME, None)), **TREES)
    for directory in (success, failure, success, failure):
        graph.ingest(directory)
    assert [run["steps"] for run in graph.runs()] == [3, 4] and faults(graph) == []


def test_a_run_is_still_recognised_after_the_one_that_it_diverged_from_is_forgotten(graph, tmp_path):
    graph.ingest(write_run(tmp_path / "success", build_login_steps((HOME, None)), **TREES))
    graph.ingest(failure := write_run(tmp_path / "failure", build_login_steps((ERROR, None)), **TREES))
    graph.forget(graph.runs()[0]["id"])
    assert graph.ingest(failure).known_steps == 3 and graph.stats()["runs"] == 1


def test_runs_that_start_alike_are_recognised_alone_and_together(tmp_path):
    for name, action in (("a", Key("back")), ("b", Key("enter"))):
        write_run(tmp_path / "all" / name, [(HOME, SUBMIT), (ERROR, action), (HOME, None)], **TREES)
    with tapgraph.open(tmp_path / "graph") as graph:
        for path in ("all/b", "all", "all/a", "all/b"):
            graph.ingest(tmp_path / path)
        assert [run["steps"] for run in graph.runs()] == [2, 2]


def test_the_same_run_belongs_to_each_build_that_it_is_ingested_as(graph, tmp_path):
    run = write_run(tmp_path / "run", build_login_steps((HOME, None)), **TREES)
    assert [graph.ingest(run, build=build).steps for build in ("41", "42", "41", "42", "")] == [3, 3, 0, 0, 0]
    assert [(run["build"], run["steps"]) for run in graph.runs()] == [("41", 3), ("42", 3)]
    assert graph.stats()["screens"] == 4 and faults(graph) == []


def test_the_newest_build_is_that_of_the_latest_ingest(graph, tmp_path):
    broken = write_run(tmp_path / "broken", build_login_steps((ERROR, None)), **TREES)
    good = write_run(tmp_path / "good", build_login_steps((HOME, None)), **TREES)
    graph.ingest(broken, build="A")
    graph.ingest(good, build="B")
    assert list_builds(graph) == ["A", "B"]
    assert graph.ingest(broken, build="A").steps == 0
    assert list_builds(graph) == ["B", "A"]
    graph.ingest(good)
    assert list_builds(graph) == ["A", "B"]


def test_an_edited_split_instruction_or_note_replaces_the_stored_one(graph, tmp_path):
    for split, instruction, note in (("train", "Sign in", "Submit"), ("test", "Log in", "Send"), ("", "Enter", "")):
        steps = [(build_sign_in(), SUBMIT, {"note": note}), (HOME, None)]
        run = write_run(tmp_path / f"run {split}", steps, run="r", split=split, instruction=instruction, **TREES)
        report = graph.ingest(run)
        assert (report.updated_runs, report.updated_steps) == ((0, 0) if split == "train" else (1, 1))
        with tapgraph.open(tmp_path / f"fresh {split}") as fresh:
            fresh.ingest(run)
            assert facts(graph) == facts(fresh) and faults(graph) == []


def test_the_order_of_the_paths_and_their_names_change_nothing(tmp_path):
    search, results = Page("Accounts").add_field("Search", 0), Page("Accounts").add_text("No results", 900)
    runs = [[(HOME, SUBMIT), (search, None)], [(results, Key("back")), (HOME, None)], build_login_steps((HOME, None))]
    stored = []
    for index, order in enumerate(permutations(runs)):
        paths = [write_run(tmp_path / str(index) / name, run, **TREES) for name, run in zip("abc", order, strict=True)]
        with tapgraph.open(tmp_path / f"graph {index}") as graph:
            graph.ingest(*paths if index % 2 else [tmp_path / str(index)])
            stored.append(contents(graph))
    assert all(each == stored[0] for each in stored)
