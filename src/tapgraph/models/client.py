"""The one client for every model behind an OpenAI-compatible server, such as vLLM."""

import base64
import io
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import urlsplit

from PIL import Image
from pydantic import BaseModel, ValidationError

from tapgraph.addresses import is_loopback
from tapgraph.errors import InputError, ModelError, ReplyError
from tapgraph.models.length_limits import remove_length_limits, validate_with_truncation
from tapgraph.screen.screenshot import png_of

if TYPE_CHECKING:
    from openai import OpenAI

Part = str | Image.Image | bytes  # text, a picture, or a picture's file

KEY_VARIABLE = "TAPGRAPH_API_KEY"  # never OPENAI_API_KEY: that one is for OpenAI alone
_CONNECT_SECONDS = 10.0
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_LONGEST_CAUSE = 300


class Usage(NamedTuple):
    calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: Usage) -> Usage:
        return Usage(*(a + b for a, b in zip(self, other, strict=True)))


class Reply(NamedTuple):
    texts: tuple[str, ...]  # one for each of `n`
    cut_off: tuple[bool, ...]  # whether each ran into `max_tokens`, which the server does not count as an error
    usage: Usage

    def whole(self, choice: int = 0) -> str:
        if self.cut_off[choice]:
            raise ReplyError("the model's reply was cut off at the limit of tokens")
        if not self.texts[choice].strip():
            raise ReplyError("the model's reply was empty")
        return self.texts[choice]

    def parsed[Shape: BaseModel](self, shape: type[Shape], choice: int = 0) -> Shape:
        try:
            return validate_with_truncation(shape, self.whole(choice))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))[:60]
            raise ReplyError(f"the model's reply was malformed ({f'{where} ' * bool(where)}{first['msg']})") from None


class Client:
    """`endpoint` defaults to `TAPGRAPH_ENDPOINT`, and `model` to `TAPGRAPH_MODEL` or else the server's only one.

    Nothing is sent until the first question. Threads may share it: at most `concurrency` requests are under way.
    A time-out, a dropped connection, a 429 or a 5xx is tried `retries` more times, and then raises `ModelError`.
    A request that the server refuses, such as too long a prompt, raises `ReplyError`.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        model: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 2,
        concurrency: int = 8,
    ) -> None:
        self.endpoint = _base_url(endpoint or os.environ.get("TAPGRAPH_ENDPOINT", ""))
        if timeout <= 0 or retries < 0 or concurrency < 1:
            raise InputError("a model's timeout and concurrency must be above 0, and its retries at least 0")
        self.concurrency, self._timeout, self._retries = concurrency, timeout, retries
        self.usage = Usage()  # of all requests so far
        self._model = model or os.environ.get("TAPGRAPH_MODEL", "").strip()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has; set it again")
        self._slots = threading.BoundedSemaphore(concurrency)
        self._lock = threading.RLock()
        self._is_closed = False

    @property
    def model(self) -> str:
        with self._lock:
            if not self._model:
                with self._explained():
                    names = [str(model.id) for model in self._openai.models.list().data]
                if len(names) != 1:
                    served = ", ".join(names)[:_LONGEST_CAUSE] or "no model"
                    raise ModelError(f"{self.endpoint} serves {served}; name one with --model or TAPGRAPH_MODEL")
                self._model = names[0]
            return self._model

    def ask(self, *parts: Part, system: str = "", **settings: Any) -> Reply:
        """One question, with the settings of `chat`. Put first what many questions share: the server caches it."""
        return self.chat([*([message("system", system)] if system else []), message("user", *parts)], **settings)

    def ask_for[Shape: BaseModel](self, shape: type[Shape], *parts: Part, system: str = "", **settings: Any) -> Shape:
        """An answer in the shape's JSON schema. A string longer than its field's `max_length` is truncated."""
        return self.ask(*parts, system=system, schema=shape.model_json_schema(), **settings).parsed(shape)

    def chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        schema: Mapping[str, Any] | None = None,
        max_tokens: int | None = 1024,
        temperature: float = 0,
        seed: int | None = None,
        n: int = 1,
    ) -> Reply:
        """`max_tokens` of None allows all that the model's context has room for."""
        request: dict[str, Any] = {"model": self.model, "messages": list(messages), "temperature": temperature, "n": n}
        request |= {name: value for name, value in (("max_tokens", max_tokens), ("seed", seed)) if value is not None}
        if schema is not None:  # vLLM ignores its older `guided_json` without a word
            json_schema = {"name": "reply", "schema": remove_length_limits(schema)}
            request["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        with self._slots, self._explained():
            completion = self._openai.chat.completions.create(**request)
            choices, used = [completion.choices[number] for number in range(n)], completion.usage
            reply = Reply(
                tuple(str(choice.message.content or "") for choice in choices),
                tuple(choice.finish_reason == "length" for choice in choices),
                Usage(1, int(used.prompt_tokens), int(used.completion_tokens)) if used else Usage(1),
            )
        with self._lock:
            self.usage = self.usage.plus(reply.usage)
        return reply

    def map[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Does work that asks this client on several items at once, so that the server batches. Order is kept."""
        pool, pending = ThreadPoolExecutor(self.concurrency, "tapgraph-model"), deque[Future[Result]]()
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) >= 2 * self.concurrency:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        """Work that `map` still has under way asks nothing more."""
        with self._lock:
            self._is_closed = True
            if opened := vars(self).pop("_connection", None):
                opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _openai(self) -> OpenAI:
        with self._lock:
            if self._is_closed:
                raise ModelError("the model's client is closed; make a new one")
            return self._connection

    @cached_property
    def _connection(self) -> OpenAI:
        import openai

        # Screens go only where the user said: not after a redirect, nor through a proxy on the way to this machine.
        is_local = is_loopback(urlsplit(self.endpoint).hostname or "")
        hooks = {"request": [self._own_headers]}
        return openai.OpenAI(
            base_url=self.endpoint,
            api_key=self._key or "none",
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)),
            max_retries=self._retries,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local, event_hooks=hooks),
        )

    def _own_headers(self, request: Any) -> None:
        """The library adds what the environment holds for OpenAI, which is no other server's business."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import openai

        where = self.endpoint
        try:
            yield
        except openai.APITimeoutError:
            raise ModelError(f"{where} did not answer in {self._timeout:g} s; check it, or raise --timeout") from None
        except openai.APIConnectionError:
            raise ModelError(f"cannot reach {where}; start the model's server, or check --endpoint") from None
        except openai.APIStatusError as error:
            said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
            said = " ".join((said.replace(self._key, "***") if self._key else said).split())[:_LONGEST_CAUSE]
            cause = f"{where} answered {error.status_code}" + f" ({said.rstrip('.')})" * bool(said)
            if error.status_code in (400, 413, 422):
                raise ReplyError(f"{cause}; check the model's limits on the server") from None
            raise ModelError(f"{cause}; {_fix(error.status_code)}") from None
        except openai.OpenAIError, AttributeError, TypeError, LookupError, ValueError:  # replies are not validated
            raise ModelError(f"{where} did not answer as an OpenAI-compatible server; check --endpoint") from None


def message(role: str, *parts: Part) -> dict[str, Any]:
    """One turn of a chat. Text alone is a plain string, which every chat template reads."""
    texts = [part.encode(errors="replace").decode() if isinstance(part, str) else None for part in parts]
    if None not in texts:
        return {"role": role, "content": "\n".join(filter(None, texts))}
    content = [
        {"type": "text", "text": text} if isinstance(part, str) else {"type": "image_url", "image_url": _url(part)}
        for part, text in zip(parts, texts, strict=True)
    ]
    return {"role": role, "content": content}


def _url(picture: Image.Image | bytes) -> dict[str, str]:
    if isinstance(picture, Image.Image):
        picture = png_of(picture)
    kind = Image.open(io.BytesIO(picture)).get_format_mimetype()
    return {"url": f"data:{kind};base64,{base64.b64encode(picture).decode()}"}


def _fix(status: int) -> str:
    if status in (401, 403):
        return f"set {KEY_VARIABLE} to the server's key"
    if status == 429:
        return "lower --concurrency, or try again later"
    return "check --model and --endpoint" if status < 500 else "see the server's log"


def _base_url(endpoint: str) -> str:
    """Takes an address with or without its scheme, its `/v1` or its `/chat/completions`."""
    if not (endpoint := endpoint.strip()):
        raise InputError("this needs a model; name its server with --endpoint URL or TAPGRAPH_ENDPOINT")
    bad = InputError("the endpoint is not a server's address; give one such as http://localhost:8000/v1")
    try:
        url = urlsplit(endpoint if "://" in endpoint else f"http://{endpoint}")
        _ = url.port
    except ValueError:
        raise bad from None
    if url.username or url.password or url.query:
        raise InputError(f"the endpoint holds a password or a query; give the bare address, and set {KEY_VARIABLE}")
    if url.scheme not in ("http", "https") or not url.hostname or " " in endpoint:
        raise bad
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/').removesuffix('/chat/completions') or '/v1'}"
