"""The real service on a free loopback port, in a thread of the test's process."""

import threading
from contextlib import contextmanager

import httpx

from tapgraph.server.listening import Listener


@contextmanager
def served(graph, **settings):
    """Gives a client, whose `base_url` is the server's."""
    listener = Listener(graph, **settings)
    thread = threading.Thread(target=listener.run, daemon=True)
    thread.start()
    try:
        with httpx.Client(base_url=listener.url, timeout=120, trust_env=False) as http:
            yield http
    finally:
        listener.stop()
        thread.join()


def ok(response):
    assert response.is_success, response.text
    return response.json()


def refused(response, status):
    """The message, which must be the whole reply and one line."""
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    assert "\n" not in response.json()["error"]
    return response.json()["error"]


def upload(http, hierarchy=None, screenshot=None):
    files = {"hierarchy": hierarchy and hierarchy.encode(), "screenshot": screenshot}
    return http.post("/api/screens", files={name: data for name, data in files.items() if data})
