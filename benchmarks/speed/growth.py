"""One graph is filled to a tenth and measured, then filled to the full and measured again."""

import json
import os
import runpy
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

import tapgraph
from speed import asking, corpus, features, plans
from speed.measure import Bench, command, peak_gigabytes

INTERFACES = {"python": asking.through_python, "cli": asking.through_cli, "http": asking.through_http}
PARTS = ("ingest", "add", *INTERFACES, "plans", "upkeep")
_ONE_STEP = """
    MERGE (a:PlainScreen {id: $before.id}) ON CREATE SET a = $before
    MERGE (b:PlainScreen {id: $after.id}) ON CREATE SET b = $after
    MERGE (p:PlainPage {id: $source}) MERGE (q:PlainPage {id: $target}) MERGE (r:PlainRun {id: $run})
    MERGE (a)-[:MEMBER_OF]->(p) MERGE (b)-[:MEMBER_OF]->(q)
    CREATE (r)-[:HAS_STEP]->(s:PlainStep), (a)<-[:BEFORE]-(s)-[:AFTER]->(b) SET s = $step
    MERGE (p)-[t:LEADS_TO {gesture: s.gesture, grid_key: s.grid_key, control: s.control}]->(q)
    ON CREATE SET t.count = 1 ON MATCH SET t.count = t.count + 1"""


@contextmanager
def located(bench: Bench, engine: str) -> Iterator[str]:
    """An empty graph. What it has come to cost is printed at the end."""
    if engine == "embedded":
        yield str(bench.scratch / "graph")
        bench.fact("on disk", _gigabytes_in(bench.scratch / "graph"))
        return
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "local_neo4j.py"))
    server = tool["LocalNeo4j"](bench.scratch / "neo4j")
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=tool["PASSWORD"], NEO4J_DATABASE="neo4j")
    try:
        server.start()
        yield server.uri
        java = next(child for child in psutil.Process().children() if child.name() == "java")
        bench.fact("the server's memory", f"{java.memory_info().rss / 2**30:.2f} GB")
        bench.fact("the server's processor time", f"{sum(java.cpu_times()[:2]):.0f} s")
        server.stop()  # which writes its cache out
        bench.fact("on disk", _gigabytes_in(server.home / "data" / "databases" / "neo4j"))
        bench.fact("on disk, transaction logs", _gigabytes_in(server.home / "data" / "transactions"))
    except tool["Unavailable"] as error:
        raise SystemExit(f"{error}; or give --engine embedded") from None
    finally:
        server.stop(kill=True)


def _gigabytes_in(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.rglob('*')) / 2**30:.2f} GB"


def parse(folders: tuple[Path, ...]) -> None:
    for folder in folders:
        for file in folder.glob("*/*"):
            for text in file.read_bytes().splitlines() if file.suffix == ".jsonl" else [file.read_bytes()]:
                json.loads(text)


def add_runs(bench: Bench, location: str, size: str, count: int) -> float:
    """The median time of all but the first, which loads the libraries."""
    runs = [(bench.seed, size, number) for number in range(count)]
    folders = [corpus.record(bench.scratch / "added" / str(run), corpus.LARGE_APP, run, 1) for run in runs]
    with tapgraph.open(location) as graph:
        times = [bench.seconds(graph.ingest, folder, build=features.NEXT_BUILD) for folder in folders]
    return statistics.median(times[1:])


def one_query_a_step(bench: Bench, location: str) -> float:
    """Seconds a step to write stored steps again, under other labels and with all else worked out beforehand."""
    from msgspec.structs import asdict

    with tapgraph.open(location) as graph:
        with graph.store.reading() as view:
            ids = [f"{run.id}:{2 * number}" for run in view.runs()[:12] for number in range(corpus.STEPS_A_RUN)]
            rows = [
                {"step": asdict(node), "run": node.id.partition(":")[0]}
                | {"before": asdict(view.screen_node(before)), "after": asdict(view.screen_node(after))}
                | {"source": view.cluster_of(before), "target": view.cluster_of(after)}
                for node, before, after in map(view.step, ids)
            ]
        with graph.store.engine.driver.session() as session:
            for label in ("PlainScreen", "PlainPage", "PlainRun", "PlainStep"):
                session.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE").consume()
            times = [bench.seconds(lambda row: session.run(_ONE_STEP, row).consume(), row) for row in rows]
    return sum(warm := times[len(times) // 3 :]) / len(warm)


def measure(bench: Bench, engine: str, folders: tuple[Path, Path], steps: int, parts: set[str]) -> None:
    sizes, peak, ingested = {}, 0.0, 0.0
    with located(bench, engine) as location:
        for size, folder in zip(("small", "large"), folders, strict=True):
            print(f"{engine}: filling and asking the {size} graph", file=sys.stderr)
            workers = ["--workers", 1] if bench.cpu else []
            words = command("ingest", folder, "--graph", location, "--build", features.BUILD, *workers)
            started, peak = bench.now(), max(peak, peak_gigabytes(words))
            times = sizes[size] = {"ingest": (ingested := ingested + bench.now() - started)}
            with tapgraph.open(location) as graph:
                counts = graph.stats()
            if parts.intersection(["add", *INTERFACES]):  # it also makes the build that `diff` needs
                times["add"] = add_runs(bench, location, f"{engine} {size}", 4)
            times |= {name: through(bench, location) for name, through in INTERFACES.items() if name in parts}
        if counts["steps"] < steps:
            raise SystemExit(f"only {counts['steps']} of {steps} steps were stored")
        (small, large), tenth = sizes.values(), f"at {steps // 10:,} steps"
        print(f"\n{engine}: {', '.join(f'{count:,} {name}' for name, count in counts.items())}")
        bench.heading(f"{engine}, {steps:,} steps")
        if "ingest" in parts:
            bench.row("ingest", large["ingest"], small["ingest"], f"{tenth} (10 is linear)", most=11)
            bench.row("ingest", large["ingest"], bench.seconds(parse, folders), "parsing the files", most=8)
            bench.fact("ingest, largest process", f"{peak:.2f} GB", peak <= 2, "2 GB")
            if engine == "neo4j":
                singly = one_query_a_step(bench, location)
                bench.row("ingest, a step, reading included", ingested / steps, singly, "one query a step", least=20)
        if "add" in parts:
            bench.row("add one run", large["add"], small["add"], tenth, most=2)
        for interface in (name for name in INTERFACES if name in parts):
            for name, seconds in large[interface].items():
                most = 1.5 if name.startswith(asking.STEPPING) else 0
                bench.row(f"{interface}: {name}", seconds, small[interface][name], tenth, most)
        if "plans" in parts:
            plans.check(bench, location)
        if "upkeep" in parts:
            for name, seconds in features.upkeep(bench, location).items():
                bench.row(f"cli: {name}", seconds, large["ingest"], "the ingest")
