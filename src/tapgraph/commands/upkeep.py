"""The commands that look after a graph."""

from collections.abc import Mapping
from typing import Any

import click
from msgspec.structs import asdict

from tapgraph.api import Graph
from tapgraph.commands.common import app_option, json_option, with_graph
from tapgraph.commands.output import busy, print_json, print_rows, printable, table_options
from tapgraph.graph.schema import ClusterNode


@click.command("rename")
@click.argument("page")
@click.argument("name")
@app_option
@json_option
@with_graph
def rename_command(graph: Graph, page: str, name: str, app: str, as_json: bool) -> None:
    """Give a page a name. Later ingests and re-clustering leave it alone.

    \b
    Example:
      tapgraph rename "main page 2" checkout
    """
    _print_page("Renamed", graph.rename(page, name, app=app), as_json)


@click.command("merge")
@click.argument("page")
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@app_option
@json_option
@with_graph
def merge_command(graph: Graph, page: str, others: tuple[str, ...], app: str, as_json: bool) -> None:
    """Make the other pages part of PAGE, which keeps its id and name. Their ids still lead to it.

    \b
    Example:
      tapgraph merge settings "settings 2"
    """
    _print_page("Merged", graph.merge(page, *others, app=app), as_json)


@click.command("split")
@click.argument("screens", metavar="SCREEN...", nargs=-1, required=True)
@click.option("--name", default="", metavar="NAME", help="The new page's name.  [default: from its screen]")
@json_option
@with_graph
def split_command(graph: Graph, screens: tuple[str, ...], name: str, as_json: bool) -> None:
    """Make some screens of a page a page of their own. Screens that are built exactly like them go too.

    \b
    Example:
      tapgraph split s2b91b0594a956051ea4 --name "empty basket"
    """
    _print_page("Split off", graph.split(*screens, name=name), as_json)


@click.command("recluster")
@click.option("--app", default="", metavar="NAME", help="Only this app.  [default: all]")
@json_option
@with_graph
def recluster_command(graph: Graph, app: str, as_json: bool) -> None:
    """Cluster all screens afresh. Renames, merges and splits stand, and pages keep their ids where they can.

    \b
    Example:
      tapgraph recluster --app com.example.shop
    """
    with busy("Clustering"):
        counts = graph.recluster(app=app)
    if as_json:
        print_json(counts)
    else:
        click.echo(
            "Pages: {pages:,} ({new:,} new, {merged:,} merged away). Screens moved: {moved_screens:,}.".format(**counts)
        )


@click.command("forget")
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--app", default="", metavar="NAME", help="Forget this app and all of its runs.")
@click.option("--ignore-missing-images", is_flag=True, help="On Neo4j, go on although screenshots are not found.")
@json_option
@with_graph
def forget_command(graph: Graph, runs: tuple[str, ...], app: str, ignore_missing_images: bool, as_json: bool) -> None:
    """Remove runs or an app, with their images and all that was derived from them. It cannot be undone.

    Screens that other runs use stay.

    \b
    Examples:
      tapgraph forget r3f09c2d1ab774
      tapgraph forget --app com.example.bank
    """
    with busy("Forgetting"):
        forgotten = dict(vars(graph.forget(*runs, app=app, ignore_missing_images=ignore_missing_images)))
    if as_json:
        print_json(forgotten)
        return
    kept_by = forgotten.pop("kept_by")
    _print_counts("Forgot", forgotten, as_json=False)
    if kept_by:
        fix = f"tapgraph forget {' '.join(kept_by)}"
        click.echo(printable(f"Runs of other apps still show screens of {app}. To remove those too: {fix}"))


@click.command("backup")
@click.argument("file")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@json_option
@with_graph
def backup_command(graph: Graph, file: str, overwrite: bool, as_json: bool) -> None:
    """Write the graph, with its names, decisions and images, to one file that either engine can restore.

    \b
    Example:
      tapgraph backup shop.tar
    """
    with busy("Backing up"):
        counts = graph.backup(file, overwrite=overwrite)
    _print_counts("Backed up", counts, as_json)


@click.command("restore")
@click.argument("file")
@json_option
@with_graph
def restore_command(graph: Graph, file: str, as_json: bool) -> None:
    """Fill an empty graph from a backup. All of it is stored, or none.

    \b
    Example:
      tapgraph restore shop.tar --graph bolt://localhost:7687
    """
    with busy("Restoring"):
        counts = graph.restore(file)
    _print_counts("Restored", counts, as_json)


@click.command("doctor")
@click.option("--endpoint", metavar="URL", help="A model server to try.  [default: $TAPGRAPH_ENDPOINT, or none]")
@click.option("--model", metavar="NAME", help="Its model, if it serves several.")
@click.option("--graph-only", is_flag=True, help="Leave out the browser, the fonts and the endpoint.")
@table_options
@with_graph
def doctor_command(graph: Graph, endpoint: str | None, model: str | None, graph_only: bool, **output: Any) -> int:
    """Check the set-up and the graph's integrity. Exits 1 if it finds a fault, each of which comes with its fix.

    \b
    Example:
      tapgraph doctor --endpoint localhost:8000
    """
    with busy("Checking"):
        findings = graph.doctor(setup=not graph_only, endpoint=endpoint, model=model)
    print_rows([finding._asdict() for finding in findings], **output)
    return int(any(finding.status == "fault" for finding in findings))


def _print_page(done: str, page: ClusterNode, as_json: bool) -> None:
    if as_json:
        print_json(asdict(page))
    else:
        click.echo(printable(f"{done}: page {page.id} is '{page.name}'."))


def _print_counts(done: str, counts: Mapping[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
        return
    plurals = (("pages" if name == "clusters" else name, count) for name, count in counts.items())
    *first, last = (f"{count:,} {name.removesuffix('s') if count == 1 else name}" for name, count in plurals)
    click.echo(f"{done} {', '.join(first)} and {last}.")
