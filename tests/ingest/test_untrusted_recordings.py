"""A recording reads nothing outside its folder, and damage gives a skip or an InputError and nothing else."""

import gzip
import json
import os
import stat
import zipfile
from contextlib import suppress

import pytest
import recording_files as files
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from recording_files import Crawl, dump, node, numbers, read, reasons, write, write_lines

from tapgraph.errors import InputError
from tapgraph.ingest.readers import archive

OUTSIDE = "file is outside the recording's folder"


@pytest.mark.parametrize(
    "name", ["../out/a.xml", "..\\out\\a.xml", "{out}/a.xml", "C:\\a.xml", "link.xml", "linked/a.xml"]
)
def test_a_path_cannot_leave_the_folder(tmp_path, name):
    target = write(tmp_path / "out/a.xml", dump(node()))
    path = files.own_format(tmp_path / "r")
    (tmp_path / "r/link.xml").symlink_to(target)
    (tmp_path / "r/linked").symlink_to(target.parent)
    (tmp_path / "r/inside.xml").symlink_to("a.xml")
    names = [name.format(out=target.parent), "inside.xml", str(tmp_path / "r/b.xml")]
    recording = read(write_lines(path, [{"hierarchy": each, "action": "back"} for each in names]))
    assert (numbers(recording.runs[0]), reasons(recording)) == ([1, 2], [OUTSIDE])


def test_links_and_pipes_in_a_crawl_are_not_read(tmp_path):
    crawl = Crawl(tmp_path / "crawl")
    state = crawl.state("a")
    events = [crawl.event("a", "a") for _ in range(3)]
    events[1].symlink_to(events[1].rename(tmp_path / "event.json"))
    state.with_name(state.name.replace("state", "screen")).with_suffix(".png").symlink_to(tmp_path / "event.json")
    (crawl.folder / "loop").symlink_to(crawl.folder)
    os.mkfifo(crawl.folder / "pipe.jsonl")
    recording = read(crawl.folder)
    (run,) = recording.runs
    assert (numbers(run), run.steps[0].before.screenshot, reasons(recording)) == ([0, 2], None, [OUTSIDE])


def test_zip_entries_stay_in_the_scratch_folder(tmp_path):
    files.own_format(tmp_path / "r")
    link = zipfile.ZipInfo("link.xml")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        for path in (tmp_path / "r").iterdir():
            packed.write(path, f"run\\{path.name}")
        for entry in ("../../escaped", f"{tmp_path}/escaped", "..\\..\\escaped", link):
            packed.writestr(entry, str(tmp_path / "r/a.xml"))
        packed.writestr("inner.zip", b"")
    recording = read(tmp_path / "a.zip", tmp_path / "scratch")
    assert (numbers(recording.runs[0]), reasons(recording)) == ([0, 1], [*[OUTSIDE] * 4, "zip inside a zip"])
    assert not any(path.name == "escaped" or path.is_symlink() for path in tmp_path.rglob("*"))


def test_a_zip_past_the_limits_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("zeros", bytes(65 * 2**20))
    with pytest.raises(InputError, match="200 times its own size"):
        read(tmp_path / "a.zip")
    assert not list(tmp_path.rglob("zeros"))
    monkeypatch.setattr(archive, "MAX_ZIP_INDEX_BYTES", 30)
    with pytest.raises(InputError, match="too many entries"):
        read(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("format", "content", "words"),
    [
        ("tapgraph", lambda: b"x" * (8 * 2**20 + 1), "line 1 is over 8 MB"),
        ("tapgraph", lambda: b"x\n" * 200_000, "too much of it cannot be read"),
        ("aitz", lambda: b"[" + b"0," * 2_000_001 + b"0]", "over 2,000,000 values"),
        ("androidcontrol", lambda: gzip.compress((2**40).to_bytes(12, "little")), "over 256 MB"),
        ("androidcontrol", lambda: gzip.compress((2**27).to_bytes(12, "little")), "200 times its own size"),
    ],
)
def test_files_past_the_limits_are_refused(tmp_path, format, content, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path / "big", content()), format=format)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for writer in files.WRITERS:
        writer(folder / writer.__name__)
    files.android_control(folder / "plain_tfrecord", compress=False)
    (folder / "zip").mkdir()
    with zipfile.ZipFile(folder / "zip/a.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for path in sorted((folder / "own_format").iterdir()):
            packed.write(path, path.name)
    return [(sample, sorted(p for p in sample.rglob("*") if p.is_file() and p.suffix not in (".png", ".jpg", ".jpeg")))
            for sample in sorted(folder.iterdir())]  # fmt: skip


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_damage_gives_only_skips_and_input_errors(samples, tmp_path_factory, random):
    sample, paths = random.choice(samples)
    original = (path := random.choice(paths)).read_bytes()
    write(path, damaged(original, random))
    try:
        with suppress(InputError):
            recording = read(sample, tmp_path_factory.getbasetemp() / "scratch")
            for run in recording.runs:
                assert numbers(run) == sorted(set(numbers(run)))
                json.dumps([run.app, run.instruction, *(step.note for step in run.steps)], ensure_ascii=False).encode()
                for step in run.steps:
                    with suppress(InputError):
                        str(files.placed(step)).encode()
    finally:
        write(path, original)
