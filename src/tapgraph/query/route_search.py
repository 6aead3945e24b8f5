"""Finds routes on the map of all builds, avoiding controls that a newer build removed."""

from dataclasses import replace

from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import AppMap
from tapgraph.query.moves import Move
from tapgraph.query.names import builds_of
from tapgraph.query.page_controls import screens_of, was_control_removed
from tapgraph.query.routes import Order, Route, router


def find_routes(view: View, app_map: AppMap, source: str, target: str, k: int, by: Order) -> tuple[AppMap, list[Route]]:
    """The `k` best routes, and the map that they are on.

    Detecting a removed control loads screens, so only the moves of candidate routes are checked.
    """
    while True:
        routes = router(app_map).best(source, target, k, by)
        removed = {move for route in routes for move in route if _is_removed(view, app_map.app, move)}
        if not removed:
            return app_map, routes
        moves = (replace(move, superseded=True) if move in removed else move for move in app_map.moves)
        app_map = app_map.replace_moves([*moves, *app_map.superseded_moves])


@per_revision
def _is_removed(view: View, app: str, move: Move) -> bool:
    if move.in_newest_build or move.superseded:
        return False
    builds, move_builds = builds_of(view, app)[::-1], {t.build for t in move.evidence}
    old_build = next((build for build in builds if build in move_builds), None)
    new_build = next((build for build in builds if screens_of(view, move.source, build)), None)
    return old_build not in (None, new_build) and was_control_removed(view, move, old_build, new_build)
