"""A step or two of each recipe, on the real TRL and PEFT."""

import json
import sys

import pytest
from tiny_vlm import save_tiny_qwen, save_tiny_vlm

import tapgraph
from tapgraph.training.exports import export_rollouts
from tapgraph.training.rollouts import rollout
from tapgraph.training.writer_pairs import export_writer_pairs

pytest.importorskip("trl")
pytestmark = pytest.mark.xdist_group("torch")
SMALL = ("--batch-size", 1, "--lora-rank", 2, "--json")


@pytest.fixture(scope="module")
def home(notes_graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    save_tiny_vlm(folder / "tiny")
    rollout(notes_graph, folder / "rollouts", episodes=6)
    with tapgraph.open(notes_graph) as graph:
        export_rollouts(graph, [folder / "rollouts"], folder / "policy", format="swift", image_steps=2, hold_out=0.5)
        export_writer_pairs(graph, folder / "writer", hold_out=0.4)
    return folder


def sft(cli, home, role, out, *more):
    sizes = ("--image-side", 64, "--held-out-rows", 2, "--learning-rate", 0.01)
    return cli("train", role, home / role, "--model", home / "tiny", "--out", out, *SMALL, *sizes, *more)


@pytest.mark.parametrize("role", ["policy", "writer"])
def test_sft_lowers_the_held_out_loss_and_trains_only_language_layers(cli, home, tmp_path, role):
    from safetensors import safe_open

    report = sft(cli, home, role, tmp_path, "--steps", 6).json
    assert report["steps"] == 6
    assert report["held_out_loss_after"] < report["held_out_loss_before"]
    with safe_open(tmp_path / "adapter_model.safetensors", "pt") as weights:
        assert all("text_model" in name for name in weights.keys())  # noqa: SIM118


def test_the_default_models_architecture_trains_by_sft_and_then_by_grpo(cli, home, notes_graph, tmp_path):
    from safetensors.torch import load_file

    small = (*SMALL, "--image-side", 64, "--steps", 2)
    model = save_tiny_qwen(tmp_path / "qwen")
    first = cli("train", "policy", home / "policy", "--model", model, "--out", tmp_path / "sft", *small)
    assert first.code == 0, first.err
    assert all("language_model" in name for name in load_file(tmp_path / "sft" / "adapter_model.safetensors"))
    second = cli(
        *("train", "grpo", "--graph", notes_graph, "--model", tmp_path / "sft", "--out", tmp_path / "grpo", *small),
        *("--count", 2, "--generations", 2, "--max-tokens", 4, "--reward", "self-score"),
    )
    assert (second.code, second.json["steps"]) == (0, 2), second.err


def test_sft_resumes_merges_and_the_result_acts_as_a_policy(cli, home, notes_graph, tmp_path):
    from tapgraph.evaluation.policy import score_in_environment
    from tapgraph.training.local_model import LocalModel, LocalPolicy
    from tapgraph.training.tasks import make_tasks
    from tapgraph.training.world import World

    first = sft(cli, home, "policy", tmp_path, "--steps", 1).json
    assert "is not empty" in sft(cli, home, "policy", tmp_path, "--steps", 1).err
    second = sft(cli, home, "policy", tmp_path, "--steps", 2, "--resume", "--merge").json
    assert (first["steps"], second["steps"]) == (1, 2)
    adapted, merged = LocalModel(tmp_path), LocalModel(tmp_path / "merged")
    assert (merged.image_side, merged.image_steps) == (64, 2)
    picture = next((home / "policy").glob("images/*/*")).read_bytes()
    assert adapted.mark("How far?", picture) == pytest.approx(merged.mark("How far?", picture), abs=1e-5)
    with World.open(notes_graph) as world:
        scores = score_in_environment(world, make_tasks(world, 1), LocalPolicy(merged, max_tokens=4))
    assert scores.figures["no_action"].value == 1  # random weights write no call


def test_grpo_calls_every_reward_and_learns_from_them(cli, home, notes_graph, tmp_path, monkeypatch):
    """Random weights write no call, so their replies are read in turn as waits and stops."""
    from safetensors.torch import load_file

    from tapgraph.training import situations
    from tapgraph.training.tools import Parsed

    replies = iter([tapgraph.Wait(), tapgraph.Wait(), tapgraph.Stop("failure")] * 100)
    monkeypatch.setattr(situations, "parse_reply", lambda *_: Parsed(next(replies), ""))
    names = ["progress", "consensus", "consensus-similarity", "self-score"]
    ran = cli(
        *("train", "grpo", "--graph", notes_graph, "--model", home / "tiny", "--out", tmp_path, *SMALL),
        *("--steps", 2, "--count", 2, "--generations", 3, "--max-tokens", 4, "--image-side", 64),
        *(word for name in names for word in ("--reward", name)),
    )
    assert ran.code == 0, ran.err
    assert list(ran.json["rewards"]) == names
    assert all(len(means) == 2 for means in ran.json["rewards"].values())
    assert ran.json["groups_without_signal"] < 1
    assert json.loads((tmp_path / "training.json").read_text()) == ran.json
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert any(weight.any() for name, weight in weights.items() if "lora_B" in name)  # they start at 0


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (("--set", "warmup_step=1"), "did you mean 'warmup_steps'"),
        (("--set", "warmup_steps"), "NAME=VALUE"),
        (("--set", "lr_scheduler_type=steep"), "TRL refuses"),
        (("--resume",), "no checkpoint"),
    ],
)
def test_bad_settings_get_one_line(cli, home, tmp_path, more, said):
    ran = sft(cli, home, "policy", tmp_path, *more)
    assert (ran.code, said in ran.err, ran.err.count("\n")) == (2, True, 1), ran.err


def test_wrong_data_a_wrong_model_and_a_missing_extra(cli, home, tmp_path, monkeypatch):
    assert "dataset writer" in cli("train", "writer", home / "policy", "--out", tmp_path).err
    assert "cannot load" in cli("train", "policy", home / "policy", "--model", home / "writer", "--out", tmp_path).err
    monkeypatch.setitem(sys.modules, "trl", None)
    assert 'pip install ".[train]"' in cli("train", "policy", home / "policy", "--out", tmp_path).err


def test_trl_reads_the_export_as_the_manual_says(home, tmp_path):
    from datasets import Image, List, load_dataset
    from transformers import AutoProcessor
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    file = str(home / "writer" / "train.jsonl")
    rows = load_dataset("json", data_files=file, split="train", cache_dir=tmp_path).cast_column("images", List(Image()))
    processor = AutoProcessor.from_pretrained(home / "tiny", do_image_splitting=False)
    labels = DataCollatorForVisionLanguageModeling(processor, completion_only_loss=True)([rows[1]])["labels"][0]
    assert rows[1]["kind"] == "edit"
    trained = processor.decode(labels[labels >= 0], skip_special_tokens=True)
    assert trained == rows[1]["completion"][0]["content"][0]["text"]
