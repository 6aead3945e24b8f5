"""The half of `evaluate` that scores a policy."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tapgraph import api
from tapgraph.commands.common import options
from tapgraph.commands.output import print_json, print_rows, printable, progress_bar
from tapgraph.evaluation.policy import PolicyScores, score_in_environment, score_on_recordings
from tapgraph.training.episode import DEFAULT_MAX_STEPS
from tapgraph.training.local_model import LocalModel, LocalPolicy
from tapgraph.training.policies import ModelPolicy, Policy, find_policy
from tapgraph.training.recorded import graph_of
from tapgraph.training.seeds import read_tasks
from tapgraph.training.tasks import USUAL_TASKS, make_tasks
from tapgraph.training.world import World

policy_options = options(
    click.option(
        "--policy", metavar="NAME", help="Score a policy: model, planner, random, MODULE:FUNCTION or a model's folder."
    ),
    click.option("--image-steps", type=click.IntRange(1), metavar="N", help="Screenshots in its prompt."),
    click.option("--graph", metavar="FOLDER|URI", help="Its environment, if no recording is given."),
    click.option("--tasks", type=Path, metavar="FILE", help="Its tasks there.  [default: made from the graph]"),
    click.option(
        "--max-steps", type=click.IntRange(1), metavar="N", help=f"An episode's.  [default: {DEFAULT_MAX_STEPS}]"
    ),
)
_APART = 10**6  # so that the default seed does not draw the very list that `rollout` and `train` do
_IN_THE_LOOP = {"graph", "tasks", "max_steps"}
_OF_A_SERVER = {"endpoint", "model", "max_tokens", "timeout", "concurrency", "image_steps"}
_OF_A_FOLDER = {"max_tokens", "image_steps"}
_OF_RECORDINGS = {"format", "workers"}
_ALWAYS = {"recordings", "policy", "sample", "seed", "app", "as_json"}


def without_policy_options(given: dict[str, Any]) -> dict[str, Any]:
    """For the other half."""
    ours = {"policy", "image_steps", *_IN_THE_LOOP}
    for name in sorted(ours & _typed()):
        raise click.UsageError(f"--{name.replace('_', '-')} needs --policy")
    return {name: value for name, value in given.items() if name not in ours}


def score_policy(recordings: tuple[str, ...], seed: int, as_json: bool, given: dict[str, Any]) -> None:
    name = given["policy"]
    is_served, is_folder = name.lower() == "model", bool(name) and any(Path(name).glob("*config.json"))
    of_model = _OF_A_SERVER if is_served else _OF_A_FOLDER if is_folder else set()
    for unused in sorted(_typed() - _ALWAYS - of_model - (_OF_RECORDINGS if recordings else _IN_THE_LOOP)):
        where = "on recordings" if recordings else "in the environment"
        raise click.UsageError(f"--{unused.replace('_', '-')} does nothing for --policy {name} {where}")
    settings = {setting: given[setting] for setting in of_model if given[setting] is not None}
    policy: Policy
    if is_folder and not is_served:
        policy = LocalPolicy(LocalModel(name), **settings)
    else:
        policy = ModelPolicy(temperature=0, **settings) if is_served else find_policy(name)
    with ExitStack() as stack:
        if recordings:
            with progress_bar("Reading steps") as progress:
                reading = {setting: given[setting] for setting in ("app", *_OF_RECORDINGS)}
                graph = stack.enter_context(graph_of(recordings, progress=progress, **reading))
            progress = stack.enter_context(progress_bar("Runs"))
            scores = score_on_recordings(graph, policy, sample=given["sample"], seed=seed, progress=progress)
        else:
            graph = stack.enter_context(api.open(given["graph"] or click.get_current_context().obj))
            scores = _in_environment(
                stack.enter_context(World.open(graph, given["app"], split="all")), policy, seed, given
            )
    if as_json:
        print_json(scores.to_dict())
    else:
        _print(scores)


def _in_environment(world: World, policy: Policy, seed: int, given: dict[str, Any]) -> PolicyScores:
    file, count = given["tasks"], given["sample"]
    tasks = read_tasks(world, file)[:count] if file else make_tasks(world, count or USUAL_TASKS, seed=seed + _APART)
    with progress_bar("Episodes") as progress:
        limit = given["max_steps"] or DEFAULT_MAX_STEPS
        return score_in_environment(world, tasks, policy, seed=seed, max_steps=limit, progress=progress)


def _typed() -> set[str]:
    context = click.get_current_context()
    return {name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE}


def _print(scores: PolicyScores) -> None:
    click.echo(printable(f"The policy {scores.policy}, on {scores.on}.") + "\n")
    labels = [name.replace("_", " ").replace("ams", "AMS") for name in scores.figures]
    print_rows([{"measure": label, "value": str(f)} for label, f in zip(labels, scores.figures.values(), strict=True)])
    click.echo()
    print_rows([{"kind": kind, labels[0]: str(figure)} for kind, figure in scores.by_kind.items()])
    click.echo("\n" + click.wrap_text(scores.rule, 100))
