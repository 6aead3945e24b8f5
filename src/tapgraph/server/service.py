"""What the routes share: the graph, its lanes, and the screens that clients hold handles to."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from tapgraph.api import Graph
from tapgraph.api.requests import FILE_SUFFIXES
from tapgraph.api.stepping import How
from tapgraph.errors import InputError
from tapgraph.generation.prediction import Compiled
from tapgraph.query.locate import Location
from tapgraph.screen.screen import Screen
from tapgraph.server import limits
from tapgraph.server.lanes import Lanes
from tapgraph.server.replies import HOW_TO_UPLOAD
from tapgraph.server.shelves import Sessions, Shelf

_UPLOAD, _PREDICTED = "upload:", "predicted:"


@dataclass
class _Held:
    compiled: Compiled  # never drawn itself, so that it keeps no HTML and no picture alive
    located: tuple[object, Location] | None = None  # with the revision and the app that it holds for


class Service:
    def __init__(self, graph: Graph, how: How) -> None:
        self.graph, self._how = graph, how
        self.lanes = Lanes(graph)
        self.sessions = Sessions()
        self._thumbnails = Shelf[bytes](limits.KEPT_THUMBNAILS, limits.KEPT_THUMBNAIL_BYTES)
        # Two shelves, so that a long run of steps pushes no upload out.
        self._uploads = Shelf[_Held](limits.KEPT_SCREENS, limits.KEPT_UPLOAD_BYTES)
        self._predictions = Shelf[_Held](limits.KEPT_SCREENS, 0)

    def how(self, instruction: str) -> How:
        """A client may name its task. Which models are used is for whoever started the server to say."""
        return self._how | How(instruction=instruction) if instruction else self._how

    def hold_upload(self, screenshot: bytes | None, hierarchy: bytes | None, app: str) -> str:
        """The same files get the same handle, and are read only once."""
        parts = (screenshot or b"", hierarchy or b"", app.encode())
        handle = _UPLOAD + hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:24]
        if self._uploads.get(handle) is None:
            held = _Held(self.graph.compile(Screen.load(screenshot, hierarchy, app=app)))
            self._uploads.put(handle, held, sum(map(len, parts)))
        return handle

    def hold_prediction(self, compiled: Compiled) -> str:
        self._predictions.put(handle := _PREDICTED + secrets.token_hex(12), _Held(replace(compiled)))
        return handle

    def locate(self, name: str, app: str = "") -> Location:
        """`name` is a handle, a stored screen's id, or a page's name or id. It is never a path."""
        if (held := self._held(name)) is None:
            try:
                return self.graph.locate(name, app=app)
            except InputError:
                if name.lower().endswith(FILE_SUFFIXES):
                    raise InputError(f"'screen' takes no path; {HOW_TO_UPLOAD}, and give its handle") from None
                raise
        with self.graph.store.reading() as view:
            if held.located is None or held.located[0] != (view.revision, app):
                held.located = (view.revision, app), self.graph.locate(held.compiled.screen, app=app)
            return held.located[1]

    def place(self, name: str) -> Location | str:
        """A handle is a live screen. Any other name is left for the graph to find."""
        return self.locate(name) if self._held(name) else name

    def compile(self, name: str, app: str = "") -> Compiled:
        held = self._held(name)
        return replace(held.compiled) if held else self.graph.compile(name, app=app)

    def thumbnail(self, name: str, width: int, app: str) -> bytes:
        compiled = self.compile(name, app)
        key = f"{width} {name if self._held(name) else compiled.screen.id}"  # a page's name may come to mean another
        if (jpeg := self._thumbnails.get(key)) is None:
            jpeg = self.graph.thumbnail(compiled, width)
            self._thumbnails.put(key, jpeg, len(jpeg))
        return jpeg

    def _held(self, name: str) -> _Held | None:
        if not name.startswith((_UPLOAD, _PREDICTED)):
            return None
        if held := self._uploads.get(name) or self._predictions.get(name):
            return held
        raise HTTPException(404, "the server no longer holds that handle; upload or predict the screen again")


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service_of)]
