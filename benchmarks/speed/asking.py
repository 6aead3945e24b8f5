"""The time of each question to one graph, through Python, the command line and HTTP."""

from functools import partial
from itertools import product
from pathlib import Path

import httpx
from http_checks import serving

import tapgraph
from speed import corpus, features
from speed.measure import Bench, command, run

APPS = {"large app": corpus.LARGE_APP, "small app": corpus.app_of(1)}
STEPPING = ("locate", "check", "predict")
_ASKED = 150
Times = dict[str, float]


def unseen(bench: Bench, app: str, purpose: str, count: int = _ASKED) -> list[dict[str, str]]:
    """The same for every graph."""
    return corpus.questions(bench.scratch / "asked" / f"{app} {purpose}", app, (bench.seed, purpose), count)


def loaded(request: dict[str, str]) -> tuple[tapgraph.Screen, str]:
    return tapgraph.Screen.load(hierarchy=request["hierarchy"]), request["action"]


def _is_answered(graph: tapgraph.Graph, name: str, request: dict[str, str]) -> bool:
    screen, action = loaded(request)
    if name == "locate":
        return bool(graph.locate(screen).cluster)
    return bool(getattr(graph, name)(screen, action).to_dict()["targets"])


def through_python(bench: Bench, location: str) -> Times:
    """The first questions to a newly opened graph fill its caches from the database, so they are timed apart."""
    times = {}
    for (kind, app), name in product(APPS.items(), STEPPING):
        asked = unseen(bench, app, name, 2 * _ASKED)
        with tapgraph.open(location) as graph:
            if sum(map(partial(_is_answered, graph, name), asked[:20])) < 14:
                raise SystemExit(f"{name} answers too few questions about the {kind}")
        with tapgraph.open(location) as graph:
            ask = partial(_is_answered, graph, name)
            ask(asked[0])
            times[f"{name}, {kind}, first {_ASKED}"] = bench.mean(ask, asked[1:_ASKED])
            times[f"{name}, {kind}, next {_ASKED}"] = bench.mean(ask, asked[_ASKED:])
    for name, feature in features.reading(bench, location).items():
        if feature.python:
            with tapgraph.open(location) as graph:
                times[name] = bench.seconds(feature.python, graph)
    return times


def through_cli(bench: Bench, location: str) -> Times:
    """Each is a new process, so this is the time to a first answer."""
    request = unseen(bench, corpus.LARGE_APP, "cli", 1)[0]
    screen, action = ("--hierarchy", request["hierarchy"]), ("--action", request["action"])
    commands = {
        "locate": ("locate", *screen),
        "check": ("check", *screen, *action),
        "predict": ("predict", *screen, *action, "--no-render", "--out", bench.scratch / "predicted"),
    } | {name: feature.words for name, feature in features.reading(bench, location).items()}
    return {name: bench.seconds(run, command(*words, "--graph", location)) for name, words in commands.items()}


def through_http(bench: Bench, location: str) -> Times:
    """A question about a screen includes its upload."""
    others = {name: feature.http for name, feature in features.reading(bench, location).items() if feature.http}
    with serving(location) as (url, _), httpx.Client(base_url=f"{url}api/", timeout=300, trust_env=False) as http:

        def ask(name: str, request: dict[str, str]) -> None:
            held = http.post("screens", files={"hierarchy": Path(request["hierarchy"]).read_bytes()})
            body = {"screen": held.raise_for_status().json()["screen"], "action": request["action"]}
            if name != "locate":
                http.post(name, json=body).raise_for_status()

        def send(method: str, path: str, given: dict) -> None:
            http.request(method, path, **{"json" if method == "POST" else "params": given}).raise_for_status()

        times = {}
        for name in STEPPING:
            first, *later = unseen(bench, corpus.LARGE_APP, f"http {name}", _ASKED // 2)
            ask(name, first)
            times[name] = bench.mean(partial(ask, name), later)
        return times | {name: bench.seconds(send, *request) for name, request in others.items()}
