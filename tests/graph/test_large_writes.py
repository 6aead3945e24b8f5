"""However an ingest is cut into writes, and wherever it is read, it makes the same graph."""

import re

import pictured_notes
import pytest
from engines import ON_NEO4J, run_on_neo4j
from graph_contents import contents, faults
from local_ray import SETTINGS, local_ray
from notes_app import APP, home, note, record_tour, row
from recording_files import dump, node, write, write_lines

import tapgraph
from tapgraph.graph import cypher, upkeep_cypher
from tapgraph.graph.engines import embedded
from tapgraph.graph.engines.neo4j_server import scoped
from tapgraph.ingest import pipeline


@pytest.fixture
def tour(tmp_path, monkeypatch):
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", 4)
    return record_tour(tmp_path / "tour")


def ingested(folder, *paths, **options):
    with tapgraph.open(folder) as graph:
        report = graph.ingest(*paths, **options)
        with graph.store.reading() as view:
            writes = view.revision[1]
        assert faults(graph) == []
        return contents(graph), writes, report


def test_one_write_of_many_batches_equals_a_write_for_each(tour, tmp_path, monkeypatch):
    together, writes, _ = ingested(tmp_path / "together", tour)
    assert writes == 1
    monkeypatch.setattr(embedded.EmbeddedEngine, "seconds_a_write", 0)
    apart, writes, _ = ingested(tmp_path / "apart", tour)
    assert writes > 2 and apart == together


def test_a_write_that_outgrows_memory_is_still_whole_or_absent(tour, tmp_path, monkeypatch):
    whole, *_ = ingested(tmp_path / "plain", tour)
    monkeypatch.setattr(embedded, "_MAX_UNCOMMITTED_BYTES", 8000)
    store_batch = pipeline.store_batch

    def failing_last(view, batch, *rest):
        store_batch(view, batch, *rest)
        if not batch.is_followed_soon:
            raise KeyboardInterrupt

    with tapgraph.open(tmp_path / "graph") as graph, monkeypatch.context() as patch:
        patch.setattr(pipeline, "store_batch", failing_last)
        with pytest.raises(KeyboardInterrupt):
            graph.ingest(tour)
        assert contents(graph) == {}
    assert ingested(tmp_path / "graph", tour)[0] == whole


def test_a_batch_may_hold_hundreds_of_apps(tmp_path):
    lines = []
    for number in range(400):
        write(tmp_path / "apps" / f"{number}.xml", home().replace(APP, f"com.example.app{number}"))
        lines.append({"run": number, "hierarchy": f"{number}.xml", "action": "key back"})
    write_lines(tmp_path / "apps" / "steps.jsonl", lines)
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(tmp_path / "apps")
        assert graph.stats()["apps"] == graph.stats()["clusters"] == 400


def test_a_file_that_is_mostly_holes_is_built_again(tour, tmp_path, monkeypatch):
    write(tmp_path / "run" / "a.xml", home())
    write(tmp_path / "run" / "b.xml", note("B"))
    write_lines(
        tmp_path / "run" / "steps.jsonl", [{"hierarchy": "a.xml", "action": str(row(0))}, {"hierarchy": "b.xml"}]
    )
    sizes, held = [], []
    for name, tolerated in (("left", 2**40), ("rebuilt", 0)):
        monkeypatch.setattr(embedded, "_TOLERATED_FREE_BYTES", tolerated)
        with tapgraph.open(tmp_path / name) as graph:
            graph.ingest(tour)
            for length in (2**17, 2**17 + 2**13, 2**17 + 2**14, 2**17 + 2**15, 1):
                with graph.store.writing() as view:  # each is a little too long for the holes of those before
                    view.rows("MATCH (s:Step) SET s.note = s.id + $text", text="x" * length)
            graph.ingest(tmp_path / "run")
            sizes.append(graph.store.engine.file.stat().st_size)
            held.append(contents(graph))
    assert held[0] == held[1] and sizes[1] < sizes[0]


def test_an_unreadable_screen_is_counted_once_however_many_batches_meet_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", 2)
    write(tmp_path / "run" / "good.xml", dump(node(text="Save")))
    write(tmp_path / "run" / "bad.xml", "<hierarchy")
    names = ["good.xml", "good.xml", "bad.xml"] * 3
    write_lines(tmp_path / "run" / "steps.jsonl", [{"hierarchy": name, "action": "key back"} for name in names])
    assert ingested(tmp_path / "graph", tmp_path / "run")[2].skipped["unreadable screen"] == 1


def test_workers_and_ray_read_what_this_process_does(tmp_path, monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    pytest.importorskip("ray")
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", 4)
    recording = pictured_notes.record(tmp_path / "recording")
    sorted(recording.rglob("*.xml"))[-1].write_text("<hierarchy")
    here, _, report = ingested(tmp_path / "here", recording, workers=1)
    assert report.skipped["unreadable screen"]
    assert ingested(tmp_path / "cores", recording, workers=2)[0] == here
    with local_ray() as address:
        there, _, on_ray = ingested(tmp_path / "ray", recording, ray=address)
    assert there == here and on_ray.skipped == report.skipped


def _operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", ()) for name in _operators(child))]


@ON_NEO4J
def test_neo4j_keeps_no_trace_of_a_deleted_node(neo4j_location, tour):
    count = "MATCH (n) WHERE NOT n:TapgraphMeta RETURN count(n) AS nodes"
    before = run_on_neo4j(neo4j_location, count)
    with tapgraph.open(neo4j_location) as graph:
        graph.ingest(tour)
        graph.recluster()
        graph.forget(app=APP)
    assert run_on_neo4j(neo4j_location, count) == before


@ON_NEO4J
def test_neo4j_finds_ids_by_index_even_in_a_small_graph(neo4j_location, tour):
    texts = (each for module in (cypher, upkeep_cypher) for each in vars(module).values() if isinstance(each, str))
    queries = [text for text in texts if re.search(r"\{id: |t\.id = ", text)]
    with tapgraph.open(neo4j_location) as graph:
        graph.ingest(tour)
        with graph.store.engine.driver.session() as session:
            for query in queries:
                plan = session.run(f"EXPLAIN {scoped(query)}").consume().plan
                assert any("IndexSeek" in name for name in _operators(plan)), query
