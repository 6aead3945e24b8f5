"""What `locate`, `check`, `predict` and `compile` share: a screen from the arguments, or a batch of requests."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from tapgraph.api import Graph
from tapgraph.api.requests import Request
from tapgraph.commands.common import app_option, json_option, options
from tapgraph.commands.output import print_fields, print_json
from tapgraph.errors import InputError
from tapgraph.files import read_text
from tapgraph.query.verdicts import Check
from tapgraph.screen.coordinates import UNITS

screen_options = options(
    click.argument("screenshot", required=False, default=""),
    click.option("--hierarchy", default="", metavar="FILE", help="uiautomator XML, or a DroidBot or Rico state file."),
    app_option,
)
batch_options = options(
    click.option("--batch", metavar="FILE", help="Read a JSON request a line (- for stdin), and print a reply a line."),
    json_option,
)
action_options = options(
    click.option("--action", metavar="TEXT", help="Such as 'click 540 1200', 'type hello' or 'key back'."),
    click.option("--coordinates", type=click.Choice(UNITS), default="pixels", help="The action's units."),
)
_MAX_BATCH_BYTES = 2**30


def answer_batch(
    graph: Graph,
    file: str,
    defaults: Request,
    answer: Callable[[int, Request], dict[str, Any]],
    failed: Callable[[int], None] = lambda _: None,
    together: Callable[..., Iterator[dict[str, Any]]] = map,
) -> None:
    """A bad line gets an error and the rest go on. A graph or a browser that fails ends the batch.

    `together` is a `map` that works on several lines at once.
    """
    if defaults.screenshot or defaults.hierarchy:
        raise click.UsageError("give a screen or --batch, not both")
    with graph.store.reading() as view:
        view.require_content()
    reply = partial(_reply_to, replace(defaults, folder=Path(file).parent), answer, failed)
    # A program that writes to our stdin may wait for each reply, so only a file is read ahead.
    for each in (map if file == "-" else together)(reply, enumerate(_lines(file), 1)):
        print_json(each, indent=None)


def _reply_to(
    defaults: Request,
    answer: Callable[[int, Request], dict[str, Any]],
    failed: Callable[[int], None],
    numbered: tuple[int, str],
) -> dict[str, Any]:
    """The reply to one line of a batch, given with its number."""
    number, line = numbered
    try:
        return answer(number, Request.from_json(line, defaults))
    except InputError as error:
        failed(number)
        return {"error": str(error)}


def _lines(file: str) -> Iterator[str]:
    if file == "-":
        lines: Iterator[str] = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
    else:
        lines = iter(read_text(file, _MAX_BATCH_BYTES).split("\n"))
    return (line for line in lines if line.strip())


def print_check(check: Check, **more: object) -> None:
    targets = (f"{target.name} ({target.count} seen, confidence {target.confidence:.2f})" for target in check.targets)
    print_fields(
        {
            "verdict": check.verdict,
            "reason": check.reason,
            "page": check.location.name or "unknown",
            "control": check.control and f"{check.control.label} ({check.control.element.role})",
            "leads to": "; ".join(targets),
            "evidence": " ".join(check.steps),
        }
        | more
    )
