"""Asks the database for the plan of each query that `locate`, `check` and `predict` send, and looks for scans."""

import random
import re
from collections.abc import Iterator
from unittest.mock import patch

import tapgraph
from speed import asking, corpus
from speed.measure import Bench
from tapgraph.graph import cypher
from tapgraph.graph.engines.neo4j_server import Neo4jEngine, scoped

_ONE_ROW_AN_APP = re.compile(r"MATCH \(\w+:(Meta|App)\) RETURN")


def _sent(bench: Bench, graph: tapgraph.Graph) -> dict[str, dict]:
    requests = asking.unseen(bench, corpus.LARGE_APP, "plans")
    requests = [*requests, requests[0] | {"action": f"open {corpus.LARGE_APP}"}]
    shown = corpus.visit(corpus.LARGE_APP, 0, random.Random(bench.seed))
    picture = bench.scratch / corpus.save(shown, bench.scratch / "planned", drawn=True)["screenshot"]
    with patch.object(graph.store.engine, "rows", wraps=graph.store.engine.rows) as rows:
        for request in requests:
            graph.predict(*asking.loaded(request))
        graph.locate(tapgraph.Screen.load(picture))
    return {call.args[0]: call.kwargs for call in rows.call_args_list}


def _operators(plan: dict) -> Iterator[str]:
    yield plan["operatorType"].partition("@")[0]
    for child in plan.get("children", ()):
        yield from _operators(child)


def _scans(graph: tapgraph.Graph, query: str, parameters: dict) -> bool:
    engine = graph.store.engine
    if isinstance(engine, Neo4jEngine):
        with engine.driver.session() as session:
            plan = session.run(f"EXPLAIN {scoped(query)}", parameters).consume().plan
        return any(operator.endswith("Scan") for operator in _operators(plan))
    # LadybugDB reads the far end of a relationship through a masked table scan, so what tells is where a plan starts.
    with graph.store.reading() as view:
        return "PRIMARY_KEY_SCAN" not in str(view.rows(f"EXPLAIN {query}", **parameters))


def check(bench: Bench, location: str) -> None:
    names = {query: name for name, query in vars(cypher).items() if isinstance(query, str)}
    with tapgraph.open(location) as graph:
        sent = {query: values for query, values in _sent(bench, graph).items() if not _ONE_ROW_AN_APP.match(query)}
        scanning = [names.get(query, query) for query, values in sent.items() if _scans(graph, query, values)]
    goal = f"none; {', '.join(scanning)} do" if scanning else "none"
    bench.fact("queries of a step that scan the graph", f"{len(scanning)} of {len(sent)}", not scanning, goal)
