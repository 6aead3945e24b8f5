"""A cache with a limit on what it weighs."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable


class Recent[Value]:
    """Threads may share it. The values that were used longest ago go first."""

    def __init__(self, limit: int, weigh: Callable[[Value], int]) -> None:
        self._room, self._weigh = limit, weigh
        self._kept: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def put(self, key: Hashable, value: Value) -> Value:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = value
                self._room -= self._weigh(value)
            while self._room < 0:
                self._room += self._weigh(self._kept.popitem(last=False)[1])
        return value
