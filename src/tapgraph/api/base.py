"""What all parts of the graph object share: the store, the renderer, and screens and pages by name."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from tapgraph.files import StrPath
from tapgraph.graph.store import Store

if TYPE_CHECKING:
    from tapgraph.render.renderer import Renderer


class GraphBase:
    def __init__(self, location: StrPath) -> None:
        self.location = str(location)
        self.store = Store(location)

    @cached_property
    def renderer(self) -> Renderer:
        from tapgraph.render.renderer import Renderer

        return Renderer()

    def stats(self) -> dict[str, int]:
        """How many apps, runs, screens, clusters, steps and transitions the graph has."""
        with self.store.reading() as view:
            return view.counts()

    def close(self) -> None:
        if "renderer" in vars(self):
            self.renderer.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
