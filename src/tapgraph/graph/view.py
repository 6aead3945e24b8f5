"""The graph at one revision. Whatever is read or derived from it is kept until the revision changes."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, NamedTuple

from tapgraph.errors import GraphError
from tapgraph.graph import cypher
from tapgraph.graph.engines.base import Engine, Revision, Row
from tapgraph.graph.images import ImageFolder
from tapgraph.graph.schema import ClusterNode, RunNode, ScreenNode, StepNode, TransitionEdge, unpack_elements
from tapgraph.screen.screen import Screen

_KEPT = 2048


class Transition(TransitionEdge, kw_only=True, gc=False):
    source: str
    target: str

    @property
    def destination(self) -> str:
        """The page that was shown once the screen had settled."""
        return self.settles or self.target


class Step(NamedTuple):
    node: StepNode
    before: str
    after: str | None


def per_revision[**Arguments, Value](
    read: Callable[Concatenate[View, Arguments], Value],
) -> Callable[Concatenate[View, Arguments], Value]:
    """Keeps a function's latest results in the view that is its first argument."""

    @wraps(read)
    def cached(view: View, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        kept, key = view.caches[read], (args, *kwargs.items()) if kwargs else (args,)
        if key in kept:
            kept.move_to_end(key)
        else:
            kept[key] = read(view, *args, **kwargs)
            if len(kept) > _KEPT:
                kept.popitem(last=False)
        value: Value = kept[key]
        return value

    return cached


class View:
    """Use it only inside the `Store.reading` or `Store.writing` block that gave it."""

    def __init__(self, engine: Engine, revision: Revision | None) -> None:
        self.engine, self.revision = engine, revision
        self.images = ImageFolder(engine.images)
        self.caches = defaultdict[object, OrderedDict[Hashable, Any]](OrderedDict)

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        return self.engine.rows(query, **parameters) if self.revision else []

    def counts(self) -> dict[str, int]:
        return {name: sum(row["n"] for row in self.rows(query)) for name, query in cypher.COUNTS.items()}

    def emptiness(self) -> str:
        """What to say of a graph that holds nothing. A mistyped --graph must not pass for an empty one."""
        name, ingest = self.engine.name, "with 'tapgraph ingest RECORDING'"
        if self.revision is None:
            return f"there is no graph at {name}; check --graph, or make one {ingest}"
        return f"the graph at {name} is empty; fill it {ingest}"

    def require_graph(self) -> None:
        if self.revision is None:
            raise GraphError(self.emptiness())

    def require_content(self) -> None:
        if not self.apps():
            raise GraphError(self.emptiness())

    @per_revision
    def apps(self) -> list[str]:
        return [row["id"] for row in self.rows(cypher.APPS)]

    @per_revision
    def runs(self) -> list[RunNode]:
        """The oldest first."""
        return [RunNode(**row) for row in self.rows(cypher.RUNS)]

    @per_revision
    def clusters(self, app: str) -> list[ClusterNode]:
        return [ClusterNode(**row) for row in self.rows(cypher.CLUSTERS_OF_APP, app=app)]

    @per_revision
    def cluster(self, cluster_id: str) -> ClusterNode:
        return ClusterNode(**self._one(cypher.CLUSTER, cluster_id))

    @per_revision
    def cluster_of(self, screen_id: str) -> str | None:
        return next((row["id"] for row in self.rows(cypher.CLUSTER_OF_SCREEN, id=screen_id)), None)

    @per_revision
    def screen_node(self, screen_id: str) -> ScreenNode:
        return ScreenNode(**self._one(cypher.SCREEN, screen_id))

    @per_revision
    def screen(self, screen_id: str) -> Screen:
        return stored_screen(self.screen_node(screen_id), self.images)

    @per_revision
    def step(self, step_id: str) -> Step:
        row = self._one(cypher.STEP, step_id)
        before = row.pop("before")
        return Step(StepNode(**row), before, next((r["id"] for r in self.rows(cypher.STEP_AFTER, id=step_id)), None))

    @per_revision
    def steps_into(self, screen_id: str) -> list[Step]:
        """The newest few steps that ended on this very screen."""
        return [self.step(row["id"]) for row in self.rows(cypher.STEPS_INTO_SCREEN, id=screen_id)]

    @per_revision
    def transitions_from(self, cluster_id: str) -> list[Transition]:
        """The newest first, as are all lists of transitions."""
        return [Transition(**row) for row in self.rows(cypher.TRANSITIONS_FROM, id=cluster_id)]

    @per_revision
    def transitions_into(self, cluster_id: str) -> list[Transition]:
        return [Transition(**row) for row in self.rows(cypher.TRANSITIONS_INTO, id=cluster_id)]

    @per_revision
    def transitions_of_family(self, app: str, family: str) -> list[Transition]:
        return [Transition(**row) for row in self.rows(cypher.TRANSITIONS_OF_FAMILY, app=app, family=family)]

    @per_revision
    def launches(self, gesture: str, into: str = "") -> list[Transition]:
        """Those that ended in one app, or else in any."""
        query, app = (cypher.LAUNCHES_INTO_APP, {"app": into}) if into else (cypher.LAUNCHES, {})
        return [Transition(**row) for row in self.rows(query, gesture=gesture, **app)]

    def _one(self, query: str, node_id: str) -> Row:
        for row in self.rows(query, id=node_id):
            return row
        raise GraphError(f"the graph at {self.engine.name} no longer has {node_id}; run the command again")


def stored_screen(node: ScreenNode, images: ImageFolder) -> Screen:
    screenshot = images.get(node.screenshot) if node.screenshot else None
    elements = unpack_elements(node.elements)
    screen = Screen(node.width, node.height, elements, node.app, node.activity, screenshot, node.from_pixels)
    vars(screen)["id"] = node.id  # the stored id stands, whatever a later release would compute
    return screen
