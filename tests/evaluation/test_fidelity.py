import pytest
from evaluated_app import record_halves
from model_server import MODEL, CutOff, Status
from PIL import Image

from tapgraph.errors import ModelError
from tapgraph.models.image_encoder import ImageEncoder

pytestmark = pytest.mark.xdist_group("torch")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record_halves(tmp_path_factory.mktemp("halves"), screenshots=True)


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    """The folders of a real SigLIP and a real DINOv2, tiny and with random weights."""
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    folder = tmp_path_factory.mktemp("encoders")
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision, square = small | {"image_size": 32, "patch_size": 8}, {"height": 32, "width": 32}
    parts = {
        "siglip": (
            transformers.SiglipModel(transformers.SiglipConfig(text_config=small, vision_config=vision)),
            transformers.SiglipImageProcessor(size=square),
        ),
        "dino": (
            transformers.Dinov2Model(transformers.Dinov2Config(**vision)),
            transformers.BitImageProcessor(size={"shortest_edge": 36}, crop_size=square),
        ),
    }
    for name, both in parts.items():
        for part in both:
            part.save_pretrained(folder / name)
    return {name: folder / name for name in parts}


def marks(request):
    fixed = {"reasons": "As seen.", "score": 8, "action": "tap", "elements": 10, "layout": 4}
    return {name: fixed[name] for name in request.schema["properties"]}


@pytest.mark.parametrize("name", ["siglip", "dino"])
def test_an_encoder_sees_the_whole_screen_and_encodes_it_once(encoders, name, monkeypatch):
    plain, with_bar = Image.new("RGB", (100, 220), "white"), Image.new("L", (100, 220), "white")
    with_bar.paste("black", (0, 0, 100, 30))
    vectors = ImageEncoder(encoders[name]).encode([plain, with_bar, plain])
    assert vectors[0] @ vectors[2] == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] < 0.9999
    monkeypatch.setattr(ImageEncoder, "_computed", lambda *_: pytest.fail("it was encoded again"))
    assert (ImageEncoder(encoders[name]).encode([with_bar]) == vectors[1]).all()


def test_a_folder_that_is_no_encoder_is_refused(encoders, tmp_path):
    with pytest.raises(ModelError, match="an image encoder"):
        ImageEncoder(tmp_path).load()


def test_the_six_measures_and_their_means(cli, recording, encoders, model_server):
    model_server.answer = marks
    models = ["--siglip", encoders["siglip"], "--dino", encoders["dino"], "--judge", model_server.url]
    found = cli("evaluate", recording, "--share", 0.5, *models, "--json").json
    assert found["models"] == {"SigLIP": str(encoders["siglip"]), "DINOv2": str(encoders["dino"]), "judge": MODEL}
    scores = {name: figure["value"] for name, figure in found["methods"]["rules"]["pictures"].items()}
    judged = {"S_ad": 0.8, "S_id": 3 / 5, "S_ele": 1, "S_lay": 3 / 9}
    assert {name: scores[name] for name in judged} == pytest.approx(judged)
    assert scores["Judged mean"] == pytest.approx(sum(judged.values()) / 4)
    assert scores["Overall mean"] == pytest.approx((sum(judged.values()) + scores["SigLIP"] + scores["DINOv2"]) / 6)
    same = found["methods"]["stays the same"]
    for name in ("SigLIP", "DINOv2"):  # one of the five steps does nothing
        assert 5 * same["pictures"][name]["value"] == pytest.approx(
            4 * same["pictures_when_changed"][name]["value"] + 1
        )

    assert {request.body["temperature"] for request in model_server.requests} == {0}
    for request in model_server.requests:
        is_adherence = "score" in request.schema["properties"]
        assert ("Read the notes" in request.text) == ("Action, " in request.text) == is_adherence
        reddest = max(pixel[0] - pixel[1] for _, pixel in request.images[0].getcolors(2**24))
        assert is_adherence or reddest < 50, "a mark would give the action away"


@pytest.mark.parametrize("reply", [Status(500), "Fine, 8 of 10.", CutOff("{"), {"reasons": "", "score": 11}])
def test_a_failed_judge_call_stops_the_report(cli, recording, model_server, tmp_path, reply):
    model_server.answer = lambda request: reply if "score" in request.schema["properties"] else marks(request)
    ran = cli("evaluate", recording, "--share", 0.5, "--sample", 1, "--judge", model_server.url, "--out", tmp_path)
    assert (ran.code, ran.out) == (2, "")
    assert "judge" in ran.err.splitlines()[-1]
    assert not (tmp_path / "report.html").exists()


def test_wireframes_are_not_judged(cli, model_server, tmp_path):
    ran = cli("evaluate", record_halves(tmp_path / "trees"), "--share", 0.5, "--judge", model_server.url)
    assert "no held-out step has screenshots" in ran.err
    assert not model_server.requests
