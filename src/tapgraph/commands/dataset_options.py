"""What `dataset` and `mix` share."""

from pathlib import Path

import click

from tapgraph.commands.common import json_option, options
from tapgraph.commands.output import print_fields, print_json
from tapgraph.commands.task_options import counted
from tapgraph.training.dataset_folder import Contents
from tapgraph.training.examples import FORMATS

dataset_options = options(
    click.option("--out", type=Path, required=True, metavar="DIR", help="A new or empty folder."),
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        default="trl",
        show_default=True,
        help="The trainer that will read it.",
    ),
    json_option,
)
_USES = {
    "trl": "tapgraph train, or TRL's SFTTrainer",
    "swift": "swift sft --dataset {0}/train.jsonl",
    "llamafactory": "dataset_dir: {0}, dataset: train, mask_history: true",
}


def print_contents(contents: Contents, as_json: bool) -> None:
    if as_json:
        print_json(vars(contents))
        return
    print_fields(
        {
            "rows": f"{contents.train:,} to train on and {contents.held_out:,} held out, in {contents.folder}",
            "sources": counted(contents.sources),
            "frames": counted(contents.frames),
            "left out": ", ".join(f"{count:,} for {reason}" for reason, count in contents.left_out.most_common()),
            "use with": _USES[contents.format].format(contents.folder),
        }
    )
