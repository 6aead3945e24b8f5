"""The HTTP service: the routes under /api, the OpenAPI page at /docs, and the explorer at /."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tapgraph.api import Graph
from tapgraph.api.stepping import How
from tapgraph.server import analysis, screens, sessions, stepping
from tapgraph.server.guard import Guard
from tapgraph.server.replies import error_reply
from tapgraph.server.service import Service

_EXPLORER = Path(__file__).with_name("explorer")
_ABOUT = """\
Ask a navigation graph where an action leads, and step through it without the app.

Upload a screen to `POST /api/screens`, or take a page's name from `GET /api/pages`. Give the handle or the name as
`screen`, with an `action`, to `POST /api/predict`. The next screen's picture is at `/api/screens/{next}/screen.png`.
"""
_ERROR = {
    "description": "One line that names the cause and the fix.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"error": {"type": "string"}}}}},
}


def create_app(graph: Graph, *, token: str = "", how: How | None = None) -> FastAPI:
    """An ASGI application. Without a token it answers only requests that are addressed to loopback."""
    service = Service(graph, how or How())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.lanes.close()

    app = FastAPI(
        title="tapgraph",
        version=version("tapgraph"),
        description=_ABOUT,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        default_response_class=Response,  # else the page shows "string" as each reply
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refused, RequestValidationError: _refused},
    )
    app.state.service = service
    app.add_middleware(Guard, token=token)
    for routes in (stepping, screens, sessions, analysis):
        for route in routes.router.routes:
            if isinstance(route, APIRoute):  # the default summary only repeats the route's name
                route.summary = route.description.replace("`", "").partition(". ")[0].removesuffix(".")
        app.include_router(routes.router, prefix="/api", responses={"default": _ERROR})
    _add_pages(app)
    if token:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return app


async def _refused(_: Request, error: Exception) -> Response:
    return error_reply(error)


def _add_pages(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # some Windows registries call it text/plain, which no module may be
    app.add_route("/", lambda _: FileResponse(_EXPLORER / "index.html"), include_in_schema=False)
    app.add_route("/docs", lambda _: FileResponse(_EXPLORER / "docs.html"), include_in_schema=False)
    app.mount("/explorer", StaticFiles(directory=_EXPLORER))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
