"""The whole pipeline, with frames from an image model."""

import base64
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image, ImageDraw
from synthesis_jobs import synth  # noqa: F401
from synthesis_model import act, action_in, role_of
from tiny_editor import save_tiny_editor
from tiny_painter import save_tiny_pipeline

from tapgraph.actions import Drag, Key
from tapgraph.models.embedder import Embedder
from tapgraph.synthesis.editor_frames import ImageEndpoint
from tapgraph.synthesis.job import TASKS, Job

# ruff: noqa: F811


class _Images(BaseHTTPRequestHandler):
    """Each picture has one more bar than the last, unless the server is `stuck` on that prompt."""

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.seen.append((self.path, self.headers.get("Authorization"), body))
        server.bars += server.stuck not in body
        picture = Image.new("RGB", (640, 400), "white")
        ImageDraw.Draw(picture).rectangle((0, 100, 20 * server.bars, 200), "navy")
        picture.save(file := io.BytesIO(), "PNG")
        reply = json.dumps({"created": 0, "data": [{"b64_json": base64.b64encode(file.getvalue()).decode()}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def images():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Images) as server:
        server.seen, server.bars, server.stuck = [], 0, b"nothing has this"
        server.options = ("--image-endpoint", f"127.0.0.1:{server.server_port}", "--image-model", "pictures")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_endpoint_edits_each_clean_frame_and_gets_only_its_own_key(synth, images, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_API_KEY", "for-the-chat")
    monkeypatch.setenv("TAPGRAPH_IMAGE_API_KEY", "for-images")
    synth.script.actions = [act("left_click_drag", "a card", to="the bin"), act("key", text="Ctrl + S")]
    assert synth.start("run", *images.options, platform="ubuntu").code == 0
    (trajectory,), (episode,) = synth.trajectories, synth.episodes
    assert [step.action for step in trajectory.steps[:2]] == [Drag(192, 80, 448, 280), Key("ctrl+s")]
    assert episode.steps[0].grid_points == ((300, 200), (700, 700))
    paths, keys, bodies = zip(*images.seen, strict=True)
    assert paths == ("/v1/images/generations", "/v1/images/edits", "/v1/images/edits")
    assert set(keys) == {"Bearer for-images"}
    assert all(
        (synth.out / step.frame.file).read_bytes() in body
        for step, body in zip(trajectory.steps, bodies[1:], strict=False)
    )
    judged = [request for request in synth.server.requests if role_of(request) == "judge"]
    assert [len(request.images) for request in judged] == [2, 2, 1]
    assert (255, 0, 0) in {colour for _, colour in judged[0].images[0].getcolors()}
    assert "--frames editor" in synth("run").err


@pytest.mark.parametrize(("model", "expected"), [("Qwen/Qwen-Image-Edit", b"672x1536"), ("other", b"1088x2400")])
def test_an_endpoint_is_asked_for_the_size_that_its_model_resizes_the_input_to(images, model, expected):
    with ImageEndpoint(images.options[1], model) as endpoint:
        endpoint.edit(b"png", "Open the menu.", (1080, 2400))
    assert expected in images.seen[0][2]


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        ("target_exists", 1), ("box_hits", 1), ("action_valid", 1), ("change_matches", 1), ("box_tight", 4),
        ("unchanged", 1), ("ungrounded", 1), ("false completion", 3),
    ],
)  # fmt: skip
def test_quality_control_drops_each_planted_fault(synth, images, fault, kept):
    script, passing = synth.script, synth.script.judge(None)
    script.actions = [act("left_click", "Save"), act("scroll", "the list", "down"), act("left_click", "Open")]
    verb, mark = ("terminate", "action_valid") if fault == "false completion" else ("scroll", fault)
    script.judge = lambda request: passing | ({mark: "fail"} if action_in(request)["action"] == verb else {})
    if fault == "unchanged":
        images.stuck = b"After scroll"
    if fault == "ungrounded":
        script.grounder = lambda request: {"boxes": [] if "the list" in request.text else [[0, 0, 99, 99]]}
    report = synth.start("run", *images.options, "--json", platform="ubuntu").json
    assert len(synth.trajectories[0].steps) == kept
    assert report["steps"] == {"checked": 4, "failed": int(kept < 4), "kept": kept}
    assert len((synth.out / "steps.jsonl").read_text().splitlines()) == min(kept + 1, 4)


def test_a_step_that_the_judge_cannot_mark_is_not_kept_and_a_bad_plan_is_not_played(synth, images):
    synth.kinds = ["feasible"] * 2
    usual = synth.script.desktop_plan
    synth.script.desktop_plan = lambda r: {"actions": [act("scroll", "it", "far")]} if "oldest" in r.text else usual(r)
    synth.script.judge = lambda _: "It looks fine."
    ran = synth.start("run", *images.options, platform="ubuntu")
    assert (ran.code, synth.trajectories) == (1, [])
    assert "plans: 1 failed: action 1 of the plan is wrong" in ran.err and "check: 1 failed" in ran.err


def test_a_users_own_screen_is_the_seed_without_its_password(synth, images, tmp_path):
    Image.new("RGB", (640, 400), "gold").save(tmp_path / "mine.png")
    field = '<node class="EditText" password="true" text="hunter2" bounds="[10,10][200,50]"/>'
    (tmp_path / "mine.xml").write_text(f'<hierarchy><node bounds="[0,0][640,400]">{field}</node></hierarchy>')
    own = (
        "--screenshot",
        tmp_path / "mine.png",
        "--hierarchy",
        tmp_path / "mine.xml",
        "--tasks-per-seed",
        1,
        *images.options,
    )
    assert "--platform" in synth("run", *own).err
    assert synth("run", *own, "--platform", "macOS", "--app", "Vault").code == 0
    (episode,) = synth.episodes
    first = Job(synth.out).picture(episode.steps[0].before)
    assert first.getpixel((300, 300)) == (255, 215, 0) != first.getpixel((100, 30))
    assert (episode.world.app, {path for path, *_ in images.seen}) == ("Vault", {"/v1/images/edits"})


def test_real_pipelines_and_a_real_embedder(synth, tmp_path, monkeypatch):
    pytest.importorskip("diffusers")
    pytest.importorskip("sentence_transformers")
    monkeypatch.setattr("tapgraph.models.embedder.Embedder", Embedder)
    painter = save_tiny_pipeline(tmp_path / "painter")
    options = ("--editor", save_tiny_editor(tmp_path / "editor", painter), "--painter", painter)
    synth.kinds, synth.script.actions = ["feasible"] * 3, [act("left_click", "Save")]
    written = ["Delete the oldest note.", "Remove the oldest note.", "Please " * 26]
    synth.script.tasks = lambda _: {"tasks": [{"instruction": text, "reason": ""} for text in written]}
    from diffusers import QwenImageTransformer2DModel

    latent_shapes, forward = [], QwenImageTransformer2DModel.forward

    def record_shapes(self, **inputs):
        latent_shapes[:] = inputs["img_shapes"][0]
        return forward(self, **inputs)

    monkeypatch.setattr(QwenImageTransformer2DModel, "forward", record_shapes)
    ran = synth.start("run", *options, "--paint-steps", 2, "--paint-size", 64, platform="ubuntu")
    assert ran.code == 0, ran.err
    output_shape, input_shape = latent_shapes
    assert output_shape == input_shape
    (tasks,), (episode,) = Job(synth.out).records(TASKS).values(), synth.episodes
    assert ([task.instruction for task in tasks.tasks], set(tasks.dropped)) == (written[:1], set(written[1:]))
    step = episode.steps[0]
    assert step.before != step.after and Job(synth.out).picture(step.after).size == (640, 400)
