"""From the names that people use to a map, and to its nodes."""

from tapgraph.errors import InputError
from tapgraph.graph.view import View
from tapgraph.query.app_map import EXIT, AppMap, app_map, chosen_app
from tapgraph.query.names import find_page, tested_apps


def map_with(view: View, page: str, app: str, build: str | None) -> AppMap:
    """The map of the app that was named, or else of the recorded app that has this page."""
    if not app and len(tested_apps(view)) > 1 and page.removeprefix(EXIT) not in view.apps():
        owner = find_page(view, page).app
        app = owner if owner in tested_apps(view) else ""
    return app_map(view, chosen_app(view, app), build)


def node(view: View, on: AppMap, name: str) -> str:
    """The id that a page, or another app, has on the map. The map of one build may lack it."""
    if name in on.pages:
        return name
    try:
        page = find_page(view, name, on.app)
    except InputError as not_ours:
        if (other := name.removeprefix(EXIT)) != on.app and other in view.apps():
            return EXIT + other
        try:
            page = find_page(view, name)
        except InputError:
            raise not_ours from None
    return page.id if page.app == on.app else EXIT + page.app


def visited(view: View, on: AppMap, name: str) -> str:
    if (found := node(view, on, name)) not in on.pages:
        steps = "recorded step" if on.build is None else f"step of build {on.build!r}"
        raise InputError(f"no {steps} of {on.app} reaches {name!r}; see 'tapgraph pages'")
    return found
