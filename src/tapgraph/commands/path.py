import re
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.common import map_options, order_option, with_graph
from tapgraph.commands.output import print_fields, print_heading, print_json, print_rows, printable, table_options
from tapgraph.query.locate import Location
from tapgraph.query.paths import Path
from tapgraph.query.routes import actions
from tapgraph.query.verdicts import EXIT_CODES


@click.command("path")
@click.argument("pages", metavar="[FROM] TO", nargs=-1, required=True)
@click.option("--hierarchy", default="", metavar="FILE", help="The view hierarchy of the live screen.")
@click.option("-k", type=int, default=1, metavar="N", help="Give the N best paths.")
@order_option
@map_options
@table_options
@with_graph
def command(graph: Graph, pages: tuple[str, ...], hierarchy: str, as_json: bool, as_csv: bool, **which: Any) -> int:
    """Find the actions that lead to a page. Exits 3 if no path was recorded.

    FROM is a page, or the screenshot or hierarchy of a live screen, or by default the start page. From a live screen
    it also gives the next action, in that screen's pixels.

    \b
    Examples:
      tapgraph path settings
      tapgraph path cart checkout -k 3 --by reliable
      tapgraph path now.png settings --hierarchy now.xml
    """
    if len(pages) > 2:
        raise click.UsageError("give at most two pages; put a name that has spaces in quotes")
    start: Location | str | None = pages[0] if len(pages) == 2 else None
    request = Request(pages[0] if start else "", hierarchy, which["app"])
    if hierarchy or _names_a_file(request.screenshot):
        start = graph.locate(request.load_screen(graph))
    paths = graph.paths(pages[-1], start, **which)
    if as_json:
        print_json([path.to_dict() for path in paths])
    elif as_csv:
        print_rows([{"path": number} | row for number, path in enumerate(paths, 1) for row in _rows(path)], as_csv=True)
    else:
        for path in paths:
            _print_path(path, first=path is paths[0])
    if not paths:
        click.echo(printable(_why_none(start, pages[-1])), err=True)
    return 0 if paths else EXIT_CODES["unexplored"]


def _why_none(start: Location | str | None, to: str) -> str:
    if isinstance(start, Location) and start.cluster is None:
        return f"This screen is not in the graph: {start.why}."
    name = start.name if isinstance(start, Location) else start
    origin = repr(name) if name else "the start page"
    return f"No recorded path leads to {to!r} from {origin}; 'tapgraph reach --backwards' lists what leads there."


def _names_a_file(name: str) -> bool:
    return bool(re.search(r"\.(png|jpe?g|webp|bmp|xml|json|uix)$", name, re.IGNORECASE))


def _rows(path: Path) -> list[dict[str, Any]]:
    return [
        {
            "step": number,
            "do": step.move.how,
            "action": str(step.deed.action),
            "leads to": step.leads_to,
            "note": step.note,
        }
        for number, step in enumerate(path.steps, 1)
    ]


def _print_path(path: Path, *, first: bool) -> None:
    odds = f", odds {path.odds:.0%}" if path.odds < 1 else ""
    print_heading(f"{' > '.join(path.names)} ({actions(len(path.steps))}{odds})", first=first)
    rows = _rows(path)
    print_rows(rows, columns=[name for name in rows[0] if any(row[name] for row in rows)] if rows else ())
    if path.next:
        print_fields({"next": path.next.action, "why": path.next.why})
