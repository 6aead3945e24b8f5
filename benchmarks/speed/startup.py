"""How soon a command answers, and what it loads."""

import sys

import tapgraph
from speed import corpus
from speed.measure import Bench, command, run

_HEAVY = {"sklearn", "torch", "playwright"}


def measure(bench: Bench) -> None:
    bench.heading("start-up")
    floor, ours = (
        bench.median(run, [words] * 7) for words in ([sys.executable, "-c", "import click"], command("--help"))
    )
    bench.row("--help", ours, floor, 'python -c "import click"', most=3)
    with tapgraph.open(bench.scratch / "startup") as graph:
        graph.ingest(corpus.record(bench.scratch / "one app", corpus.app_of(1), bench.seed, 2))
        page = graph.pages()[1]["id"]
    for words in (["stats"], ["path", page]):
        python, *rest = command(*words, "--graph", graph.location)
        lines = run([python, "-X", "importtime", *rest]).stderr.splitlines()
        heavy = _HEAVY & {line.rpartition("|")[2].strip() for line in lines}
        bench.fact(
            f"{words[0]} loads", ", ".join(heavy) or "nothing heavy", not heavy, "no scikit-learn, torch or browser"
        )
