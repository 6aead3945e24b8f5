import re
from pathlib import Path
from typing import Any

import click

from tapgraph.commands.dataset_options import dataset_options, print_contents
from tapgraph.commands.output import progress_bar
from tapgraph.commands.task_options import seed_option
from tapgraph.training.mixing import mix


def _ratio(_: click.Context, __: click.Parameter, given: str | None) -> list[float] | None:
    try:
        return None if given is None else [float(word.strip().removesuffix("%")) for word in re.split("[:,/]", given)]
    except ValueError:
        raise click.BadParameter("give a number for each dataset, such as 7:3") from None


def _counts(_: click.Context, __: click.Parameter, given: str | None) -> list[int | None] | None:
    if given is None:
        return None
    try:
        return [None if word.strip() == "all" else int(word.replace(",", "")) for word in given.lower().split(":")]
    except ValueError:
        raise click.BadParameter("give a whole number or 'all' for each dataset, such as all:2000") from None


@click.command("mix")
@click.argument("folders", metavar="DATASET...", nargs=-1, required=True, type=Path)
@click.option("--ratio", callback=_ratio, metavar="A:B", help="Each dataset's part.  [default: all of each]")
@click.option("--total", type=click.IntRange(1), metavar="N", help="Rows.  [default: as many as the ratio allows]")
@click.option("--counts", callback=_counts, metavar="N:M", help="Rows of each dataset, or 'all'.")
@seed_option
@dataset_options
def command(folders: tuple[Path, ...], out: Path, as_json: bool, **settings: Any) -> None:
    """Blend datasets by ratio or by count. Given one, it copies it, in any format.

    \b
    Examples:
      tapgraph mix data/real data/synthetic --ratio 7:3 --out data/mixed
      tapgraph mix data/real data/synthetic --counts all:2000 --format swift --out data/mixed
    """
    with progress_bar("Rows") as progress:
        contents = mix(folders, out, progress=progress, **settings)
    print_contents(contents, as_json)
