"""The command line in a process that a test can kill, interrupt or starve. It forks from a warm one, so it is cheap."""

import contextlib
import io
import multiprocessing
import os
import resource
import signal
import sys
import time

from tapgraph import cli
from tapgraph.graph.engines.embedded import EmbeddedEngine
from tapgraph.graph.store import Store
from tapgraph.ingest import batches

_FORKS = multiprocessing.get_context("forkserver")
_WARM = """pytest neo4j pyarrow pandas joblib tapgraph.commands.ingest
    tapgraph.graph.engines.embedded tapgraph.graph.engines.neo4j_server tapgraph.screen.pixels
    tapgraph.ingest.pipeline tapgraph.commands.check tapgraph.graph.backup"""
PATIENCE = 180  # seconds; only a hang takes this long
STEPS_A_BATCH = 4


class Command:
    """It reports `write` as each write starts, `commit` when that is about to commit, and `written` after it."""

    def __init__(self, *arguments, hold_at=None, limits=()):
        """`hold_at` is an event and its number, at which the command waits for `resume`."""
        _FORKS.set_forkserver_preload(_WARM.split())
        self._pipe, theirs = _FORKS.Pipe()
        settings = theirs, list(map(str, arguments)), dict(os.environ), hold_at, limits
        self._process = _FORKS.Process(target=_run, args=settings)
        self._process.start()
        theirs.close()
        self.events, self.times, self.errors, self.peak_bytes = [], [], "", None

    def until(self, event, number=1):
        while self.events.count(event) < number:
            assert self._heard(), f"the command ended before {event} {number}: {self.errors}"
        return self

    def resume(self):
        self._pipe.send(None)

    def send(self, number, *, group=False):
        with contextlib.suppress(ProcessLookupError):
            (os.killpg if group else os.kill)(self._process.pid, number)

    def ended(self):
        """The exit code."""
        self._process.join(PATIENCE)
        if self._process.exitcode is None:
            self.send(signal.SIGKILL, group=True)
            raise AssertionError("the command hangs")
        while self._pipe.poll() and self._heard():
            pass
        return self._process.exitcode

    @property
    def pid(self):
        return self._process.pid

    def _heard(self):
        assert self._pipe.poll(PATIENCE), "the command hangs"
        try:
            event, detail = self._pipe.recv()
        except EOFError, ConnectionError:
            return False
        if event == "end":
            errors, self.peak_bytes = detail
            self.errors = "".join(line for line in errors.splitlines(True) if not line.startswith("Reading steps"))
        else:
            self.events.append(event)
            self.times.append(detail)
        return True


def _run(pipe, arguments, environment, hold_at, limits):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for limit, value in limits:
        resource.setrlimit(limit, (value, value))
    events, writing = [], Store.writing

    def tell(event):
        events.append(event)
        pipe.send((event, time.monotonic()))
        if hold_at == (event, events.count(event)):
            pipe.recv()

    @contextlib.contextmanager
    def telling(store):
        tell("write")
        with writing(store) as view:
            yield view
            tell("commit")
        tell("written")

    Store.writing, batches.STEPS_A_BATCH = telling, STEPS_A_BATCH
    EmbeddedEngine.seconds_a_write = 0
    sys.argv, sys.stdout, sys.stderr = ["tapgraph", *arguments], io.StringIO(), io.StringIO()
    try:
        tell("start")
        cli.main()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        pipe.send(("end", (sys.stderr.getvalue(), peak)))
