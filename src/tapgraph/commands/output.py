"""Results go to stdout, and progress to stderr. Text from recordings stays text in both."""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from tapgraph.commands.common import json_option, options
from tapgraph.progress import Progress
from tapgraph.query.plain_text import csv_text, flat
from tapgraph.query.plain_text import printable as printable

_SILENT_SECONDS = 15

table_options = options(json_option, click.option("--csv", "as_csv", is_flag=True, help="Print CSV."))


def print_json(value: Any, *, indent: int | None = 2) -> None:
    # ASCII escapes keep a reply on one line for any reader, whatever separators an app's text holds.
    click.echo(json.dumps(value, indent=indent, default=str))


def print_fields(fields: Mapping[str, object]) -> None:
    """One name and value a line. Empty values are left out."""
    width = max(map(len, fields))
    for name, value in fields.items():
        if value not in (None, ""):
            click.echo(f"{click.style(f'{name:{width}}', dim=True)}  {printable(value)}")


def print_rows(
    rows: Sequence[Mapping[str, Any]],
    *,
    as_json: bool = False,
    as_csv: bool = False,
    columns: Sequence[str] = (),
    empty: str = "",
) -> None:
    """A table shows only `columns`, if any are named, or says `empty`. JSON and CSV hold every field."""
    if as_json:
        print_json(list(rows))
    elif as_csv:
        click.echo(csv_text(rows, () if rows else columns), nl=False)
    elif rows:
        _print_table([{name: row[name] for name in columns} for row in rows] if columns else rows)
    elif empty:
        click.echo(printable(empty))


def print_heading(text: str, *, first: bool = False) -> None:
    click.secho(("" if first else "\n") + printable(text), bold=True)


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    numeric = [any(type(row[name]) in (int, float) for row in rows) for name in rows[0]]
    lines = [list(map(printable, rows[0])), *([printable(flat(value)) for value in row.values()] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    console = Console()
    # Rich lays out a row in 0.3 ms, so it is asked only where cells must fold. Off a terminal none does, for grep.
    if sum(widths) + 2 * len(widths) <= console.width or not (sys.stdout.isatty() or "COLUMNS" in os.environ):
        for number, line in enumerate(lines):
            gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
            cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
            text = "  ".join(cells).rstrip()
            click.echo(text if number else click.style(text, bold=True))
        return
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading, right in zip(lines[0], numeric, strict=True):
        table.add_column(Text(heading), justify="right" if right else "left", overflow="fold", no_wrap=right)
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))


@contextmanager
def busy(label: str) -> Iterator[None]:
    """For work that cannot tell how far it is: on a terminal, a spinner and the time so far."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    columns = progress.SpinnerColumn(), label, progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as spinner:
        spinner.add_task(label, total=None)
        yield


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Gives a function to call with how much is done, of how much. Off a terminal it prints a line now and then."""
    if not sys.stderr.isatty():
        fifths, printed_at = 0, time.monotonic()

        def print_line(done: float, total: int) -> None:
            nonlocal fifths, printed_at
            now = 5 * round(done) // max(total, 1)
            if now > fifths or time.monotonic() > printed_at + _SILENT_SECONDS:
                fifths, printed_at = now, time.monotonic()
                click.echo(f"{label}: {round(done):,} of {total:,}", err=True)

        yield print_line
        return
    from rich import progress
    from rich.console import Console

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
