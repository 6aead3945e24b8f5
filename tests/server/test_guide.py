"""The generators' guide: its reference is complete, and its HTTP examples run against a real server."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import notes_app as app
import pytest
from doc_examples import blocks, prepare
from PIL import Image
from served import ok, served, upload

import tapgraph

GUIDE = Path(__file__).parents[2] / "docs" / "generators.md"
ADDRESS = "http://localhost:8642"
_CELLS = (line.strip("|").split("|") for line in GUIDE.read_text("utf-8").splitlines() if line.startswith("| "))
ROWS = {first.strip().replace("`", ""): rest for first, *rest in _CELLS}


def named(cell):
    """The fields that a cell names, with those of any kind of reply that it starts with."""
    kind = re.match(r" (A (location|check|prediction|state))\b", cell)
    return set(re.findall(r"`(\w+)`", cell)) | (named(ROWS[kind[1]][0]) if kind else set())


@pytest.fixture(scope="module")
def http(toured):
    with served(toured) as client:
        yield client


def test_the_reference_has_every_route_and_what_it_takes(http):
    document = ok(http.get("/openapi.json"))
    routes = {f"{verb.upper()} {path}": it for path, verbs in document["paths"].items() for verb, it in verbs.items()}
    assert routes.keys() == {name for name in ROWS if " /api/" in name}
    for name, route in routes.items():
        fields = {each["name"]: each["required"] for each in route.get("parameters", ()) if each["in"] == "query"}
        for body in route.get("requestBody", {}).get("content", {}).values():
            schema = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
            fields |= {field: field in schema.get("required", ()) for field in schema["properties"]}
        needed, _, optional = ROWS[name][0].partition("[")
        assert named(needed) | named(optional) == fields.keys(), name
        assert not any(fields[field] for field in named(optional)), name
        assert route["description"] and len(route["summary"]) < 90, name


def test_the_reference_has_every_field_of_a_steps_replies(http):
    screen, action = {"screen": "notes"}, {"action": str(app.ADD)}
    state = ok(http.post("/api/sessions", json=screen))
    step = ok(http.post("/api/predict", json=screen | action))
    names = {"session": state["session"], "screen": "notes", "step": step["steps"][0]}
    replies = {"POST /api/screens": ok(upload(http, app.home()))}
    for name, (takes, *_) in ROWS.items():
        if re.fullmatch(
            r"(GET|POST) /api/(locate|targets|check|retrieve|predict|(screens/|steps|sessions)[^.]*)", name
        ):
            verb, path = name.format(**names).split()
            body = {field: value for field, value in (screen | action).items() if field in named(takes)}
            replies[name] = ok(http.request(verb, path, json=body or None))
    assert len(replies) == 13
    for name, reply in replies.items():
        assert named(ROWS[name][1]) == (reply[0] if isinstance(reply, list) else reply).keys(), name
    for field in ("targets", "elements"):
        assert named(ROWS[f"Each of {field}"][0]) == step[field][0].keys()


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="the examples use curl and jq")
def test_the_http_examples_run(sample_recording, tmp_path, monkeypatch):
    prepare(tmp_path, sample_recording)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    examples = {language: text for language, text in blocks(GUIDE) if ADDRESS in text}
    with tapgraph.open(".tapgraph") as graph, served(graph) as http:
        shell, python = (examples[name].replace(ADDRESS, str(http.base_url).rstrip("/")) for name in ("sh", "python"))
        ran = subprocess.run(["sh", "-ec", shell], capture_output=True, text=True, check=True)
        exec(python, names := {})
    step = json.loads(Path("step.json").read_bytes())
    assert ran.stdout.split()[0] in ("recorded", "inferred")
    assert Image.open("next.png").size == (step["width"], step["height"])
    assert names["picture"].startswith(b"\x89PNG")
