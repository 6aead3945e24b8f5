import io

import numpy as np
import pytest
from evaluated_app import record_halves
from model_server import MODEL
from PIL import Image

from tapgraph.evaluation import evaluate
from tapgraph.evaluation.figures import Figure
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client
from tapgraph.models.embedder import Embedder
from tapgraph.models.painter import Painter


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record_halves(tmp_path_factory.mktemp("halves"), screenshots=True)


def writing(edits):
    return lambda request: {"next_screen": "A note."} if "next_screen" in request.schema["properties"] else edits


class GreenPainter(Painter):
    def paint(self, slots):
        Image.new("RGB", (8, 8), "green").save(file := io.BytesIO(), "PNG")
        return [file.getvalue()] * len(slots)


class GreenEncoder:
    """Tells pictures apart only by whether the new image is green."""

    name = "green"

    def load(self):
        pass

    def encode(self, pictures):
        has_green = [picture.getpixel((650, 1600)) == pytest.approx((0, 128, 0), abs=4) for picture in pictures]
        return np.array([[green, not green] for green in has_green], float)


def test_the_ablations_leave_out_retrieval_diffusion_and_both(recording, model_server):
    model_server.answer = writing({"new": [[0, "image", 500, 1525, 800, 1665, "A leaf", "leaf"]]})
    with Client(model_server.url) as client:
        how = {"writer": ModelWriter(client), "painter": GreenPainter("green")}
        found = evaluate(recording, share=0.5, ablations=True, encoders={"not green": GreenEncoder()}, **how)
    assert found.models == {"writer": f"{MODEL} (edits)", "painter": "green", "not green": "green"}
    # The three refused steps cost no call, and painting costs no second one.
    assert len(model_server.requests) == 2 * 2 * 2
    assert {name: result.pictures["not green"].value for name, result in found.methods.items()} == {
        "model": 0.6,
        "no diffusion": 1,
        "no retrieval": 0.6,
        "neither": 1,
        "rules": 1,
        "grid only": 1,
        "stays the same": 1,
    }
    with_reference, without = (found.methods[name].measures["accuracy_when_changed"] for name in ("model", "neither"))
    assert with_reference.value > without.value == 0


def test_a_failed_prediction_scores_0_and_stays_in_the_mean(cli, recording, model_server, tmp_path):
    marks = {"reasons": "", "score": 10, "action": "none", "elements": 10, "layout": 10}
    model_server.answer = lambda request: marks if "reasons" in request.schema["properties"] else "Not JSON."
    servers = ["--endpoint", model_server.url, "--judge", model_server.url]
    found = cli("evaluate", recording, "--share", 0.5, *servers, "--out", tmp_path, "--pictured", 1, "--json").json
    model, rules = found["methods"]["model"], found["methods"]["rules"]
    assert model["measures"]["failed"] == {"value": 1, "n": 2}
    assert model["measures"]["accuracy"] == {"value": 0.2, "n": 5}
    assert (model["pictures"]["S_ad"], rules["pictures"]["S_ad"]) == ({"value": 0.6, "n": 5}, {"value": 1, "n": 5})
    assert "No screen was written" in (tmp_path / "report.html").read_text()


def test_the_seed_and_the_limits_of_a_server_need_no_writer(cli, recording, model_server):
    model_server.answer = lambda _: {"reasons": "", "score": 10, "action": "none", "elements": 10, "layout": 10}
    judge = ["--judge", model_server.url, "--timeout", 20, "--concurrency", 1]
    assert cli("evaluate", recording, "--share", 0.5, "--sample", 1, "--seed", 7, *judge, "--json").json["seed"] == 7
    assert "--timeout needs --endpoint" in cli("evaluate", recording, "--timeout", 20).err


def test_ranking_by_meaning_stands_beside_the_default(recording):
    class Recording(Embedder):
        texts = ()

        def embed(self, texts):
            self.texts += tuple(texts)
            return np.ones((len(texts), 1), np.float32)

    found = evaluate(recording, share=0.5, rank=(embedder := Recording("flat")))
    assert list(found.methods)[:2] == ["rules by meaning", "rules"]
    assert found.methods["rules by meaning"].measures["accuracy"] == Figure(0.6, 5)
    assert found.models == {"embedder": "flat"}
    assert sum("Read the notes" in text for text in embedder.texts) == 2


def test_ablations_need_a_model(cli, recording):
    ran = cli("evaluate", recording, "--ablations")
    assert ran.code == 2
    assert "--endpoint" in ran.err
