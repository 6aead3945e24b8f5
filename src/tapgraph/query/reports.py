"""What the shape of a map says. Each report is a list of rows, the most telling first."""

from collections import Counter, defaultdict
from collections.abc import Callable
from operator import itemgetter

import networkx as nx

from tapgraph.graph.engines.base import Row
from tapgraph.graph.view import View
from tapgraph.query.app_map import AppMap
from tapgraph.query.moves import Move
from tapgraph.query.page_controls import page_controls
from tapgraph.query.routes import in_words, router


def depth(view: View, app_map: AppMap) -> list[Row]:
    """How many actions each page is from the start page."""
    names, start, onward = app_map.names, app_map.start, dict(app_map.routes.adjacency())
    rows: list[Row] = [{"page": names[start], "depth": 0, "via": None, "id": start}]
    unreached = dict(names)
    del unreached[start]
    for row in rows:  # it grows as it is read, which makes this a search by breadth
        for page in onward[row["id"]]:
            if page in unreached:
                rows.append({"page": unreached.pop(page), "depth": row["depth"] + 1, "via": row["page"], "id": page})
    return rows + [{"page": name, "depth": None, "via": None, "id": page} for page, name in unreached.items()]


def dead_end_pages(app_map: AppMap) -> list[str]:
    return [page for page, ways in app_map.ways_out.adjacency() if not ways and not app_map.pages[page].exit]


def loop_pages(app_map: AppMap) -> list[list[str]]:
    groups = (group for group in nx.attracting_components(app_map.ways_out) if len(group) > 1)
    return sorted(sorted(group, key=app_map.name) for group in groups if app_map.start not in group)


def untried_ways_out(view: View, app_map: AppMap, page: str) -> list[str]:
    labels = [each.control.label for each in page_controls(view, app_map, page) if not (each.moves or each.plain)]
    return labels if any(move.gesture == "key back" for move in app_map.moves_from[page]) else [*labels, "key back"]


def dead_ends(view: View, app_map: AppMap) -> list[Row]:
    """Pages that no recorded action leaves, and what was never tried there."""
    return [
        {"page": app_map.name(page), "untried": untried_ways_out(view, app_map, page), "id": page}
        for page in sorted(dead_end_pages(app_map), key=app_map.name)
    ]


def loops(view: View, app_map: AppMap) -> list[Row]:
    """Groups of pages that lead to each other and nowhere else."""
    return [
        {
            "pages": [app_map.name(page) for page in group],
            "untried": [label for page in group for label in untried_ways_out(view, app_map, page)],
            "ids": group,
        }
        for group in loop_pages(app_map)
    ]


def gateways(view: View, app_map: AppMap) -> list[Row]:
    """Pages that every route from the start page to some other pages must pass."""
    guard_of = nx.immediate_dominators(app_map.routes, app_map.start)
    behind: dict[str, list[str]] = defaultdict(list)
    totals: Counter[str] = Counter()
    for page in reversed(app_map.depths):  # a page is deeper than any that guards it
        if (guard := guard_of.get(page, app_map.start)) != app_map.start:
            behind[guard].append(app_map.name(page))
            totals[guard] += totals[page] + 1
    return [
        {"page": app_map.name(page), "pages_behind": count, "next_behind": sorted(behind[page]), "id": page}
        for page, count in totals.most_common()
    ]


def hubs(view: View, app_map: AppMap) -> list[Row]:
    """The pages with the most ways in and out."""
    names, onward = app_map.names, dict(app_map.routes.adjacency())
    found = sorted((pair for pair in app_map.routes.degree() if pair[1] > 2), key=itemgetter(1), reverse=True)
    return [
        {"page": names[page], "ways_in": ways - (out := len(onward[page])), "ways_out": out, "id": page}
        for page, ways in found
    ]


def unstable(view: View, app_map: AppMap) -> list[Row]:
    """Controls with several outcomes. Those that only go back are left out, as that depends on history."""
    outcomes: dict[tuple[str, str, str], list[Move]] = defaultdict(list)
    for move in app_map.moves:
        if move.count < move.tries and move.kind in ("forward", "back"):
            outcomes[move.source, move.gesture, move.control].append(move)
    varied = [moves for moves in outcomes.values() if any(m.kind == "forward" and m.target != m.source for m in moves)]
    return [
        {
            "page": app_map.name(moves[0].source),
            "action": moves[0].how,
            "tries": moves[0].tries,
            "outcomes": [f"{'stays' if m.target == m.source else app_map.name(m.target)} {m.odds:.0%}" for m in moves],
            "id": moves[0].source,
        }
        for moves in sorted(varied, key=lambda moves: -moves[0].tries)
    ]


def coverage(view: View, app_map: AppMap) -> list[Row]:
    """How many of each page's controls were tried."""
    rows = []
    for page in app_map.nearest_first():
        if controls := page_controls(view, app_map, page.id):
            tried = sum(bool(each.moves) for each in controls)
            counts = {"controls": len(controls), "tried": tried, "share": round(tried / len(controls), 2)}
            rows.append({"page": page.name} | counts | {"id": page.id})
    return rows


def untried(view: View, app_map: AppMap) -> list[Row]:
    """Each control that was never tried, with the path to it. A list's further rows come last."""
    rows, repeats, families = list[Row](), list[Row](), set()
    for page in app_map.nearest_first():
        if controls := [each for each in page_controls(view, app_map, page.id) if not each.moves]:
            route = router(app_map).shortest(app_map.start, page.id)
            path = None if route is None else in_words(app_map, app_map.start, route)
            actions = [move.how for move in route or ()]
            for each in controls:
                element = each.control.element
                facts = {"control": each.control.label, "role": element.role, "path": path, "actions": actions}
                row = {"page": page.name} | facts | {"screen": each.screen, "box": element.box, "id": page.id}
                (repeats if (page.id, each.control.family) in families else rows).append(row)
                families.add((page.id, each.control.family))
    return rows + repeats


REPORTS: dict[str, Callable[[View, AppMap], list[Row]]] = {
    report.__name__.replace("_", "-"): report
    for report in (depth, dead_ends, loops, gateways, hubs, unstable, coverage, untried)
}
