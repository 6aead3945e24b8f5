"""Calls to models: each is kept as soon as it is answered, so none is paid for twice, and a budget caps them."""

import json
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from tapgraph.errors import TapgraphError
from tapgraph.files import read_bytes, write_atomically
from tapgraph.generation.attempts import ask, twice
from tapgraph.models.cache import key_of
from tapgraph.models.client import Client, Part, Reply, Usage, message
from tapgraph.synthesis.job import Job


class BudgetSpent(TapgraphError):
    """The job has made as many calls as it may."""


class Ledger:
    """`budget` caps the calls of the whole job, over all its runs. Threads may share it."""

    def __init__(self, job: Job, budget: int | None = None) -> None:
        self._folder, self._budget = job.folder / ".calls", budget
        self.earlier = self.total = sum(1 for _ in self._folder.glob("??/[!.]*"))
        self._turn = threading.Lock()

    def paid_once(self, key: Sequence[object], call: Callable[[], bytes]) -> bytes:
        name = key_of(*key).hex()
        if (path := self._folder / name[:2] / name).exists():
            return read_bytes(path)
        with self._turn:
            if self._budget is not None and self.total >= self._budget:
                raise BudgetSpent(f"the budget of {self._budget:,} calls is spent")
            self.total += 1
        write_atomically(path, answer := call())
        return answer


class Question(NamedTuple):
    about: str  # the record and the step. It stands for the pictures, which need not be redrawn alike after a kill.
    system: str
    parts: Sequence[Part]
    max_tokens: int


class Model:
    """A chat model, asked through the ledger. It gets a second attempt at an answer that cannot be used."""

    def __init__(self, client: Client, ledger: Ledger, max_tokens: int | None = None) -> None:
        self.client, self._ledger, self._max_tokens = client, ledger, max_tokens

    def ask[Result](self, question: Question, schema: dict[str, Any] | None, read: Callable[[Reply], Result]) -> Result:
        """`read` raises `ReplyError` to say what is wrong with a reply."""
        return twice(lambda problem: read(self._reply(question, schema, problem)))

    def ask_for[Shape: BaseModel](self, shape: type[Shape], question: Question) -> Shape:
        return self.ask(question, shape.model_json_schema(), lambda reply: reply.parsed(shape))

    def _reply(self, question: Question, schema: dict[str, Any] | None, problem: str) -> Reply:
        limit = self._max_tokens or question.max_tokens

        def call() -> bytes:
            chat = [message("system", question.system), message("user", *question.parts)]
            return json.dumps(ask(self.client, chat, problem, schema, limit)).encode()

        words = [part for part in question.parts if isinstance(part, str)]
        key = self.client.model, question.about, question.system, words, problem, limit
        texts, cut_off, usage = json.loads(self._ledger.paid_once(key, call))
        return Reply(tuple(texts), tuple(cut_off), Usage(*usage))
