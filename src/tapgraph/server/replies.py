"""Replies are JSON, and every error is `{"error": "one line"}`."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tapgraph.errors import GraphError, InputError, ModelError, TapgraphError
from tapgraph.server.wording import for_clients

_encode = msgspec.json.Encoder(enc_hook=str).encode
_STATUSES = {InputError: 400, ModelError: 502, GraphError: 503, TapgraphError: 501}
_UPLOAD_FIELDS = ("screenshot", "hierarchy")
HOW_TO_UPLOAD = "send a screen's files to POST /api/screens as a form (curl -F screenshot=@FILE -F hierarchy=@FILE)"


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_encode(value), status, headers, "application/json")


def busy(message: str) -> HTTPException:
    return HTTPException(429, message, {"Retry-After": "1"})


def error_reply(error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
        if message == "Not Found":
            message = "there is no such route; they start with /api/, and /docs lists them"
        elif message == "Method Not Allowed":
            message = "this route takes another method; /docs lists them"
    elif isinstance(error, RequestValidationError):
        status, message = 400, _what_is_wrong(error.errors())
    elif isinstance(error, TapgraphError):
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        message = for_clients(str(error), "GET /api/pages")
    else:
        logging.getLogger("uvicorn.error").error("A request failed", exc_info=error)
        status, message = 500, f"a fault in tapgraph ({type(error).__name__}); the server's log has the trace"
    return reply({"error": " ".join(message.split())[:1000].encode(errors="replace").decode()}, status, headers)


def _what_is_wrong(problems: Sequence[Mapping[str, Any]]) -> str:
    """Only the field and the rule are named: the value may be a password."""
    problem = min(problems, key=lambda each: each["type"] == "missing")  # a missing field is often a misnamed one
    missing = [str(each["loc"][-1]) for each in problems if each["type"] == "missing"]
    kind, field = problem["type"], ".".join(map(str, problem["loc"][1:2]))
    if kind == "json_invalid":
        return f"the body is not valid JSON ({problem['ctx']['error']})"
    if not field:
        return "the body must be a JSON object, sent with Content-Type: application/json"
    if field in _UPLOAD_FIELDS:
        return f"{HOW_TO_UPLOAD}, and give the handle that comes back as 'screen'"
    if kind == "extra_forbidden":
        return f"unknown field {field!r}{''.join(f', and no {name!r}' for name in missing)}; /docs lists the fields"
    return f"{field!r} is missing" if kind == "missing" else f"bad {field!r}: {problem['msg']}"
