from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import build_option, options, with_graph
from tapgraph.commands.dataset_options import dataset_options, print_contents
from tapgraph.commands.output import progress_bar
from tapgraph.commands.task_options import split_option
from tapgraph.training.dataset_folder import new_folder
from tapgraph.training.exports import DEFAULT_HOLD_OUT, export_rollouts, export_runs
from tapgraph.training.messages import IMAGE_STEPS
from tapgraph.training.recorded import graph_of
from tapgraph.training.writer_pairs import export_writer_pairs

_export_options = options(
    dataset_options,
    click.option(
        "--hold-out",
        type=click.FloatRange(0, 1, max_open=True),
        default=DEFAULT_HOLD_OUT,
        show_default=True,
        metavar="SHARE",
        help="What to keep from training, where no run names a held-out split.",
    ),
    split_option,
)
_image_steps_option = click.option(
    "--image-steps",
    type=click.IntRange(1),
    default=IMAGE_STEPS,
    metavar="N",
    show_default=True,
    help="Screenshots a row.",
)
_run_options = options(
    click.argument("recordings", metavar="[RECORDING]...", nargs=-1),
    click.option("--app", default="", metavar="NAME", help="Use only this app's runs."),
    build_option,
)


@click.group("dataset")
def command() -> None:
    """Write training data for TRL, ms-swift or LLaMA-Factory.

    \b
    Examples:
      tapgraph dataset rollouts rollouts/ --out data/synthetic
      tapgraph dataset runs episodes/ --format swift --out data/real
      tapgraph dataset writer --out data/writer
    """


@command.command("rollouts")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=Path)
@_export_options
@_image_steps_option
@click.option("--verified-only", is_flag=True, help="Leave out episodes that no goal state shows to be right.")
@with_graph
def rollouts(graph: Graph, folders: tuple[Path, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """A policy's rows, from the trajectories that passed the filter."""
    with progress_bar("Trajectories") as progress:
        contents = export_rollouts(graph, folders, out, progress=progress, **settings)
    print_contents(contents, as_json)


@command.command("runs")
@_run_options
@_export_options
@_image_steps_option
@with_graph
def runs(graph: Graph, recordings: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """A policy's rows, from recorded runs that have an instruction.

    With no RECORDING, it takes the graph's runs.
    """
    with _source(graph, recordings, out) as source, progress_bar("Runs") as progress:
        contents = export_runs(source, out, progress=progress, **settings)
    print_contents(contents, as_json)


@command.command("writer")
@_run_options
@_export_options
@with_graph
def writer(graph: Graph, recordings: tuple[str, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """The next-screen writer's rows, from recorded steps.

    With no RECORDING, it takes the graph's steps.
    """
    with _source(graph, recordings, out) as source, progress_bar("Steps") as progress:
        contents = export_writer_pairs(source, out, progress=progress, **settings)
    print_contents(contents, as_json)


@contextmanager
def _source(graph: Graph, recordings: tuple[str, ...], out: Path) -> Iterator[Graph]:
    if not recordings:
        yield graph
        return
    new_folder(out)  # before the slow part
    with progress_bar("Reading steps") as progress, graph_of(recordings, progress=progress) as temporary:
        yield temporary
