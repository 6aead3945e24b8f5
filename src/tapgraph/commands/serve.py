import os
import webbrowser
from contextlib import suppress
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import with_graph
from tapgraph.commands.modelling import how_from, step_options


@click.command("serve")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="HOST",
    show_default=True,
    help="Any address but loopback needs TAPGRAPH_TOKEN.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, metavar="PORT", show_default=True, help="0 takes a free one."
)
@click.option("--open", "in_browser", is_flag=True, help="Open the explorer in your browser.")
@step_options
@with_graph
def command(graph: Graph, host: str, port: int, in_browser: bool, **given: Any) -> None:
    """Serve the explorer, and the graph over HTTP, until Ctrl+C. It sees what is ingested meanwhile.

    The options from --rank on say how next screens are made, as they do for `predict`.

    \b
    Example:
      tapgraph serve --open
    """
    from tapgraph.server.listening import Listener

    token = os.environ.get("TAPGRAPH_TOKEN", "").strip()
    is_empty = not graph.stats()["clusters"]  # a graph that cannot be reached ends the command here
    with how_from(given) as how:
        listener = Listener(graph, host, port, token, how)
        click.echo(f"Explorer  {listener.url}/\nHTTP API  {listener.url}/docs")
        if token:
            click.echo("Both ask for the token in TAPGRAPH_TOKEN.", err=True)
        if how["writer"]:
            click.echo("A model writes the next screens; --no-model leaves that to the rules.", err=True)
        if is_empty:
            click.echo(f"The graph at {graph.location} is empty; fill it with 'tapgraph ingest RECORDING'.", err=True)
        if in_browser:
            webbrowser.open(listener.url)
        with suppress(KeyboardInterrupt):
            listener.run()
