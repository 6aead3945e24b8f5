from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.asking import action_options, answer_batch, batch_options, print_check, screen_options
from tapgraph.commands.common import build_option, keys_option, with_graph
from tapgraph.commands.output import print_json
from tapgraph.generation.output_files import write_output
from tapgraph.query.verdicts import Check, Keys


@click.command("check")
@screen_options
@action_options
@keys_option
@build_option
@click.option(
    "--out", type=Path, metavar="FILE|DIR", help="Draw the grid, each control's verdict and the action, as a PNG."
)
@batch_options
@with_graph
def command(
    graph: Graph, keys: Keys, build: str | None, out: Path | None, batch: str | None, as_json: bool, **given: Any
) -> int:
    """Say whether an action leads anywhere. SCREENSHOT may also be a page's name or a stored screen's id.

    Exits 0 for recorded or inferred, 1 for invalid, and 3 for unexplored.

    \b
    Example:
      tapgraph check a.png --hierarchy a.xml --action "click 540 1200"
    """

    def check(request: Request) -> Check:
        screen = request.load_screen(graph)
        return graph.check(screen, request.action_on(screen), app=request.app, keys=keys, build=build)

    if batch and out:
        raise click.UsageError("--out draws one check; leave out --batch")
    if batch:
        answer_batch(graph, batch, Request(**given), lambda _, request: check(request).to_dict())
        return 0
    answer = check(Request(**given))
    drawn = {}
    if out:
        file = out if out.suffix and not out.is_dir() else out / "check.png"
        if file.suffix.lower() != ".png":
            raise click.UsageError("--out is a .png file or a folder")
        if Request(**given).reads(file):
            raise click.UsageError(f"--out would replace the screenshot {file}; name another file")
        write_output(file, graph.draw_check(answer, keys=keys, build=build))
        drawn["picture"] = str(file)
    if as_json:
        print_json(answer.to_dict() | drawn)
    else:
        print_check(answer, **drawn)
    return answer.exit_code
