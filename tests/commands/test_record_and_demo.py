import json
import shlex
import shutil
import subprocess
import sys

import pytest
from engines import ON_NEO4J
from live_apps import logged, serve, texts
from PIL import Image

import tapgraph
from tapgraph.commands.demo_tour import take_tour
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.screen.controls import controls_of


def run(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "tapgraph", *arguments], cwd=folder, capture_output=True, text=True)


def tapped(folder):
    taken = (controls_of(screen).taking(action) for _, screen, action in logged(folder) if action)
    return [control.label for control in taken if control]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = run(folder, "demo")
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


def test_the_demo_shows_its_verdicts_and_suggests_a_command_that_works(demo):
    folder, printed = demo
    assert all(word in printed for word in ("16 pages", "invalid", "recorded"))
    with Image.open(folder / "tapgraph-demo" / "demo.png") as picture:
        assert picture.width == 1920 and picture.getcolors(1000) is None
    assert run(folder, *shlex.split(printed.partition("Ask for yourself:")[2].splitlines()[0])[1:]).returncode == 0


def test_a_second_demo_says_the_same_and_leaves_the_users_graph_alone(demo, monkeypatch):
    folder, printed = demo
    monkeypatch.setenv("TAPGRAPH_GRAPH", str(folder / "real"))
    assert run(folder, "demo").stdout == printed
    assert not (folder / "real").exists()


@ON_NEO4J
def test_the_demo_runs_on_neo4j(cli, neo4j_location, sample_recording, tmp_path):
    shutil.copytree(sample_recording, tmp_path / "sample-recording")
    ran = cli("demo", "--out", tmp_path, "--graph", neo4j_location)
    assert ran.code == 0, ran.err
    assert (tmp_path / "demo.png").exists() and not (tmp_path / "graph").exists()
    assert cli("stats", "--json", "--graph", neo4j_location).json["clusters"] == 16


def test_what_the_demo_predicts_is_what_the_app_does(demo):
    out = demo[0] / "tapgraph-demo"
    with tapgraph.open(out / "graph") as graph:
        tour = take_tour(graph, out / "sample-recording")
    with serve_sample_app() as url, WebDevice(url) as device:
        device.perform(tour.dead_tap.check.action)
        assert device.observe().screen().elements == tour.start.elements
        for stop in tour.stops:
            device.perform(stop.check.action)
            assert texts(stop.screen) == texts(device.observe().screen())


def test_a_graph_guides_the_next_recording_and_can_be_replayed(tmp_path):
    def build(*names):
        return "".join(f"""<p><button id="{name}" onclick="note.textContent = id">{name}</button>""" for name in names)

    pages = {"/": build("Red", "Green", "Blue", "Grey") + '<p id="note">Choose'}
    with serve(pages) as site:
        made = run(tmp_path, "record", site.url, "--steps", "3", "--json")
        assert json.loads(made.stdout) | {"folder": ""} == {
            "folder": "", "app": "Trial", "runs": 1, "steps": 3, "pages": 1, "finished": False,
            "skipped_controls": [], "unmatched_allow": [],
        }  # fmt: skip
        with tapgraph.open(tmp_path / "graph") as graph:
            graph.ingest(tmp_path / "recording", strict=True, workers=1)
        assert run(tmp_path, "record", site.url, "--graph", "none", "--replay", "--out", "not").returncode == 2
        assert not (tmp_path / "not").exists()
        run(tmp_path, "record", site.url, "--graph", "graph", "--steps", "3", "--out", "more")
        run(tmp_path, "record", site.url, "--graph", "graph", "--replay", "--out", "again")
    first, more, again = (tapped(tmp_path / name) for name in ("recording", "more", "again"))
    assert sorted(first + more) == ["Blue", "Green", "Grey", "Red"]
    assert sorted(again) == sorted(first)


def test_skipped_controls_are_listed_with_their_option_and_without_url_secrets(tmp_path):
    button = """<p><button onclick="fetch(location.origin + '/{0}?key=hunter2', {{method: 'POST'}})">{0} it</button>"""
    html = "".join(map(button.format, ["Star", "Purge", "Refund"])) + '<input aria-label="Title" value="Tax">'
    with serve({"/?token=hunter2": html}) as site:
        url = site.url.replace("//", "//ada:hunter2@") + "/?token=hunter2"
        result = run(tmp_path, "record", url, "--allow", "purge IT", "--allow", "Missing")
    assert site.writes == ["POST /Purge?key=hunter2"]
    assert {" ".join(line.split()) for line in result.stdout.splitlines()[-3:]} == {
        "Refund it reads as destructive --allow 'Refund it'",
        "Title already holds text --fill Title=TEXT",
        f"Star it sends POST {site.url}/Star --allow 'Star it'",
    }
    assert "--allow Missing matched no control" in result.stderr and "hunter2" not in result.stdout + result.stderr
    assert not [file for file in tmp_path.rglob("*.*") if file.is_file() and b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ([], "give either"),
        (["--device", "stand-in"], "--app PACKAGE"),
        (["index.html"], "http://"),
        (["index.html", "--fill", "hunter2"], "FIELD=TEXT"),
        (["index.html", "--fill", "password=my", "hunter2"], "quote each option value"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, arguments, fix):
    result = run(tmp_path, "record", *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert fix in result.stderr and "hunter2" not in result.stderr
    assert not list(tmp_path.iterdir())
