import json
from pathlib import Path

import notes_app
import pytest
from engines import ON_NEO4J, run_on_neo4j
from graph_contents import contents, decoded_text, facts, faults, image_files, pages, run_ids
from notes_app import APP, dump, home, launcher, node, note, row, toolbar
from pictured_notes import record
from recording_files import Crawl, png, view

import tapgraph
from tapgraph import Click, Key, Open
from tapgraph.errors import InputError
from tapgraph.graph.schema import CaptionNode
from tapgraph.models.cache import DiskCache
from tapgraph.screen.pixels import cache

SECRET = "zanzibar"


def vault(title):
    controls = (node("Button", (40, 500 + 200 * n, 500, 620 + 200 * n), id=f"b{n}", clickable=True) for n in range(4))
    return dump("Main", toolbar(title), node("TextView", (40, 260, 1040, 360), id="body", text=title), *controls)


def record_private(folder):
    """It shares the home page and a note with the tour, and has a page and a note of its own."""
    steps = (home(), row(2)), (note(SECRET), Click(800, 1760)), (vault(SECRET), Key("back")), (home(), row(0))
    return record(folder, *steps, (note("Groceries"), None))


def folder_bytes(folder):
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()).lower()


def test_forgetting_a_run_leaves_the_graph_of_the_others(graph, tmp_path):
    tour = record(tmp_path / "tour")
    graph.ingest(record_private(tmp_path / "private"))
    graph.ingest(tour)
    screens = contents(graph)["Screen"]
    with graph.store.writing() as write:
        write.engine.add_nodes("Caption", [CaptionNode(s["id"], description=s["description"]) for s in screens])
    for screen in screens:
        cache.remembered(graph.store.images.get(screen["screenshot"]), (1, 1), list)
    DiskCache("embeddings", 9).put({b"key": b"vector"})
    assert SECRET in pages(graph).values()
    graph.set_start(SECRET)
    graph.merge(graph.rename("note", "one note").id, "settings")
    packed = [s["elements"][-40:].lower().encode() for s in screens if SECRET in s["description"].lower()]

    forgotten = graph.forget(run_ids(graph)[0])

    assert vars(forgotten) == {"runs": 1, "steps": 4, "screens": 2, "clusters": 1, "images": 2, "kept_by": []}
    assert SECRET not in decoded_text(graph).lower() and faults(graph) == []
    assert "one note" in pages(graph).values()
    with tapgraph.open(tmp_path / "only the tour") as other:
        other.ingest(tour)
        assert facts(graph) == facts(other) and contents(graph)["App"] == contents(other)["App"]
        digests = [file.name for file in image_files(other)]
    assert [file.name for file in image_files(graph)] == digests
    assert sorted(file.name for file in (tmp_path / "cache").rglob("*") if file.is_file()) == digests
    assert len(contents(graph)["Caption"]) == len(screens) - 2
    if "://" not in graph.location:
        assert packed and not any(text in folder_bytes(graph.location) for text in (SECRET.encode(), *packed))


def test_the_embedded_file_holds_the_text_until_it_is_forgotten(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph, tapgraph.open(tmp_path / "graph") as reader:
        graph.ingest(record_private(tmp_path / "private"))
        assert SECRET.encode() in folder_bytes(graph.location) and reader.stats()["steps"] == 4
        graph.forget(app=APP)
        assert not any(text.encode() in folder_bytes(graph.location) for text in (SECRET, APP))
        assert reader.stats()["steps"] == 0


def test_a_page_named_after_a_forgotten_screen_is_named_again(graph, tmp_path):
    for title in (SECRET, "Plain"):
        graph.ingest(record(tmp_path / title, (home(), row(0)), (vault(title), None)))
    page = graph.merge(SECRET, "plain") if "plain" in pages(graph).values() else graph.set_start(SECRET)
    graph.forget(run_ids(graph)[0])
    assert pages(graph)[page.id] == "plain" and SECRET not in decoded_text(graph).lower()


def test_screens_that_no_step_names_go_with_their_own_crawl(graph, tmp_path):
    for number, name in enumerate((SECRET, "kept")):
        crawl = Crawl(tmp_path / "crawls" / name)
        crawl.seconds = 100 * number
        for state in ("a", "b"):
            crawl.state(state)
        crawl.state("loose", view(text=name), image=png(number + 1))
        crawl.event("a", "b")
    graph.ingest(tmp_path / "crawls")
    forgotten = graph.forget(run_ids(graph)[1])  # folders are read in the order of their names
    assert (forgotten.screens, forgotten.images) == (1, 1)
    assert SECRET not in decoded_text(graph) and "kept" in decoded_text(graph)
    assert graph.ingest(tmp_path / "crawls").screens == 1


def test_an_app_goes_but_for_the_screens_that_other_runs_use(graph, cli, tmp_path):
    graph.ingest(record_private(tmp_path / "private"))
    graph.ingest(record(tmp_path / "other", (launcher(), Open(APP)), (home(), None), app="org.example.launcher"))
    other = run_ids(graph)[1]
    ran = cli("forget", "--app", APP, "--graph", graph.location)
    assert ran.out.splitlines() == [
        "Forgot 1 run, 4 steps, 3 screens, 2 pages and 3 images.",
        f"Runs of other apps still show screens of {APP}. To remove those too: tapgraph forget {other}",
    ]
    assert graph.stats() == {"apps": 2, "runs": 1, "screens": 2, "clusters": 2, "steps": 1, "transitions": 1}
    assert json.loads(cli("forget", other, "--json", "--graph", graph.location).out)["screens"] == 2
    assert (contents(graph), image_files(graph)) == ({}, [])


def test_a_mistyped_name_forgets_nothing(graph, tmp_path):
    graph.ingest(notes_app.record_tour(tmp_path / "tour"))
    before, (run,) = contents(graph), run_ids(graph)
    for runs, app in (((run, "r0"), ""), ((), "org.example.note"), ((), ""), ((run,), APP)):
        with pytest.raises(InputError):
            graph.forget(*runs, app=app)
    assert contents(graph) == before


def test_an_ingest_puts_back_the_images_that_a_forget_swept_under_it(graph, tmp_path):
    graph.ingest(record_private(tmp_path / "private"))

    def forget_once_all_is_loaded(done, total):
        if round(done) == total:
            with tapgraph.open(graph.location) as other:
                assert other.forget(app=APP).images > 4

    graph.ingest(record(tmp_path / "tour"), progress=forget_once_all_is_loaded)
    assert graph.stats()["runs"] == 1 and faults(graph) == []


@ON_NEO4J
def test_other_data_on_the_server_and_in_the_image_folder_is_left_alone(neo4j_location, tmp_path):
    theirs = "MATCH (n {theirs: true}) OPTIONAL MATCH (n)-[e]->() RETURN count(n) AS nodes, count(e) AS edges"
    run_on_neo4j(
        neo4j_location,
        f"CREATE (:App {{id: '{APP}', theirs: true}}), (:Run {{id: 'r', theirs: true}}), (:Meta {{format: 9, theirs: "
        "true}), (:Screen {id: 's', theirs: true}), (c:Cluster {id: 'c', theirs: true})-[:TRANSITION]->(c)",
    )
    another_graphs = tmp_path / "server-images" / ("0" * 32) / "ab" / ("ab" * 16)
    another_graphs.parent.mkdir(parents=True)
    another_graphs.touch()
    try:
        with tapgraph.open(neo4j_location) as graph, tapgraph.open(tmp_path / "embedded") as embedded:
            assert not any(graph.stats().values())
            graph.ingest(tour := record(tmp_path / "tour"))
            embedded.ingest(tour)
            graph.recluster()
            assert graph.backup(tmp_path / "a.tar") == embedded.backup(tmp_path / "b.tar") and faults(graph) == []
            graph.forget(app=APP)
            graph.restore(tmp_path / "a.tar")
        assert run_on_neo4j(neo4j_location, theirs) == [{"nodes": 5, "edges": 1}] and another_graphs.exists()
    finally:
        run_on_neo4j(neo4j_location, "MATCH (n {theirs: true}) DETACH DELETE n")


def test_forgetting_an_app_names_the_synthetic_runs_that_copy_its_screens(tmp_path):
    steps = (notes_app.home(), notes_app.ADD), (notes_app.new_note(), None)
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(notes_app.record(tmp_path / "real", *steps))
        graph.ingest(notes_app.made_up(notes_app.record(tmp_path / "made", *steps)))
        assert graph.forget(app=notes_app.APP).kept_by == [run["id"] for run in graph.runs()] != []
