"""Options that commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


app_option = click.option("--app", default="", metavar="NAME", help="The app, if the graph has several.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
build_option = click.option("--build", metavar="NAME", help="Use only this build's steps.")
keys_option = click.option(
    "--keys",
    type=click.Choice(["control", "grid"], case_sensitive=False),
    default="control",
    help="Match steps by control (the default), or by grid cell alone, as AppDeltaWorld does.",
)
map_options = options(app_option, build_option)
order_option = click.option(
    "--by",
    type=click.Choice(["shortest", "reliable"], case_sensitive=False),
    default="shortest",
    help="Prefer the fewest actions (the default), or the best odds.",
)


def with_graph(command: Command) -> Command:
    """Adds --graph, and passes the open graph as the first argument."""

    @click.option(
        "--graph",
        "graph_location",
        metavar="FOLDER|URI",
        help="A folder, or a bolt:// or neo4j:// address.  [default: $TAPGRAPH_GRAPH or .tapgraph]",
    )
    @wraps(command)
    def opened(graph_location: str | None, **arguments: Any) -> Any:
        from tapgraph import api

        with api.open(graph_location or click.get_current_context().obj) as graph:
            return command(graph, **arguments)

    return opened
