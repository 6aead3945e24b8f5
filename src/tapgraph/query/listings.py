"""Apps, runs and pages as rows, and one page in full."""

from collections import Counter
from typing import Any

from tapgraph.graph import map_cypher
from tapgraph.graph.engines.base import Row
from tapgraph.graph.view import View
from tapgraph.query.app_map import AppMap
from tapgraph.query.names import builds_of
from tapgraph.query.page_controls import page_controls, screens_of

_RUN_FIELDS = ("id", "source", "app", "build", "origin", "split", "instruction")


def app_rows(view: View) -> list[Row]:
    """Those that were recorded come before those that runs only strayed into."""
    runs = Counter(run.app for run in view.runs())
    rows = [
        row | {"runs": runs[row["app"]], "builds": [build for build in builds_of(view, row["app"]) if build]}
        for row in view.rows(map_cypher.APP_SIZES)
    ]
    return sorted(rows, key=lambda row: (not row["runs"], row["app"]))


def run_rows(view: View, app: str, build: str | None) -> list[Row]:
    sizes = {row["run"]: row["steps"] for row in view.rows(map_cypher.RUN_SIZES)}
    runs = (run for run in view.runs() if app in ("", run.app) and build in (None, run.build))
    return [{name: getattr(run, name) for name in _RUN_FIELDS} | {"steps": sizes.get(run.id, 0)} for run in runs]


def page_rows(app_map: AppMap) -> list[Row]:
    return [
        page.to_dict()
        | {
            "start": page.id == app_map.start,
            "depth": app_map.depths.get(page.id),
            "ways_in": app_map.routes.in_degree(page.id),
            "ways_out": app_map.routes.out_degree(page.id),
        }
        for page in app_map.nearest_first()
    ]


def page_details(view: View, app_map: AppMap, page: str) -> dict[str, Any]:
    controls = [
        {
            "label": each.control.label,
            "role": each.control.element.role,
            "key": each.control.key,
            "box": each.control.element.box,
            "screen": each.screen,
            "tries": sum(move.count for move in each.moves),
            "leads_to": list(dict.fromkeys(app_map.name(move.target) for move in each.moves if move.target != page)),
        }
        for each in page_controls(view, app_map, page)
    ]
    routes = set(app_map.drawn())
    crossing = [m for m in app_map.moves if m.source != m.target and (m.kind != "wait" or m in routes)]
    crossing.sort(key=lambda move: move.kind != "forward")
    shown = app_map.pages[page]
    return shown.to_dict() | {
        "start": page == app_map.start,
        "depth": app_map.depths.get(page),
        "description": view.screen_node(shown.screen).description,
        "screens": [shown.screen] if shown.exit else screens_of(view, page, app_map.build),
        "controls": controls,
        "ways_in": [app_map.described(move) for move in crossing if move.target == page],
        "ways_out": [app_map.described(move) for move in crossing if move.source == page],
    }
