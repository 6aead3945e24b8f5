"""What the service keeps between requests, within bounds."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException

from tapgraph.server import limits
from tapgraph.server.replies import busy

if TYPE_CHECKING:
    from tapgraph.generation.session import Session


class Shelf[Item]:
    """Drops what was used least lately, once it holds too many items or too many bytes."""

    def __init__(self, max_items: int, max_bytes: int) -> None:
        self._max_items, self._max_bytes = max_items, max_bytes
        self._items = OrderedDict[str, tuple[Item, int]]()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, name: str) -> Item | None:
        with self._lock:
            if name not in self._items:
                return None
            self._items.move_to_end(name)
            return self._items[name][0]

    def put(self, name: str, item: Item, size: int = 0) -> None:
        with self._lock:
            self._bytes += size - self._items.pop(name, (item, 0))[1]
            self._items[name] = item, size
            while len(self._items) > self._max_items or self._bytes > self._max_bytes:
                self._bytes -= self._items.popitem(last=False)[1][1]


@dataclass
class _Seat:
    session: Session
    used: float
    turn: threading.Lock = field(default_factory=threading.Lock)


class Sessions:
    """A session cannot be made again, so a new one is refused before one in use is dropped."""

    def __init__(self) -> None:
        self._seats: dict[str, _Seat] = {}
        self._lock = threading.Lock()

    def add(self, session: Session) -> str:
        with self._lock:
            now = time.monotonic()
            self._seats = {
                name: seat for name, seat in self._seats.items() if now - seat.used < limits.SESSION_IDLE_SECONDS
            }
            if len(self._seats) >= limits.MAX_SESSIONS:
                raise busy(f"{limits.MAX_SESSIONS} sessions are open; end one with DELETE /api/sessions/ID")
            self._seats[name := secrets.token_hex(12)] = _Seat(session, now)
            return name

    @contextmanager
    def using(self, name: str) -> Iterator[Session]:
        """One request at a time uses a session."""
        with self._lock:
            if (seat := self._seats.get(name)) is None:
                raise HTTPException(404, "there is no such session, or it has ended; start one with POST /api/sessions")
            seat.used = time.monotonic()
        with seat.turn:
            yield seat.session

    def end(self, name: str) -> None:
        with self._lock:
            self._seats.pop(name, None)
