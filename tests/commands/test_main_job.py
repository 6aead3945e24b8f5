"""ingest, stats, locate, check, predict, compile and render, as a user types them."""

import json
import subprocess
import sys

import pytest
from engines import ON_NEO4J
from local_neo4j import free_port
from notes_app import home, record_tour
from PIL import Image

from tapgraph.cli import COMMANDS

SCREEN = ("home.png", "--hierarchy", "home.xml")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record_tour(tmp_path / "tour")
    (tmp_path / "home.xml").write_text(home())
    Image.new("RGB", (1080, 1920), "white").save("home.png")
    Image.new("RGB", (540, 960), "white").save("half.png")
    (tmp_path / "notes.png").write_text("not an image")


@pytest.fixture
def ingested(cli):
    assert cli("ingest", "tour").code == 0
    return cli("stats", "--json").json


def test_three_commands_give_a_graph_a_verdict_and_a_picture(cli, location, tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_GRAPH", location)
    assert "1 run, 11 steps" in cli("ingest", "tour").out
    counts = {"apps": 2, "runs": 1, "screens": 9, "clusters": 6, "steps": 11, "transitions": 11}
    assert cli("stats", "--json").json == counts
    assert "Nothing new" in cli("ingest", "tour").out
    assert cli("stats", "--json").json == counts
    assert "recorded" in cli("check", *SCREEN, "--action", "click 540 320").out
    assert cli("predict", *SCREEN, "--action", "click 540 480", "--out", "next").code == 0
    assert Image.open("next/screen.png").size == (1080, 1920)
    assert "Holiday plans was edited" in (tmp_path / "next/level2.html").read_text()
    assert "Holiday" not in (tmp_path / "next/level1.html").read_text()


@pytest.mark.parametrize(
    ("action", "code"), [("tap 540,320", 0), ("Click(540, 480)", 0), ("click 500 150", 1), ("menu", 3)]
)
@pytest.mark.parametrize("command", ["check", "predict"])
def test_the_exit_code_is_the_verdicts(cli, ingested, command, action, code):
    assert cli(command, *SCREEN, "--action", action).code == code


def test_a_screen_can_be_given_in_many_ways(cli, ingested):
    found = cli("locate", *SCREEN, "--json").json
    for way in (
        ["--hierarchy", "home.xml"],
        ["home.xml"],
        [found["name"].upper()],
        [found["cluster"]],
        [found["nearest_screen"]],
    ):
        assert cli("locate", *way, "--json").json["cluster"] == found["cluster"]


def test_a_batch_answers_each_line_in_order_as_people_save_it(cli, ingested, tmp_path):
    tap = {"type": "click", "x": 540, "y": 320}
    requests = [
        json.dumps({"screenshot": "home.png", "hierarchy": "home.xml", "action": tap}),
        "{not json",
        json.dumps({"Hierarchy": "home.xml", "Action": "TAP 500, 150", "case": 7}),
        "",
        json.dumps({"screenshot": "half.png", "hierarchy": "home.xml", "action": tap | {"x": 270, "y": 160}}),
        json.dumps({"hierarchy": "home.xml", "action": tap | {"x": 500, "y": 166}, "coordinates": "0-999"}),
        json.dumps({"hierarchy": "gone.xml", "action": tap}),
        json.dumps({"hierarchy": "home.xml", "action": tap, "cordinates": "0-999"}),
    ]
    (tmp_path / "batch.jsonl").write_bytes("\r\n".join(requests).encode("utf-8-sig"))
    ran = cli("predict", "--batch", "batch.jsonl", "--no-render")
    assert ran.code == 0
    verdicts = ["recorded", "error", "invalid", "recorded", "recorded", "error", "error"]
    assert [reply.get("verdict", "error") for reply in ran.lines] == verdicts
    assert {"role", "text", "resource_id", "interactive", "box"} <= set(ran.lines[0]["elements"][0])


def test_compile_and_render_need_no_graph(cli, tmp_path):
    assert cli("compile", "--hierarchy", "home.xml", "--out", "page").code == 0
    assert cli("render", "page/level2.html", "--size", "1080x1920", "--out", "drawn").code == 0
    assert Image.open("drawn/level2.png").tobytes() == Image.open("page/screen.png").tobytes()
    assert not (tmp_path / ".tapgraph").exists()


def assert_one_line(ran, *words):
    assert (ran.code, ran.out) == (2, "")
    (line,) = ran.err.splitlines()
    assert all(word in line for word in words), line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ingest", "tour", "nowhere"], ["nowhere"]),
        (["check", "gone.png", "--action", "back"], ["gone.png", "No such file"]),
        (["check", "notes.png", "--action", "back"], ["notes.png", "not an image"]),
        (["check", *SCREEN, "--action", "click 5000 10"], ["off the screen", "1080x1920"]),
        (["check", *SCREEN, "--action", "clik 5 10"], ["clik", "'click'"]),
        (["check", *SCREEN], ["no action"]),
        (["check", "setings", "--action", "back"], ["'settings'"]),
        (["check", *SCREEN, "--action", "back", "--graph", "empty"], ["empty", "tapgraph ingest"]),
        (["locate", *SCREEN, "--app", "org.example.note"], ["'org.example.notes'"]),
        (["locate"], ["no screen"]),
        (["stats", "--graph", "home.xml"], ["is a file"]),
        (["compile", *SCREEN, "--no-render", "--out", "home.xml"], ["home.xml"]),
        (["render", "home.xml", "--size", "big", "--out", "x"], ["1080x2400"]),
        (["chek"], ["'check'"]),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_graph(cli, ingested, arguments, words):
    assert_one_line(cli(*arguments), *words)
    assert cli("stats", "--json").json == ingested


def test_no_browser(cli, ingested, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CHROMIUM", "/no/such/chromium")
    predict = ("predict", *SCREEN, "--action", "click 540 320", "--out", "next")
    assert_one_line(cli(*predict), "TAPGRAPH_CHROMIUM")
    assert cli(*predict, "--no-render").code == 0


def test_neo4j_down(cli):
    assert_one_line(cli("ingest", "tour", "--graph", f"bolt://127.0.0.1:{free_port()}"), "cannot reach Neo4j")


@ON_NEO4J
def test_a_wrong_password_is_named_but_not_shown(cli, neo4j_location, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-this-one")
    ran = cli("stats", "--graph", neo4j_location)
    assert_one_line(ran, "NEO4J_PASSWORD")
    assert "not-this-one" not in ran.err


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help(cli, name):
    ran = cli(name, "--help")
    assert ran.code == 0
    assert f"tapgraph {name}" in ran.out.partition("Example")[2]


@pytest.mark.parametrize("name", ["stats", "apps", "runs"])
def test_a_mistyped_graph_does_not_pass_for_an_empty_one(cli, ingested, name):
    assert_one_line(cli(name, "--json", "--graph", ".tapgrap"), "no graph at .tapgrap;")
    cli("forget", *(run["id"] for run in cli("runs", "--json").json))
    assert cli(name, "--json").code == 0


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic", "numpy", "rich"}),
        (["stats"], {"sklearn", "torch", "playwright", "neo4j", "openai"}),
        (["predict", "--hierarchy", "home.xml", "--action", "click 540 480"], {"torch", "playwright", "openai"}),
    ],
)
def test_a_command_loads_only_what_it_needs(ingested, arguments, unwanted):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tapgraph", *arguments], capture_output=True, text=True, check=True
    )
    assert not unwanted & {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
