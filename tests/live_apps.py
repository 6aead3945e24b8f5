"""Small web apps on loopback, and ways to drive them by what their controls say."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tapgraph.actions import Click, parse_action
from tapgraph.screen.screen import Screen

HEAD = '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Trial</title>'


@contextmanager
def serve(pages):
    """`pages` maps a path to HTML, or to (status, headers). Yields the URL and the paths that were asked for.

    A key such as "POST /login" answers that method. `writes` lists each request other than a GET as "METHOD path", and
    each short WebSocket message as "WS text".
    """
    asked, writes = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if key := self.headers["Sec-WebSocket-Key"]:
                self.read_websocket(key)
            else:
                self.send_page(pages.get(self.path, (404, {})))

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            writes.append(f"{self.command} {self.path}")
            self.send_page(pages.get(f"{self.command} {self.path}", (200, {})))

        do_PUT = do_PATCH = do_DELETE = do_POST

        def read_websocket(self, key):
            digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
            self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
            self.wfile.write(b"Sec-WebSocket-Accept: %s\r\n\r\n" % base64.b64encode(digest))
            while len(header := self.rfile.read(6)) == 6 and header[0] != 0x88:  # 0x88 is a close frame
                payload = self.rfile.read(header[1] & 0x7F)
                writes.append(
                    "WS " + bytes(byte ^ header[2 + index % 4] for index, byte in enumerate(payload)).decode()
                )

        def send_page(self, page):
            status, headers = (200, {"Content-Type": "text/html"}) if isinstance(page, str) else page
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            body = (HEAD + page).encode() if isinstance(page, str) else b"none"
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", asked=asked, writes=writes)
        finally:
            server.shutdown()


def find(screen, name):
    """The last element with this text, description or id."""
    return [e for e in screen.elements if name in (e.text, e.description, e.short_id)][-1]


def tap(device, *names):
    went_through = True
    for name in names:
        went_through = device.perform(Click(*find(device.observe().screen(), name).box.centre))
    return went_through


def texts(screen):
    return [element.text for element in screen.elements if element.text]


def logged(folder):
    """Each line of a recording, as its run, screen and action."""
    for line in map(json.loads, (folder / "steps.jsonl").read_text("utf-8").splitlines()):
        screen = Screen.load(folder / line["screenshot"], folder / line["hierarchy"])
        yield line["run"], screen, parse_action(line["action"]) if "action" in line else None
