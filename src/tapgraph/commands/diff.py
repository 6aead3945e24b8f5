import click

from tapgraph.api import Graph
from tapgraph.commands.common import app_option, with_graph
from tapgraph.commands.output import print_heading, print_json, print_rows, table_options
from tapgraph.query.diff import Change

_UNSURE = ("not visited", "first visited")


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@app_option
@click.option("--all", "everything", is_flag=True, help="Also list the transitions that only one build's runs tried.")
@table_options
@with_graph
def command(
    graph: Graph, old: str | None, new: str | None, app: str, everything: bool, as_json: bool, as_csv: bool
) -> None:
    """Compare two builds, by default the two newest. It tells what is gone from what was only not visited.

    \b
    Example:
      tapgraph diff 41 42
    """
    found = graph.diff(old, new, app=app)
    if as_json:
        print_json(found.to_dict())
        return
    if as_csv:
        print_rows([change.to_dict() for change in found.changes], columns=list(Change.__annotations__), as_csv=True)
        return
    print_heading(f"{found.app}, from build {found.old!r} to {found.new!r}", first=True)
    shown = [c for c in found.changes if everything or c.kind != "transition" or c.status not in _UNSURE]
    rows = [{"status": c.status, "what": c.subject, "detail": c.detail} for c in shown]
    print_rows(rows, columns=["status", "what", *["detail"] * any(c.detail for c in shown)])
    if hidden := len(found.changes) - len(shown):
        click.echo(f"Transitions that only one build's runs tried: {hidden}; --all lists them.")
    click.echo(f"Gone, lost or retargeted: {len(found.losses)}." if found.losses else "Nothing is lost.")
