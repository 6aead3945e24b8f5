"""What the trainers' commands share."""

from collections import Counter

import click

from tapgraph.commands.common import build_option, options


def _shares(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    shares = {}
    for name, _equals, number in (each.partition("=") for each in given):
        try:
            shares[name.strip().lower()] = float(number.strip().removesuffix("%")) / (100 if "%" in number else 1)
        except ValueError:
            raise click.BadParameter("give ACTION=SHARE, such as type=0.2") from None
    return shares


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.most_common())


seed_option = click.option(
    "--seed", default=0, metavar="N", show_default=True, help="The same one gives the same results."
)
split_option = click.option(
    "--split",
    type=click.Choice(["train", "all"], case_sensitive=False),
    default="train",
    show_default=True,
    help="With 'all', held-out runs are used for training too.",
)
task_options = options(
    seed_option,
    click.option(
        "--action-share",
        "shares",
        multiple=True,
        metavar="ACTION=SHARE",
        callback=_shares,
        help="The wanted share of type, swipe, wait or stop among the solutions' actions.",
    ),
    click.option("--app", default="", metavar="NAME", help="The app, if the graph has several."),
    build_option,
    split_option,
)
