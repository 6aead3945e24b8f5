"""Synthetic runs can be ingested, and change no answer about a real app."""

import json
from dataclasses import replace
from itertools import islice

import pytest
from synthesis_jobs import synth  # noqa: F401
from synthesis_model import act

import tapgraph
from tapgraph.screen.controls import controls_of
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Remove

# ruff: noqa: F811


@pytest.fixture
def real(sample_recording, tmp_path):
    """A graph of the sample app's first steps, and the lines of those and of some that it has not seen."""
    lines = [json.loads(line) for line in (sample_recording / "steps.jsonl").read_text().splitlines()][:24]
    (folder := tmp_path / "real").mkdir()
    for line in lines:
        for name in ("screenshot", "hierarchy"):
            (folder / line[name]).parent.mkdir(exist_ok=True)
            (folder / line[name]).write_bytes((sample_recording / line[name]).read_bytes())
    write(folder / "steps.jsonl", lines[:10])
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(folder, workers=1)
        yield graph, folder, lines


def write(file, lines):
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))


def answers(graph, screens):
    for screen in screens:
        yield graph.locate(screen).to_dict()
        taps = [tapgraph.Click(*control.element.box.centre) for control in islice(controls_of(screen).all, 0, None, 3)]
        for action in (*taps, "back", "open Sprout"):
            yield graph.check(screen, action).to_dict()
            yield graph.predict(screen, action).to_dict()


def screens_of(folder, lines):
    return [tapgraph.Screen.load(folder / line["screenshot"], folder / line["hierarchy"]) for line in lines]


def test_a_job_that_starts_on_a_page_of_the_graph_changes_no_answer(synth, cli, real):
    graph, folder, lines = real
    screens = screens_of(folder, lines[1::4])
    before, pages = list(answers(graph, screens)), graph.pages()
    synth.script.actions = [act("type", "input", "fern"), act("long_press", "button")]
    synth.script.voyager = _on_role
    ran = synth(
        "run",
        "--page",
        graph.locate(*screens_of(folder, lines[2:3])).name,
        "--graph",
        graph.location,
        "--tasks-per-seed",
        1,
    )
    assert ran.code == 0, ran.err
    assert len(synth.trajectories[0].steps) == 3

    ran = cli("ingest", synth.out, "--strict", "--app", "Sprout", "--graph", graph.location)
    assert ran.code == 0, ran.err
    assert [(run["app"], run["origin"]) for run in graph.runs()][1:] == [("Sprout (synthetic)", "synthetic")]
    assert list(answers(graph, screens)) == before
    assert graph.pages(app="Sprout") == pages
    assert graph.pages(app="Sprout (synthetic)")
    assert graph.ingest(synth.out).steps == 0


def test_a_page_that_only_held_out_runs_saw_is_no_seed(synth, real):
    graph, folder, lines = real
    known = {page["id"] for page in graph.pages()}
    write(folder / "test.jsonl", [line | {"run": "later", "split": "test"} for line in lines[9:]])
    graph.ingest(folder / "test.jsonl", workers=1)
    held_out = next(page["id"] for page in graph.pages() if page["id"] not in known)
    codes = [
        synth("seeds", "--page", page, "--graph", graph.location, "--dry-run").code for page in (held_out, min(known))
    ]
    assert codes == [2, 0]


def _on_role(request):
    """A Voyager whose targets are roles: it takes the first element that has that one."""
    planned = json.loads(request.text.split("The action now: ")[1].splitlines()[0])
    rows = [row.split() for row in request.text.partition("The elements:\n")[2].splitlines()]
    ids = [int(row[0]) for row in rows if row[1] == planned.get("target")]
    return {"thought": "", "summary": "Go on.", "found": True, "prompt": "", "elements": ids[:1]}


def test_even_copies_of_real_screens_with_steps_that_the_graph_lacks_change_no_answer(real):
    graph, folder, lines = real
    screens = screens_of(folder, lines[1::3])
    screens += [apply_edits(screen, [Remove(id=screen.elements[-1].id)]) for screen in screens[-2:]]
    before, counts = list(answers(graph, screens)), graph.stats()
    write(folder / "made.jsonl", [*lines[:-1], lines[-1] | {"origin": "Synthetic"}])
    graph.ingest(folder / "made.jsonl", workers=1)
    assert graph.stats()["screens"] > 2 * counts["screens"]
    assert list(answers(graph, screens)) == before


def test_where_no_app_is_named_a_real_one_is_meant(real):
    graph, folder, lines = real
    screens = [replace(screen, app="") for screen in screens_of(folder, lines[1::3])]
    screens += [page["name"] for page in graph.pages()]
    before = [graph.locate(screen).to_dict() for screen in screens], graph.pages()
    write(folder / "made.jsonl", [line | {"origin": "synthetic"} for line in lines])
    graph.ingest(folder / "made.jsonl", workers=1)
    assert ([graph.locate(screen).to_dict() for screen in screens], graph.pages()) == before
