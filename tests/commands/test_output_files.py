"""What commands write never costs a file of the user's, leaks a password, or leaves an old answer standing."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from notes_app import APP, dump, home, node, record, record_tour
from PIL import Image

from tapgraph import Click

SCREEN = ("home.png", "--hierarchy", "home.xml")
GOOD, DEAD = ("--action", "click 540 320"), ("--action", "click 500 150")


@pytest.fixture(autouse=True)
def workplace(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record_tour(tmp_path / "tour")
    Path("home.xml").write_text(home())
    Image.new("RGB", (1080, 1920), "white").save("home.png")
    assert cli("ingest", "tour", "--workers", 1).code == 0


def names_in(folder):
    return sorted(file.name for file in Path(folder).iterdir())


def test_no_earlier_answer_is_left_beside_a_newer_one(cli):
    assert cli("predict", *SCREEN, *GOOD, "--out", "next").code == 0
    Image.open("next/screen.png").verify()
    Path("next/notes.txt").write_text("mine")
    assert cli("predict", "next/screen.png", "--hierarchy", "home.xml", *DEAD, "--out", "next").code == 1
    assert Path("next/screen.png").exists()
    assert cli("predict", *SCREEN, *GOOD, "--out", "next", "--no-render").code == 0
    assert names_in("next") == ["level1.html", "level2.html", "notes.txt"]
    assert cli("predict", *SCREEN, *DEAD, "--out", "next").code == 1
    assert names_in("next") == ["notes.txt"]


def test_a_bad_line_of_a_batch_keeps_no_earlier_answer(cli):
    for line, files in ((json.dumps({"hierarchy": "home.xml", "action": GOOD[1]}), 2), ("{cut", 0)):
        Path("asked.txt").write_text(line)
        assert cli("predict", "--batch", "asked.txt", "--out", "next", "--no-render").code == 0
        assert len(names_in("next/1")) == files


def test_a_screenshot_is_never_replaced_or_removed(cli):
    mine = Path("home.png").read_bytes()
    Path("screen.png").write_bytes(mine)
    assert cli("compile", *SCREEN, "--out", ".", "--no-render").code == 0
    assert cli("compile", "screen.png", "--hierarchy", "home.xml", "--out", ".").code == 2
    assert cli("predict", *SCREEN, *DEAD, "--out", ".").code == 1
    assert cli("check", *SCREEN, *GOOD, "--out", "home.png").code == 2
    assert Path("screen.png").read_bytes() == Path("home.png").read_bytes() == mine


def test_links_and_pipes_are_written_through(cli):
    Path("link.csv").symlink_to("real.csv")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    for out in ("link.csv", "pipe"):
        assert cli("export", "--format", "csv", "--out", out).code == 0
    assert os.read(reader, 2**16) == Path("real.csv").read_bytes() != b""
    os.close(reader)
    assert "cannot write home.xml/map.csv" in cli("export", "--format", "csv", "--out", "home.xml/map.csv").err


def test_a_gate_that_cannot_run_replaces_its_earlier_report(cli):
    for page, code in (("settings", 0), ("setings", 2)):
        Path("rules.yaml").write_text(f"rules:\n  - reach: {page}\n")
        assert cli("assert", "rules.yaml", "--junit", "rules.xml").code == code
        assert ("<error" in Path("rules.xml").read_text()) == bool(code)


@pytest.mark.parametrize("sign", [{"password": True}, {"id": "password"}])
def test_a_prediction_shows_no_typed_password(cli, tmp_path, sign):
    page = dump("Login", node("EditText", (40, 500, 1040, 620), clickable=True, **sign))
    record(tmp_path / "login", (page, Click(5, 900)), (home(), None))
    Path("login.xml").write_text(page)
    cli("ingest", "login", "--workers", 1)
    ran = cli("predict", "login.xml", "--action", 'type "hunter22" 540 560', "--json", "--no-render", "--out", "next")
    assert ran.code == 0
    assert "hunter22" not in ran.out + Path("next/level2.html").read_text()


def test_a_part_of_a_name_suggests_the_whole(cli):
    assert f"did you mean {APP!r}" in cli("pages", "--app", "Notes").err


def test_a_closed_pipe_is_no_verdict():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-c", "from tapgraph.cli import main; main()", "check", *SCREEN, *GOOD]
    ran = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (141, "")
