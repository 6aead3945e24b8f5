"""The routes give what the graph object gives."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import notes_app as app
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from model_server import MODEL, Status
from PIL import Image
from served import ok, refused, served, upload

import tapgraph
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client
from tapgraph.models.embedder import Embedder

UNSEEN = app.home(("Taxes", "Garden"))


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(app.record_tour(folder / "one"), build="1", workers=1)
        broken = app.record(folder / "two", (app.home(), app.ADD), (app.home(), None))
        graph.ingest(broken, build="2", workers=1)
        yield graph


@pytest.fixture(scope="module")
def http(notes):
    with served(notes) as client:
        yield client


def as_json(value):
    return json.loads(json.dumps(value))


def ask(http, route, screen, action, **more):
    return http.post(f"/api/{route}", json={"screen": screen, "action": action.to_dict(), **more})


@pytest.mark.parametrize(
    ("action", "verdict"), [(app.row(0), "recorded"), (app.row(2), "inferred"), (app.BLANK, "invalid")]
)
def test_one_step_is_the_same_as_in_python(notes, http, action, verdict):
    checked = ok(ask(http, "check", "notes", action))
    assert checked == as_json(notes.check("notes", action).to_dict())
    assert checked["verdict"] == verdict
    assert ok(ask(http, "retrieve", "notes", action)) == as_json(notes.retrieve("notes", action).to_dict())
    predicted = ok(ask(http, "predict", "notes", action))
    assert (predicted.pop("next") is None) == (verdict == "invalid")
    assert (predicted.pop("width"), predicted.pop("height")) == ((None, None) if verdict == "invalid" else (1080, 1920))
    assert predicted == as_json(notes.predict("notes", action).to_dict())


def test_the_options_of_a_check_reach_the_graph(http):
    assert ok(ask(http, "check", "notes", app.ADD, build="1"))["verdict"] == "recorded"
    assert ok(ask(http, "check", "notes", app.ADD, build=2))["verdict"] == "invalid"
    assert ok(ask(http, "check", "notes", app.row(2), keys="grid"))["verdict"] == "invalid"
    scaled = {"screen": "notes", "action": "tap 500,166", "coordinates": "0-999"}
    assert ok(http.post("/api/check", json=scaled))["control"]["label"] == "Groceries"


def test_questions_about_the_graph_are_the_same_as_in_python(notes, http):
    query = "MATCH (c:Cluster) WHERE c.name = $name RETURN c.id AS id"
    answers = {
        "stats": notes.stats(),
        "apps": notes.apps(),
        "runs?build=2": notes.runs(build="2"),
        "map?build=1": notes.map(build="1").to_dict(),
        "pages": notes.pages(),
        "page?page=Settings": notes.page("settings"),
        "reports/depth": notes.report("depth"),
        "search?query=dark+mode": notes.search("dark mode"),
        "diff": notes.diff().to_dict(),
    }
    for route, answer in answers.items():
        assert answer and ok(http.get(f"/api/{route}")) == as_json(answer), route
    for route, body, answer in [
        ("locate", {"screen": "notes"}, notes.locate("notes").to_dict()),
        ("targets", {"screen": "notes"}, notes.targets("notes")),
        ("paths", {"to": "settings", "k": 2}, [path.to_dict() for path in notes.paths("settings", k=2)]),
        ("cypher", {"query": query, "parameters": {"name": "note"}}, [{"id": notes.locate("note").cluster}]),
    ]:
        assert answer and ok(http.post(f"/api/{route}", json=body)) == as_json(answer), route


def test_the_reference_is_a_recorded_screen_of_the_target(notes, http):
    found = ok(ask(http, "retrieve", "notes", app.row(2)))
    assert notes.locate(found["reference"]).cluster == found["target"]["cluster"] == notes.locate("note").cluster
    assert found["level1"] == http.get(f"/api/screens/{found['reference']}/level1.html").text
    assert "Groceries" not in found["level1"]


def test_evidence_leads_to_the_recorded_step(notes, http):
    step = ok(http.get(f"/api/steps/{ok(ask(http, 'check', 'notes', app.row(0)))['steps'][0]}"))
    assert (step["action"], step["build"], step["origin"]) == (app.row(0).to_dict(), "1", "recorded")
    assert [notes.locate(step[side]).name for side in ("before", "after")] == ["notes", "note"]
    assert "no step 'r1:0'" in refused(http.get("/api/steps/r1:0"), 400)


def test_an_upload_gives_a_handle_that_serves_everywhere(http):
    held = ok(upload(http, UNSEEN))
    assert (held["name"], held["width"], held["height"]) == ("notes", 1080, 1920)
    assert ok(upload(http, UNSEEN))["screen"] == held["screen"] != ok(upload(http, app.home()))["screen"]
    assert ok(ask(http, "check", held["screen"], app.row(0)))["control"]["label"] == "Taxes"
    assert "Garden" in [control["label"] for control in ok(http.post("/api/targets", json={"screen": held["screen"]}))]
    [path] = ok(http.post("/api/paths", json={"to": "settings", "start": held["screen"]}))
    assert ok(http.post("/api/check", json={"screen": held["screen"], "action": path["next"]["action"]}))["targets"]
    after = ok(ask(http, "predict", held["screen"], app.row(0)))["next"]
    assert ok(http.post("/api/locate", json={"screen": after}))["name"] == "note"
    page = http.get(f"/api/screens/{after}/level2.html")
    assert "Share" in page.text and page.headers["content-security-policy"].startswith("sandbox; default-src 'none'")


def test_a_thumbnail_is_the_screenshot_or_else_a_drawing(http):
    Image.new("RGB", (540, 960), "red").save(file := io.BytesIO(), "PNG")
    handle = ok(upload(http, UNSEEN, file.getvalue()))["screen"]
    shot, drawn = (
        Image.open(io.BytesIO(http.get(f"/api/screens/{name}/thumbnail.jpg?width=90").content))
        for name in (handle, "notes")
    )
    assert shot.size == drawn.size == (90, 160)
    assert shot.getpixel((45, 80)) == pytest.approx((255, 0, 0), abs=4)
    assert len(drawn.getcolors(90 * 160)) > 20


def test_a_path_on_the_server_is_never_read(http, tmp_path):
    (file := tmp_path / "a.xml").write_text(app.home())
    assert "takes no path" in refused(http.post("/api/locate", json={"screen": str(file)}), 400)
    assert "POST /api/screens" in refused(http.post("/api/locate", json={"screen": "x", "hierarchy": str(file)}), 400)
    assert "as a form" in refused(http.post("/api/screens", data={"hierarchy": str(file)}), 400)
    refused(upload(http, str(file)), 400)
    assert "as a form" in refused(http.post("/api/screens", json={"hierarchy": str(file)}), 400)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ('{"screen": "setings", "action": "back"}', 400, "did you mean 'settings'"),
        ('{"screen": "notes"}', 400, "'action' is missing"),
        ('{"screen": "notes", "acton": "back"}', 400, "unknown field 'acton', and no 'action'"),
        ('{"screenshot": "a.png", "action": "back"}', 400, "POST /api/screens"),
        ('{"screen": "zzz", "action": "back"}', 400, "GET /api/pages lists them"),
        ('{"screen": "notes", "action": "clik 1 2"}', 400, "did you mean 'click'"),
        ('{"screen": "notes", "action": "click 5000 2"}', 400, "off the screen"),
        ('{"screen": "notes", "action": [7]}', 400, "bad 'action'"),
        ('{"screen": "notes", "action": "back", "biuld": "1"}', 400, "unknown field 'biuld'"),
        ('{"screen": "notes", "action": "back", "build": "9"}', 400, "no build '9'"),
        ('{"screen": "upload:0", "action": "back"}', 404, "no longer holds"),
        ('{"screen": "\\ud800", "action": "back"}', 400, "bad 'screen'"),
        ('{"screen": "notes",', 400, "not valid JSON"),
        ("[]", 400, "JSON object"),
        pytest.param("[" * 100_000, 400, "the body", id="nested"),
    ],
)
def test_a_bad_request_gets_one_clear_line(http, body, status, words):
    assert words in refused(http.post("/api/check", content=body, headers={"content-type": "application/json"}), status)


def test_other_mistakes_get_one_clear_line(http):
    assert "Content-Type" in refused(http.post("/api/check", data={"screen": "notes"}), 400)
    assert "/docs" in refused(http.get("/api/check"), 405) and "/docs" in refused(http.get("/api/nothing"), 404)
    assert "'biuld'" in refused(http.get("/api/runs?biuld=1"), 400)
    assert "'tree'" in refused(http.post("/api/screens", files={"hierarchy": app.home().encode(), "tree": b"x"}), 400)
    assert "not an image" in refused(upload(http, app.home(), b"GIF"), 400)
    assert refused(http.post("/api/cypher", json={"query": "MATCH (n) DETACH DELETE n"}), 400)
    assert "more than 1 rows" in refused(
        http.post("/api/cypher", json={"query": "MATCH (n) RETURN 1", "limit": 1}), 400
    )
    assert "bad 'timeout'" in refused(http.post("/api/cypher", json={"query": "RETURN 1", "timeout": 999}), 400)


_TEXTS = st.text(st.characters(), max_size=8) | st.sampled_from(["notes", "type \ud800", "click 1 2", "type", "grid"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "x", "y", "text"]), inner),
    max_leaves=4,
)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.dictionaries(st.sampled_from(["screen", "action", "app", "keys", "build"]), _VALUES, max_size=2))
def test_no_body_is_a_fault(http, fields):
    body = json.dumps({"screen": "notes", "action": "back"} | fields)
    response = http.post("/api/predict", content=body, headers={"content-type": "application/json"})
    assert response.status_code in (200, 400), response.text


def test_many_clients_each_get_their_own_answer(notes, http):
    actions = [app.row(0), app.ADD, tapgraph.Click(5000, 1), app.BLANK, app.MORE] * 40
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda action: ask(http, "check", "notes", action), actions))
    for action, response in zip(actions, replies, strict=True):
        if action.x == 5000:
            assert "off the screen" in refused(response, 400)
        else:
            assert ok(response) == as_json(notes.check("notes", action).to_dict())


def test_a_session_steps_forks_and_ends(http):
    def step(session, action):
        return ok(http.post(f"/api/sessions/{session}/step", json={"action": str(action)}))

    first = ok(http.post("/api/sessions", json={"screen": "notes", "build": "1"}))["session"]
    assert step(first, app.ADD)["state"]["stack"] == ["notes"]
    second = ok(http.post(f"/api/sessions/{first}/fork"))["session"]
    typed = step(first, tapgraph.Type("Plums", *app.NAME_FIELD))["state"]
    assert "Plums" in [element["text"] for element in typed["elements"]]
    assert "Plums" in http.get(f"/api/screens/{typed['screen']}/level2.html").text
    assert "Plums" not in http.get(f"/api/sessions/{second}").text
    assert ok(http.post(f"/api/sessions/{first}/check", json={"action": str(app.OK)}))["verdict"] == "recorded"
    idle = step(first, "click 150 1000")
    assert (idle["verdict"], idle["state"]["elements"]) == ("invalid", typed["elements"])
    assert http.delete(f"/api/sessions/{first}").status_code == 204
    assert "no such session" in refused(http.get(f"/api/sessions/{first}"), 404)


def test_a_model_writes_the_next_screen_if_the_server_has_one(notes, model_server):
    heading = next(element.id for element in notes.screen("note").elements if element.short_id == "heading")
    with Client(model_server.url) as client, served(notes, how={"writer": ModelWriter(client)}) as http:
        model_server.say({"next_screen": "A note."}, {"text": [[heading, "By a model"]]})
        step = ok(ask(http, "predict", "notes", app.row(1), instruction="Plan the trip"))
        assert step["writer"] == MODEL and "Plan the trip" in model_server.requests[0].text
        assert "By a model" in [e["text"] for e in ok(http.get(f"/api/screens/{step['next']}"))["elements"]]
        model_server.answer = lambda request: Status(401)
        assert refused(ask(http, "predict", "notes", app.row(1)), 502)


def test_the_reference_is_ranked_as_the_server_was_told_to(tmp_path):
    class ByTitle(Embedder):
        def embed(self, texts):
            return np.array([[title in text for title in app.TITLES] for text in texts], np.float32)

    with tapgraph.open(tmp_path / "graph") as graph, served(graph, how={"rank": ByTitle()}) as http:
        for row, title in enumerate(app.TITLES[:2]):
            graph.ingest(app.record(tmp_path / title, (app.home(), app.row(row)), (app.note(title), None)), workers=1)
        for title in app.TITLES[:2]:
            found = ok(ask(http, "retrieve", "notes", app.row(2), instruction=f"Open {title}"))
            assert title in [element.text for element in graph.screen(found["reference"]).elements]


def test_an_error_names_a_field_and_not_an_option(tmp_path):
    def run_of(name):
        return app.record(tmp_path / name, (app.home().replace(app.APP, name), app.ADD), (app.settings(), None))

    with tapgraph.open(tmp_path / "graph") as graph, served(graph) as http:
        for name in ("org.one", "org.two"):
            graph.ingest(run_of(name), app=name, workers=1)
        for response, field in [
            (http.get("/api/pages"), "'app'"),
            (http.post("/api/locate", json={"screen": "notes"}), "'app'"),
            (http.post("/api/cypher", json={"query": "RETURN $n"}), "'parameters'"),
        ]:
            assert field in (message := refused(response, 400)) and "--" not in message
