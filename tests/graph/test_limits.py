"""Past a stated limit, the commands refuse within 10 seconds of processor time and 1 GB of memory."""

import resource
import struct
import zipfile
import zlib

import pytest
from mishaps import Command
from notes_app import dump, home, node, record_tour
from recording_files import png, write, write_lines

import tapgraph
from tapgraph import limits


def wide_image(folder):
    header = b"IHDR" + struct.pack(">IIBBBBB", 9000, limits.MAX_IMAGE_PIXELS // 9000 + 1, 8, 2, 0, 0, 0)
    small = png()
    return write(folder / "a.png", small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def large_file(folder):
    with write(folder / "a.xml", home()).open("ab") as file:
        file.truncate(40 * limits.MAX_FILE_BYTES)
    return folder / "a.xml"


def deep_tree(folder):
    opening, depth = node("View", (0, 0, 9, 9)).removesuffix("</node>"), 50 * limits.MAX_TREE_DEPTH
    return write(folder / "a.xml", dump("Main", opening * depth + "</node>" * depth))


def many_elements(folder):
    count = (limits.MAX_FILE_BYTES - 1000) // len(element := '<node bounds="[0,0][9,9]"/>')
    return write(folder / "a.xml", dump("Main", element * count))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(record_tour(folder / "tour"))
        yield graph


def assert_refused(graph, *arguments):
    before = graph.stats()
    command = Command(*arguments, "--graph", graph.location, limits=[(resource.RLIMIT_CPU, 10)])
    assert command.ended() == 2 and command.errors.count("\n") == 1
    assert "limit" in command.errors.replace(str(arguments[1].parent), "")
    assert command.peak_bytes < 10**9 and graph.stats() == before


@pytest.mark.parametrize("oversized", [wide_image, large_file, deep_tree, many_elements])
def test_a_screen_past_a_limit(stored, tmp_path, oversized):
    file = oversized(tmp_path)
    write_lines(tmp_path / "steps.jsonl", [{"screenshot" if file.suffix == ".png" else "hierarchy": file.name}])
    assert_refused(stored, "ingest", tmp_path / "steps.jsonl")
    assert_refused(stored, "check", file, "--action", "key back")
    file.unlink()


def test_a_zip_that_unpacks_to_too_much(stored, tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.jsonl", "w") as file,
    ):
        file.writelines([bytes(2**20)] * 100)
    assert_refused(stored, "ingest", tmp_path / "a.zip")
