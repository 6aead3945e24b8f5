from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import map_options, with_graph
from tapgraph.commands.output import print_heading, print_json, print_rows, table_options
from tapgraph.query.reports import REPORTS

_LEFT_OUT_OF_TABLES = ("id", "ids", "screen", "box", "actions")
_HELP = "\n".join(f"  {name:10} {(report.__doc__ or '').partition('.')[0]}." for name, report in REPORTS.items())


@click.command(
    "report",
    help=f"Report on the shape of an app's map. With no NAME, the top of each report.\n\n\b\n{_HELP}"
    "\n\n\b\nExample:\n  tapgraph report untried --csv",
)
@click.argument("name", required=False)
@map_options
@table_options
@with_graph
def command(graph: Graph, name: str | None, as_json: bool, as_csv: bool, **which: Any) -> None:
    if name:
        _print_report(graph.report(name, **which), as_json=as_json, as_csv=as_csv)
    elif as_csv:
        raise click.UsageError("a CSV file holds one report; name it")
    elif as_json:
        print_json({each: graph.report(each, **which) for each in REPORTS})
    else:
        for number, each in enumerate(REPORTS):
            rows = graph.report(each, **which)
            print_heading(each + (f" (the first 10 of {len(rows)})" if len(rows) > 10 else ""), first=not number)
            _print_report(rows[:10])


def _print_report(rows: list[dict[str, Any]], **output: Any) -> None:
    columns = [name for name in rows[0] if name not in _LEFT_OUT_OF_TABLES] if rows else []
    print_rows(rows, columns=columns, empty="None.", **output)
