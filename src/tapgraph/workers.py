"""Work spread over this machine's cores, or over a Ray cluster."""

import logging
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from tapgraph.errors import InputError, TapgraphError, needs_extra

_CONNECT_SECONDS = 10
_RETRIES = 3


def ordered_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None, *, ray: str | None = None
) -> Iterator[Result]:
    """Results in the items' order. `workers` of None uses every core, and 1 stays in this process.

    With a Ray address the work is done there, and an item whose worker dies is done again.
    """
    if ray:
        return _map_on_ray(work, items, workers, ray)
    if workers == 1:
        return map(work, items)
    # joblib's processes need no `if __name__ == "__main__"` in the caller's script.
    from joblib import Parallel, delayed, parallel_config

    # A caller that stops early, on an error of its own, has no use for a word on the results that it left.
    warnings.filterwarnings("ignore", r"\d+ tasks .*(not used|cancelled)", UserWarning)
    with parallel_config("loky", initializer=_tie_to, initargs=(os.getpid(),)):
        parallel = Parallel(n_jobs=workers or -1, return_as="generator", idle_worker_timeout=15, max_nbytes=None)
        results: Iterator[Result] = parallel(delayed(work)(item) for item in items)
    return results


def _tie_to(parent: int) -> None:
    """Ends this worker with its parent, even when that is killed."""

    def watch() -> None:
        _wait_for_parent_exit(parent)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent answers it
    threading.Thread(target=watch, daemon=True).start()


def _wait_for_parent_exit(parent_pid: int) -> None:
    if sys.platform == "win32":  # there, `getppid` keeps returning the id of a parent that has exited
        import _winapi

        with suppress(OSError):  # the parent has exited already
            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent_pid), _winapi.INFINITE)
    else:
        while os.getppid() == parent_pid:
            time.sleep(0.2)


@contextmanager
def on_ray(address: str) -> Iterator[int]:
    """Stays connected to a Ray cluster, and gives its number of cores. An existing connection is left alone."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with needs_extra("ray", "--ray"):
        import ray

    is_ours = not ray.is_initialized()
    if is_ours:
        _require_listener(address)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError) as error:
            cause = str(error).partition("\n")[0][:200].rstrip(".")
            raise InputError(f"cannot join Ray at {address} ({cause}); check --ray") from None
    try:
        yield max(1, int(ray.cluster_resources().get("CPU", 1)))
    finally:
        if is_ours:
            ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself tries for many minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if not (url.hostname and url.port):
            raise ValueError
        socket.create_connection((url.hostname, url.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise InputError("Ray's address is HOST:PORT, as `ray start --head` prints it, or `auto`") from None
    except OSError:
        raise InputError(f"nothing answers at {address}; start Ray with `ray start --head`, or check --ray") from None


def _map_on_ray[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None, address: str
) -> Iterator[Result]:
    with on_ray(address) as cores:
        import ray

        remote = ray.remote(max_retries=_RETRIES)(_apply)
        shared, pending = ray.put(work), deque[Any]()
        try:
            for item in items:
                if len(pending) >= (workers or 2 * cores):
                    yield ray.get(pending.popleft())
                pending.append(remote.remote(shared, item))
            while pending:
                yield ray.get(pending.popleft())
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise TapgraphError(f"Ray lost the work ({type(error).__name__}); see its logs, and run again") from error
        finally:
            # A caller that stopped early may have disconnected by now, and `cancel` would then start a Ray of its own.
            for unwanted in pending if ray.is_initialized() else ():
                ray.cancel(unwanted)


def _apply(work: Any, item: Any) -> Any:
    return work(item)
