"""Do accepted rollouts reach their goal in the live app?

    python benchmarks/replay.py                                   # the sample app
    python benchmarks/replay.py --url http://127.0.0.1:8001/      # a web app that you serve

It records the app, builds its graph, and rolls out the planner and the random policy. Then it launches the app anew for
each of a random sample of the accepted trajectories, and performs their actions blind, as their tool calls give them.
The goal is reached if the last live screen is located on the goal's page, and has the goal's texts and entries.
"""

import argparse
import json
import random
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import tapgraph
from tapgraph.actions import Stop, parse_action
from tapgraph.graph import training_cypher
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.training.rollouts import rollout
from tapgraph.training.tools import parse_reply, write_calls
from tapgraph.training.trajectory import TrajectoryFolder

GOAL = 0.95


def way_to(graph, screen):
    """The recorded actions from a launch to the first sight of a stored screen."""
    ways = []
    with graph.store.reading() as view:
        for run in view.runs():
            actions = []
            for step in view.rows(training_cypher.STEPS_OF_RUN, id=run.id):
                if step["before"] == screen:
                    break
                actions.append(parse_action(step["command"]))
                if view.step(f"{run.id}:{step['position']}").after == screen:
                    break
            else:
                continue
            ways.append(actions)
    return min(ways, key=len)


def replayed(graph, device, trajectory):
    """Whether the goal was reached, and whether every screen on the way was of the page that the trajectory shows."""
    task, on_course = trajectory.task, True
    device.restart()
    for action in (*way_to(graph, task.start), *task.setup):
        device.perform(action)
    for step in trajectory.steps:
        screen = device.observe().screen()
        page = graph.locate(screen, app=task.app).cluster
        on_course &= page == step.frame.page
        if not isinstance(step.action, Stop):
            size = screen.width, screen.height
            device.perform(parse_reply(write_calls(step.action, size, "mobile"), size, "mobile").action)
    return task.goal.is_met(page, screen), on_course


def measure(graph, device, scratch, policy, settings):
    out = scratch / policy
    summary = rollout(graph, out, policy=policy, episodes=settings.episodes, seed=settings.seed, render=False)
    accepted = [trajectory for trajectory in TrajectoryFolder(out) if trajectory.verdict == "accepted"]
    sample = random.Random(settings.seed).sample(accepted, min(len(accepted), settings.replays))
    results = [replayed(graph, device, trajectory) for trajectory in sample]
    reached = sum(reached for reached, _ in results)
    return {
        "episodes": summary.episodes,
        "filter's pass rate": round(len(accepted) / summary.episodes, 3),
        "rejected for": summary.reasons,
        "replayed": len(sample),
        "their kinds": Counter(trajectory.task.kind for trajectory in sample),
        "their mean steps": round(sum(len(trajectory.steps) for trajectory in sample) / max(len(sample), 1), 1),
        "reached the goal": reached,
        "share": round(reached / len(sample), 3) if sample else None,
        "goal": GOAL,
        "on the predicted page at every step": sum(on_course for _, on_course in results),
        "missed": [f"{t.id}: {t.instruction}" for t, (ok, _) in zip(sample, results, strict=True) if not ok],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", help="a web app whose state a fresh browser resets (default: the sample app)")
    parser.add_argument("--app", default="", help="a name for it")
    parser.add_argument("--recording", type=Path, help="a recording of it, to use or else to write")
    parser.add_argument("--record-steps", type=int, default=200)
    parser.add_argument("--episodes", type=int, default=1000, help="for each policy")
    parser.add_argument("--replays", type=int, default=100, help="the most for each policy")
    parser.add_argument("--seed", type=int, default=0)
    settings = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        device = stack.enter_context(
            WebDevice(settings.url or stack.enter_context(serve_sample_app()), app=settings.app)
        )
        recording = settings.recording or scratch / "recording"
        if not recording.exists():
            explore(device, recording, steps=settings.record_steps)
        graph = stack.enter_context(tapgraph.open(scratch / "graph"))
        graph.ingest(recording, workers=1)
        figures = {policy: measure(graph, device, scratch, policy, settings) for policy in ("planner", "random")}
        print(json.dumps({"app": device.app, "graph": graph.stats()} | figures, indent=2))


if __name__ == "__main__":
    main()
