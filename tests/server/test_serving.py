"""`tapgraph serve` as a user runs it, and while things change around it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import local_neo4j
import notes_app as app
import psutil
from engines import ON_NEO4J, clear_neo4j
from served import ok, refused, served, upload

import tapgraph

PIN = {"screen": "note", "action": "click 800 1760"}  # the tour never tries it


def test_an_ingest_succeeds_while_it_serves_and_is_then_seen(graph, location, tmp_path):
    with served(graph) as http:
        assert "no graph at" in refused(http.post("/api/check", json=PIN), 503)
        graph.ingest(app.record(tmp_path / "a", (app.home(), app.row(0)), (app.note("Groceries"), None)), workers=1)
        handle = ok(upload(http, app.settings()))
        assert handle["cluster"] is None
        session = ok(http.post("/api/sessions", json={"screen": "note"}))["session"]
        more = app.record(tmp_path / "b", (app.note("Groceries"), PIN["action"]), (app.settings(), None))
        done, verdicts = threading.Event(), set()

        def keep_asking():
            while not done.wait(0.02):
                verdicts.add(ok(http.post("/api/check", json=PIN))["verdict"])

        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(keep_asking) for _ in range(4)]
            try:
                command = [sys.executable, "-m", "tapgraph", "ingest", more, "--graph", location, "--workers", "1"]
                subprocess.run(command, check=True, capture_output=True, timeout=180)
            finally:
                done.set()
        assert [client.result() for client in clients] == [None] * 4 and "unexplored" in verdicts
        assert ok(http.post("/api/check", json=PIN))["targets"][0]["name"] == "settings"
        assert ok(http.post("/api/locate", json={"screen": handle["screen"]}))["name"] == "settings"
        step = ok(http.post(f"/api/sessions/{session}/step", json={"action": PIN["action"]}))
        assert step["state"]["name"] == "settings"


@ON_NEO4J
def test_it_recovers_when_neo4j_restarts(neo4j_server, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", local_neo4j.PASSWORD)
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path / "images"))
    clear_neo4j(neo4j_server.uri)
    with tapgraph.open(neo4j_server.uri) as graph, served(graph) as http:
        graph.ingest(app.record_tour(tmp_path / "tour"), workers=1)
        before = ok(http.post("/api/check", json=PIN))
        neo4j_server.stop(kill=True)
        try:
            assert "cannot reach Neo4j" in refused(http.post("/api/check", json=PIN), 503)
            assert "ask again once it is up" in refused(http.get("/api/map"), 503)
        finally:
            neo4j_server.start()
        assert ok(http.post("/api/check", json=PIN)) == before
        assert ok(http.post("/api/cypher", json={"query": "MATCH (r:Run) RETURN count(r) AS n"})) == [{"n": 1}]


def test_the_command_serves_outlives_its_chromium_and_ends_on_ctrl_c(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(app.record_tour(tmp_path / "tour"), workers=1)
    command = [sys.executable, "-m", "tapgraph", "serve", "--graph", tmp_path / "graph", "--port", "0"]
    environment = os.environ | {"TAPGRAPH_TOKEN": ""}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                picture = http.get("api/screens/notes/screen.png").content
                browser = psutil.Process(server.pid).children(recursive=True)
                assert picture.startswith(b"\x89PNG") and browser
                for process in browser:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
                assert http.get("api/screens/notes/screen.png").content == picture
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


def test_a_port_in_use_gets_one_line(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("TAPGRAPH_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("serve", "--graph", tmp_path, "--port", taken.getsockname()[1])
    assert ran.code == 2 and "already in use" in ran.err and "--port" in ran.err
