import json
import sys
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import with_graph
from tapgraph.commands.output import print_rows, table_options
from tapgraph.graph.guard import MAX_QUERY_CHARACTERS
from tapgraph.graph.user_query import DEFAULT_ROWS, DEFAULT_SECONDS


@click.command("cypher", context_settings={"show_default": True})
@click.argument("query")
@click.option(
    "--param", "-p", multiple=True, metavar="NAME=TEXT", help="Give $NAME a text, or with NAME:=JSON any value."
)
@click.option("--timeout", type=float, default=DEFAULT_SECONDS, metavar="SECONDS", help="Stop the query after this.")
@click.option("--limit", type=int, default=DEFAULT_ROWS, metavar="N", help="More rows than this are an error.")
@table_options
@with_graph
def command(graph: Graph, query: str, param: tuple[str, ...], timeout: float, limit: int, **output: Any) -> None:
    """Run a Cypher query, or with - the one on stdin. It cannot write, and cannot touch a file or a URL.

    \b
    Example:
      tapgraph cypher 'MATCH (c:Cluster) RETURN c.name AS page LIMIT $n' -p n:=5
    """
    if query == "-":
        query = sys.stdin.buffer.read(4 * MAX_QUERY_CHARACTERS + 4).decode("utf-8-sig", "replace")
    rows = graph.cypher(query, dict(map(_parameter, param)), timeout=timeout, limit=limit)
    print_rows(rows, empty="No rows.", **output)


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not equals:
        raise click.UsageError(f"write the parameter {name!r} as NAME=TEXT or NAME:=JSON")
    name = name.strip().removeprefix("$")
    try:
        return (name[:-1], json.loads(value)) if name.endswith(":") else (name, value)
    except ValueError, RecursionError:
        raise click.UsageError(
            f"the value of {name[:-1]!r} is not valid JSON; for text, use = in place of :="
        ) from None
