from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.asking import answer_batch, batch_options, screen_options
from tapgraph.commands.common import with_graph
from tapgraph.commands.output import print_fields, print_json
from tapgraph.query.locate import Location
from tapgraph.query.verdicts import EXIT_CODES


@click.command("locate")
@screen_options
@batch_options
@with_graph
def command(graph: Graph, batch: str | None, as_json: bool, **given: Any) -> int:
    """Say which page a screen shows, and why. Exits 3 if the graph has not seen that page.

    \b
    Example:
      tapgraph locate a.png --hierarchy a.xml
    """

    def locate(request: Request) -> Location:
        return graph.locate(request.load_screen(graph), app=request.app)

    if batch:
        answer_batch(graph, batch, Request(**given), lambda _, request: locate(request).to_dict())
        return 0
    found = locate(Request(**given))
    if as_json:
        print_json(found.to_dict())
    else:
        print_fields({"page": found.name or "unknown", "cluster": found.cluster, "app": found.app, "why": found.why})
    return 0 if found.cluster else EXIT_CODES["unexplored"]
