from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.asking import screen_options
from tapgraph.commands.common import json_option, with_graph
from tapgraph.commands.modelling import endpoint_options, writer_from
from tapgraph.commands.output import print_json, printable
from tapgraph.generation.prediction import describe_elements


@click.command("compile")
@screen_options
@click.option("--out", type=Path, required=True, metavar="DIR", help="Where the files go.")
@click.option("--no-render", is_flag=True, help="Start no browser, and write no PNG.")
@endpoint_options
@json_option
@with_graph
def command(graph: Graph, out: Path, no_render: bool, as_json: bool, **given: Any) -> None:
    """Turn a screen into level1.html (its structure), level2.html (all of it) and screen.png. It needs no graph.

    With --endpoint, a model writes the page from the screenshot, and caption.json says what it shows.

    \b
    Example:
      tapgraph compile a.png --hierarchy a.xml --out page/
    """
    with writer_from(given) as writer:
        compiled = graph.compile(Request(**given).load_screen(graph), writer=writer)
    files = list(map(str, compiled.save(out, render=not no_render)))
    if as_json:
        print_json({"files": files, "elements": describe_elements(compiled.screen)})
    else:
        click.echo("\n".join(map(printable, files)))
