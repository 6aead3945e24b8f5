"""The features besides a step, each as Python, the command line and HTTP ask for it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import tapgraph
from speed import corpus
from speed.measure import Bench, command, run

BUILD, NEXT_BUILD = "base", "next"
_CYPHER = "MATCH (c:Cluster)-[t:TRANSITION]->(:Cluster) RETURN c.app AS app, sum(t.count) AS steps ORDER BY app"


class Feature(NamedTuple):
    python: Callable[[tapgraph.Graph], object] | None
    words: tuple[object, ...]
    http: tuple[str, str, dict] | None = None  # the method, the path, and the query or the body


def _destination(location: str) -> tuple[str, str]:
    """A page of the large app that both graphs have, two taps from the start, and a word of it."""
    word = corpus.pages_of(corpus.LARGE_APP)[4].name
    with tapgraph.open(location) as graph:
        return graph.locate(word, app=corpus.LARGE_APP).cluster, word


def reading(bench: Bench, location: str) -> dict[str, Feature]:
    app, (page, word) = corpus.LARGE_APP, _destination(location)
    of_app, given = ("--app", app), {"app": app}
    rules, flow = bench.scratch / "rules.yaml", bench.scratch / "recordings" / "tenth" / "00000"
    rules.write_text(f"app: {app}\nrules:\n  - reach: {page}\n")
    builds = {"old": BUILD, "new": NEXT_BUILD}

    def report(name: str) -> Feature:
        return Feature(lambda g: g.report(name, app=app), ("report", name, *of_app), ("GET", f"reports/{name}", given))

    return {
        "stats": Feature(lambda g: g.stats(), ("stats",), ("GET", "stats", {})),
        "runs": Feature(lambda g: g.runs(), ("runs",), ("GET", "runs", {})),
        "pages": Feature(lambda g: g.pages(app=app), ("pages", *of_app), ("GET", "pages", given)),
        "page": Feature(lambda g: g.page(page), ("page", page), ("GET", "page", {"page": page})),
        "targets": Feature(lambda g: g.targets(page), ("targets", page), ("POST", "targets", {"screen": page})),
        "path": Feature(lambda g: g.path(page), ("path", page), ("POST", "paths", {"to": page})),
        "reach": Feature(lambda g: g.reachable(page), ("reach", page)),
        "report depth": report("depth"),
        "report coverage": report("coverage"),
        "search": Feature(
            lambda g: g.search(word, app=app), ("search", word, *of_app), ("GET", "search", given | {"query": word})
        ),
        "diff": Feature(
            lambda g: g.diff(**builds, app=app), ("diff", *builds.values(), *of_app), ("GET", "diff", given | builds)
        ),
        "cypher": Feature(lambda g: g.cypher(_CYPHER), ("cypher", _CYPHER), ("POST", "cypher", {"query": _CYPHER})),
        "export": Feature(lambda g: g.export("graphml", app=app), ("export", "--format", "graphml", *of_app)),
        "assert": Feature(lambda g: g.assert_rules(rules, build=BUILD), ("assert", rules, "--build", BUILD)),
        "validate": Feature(lambda g: g.validate(flow, build=BUILD), ("validate", flow, "--build", BUILD)),
        "rollout of 50": Feature(
            None, ("rollout", "--episodes", 50, "--no-render", "--out", _unused(bench, "rollouts"), *of_app)
        ),
    }


def upkeep(bench: Bench, location: str) -> dict[str, float]:
    """They change the graph, so they come last."""
    page, _ = _destination(location)
    commands = {
        "doctor": ("--graph-only",),
        "backup": (_unused(bench, "backup"),),
        "rename": (page, "renamed"),
        "recluster": ("--app", corpus.LARGE_APP),
        "forget": ("--app", corpus.app_of(1)),
    }
    return {name: bench.seconds(run, command(name, *words, "--graph", location)) for name, words in commands.items()}


def _unused(bench: Bench, name: str) -> Path:
    return bench.scratch / f"{name} {len(list(bench.scratch.glob(f'{name} *')))}"
