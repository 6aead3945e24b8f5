import json
import subprocess
import sys
import threading

import notes_app as app
import pytest
from model_server import MODEL, CutOff, ModelServer, Status

from tapgraph import Click, Key, Type
from tapgraph.errors import InputError, ModelError, ReplyError
from tapgraph.generation.writer import ModelWriter
from tapgraph.limits import MAX_FILE_BYTES
from tapgraph.models.client import Client

EXPECTED = {"next_screen": "The note Holiday plans."}
HOME, NOTE = app.screen(app.home()), app.screen(app.note("Groceries"))
PIN = Click(800, 1760)  # nobody tried it


def id_of(screen, name):
    return next(element.id for element in screen.elements if element.short_id == name)


def texts(screen):
    return [element.text for element in screen.elements if element.text]


RETITLED = {"text": [[id_of(NOTE, "heading"), "Written by a model"]]}


@pytest.fixture
def notes(toured):
    return toured


@pytest.fixture
def writer(model_server):
    return ModelWriter(Client(model_server.url))


def test_the_model_describes_the_next_screen_and_then_edits_the_reference(notes, model_server, writer):
    model_server.say(EXPECTED, RETITLED)
    step = notes.predict(HOME, app.row(1), writer=writer, instruction="Plan the trip")
    assert "Written by a model" in texts(step.screen)
    assert (step.verdict, step.writer, step.description) == ("inferred", MODEL, EXPECTED["next_screen"])
    assert step.location.cluster == step.target.cluster == notes.locate(NOTE).cluster
    assert step.usage == writer.client.usage
    first, second = model_server.requests
    assert second.body["messages"][:2] == first.body["messages"]  # so the server's cache holds the screenshot
    assert [part["type"] for part in first.parts] == ["text", "image_url", "text"]
    assert all(words in first.text for words in ("Plan the trip", "click 540 480", "Holiday plans", app.APP))
    assert '#heading 40,260,1040,360 "Groceries"' in second.text
    assert id_of(NOTE, "heading") in second.schema["$defs"]["Id"]["enum"]


def test_a_refused_action_costs_no_call(notes, model_server, writer):
    assert notes.predict(NOTE, PIN, writer=writer).verdict == "unexplored"
    assert notes.predict(HOME, app.BLANK, writer=writer, explore=True).verdict == "invalid"
    assert not model_server.requests


def test_exploring_keeps_the_verdict_and_checks_no_target(notes, model_server, writer):
    model_server.say(EXPECTED, {"text": [[id_of(NOTE, "pin"), "Unpin"]]})
    step = notes.predict(NOTE, PIN, writer=writer, explore=True)
    assert (step.verdict, step.reference, step.target) == ("unexplored", None, None)
    assert "Unpin" in texts(step.screen)
    with pytest.raises(InputError, match="only a model can explore"):
        notes.predict(NOTE, PIN, explore=True)


_CHILDREN = [child.id for child in NOTE.children(NOTE.elements[0])]
_ELSEWHERE = [[0, "switch", 0, top, 1080, top + 90, f"Option {top}", f"option{top}"] for top in range(0, 900, 100)]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (CutOff('{"text":[[5,"Writ'), "cut off"),
        ("Here are the edits.", "malformed"),
        ({"paint": []}, "malformed"),
        ({"text": [[999, "No such element"]]}, "element 999"),
        ({"new": [[0, "image", 0, 0, 90_000, 90_000, "the sky", ""]]}, "longer than the limit"),
        ({"remove": [0]}, "whole window"),
        ({"remove": _CHILDREN}, "blank"),
        ({"remove": _CHILDREN, "new": _ELSEWHERE}, "but the action leads to"),
        (Status(400, "The prompt is too long"), "too long"),
    ],
)
def test_a_bad_screen_is_tried_once_more_and_then_reported(notes, model_server, writer, tmp_path, reply, problem):
    model_server.say(EXPECTED, reply, RETITLED, EXPECTED, reply, reply)
    assert "Written by a model" in texts(notes.predict(HOME, app.row(1), writer=writer).screen)
    assert problem in model_server.requests[-1].text
    failed = notes.predict(HOME, app.row(1), writer=writer)
    assert problem in failed.failure
    assert (failed.screen, failed.target, failed.to_dict()["elements"]) == (None, None, None)
    assert len(model_server.requests) == 6
    with pytest.raises(ReplyError, match=problem):
        failed.save(tmp_path)


def test_a_server_that_is_down_is_an_error_and_not_the_rules_screen(notes, model_server, writer):
    model_server.answer = lambda _: Status(500)
    with pytest.raises(ModelError, match="500"):
        notes.predict(HOME, app.row(1), writer=writer)


def test_without_retrieval_the_model_edits_the_screen_at_hand(notes, model_server):
    model_server.say(EXPECTED, {"text": [[id_of(HOME, "title"), "Other"]]})
    step = notes.predict(HOME, app.row(1), writer=ModelWriter(Client(model_server.url), retrieval=False))
    assert (step.reference, texts(step.screen)) == (None, ["Other", *app.TITLES])
    assert "leads to" not in model_server.requests[1].text
    assert "#heading" not in model_server.requests[1].text


def test_a_password_is_not_sent(notes, model_server, writer):
    model_server.say(EXPECTED, {})
    form = app.screen(app.new_note(password=True))
    assert notes.predict(form, Type("hunter2", *app.NAME_FIELD), writer=writer, explore=True).screen
    assert "hunter2" not in json.dumps([request.body for request in model_server.requests])


def test_a_session_goes_on_from_the_models_screen_and_stays_put_when_it_fails(notes, model_server, writer):
    shorter = app.screen(app.home(("Alpha", "Beta")))
    session = notes.session(shorter, writer=writer)
    model_server.say(EXPECTED, RETITLED, "?", "?", EXPECTED, {})
    session.step(app.row(1))
    assert session.step(Key("back")).failure
    assert "Written by a model" in texts(session.screen)
    assert texts(session.step(Key("back")).screen) == texts(shorter)


@pytest.fixture
def ask(cli, notes, tmp_path):
    (tmp_path / "home.xml").write_text(app.home())
    return lambda *more: cli("predict", "--graph", notes.location, "--out", tmp_path / "next", "--no-render", *more)


def test_the_command(ask, model_server, tmp_path, monkeypatch):
    request = (tmp_path / "home.xml", "--action", app.row(1))
    monkeypatch.setenv("TAPGRAPH_ENDPOINT", model_server.say(EXPECTED, "?", "?", EXPECTED, RETITLED).url)
    failed = ask(*request)
    assert (failed.code, failed.err.count("\n"), (tmp_path / "next").exists()) == (2, 1, False)
    ran = ask(*request, "--json")
    assert (ran.code, ran.json["writer"], ran.json["usage"]["calls"]) == (0, MODEL, 2)
    assert "Written by a model" in (tmp_path / "next" / "level2.html").read_text()
    assert ask(*request, "--no-model", "--json").json["writer"] == "rules"
    assert len(model_server.requests) == 5


@pytest.mark.parametrize("option", [["--explore"], ["--mode", "page"], ["--paint"], ["--model", "m"]])
def test_a_models_option_without_a_model_is_refused(ask, tmp_path, option):
    ran = ask(tmp_path / "home.xml", "--action", app.row(1), *option)
    assert (ran.code, f"{option[0]} needs --endpoint" in ran.err) == (2, True)


def test_a_batch_asks_the_model_about_several_lines_at_once(ask, tmp_path):
    lines = [json.dumps({"hierarchy": "home.xml", "action": str(app.row(number))}) for number in range(3)]
    (tmp_path / "batch.jsonl").write_text("\n".join([lines[0], "not JSON", *lines[1:]]))
    together = threading.Barrier(3, timeout=60)

    def answer(request):
        together.wait()
        title = next(title for title in app.TITLES if f'on "{title}"' in request.text)
        return {"text": [[id_of(NOTE, "heading"), title]]} if "$defs" in request.schema else {"next_screen": title}

    with ModelServer() as server:
        server.answer = answer
        ran = ask("--batch", tmp_path / "batch.jsonl", "--endpoint", server.url)
    assert [line.get("description") for line in ran.lines] == [app.TITLES[0], None, *app.TITLES[1:]]
    assert "error" in ran.lines[1]


def test_a_models_batch_file_has_the_limit_of_any_other(ask, model_server, tmp_path):
    (file := tmp_path / "batch.jsonl").write_text(" " * MAX_FILE_BYTES + "\nnot JSON")
    ran = ask("--batch", file, "--endpoint", model_server.url)
    assert (ran.code, list(ran.lines[0])) == (0, ["error"])


def test_the_rules_load_no_models_library(notes, tmp_path):
    (tmp_path / "home.xml").write_text(app.home())
    script = (
        "import atexit, sys; from tapgraph.cli import main; import tapgraph.commands.ingest, tapgraph.commands.compile;"
        "atexit.register(lambda: print('loaded:', sorted({'openai', 'torch', 'diffusers'} & set(sys.modules)))); main()"
    )
    arguments = ["predict", tmp_path / "home.xml", "--action", str(app.row(1)), "--graph", notes.location]
    ran = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    assert ran.stdout.endswith("loaded: []\n")


def test_a_typed_password_reaches_no_prompt(notes, model_server, writer):
    model_server.say(EXPECTED, {})
    login = app.screen(app.new_note(password=True))
    notes.predict(login, Type("hunter22", *app.NAME_FIELD), writer=writer, instruction="Sign in with hunter22")
    assert model_server.requests
    assert not any("hunter22" in request.text for request in model_server.requests)
