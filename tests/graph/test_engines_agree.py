import os

import pytest
from engines import ON_NEO4J
from graph_contents import contents, faults, run_ids

import tapgraph

FOLDERS = os.environ.get("TAPGRAPH_TEST_FOLDERS", "crawls/a2dp-1 trees/notes").split()


def answers(graph):
    """The verdict on some recorded steps, and on each one's action on the screen that it led to."""
    found = []
    with graph.store.reading() as view:
        for row in view.rows("MATCH (s:Step) RETURN s.id AS id ORDER BY s.sequence")[::12]:
            node, before, after = view.step(row["id"])
            for screen in map(view.screen, filter(None, (before, after))):
                if all(screen.box.holds(*point) for point in node.performed.points[:1]):
                    found.append(graph.check(screen, node.performed).to_dict())
    return found


@ON_NEO4J
@pytest.mark.parametrize("folder", FOLDERS)
def test_both_engines_hold_and_answer_the_same(folder, recordings, neo4j_location, tmp_path):
    with tapgraph.open(tmp_path / "graph") as embedded, tapgraph.open(neo4j_location) as server:
        reports = [graph.ingest(recordings / folder, workers=1).to_dict() for graph in (embedded, server)]
        assert reports[0] == reports[1] and embedded.stats() == server.stats()
        assert contents(embedded) == contents(server)
        assert answers(embedded) == answers(server) != []
        for graph in (embedded, server):
            graph.recluster()
            assert faults(graph) == []
        assert contents(embedded) == contents(server)
        for graph in (embedded, server):
            graph.forget(run_ids(graph)[0])
            assert faults(graph) == []
        assert contents(embedded) == contents(server)
