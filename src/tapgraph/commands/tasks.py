from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import json_option, with_graph
from tapgraph.commands.output import print_fields, print_json, print_rows, progress_bar
from tapgraph.commands.task_options import counted, task_options
from tapgraph.models.client import Client
from tapgraph.training.rewording import reworded
from tapgraph.training.seeds import read_tasks, run_seeds, write_tasks
from tapgraph.training.task import Task
from tapgraph.training.tasks import USUAL_TASKS, action_shares, make_tasks, wanted_shares
from tapgraph.training.world import World


@click.command("tasks")
@click.option(
    "--count", type=click.IntRange(1), metavar="N", help=f"Tasks to make.  [default: {USUAL_TASKS}, or all seeds]"
)
@click.option("--out", type=Path, metavar="FILE", help="Write them as JSON Lines, for `rollout --tasks`.")
@click.option("--from-runs", is_flag=True, help="Take the instructions of ingested runs as seeds.")
@click.option(
    "--from-file", "seeds", type=Path, metavar="FILE", help="Take seeds from JSON Lines: screenshot, instruction, app."
)
@task_options
@click.option("--endpoint", metavar="URL", help="The server of a model that rewords the instructions.")
@click.option("--model", metavar="NAME", help="Its name there, if there are several.")
@json_option
@with_graph
def command(graph: Graph, count: int | None, out: Path | None, as_json: bool, **given: Any) -> None:
    """Make tasks from the graph: each has an instruction, a goal state and a shortest solution.

    \b
    Examples:
      tapgraph tasks --count 10
      tapgraph tasks --count 1000 --action-share type=0.2 --out tasks.jsonl
    """
    are_seeds = given["from_runs"] or given["seeds"]
    if are_seeds and (given["shares"] or (given["from_runs"] and given["seeds"])):
        raise click.UsageError("give only one of --from-runs, --from-file and --action-share")
    if out and given["seeds"] and out.resolve() == given["seeds"].resolve():
        raise click.UsageError("--out would replace the seeds; give another file")
    with World.open(graph, given["app"], given["build"], given["split"]) as world:
        if are_seeds:
            tasks = list(islice(read_tasks(world, given["seeds"]) if given["seeds"] else run_seeds(world), count))
        else:
            wanted = count or USUAL_TASKS
            tasks = _collected("Tasks", make_tasks(world, wanted, seed=given["seed"], shares=given["shares"]), wanted)
    if given["endpoint"] is not None or given["model"]:
        tasks = _reworded(tasks, given)
    if len(tasks) < (count or 0):
        click.echo(
            f"There are only {len(tasks):,} distinct tasks{'' if are_seeds else '; record more of the app'}.", err=True
        )
    if out:
        write_tasks(out, tasks)
    if as_json:
        print_json([task.model_dump(mode="json") for task in tasks])
    elif out:
        _print_summary(tasks, out, {} if are_seeds else wanted_shares(given["shares"]))
    else:
        print_rows([{"kind": t.kind, "steps": len(t.solution) or None, "instruction": t.instruction} for t in tasks])


def _collected(label: str, tasks: Iterable[Task], total: int) -> list[Task]:
    done: list[Task] = []
    with progress_bar(label) as progress:
        progress(0, total)
        for task in tasks:
            done.append(task)
            progress(len(done), total)
    return done


def _reworded(tasks: list[Task], given: dict[str, Any]) -> list[Task]:
    with Client(given["endpoint"], given["model"]) as client:
        new = _collected("Rewording", reworded(tasks, client, seed=given["seed"]), len(tasks))
    changed = sum(before.instruction != after.instruction for before, after in zip(tasks, new, strict=True))
    click.echo(f"The model reworded {changed:,} of {len(new):,} instructions.", err=True)
    return new


def _print_summary(tasks: list[Task], out: Path, wanted: dict[str, float]) -> None:
    lengths, shares = Counter(len(task.solution) for task in tasks if task.solution), action_shares(tasks)
    print_fields(
        {
            "tasks": f"{len(tasks):,}, in {out}",
            "kinds": counted(Counter(task.kind for task in tasks)),
            "steps": f"{min(lengths)} to {max(lengths)}" if lengths else "",
            "actions": ", ".join(f"{name} {shares[name]:.0%} (wanted {share:.0%})" for name, share in wanted.items()),
        }
    )
