import shlex
from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import json_option, options, with_graph
from tapgraph.commands.output import print_fields, print_json, printable, progress_bar
from tapgraph.commands.task_options import counted, task_options
from tapgraph.training.episode import DEFAULT_MAX_STEPS
from tapgraph.training.policies import ModelPolicy, Policy, find_policy
from tapgraph.training.rollouts import Summary, rollout
from tapgraph.training.tasks import USUAL_TASKS

_MODEL_SETTINGS = ("endpoint", "model", "temperature", "image_steps", "max_tokens", "timeout", "concurrency")
_model_options = options(
    click.option("--endpoint", metavar="URL", help="A model's server, such as vLLM. It implies --policy model."),
    click.option("--model", metavar="NAME", help="Its name there.  [default: $TAPGRAPH_MODEL, or the only one]"),
    click.option("--temperature", type=click.FloatRange(0), metavar="T", help="[default: 0.7]"),
    click.option("--image-steps", type=click.IntRange(1), metavar="N", help="Screenshots a prompt.  [default: 5]"),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="For one reply.  [default: 512]"),
    click.option("--timeout", type=click.FloatRange(1), metavar="SECONDS", help="For one request.  [default: 300]"),
    click.option("--concurrency", type=click.IntRange(1), metavar="N", help="Requests a worker.  [default: 8]"),
)


@click.command("rollout")
@click.option("--out", type=Path, default="rollouts", metavar="DIR", show_default=True, help="Run again to go on.")
@click.option("--policy", metavar="NAME", help="planner, random, model or MODULE:FUNCTION.  [default: planner]")
@click.option("--tasks", type=Path, metavar="FILE", help="Tasks or seeds.  [default: made from the graph]")
@click.option(
    "--episodes",
    type=click.IntRange(1),
    metavar="N",
    help=f"Trajectories to make.  [default: {USUAL_TASKS}, or one a task]",
)
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Go on until N distinct steps pass the filter.")
@click.option(
    "--max-steps",
    type=click.IntRange(1),
    default=DEFAULT_MAX_STEPS,
    metavar="N",
    show_default=True,
    help="The most in one episode.",
)
@click.option("--no-render", is_flag=True, help="Keep no pictures, and start no browser.")
@task_options
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Episodes side by side.  [default: every core]")
@click.option("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster.")
@_model_options
@json_option
@with_graph
def command(graph: Graph, out: Path, policy: str | None, no_render: bool, as_json: bool, **settings: Any) -> int:
    """Run a policy in the graph's environment, and keep each trajectory with the filter's verdict.

    It exits with 1 if the graph or the policy cannot give as much as was asked for.

    \b
    Examples:
      tapgraph rollout --episodes 1000 --out rollouts/
      tapgraph rollout --endpoint localhost:8000 --tasks tasks.jsonl --out rollouts/
    """
    model = {name: value for name in _MODEL_SETTINGS if (value := settings.pop(name)) is not None}
    with progress_bar("Steps kept" if settings["steps"] else "Episodes") as progress:
        summary = rollout(
            graph, out, policy=_policy(policy, model), render=not no_render, progress=progress, **settings
        )
    if as_json:
        print_json(vars(summary))
    else:
        _print_summary(summary, can_export=bool(summary.steps) and not no_render)
    is_short = summary.shortfall and (settings["steps"] or settings["episodes"])
    if is_short:
        click.echo(printable(f"Fewer than were asked for: {summary.shortfall}."), err=True)
    return int(bool(is_short))


def _policy(name: str | None, model: dict[str, Any]) -> Policy:
    if (name or "").lower() == "model" or (name is None and model.keys() & {"endpoint", "model"}):
        return ModelPolicy(**model)
    for option in model:
        raise click.UsageError(f"--{option.replace('_', '-')} needs --policy model")
    return find_policy(name or "planner")


def _print_summary(summary: Summary, *, can_export: bool) -> None:
    earlier = f" ({summary.resumed:,} were there already)" if summary.resumed else ""
    print_fields(
        {
            "episodes": f"{summary.episodes:,}, in {summary.folder}{earlier}",
            "filter": counted(summary.verdicts),
            "rejected for": counted(summary.reasons),
            "outcomes": counted(summary.outcomes),
            "repeats": f"{summary.repeats:,} take the very steps of an earlier one" if summary.repeats else "",
            "steps kept": f"{summary.all_steps:,}, of which {summary.steps:,} are distinct",
            "their frames": counted(summary.frames),
            "next": f"tapgraph dataset rollouts {shlex.quote(summary.folder)} --out data/" if can_export else "",
        }
    )
