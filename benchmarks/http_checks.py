"""Checks a second over HTTP for stored screens, and the latency for a new screen.

    python benchmarks/http_checks.py RECORDING [--graph bolt://...] [--clients 32] [--seconds 10]

The recording is ingested and `tapgraph serve` is started. The clients run in this process, on the same cores, and ask
about every control of every page in turn. Each reply must be the one that the Python API gives. A new screen is one of
the recording's, with a pixel changed so that neither the graph nor a cache has seen it.
"""

import argparse
import asyncio
import io
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from PIL import Image

import tapgraph
from tapgraph.ingest.readers import read_recordings

GOAL = 1000


@contextmanager
def serving(location: str, **variables: str) -> Iterator[tuple[str, int]]:
    """The server's URL and process id. `variables` are added to its environment."""
    command = [sys.executable, "-m", "tapgraph", "serve", "--graph", location, "--port", "0"]
    environment = os.environ | {"TAPGRAPH_TOKEN": "", "TAPGRAPH_ENDPOINT": ""} | variables
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.terminate()


def cpu_seconds(pid: int) -> float:
    """Not a number where there is no /proc."""
    stat = Path(f"/proc/{pid}/stat")
    if not stat.exists():
        return float("nan")
    return sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def questions(graph: tapgraph.Graph) -> list[tuple[dict, dict]]:
    """A check of every control of every page, each with its right answer."""
    found = []
    for app in graph.apps():
        for page in graph.pages(app=app["app"]) if app["runs"] else ():
            for action in filter(None, (control["action"] for control in graph.targets(page["screen"]))):
                answer = json.loads(json.dumps(graph.check(page["screen"], action).to_dict()))
                found.append(({"screen": page["screen"], "action": action}, answer))
    return found


def _on_the_wire(question: dict) -> bytes:
    body = json.dumps(question)
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST /api/check HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()


async def load(url: str, asked: list[tuple[dict, dict]], clients: int, seconds: float) -> tuple[list[float], int]:
    """Each client keeps a connection and waits for each reply. An HTTP library would cost more than the server does."""
    turns = itertools.cycle([(_on_the_wire(question), answer) for question, answer in asked])
    latencies, errors = [], 0
    end = time.perf_counter() + seconds

    async def client() -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(url).port)
        while (start := time.perf_counter()) < end:
            request, answer = next(turns)
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            latencies.append(time.perf_counter() - start)
            errors += not head.startswith(b"HTTP/1.1 200") or json.loads(body) != answer
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return latencies, errors


def recorded_captures(recording: Path, count: int) -> list[dict[str, bytes]]:
    """The files of different screens, spread over the recording."""
    with tempfile.TemporaryDirectory() as scratch:
        runs = (run for each in read_recordings(recording, Path(scratch)) for run in each.runs)
        captures = dict.fromkeys(step.before for run in runs for step in run.steps)
        whole = [capture for capture in captures if capture.screenshot and capture.hierarchy]
        chosen = whole[:: max(1, len(whole) // count)][:count]
        return [{"screenshot": c.screenshot.read_bytes(), "hierarchy": c.hierarchy.read_bytes()} for c in chosen]


def unseen(screenshot: bytes) -> bytes:
    image = Image.open(io.BytesIO(screenshot))
    kind, image = image.format, image.convert("RGB")
    image.paste(tuple(os.urandom(3)), (0, 0, 8, 8))
    image.save(file := io.BytesIO(), kind, quality=95)
    return file.getvalue()


def new_screen_latencies(url: str, captures: list[dict[str, bytes]]) -> list[float]:
    """An upload and then a check. The first, which loads libraries, is left out."""
    latencies = []
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
        for files in captures:
            files = {name: unseen(data) if name == "screenshot" else data for name, data in files.items()}
            start = time.perf_counter()
            held = http.post("api/screens", files=files).raise_for_status().json()
            action = {"type": "click", "x": held["width"] // 2, "y": held["height"] // 2}
            http.post("api/check", json={"screen": held["screen"], "action": action}).raise_for_status()
            latencies.append(time.perf_counter() - start)
    return latencies[1:]


def spread(latencies: list[float]) -> str:
    median, slow = statistics.median(latencies), statistics.quantiles(latencies, n=20, method="inclusive")[-1]
    return f"median {1000 * median:.1f} ms, 95th percentile {1000 * slow:.1f} ms, of {len(latencies):,}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("recording", type=Path, help="with screenshots and hierarchies, such as the demo's")
    parser.add_argument("--graph", help="the graph to ingest it into; by default, a temporary folder")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--new", type=int, default=30, help="how many new screens of each kind")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        location = given.graph or scratch
        with tapgraph.open(location) as graph:
            graph.ingest(given.recording)
            asked = questions(graph)
        with serving(location) as (url, pid):
            asyncio.run(load(url, asked, given.clients, min(given.seconds, 3)))  # fills the server's caches
            before = cpu_seconds(pid), time.process_time(), time.perf_counter()
            latencies, errors = asyncio.run(load(url, asked, given.clients, given.seconds))
            after = cpu_seconds(pid), time.process_time(), time.perf_counter()
            server, clients, wall = ((end - start) / len(latencies) for start, end in zip(before, after, strict=True))
            print(f"{len(asked):,} different checks on stored screens, {os.cpu_count()} cores")
            print(f"{given.clients} clients: {1 / wall:,.0f} checks a second (goal {GOAL:,}), {errors} errors")
            print(f"  latency: {spread(latencies)}")
            print(f"  CPU a check: server {1000 * server:.3f} ms, clients {1000 * clients:.3f} ms")
            alone, more_errors = asyncio.run(load(url, asked, 1, min(given.seconds, 3)))
            print(f"1 client: {spread(alone)}")
            captures = recorded_captures(given.recording, given.new + 1)
            print(f"new screen, with its hierarchy: {spread(new_screen_latencies(url, captures))}")
            bare = [{"screenshot": files["screenshot"]} for files in captures]
            print(f"new screen, screenshot alone: {spread(new_screen_latencies(url, bare))}")
    return int(errors + more_errors > 0 or 1 / wall < GOAL)


if __name__ == "__main__":
    sys.exit(main())
