import threading

import pytest
from model_server import DROP, HANG, MODEL, Choices, CutOff, ModelServer, Raw, Status
from PIL import Image
from pydantic import BaseModel, Field

from tapgraph.errors import InputError, ModelError, ReplyError
from tapgraph.models.client import Client, Usage

PICTURE = Image.new("RGB", (8, 6), "red")


class Mark(BaseModel):
    score: int


def test_a_question_with_a_picture_and_a_schema(model_server):
    model_server.say(Choices([{"score": 1}, {"score": 2}]))
    client = Client(model_server.url)
    reply = client.ask(PICTURE, "Rate it.", system="Be fair.", schema=Mark.model_json_schema(), n=2, temperature=1)
    (request,) = model_server.requests
    assert [reply.parsed(Mark, choice).score for choice in (0, 1)] == [1, 2]
    assert (request.body["model"], request.text, request.images[0].size) == (MODEL, "Be fair.\nRate it.", (8, 6))
    assert request.schema == Mark.model_json_schema()
    assert "guided_json" not in request.body
    assert client.usage == reply.usage == Usage(1, request.tokens, 6)


class Note(BaseModel):
    text: str = Field(min_length=1, max_length=12)


class Notebook(BaseModel):
    notes: list[Note] = Field(max_length=2)
    maxLength: int = 0


def test_length_limits_are_not_sent_and_the_reply_is_truncated(model_server):
    model_server.say({"notes": [{"text": 'a "b"\nc\\'}, {"text": "0123456789abcdef"}]}, {"notes": [{"text": ""}]})
    client = Client(model_server.url)
    assert [note.text for note in client.ask_for(Notebook, "Write.").notes] == ['a "b"\nc\\', "0123456789ab"]
    schema = model_server.requests[0].schema
    assert schema["$defs"]["Note"]["properties"]["text"] == {"title": "Text", "type": "string"}
    assert (schema["properties"]["notes"]["maxItems"], "maxLength" in schema["properties"]) == (2, True)
    with pytest.raises(ReplyError, match="at least 1 character"):
        client.ask_for(Notebook, "Write.")


@pytest.mark.parametrize("spelling", ["{}", " {}/ ", "http://{}/v1/", "HTTP://{}/v1/chat/completions"])
def test_an_endpoint_as_people_write_it(model_server, monkeypatch, spelling):
    monkeypatch.setenv("TAPGRAPH_ENDPOINT", spelling.format(model_server.url.split("/")[2]))
    assert Client().endpoint == model_server.url


@pytest.mark.parametrize("endpoint", [None, "ftp://127.0.0.1", "127.0.0.1:port", "http://me:hunter2@127.0.0.1/v1"])
def test_no_endpoint_or_a_bad_one(endpoint):
    with pytest.raises(InputError, match="endpoint") as raised:
        Client(endpoint)
    assert "hunter2" not in str(raised.value)


def test_a_server_with_several_models_needs_a_name():
    with ModelServer(models=("a", "b")) as server:
        with pytest.raises(ModelError, match="serves a, b; name one"):
            Client(server.url).ask("Hello")
        with pytest.raises(ModelError, match=r"404.*Valid models: a, b"):
            Client(server.url, "c").ask("Hello")
        assert Client(server.say("Hi").url, "b").ask("Hello").whole() == "Hi"


def test_only_our_own_key_is_sent_and_none_is_shown(model_server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: for-openai\nAuthorization: Bearer for-openai")
    Client(model_server.say("Hi").url).ask("Hello")
    assert "for-openai" not in str(model_server.requests[0].headers)
    model_server.key = "ours"
    with pytest.raises(ModelError, match=r"401.*TAPGRAPH_API_KEY"):
        Client(model_server.url).ask("Hello")
    monkeypatch.setenv("TAPGRAPH_API_KEY", "ours\n")
    with pytest.raises(ModelError, match=r"key \*\*\* has lapsed"):
        Client(model_server.say(Status(403, "key ours has lapsed")).url).ask("Hello")


def test_screens_follow_no_redirect_and_no_proxy_to_this_machine(model_server, monkeypatch):
    with ModelServer() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        model_server.say(Status(307, headers={"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(ModelError, match="307"):
            Client(model_server.url).ask("Hello")
        assert not other.requests


@pytest.mark.parametrize(
    ("answer", "problem"),
    [(CutOff('{"sco'), "cut off"), ("x" * 5000, "cut off"), ("Sure!", "malformed"), ({}, "score"), (" ", "empty")],
    ids=range(5),
)
def test_a_200_is_not_always_an_answer(model_server, answer, problem):
    with pytest.raises(ReplyError, match=problem):
        Client(model_server.say(answer).url).ask_for(Mark, "Rate it.")


@pytest.mark.parametrize(
    ("limits", "parts", "settings", "problem"),
    [
        ({"max_model_len": 1100}, ["word " * 100], {}, "maximum context length"),
        ({"max_images": 1}, [PICTURE, PICTURE], {}, "At most 1 image"),
        ({"max_images": 0}, [PICTURE], {}, "not a multimodal model"),
        ({}, ["Hello"], {"n": 2}, "n must be 1"),
        ({}, ["Hello"], {"schema": {"type": "array", "uniqueItems": True}}, "Grammar error"),
        ({}, ["Hello"], {"schema": {"enum": []}}, "Grammar error"),
    ],
)
def test_a_refused_request_gives_the_reason_and_is_not_repeated(limits, parts, settings, problem):
    with ModelServer(**limits) as server, pytest.raises(ReplyError, match=problem):
        Client(server.url).ask(*parts, **settings)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("fault", "problem"),
    [(Status(429), "lower --concurrency"), (Status(500), "server's log"), (HANG, "in 1 s"), (DROP, "cannot reach")],
)
def test_faults_are_retried_a_bounded_number_of_times(model_server, fault, problem):
    client = Client(model_server.say(fault, "Hi", fault, fault).url, MODEL, timeout=1, retries=1)
    assert client.ask("Hello").whole() == "Hi"
    with pytest.raises(ModelError, match=problem) as raised:
        client.ask("Hello")
    assert not isinstance(raised.value, ReplyError)
    assert len(model_server.requests) == 4


@pytest.mark.parametrize("body", [Raw(b"<html>", "text/html"), Raw(b"{"), Raw(b"[]"), Raw(b'{"choices": []}')])
def test_some_other_kind_of_server(model_server, body):
    with pytest.raises(ModelError, match="OpenAI-compatible"):
        Client(model_server.say(body).url).ask("Hello")


def test_requests_go_together_up_to_the_bound_and_keep_their_order(model_server):
    three = threading.Barrier(3, timeout=30)
    model_server.answer = lambda request: (three.wait(), request.text)[1]
    client = Client(model_server.url, concurrency=3)
    assert list(client.map(lambda text: client.ask(text).whole(), "abcdefghi")) == list("abcdefghi")
    assert (model_server.most_at_once, client.usage.calls) == (3, 9)
