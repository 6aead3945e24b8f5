from engines import ON_NEO4J
from graph_contents import contents, faults, image_files
from model_server import Status
from pictured_notes import record

DAMAGE = {
    "transitions differ from their steps": "MATCH (:Cluster)-[t:TRANSITION]->(:Cluster) SET t.count = 5",
    "screens are not in exactly one page": "MATCH (:Screen {activity: 'Note'})-[m:MEMBER_OF]->(:Cluster) DELETE m",
    "steps have the wrong effect": "MATCH (s:Step {position: 0}) SET s.effect = 'none'",
}


def test_each_fault_is_found_and_its_fix_works(graph, cli, tmp_path):
    graph.ingest(tour := record(tmp_path / "tour"))
    sound = contents(graph)
    assert cli("doctor", "--graph-only", "--graph", graph.location).code == 0
    for fault, query in DAMAGE.items():
        with graph.store.writing() as view:
            view.rows(query)
        assert any(found.startswith(fault) and "recluster" in found for found in faults(graph))
        graph.recluster()
        assert contents(graph) == sound
    missing, cut, *_ = image_files(graph)
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:50])
    ran = cli("doctor", "--graph-only", "--graph", graph.location)
    assert ran.code == 1 and "images are missing" in ran.out and "images are damaged" in ran.out
    graph.ingest(tour)
    assert faults(graph) == []


def test_the_set_up_is_checked_and_an_endpoint_only_if_named(cli, tmp_path, monkeypatch):
    found = {row["check"]: row["status"] for row in cli("doctor", "--json", "--graph", tmp_path / "none").json}
    assert (list(found), found["browser"], found["graph"]) == (["browser", "fonts", "graph"], "ok", "warning")
    monkeypatch.setenv("TAPGRAPH_CHROMIUM", str(tmp_path / "no-browser"))
    ran = cli("doctor", "--json", "--graph", tmp_path / "none")
    assert ran.code == 1 and "TAPGRAPH_CHROMIUM" in ran.json[0]["detail"]
    assert not (tmp_path / "none").exists()


def test_no_message_holds_the_endpoints_key(model_server, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_API_KEY", "sk-hunter2")
    monkeypatch.setenv("TAPGRAPH_CHROMIUM", str(tmp_path / "no-browser"))
    model_server.say("OK", Status(401, "the key sk-hunter2 is wrong"))
    for status in ("ok", "fault"):
        ran = cli("doctor", "--json", "--endpoint", model_server.url, "--graph", tmp_path / "none")
        assert [row["status"] for row in ran.json if row["check"] == "endpoint"] == [status]
        assert "hunter2" not in ran.out + ran.err


@ON_NEO4J
def test_no_message_holds_the_neo4j_password(neo4j_location, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    tour, host = record(tmp_path / "tour"), neo4j_location.removeprefix("bolt://")
    inside = (f"{scheme}neo4j:hunter2@{host}" for scheme in ("bolt://", "bolt:/", "", "http://"))
    for location in (neo4j_location, f"{neo4j_location}?password=hunter2", *inside):
        for command in (["ingest", tour], ["doctor", "--graph-only"]):
            ran = cli(*command, "--graph", location)
            assert ran.code and "hunter2" not in ran.out + ran.err and "a fault in tapgraph" not in ran.err
    assert "NEO4J_PASSWORD" in cli("stats", "--graph", neo4j_location).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tour"]
