"""HTML to PNG in one warm Chromium, with script, network and file access off."""

import asyncio
import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple, Self

from tapgraph.errors import InputError, TapgraphError
from tapgraph.limits import MAX_IMAGE_PIXELS
from tapgraph.screen.element import Box

if TYPE_CHECKING:
    from tapgraph.render.tab import Tab

MAX_PAGE_CHARACTERS = 32 * 2**20
MAX_SIDE = 16_384
TIME_LIMIT = 20.0
_TABS = min((os.process_cpu_count() or 1) + 1, 4)  # only pages drawn at the same time start more than one
# Named elements of a page can shadow the members of `document` and of a form, so the prototypes are asked.
_BOXES = """[...Document.prototype.querySelectorAll.call(document, '[data-id]')].flatMap(element => {
  const {getAttribute, getBoundingClientRect} = Element.prototype;
  const id = getAttribute.call(element, 'data-id'), box = getBoundingClientRect.call(element);
  return /^[0-9]{1,15}$/.test(id) ? [id, ...[box.left, box.top, box.right, box.bottom].map(Math.round)] : [];
}).join(' ')"""


class Rendered(NamedTuple):
    png: bytes
    boxes: dict[int, Box]  # of the nodes that have a numeric `data-id`


class Renderer:
    """Draws pages that need not be trusted. Any thread may call it; Chromium starts with the first page."""

    def __init__(self, *, time_limit: float = TIME_LIMIT) -> None:
        self._time_limit = time_limit
        self._lock = threading.Lock()
        self._worker: _Worker | None = None

    def start(self) -> None:
        """Has Chromium start while the caller is still writing the page. Only drawing reports a failure."""
        with self._lock:
            self._running()

    def render(self, html: str, width: int, height: int, *, boxes: bool = True) -> Rendered:
        png, answer = self._submit(html, width, height, _BOXES if boxes else "''").result()
        numbers = [round(float(number)) for number in answer.split()]
        return Rendered(png, {numbers[at]: Box(*numbers[at + 1 : at + 5]) for at in range(0, len(numbers), 5)})

    def inspect(self, html: str, width: int, height: int, script: str) -> tuple[bytes, str]:
        """The PNG, and the string that an expression of ours gives once the page is laid out."""
        return self._submit(html, width, height, script).result()

    def render_many(self, pages: Iterable[str], width: int, height: int) -> Iterator[bytes]:
        """The PNG of each page, in order. A few pages are read ahead and drawn at once."""
        pending = deque[Future[tuple[bytes, str]]]()
        ahead = iter(pages)
        while True:
            try:
                pending.append(self._submit(next(ahead), width, height, "''"))
            except StopIteration:
                break
            except TapgraphError:  # the pages before a bad one are still delivered
                yield from (drawn.result()[0] for drawn in pending)
                raise
            if len(pending) >= 2 * _TABS:
                yield pending.popleft().result()[0]
        yield from (drawn.result()[0] for drawn in pending)

    def close(self) -> None:
        """Ends Chromium once the pages in hand are drawn. A later page starts it again."""
        with self._lock:
            if self._worker:
                self._worker = None
                self._stop_worker()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, html: str, width: int, height: int, script: str) -> Future[tuple[bytes, str]]:
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and width * height <= MAX_IMAGE_PIXELS):
            limits = f"1 to {MAX_SIDE:,} pixels a side and {MAX_IMAGE_PIXELS:,} in all"
            raise InputError(f"cannot render at {width}x{height}; give a size of {limits}")
        if len(html) > MAX_PAGE_CHARACTERS:
            raise InputError(f"the page is longer than the limit of {MAX_PAGE_CHARACTERS:,} characters; shorten it")
        with self._lock:
            worker = self._running()
            return asyncio.run_coroutine_threadsafe(worker.draw(html, width, height, script), worker.loop)

    def _running(self) -> _Worker:
        if self._worker is None:
            self._worker = _Worker(self._time_limit)
            self._stop_worker = weakref.finalize(self, self._worker.stop)  # also at exit, if nobody closes it
        return self._worker


class _Worker:
    """Playwright belongs to one thread and one event loop, so it gets its own of each."""

    def __init__(self, time_limit: float) -> None:
        self.loop = asyncio.new_event_loop()
        self._time_limit = time_limit
        self._idle = [self.loop.create_task(_new_tab())]  # each is a tab, or one that is starting
        self._turns = asyncio.Semaphore(_TABS)
        self._thread = threading.Thread(target=self._run, name="tapgraph-renderer", daemon=True)
        self._thread.start()

    async def draw(self, html: str, width: int, height: int, script: str) -> tuple[bytes, str]:
        async with self._turns:
            for reuse in (True, False):  # a browser that was killed is replaced, and the page gets one more go
                started = self._idle.pop() if reuse and self._idle else asyncio.create_task(_new_tab())
                tab = await started
                try:
                    drawn = await asyncio.wait_for(tab.draw(html, width, height, script), self._time_limit)
                except TimeoutError:
                    await tab.stop()
                    raise InputError(f"the page took over {self._time_limit:g} seconds to draw; simplify it") from None
                except Exception as error:  # Playwright raises a bare Exception when its driver is gone
                    cause = str(error).partition("\n")[0]
                    await tab.stop()
                else:
                    self._idle.append(started)
                    return drawn
        raise InputError(f"Chromium failed twice on the page ({cause}); simplify it, or free some memory")

    def stop(self) -> None:
        finishing = asyncio.run_coroutine_threadsafe(self._finish(), self.loop)
        finishing.add_done_callback(lambda _: self.loop.call_soon_threadsafe(self.loop.stop))
        if threading.current_thread() is not self._thread:  # the garbage collector may call from there
            self._thread.join()

    def _run(self) -> None:
        self.loop.run_forever()
        self.loop.close()

    async def _finish(self) -> None:
        for _ in range(_TABS):
            await self._turns.acquire()
        tabs = await asyncio.gather(*self._idle, return_exceptions=True)
        await asyncio.gather(*(tab.stop() for tab in tabs if not isinstance(tab, BaseException)))


async def _new_tab() -> Tab:
    from tapgraph.render.tab import Tab  # loads Playwright

    return await Tab.start()
