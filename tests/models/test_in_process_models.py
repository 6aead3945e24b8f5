"""The embedder and the painter, with real models."""

import io
import json
import sys

import notes_app as app
import numpy as np
import pytest
from PIL import Image
from tiny_painter import save_tiny_pipeline

import tapgraph
from tapgraph import Key, Screen
from tapgraph.errors import ModelError, SetupError
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client
from tapgraph.models.embedder import Embedder
from tapgraph.models.painter import Painter, Slot

pytestmark = pytest.mark.xdist_group("torch")  # one worker loads it
TINY = {"size": 32, "steps": 2}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    pytest.importorskip("sentence_transformers")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAPGRAPH_CACHE", str(cache := tmp_path_factory.mktemp("cache")))
        embedder = Embedder()
    embedder.cache = cache
    return embedder


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    pytest.importorskip("diffusers")
    return save_tiny_pipeline(tmp_path_factory.mktemp("pipeline"))


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """The first row opened several notes, so that the page has several screens."""
    folder, titles = tmp_path_factory.mktemp("notes"), ("Flight to Lisbon", "Tomato soup recipe", "Tax return")
    visits = [step for title in titles for step in ((app.home(), app.row(0)), (app.note(title), Key("back")))]
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(app.record(folder / "tour", *visits, (app.home(), app.MORE), (app.menu(), None)), workers=1)
        yield graph


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def heading(screen):
    return next(element.text for element in screen.elements if element.short_id == "heading")


def test_meaning_crosses_languages_and_each_text_is_embedded_once(embedder, monkeypatch):
    texts = ["Open the settings", "打开设置", "A bowl of soup", "Open the settings", "half an emoji \ud83d"]
    vectors = embedder.embed(texts)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    monkeypatch.setenv("TAPGRAPH_CACHE", str(embedder.cache))
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert (Embedder().embed(texts) == vectors).all()
    with pytest.raises(SetupError, match=r'run `pip install "\.\[semantic\]"` in the clone'):
        Embedder().embed(["A new text"])


@pytest.mark.parametrize(
    ("task", "title"), [("找番茄汤的食谱", "Tomato soup recipe"), ("Catch my plane", "Flight to Lisbon")]
)
def test_the_rules_rank_by_meaning_with_no_endpoint(notes, embedder, task, title):
    step = notes.predict(app.screen(app.home()), app.row(0), rank=embedder, instruction=task)
    assert (heading(step.reference.screen), step.writer) == (title, "rules")


def test_the_models_description_picks_the_reference_but_only_among_the_targets(notes, embedder, model_server):
    def reference(description, rank):
        writer = ModelWriter(Client(model_server.say({"next_screen": description}, {}).url))
        return notes.predict(app.screen(app.home()), app.row(0), writer=writer, rank=rank).reference.screen

    assert heading(reference("A note on cooking a vegetable broth", embedder)) == "Tomato soup recipe"
    assert heading(reference("A note called Flight to Lisbon", "tfidf")) == "Flight to Lisbon"
    assert reference("A menu with Settings and About", embedder).activity == "Note"


def test_pictures_are_sized_seeded_batched_and_cached(pipeline, tmp_path, monkeypatch):
    slots = [Slot("a red shoe", 50, 50), Slot("a boot", 51, 50), Slot("a banner", 300, 21), Slot("a boot", 9, 9)]
    painter, batches = Painter(pipeline, **TINY), []
    run = painter._run
    monkeypatch.setattr(painter, "_run", lambda batch: batches.append(len(batch)) or run(batch))
    files = painter.paint(slots)
    assert [pixels(file).shape[1::-1] for file in files] == [slot[1:] for slot in slots]
    assert batches == [2, 1]
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "diffusers", None)
        assert Painter(pipeline, **TINY).paint(slots) == files
        with pytest.raises(SetupError, match=r"\[images\]"):
            Painter(pipeline, **TINY).paint([Slot("a hat", 9, 9)])
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "another"))
    alone, reseeded = (pixels(Painter(pipeline, seed=seed, **TINY).paint(slots[1:2])[0]) for seed in (0, 1))
    assert abs(alone - pixels(files[1])).mean() < 1 < abs(reseeded - alone).mean()


def test_a_folder_that_holds_no_model(pipeline, tmp_path):
    with pytest.raises(ModelError, match=r"cannot load .* text-to-image pipeline"):
        Painter(tmp_path).paint([Slot("a hat", 9, 9)])


def test_only_the_new_picture_is_painted_and_without_a_painter_it_is_listed(
    cli, notes, pipeline, model_server, tmp_path
):
    image = Image.new("RGB", (360, 640), "white")
    image.paste("red", (20, 20, 340, 120))
    image.save(tmp_path / "a.png")
    covers = (app.node("ImageView", (left, 60, left + 300, 360), clickable=True) for left in (60, 720))
    (tmp_path / "a.xml").write_text(app.dump("Gallery", *covers))
    _, kept, new = Screen.load(tmp_path / "a.png", tmp_path / "a.xml").elements
    model_server.say(*[{"next_screen": "Another cover."}, {"image": [[new.id, "a lighthouse"]]}] * 2)

    def predict(*more):
        request = (tmp_path / "a.png", "--hierarchy", tmp_path / "a.xml", "--action", "click 300 60", "--explore")
        where = ("--graph", notes.location, "--endpoint", model_server.url, "--out", tmp_path)
        ran = cli("predict", *request, *where, "--json", *more)
        drawn = pixels((tmp_path / "screen.png").read_bytes())
        assert ran.code == 3
        assert abs(drawn[kept.box.centre[::-1]] - (255, 0, 0)).max() < 8
        return json.loads(ran.out)["placeholders"], drawn[new.box.top : new.box.bottom, new.box.left : new.box.right]

    listed, placeholder = predict()
    assert listed == [{"id": new.id, "picture": "a lighthouse", "box": list(new.box)}]
    listed, picture = predict("--painter", pipeline, "--paint-size", 32, "--paint-steps", 2)
    expected = pixels(Painter(pipeline, **TINY).paint([Slot("a lighthouse", 100, 100)])[0])
    assert listed == []
    assert abs(picture - expected).mean() < 8 < abs(placeholder - expected).mean()
