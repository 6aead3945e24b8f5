from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from tapgraph.commands.common import Command, json_option, options
from tapgraph.commands.output import print_fields, print_json, print_rows, printable, progress_bar
from tapgraph.commands.task_options import seed_option
from tapgraph.models.client import Client
from tapgraph.scratch import scratch_folder
from tapgraph.screen.screen import Screen
from tapgraph.synthesis.editor_frames import DEFAULT_EDITOR, ImageEndpoint, Pipelines
from tapgraph.synthesis.estimate import Calls, estimate
from tapgraph.synthesis.gallery import write_gallery
from tapgraph.synthesis.job import CHECKED, GALLERY, WORLDS, Job
from tapgraph.synthesis.output import Result, figures, publish
from tapgraph.synthesis.pipeline import STAGES, Models, Tally, add_worlds, run_stages
from tapgraph.synthesis.records import SYSTEMS, Way, World
from tapgraph.synthesis.seeds import graph_screens, world_around
from tapgraph.synthesis.tasks import DEFAULT_TASKS, MOST_TASKS
from tapgraph.synthesis.worlds import MOST_WORLDS, load_axes, sample_worlds

_DEFAULT_COUNT = 10
_PIPELINE_OPTIONS, _ENDPOINT_OPTIONS = (
    ("editor", "painter", "paint_steps", "paint_size"),
    ("image_endpoint", "image_model"),
)
_platform = click.Choice(SYSTEMS, case_sensitive=False)
_out = click.option("--out", type=Path, default="synth", metavar="DIR", show_default=True, help="The job's folder.")
_sampling = options(
    click.option("--count", type=click.IntRange(1, MOST_WORLDS), metavar="N", help="Worlds.  [default: 10]"),
    seed_option,
    click.option("--platform", "platforms", type=_platform, multiple=True, help="Only this one. Repeat it for more."),
    click.option("--app", "apps", metavar="NAME", multiple=True, help="Only this one. Repeat it for more."),
    click.option("--axes", type=Path, metavar="FILE", help="More apps and axes, in TOML."),
)
_starting = options(
    _sampling,
    click.option("--screenshot", "screenshots", type=Path, multiple=True, metavar="FILE", help="Start on this screen."),
    click.option("--hierarchy", type=Path, metavar="FILE", help="Its view hierarchy."),
    click.option("--page", "pages", multiple=True, metavar="NAME", help="Start on this page of the graph."),
    click.option("--graph", metavar="FOLDER|URI", help="That graph.  [default: $TAPGRAPH_GRAPH or .tapgraph]"),
)
_framing = options(
    click.option(
        "--frames",
        type=click.Choice(["html", "editor"], case_sensitive=False),
        help="How frames are made.  [default: html]",
    ),
    click.option("--editor", metavar="NAME|FOLDER", help=f"A diffusers edit pipeline.  [default: {DEFAULT_EDITOR}]"),
    click.option("--painter", metavar="NAME|FOLDER", help="One for its first frames.  [default: Qwen/Qwen-Image]"),
    click.option("--paint-steps", type=click.IntRange(1), metavar="N", help="Of diffusion.  [default: the pipeline's]"),
    click.option("--paint-size", type=click.IntRange(16), metavar="PIXELS", help="They work at about this, squared."),
    click.option("--image-endpoint", metavar="URL", help="An OpenAI-compatible image server, in their place."),
    click.option("--image-model", metavar="NAME", help="Its model, if it has several."),
)
_writing = options(
    click.option(
        "--tasks-per-seed",
        "tasks",
        type=click.IntRange(1, MOST_TASKS),
        default=DEFAULT_TASKS,
        metavar="N",
        show_default=True,
    ),
    click.option("--embedder", metavar="NAME|FOLDER", help="The sentence-transformers model that finds repeats."),
)
_judging = options(
    click.option("--judge", metavar="URL", help="The judge's server.  [default: that of --endpoint]"),
    click.option("--judge-model", metavar="NAME", help="Its name there."),
)
_calling = options(
    click.option("--dry-run", is_flag=True, help="Count the calls, and make none."),
    click.option("--budget", type=click.IntRange(0), metavar="CALLS", help="The most for the job, in all its runs."),
    click.option("--endpoint", metavar="URL", help="A vision-language model's server.  [default: $TAPGRAPH_ENDPOINT]"),
    click.option("--model", metavar="NAME", help="Its name there.  [default: $TAPGRAPH_MODEL, or the only one]"),
    click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="For one reply.  [default: by stage]"),
    click.option("--timeout", type=click.FloatRange(1), metavar="SECONDS", help="For one request.  [default: 300]"),
    click.option("--concurrency", type=click.IntRange(1), metavar="N", help="Requests at once.  [default: 8]"),
    json_option,
)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("synth", cls=_InOrder)
def command() -> None:
    """Make trajectories for software that was never recorded.

    `run` does every stage, and each stage can run alone. Run one again to go on: no call is paid for twice.

    \b
    Examples:
      tapgraph synth run --count 20 --dry-run
      tapgraph synth run --count 20 --endpoint localhost:8000 --out synth/
    """


def _stage(name: str, stages: Sequence[str], summary: str, *own: Command) -> None:
    @command.command(name, help=summary)
    @options(_out, *own, _calling)
    def run(out: Path, **given: Any) -> int:
        return _run(Job(out), stages, given)


_stage("run", STAGES, "Do every stage, and write the output.", _starting, _writing, _framing, _judging)


@command.command("worlds")
@_sampling
@click.option("--out", type=Path, metavar="DIR", help="Add them to this job.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object a line.")
def worlds_command(out: Path | None, as_json: bool, **given: Any) -> None:
    """Stage 1: sample worlds, with no model."""
    worlds = _sampled(given)
    if out:
        with Job(out) as job:
            add_worlds(job, worlds)
    for world in worlds if as_json else ():
        print_json(world.model_dump(exclude={"given"}), indent=None)
    if not as_json:
        rows = [vars(world) | world.appearance | world.state for world in worlds]
        print_rows(
            rows,
            columns=[c for c in ("id", "platform", "app", "theme", "locale", "overlay") if all(c in r for r in rows)],
        )


_stage("seeds", ["seeds"], "Stage 2: describe and draw each world's first screen.", _starting, _framing)
_stage("tasks", ["tasks"], "Stage 3: write tasks for each seed, with traps.", _writing)
_stage("plans", ["plans"], "Stage 4: plan each task's actions.")
_stage("frames", ["frames"], "Stage 5: carry out each plan, a frame at a time.", _framing)
_stage("ground", ["ground"], "Stage 6: give each target a box and a point.")
_stage("check", ["check"], "Stage 7: check each step, and write the output.", _judging)


@command.command("report")
@options(_out, json_option)
def report_command(out: Path, as_json: bool) -> None:
    """Write the output and the gallery again, with no model."""
    if not Job(out).records(CHECKED):
        raise click.UsageError(f"{out} has no checked trajectories; make some with `tapgraph synth run --out {out}`")
    with Job(out) as job:
        _print(job, [], _published(job), as_json)


def _run(job: Job, stages: Sequence[str], given: dict[str, Any]) -> int:
    """Exits with 1 if the budget ran out, or if a stage failed at all that it had to do."""
    way, tasks = _way(given), given.get("tasks", DEFAULT_TASKS)
    if "seeds" not in stages and not job.records(WORLDS):
        raise click.UsageError(f"{job.folder} holds no job; start one with `tapgraph synth seeds --out {job.folder}`")
    if given["dry_run"]:
        with scratch_folder() as scratch:
            new = _new_worlds(job, Job(scratch), given) if "seeds" in stages else []
        _print_estimate(estimate(job, stages, way, tasks, new), given["as_json"])
        return 0
    with _models(given, way) as models, job:
        if "seeds" in stages:
            add_worlds(job, _new_worlds(job, job, given))
        tallies = run_stages(job, models, stages, tasks=tasks, budget=given["budget"], progress=progress_bar)
        _print(job, tallies, _published(job) if "check" in stages else [], given["as_json"])
    for tally in tallies:
        for cause, count in tally.failures.most_common(3):
            click.echo(printable(f"{tally.stage}: {count:,} failed: {cause}"), err=True)
    if is_short := any(tally.left for tally in tallies):
        click.echo("The budget is spent. Run it again with a larger --budget to go on.", err=True)
    return int(is_short or any(tally.failures and not (tally.done or tally.earlier) for tally in tallies))


def _sampled(given: dict[str, Any]) -> list[World]:
    only = {"platforms": given["platforms"], "apps": given["apps"]}
    return list(sample_worlds(given["count"] or _DEFAULT_COUNT, given["seed"], axes=load_axes(given["axes"]), **only))


def _new_worlds(job: Job, store: Job, given: dict[str, Any]) -> list[World]:
    """A job that has worlds gets more only if some are asked for."""
    if given["hierarchy"] and len(given["screenshots"]) != 1:
        raise click.UsageError("--hierarchy goes with exactly one --screenshot")
    if not (given["screenshots"] or given["pages"]):
        is_asked = any(given[name] for name in ("count", "seed", "platforms", "apps", "axes"))
        return _sampled(given) if is_asked or not job.records(WORLDS) else []
    if given["count"] or given["axes"] or len(given["platforms"]) > 1 or len(given["apps"]) > 1:
        raise click.UsageError("your own screens take one --platform and one --app, and no --count or --axes")
    app, platform = next(iter(given["apps"]), ""), next(iter(given["platforms"]), None)
    screens = [Screen.load(file, given["hierarchy"]) for file in given["screenshots"]]
    if given["pages"]:
        from tapgraph import api

        with api.open(given["graph"] or click.get_current_context().obj) as graph:
            screens += graph_screens(graph, given["pages"], app)
    return [world_around(store, screen, platform, app) for screen in screens]


def _way(given: dict[str, Any]) -> Way:
    local, remote = (
        [name for name in names if given.get(name) is not None] for names in (_PIPELINE_OPTIONS, _ENDPOINT_OPTIONS)
    )
    if local and remote:
        raise click.UsageError("give a diffusers pipeline's options or --image-endpoint, not both")
    if (local or remote) and given["frames"] == "html":
        raise click.UsageError(f"--{(local or remote)[0].replace('_', '-')} needs --frames editor")
    return "editor" if local or remote or given.get("frames") == "editor" else "html"


@contextmanager
def _models(given: dict[str, Any], way: Way) -> Iterator[Models]:
    from tapgraph.models.embedder import Embedder

    settings = {name: given[name] for name in ("timeout", "concurrency") if given[name]}
    with ExitStack() as stack:
        chat, judge = stack.enter_context(Client(given["endpoint"], given["model"], **settings)), None
        if given.get("judge") or given.get("judge_model"):
            judge = stack.enter_context(Client(given["judge"] or chat.endpoint, given["judge_model"], **settings))
        images: ImageEndpoint | Pipelines | None = None
        if any(given.get(name) is not None for name in _ENDPOINT_OPTIONS):
            images = stack.enter_context(ImageEndpoint(given["image_endpoint"] or "", given["image_model"], **settings))
        elif way == "editor":
            images = Pipelines(given["editor"], given["painter"], steps=given["paint_steps"], size=given["paint_size"])
        yield Models(chat, images, judge, Embedder(given.get("embedder")), given["max_tokens"])


def _published(job: Job) -> list[Result]:
    write_gallery(job, results := publish(job))
    return results


def _print_estimate(stages: list[Calls], as_json: bool) -> None:
    total = Calls("all", *map(sum, zip(*(calls[1:] for calls in stages), strict=True)))
    print_rows([calls._asdict() for calls in (*stages, total)], as_json=as_json)


def _print(job: Job, tallies: list[Tally], results: list[Result], as_json: bool) -> None:
    found = figures(results) if results else {}
    if as_json:
        print_json({"folder": job.folder, "stages": [vars(tally) for tally in tallies]} | found)
        return
    rows = [vars(tally) | {"failed": tally.failures.total()} for tally in tallies]
    print_rows(rows, columns=("stage", "earlier", "done", "failed", "left", "calls"))
    if not found:
        return
    for rates in found["failures"].values():
        click.echo()
        print_rows([row | {"rate": f"{row['rate']:.1%}"} for row in rates])
    click.echo()
    counts = {
        name: ", ".join(f"{n:,} {k.replace('_', ' ')}" for k, n in found[name].items())
        for name in ("trajectories", "steps")
    }
    print_fields(counts | {"gallery": job.folder / GALLERY})
