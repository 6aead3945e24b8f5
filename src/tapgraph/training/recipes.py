"""Thin recipes on TRL and PEFT. Each trains a LoRA adapter on the language layers of a vision-language model."""

import dataclasses
import json
import os
import random
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tapgraph.errors import InputError, did_you_mean, needs_extra
from tapgraph.files import StrPath, read_bytes, write_atomically
from tapgraph.scratch import scratch_folder
from tapgraph.training import rewards
from tapgraph.training.consensus import BySimilarity
from tapgraph.training.dataset_folder import DatasetFolder, new_folder
from tapgraph.training.examples import Example, Row, to_row
from tapgraph.training.local_model import DEFAULT_IMAGE_SIDE, DEFAULT_MODEL, REPORT, LocalModel, fitted
from tapgraph.training.messages import IMAGE_STEPS
from tapgraph.training.situations import situations
from tapgraph.training.task import Task
from tapgraph.training.world import World

REWARDS: dict[str, Callable[[World, LocalModel], rewards.Reward]] = {
    "progress": lambda world, _: rewards.graph_progress(world),
    "consensus": lambda world, _: rewards.consensus(world),
    "consensus-similarity": lambda world, _: rewards.consensus(world, BySimilarity()),
    "self-score": lambda world, model: rewards.self_score(world, model.mark),
}
_SEEING = r".*(vision|visual|connector|projector).*"


@dataclass(frozen=True)
class Recipe:
    """`model` may be the folder of an earlier training, whose adapter is then trained further."""

    model: StrPath = DEFAULT_MODEL
    steps: int | None = None  # by default, one pass over the data
    learning_rate: float | None = None
    batch_size: int = 8  # examples an update, or for GRPO situations
    lora_rank: int = 16
    image_side: int | None = None
    seed: int = 0
    resume: bool = False  # from the last checkpoint in the folder
    merge: bool = False  # also write the whole model, in `merged/`
    settings: Mapping[str, Any] = field(default_factory=dict)  # any other field of TRL's config


def sft(
    role: Literal["policy", "writer"], data: StrPath, out: StrPath, recipe: Recipe, *, held_out_rows: int = 200
) -> dict[str, Any]:
    """Trains on the reply of each row. It reports the loss on a sample of the held-out rows, before and after."""
    source = DatasetFolder(data)
    train, held = list(source.examples("train")), list(source.examples("held_out"))
    if not train:
        raise InputError(f"{data} has no training rows; export it again")
    if any((example.kind == "policy") != (role == "policy") for example in train):
        fix = "`tapgraph dataset writer`" if role == "writer" else "`tapgraph dataset rollouts` or `dataset runs`"
        raise InputError(f"{data} has rows that are not for the {role}; make the data with {fix}")
    held = random.Random(recipe.seed).sample(held, min(len(held), held_out_rows))
    for file in {picture.file for example in (*train, *held) for picture in example.pictures}:
        if not (source.folder / file).is_file():
            raise InputError(f"{source.folder / file} is missing; copy the dataset with its images")
    trl = _trl()
    own = {"learning_rate": 1e-4, "gradient_accumulation_steps": recipe.batch_size, "max_length": None}
    config, model = _prepared(trl.SFTConfig, out, recipe, own | {"prediction_loss_only": True})
    rows, held_rows = (
        _dataset((to_row(example, "trl", source.folder) for example in part), model.image_side) if part else None
        for part in (train, held)
    )
    with redirect_stdout(sys.stderr):
        trainer = trl.SFTTrainer(**_shared(model, config, recipe), train_dataset=rows, eval_dataset=held_rows)
        before = trainer.evaluate()["eval_loss"] if held else None
        loss = trainer.train(resume_from_checkpoint=recipe.resume or None).training_loss
        after = trainer.evaluate()["eval_loss"] if held else None
    report = {
        "recipe": role,
        "rows": len(train),
        "loss": loss,
        "held_out_rows": len(held),
        "held_out_loss_before": before,
        "held_out_loss_after": after,
        "image_steps": max(len(example.pictures) for example in train),
    }
    return _saved(trainer, model, recipe, report)


def grpo(
    world: World,
    tasks: Iterable[Task],
    out: StrPath,
    recipe: Recipe,
    *,
    reward_names: Sequence[str] = ("progress",),
    generations: int = 8,
    max_tokens: int = 256,
    image_steps: int | None = None,
) -> dict[str, Any]:
    """At each step of each task's solution the policy tries several actions, and the graph plays each one out."""
    for name in set(reward_names) - set(REWARDS):
        raise InputError(f"there is no reward {name!r}{did_you_mean(name, REWARDS)}; use {', '.join(REWARDS)}")
    tasks = list(tasks)
    if set(reward_names) <= {"progress"} and not (tasks := [task for task in tasks if task.goal or task.impossible]):
        raise InputError("no task has a goal to make progress to; give them goals, or use another --reward")
    trl = _trl()
    own = {
        "learning_rate": 1e-5,
        "num_generations": generations,
        "max_completion_length": max_tokens,
        # Each process then samples whole groups, which consensus needs.
        "gradient_accumulation_steps": recipe.batch_size * generations,
        "steps_per_generation": generations,
    }
    config, model = _prepared(trl.GRPOConfig, out, recipe, own)
    image_steps = image_steps or model.image_steps
    with scratch_folder() as scratch, redirect_stdout(sys.stderr):
        rows = grpo_dataset(world, tasks, scratch, image_steps=image_steps, image_side=model.image_side)
        paid = [REWARDS[name](world, model) for name in dict.fromkeys(reward_names)]
        for name, reward in zip(dict.fromkeys(reward_names), paid, strict=True):
            reward.__name__ = name
        trainer = trl.GRPOTrainer(**_shared(model, config, recipe), train_dataset=rows, reward_funcs=paid)
        model.model = trainer.model
        trainer.train(resume_from_checkpoint=recipe.resume or None)
    logs = [log for log in trainer.state.log_history if "reward" in log]
    report = {
        "recipe": "grpo",
        "rows": len(rows),
        "rewards": {name: [log[f"rewards/{name}/mean"] for log in logs] for name in reward_names},
        # A group whose replies all earn the same teaches nothing.
        "groups_without_signal": sum(log["frac_reward_zero_std"] for log in logs) / len(logs) if logs else None,
        "image_steps": image_steps,
    }
    return _saved(trainer, model, recipe, report)


def grpo_dataset(
    world: World,
    tasks: Iterable[Task],
    folder: StrPath,
    *,
    image_steps: int = IMAGE_STEPS,
    image_side: int = DEFAULT_IMAGE_SIDE,
) -> Any:
    """A `datasets.Dataset` of `prompt`, `images` and `situation`, for TRL's GRPO. Its pictures are kept in `folder`."""

    def row(example: Example, situation: str) -> Row:
        whole = to_row(example, "trl", Path(folder))
        return {"prompt": whole["prompt"], "images": whole["images"], "situation": situation}

    found = situations(world, tasks, Path(folder), image_steps)
    return _dataset((row(example, situation.model_dump_json()) for situation, example in found), image_side)


def _dataset(rows: Iterable[Row], image_side: int) -> Any:
    """Pictures are read when a row is."""
    with needs_extra("train", "training"):
        from datasets import Dataset
    lines = Dataset.from_dict({"row": [json.dumps(row) for row in rows]})
    return lines.with_transform(partial(_decoded, image_side))


def _decoded(image_side: int, batch: Mapping[str, list[str]]) -> dict[str, list[Any]]:
    rows = [json.loads(line) for line in batch["row"]]
    images = [[fitted(read_bytes(path), image_side) for path in row["images"]] for row in rows]
    return {name: [row[name] for row in rows] for name in rows[0]} | {"images": images}


def _trl() -> Any:
    with needs_extra("train", "training"):
        import huggingface_hub.constants
        import peft  # noqa: F401
        import trl
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # else TRL reports each training to the hub
    return trl


def _prepared(kind: Any, out: StrPath, recipe: Recipe, own: Mapping[str, Any]) -> tuple[Any, LocalModel]:
    """All that can be refused is, before the model is loaded."""
    import torch
    import transformers

    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    known = [each.name for each in dataclasses.fields(kind) if each.init and each.name != "output_dir"]
    for name in recipe.settings.keys() - set(known):
        raise InputError(f"{kind.__name__} has no setting {name!r}{did_you_mean(name, known)}; see TRL's manual")
    if recipe.resume and not any(Path(out).glob("checkpoint-*")):
        raise InputError(f"{out} has no checkpoint to go on from; leave out --resume")
    if not recipe.resume and os.environ.get("RANK", "0") == "0":
        new_folder(out)
    has_gpu = torch.cuda.is_available()
    settings = {
        "output_dir": str(out),
        "max_steps": recipe.steps or -1,
        "num_train_epochs": 1,
        "per_device_train_batch_size": 1,
        "per_device_eval_batch_size": 1,
        "use_cpu": not has_gpu,
        "bf16": has_gpu and torch.cuda.is_bf16_supported(),
        "activation_checkpointing" if "activation_checkpointing" in known else "gradient_checkpointing": has_gpu,
        "remove_unused_columns": False,
        "logging_steps": 1,
        "save_steps": 50,
        "save_total_limit": 1,
        "report_to": "none",
        "disable_tqdm": not sys.stderr.isatty(),
        "seed": recipe.seed,
        **own,
        **({"learning_rate": recipe.learning_rate} if recipe.learning_rate else {}),
    }
    try:
        config = kind(**settings | dict(recipe.settings))
    except (ValueError, TypeError) as error:
        raise InputError(f"TRL refuses these settings ({error}); change them") from None
    transformers.set_seed(recipe.seed)  # the adapter's first weights are drawn before the trainer seeds
    return config, LocalModel(recipe.model, recipe.image_side)


def _shared(model: LocalModel, config: Any, recipe: Recipe) -> dict[str, Any]:
    from peft import LoraConfig

    lora = LoraConfig(
        r=recipe.lora_rank,
        lora_alpha=2 * recipe.lora_rank,
        target_modules="all-linear",
        exclude_modules=_SEEING,
        task_type="CAUSAL_LM",
    )
    adapter = None if model.is_adapted else lora
    return {"model": model.model, "args": config, "processing_class": model.processor, "peft_config": adapter}


def _saved(trainer: Any, model: LocalModel, recipe: Recipe, report: dict[str, Any]) -> dict[str, Any]:
    out = Path(trainer.args.output_dir)
    shared = {"folder": str(out), "model": model.name, "steps": trainer.state.global_step}
    report = shared | report | {"image_side": model.image_side}
    trainer.save_model()
    if trainer.is_world_process_zero():
        folders = [out, *[out / "merged"] * recipe.merge]
        if recipe.merge:
            trainer.model.merge_and_unload().save_pretrained(folders[1])
            model.processor.save_pretrained(folders[1])
        for folder in folders:
            write_atomically(folder / REPORT, json.dumps(report, indent=2).encode())
    return report
