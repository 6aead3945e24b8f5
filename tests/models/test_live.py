"""Against the real server that TAPGRAPH_TEST_ENDPOINT names. A tiny vision model will do: they test no quality."""

import os
from typing import Literal

import notes_app as app
import pytest
from PIL import Image
from pydantic import BaseModel

import tapgraph
from tapgraph import Key, Recorder, Screen, Type
from tapgraph.errors import ModelError, ReplyError
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client

ENDPOINT, KEY = os.environ.get("TAPGRAPH_TEST_ENDPOINT"), os.environ.get("TAPGRAPH_API_KEY", "")
pytestmark = pytest.mark.skipif(not ENDPOINT, reason="TAPGRAPH_TEST_ENDPOINT names no model's server")


class Colour(BaseModel):
    colour: Literal["red", "blue"]


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv("TAPGRAPH_API_KEY", KEY)
    with Client(ENDPOINT, timeout=600, retries=0) as opened:
        yield opened


def test_a_schema_holds_with_a_picture_and_two_choices(client):
    question = (Image.new("RGB", (64, 64), "red"), "What colour is this? Answer in JSON.")
    reply = client.ask(*question, schema=Colour.model_json_schema(), n=2, temperature=0.3, seed=0, max_tokens=60)
    assert {reply.parsed(Colour, choice).colour for choice in (0, 1)} <= {"red", "blue"}
    assert min(reply.usage) > 0


def test_refusals_and_a_cut_off_reply_are_as_the_test_server_has_them(client):
    with pytest.raises(ReplyError, match="cut off"):
        client.ask_for(Colour, "Name a colour.", max_tokens=2)
    for settings in ({"n": 2}, {"max_tokens": 10**7}):
        with pytest.raises(ReplyError, match="400"):
            client.ask("Hello", **settings)
    with pytest.raises(ModelError, match="404"):
        Client(ENDPOINT, "no-such-model").ask("Hello")


def test_from_a_screenshot_to_a_png(client, tmp_path):
    tour = [
        (app.home(), app.row(0)),
        (app.note("Groceries"), Key("back")),
        (app.home(), app.ADD),
        (app.new_note(), Type("Recipes", *app.NAME_FIELD)),
        (app.new_note("Recipes"), None),
    ]
    writer = ModelWriter(client, max_tokens=300, max_list_items=1)
    with tapgraph.open(tmp_path / "graph") as graph:
        pictures = {tree: graph.compile(app.screen(tree)).png for tree, _ in tour}
        with Recorder(tmp_path / "tour", app=app.APP) as recorder:
            for tree, action in tour:
                recorder.log(pictures[tree], tree, action)
        graph.ingest(tmp_path / "tour", workers=1)
        # A tiny model may fail at a step, which must then be reported. The first that it manages is enough.
        for tree, action in tour[:-1]:
            step = graph.predict(Screen.load(pictures[tree]), action, writer=writer)
            print(action, step.usage, repr(step.description), step.edits, step.failure)
            assert step.usage.calls >= 2
            assert bool(step.failure) == (step.screen is None)
            if step.screen:
                break
        step.save(tmp_path / "next")
    assert (step.writer, step.page) == (client.model, step.target.cluster)
    assert Image.open(tmp_path / "next" / "screen.png").size == (1080, 1920)
