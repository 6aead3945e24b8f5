"""Who is served, and the limits. Every server here is on loopback; other names are only headers and arguments."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import notes_app as app
import pytest
from hypothesis import given
from hypothesis import strategies as st
from served import ok, refused, served, upload

from tapgraph.errors import InputError
from tapgraph.server import limits
from tapgraph.server.lanes import Lanes
from tapgraph.server.listening import require_token
from tapgraph.server.shelves import Shelf

TOKEN = "a-token-for-this-test"
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def notes(toured):
    return toured


@pytest.fixture(scope="module")
def http(notes):
    with served(notes) as client:
        yield client


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it runs a client as another Linux user")
def test_another_user_of_the_machine_needs_a_token(http, notes):
    def request_as_other_user(client, header="Accept: */*"):
        request = f"GET /api/stats HTTP/1.0\r\nHost: localhost\r\n{header}\r\n\r\n"
        script = f'exec 3<>/dev/tcp/127.0.0.1/{client.base_url.port}; printf %s "$0" >&3; cat <&3'
        return subprocess.run(["bash", "-c", script, request], user=65534, cwd="/", capture_output=True).stdout

    assert b" 403 " in (reply := request_as_other_user(http)) and b"only its own user" in reply
    with served(notes, token=TOKEN) as with_token:
        assert b" 200 " in request_as_other_user(with_token, f"Authorization: Bearer {TOKEN}")


def test_only_loopback_names_are_served(http):
    for host in ("localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9"):
        assert ok(http.get("/api/stats", headers={"host": host}))
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test", "example.test@localhost", "["):
        for path in ("/api/stats", "/"):
            assert "TAPGRAPH_TOKEN" in refused(http.get(path, headers={"host": host}), 403)


def test_pages_of_other_origins_are_refused(http):
    own = str(http.base_url).rstrip("/")
    assert ok(http.post("/api/locate", json={"screen": "notes"}, headers={"origin": own}))
    for origin in ("http://example.test", "null", "http://127.0.0.1:9", f"{own}.example.test"):
        response = http.post("/api/screens", files={"hierarchy": app.home().encode()}, headers={"origin": origin})
        assert "another origin" in refused(response, 403)
        assert "access-control-allow-origin" not in response.headers


def test_any_other_address_needs_a_token():
    for host in ("127.0.0.1", "127.0.0.2", "::1", "localhost"):
        require_token(host, "")
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "example.test"):
        require_token(host, TOKEN)
        with pytest.raises(InputError, match="set TAPGRAPH_TOKEN"):
            require_token(host, "")
    for weak in ("short", "a token with spaces in it", "é" * 20):
        with pytest.raises(InputError, match="16 or more ASCII"):
            require_token("127.0.0.1", weak)


def test_with_a_token_every_route_needs_it(notes):
    with served(notes, token=TOKEN) as http:
        document = ok(http.get("/openapi.json"))
        assert document["security"] == [{"token": []}]
        for path, methods in document["paths"].items():
            for method in methods:
                assert "Bearer" in refused(http.request(method, path), 401)
        for wrong in (f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN, "Bearer"):
            refused(http.get("/api/stats", headers={"authorization": wrong}), 401)
        headers = {"authorization": f"bearer {TOKEN}", "host": "example.test"}
        assert ok(http.get("/api/stats", headers=headers)) == notes.stats()
        refused(http.get("/api/stats", headers=headers | {"origin": "http://other.test"}), 403)


def test_bodies_are_bounded(http):
    too_long = b" " * (limits.MAX_JSON_BYTES + 1)
    assert "1 MB" in refused(http.post("/api/check", content=too_long, headers=JSON), 413)
    assert "1 MB" in refused(http.post("/api/check", content=iter([too_long]), headers=JSON), 413)
    assert "16 MB" in refused(upload(http, screenshot=bytes(limits.MAX_UPLOAD_BYTES)), 413)
    assert ok(upload(http, app.home() + " " * limits.MAX_JSON_BYTES))["name"] == "notes"


def test_a_body_that_stalls_loses_its_place(http, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /api/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert connection.recv(1000).startswith(b"HTTP/1.1 408")


def test_a_full_queue_refuses_at_once_and_then_recovers(notes, http, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REQUESTS", 3)
    with ThreadPoolExecutor(5) as pool:
        with notes.store.reading():  # nothing is answered while the graph is held
            calls = as_completed([pool.submit(http.post, "/api/locate", json={"screen": "notes"}) for _ in range(5)])
            for response in (next(calls).result(), next(calls).result()):
                assert "too many" in refused(response, 429) and response.headers["retry-after"]
        assert [ok(call.result())["name"] for call in calls] == ["notes"] * 3


def test_a_slow_picture_delays_no_check(notes, http, monkeypatch):
    started, go_on = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(notes, "thumbnail", lambda *_: (started.release(), go_on.wait(60), b"jpeg")[-1])
    with ThreadPoolExecutor(4) as pool:
        pictures = [pool.submit(http.get, f"/api/screens/notes/thumbnail.jpg?width={20 + n}") for n in range(4)]
        assert started.acquire(timeout=60) and started.acquire(timeout=60)
        assert ok(http.post("/api/check", json={"screen": "notes", "action": str(app.ADD)}))["verdict"] == "recorded"
        assert not any(picture.done() for picture in pictures)
        go_on.set()


def test_a_fault_is_one_line_and_the_server_goes_on(notes, http, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(notes, "locate", lambda *_, **__: {}["a secret"])
        message = refused(http.post("/api/locate", json={"screen": "notes"}), 500)
    assert "KeyError" in message and "secret" not in message
    assert ok(http.post("/api/locate", json={"screen": "notes"}))


def test_a_fault_fails_no_request_that_waited_with_it(notes):
    async def together():
        return await asyncio.gather(*map(lanes.quick, [lambda: 1 / 0, lambda: "answered"]), return_exceptions=True)

    lanes = Lanes(notes)
    fault, other = asyncio.run(together())
    lanes.close()
    assert isinstance(fault, ZeroDivisionError) and other == "answered"


def test_sessions_and_uploads_are_bounded(notes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SESSIONS", 2)
    monkeypatch.setattr(limits, "KEPT_SCREENS", 2)
    with served(notes) as http:
        handles = [ok(upload(http, app.note(title)))["screen"] for title in app.TITLES]
        sessions = [ok(http.post("/api/sessions", json={"screen": "notes"}))["session"] for _ in range(2)]
        assert "DELETE" in refused(http.post(f"/api/sessions/{sessions[0]}/fork"), 429)
        assert all(ok(http.get(f"/api/sessions/{session}")) for session in sessions)
        monkeypatch.setattr(limits, "SESSION_IDLE_SECONDS", 0)
        assert ok(http.post("/api/sessions", json={"screen": "notes"}))
        refused(http.get(f"/api/sessions/{sessions[0]}"), 404)
        assert [http.get(f"/api/screens/{handle}").status_code for handle in handles] == [404, 200, 200]


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(0, 10))))
def test_a_shelf_keeps_the_newest_within_its_bounds(puts):
    shelf = Shelf(3, 10)
    for name, size in puts:
        shelf.put(name, [size], size)
        assert shelf.get(name) == [size]
    kept = list(filter(None, map(shelf.get, "abcdef")))
    assert len(kept) <= 3 and sum(size for [size] in kept) <= 10
