"""One HTTP request or WebSocket message of a web app, and what it shows about its own effect."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from tapgraph.ingest.recorders import graphql
from tapgraph.ingest.recorders.guard import compile_word_matcher, is_destructive_identifier

WEBSOCKET = "WebSocket"  # the `method` and `resource_type` of a message

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_OVERRIDE_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")
_ACTION_PARAMETERS = ("action", "act", "do", "op", "operation", "cmd", "command", "task", "method", "type")
_MAX_SEGMENT_WORDS = 3  # a longer path segment is the slug of a title, and only its first word counts
_STATIC_FILE = re.compile(r"\.(?:m?js|css|map|svg|png|jpe?g|gif|webp|avif|ico|woff2?|ttf)$", re.IGNORECASE)
_URL = re.compile(
    r"""(?P<scheme>\b[a-z]{2,5}://)(?:[^/?#\s]*@)?(?P<host>[^/?#\s"]*)(?P<path>[^?#\s"]*)[^\s"]*""", re.IGNORECASE
)
_TOKEN_SEGMENT = re.compile(r".{31,}|(?=.*\d).{8,}|(?=(?:.*[A-Z]){4}).{12,}|.*[;=:@].*")
_ITEM_ID = re.compile(r"(?!(?:19|20)\d\d$)\d+|[0-9a-f]{8,}")  # not a year
_SINGLE_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)(?:\[\d*\])?")
_TIMESTAMP = re.compile(r"\b1\d{9}(?:\d{3})?(?:\.\d+)?\b|\d{4}-\d\d-\d\dT[\d:.]+")
# Engine.IO's and SignalR's control frames, and the keep-alive messages of other protocols.
_CONTROL_MESSAGE = re.compile(r'[235]|40|[23]probe|p[io]ng|heartbeat|\{"type":6\}\x1e|', re.IGNORECASE)
_CONTROL_TYPES = ("ping", "pong", "heartbeat", "connection_init", "complete", "stop")

# These words are a command beside an item's id or as the value of an action parameter, and elsewhere may name a page.
_is_command = compile_word_matcher(
    """del, archive, trash, cancel, reset, clear, close, approve, reject, accept, decline, publish, enable, disable,
    activate, toggle, block, lock, unlock, restore, pay, send, resend, like, vote, upvote, downvote, follow, mark"""
)
# A parameter's name is a command if it starts with a verb, as `del_id` does. `block_id` starts with a noun.
_COMMAND_PARAMETER = re.compile(
    r"(?i:del|rm|add|trash|cancel|clear|approve|reject|decline|enable|disable|activate|toggle|unlock|restore|resend"
    r"|upvote|downvote|mark)(?![a-z])(?:(?<=[a-z])|(?![A-Z])).*"
)
_COMMAND_VALUE = re.compile(r"true|yes|y|on|all|(?:[a-z]+[_-]?)?0*[1-9][\d,]*|(?=.*[1-9])[0-9a-f-]{8,}", re.IGNORECASE)
_is_telemetry_name = compile_word_matcher(
    """analytics, telemetry, rum, pageview, vitals, sentry, mixpanel, amplitude,
    posthog, plausible, matomo, hotjar, datadoghq, doubleclick"""
)
_is_common_telemetry_path = compile_word_matcher("collect, track, tracking, metrics, stats")


def redact_urls(text: str) -> str:
    """Removes the userinfo, query and fragment of each URL, and puts `*` for a path segment that may be a token."""

    def redact_match(url: re.Match[str]) -> str:
        segments = ("*" if _TOKEN_SEGMENT.fullmatch(segment) else segment for segment in url["path"].split("/"))
        return f"{url['scheme']}{url['host']}{'/'.join(segments)}"

    return _URL.sub(redact_match, text)


def _is_command_parameter(name: str, value: str) -> bool:
    """Whether `name` is a command word and `value` is an id or is truthy, as in `del=3` or `archive=true`."""
    if not _COMMAND_VALUE.fullmatch(value):
        return False
    if _COMMAND_PARAMETER.fullmatch(name):
        return True
    is_date = re.fullmatch(r"(?:19|20)\d\d(?:-\d\d)*", value)  # as in `archive=2020`
    return bool(_SINGLE_WORD.fullmatch(name)) and _is_command(name) and not is_date


@dataclass(frozen=True)
class WebRequest:
    method: str
    url: str = field(repr=False)
    body: str | None = field(default="", repr=False)  # None if the browser does not provide it, as for a stream
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # the names are in lower case
    resource_type: str = "XHR"  # as the DevTools protocol names it; a beacon is "Ping"

    @property
    def description(self) -> str:
        return f"{self.effective_method} {redact_urls(self.url)}"

    @property
    def endpoint(self) -> str:
        return f"{self.effective_method} {self.url.partition('?')[0]}"

    @property
    def signature(self) -> str | None:
        """Equal for two requests that differ at most in timestamps. None if the body is unknown."""
        return None if self.body is None else _TIMESTAMP.sub("0", f"{self.effective_method} {self.url} {self.body}")

    @cached_property
    def payload(self) -> Any:
        """The body as a JSON value, or else as a dictionary of form fields."""
        if self.headers.get("content-type", "").partition(";")[0] == "application/graphql":
            return {"query": self.body}
        with suppress(ValueError, RecursionError):
            return json.loads(self.body or "")
        return dict(parse_qsl(self.body or ""))

    @cached_property
    def effective_method(self) -> str:
        """The method after any override. An override never makes a request safe."""
        overrides = [self.headers.get(name) for name in _OVERRIDE_HEADERS]
        overrides += [value for name, value in self._parameters if name == "_method"]
        unsafe_methods = (method.upper() for method in overrides if method and method.upper() not in _SAFE_METHODS)
        return next((method for method in unsafe_methods if method in ("POST", "PUT", "PATCH", "DELETE")), self.method)

    @cached_property
    def is_read(self) -> bool:
        """Whether the protocol says that it changes no data."""
        if self.method == WEBSOCKET:
            return self._is_read_message()
        if self.effective_method in _SAFE_METHODS:
            return not self.is_mutation
        return self.effective_method == "POST" and graphql.is_read_only(self.payload) and not self.is_mutation

    @cached_property
    def is_mutation(self) -> bool:
        payloads = [self.payload, *({"query": value} for name, value in self._query_parameters if name == "query")]
        return any("mutation" in graphql.list_selected_types(payload) for payload in payloads)

    @cached_property
    def is_destructive(self) -> bool:
        """Whether the URL or an action parameter names a destructive command."""
        path = unquote(urlsplit(self.url).path)
        if self.method == "OPTIONS" or _STATIC_FILE.search(path):
            return False
        if any(starmap(_is_command_parameter, self._query_parameters)):
            return True
        words_by_segment = [re.findall(r"[^\W_]+", segment) for segment in path.split("/")]
        segments = [" ".join(words if len(words) <= _MAX_SEGMENT_WORDS else words[:1]) for words in words_by_segment]
        commands = [value for name, value in self._parameters if name.lower() in _ACTION_PARAMETERS]
        for left, right in pairwise([*segments, *(value for _, value in self._query_parameters[:1])]):
            commands += [word for word, other in ((left, right), (right, left)) if _ITEM_ID.fullmatch(other)]
        names = [*segments, *commands, *(name for name, _ in self._query_parameters)]
        return any(map(is_destructive_identifier, names)) or any(map(_is_command, commands))

    @property
    def is_plain_post(self) -> bool:
        """Whether it is a POST or a message that shows no sign of being a write, and so may be a read or telemetry."""
        return self.effective_method in ("POST", WEBSOCKET) and not self.is_mutation and not self.is_destructive

    @property
    def is_telemetry(self) -> bool:
        if self.resource_type == "CSPViolationReport":
            return True
        parts = urlsplit(self.url)
        # The app's own host name says nothing about one of its requests.
        host = "" if urlsplit(self.headers.get("origin", "")).netloc == parts.netloc else parts.netloc
        is_script_post = self.is_plain_post and self.resource_type not in ("Document", WEBSOCKET)
        return is_script_post and _is_telemetry_name(f"{host} {parts.path}")

    @property
    def has_common_telemetry_path(self) -> bool:
        """Whether the last path segment is usual for telemetry, though an app's own API may have it too."""
        return _is_common_telemetry_path(urlsplit(self.url).path.rstrip("/").rpartition("/")[2])

    def contains_text(self, text: str) -> bool:
        """Whether the body has `text` as a whole value or word, in plain, URL or JSON encoding."""
        pattern = re.compile(rf"(?<![^\W_])(?:{re.escape(text)}|{re.escape(json.dumps(text)[1:-1])})(?![^\W_])")
        body = self.body or ""
        return any(map(pattern.search, (body, unquote_plus(body), json.dumps(self.payload))))

    def list_names(self) -> Iterator[str]:
        """Yields what names the operation: the path, the action parameters and a GraphQL document."""
        yield unquote(urlsplit(self.url).path)
        yield from (value for name, value in self._parameters if name.lower() in (*_ACTION_PARAMETERS, "operationname"))
        if self.is_mutation and isinstance(self.payload, dict):
            yield "".join(re.findall(r"\{\s*\w+", str(self.payload.get("query")))[:1])

    @cached_property
    def _query_parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url).query, keep_blank_values=True)

    @cached_property
    def _parameters(self) -> list[tuple[str, str]]:
        fields = self.payload.items() if isinstance(self.payload, dict) else ()
        return [*self._query_parameters, *((name, value) for name, value in fields if isinstance(value, str))]

    def _is_read_message(self) -> bool:
        match self.payload:
            case {"type": "subscribe" | "start", "payload": operation}:
                return graphql.is_read_only(operation)
            case {"type": kind} | {"event": kind} | [_, _, "phoenix", kind, _] if kind in _CONTROL_TYPES:
                return True
        return self.body is not None and bool(_CONTROL_MESSAGE.fullmatch(self.body))
