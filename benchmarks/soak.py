"""`tapgraph serve` on Neo4j under a steady mixed load: does it grow, and does it recover? Linux only.

    python benchmarks/soak.py RECORDING [--minutes 60]

It starts its own Neo4j and server, on the recording and a made-up app. In the first third of the time it kills the
server's Chromium, restarts Neo4j and ingests beside the server, three times each. Each of those frees memory, which
would hide a leak, so the rest is left calm. Growth is the last sixth of the time against the sixth before it.
Memory is PSS. Its anonymous part is judged, as the rest changes with what other programs share the same libraries.
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from http_checks import questions, recorded_captures, serving
from soak_load import MADE_UP, Load, WrongReply
from speed import corpus, measure

import tapgraph

sys.path.append(str(Path(__file__).parents[1] / "tools"))
import local_neo4j

PARTS, SAMPLES_A_PART = 12, 10
MOST_GROWTH = 0.02  # of each anonymous memory; processes, threads and files may not grow at all
COLUMNS = ("server MB", "anonymous", "Chromium MB", "anonymous ", "processes", "threads", "open files", "temp files")


def sample(server: psutil.Process, temporary: Path) -> list[float]:
    """Chromium's columns include Playwright's driver."""
    found = [0.0] * (len(COLUMNS) - 1)
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error, OSError):  # it has just ended
            found[4] += 1
            lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
            sizes = {name: int(size) / 1024 for name, size, _ in map(str.split, lines)}
            at = 0 if process is server else 2
            found[at] += sizes["Pss:"]
            found[at + 1] += sizes["Pss_Anon:"]
            found[5] += process.num_threads()
            found[6] += process.num_fds()
    return [*found, sum(len(folders) + len(files) for _, folders, files in os.walk(temporary))]


def middle(samples: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def show(name: str, values: list) -> None:
    print(
        f"{name:>9}", *(f"{value:>11}" if isinstance(value, str) else f"{value:11.0f}" for value in values), flush=True
    )


class Soak:
    def __init__(self, neo4j: local_neo4j.LocalNeo4j, server: psutil.Process, load: Load, scratch: Path) -> None:
        self._neo4j, self._server, self._load, self._scratch = neo4j, server, load, scratch
        self.over = threading.Event()
        self.faults = Counter[str]()
        self.refused_while_down = 0
        self._neo4j_up_since = 0.0

    def repeat(self, turn: Callable[[], None], seconds: float) -> None:
        due = time.monotonic()
        while not self.over.wait(max(0, due - time.monotonic())):
            started = time.monotonic()
            due = max(due + seconds, started)
            try:
                turn()
            except httpx.HTTPStatusError as error:
                if error.response.status_code == 503 and started < self._neo4j_up_since:
                    self.refused_while_down += 1
                else:
                    self.faults[f"{turn.__name__}: {error.response.status_code} {error.response.text}"] += 1
            except Exception as error:
                self.faults[f"{turn.__name__}: {error!r}"] += 1

    def disturb(self, seconds: float) -> None:
        """Nine mishaps, spread over these seconds."""
        started = time.monotonic()
        for number in range(9):
            if self.over.wait(max(0, started + (number + 1) * seconds / 10 - time.monotonic())):
                return
            mishap = (self._kill_chromium, self._restart_neo4j, self._ingest)[number % 3]
            try:
                print(f"  {mishap(number // 3)}", flush=True)
            except (Exception, SystemExit) as error:
                self.faults[f"{mishap.__name__}: {error!r}"] += 1

    def _kill_chromium(self, turn: int) -> str:
        what, is_victim = (
            ("Chromium", lambda process: "run-driver" not in process.cmdline()),
            ("Chromium's page process", lambda process: "--type=renderer" in " ".join(process.cmdline())),
            ("Chromium and Playwright's driver", lambda process: True),
        )[turn]
        victims = list(filter(is_victim, self._server.children(recursive=True)))
        if not victims:
            raise WrongReply(f"{what} was not running")
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return f"{what} killed: the next picture took {self._seconds_of(self._load.prediction):.2f} s"

    def _restart_neo4j(self, turn: int) -> str:
        self._neo4j_up_since, stopped, kill = float("inf"), time.monotonic(), turn != 1
        self._neo4j.stop(kill=kill)
        self._neo4j.start()
        self._neo4j_up_since = time.monotonic()
        down, back = self._neo4j_up_since - stopped, self._seconds_of(self._load.stored_check)
        return f"Neo4j {'killed' if kill else 'stopped'}, and up after {down:.0f} s: the next check took {back:.2f} s"

    def _ingest(self, turn: int) -> str:
        before = self._load.ask("GET", "api/stats")["steps"]
        more = corpus.record(self._scratch / f"more{turn}", MADE_UP, f"more{turn}", runs=2)
        measure.run(measure.command("ingest", more, "--graph", self._neo4j.uri, "--workers", 1))
        if (seen := self._load.ask("GET", "api/stats")["steps"] - before) != 2 * corpus.STEPS_A_RUN:
            raise WrongReply(f"the server sees {seen} new steps")
        return f"Ingest: the server sees its {seen} steps"

    def _seconds_of(self, turn: Callable[[], None]) -> float:
        """The very first try must succeed."""
        started = time.monotonic()
        turn()
        return time.monotonic() - started


def soak(recording: Path, minutes: float, neo4j: local_neo4j.LocalNeo4j, scratch: Path) -> bool:
    with tapgraph.open(neo4j.uri) as graph:
        graph.ingest(recording, workers=1)
        asked = questions(graph)
        graph.ingest(corpus.record(scratch / "made-up", MADE_UP, 0, runs=20), workers=1)
        print(", ".join(f"{count:,} {name}" for name, count in graph.stats().items()))
    (temporary := scratch / "temporary").mkdir()
    with serving(neo4j.uri, TMPDIR=str(temporary), TAPGRAPH_CACHE=str(scratch / "cache")) as (url, pid):
        server, load = psutil.Process(pid), Load(url, asked, recorded_captures(recording, 100), scratch)
        run = Soak(neo4j, server, load, scratch)
        threads = [threading.Thread(target=run.repeat, args=user) for user in load.users().items()]
        threads.append(threading.Thread(target=run.disturb, args=(minutes * 20,)))
        samples, started = [], time.monotonic()
        show("minute", list(COLUMNS))
        try:
            for thread in threads:
                thread.start()
            for number in range(1, PARTS * SAMPLES_A_PART + 1):
                time.sleep(max(0, started + 60 * minutes * number / (PARTS * SAMPLES_A_PART) - time.monotonic()))
                samples.append(sample(server, temporary))
                if number % SAMPLES_A_PART == 0:
                    show(f"{(time.monotonic() - started) / 60:.1f}", middle(samples[-SAMPLES_A_PART:]))
        finally:
            run.over.set()
            for thread in threads:
                thread.join()
    sixth = len(samples) // 6
    earlier, last = middle(samples[-2 * sixth : -sixth]), middle(samples[-sixth:])
    growth = [now - then for now, then in zip(last, earlier, strict=True)]
    show("growth", growth)
    grew = any(growth[at] > MOST_GROWTH * earlier[at] for at in (1, 3)) or max(growth[4:]) > 0
    print(f"{load.requests:,} requests; {run.refused_while_down:,} got 503 while Neo4j was down")
    print(f"{run.faults.total()} other failures", *(f"\n  {n} x {fault}" for fault, n in run.faults.most_common(20)))
    return not grew and not run.faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("recording", type=Path, help="with screenshots and hierarchies, such as the demo's")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--port", type=int, default=0, help="Neo4j's; by default, a free one")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(NEO4J_PASSWORD=local_neo4j.PASSWORD, NEO4J_USERNAME="", NEO4J_DATABASE="")
        os.environ["TAPGRAPH_IMAGES"] = f"{folder}/images"
        neo4j = local_neo4j.LocalNeo4j(Path(folder, "neo4j"), given.port, brief=True)
        try:
            neo4j.start()
            return int(not soak(given.recording, given.minutes, neo4j, Path(folder)))
        finally:
            neo4j.stop(kill=True)


if __name__ == "__main__":
    sys.exit(main())
