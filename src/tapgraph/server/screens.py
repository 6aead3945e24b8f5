"""Routes that take a screen's files, and give a screen back as a picture or as HTML."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile

from tapgraph.errors import InputError
from tapgraph.generation.prediction import describe_elements
from tapgraph.server.replies import HOW_TO_UPLOAD, reply
from tapgraph.server.service import Served

router = APIRouter(tags=["Screens"])
# A screen's HTML holds an app's text and a model's markup, so it gets no script, no network and no origin.
_SEALED = {"content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


@router.post("/screens", status_code=201)
async def upload(
    request: Request,
    service: Served,
    screenshot: UploadFile | None = None,
    hierarchy: UploadFile | None = None,
    app: Annotated[str, Form(max_length=500)] = "",
) -> Response:
    """Upload a screenshot, a hierarchy, or both. Gives its page, and in `screen` a handle to use in other requests."""
    for name in (await request.form()).keys() - {"screenshot", "hierarchy", "app"}:
        raise InputError(f"unknown field {name!r}; send 'screenshot', 'hierarchy', or both")
    if not (screenshot or hierarchy):
        raise InputError(f"no file came; {HOW_TO_UPLOAD}")

    def held() -> dict[str, Any]:
        image, tree = (part.file.read() if part else None for part in (screenshot, hierarchy))
        handle = service.hold_upload(image, tree, app)
        location = service.locate(handle, app)
        return {"screen": handle, "width": location.screen.width, "height": location.screen.height} | location.to_dict()

    lane = service.lanes.usual if hierarchy else service.lanes.slow  # a bare screenshot needs OCR
    return reply(await lane(held), 201)


@router.get("/screens/{screen}")
async def elements(screen: str, service: Served, app: str = "") -> Response:
    """A screen's size and its visible elements."""
    shown = await service.lanes.usual(lambda: service.compile(screen, app).screen)
    return reply({"width": shown.width, "height": shown.height, "elements": describe_elements(shown)})


@router.get("/screens/{screen}/screen.png")
async def rendered(screen: str, service: Served, app: str = "") -> Response:
    """The screen's Level-2 HTML, as Chromium draws it."""
    return Response(await service.lanes.slow(lambda: service.compile(screen, app).png), media_type="image/png")


@router.get("/screens/{screen}/thumbnail.jpg")
async def thumbnail(
    screen: str, service: Served, width: Annotated[int, Query(ge=16, le=2160)] = 240, app: str = ""
) -> Response:
    """The screenshot, scaled down. A screen that has none is drawn from its elements."""
    return Response(await service.lanes.slow(lambda: service.thumbnail(screen, width, app)), media_type="image/jpeg")


@router.get("/screens/{screen}/{level}.html")
async def html(screen: str, level: Literal["level1", "level2"], service: Served, app: str = "") -> Response:
    """The screen as HTML. Level 1 is the page's structure with empty slots, and Level 2 is filled in."""
    page = await service.lanes.slow(lambda: getattr(service.compile(screen, app), level))
    return Response(page, headers=_SEALED, media_type="text/html")


@router.get("/steps/{step}")
async def recorded_step(step: str, service: Served) -> Response:
    """A recorded step that supports a verdict. It has its run, its action, and the screens `before` and `after`."""
    return reply(await service.lanes.usual(lambda: service.graph.recorded_step(step)))
