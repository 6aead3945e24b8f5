import shlex
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from itertools import count
from typing import Any

import click

from tapgraph.actions import Action
from tapgraph.api import Graph
from tapgraph.commands.common import json_option, with_graph
from tapgraph.commands.output import print_heading, print_json, print_rows, printable, progress_bar
from tapgraph.errors import InputError
from tapgraph.ingest.recorders.android import AndroidDevice
from tapgraph.ingest.recorders.control_guard import SkippedControl, SkipReason
from tapgraph.ingest.recorders.device import Device
from tapgraph.ingest.recorders.explorer import DEFAULT_STEPS, explore
from tapgraph.ingest.recorders.planner import Known
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.query.names import require_app
from tapgraph.screen.screen import Screen

_REASONS: dict[SkipReason, str] = {
    "request": "sends ",
    "destructive": "reads as destructive",
    "toggle": "may change a setting",
    "unnamed": "has no name",
    "filled": "already holds text",
}


@click.command("record", context_settings={"show_default": True, "allow_extra_args": True})
@click.argument("url", required=False)
@click.option("--device", "serial", metavar="SERIAL", help="An Android phone or emulator, from `adb devices`.")
@click.option("--app", default="", metavar="NAME", help="The Android package, or a name for the web app.")
@click.option("--out", default="recording", metavar="DIR", help="Runs are added to it.")
@click.option("--steps", type=click.IntRange(1), default=DEFAULT_STEPS, metavar="N", help="The most to take.")
@click.option("--seed", default=0, metavar="N", help="Another seed takes another walk.")
@click.option("--fill", multiple=True, metavar="FIELD=TEXT", help="What to type in fields whose label has this word.")
@click.option("--allow", multiple=True, metavar="LABEL", help="Let the control with this label or id change data.")
@click.option("--allow-destructive", is_flag=True, help="Let every control change data, such as Delete, Pay and Send.")
@click.option("--replay", is_flag=True, help="Make only the graph's recorded actions again, as on a new build.")
@json_option
@with_graph
def command(
    graph: Graph, url: str | None, serial: str | None, app: str, out: str, fill: list[str], as_json: bool, **walk: Any
) -> None:
    """Explore the web app at URL, or an app on an Android device, and write a recording.

    With --graph, controls that the graph has never seen used go first. Controls that may change data are skipped,
    and listed at the end.

    \b
    Examples:
      tapgraph record http://localhost:3000 --out recording/
      tapgraph record http://localhost:3000 --fill email=qa@example.com --fill password=demo --allow "Add to cart"
      tapgraph record --device emulator-5554 --app com.example.shop
    """
    context = click.get_current_context()
    if context.args:  # click's own message would print them, and one may be part of an unquoted password
        raise click.UsageError("got more than one URL; quote each option value that contains a space")
    guided = walk["replay"] or context.params["graph_location"] or context.obj
    texts, done = _texts(fill), count(1)
    with _device(url, serial, app) as device, progress_bar("Recording steps") as progress:
        known = _known_to(graph, device.app) if guided else None
        result = explore(
            device, out, texts=texts, known=known, on_step=lambda: progress(next(done), walk["steps"]), **walk
        )
    for label in result.unmatched_allow:
        click.echo(printable(f"Warning: --allow {shlex.quote(label)} matched no control."), err=True)
    if as_json:
        print_json(asdict(result))
        return
    click.echo(printable(f"Recorded {result.app} in {out} (steps: {result.steps:,}, pages: {result.pages:,})."))
    if not result.finished:
        click.echo("The steps ran out first; raise --steps to go further.")
    if result.skipped_controls:
        print_heading("Skipped controls, which stay unexplored")
        print_rows([_describe_skipped(control) for control in result.skipped_controls])


def _describe_skipped(control: SkippedControl) -> dict[str, str]:
    label = control.label
    option = ["--fill", f"{label}=TEXT"] if control.reason == "filled" else ["--allow", label]
    return {"control": label, "reason": _REASONS[control.reason] + control.request, "to allow it": shlex.join(option)}


def _device(url: str | None, serial: str | None, app: str) -> AbstractContextManager[Device]:
    if url and not serial:
        return WebDevice(url, app=app)
    if serial and app and not url:
        return nullcontext(AndroidDevice(serial, app))
    raise click.UsageError("give either a web app's URL, or --device SERIAL with --app PACKAGE")


def _texts(fill: list[str]) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in fill]
    if not all(field.strip() and equals for field, equals, _ in pairs):
        raise InputError("--fill takes FIELD=TEXT, such as email=test@example.com")
    return {field.strip(): text for field, _, text in pairs}


def _known_to(graph: Graph, app: str) -> Known:
    with graph.store.reading() as view:  # before anything is written
        view.require_content()
        require_app(view, app)

    def known(screen: Screen, action: Action) -> bool:
        check = graph.check(screen, action, app=app)
        return check.verdict == "recorded" or (check.verdict == "invalid" and bool(check.steps))

    return known
