from typing import TYPE_CHECKING, Any

import click

from tapgraph.api import Graph
from tapgraph.commands.common import json_option, with_graph
from tapgraph.commands.modelling import endpoint_options, tokens_text, writer_from
from tapgraph.commands.output import print_json, printable, progress_bar
from tapgraph.errors import ReplyError
from tapgraph.ingest.readers import FORMATS
from tapgraph.ingest.report import IngestReport

if TYPE_CHECKING:
    from tapgraph.generation.captions import CaptionReport


@click.command("ingest")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--app", default="", metavar="NAME", help="The app under test, and that of screens that name none.")
@click.option("--build", default="", metavar="NAME", help="The build that these runs are of.")
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), help="By default it is found.")
@click.option("--strict", is_flag=True, help="Store nothing if anything would be skipped.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes that read screens.  [default: every core]"
)
@click.option("--ray", metavar="ADDRESS", help="Read screens on this Ray cluster.")
@endpoint_options
@json_option
@with_graph
def command(graph: Graph, paths: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Add recordings to the graph. Each PATH is a recording, a folder of them, or a zip.

    Only what is new is added, so it is safe to run again. With --endpoint, a model then captions each screenshot
    that has no caption yet: it writes its state text and its HTML.

    \b
    Example:
      tapgraph ingest droidbot_output/ --build 42
    """
    with writer_from(settings) as writer:
        with progress_bar("Reading steps") as progress:
            report = graph.ingest(*paths, progress=progress, **settings)
        if not as_json:
            _print_report(report)
        captions = None
        if writer:
            reading = {name: settings[name] for name in ("app", "format", "workers")}
            with progress_bar("Captioning screens") as progress:
                captions = graph.caption(*paths, writer=writer, progress=progress, **reading)
    if as_json:
        print_json(report.to_dict() | ({"captions": captions.to_dict()} if captions else {}))
    elif captions:
        _print_captions(captions)
    if captions and captions.failures:
        screen, why = next(iter(captions.failures.items()))
        failed = _counted(len(captions.failures), "caption")
        raise ReplyError(f"{failed} failed, such as that of {screen} ({why}); run it again to try only those")


def _print_captions(report: CaptionReport) -> None:
    click.echo(f"Captioned {_counted(report.written, 'screen')} (tokens: {tokens_text(report.usage)}).")
    for count, why in ((report.known, "Captioned already"), (report.without_screenshot, "Without a screenshot")):
        if count:
            click.echo(f"{why}: {_counted(count, 'screen')}.")


def _print_report(report: IngestReport) -> None:
    waits = f" ({report.waits:,} of them marked waits)" if report.waits else ""
    counts = (_counted(report.runs, "run"), _counted(report.steps, "step") + waits, _counted(report.screens, "screen"))
    if report.steps or report.screens:
        click.echo(f"Stored {', '.join(counts)} and {_counted(report.clusters, 'new page')}.")
    else:
        click.echo("Nothing new to store.")
    if report.known_steps:
        click.echo(f"Already in the graph: {_counted(report.known_steps, 'step')}.")
    if report.updated_runs or report.updated_steps:
        click.echo(f"Updated {_counted(report.updated_runs, 'run')} and {_counted(report.updated_steps, 'step')}.")
    for reason, count in report.skipped.items():
        first = next(skip for skip in report.skips if skip.reason == reason)
        click.echo(printable(f"Skipped {count:,}: {reason} ({'such as ' if count > 1 else ''}{first.file})"))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
