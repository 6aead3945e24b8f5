"""An open graph: reads at one revision, and atomic writes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tapgraph.errors import GraphError
from tapgraph.files import StrPath
from tapgraph.graph.engines import open_engine
from tapgraph.graph.images import ImageFolder
from tapgraph.graph.migrations import migrate_rows
from tapgraph.graph.schema import FORMAT
from tapgraph.graph.view import View


class Store:
    """Safe to share between threads, which take turns. It holds no lock between calls.

    The first read or write of a graph of an older format migrates it.
    """

    def __init__(self, location: StrPath) -> None:
        self.engine = open_engine(location)
        self._turn = threading.RLock()
        self._latest = View(self.engine, None)
        self._active: View | None = None

    @contextmanager
    def reading(self) -> Iterator[View]:
        with self._turn:
            if self._active:
                yield self._active
                return
            while True:
                with self.engine.reading() as revision:
                    if self.engine.stored_format == FORMAT:
                        if revision != self._latest.revision:
                            self._latest = View(self.engine, revision)
                        with self._using(self._latest) as view:
                            yield view
                        return
                self._migrate()

    @contextmanager
    def writing(self) -> Iterator[View]:
        """All of the block's changes are stored, or none. Write through the view's `engine`."""
        with self._turn:
            if self._active:
                raise RuntimeError("a write cannot start inside a read or another write")
            with self.engine.writing() as revision, self._using(View(self.engine, revision)) as view:
                if self.engine.stored_format < FORMAT:
                    migrate_rows(view, self.engine.stored_format)
                yield view

    @property
    def images(self) -> ImageFolder:
        """The folder that this graph's screenshots go into."""
        with self._turn:
            if not self._active:
                self.engine.prepare()
            with self.reading() as view:
                return view.images

    def erase_deleted(self) -> None:
        with self._turn:
            self.engine.erase_deleted()

    def close(self) -> None:
        with self._turn:
            self.engine.close()

    def _migrate(self) -> None:
        stored_format = self.engine.stored_format
        try:
            with self.writing():
                pass
        except GraphError as error:
            raise GraphError(
                f"the graph has format {stored_format} and cannot be migrated to format {FORMAT} "
                f"({str(error).partition(';')[0]}); run 'tapgraph stats' on it once, as a user who may write to it"
            ) from None

    @contextmanager
    def _using(self, view: View) -> Iterator[View]:
        self._active = view
        try:
            yield view
        finally:
            self._active = None
