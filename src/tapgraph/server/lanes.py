"""Runs the graph's blocking calls off the event loop, so that an ingest or a slow page stalls no connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException

from tapgraph.api import Graph
from tapgraph.errors import InputError

_Outcome = tuple[Any, Exception | None]


class Lane(ThreadPoolExecutor):
    async def __call__[Value](self, job: Callable[[], Value]) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self, job)


class Lanes:
    """Checks never wait in line behind OCR, Chromium, a model or a user's query."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._quick = Lane(1)
        self.usual = Lane(4)
        self.steps = Lane(16)  # each may wait for a model, whose server batches them
        self.slow = Lane(2)  # OCR, Chromium and embeddings
        self.cypher = Lane(2)
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def quick[Value](self, job: Callable[[], Value]) -> Value:
        """Jobs that wait together share one read of the graph's revision, which costs more than a check does.

        That read starts after the last of them came, so each still sees any ingest that ended before it was sent.
        """
        answer: asyncio.Future[Value] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, answer))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await answer

    def close(self) -> None:
        for lane in (self._quick, self.usual, self.steps, self.slow, self.cypher):
            lane.shutdown(cancel_futures=True)

    async def _drain(self) -> None:
        while jobs := [job for job, _ in self._waiting]:
            outcomes = await self._quick(partial(self._in_one_read, jobs))
            done, self._waiting = self._waiting[: len(outcomes)], self._waiting[len(outcomes) :]
            for (_, answer), (value, error) in zip(done, outcomes, strict=True):
                if answer.cancelled():
                    continue
                if error:
                    answer.set_exception(error)
                else:
                    answer.set_result(value)

    def _in_one_read(self, jobs: list[Callable[[], Any]]) -> list[_Outcome]:
        """Any failure but bad input ends the read, and the jobs that are left get a new one."""
        outcomes: list[_Outcome] = []
        at_stake = len(jobs)  # if the read cannot even start, it would not for any of them
        try:
            with self._graph.store.reading():
                at_stake = 1
                for job in jobs:
                    try:
                        outcomes.append((job(), None))
                    except (InputError, HTTPException) as error:
                        outcomes.append((None, error))
        except Exception as error:
            outcomes += [(None, error)] * at_stake
        return outcomes[: len(jobs)]
