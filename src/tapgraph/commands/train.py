import dataclasses
import json
from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import json_option, options, with_graph
from tapgraph.commands.output import print_fields, print_json
from tapgraph.commands.task_options import seed_option, task_options
from tapgraph.training import recipes
from tapgraph.training.local_model import DEFAULT_IMAGE_SIDE, DEFAULT_MODEL
from tapgraph.training.recipes import REWARDS, Recipe
from tapgraph.training.seeds import read_tasks
from tapgraph.training.tasks import USUAL_TASKS, make_tasks
from tapgraph.training.world import World


def _settings(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for name, equals, value in (each.partition("=") for each in given):
        if not equals:
            raise click.BadParameter("give NAME=VALUE, such as warmup_steps=20")
        try:
            parsed = json.loads(value.lower() if value.lower() in ("true", "false") else value)
        except ValueError, RecursionError:
            parsed = value
        settings[name.strip().replace("-", "_")] = parsed
    return settings


_recipe_options = options(
    click.option("--out", type=Path, required=True, metavar="DIR", help="A new or empty folder, for the adapter."),
    click.option(
        "--model",
        default=DEFAULT_MODEL,
        show_default=True,
        metavar="NAME|FOLDER",
        help="The model to train, or an earlier --out.",
    ),
    click.option("--steps", type=click.IntRange(1), metavar="N", help="Updates.  [default: one pass over the data]"),
    click.option(
        "--learning-rate",
        type=click.FloatRange(0, min_open=True),
        metavar="RATE",
        help="[default: 1e-4; for grpo, 1e-5]",
    ),
    click.option(
        "--batch-size",
        type=click.IntRange(1),
        default=Recipe.batch_size,
        metavar="N",
        show_default=True,
        help="Rows an update.",
    ),
    click.option(
        "--lora-rank",
        type=click.IntRange(1),
        default=Recipe.lora_rank,
        metavar="N",
        show_default=True,
        help="For a new adapter.",
    ),
    click.option(
        "--image-side",
        type=click.IntRange(32),
        metavar="PIXELS",
        help=f"A picture's longest side.  [default: as the model was trained, or {DEFAULT_IMAGE_SIDE}]",
    ),
    click.option(
        "--set", "settings", multiple=True, callback=_settings, metavar="NAME=VALUE", help="For TRL's config."
    ),
    click.option("--resume", is_flag=True, help="Go on from the last checkpoint in --out."),
    click.option("--merge", is_flag=True, help="Also write the whole model, in merged/."),
    json_option,
)
_sft_options = options(
    click.argument("data", metavar="DATASET", type=Path),
    _recipe_options,
    click.option(
        "--held-out-rows",
        type=click.IntRange(0),
        default=200,
        metavar="N",
        show_default=True,
        help="To measure loss on.",
    ),
    seed_option,
)


@click.group("train")
def command() -> None:
    """Train a LoRA adapter with TRL.

    \b
    Examples:
      tapgraph train policy data/mixed --out models/policy
      tapgraph train grpo --model models/policy --out models/policy-grpo
      tapgraph train writer data/writer --merge --out models/writer
    """


@command.command("policy")
@_sft_options
def policy(data: Path, out: Path, as_json: bool, **given: Any) -> None:
    """Teach a policy the actions of a dataset."""
    _print(recipes.sft("policy", data, out, _recipe_from(given), **given), as_json)


@command.command("writer")
@_sft_options
def writer(data: Path, out: Path, as_json: bool, **given: Any) -> None:
    """Teach the writer the next screens of a dataset."""
    _print(recipes.sft("writer", data, out, _recipe_from(given), **given), as_json)


@command.command("grpo")
@_recipe_options
@click.option(
    "--reward",
    "reward_names",
    type=click.Choice(list(REWARDS), case_sensitive=False),
    multiple=True,
    default=["progress"],
    help="Give it again for a sum.  [default: progress]",
)
@click.option(
    "--generations", type=click.IntRange(2), default=8, metavar="N", show_default=True, help="Actions a situation."
)
@click.option(
    "--max-tokens", type=click.IntRange(1), default=256, metavar="N", show_default=True, help="For one reply."
)
@click.option(
    "--image-steps",
    type=click.IntRange(1),
    metavar="N",
    help="Screenshots a prompt.  [default: as the model was trained, or 5]",
)
@click.option("--tasks", type=Path, metavar="FILE", help="Tasks or seeds.  [default: made from the graph]")
@click.option(
    "--count", type=click.IntRange(1), default=USUAL_TASKS, metavar="N", show_default=True, help="Tasks to make."
)
@task_options
@with_graph
def grpo(graph: Graph, out: Path, tasks: Path | None, count: int, as_json: bool, **given: Any) -> None:
    """Improve a policy by rewards, in the graph's environment."""
    recipe, shares = _recipe_from(given), given.pop("shares")
    with World.open(graph, given.pop("app"), given.pop("build"), given.pop("split")) as world:
        chosen = read_tasks(world, tasks) if tasks else make_tasks(world, count, seed=recipe.seed, shares=shares)
        report = recipes.grpo(world, chosen, out, recipe, **given)
    _print(report, as_json)
    if report["groups_without_signal"] == 1:
        click.echo("Nothing was learnt: every group's replies earned the same. Run `train policy` first.", err=True)


def _recipe_from(given: dict[str, Any]) -> Recipe:
    """Takes its options out of `given`."""
    return Recipe(**{field.name: given.pop(field.name) for field in dataclasses.fields(Recipe)})


def _print(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    fields = {"adapter": report["folder"], "trained": f"{report['steps']:,} updates, from {report['rows']:,} rows"}
    if report.get("held_out_rows"):
        losses = "{held_out_loss_before:.3f} before and {held_out_loss_after:.3f} after, on {held_out_rows:,} rows"
        fields["held-out loss"] = losses.format(**report)
    elif report["recipe"] != "grpo":
        fields["held-out loss"] = "not measured, as no rows are held out"
    for name, means in report.get("rewards", {}).items():
        fields[name] = means and f"{means[0]:.3f} at the first update and {means[-1]:.3f} at the last"
    print_fields(fields)
