from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import map_options, order_option, with_graph
from tapgraph.generation.output_files import write_output
from tapgraph.query.map_files import MAP_FORMATS
from tapgraph.query.path_scripts import PATH_FORMATS


@click.command("export")
@click.option(
    "--format",
    required=True,
    type=click.Choice([*MAP_FORMATS, *PATH_FORMATS], case_sensitive=False),
    help="The last two hold one path.",
)
@click.option("--out", type=click.Path(dir_okay=False, allow_dash=True), default="-", help="By default, stdout.")
@click.option("--to", metavar="PAGE", help="For maestro and playwright: where the path ends.")
@click.option("--from", "start", metavar="PAGE", help="Where it begins.  [default: the start page]")
@order_option
@map_options
@with_graph
def command(graph: Graph, format: str, out: str, **which: Any) -> None:
    """Write the map for another tool, or a path as a Maestro flow or a Playwright script.

    \b
    Examples:
      tapgraph export --format graphml --out map.graphml
      tapgraph export --format playwright --to checkout --out checkout.py
    """
    text = graph.export(format, **which)
    if out == "-":
        click.echo(text, nl=False)
    else:
        write_output(Path(out), text.encode())
        click.echo(f"Wrote {out}.", err=True)
