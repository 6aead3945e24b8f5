"""For analysts: the map, paths, reports, search, diffs, Cypher and exports.

A page is given by its name or id. `app` is needed only if several were recorded and no page tells which is meant.
`build` keeps to one build's steps.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tapgraph.api.stepping import Stepping, Where
from tapgraph.errors import InputError, did_you_mean
from tapgraph.graph.engines.base import Row
from tapgraph.graph.user_query import DEFAULT_ROWS, DEFAULT_SECONDS, run_user_query
from tapgraph.graph.view import View
from tapgraph.query.names import builds_of, find_page, require_app, require_build, tested_apps
from tapgraph.query.verdicts import Keys

# Each method imports what it needs, so that `check` and `stats` never wait for NetworkX.
if TYPE_CHECKING:
    from tapgraph.models.embedder import Embedder
    from tapgraph.query.app_map import AppMap
    from tapgraph.query.diff import Diff
    from tapgraph.query.paths import Path
    from tapgraph.query.routes import Order

MAX_PATHS = 100


class Analysis(Stepping):
    def apps(self) -> list[Row]:
        """Each app, with its numbers of pages, screens and runs, and its builds."""
        from tapgraph.query import listings

        with self.store.reading() as view:
            return listings.app_rows(view)

    def runs(self, *, app: str = "", build: str | None = None) -> list[Row]:
        """The oldest first."""
        from tapgraph.query import listings

        with self.store.reading() as view:
            require_app(view, app)
            require_build(view, build)
            return listings.run_rows(view, app, build)

    def map(self, *, app: str = "", build: str | None = None) -> AppMap:
        """An app's pages, its start page and the moves between them. Its `routes` are a NetworkX graph."""
        from tapgraph.query.app_map import app_map, chosen_app

        with self.store.reading() as view:
            return app_map(view, chosen_app(view, app), build)

    def pages(self, *, app: str = "", build: str | None = None) -> list[Row]:
        """The start page first, then by depth. Each other app is one row, with `exit`."""
        from tapgraph.query import listings

        return listings.page_rows(self.map(app=app, build=build))

    def page(self, page: str, *, app: str = "", build: str | None = None) -> dict[str, Any]:
        """A page's `screens`, `controls`, `ways_in` and `ways_out`, and the steps behind each way."""
        from tapgraph.query import listings
        from tapgraph.query.map_names import map_with, visited

        with self.store.reading() as view:
            found = map_with(view, page, app, build)
            return listings.page_details(view, found, visited(view, found, page))

    def targets(self, screen: Where, *, app: str = "", keys: Keys = "control", build: str | None = None) -> list[Row]:
        """Every control of a screen: its label, role and box, an action on it, and the verdict and targets."""
        from tapgraph.query.screen_targets import control_rows

        with self.store.reading() as view:
            require_build(view, build)
            return list(control_rows(view, self.locate(screen, app=app), keys, build))

    def paths(
        self,
        to: str,
        start: Where | None = None,
        *,
        k: int = 1,
        by: Order = "shortest",
        app: str = "",
        build: str | None = None,
    ) -> list[Path]:
        """The k best paths to a page, from another page, from a live screen, or else from the start page.

        From a live screen, each path's `next` is the action to perform now, in that screen's pixels.
        """
        from tapgraph.query.map_names import map_with, node
        from tapgraph.query.paths import performable
        from tapgraph.query.route_search import find_routes

        if not 1 <= k <= MAX_PATHS:
            raise InputError(f"k must be from 1 to {MAX_PATHS}")
        if by not in ("shortest", "reliable"):
            raise InputError(f"unknown order {by!r}; use 'shortest' or 'reliable'")
        with self.store.reading() as view:
            location = None if start is None or isinstance(start, str) else self.locate(start)
            app = app or _app_of(view, location.cluster if location else str(start or ""))
            found, live = map_with(view, to, app, build), None
            if location:
                if location.cluster is None:
                    return []
                start, live = location.cluster, location.screen
            source, target = found.start if start is None else node(view, found, str(start)), node(view, found, to)
            if source not in found.pages or target not in found.pages:
                return []
            found, routes = find_routes(view, found, source, target, k, by)
            return [performable(view, found, source, route, live) for route in routes]

    def path(
        self,
        to: str,
        start: Where | None = None,
        *,
        by: Order = "shortest",
        app: str = "",
        build: str | None = None,
    ) -> Path | None:
        """The best of `paths`, or None if none was recorded."""
        return next(iter(self.paths(to, start, by=by, app=app, build=build)), None)

    def reachable(
        self,
        page: str,
        *,
        within: int | None = None,
        backwards: bool = False,
        app: str = "",
        build: str | None = None,
    ) -> list[Row]:
        """The pages that one can reach from this one, or with `backwards` those that lead to it. The nearest first."""
        from tapgraph.query.map_names import map_with, visited
        from tapgraph.query.routes import router

        if within is not None and within < 0:
            raise InputError("'within' is a number of actions, so it cannot be negative")
        with self.store.reading() as view:
            found = map_with(view, page, app, build)
            measure = router(found).distances_to if backwards else router(found).distances_from
            distances = measure(visited(view, found, page), within)
        return [{"page": found.names[each], "actions": actions, "id": each} for each, actions in distances.items()]

    def report(self, name: str, *, app: str = "", build: str | None = None) -> list[Row]:
        """One of depth, dead-ends, loops, gateways, hubs, unstable, coverage and untried."""
        from tapgraph.query.reports import REPORTS

        if name not in REPORTS:
            raise InputError(
                f"there is no report {name!r}{did_you_mean(name, REPORTS) or '; use ' + ', '.join(REPORTS)}"
            )
        with self.store.reading() as view:
            return REPORTS[name](view, self.map(app=app, build=build))

    def search(self, query: str, *, meaning: bool = False, limit: int = 10, app: str = "") -> list[Row]:
        """The pages that show these words, the best first. `meaning` needs the extra `semantic`."""
        from tapgraph.query import search
        from tapgraph.query.app_map import recorded_apps

        if not query.strip() or limit < 1:
            raise InputError("a search needs some words, and a limit of at least 1")
        with self.store.reading() as view:
            view.require_content()
            require_app(view, app)
            apps = [app] if app else recorded_apps(view)
            pages = [page for each in apps for page in search.wordings(view, each)]
        rows = search.by_meaning(pages, query, self._search_embedder.embed) if meaning else search.by_text(pages, query)
        return sorted(rows, key=lambda row: (-row["score"], row["page"]))[:limit]

    def diff(self, old: str | None = None, new: str | None = None, *, app: str = "") -> Diff:
        """What changed between two builds. `new` defaults to the newest, and `old` to the one before it."""
        from tapgraph.query.app_map import app_map, chosen_app
        from tapgraph.query.diff import diff

        with self.store.reading() as view:
            builds = builds_of(view, app := chosen_app(view, app))
            new = builds[-1] if new is None and builds else new
            if old is None:
                require_build(view, new)
                if new not in builds[1:]:
                    raise InputError(f"{app} has no earlier build to compare with; give each ingest its own --build")
                old = builds[builds.index(new) - 1]
            return diff(view, app_map(view, app, old), app_map(view, app, new))

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_SECONDS,
        limit: int = DEFAULT_ROWS,
    ) -> list[Row]:
        """Runs one query that only reads the graph. Past `timeout` seconds or `limit` rows it raises InputError."""
        with self.store.reading() as view:
            view.require_content()
        return run_user_query(self.store.engine, query, parameters or {}, timeout, limit)

    def export(
        self,
        format: str,
        *,
        to: str | None = None,
        start: str | None = None,
        by: Order = "shortest",
        app: str = "",
        build: str | None = None,
    ) -> str:
        """The map as graphml, mermaid or csv; or the path `to` a page as a maestro flow or a playwright script."""
        from tapgraph.query.map_files import MAP_FORMATS
        from tapgraph.query.path_scripts import PATH_FORMATS

        if format in MAP_FORMATS:
            if to or start:
                raise InputError(f"{format} holds the whole map; a path is exported as {' or '.join(PATH_FORMATS)}")
            return MAP_FORMATS[format](self.map(app=app, build=build))
        if format not in PATH_FORMATS:
            raise InputError(f"there is no format {format!r}; use {', '.join([*MAP_FORMATS, *PATH_FORMATS])}")
        if not to:
            raise InputError(f"{format} holds one path; name the page that it leads to with --to")
        if not (path := self.path(to, start, by=by, app=app, build=build)):
            raise InputError(f"no recorded path leads to {to!r}; see 'tapgraph reach --backwards' for what does")
        first = self.map(app=path.app, build=build).start
        return PATH_FORMATS[format](path, launches=path.pages[0] == first)

    @cached_property
    def _search_embedder(self) -> Embedder:
        from tapgraph.models.embedder import Embedder

        return Embedder()


def _app_of(view: View, page: str | None) -> str:
    """The recorded app that a page belongs to, if its name tells. Most apps have a page called settings."""
    try:
        app = find_page(view, page).app if page else ""
    except InputError:
        return ""
    return app if app in tested_apps(view) else ""
