"""Routes that ask about an app as a whole: its map and pages, paths, search, diffs and Cypher."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field

from tapgraph.graph.user_query import DEFAULT_ROWS, DEFAULT_SECONDS
from tapgraph.query.routes import Order
from tapgraph.server import limits
from tapgraph.server.bodies import Body, Name
from tapgraph.server.replies import reply
from tapgraph.server.service import Served

router = APIRouter(tags=["The graph"])


class OfApp(Body):
    app: Name = Field("", description="Needed only if several apps were recorded.")


class OfBuild(OfApp):
    build: Name | None = Field(None, description="Use only this build's steps.", examples=[None])


class TwoBuilds(OfApp):
    old: Name | None = Field(None, description="A build.")
    new: Name | None = Field(None, description="A later build.")


class OnePage(OfBuild):
    page: Name


class PathQuestion(OfBuild):
    to: Name = Field(description="A page's name or id.")
    start: Name | None = Field(None, description="A page or a handle. By default, the start page.", examples=[None])
    k: int = Field(1, description="How many paths.")
    by: Order = "shortest"


class Search(OfApp):
    query: Name
    meaning: bool = Field(False, description="By meaning, not by words. The server needs the extra `semantic`.")
    limit: int = Field(10, le=1000)


class Cypher(Body):
    query: str = Field(examples=["MATCH (c:Cluster) RETURN c.name AS page ORDER BY page"])
    parameters: dict[str, Any] = Field({}, examples=[{}])
    timeout: float = Field(DEFAULT_SECONDS, gt=0, le=limits.MAX_CYPHER_SECONDS, description="In seconds.")
    limit: int = Field(DEFAULT_ROWS, ge=1, le=limits.MAX_CYPHER_ROWS, description="More rows than this are an error.")


@router.post("/paths")
async def paths(body: PathQuestion, service: Served) -> Response:
    """The best paths to a page, as actions. From a handle, `next` is what to do now, in that screen's pixels."""

    def found() -> list[dict[str, Any]]:
        start = service.place(body.start) if body.start else None
        return [path.to_dict() for path in service.graph.paths(start=start, **body.model_dump(exclude={"start"}))]

    return reply(await service.lanes.usual(found))


@router.get("/search")
async def search(given: Annotated[Search, Query()], service: Served) -> Response:
    """The pages that show these words, the best first."""
    lane = service.lanes.slow if given.meaning else service.lanes.usual
    return reply(await lane(lambda: service.graph.search(**dict(given))))


@router.post("/cypher")
async def cypher(body: Cypher, service: Served) -> Response:
    """The rows of a query that only reads the graph."""
    return reply(await service.lanes.cypher(lambda: service.graph.cypher(**dict(body))))


@router.get("/stats")
async def stats(service: Served) -> Response:
    """How many apps, runs, screens, clusters, steps and transitions the graph has."""
    return reply(await service.lanes.usual(service.graph.stats))


@router.get("/apps")
async def apps(service: Served) -> Response:
    """Each app, with its builds and its numbers of pages, screens and runs."""
    return reply(await service.lanes.usual(service.graph.apps))


@router.get("/runs")
async def runs(given: Annotated[OfBuild, Query()], service: Served) -> Response:
    """The runs, the oldest first. `origin` is recorded or synthetic."""
    return reply(await service.lanes.usual(lambda: service.graph.runs(**dict(given))))


@router.get("/map", name="map")
async def app_map(scope: Annotated[OfBuild, Query()], service: Served) -> Response:
    """An app's `pages`, its `start` page, and the `moves` between them."""
    return reply(await service.lanes.usual(lambda: service.graph.map(**dict(scope)).to_dict()))


@router.get("/pages")
async def pages(scope: Annotated[OfBuild, Query()], service: Served) -> Response:
    """An app's pages. The start page comes first, and then the rest by depth."""
    return reply(await service.lanes.usual(lambda: service.graph.pages(**dict(scope))))


@router.get("/page")
async def page(given: Annotated[OnePage, Query()], service: Served) -> Response:
    """One page. Gives its `screens`, `controls`, `ways_in` and `ways_out`, and the steps behind each way."""
    return reply(await service.lanes.usual(lambda: service.graph.page(**dict(given))))


@router.get("/reports/{name}")
async def report(name: str, scope: Annotated[OfBuild, Query()], service: Served) -> Response:
    """The rows of one report, as `tapgraph report` gives them."""
    return reply(await service.lanes.usual(lambda: service.graph.report(name, **dict(scope))))


@router.get("/diff")
async def diff(given: Annotated[TwoBuilds, Query()], service: Served) -> Response:
    """The `changes` between two builds. By default, those are the newest and the one before it."""
    return reply(await service.lanes.usual(lambda: service.graph.diff(**dict(given)).to_dict()))
