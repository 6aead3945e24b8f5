import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click

from tapgraph.commands.common import json_option, options
from tapgraph.commands.modelling import how_from, step_options
from tapgraph.commands.output import print_json, print_rows, printable, progress_bar
from tapgraph.commands.scoring import policy_options, score_policy, without_policy_options
from tapgraph.evaluation.figures import cell_text
from tapgraph.evaluation.holdout import DEFAULT_SHARE
from tapgraph.evaluation.next_screen import DEFAULT_PICTURED, MOST_PICTURED, evaluate
from tapgraph.evaluation.results import Evaluation
from tapgraph.ingest.readers import FORMATS
from tapgraph.models.client import Client
from tapgraph.models.image_encoder import DEFAULT_DINO, DEFAULT_SIGLIP, ImageEncoder

_holdout_options = options(
    click.option(
        "--share",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        default=DEFAULT_SHARE,
        show_default=True,
        metavar="SHARE",
        help="The share of distinct steps that the graph gets.",
    ),
    click.option(
        "--sample", type=click.IntRange(1), metavar="N", help="Use only N held-out steps, or N episodes of a policy."
    ),
    click.option("--app", default="", metavar="NAME", help="The app under test, and that of screens that name none."),
    click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), help="By default it is found."),
    click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Processes that read screens.  [default: every core]"
    ),
)
_picture_options = options(
    click.option("--similarity", is_flag=True, help="Measure SigLIP and DINOv2 similarity."),
    click.option("--siglip", metavar="NAME|FOLDER", help=f"The SigLIP encoder.  [default: {DEFAULT_SIGLIP}]"),
    click.option("--dino", metavar="NAME|FOLDER", help=f"The DINOv2 encoder.  [default: {DEFAULT_DINO}]"),
    click.option("--judge", metavar="URL", help="The server of a vision-language model that marks each prediction."),
    click.option("--judge-model", metavar="NAME", help="The judge, if its server has several models."),
)


@click.command("evaluate")
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1)
@click.option("--out", type=Path, metavar="DIR", help="Write DIR/report.html, with pictures of the worst steps.")
@click.option(
    "--pictured",
    type=click.IntRange(0, MOST_PICTURED),
    default=DEFAULT_PICTURED,
    show_default=True,
    metavar="N",
    help="How many steps the report pictures.",
)
@_holdout_options
@_picture_options
@step_options
@click.option("--ablations", is_flag=True, help="Also measure the model with no retrieval, no diffusion and neither.")
@policy_options
@json_option
def command(recordings: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Say how far to trust the graph of these recordings, or score a policy.

    It builds a temporary graph from the earlier steps, and asks it about the later ones. Your own graph is not used.
    With --policy it scores that policy: against the recordings or, if none is given, in your graph's environment.

    \b
    Examples:
      tapgraph evaluate droidbot_output/ --out evaluation/
      tapgraph evaluate droidbot_output/ --endpoint localhost:8000 --paint --ablations --similarity
      tapgraph evaluate episodes/ --policy model --endpoint localhost:8000
      tapgraph evaluate --policy models/policy --tasks tasks.jsonl
    """
    seed = given["seed"] or 0
    if given["policy"] is not None:
        score_policy(recordings, seed, as_json, given)
        return
    given = without_policy_options(given)
    if not recordings:
        raise click.UsageError("give a RECORDING, or a --policy to score")
    encoders = _encoders_from(given)
    if not (given["paint"] or given["painter"]):
        given["seed"] = None
    with _judge_from(given) as judge, how_from(given) as how:
        evaluation = evaluate(
            *recordings, seed=seed, encoders=encoders, judge=judge, stages=progress_bar, **how, **given
        )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        _print(evaluation)


_seed_option = next(each for each in command.params if isinstance(each, click.Option) and each.name == "seed")
_seed_option.help = "For the sample, where taps land, and painted pictures.  [default: 0]"


def _encoders_from(given: dict[str, Any]) -> dict[str, ImageEncoder]:
    """Takes its options out of `given`. Naming one encoder turns on that one alone."""
    both, siglip, dino = given.pop("similarity"), given.pop("siglip"), given.pop("dino")
    names = {"SigLIP": siglip or (both and DEFAULT_SIGLIP), "DINOv2": dino or (both and DEFAULT_DINO)}
    return {measure: ImageEncoder(name) for measure, name in names.items() if name}


def _judge_from(given: dict[str, Any]) -> AbstractContextManager[Client | None]:
    """Takes its options out of `given`. The writer's server is never the judge unless it is named as that too."""
    endpoint, model = given.pop("judge"), given.pop("judge_model")
    if endpoint is None and model is None:
        return nullcontext()
    if not (endpoint or "").strip():
        raise click.UsageError("give the judge's server with --judge URL")
    shared = {name: given[name] for name in ("timeout", "concurrency") if given[name]}
    if given["no_model"] or not (given["endpoint"] or os.environ.get("TAPGRAPH_ENDPOINT")):
        given |= dict.fromkeys(shared)  # they are the judge's alone
    return Client(endpoint, model, **shared)


def _print(evaluation: Evaluation) -> None:
    for line in (evaluation.summary(), *evaluation.notes):
        click.echo(printable(line))
    for table in evaluation.tables():
        click.echo()
        columns = [table.title, *table.columns]
        print_rows([dict(zip(columns, [name, *map(cell_text, cells)], strict=True)) for name, cells in table.rows])
    click.echo()
    for part, name in evaluation.models.items():
        click.echo(printable(f"{part}: {name}"))
    click.echo(
        f"Wrote {evaluation.report}" if evaluation.report else "Give --out DIR to see the worst steps as pictures."
    )
