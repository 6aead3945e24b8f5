"""Sprout, a small plant shop to try tapgraph on."""

import json
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from tapgraph.errors import InputError, did_you_mean

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_LINK_ID = re.compile(r'<a id="([\w-]+)"')
_BREAK_LINKS = 'addEventListener("click", (e) => %s.includes(e.target.closest("a")?.id) && e.preventDefault());'


@contextmanager
def serve_sample_app(*, broken: Collection[str] = ()) -> Iterator[str]:
    """Serves the app on loopback at a free port, and yields its URL.

    `broken` holds the ids of links that do nothing in this build, such as "checkout" or "tab-search".
    """
    site = _site(broken)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path.partition("?")[0].removeprefix("/") or "index.html"
            if name not in site:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", f"{_TYPES[name.rpartition('.')[2]]}; charset=utf-8")
            self.end_headers()
            self.wfile.write(site[name].encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _site(broken: Collection[str]) -> dict[str, str]:
    site = {
        file.name: file.read_text("utf-8")
        for file in files(__name__).iterdir()
        if file.name.rpartition(".")[2] in _TYPES
    }
    links = sorted(set(_LINK_ID.findall("".join(site.values()))))
    for name in broken:
        if name not in links:
            hint = did_you_mean(name, links) or f"; use one of {', '.join(links)}"
            raise InputError(f"the sample app has no link {name!r}{hint}")
    if broken:
        site["app.js"] += _BREAK_LINKS % json.dumps(sorted(broken))
    return site
