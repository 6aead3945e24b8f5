import pytest

import tapgraph


@pytest.fixture
def embedded(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        yield graph


@pytest.fixture
def judge(tmp_path):
    def outcome(graph, rule, head="", **which):
        (tmp_path / "rules.yaml").write_text(f"{head}\nrules:\n  - {rule}\n")
        return graph.assert_rules(tmp_path / "rules.yaml", **which).outcomes[0]

    return outcome
