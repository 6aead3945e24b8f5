"""Pauses each request and WebSocket message of a browser, and applies the request guard's decision."""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tapgraph.ingest.recorders.request_guard import Decision, RequestGuard
from tapgraph.ingest.recorders.web_dump import script
from tapgraph.ingest.recorders.web_request import WEBSOCKET, WebRequest

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page, WebSocketRoute, Worker

_STUB_STATUS_TEXT = "Blocked by tapgraph"  # web_requests.js recognises a stub response by it
_UNKNOWN_QUERY = {
    "errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]
}
_SENT = (Decision.SEND, Decision.SEND_SIGN_IN)


class Interceptor:
    """`accept_document` is called with the URL and frame id of each document, and returns whether it may load."""

    def __init__(self, browser: Browser, guard: RequestGuard, accept_document: Callable[[str, str], bool]) -> None:
        from playwright.sync_api import Error

        self._guard, self._accept_document, self._error_type = guard, accept_document, Error
        self._sent_writes: dict[str, Decision] = {}  # by request id
        # Asking the browser, not a page, also catches redirects, frames, workers and pop-ups before they send anything.
        self._session = browser.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._handle_request)
        self._session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})

    def attach_page(self, page: Page) -> None:
        page.context.add_init_script(script("web_requests.js"))
        page.context.route_web_socket(lambda _: True, self._relay_socket)
        page.on("worker", self._relay_worker_sockets)

    def _handle_request(self, event: dict[str, Any]) -> None:
        with suppress(self._error_type):  # its page has closed
            command, parameters = self._build_reply(event)
            self._session.send(command, {"requestId": event["requestId"], **parameters})

    def _build_reply(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            # The answer to a form is a new document, and the old one must not send anything until then.
            if event["resourceType"] != "Document":
                self._guard.note_sign_in()
            return "Fetch.continueRequest", {}
        request = _parse_request(event)
        if request.resource_type == "Document" and not self._accept_document(request.url, event["frameId"]):
            decision = Decision.ABORT
        else:  # a redirect completes the write that was sent
            earlier_decision = self._sent_writes.pop(event.get("redirectedRequestId", ""), None)
            decision = earlier_decision or self._guard.decide_request(request)
        if decision in _SENT:
            if not request.is_read:
                self._sent_writes[event["requestId"]] = decision
            return "Fetch.continueRequest", {"interceptResponse": decision is Decision.SEND_SIGN_IN}
        if decision is Decision.ABORT:  # an aborted navigation leaves the page as it is, with no error page
            return "Fetch.failRequest", {"errorReason": "Aborted"}
        return "Fetch.fulfillRequest", _build_stub(request, decision)

    def _relay_socket(self, socket: WebSocketRoute) -> None:
        server = socket.connect_to_server()

        def relay_message(message: str | bytes) -> None:
            if self._may_send_message(socket.url, message if isinstance(message, str) else message.decode("latin-1")):
                server.send(message)

        socket.on_message(relay_message)

    def _relay_worker_sockets(self, worker: Worker) -> None:
        """Runs until the worker ends. Playwright gives each event handler its own greenlet, and routes only frames."""
        may_send = False
        with suppress(self._error_type):
            while True:
                may_send = self._may_send_message(*worker.evaluate(script("web_worker_socket.js"), may_send))

    def _may_send_message(self, url: str, message: str | None) -> bool:
        decision = self._guard.decide_request(WebRequest(WEBSOCKET, url, message, resource_type=WEBSOCKET))
        if decision is Decision.SEND_SIGN_IN:
            self._guard.note_sign_in()
        return decision in _SENT


def _parse_request(event: dict[str, Any]) -> WebRequest:
    request = event["request"]
    chunks = [entry.get("bytes") for entry in request.get("postDataEntries", ())]
    is_known = None not in chunks and (chunks or not request.get("hasPostData"))
    body = b"".join(map(base64.b64decode, chunks)).decode(errors="replace") if is_known else None
    headers = {name.lower(): value for name, value in request["headers"].items()}
    return WebRequest(request["method"].upper(), request["url"], body, headers, event["resourceType"])


def _build_stub(request: WebRequest, decision: Decision) -> dict[str, Any]:
    payload: object = {}
    if decision is Decision.REQUEST_QUERY_TEXT:
        payload = [_UNKNOWN_QUERY] * len(request.payload) if isinstance(request.payload, list) else _UNKNOWN_QUERY
    headers = {
        "Content-Type": "application/json",
        "Access-Control-Allow-Origin": request.headers.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
    }
    is_step_stub = decision is Decision.STUB and not request.is_telemetry
    return {
        "responseCode": 200,
        "responsePhrase": _STUB_STATUS_TEXT if is_step_stub else "OK",
        "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
        "body": base64.b64encode(json.dumps(payload).encode()).decode(),
    }
