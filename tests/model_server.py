"""A server on loopback that answers as vLLM was seen to. Tests script what its model says.

    model_server.say("a text", {"as": "JSON"}, Status(500), HANG, DROP)    # one for each request, in turn
    model_server.answer = lambda request: ...                              # once those are used up
    Client(model_server.url)

A token is four characters, and a picture is 64 tokens.
"""

import base64
import io
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from PIL import Image

MODEL = "test/model"
HANG, DROP = object(), object()


class Status(NamedTuple):
    code: int
    message: str = "it went wrong"
    headers: dict = {}  # noqa: RUF012


class Raw(NamedTuple):
    """A 200 with this body."""

    body: bytes
    kind: str = "application/json"


class CutOff(NamedTuple):
    """A reply that reached `max_tokens`."""

    text: str


class Choices(NamedTuple):
    """Different answers to a request with `n` above 1."""

    answers: list


class Request(NamedTuple):
    body: dict
    headers: dict

    @property
    def parts(self):
        contents = [message["content"] for message in self.body["messages"]]
        return [p for c in contents for p in ([{"type": "text", "text": c}] if isinstance(c, str) else c)]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def images(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]

    @property
    def schema(self):
        """As in vLLM, `guided_json` counts for nothing."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def tokens(self):
        return len(self.text) // 4 + 64 * len(self.images)


class ModelServer:
    def __init__(self, *, models=(MODEL,), key=None, max_model_len=32_768, max_images=4):
        """`max_images=0` is a text model."""
        self.models, self.key, self.max_model_len, self.max_images = list(models), key, max_model_len, max_images
        self.requests = []  # every chat request, refused ones too
        self.most_at_once = 0
        self.answer = lambda _: Status(418, "the test scripted no more replies")
        self._script, self._at_once, self._lock, self._closing = deque(), 0, threading.Lock(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *answers):
        """Each is text, a dict or list to send as JSON, one of this module's kinds, or a function of the request."""
        self._script.extend(answers)
        return self

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _respond(self, request):
        with self._lock:
            self.requests.append(request)
            answer = self._refusal(request) or (self._script.popleft() if self._script else self.answer)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = answer(request) if callable(answer) else answer
            if answer is HANG:
                self._closing.wait(60)
            return (
                answer if answer in (HANG, DROP) or isinstance(answer, Status | Raw) else _completion(request, answer)
            )
        finally:
            with self._lock:
                self._at_once -= 1

    def _refusal(self, request):
        body = request.body
        if body["model"] not in self.models:
            return Status(404, f"The model `{body['model']}` does not exist. Valid models: {', '.join(self.models)}.")
        if request.images and not self.max_images:
            return Status(400, f"{body['model']} is not a multimodal model")
        if len(request.images) > self.max_images:
            return Status(400, f"At most {self.max_images} image(s) may be provided in one prompt.")
        if request.tokens + body.get("max_tokens", 1) > self.max_model_len:
            return Status(400, f"This model's maximum context length is {self.max_model_len} tokens.")
        if body.get("n", 1) > 1 and body.get("temperature") == 0:
            return Status(400, f"n must be 1 when using greedy sampling, got {body['n']}.")
        if any(part in json.dumps(request.schema) for part in ('"uniqueItems"', '"enum": []')):
            return Status(400, "Grammar error: the schema is not supported")
        return None


def _completion(request, answer):
    choices, room = [], 4 * request.body.get("max_tokens", 10**9)
    for index, one in enumerate(answer.answers if isinstance(answer, Choices) else [answer] * request.body.get("n", 1)):
        text = one.text if isinstance(one, CutOff) else one if isinstance(one, str) else json.dumps(one)
        finish = "length" if isinstance(one, CutOff) or len(text) > room else "stop"
        message = {"role": "assistant", "content": text[:room]}
        choices.append({"index": index, "message": message, "finish_reason": finish})
    written = sum(-(-len(choice["message"]["content"]) // 4) for choice in choices)
    usage = {"prompt_tokens": request.tokens, "completion_tokens": written, "total_tokens": request.tokens + written}
    reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": request.body["model"]}
    return Raw(json.dumps(reply | {"choices": choices, "usage": usage}).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = [{"id": name, "object": "model", "owned_by": "vllm"} for name in self.server.owner.models]
        self._send(self._turned_away("/v1/models") or Raw(json.dumps({"object": "list", "data": models}).encode()))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        self._send(self._turned_away("/v1/chat/completions") or self.server.owner._respond(request))

    def _turned_away(self, path):
        if (key := self.server.owner.key) and self.headers.get("Authorization") != f"Bearer {key}":
            return Status(401, "Unauthorized")
        return None if self.path == path else Status(404, "Not Found")

    def _send(self, answer):
        if answer in (HANG, DROP):
            return
        code, headers = 200, {}
        if isinstance(answer, Status):
            code, headers = answer.code, {"Retry-After-Ms": "1"} | answer.headers  # so that retries take no time
            error = {"message": answer.message, "type": "BadRequestError", "param": None, "code": code}
            answer = Raw(json.dumps({"error": error}).encode())
        self.send_response(code)
        for name, value in (headers | {"Content-Type": answer.kind, "Content-Length": len(answer.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
