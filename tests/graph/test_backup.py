import random
import tarfile

import pytest
from damage import damaged
from graph_contents import contents, faults, image_files
from notes_app import APP, home, row, screen
from pictured_notes import record

import tapgraph
from tapgraph.errors import GraphError, InputError
from tapgraph.graph.archive import ArchiveWriter, members
from tapgraph.graph.schema import NODES, CaptionNode


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A graph with something in every table, and its backup."""
    folder = tmp_path_factory.mktemp("source")
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(record(folder / "tour"), record(folder / "glimpse", (home(("One",)), None)), build="7")
        graph.set_start(graph.rename("notes", "'inbox' \"收件箱\" \\").id)
        page = graph.merge("note", "settings")
        with graph.store.writing() as view:
            view.engine.add_nodes("Caption", [CaptionNode(page.screen, "a model", html="<p>\n\0</p>")])
        graph.backup(folder / "backup.tar")
        assert set(contents(graph)) >= set(NODES) - {"Meta"}
        yield graph, folder / "backup.tar"


def rewritten(backup, to, change):
    """The backup with its members changed, and a checksum that fits."""
    with backup.open("rb") as file, to.open("wb") as out:
        archive, files = ArchiveWriter(out), dict(members(file))
        change(files)
        for name, data in files.items():
            archive.add(name, data)
        archive.seal()
    return to


def test_a_backup_moves_a_graph_between_engines_unchanged(source, graph, cli, tmp_path, monkeypatch):
    original, backup = source
    ran = cli("restore", backup, "--graph", graph.location)
    assert ran.out == "Restored 1 app, 1 run, 8 screens, 4 pages, 11 steps, 9 transitions and 8 images.\n"
    assert contents(graph) == contents(original) and faults(graph) == []
    assert graph.check(screen(home()), row(0)).to_dict() == original.check(screen(home()), row(0)).to_dict()
    assert cli("backup", tmp_path / "again.tar", "--graph", graph.location).code == 0
    assert (tmp_path / "again.tar").read_bytes() == backup.read_bytes()
    with tarfile.open(backup) as plain:
        assert plain.getnames()[0] == "tapgraph-backup.json"
    graph.ingest(record(tmp_path / "later"))
    assert sorted(step["sequence"] for step in contents(graph)["Step"]) == list(range(1, 23))


def test_tables_may_span_many_members(source, graph, tmp_path, monkeypatch):
    monkeypatch.setattr("tapgraph.graph.backup._LINES_A_MEMBER", 5)
    monkeypatch.setattr("tapgraph.graph.tables._WIDE_ROWS_A_PART", 3)
    source[0].backup(tmp_path / "parts.tar")
    graph.restore(tmp_path / "parts.tar")
    assert contents(graph) == contents(source[0])


def test_nothing_is_overwritten(source, graph, tmp_path):
    graph.ingest(record(tmp_path / "tour"))
    before = contents(graph)
    with pytest.raises(GraphError, match="is not empty"):
        graph.restore(source[1])
    (taken := tmp_path / "taken.tar").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        graph.backup(taken)
    image_files(graph)[0].write_bytes(b"cut")
    with pytest.raises(GraphError, match="is damaged"):
        graph.backup(taken, overwrite=True)
    assert (contents(graph), taken.read_text(), list(tmp_path.glob(".*"))) == (before, "mine", [])


def _replacing(name, old, new):
    return lambda files: files.update({name: files[name].replace(old, new, 1)})


HOSTILE = {
    "no backup has such a file": lambda files: files.update({"../../escaped": b"x"}),
    "not the image of any screen": lambda files: files.update({"images/" + "0" * 32: b"x"}),
    "lacks the image": lambda files: files.popitem(),
    "other than its digest": _replacing("nodes/Screen.0.jsonl", b'"screenshot":"', b'"screenshot":"../../'),
    "a node twice": lambda files: files.update({"nodes/Run.1.jsonl": files["nodes/Run.0.jsonl"]}),
    "a missing node": _replacing("edges/BEFORE.0.jsonl", b',"s', b',"x'),
    "exactly one page": lambda files: files.pop("edges/MEMBER_OF.0.jsonl"),
    "differ from their steps": _replacing("edges/TRANSITION.0.jsonl", b'"count":', b'"count":9'),
    "Expected `int`": _replacing("nodes/Step.0.jsonl", b'"position":0', b'"position":"0"'),
    "nodes/Step.0.jsonl": _replacing("nodes/Step.0.jsonl", b'"position":0', b'"position":' + b"9" * 19),
}


def test_a_hostile_backup_stores_nothing(source, graph, tmp_path):
    for cause, change in HOSTILE.items():
        with pytest.raises(InputError, match=cause):
            graph.restore(rewritten(source[1], tmp_path / "hostile.tar", change))
        assert not any(graph.stats().values()) and image_files(graph) == []
    assert not list(tmp_path.parent.rglob("escaped"))
    assert graph.restore(source[1])["steps"] == 11


def test_a_damaged_file_is_refused(source, tmp_path):
    whole = source[1].read_bytes()
    link, huge = tarfile.TarInfo("images/link"), tarfile.TarInfo("images/huge")
    link.type, link.linkname, huge.size = tarfile.SYMTYPE, "elsewhere", 2**32
    with tapgraph.open(tmp_path / "graph") as graph:
        for cause, data in {
            "no backup": b"",
            "cut off": whole[:-2500],
            "checksum": whole.replace(b"a model", b"b model"),
            "not a plain file": whole[:1024] + link.tobuf(),
            "larger than the limit": whole[:1024] + huge.tobuf(),
        }.items():
            (tmp_path / "bad.tar").write_bytes(data)
            with pytest.raises(InputError, match=cause):
                graph.restore(tmp_path / "bad.tar")
        assert contents(graph) == {}


@pytest.mark.parametrize("seed", range(5))
def test_random_damage_is_refused_or_gives_a_sound_graph(source, tmp_path, seed):
    chance = random.Random(seed)

    def damage(files):
        name = chance.choice([name for name in files if not name.startswith("images")])
        files[name] = damaged(files[name], chance)

    with tapgraph.open(tmp_path / "graph") as graph:
        try:
            graph.restore(rewritten(source[1], tmp_path / "bad.tar", damage))
        except InputError:
            assert contents(graph) == {}
        else:
            assert faults(graph) == []


def test_a_newer_backup_is_refused_untouched(source, tmp_path):
    newer = rewritten(source[1], tmp_path / "newer.tar", _replacing("tapgraph-backup.json", b":2", b":3"))
    with tapgraph.open(tmp_path / "graph") as graph, pytest.raises(InputError, match=r"format 3.*upgrade"):
        graph.restore(newer)
    assert not (tmp_path / "graph").exists()


def test_a_newer_graph_is_refused_untouched(source, graph, cli, tmp_path):
    graph.restore(source[1])
    with graph.store.writing() as view:
        view.rows("MATCH (m:Meta) SET m.format = 3")
    tour = record(tmp_path / "tour", (home(("New",)), row(0)))
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for command in (["stats"], ["ingest", tour], ["recluster"], ["forget", "--app", APP], ["restore", source[1]]):
        ran = cli(*command, "--graph", graph.location)
        assert ran.code == 2 and "has format 3" in ran.err
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == files
