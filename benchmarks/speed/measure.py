"""The clock, and the table that every part adds its rows to."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@dataclass
class Bench:
    scratch: Path
    seed: int
    cpu: bool
    missed: int = 0

    @property
    def workers(self) -> int | None:
        """A worker's CPU time would not be counted."""
        return 1 if self.cpu else None

    def now(self) -> float:
        if not self.cpu:
            return time.perf_counter()
        return time.process_time() + os.times().children_user + os.times().children_system

    def seconds(self, work: Callable[..., object], *arguments: object, **options: object) -> float:
        started = self.now()
        work(*arguments, **options)
        return self.now() - started

    def mean(self, work: Callable[..., object], inputs: Iterable[object]) -> float:
        return statistics.fmean(self.seconds(work, each) for each in inputs)

    def median(self, work: Callable[..., object], inputs: Iterable[object]) -> float:
        return statistics.median(self.seconds(work, each) for each in inputs)

    def heading(self, title: str) -> None:
        print(f"\n{title:46}{'time':>11}{'beside':>11}{'ratio':>8}  {'goal':13}beside what", flush=True)

    def row(self, name: str, ours: float, other: float, what: str, most: float = 0, least: float = 0) -> None:
        """The ratio is ours over the other's, for a goal of at `most`; and the inverse, for one of at `least`."""
        ratio = other / ours if least else ours / other
        goal = self.judged(ratio >= least, f"≥{least:g}") if least else ""
        goal = self.judged(ratio <= most, f"≤{most:g}") if most else goal
        print(f"  {name:44}{_shown(ours):>11}{_shown(other):>11}{ratio:8.2f}  {goal:13}{what}", flush=True)

    def fact(self, name: str, found: str, met: bool = True, goal: str = "") -> None:
        verdict = f"  {self.judged(met, ''):13}goal: {goal}" if goal else ""
        print(f"  {name:44}{found:>30}{verdict}", flush=True)

    def judged(self, met: bool, goal: str) -> str:
        self.missed += not met
        return f"{goal} {'met' if met else 'MISSED'}".strip()


def _shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "tapgraph", *map(str, words)]


def run(words: list[str]) -> subprocess.CompletedProcess[str]:
    """A refused action is an answer too."""
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3) or "Traceback" in done.stderr:
        raise SystemExit(f"{' '.join(words)} failed: {done.stderr[-500:]}")
    return done


def peak_gigabytes(words: list[str]) -> float:
    """Runs a command from a small process, since a child's peak starts at its parent's size."""
    peak = int(run([sys.executable, "-c", _PEAK, *words]).stdout.split()[-1])
    return peak / (2**30 if sys.platform == "darwin" else 2**20)
