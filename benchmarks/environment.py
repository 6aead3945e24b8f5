"""How fast and how small is the environment? Run it on a quiet Linux machine.

    python benchmarks/environment.py                    # records the sample app
    python benchmarks/environment.py RECORDING...       # a graph of each recording, or a graph's folder

The random policy acts, from cold caches. Resets are timed with the steps, and choosing an action is not.
Memory is the proportional set size of this process and all below it, Chromium included.
"""

import argparse
import json
import os
import random
import statistics
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium

import tapgraph
from tapgraph.actions import Stop
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.screen.html import level2_html, measurements
from tapgraph.training.launched import identity
from tapgraph.training.policies import random_action
from tapgraph.training.tasks import make_tasks
from tapgraph.training.world import World

ID = "tapgraph/App-v0"
FURTHER = 3


def walk(env, steps, clock=time.perf_counter):
    """Yields what each step took, with any reset before it, and whether the step was refused."""
    chance, is_over = random.Random(0), True
    for number in range(steps):
        began = clock()
        if is_over:
            env.reset(seed=number)
        resetting = clock() - began
        while isinstance(action := random_action(env.unwrapped.screen, chance), Stop):
            pass
        began = clock()
        _, _, terminated, truncated, info = env.step(action)
        yield clock() - began, resetting, info["verdict"] in ("invalid", "unexplored")
        is_over = terminated or truncated


def without_pixels(make, steps, clock):
    with closing(make(observe="elements")) as env:
        taken = list(walk(env, steps, clock))
    seconds = [step + reset for step, reset, _ in taken]
    return {
        "steps a second": round(steps / sum(seconds)),
        "in the first tenth": round(steps // 10 / sum(seconds[: steps // 10])),
        "in the last tenth": round(steps // 10 / sum(seconds[-(steps // 10) :])),
        "share refused": round(sum(refused for *_, refused in taken) / steps, 2),
        "goal": 500,
    }


def with_pixels(make, steps):
    drawn, recorded, again, bare, seen = [], [], [], [], set()
    with closing(make(observe="screenshot")) as env:
        renderer = env.unwrapped.world.graph.renderer
        renderer.render("", *env.unwrapped.size)  # the browser's start is no step's
        for seconds, _, _ in walk(env, steps):
            screen = env.unwrapped.screen
            if identity(screen) in seen:
                again.append(seconds)
            elif screen.screenshot:
                recorded.append(seconds)
            else:
                html, began = level2_html(screen), time.perf_counter()
                renderer.render(html, screen.width, screen.height, boxes=False)
                bare.append(time.perf_counter() - began)
                drawn.append(seconds)
            seen.add(identity(screen))
    times = {"bare render": bare, "new, drawn": drawn, "new, recorded": recorded, "seen before": again}
    median = {name: statistics.median(each) for name, each in times.items() if each}
    figures = {f"{name}: median ms (of {len(times[name])})": round(1000 * median[name], 1) for name in median}
    if bare:
        # The first screen that is made from a recorded one also pays for measuring that one's pixels.
        ratios = sorted(new / plain for new, plain in zip(drawn, bare, strict=True))
        figures["new and drawn, over the bare render (goal: at most 1.2)"] = {
            "in all": round(sum(drawn) / sum(bare), 2),
            "median": round(statistics.median(ratios), 2),
        }
        figures["bare render over seen before (goal: at least 10)"] = round(
            median["bare render"] / median["seen before"], 1
        )
    return figures


def megabytes(pid):
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        below = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:  # it has just ended
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024 + sum(map(megabytes, below))


def memory(settings, steps):
    def used(count, mode, observe):
        envs = gymnasium.make_vec(ID, count, mode, **settings, observe=observe)
        with closing(envs):
            chance = random.Random(0)
            envs.reset(seed=0)
            for _ in range(steps):
                envs.step([random_action(screen, chance) for screen in envs.get_attr("screen")])
            return megabytes(os.getpid())

    figures = {}
    for mode, where in (("sync", "in one process"), ("async", "in its own process")):
        for observe in ("elements", "both"):
            used(1, mode, observe)  # what is loaded once is no further environment's
            one = used(1, mode, observe)
            figures[f"{where}, observing {observe}"] = round((used(1 + FURTHER, mode, observe) - one) / FURTHER)
    return figures | {"goal": 200}


def measure(location, options):
    with tapgraph.open(location) as graph:
        app, stats = graph.runs()[0]["app"], graph.stats()
    with World.open(location, app) as world:
        settings = {"graph": location, "app": app, "tasks": list(make_tasks(world, 100))}

    def make(observe):
        return gymnasium.make(ID, **settings, observe=observe)

    figures = {"graph": stats}
    figures["without pixels"] = without_pixels(
        make, options.steps, time.process_time if options.cpu else time.perf_counter
    )
    if not options.cpu:
        figures["with pixels"] = with_pixels(make, options.pixel_steps)
        measurements._measurement.cache_clear()
        figures["with pixels, measured by an earlier run"] = with_pixels(make, options.pixel_steps)
    if options.memory_steps:
        figures["MB for each further environment"] = memory(settings, options.memory_steps)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", nargs="*", type=Path)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--pixel-steps", type=int, default=300)
    parser.add_argument("--memory-steps", type=int, default=30, help="0 leaves memory out")
    parser.add_argument("--cpu", action="store_true", help="on a busy machine: count CPU time, and time no pixels")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["TAPGRAPH_CACHE"] = f"{scratch}/cache"
        if not options.recordings:
            with serve_sample_app() as url, WebDevice(url) as device:
                options.recordings = [explore(device, Path(scratch, "sample")).folder]
        for number, recording in enumerate(options.recordings):
            location = recording if (recording / "graph.lbug").exists() else Path(scratch, str(number))
            if location != recording:
                with tapgraph.open(location) as graph:
                    graph.ingest(recording, workers=1)
            print(json.dumps({recording.name: measure(location, options)}, indent=2), flush=True)


if __name__ == "__main__":
    main()
