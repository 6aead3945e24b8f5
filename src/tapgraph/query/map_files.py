"""A map as a file for other tools."""

import io
from collections.abc import Callable

import networkx as nx

from tapgraph.graph.engines.base import Row
from tapgraph.query.app_map import AppMap
from tapgraph.query.moves import Move
from tapgraph.query.plain_text import csv_text, printable

_MOVE_COLUMNS = ("page", "leads_to", "how", "kind", "count", "tries", "odds", "waits", "action", "source", "target")


def graphml(app_map: AppMap) -> str:
    graph: nx.DiGraph[str] = nx.DiGraph(app=printable(app_map.app))
    for page in app_map.nearest_first():
        facts = page.to_dict() | {"label": page.name, "start": page.id == app_map.start}
        del facts["id"]
        graph.add_node(printable(page.id), **_for_xml(facts | {"depth": app_map.depths.get(page.id, -1)}))
    for move in app_map.drawn():
        facts = {name: value for name, value in move.to_dict().items() if name in _MOVE_COLUMNS[3:9]}
        graph.add_edge(printable(move.source), printable(move.target), **_for_xml(facts | {"label": move.how}))
    nx.write_graphml(graph, file := io.BytesIO(), named_key_ids=True)
    return file.getvalue().decode()


def mermaid(app_map: AppMap) -> str:
    """Only the routes: with each Back as well, a chart cannot be read."""
    ids = {page.id: f"p{number}" for number, page in enumerate(app_map.nearest_first())}
    lines = ["flowchart LR"]
    for page, node in ids.items():
        opening, closing = ("[[", "]]") if app_map.pages[page].exit else ("([", "])") if page == app_map.start else "[]"
        lines.append(f"    {node}{opening}{_quoted(app_map.name(page))}{closing}")
    for source, target, data in app_map.routes.edges(data=True):
        move: Move = data["move"]
        words = move.label if move.gesture == "click" and move.label else move.how
        arrow, odds = "-.->" if move.rare else "-->", f" {move.odds:.0%}" if move.odds < 1 else ""
        lines.append(f"    {ids[source]} {arrow}|{_quoted(words + odds)}| {ids[target]}")
    return "\n".join(lines) + "\n"


def csv(app_map: AppMap) -> str:
    """Every move that leaves its page."""
    moves = (move for page in app_map.nearest_first() for move in app_map.moves_from[page.id])
    rows = [app_map.described(move) for move in moves if move.source != move.target]
    return csv_text(rows, _MOVE_COLUMNS)


def _for_xml(facts: Row) -> Row:
    return {name: printable(value) if isinstance(value, str) else value for name, value in facts.items()}


def _quoted(text: str) -> str:
    """Mermaid reads HTML and Markdown even inside quotes, but not in its own character codes."""
    safe = (c if c.isalnum() or c in " .,-/?'" or not c.isascii() else f"#{ord(c)};" for c in printable(text))
    return f'"{"".join(safe)}"'


MAP_FORMATS: dict[str, Callable[[AppMap], str]] = {"graphml": graphml, "mermaid": mermaid, "csv": csv}
