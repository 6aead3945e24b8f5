"""The commands that list what the graph holds. They load little, so that each starts quickly."""

from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.asking import screen_options
from tapgraph.commands.common import app_option, build_option, json_option, keys_option, map_options, with_graph
from tapgraph.commands.output import print_fields, print_heading, print_json, print_rows, printable, table_options
from tapgraph.query.verdicts import Keys

_SCREENS_PRINTED = 3
_CONTROLS_PRINTED = 40


def _require_graph(graph: Graph) -> None:
    with graph.store.reading() as view:
        view.require_graph()


@click.command("stats")
@table_options
@with_graph
def stats_command(graph: Graph, as_json: bool, as_csv: bool) -> None:
    """Count the graph's apps, runs, screens, clusters, steps and transitions.

    \b
    Example:
      tapgraph stats --json
    """
    _require_graph(graph)
    if as_json:
        print_json(graph.stats())
    else:
        print_rows([graph.stats()], as_csv=as_csv)


@click.command("apps")
@table_options
@with_graph
def apps_command(graph: Graph, **output: Any) -> None:
    """List the apps. One with no runs is an app that runs only strayed into.

    \b
    Example:
      tapgraph apps --csv
    """
    _require_graph(graph)
    print_rows(graph.apps(), empty="The graph is empty; fill it with 'tapgraph ingest RECORDING'.", **output)


@click.command("runs")
@click.option("--app", default="", metavar="NAME", help="Only this app's runs.")
@build_option
@table_options
@with_graph
def runs_command(graph: Graph, app: str, build: str | None, **output: Any) -> None:
    """List the runs, the oldest first.

    \b
    Example:
      tapgraph runs --build 42
    """
    _require_graph(graph)
    rows = graph.runs(app=app, build=build)
    columns = ("id", "app", "build", "source", "origin", "steps", "instruction")
    print_rows(rows, columns=[name for name in columns if any(row[name] for row in rows)], empty="No runs.", **output)


@click.command("pages")
@map_options
@table_options
@with_graph
def pages_command(graph: Graph, as_json: bool, as_csv: bool, **which: Any) -> None:
    """List an app's pages: the start page first, then by depth. Each other app is one exit.

    The ways in and out leave out Back, Cancel and the like, whose target depends on how one came.

    \b
    Example:
      tapgraph pages --app com.example.shop
    """
    rows = graph.pages(**which)
    if as_json or as_csv:
        print_rows(rows, as_json=as_json, as_csv=as_csv)
        return
    print_heading(f"{rows[0]['app']} starts on {rows[0]['name']!r}", first=True)
    rows = [row | {"page": row["name"], "screens": row["screens"] or None} for row in rows]
    print_rows(rows, columns=("page", "depth", "category", "screens", "ways_in", "ways_out"))
    if any(row["depth"] is None for row in rows):
        click.echo("No depth: no recorded route from the start page, which 'tapgraph start' can set.")


@click.command("start")
@click.argument("page", required=False)
@app_option
@json_option
@with_graph
def start_command(graph: Graph, page: str | None, app: str, as_json: bool) -> None:
    """Show the page that paths and reports start from, or make PAGE that page.

    \b
    Example:
      tapgraph start "home tab"
    """
    found = graph.map(app=graph.set_start(page, app=app).app if page else app)
    if as_json:
        print_json(found.pages[found.start].to_dict())
    else:
        click.echo(printable(f"{found.app} starts on {found.name(found.start)!r}"))


@click.command("page")
@click.argument("name", metavar="PAGE")
@map_options
@json_option
@with_graph
def page_command(graph: Graph, name: str, as_json: bool, **which: Any) -> None:
    """Show a page: its screens, its controls, its ways in and out, and the steps behind each.

    \b
    Example:
      tapgraph page settings
    """
    page = graph.page(name, **which)
    if as_json:
        print_json(page)
        return
    screens, controls = page["screens"], sorted(page["controls"], key=lambda control: not control["tries"])
    print_fields(
        {"page": page["name"] + " (the start page)" * page["start"]}
        | {field: page[field] for field in ("id", "app", "category", "depth")}
        | {"screens": " ".join(screens[:_SCREENS_PRINTED]) + _rest(screens, _SCREENS_PRINTED)}
    )
    for heading, ways, column, field in (
        ("Ways in", "ways_in", "from", "page"),
        ("Ways out", "ways_out", "to", "leads_to"),
    ):
        print_heading(heading)
        print_rows([{column: way[field]} | _evidence(way) for way in page[ways]], empty="None was recorded.")
    print_heading("Controls")
    print_rows(controls[:_CONTROLS_PRINTED], columns=("label", "role", "tries", "leads_to"), empty="None.")
    if more := _rest(controls, _CONTROLS_PRINTED):
        click.echo(f"{more.strip()}; --json lists all")


def _evidence(way: dict[str, Any]) -> dict[str, str]:
    how = way["how"] + (", then wait" if way["waits"] else "") + (" (back)" if way["kind"] == "back" else "")
    return {"action": how, "seen": f"{way['count']} of {way['tries']}", "latest step": way["steps"][0]}


def _rest(items: list[Any], shown: int) -> str:
    return f" and {len(items) - shown} more" if len(items) > shown else ""


@click.command("targets")
@screen_options
@keys_option
@build_option
@table_options
@with_graph
def targets_command(graph: Graph, keys: Keys, build: str | None, as_json: bool, as_csv: bool, **given: Any) -> None:
    """List every control of a screen, with its box and its verdict. SCREENSHOT may also be a page's name.

    \b
    Example:
      tapgraph targets a.png --hierarchy a.xml
    """
    request = Request(**given)
    rows = graph.targets(request.load_screen(graph), app=request.app, keys=keys, build=build)
    if not as_json:
        rows = [row | {"targets": [target["name"] for target in row["targets"]]} for row in rows]
    columns = ("label", "box", "verdict", "targets")
    print_rows(rows, columns=columns, empty="The screen has no controls.", as_json=as_json, as_csv=as_csv)


@click.command("reach")
@click.argument("page")
@click.option("--within", type=int, metavar="N", help="At most N actions away.")
@click.option("--backwards", is_flag=True, help="List the pages that lead to PAGE instead.")
@map_options
@table_options
@with_graph
def reach_command(graph: Graph, page: str, as_json: bool, as_csv: bool, **which: Any) -> None:
    """List the pages that one can reach from a page, the nearest first.

    \b
    Examples:
      tapgraph reach settings --within 2
      tapgraph reach checkout --backwards
    """
    rows = graph.reachable(page, **which)
    print_rows(rows, columns=("page", "actions"), empty="None was recorded.", as_json=as_json, as_csv=as_csv)


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option("--meaning", is_flag=True, help="Match by meaning, in any language. It needs the extra `semantic`.")
@click.option("--limit", type=int, default=10, show_default=True, metavar="N", help="At most N pages.")
@click.option("--app", default="", metavar="NAME", help="Only this app's pages.")
@table_options
@with_graph
def search_command(graph: Graph, words: tuple[str, ...], meaning: bool, limit: int, app: str, **output: Any) -> None:
    """Find pages by the text that they show, or by its meaning.

    \b
    Examples:
      tapgraph search dark theme
      tapgraph search --meaning "where do I change the language"
    """
    rows = graph.search(" ".join(words), meaning=meaning, limit=limit, app=app)
    columns = ["page", "score", "match", *["app"] * (len({row["app"] for row in rows}) > 1)]
    print_rows(rows, columns=columns, empty="No page shows these words; try --meaning.", **output)
