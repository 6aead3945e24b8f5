"""What every request passes first: who may ask, how much they may send, and how many may wait."""

import asyncio
import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tapgraph.addresses import is_loopback
from tapgraph.server import limits
from tapgraph.server.peer_user import PeerUserCheck
from tapgraph.server.replies import busy, error_reply

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' blob: data:; style-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


class Guard:
    """With no token, only this user and a loopback Host are served. With one, all of /api needs the token."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._requests = self._uploads = 0
        self._peers = PeerUserCheck()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, own = True, dict(message["headers"])
                message["headers"] = [*message["headers"], *(pair for pair in _HEADERS if pair[0] not in own)]
            await send(message)

        headers, is_upload = dict(scope["headers"]), scope["path"] == "/api/screens"
        try:
            if not self._token and self._peers.is_other_user(scope.get("client"), scope.get("server")):
                raise HTTPException(403, "this server answers only its own user; set TAPGRAPH_TOKEN to serve others")
            self._check_sender(headers, scope["path"])
            limit = limits.MAX_UPLOAD_BYTES if is_upload else limits.MAX_JSON_BYTES
            if int(headers.get(b"content-length", 0)) > limit:
                raise _too_large(limit)
            with self._place(is_upload):
                await self._app(scope, _bounded(receive, limit), send_with_headers)
        except Exception as error:
            if started:
                raise
            await error_reply(error)(scope, receive, send_with_headers)

    def _check_sender(self, headers: dict[bytes, bytes], path: str) -> None:
        host = headers.get(b"host", b"").lower()
        if not self._token and not is_loopback(_host_name(host)):
            raise HTTPException(403, "this server answers only to localhost; set TAPGRAPH_TOKEN to serve other names")
        if (origin := headers.get(b"origin")) is not None and origin.lower().partition(b"://")[2] != host:
            raise HTTPException(403, "a page of another origin may not call this server; call it from a program")
        if self._token and path.startswith("/api/"):
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token):
                message = "this server needs its token; send it as 'Authorization: Bearer TOKEN'"
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    @contextmanager
    def _place(self, is_upload: bool) -> Iterator[None]:
        """A request has at most one job waiting, so this bounds every queue behind it."""
        if self._requests >= limits.MAX_REQUESTS or (is_upload and self._uploads >= limits.MAX_UPLOADS_AT_ONCE):
            raise busy("too many requests are waiting; send fewer at once, and try again")
        self._requests += 1
        self._uploads += is_upload
        try:
            yield
        finally:
            self._requests -= 1
            self._uploads -= is_upload


@lru_cache(maxsize=64)
def _host_name(header: bytes) -> str:
    try:
        return "" if b"@" in header else urlsplit("//" + header.decode()).hostname or ""
    except ValueError:
        return ""


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the body is larger than the limit of {limit // 2**20} MB; send less")


def _bounded(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length, and a client that stalls would keep its place for ever."""
    size, whole, deadline = 0, False, asyncio.get_running_loop().time() + limits.BODY_SECONDS

    async def receive_within_limits() -> Message:
        nonlocal size, whole
        try:
            async with asyncio.timeout_at(None if whole else deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the body took over {limits.BODY_SECONDS} seconds; send it again") from None
        size, whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > limit:
            raise _too_large(limit)
        return message

    return receive_within_limits
