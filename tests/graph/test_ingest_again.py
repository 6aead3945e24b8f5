"""A recording that is ingested again: grown, moved, or only starting like another."""

import shutil
import tarfile

import pytest
from graph_contents import contents, decoded_text, facts, faults
from notes_app import ADD, NAME_FIELD, OK, home, menu, new_note, note, row, settings
from recording_files import Crawl, view, write, write_lines

import tapgraph
from tapgraph import Key, Type
from tapgraph.graph.schema import unpack_elements

PASSWORD = "correct9horse"
WALK = [(home(), row(0)), (note("A"), Key("back")), (home(), ADD), (new_note(), OK), (home(), None)]


def written(folder, steps):
    """Our own format as a script writes it: no run has an id, and nothing is masked."""
    for number, (hierarchy, _) in enumerate(steps):
        write(folder / f"{number}.xml", hierarchy)
    lines = ({"hierarchy": f"{n}.xml", "action": action and action.to_dict()} for n, (_, action) in enumerate(steps))
    write_lines(folder / "steps.jsonl", lines)
    return folder


def assert_same_as_one_ingest(graph, folder):
    with tapgraph.open(folder.parent / "at once") as at_once:
        at_once.ingest(folder)
        assert facts(graph) == facts(at_once) and graph.stats() == at_once.stats()
    assert faults(graph) == []


def test_a_last_step_gains_its_next_screen(graph, tmp_path):
    for length in (1, 3, 5):
        graph.ingest(written(tmp_path / "run", WALK[:length]))
    assert_same_as_one_ingest(graph, tmp_path / "run")
    whole = contents(graph)
    assert graph.ingest(written(tmp_path / "an older copy", WALK[:3])).known_steps == 3
    assert contents(graph) == whole


def test_a_next_step_adds_a_marked_wait(graph, tmp_path):
    crawl = Crawl(tmp_path / "crawl")
    for state in ("start", "loading", "loaded"):
        crawl.state(state)
    crawl.event("start", "loading")
    graph.ingest(crawl.folder)
    crawl.event("loaded", "start")
    assert graph.ingest(crawl.folder).waits == 1
    assert contents(graph)["Step"][0]["settled"]
    assert_same_as_one_ingest(graph, crawl.folder)


def test_a_moved_folder_writes_nothing(graph, tmp_path):
    crawl = Crawl(tmp_path / "crawl")
    for state in ("a", "b", "loose"):
        crawl.state(state)
    crawl.event("a", "b")
    graph.ingest(crawl.folder)
    with graph.store.reading() as before:
        revision = before.revision
    assert graph.ingest(shutil.move(crawl.folder, tmp_path / "moved")).known_steps == 1
    with graph.store.reading() as after:
        assert after.revision == revision


def test_runs_that_only_start_alike_are_both_kept(graph, tmp_path, monkeypatch):
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", 2)
    walks = WALK, [WALK[0], (settings(), Key("back")), *WALK[2:]], [WALK[0], (menu(), Key("back")), *WALK[2:]]
    folders = [written(tmp_path / str(number), walk) for number, walk in enumerate(walks)]
    assert [graph.ingest(folder, build=folder.name).steps for folder in folders] == [4, 4, 4]
    assert graph.ingest(*reversed(folders)).known_steps == 12
    assert sorted(run["build"] for run in contents(graph)["Run"]) == ["0", "1", "2"] and faults(graph) == []


def _own_format(folder, typed):
    shown = [(home(), ADD), (new_note(), Type(PASSWORD, *NAME_FIELD)), (new_note(PASSWORD), OK)]
    return written(folder, [*shown, (new_note(password=True), Type(PASSWORD, *NAME_FIELD) if typed else None)])


def _droidbot(folder, typed):
    crawl, field = Crawl(folder), view(widget="EditText", editable=True, is_password=True, text="")
    crawl.state("login", field)
    for state in ("shown", "loose"):
        crawl.state(state, view(text=f"{state} {PASSWORD}"))
    crawl.event("shown", "login")
    if typed:
        crawl.event("login", "shown", "set_text", text=PASSWORD, view=field)
    return folder


@pytest.mark.parametrize("recorded", [_own_format, _droidbot])
@pytest.mark.parametrize("grown", [False, True])
def test_a_typed_password_is_nowhere_in_the_graph_or_a_backup(graph, cli, tmp_path, recorded, grown):
    if grown:
        graph.ingest(recorded(tmp_path / "run", typed=False))
        assert PASSWORD in decoded_text(graph)  # nothing has shown yet that it is one
    ran = cli("ingest", recorded(tmp_path / "run", typed=True), "--json", "--graph", graph.location)
    assert ran.code == 0 and PASSWORD not in ran.out + ran.err + decoded_text(graph)
    assert_same_as_one_ingest(graph, tmp_path / "run")
    graph.backup(tmp_path / "backup.tar")
    with tarfile.open(tmp_path / "backup.tar") as backup:
        packed = [line.split(b'"elements":"')[1].split(b'"')[0] for line in backup.extractfile("nodes/Screen.0.jsonl")]
    assert PASSWORD not in repr([unpack_elements(each.decode()) for each in packed])
    files = [tmp_path / "backup.tar", *(file for file in (tmp_path / "graph").rglob("*") if file.is_file())]
    assert not any(PASSWORD.encode() in file.read_bytes() for file in files)
