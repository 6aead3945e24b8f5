from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import click

from tapgraph.commands.common import json_option
from tapgraph.commands.output import print_fields, print_json, print_rows, progress_bar
from tapgraph.evaluation.image_sets import read_image_set
from tapgraph.evaluation.realism import DEFAULT_COVERED, DEFAULT_IMAGES, FEWEST_IMAGES, MOST_IMAGES, Realism, realism
from tapgraph.models.image_encoder import DEFAULT_DINO, ImageEncoder
from tapgraph.scratch import scratch_folder


@click.command("compare", context_settings={"show_default": True})
@click.argument("made", type=Path)
@click.argument("real", metavar="REAL...", type=Path, nargs=-1, required=True)
@click.option("--dino", default=DEFAULT_DINO, metavar="NAME|FOLDER", help="The DINOv2 encoder.")
@click.option(
    "--images",
    type=click.IntRange(FEWEST_IMAGES, MOST_IMAGES),
    default=DEFAULT_IMAGES,
    metavar="N",
    help="Of each set.",
)
@click.option(
    "--covered", type=click.IntRange(0), default=DEFAULT_COVERED, metavar="N", help="Of those, how many OCR reads."
)
@click.option("--seed", default=0, metavar="N", help="For the samples.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Processes for OCR.  [default: every core]")
@json_option
def command(made: Path, real: tuple[Path, ...], dino: str, as_json: bool, **settings: Any) -> None:
    """Say how like real screens a set of made ones is.

    Each set is a recording, a folder of trajectories or a folder of images. MADE is compared with the first REAL set.
    Further ones give the scale: how far real sets lie from each other.

    \b
    Example:
      tapgraph compare synth/ crawl_a/ crawl_b/ --dino facebook/dinov2-small
    """
    with scratch_folder() as scratch, progress_bar("Images") as progress:
        first, *others = (read_image_set(path, Path(mkdtemp(dir=scratch))) for path in (made, *real))
        found = realism(first, others, ImageEncoder(dino), progress=progress, **settings)
    if as_json:
        print_json(found.to_dict())
    else:
        _print(found)


def _print(found: Realism) -> None:
    mmd, real_mmd, ratio = found.distances
    no_ratio = "none: the real sets are too alike to give a scale" if real_mmd else "none: give a second real set"
    print_fields(
        {
            "MMD, made to real": mmd,
            "MMD, real to real": real_mmd,
            "ratio": f"{ratio}; at 1 it differs as much as real sets do" if ratio else no_ratio,
            "classifier AUC": f"{found.auc:.3f}; at 0.5 they cannot be told apart",
            "encoder": found.encoder,
        }
    )
    click.echo()
    print_rows([{name.replace("_", " "): _cell(v) for name, v in each._asdict().items()} for each in found.sets])


def _cell(value: object) -> object:
    return round(value, 2) if isinstance(value, float) else "-" if value is None else value
