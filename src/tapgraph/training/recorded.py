"""The graph's runs as trajectories, with the descriptions that their recordings gave."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tapgraph.api import Graph
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.graph import training_cypher
from tapgraph.graph.schema import RunNode
from tapgraph.graph.view import Step as StoredStep
from tapgraph.graph.view import View
from tapgraph.query.names import require_app, require_build
from tapgraph.scratch import scratch_folder
from tapgraph.screen.screen import Screen
from tapgraph.training.describing import describe
from tapgraph.training.tools import can_call, platform_of
from tapgraph.training.trajectory import Frame, Origin, Step, Trajectory


@contextmanager
def graph_of(recordings: Sequence[StrPath], **ingesting: Any) -> Iterator[Graph]:
    """A temporary graph of these recordings."""
    with scratch_folder() as scratch, Graph(scratch) as graph:
        graph.ingest(*recordings, **ingesting)
        yield graph


def chosen_runs(view: View, app: str = "", build: str | None = None) -> list[RunNode]:
    view.require_content()
    require_app(view, app if app not in {run.app for run in view.runs()} else "")
    require_build(view, build)
    return [run for run in view.runs() if app in ("", run.app) and build in (None, run.build)]


def instructed(runs: Sequence[RunNode]) -> list[RunNode]:
    if not (found := [run for run in runs if run.instruction.strip()]):
        raise InputError("no run has an instruction, as a crawl has none; use `tapgraph rollout` to make episodes")
    return found


def steps_of(view: View, run: RunNode) -> list[StoredStep]:
    """Without the waits that nobody performed."""
    rows = view.rows(training_cypher.STEPS_OF_RUN, id=run.id)
    return [view.step(f"{run.id}:{row['position']}") for row in rows if not row["marked"]]


def origin_of(run: RunNode, screen: Screen) -> Origin:
    """A screen with no screenshot is drawn from its elements."""
    return "synthetic" if run.origin == "synthetic" else "recorded" if screen.screenshot else "predicted"


def trajectory_of(view: View, run: RunNode) -> Trajectory:
    """Its frames name their screens, and no files. No stop is added: the end of a recording shows no task done."""
    stored = [(step.node, view.screen(step.before)) for step in steps_of(view, run)]
    size = (stored[0][1].width, stored[0][1].height) if stored else (1, 1)
    platform = platform_of((node.performed for node, _ in stored), size)
    steps = tuple(
        Step(
            frame=Frame(
                file="",
                width=screen.width,
                height=screen.height,
                origin=origin_of(run, screen),
                page=view.cluster_of(screen.id),
                screen=screen.id,
            ),
            action=node.performed,
            description=node.note or describe(node.performed, node.label, touch=platform == "mobile"),
            control=node.label,
        )
        for node, screen in stored
        if can_call(node.performed, platform)
    )
    return Trajectory(
        id=run.id, instruction=run.instruction, app=run.app, platform=platform, steps=steps, policy=run.source
    )
