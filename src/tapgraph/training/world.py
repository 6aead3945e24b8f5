"""One app of a graph, as a place where episodes happen."""

import hashlib
import os
import threading
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple, Self, get_args

from tapgraph import api
from tapgraph.actions import Action, Click, LongPress
from tapgraph.errors import GraphError, InputError
from tapgraph.files import StrPath
from tapgraph.graph.engines.base import Revision
from tapgraph.graph.schema import SYNTHETIC
from tapgraph.graph.view import View, per_revision
from tapgraph.query.app_map import AppMap, app_map, chosen_app
from tapgraph.query.names import require_build
from tapgraph.query.verdicts import Rule, Verdict
from tapgraph.screen.controls import Control, Controls, controls_of
from tapgraph.screen.screen import Screen
from tapgraph.training.frames import Frames
from tapgraph.training.launched import LaunchedSession, identity
from tapgraph.training.recent import Recent
from tapgraph.training.splits import Split, held_out_runs, training_graph
from tapgraph.training.task import Task

_REMEMBERED_ELEMENTS = 150_000


class State:
    """A screen, with the back stack and the entries behind it. It never changes, so forking one costs nothing."""

    def __init__(self, session: LaunchedSession) -> None:
        session.catch_up()
        self.session = session
        self.screen, self.page = session.screen, session.location.cluster

    @cached_property
    def key(self) -> Hashable:
        return self.session.key

    @cached_property
    def controls(self) -> Controls:
        return controls_of(self.screen)

    @cached_property
    def content(self) -> str:
        """Where a screen is described, a clock or a caret in its pixels does not make it another."""
        elements = self.screen.elements
        shown = sorted((e.role, e.box, e.text, e.description, e.checked, e.selected) for e in elements)
        is_described = len(shown) > 1 and not any(e.role in ("web", "canvas") for e in elements[1:])
        return hashlib.sha256((repr(shown) if is_described else identity(self.screen)).encode()).hexdigest()[:20]


class Stepped(NamedTuple):
    state: State  # after a refusal, one that equals the state before
    verdict: Verdict
    reason: str
    control: Control | None = None
    rule: Rule | None = None  # None for a refusal


class Place(NamedTuple):
    """All that another process needs to open the same world."""

    graph: str
    app: str = ""
    build: str | None = None
    split: Split = "train"


class World:
    """Use `World.open`. All who open the same place in one process share its graph, browser and caches."""

    _open: ClassVar[dict[tuple[int, Place], World]] = {}
    _opening = threading.RLock()

    @classmethod
    def open(
        cls, graph: api.Graph | StrPath | None = None, app: str = "", build: str | None = None, split: Split = "train"
    ) -> World:
        """With `split="train"`, nothing is used that only held-out runs recorded. Close it once for each opening."""
        if split not in get_args(Split):
            raise InputError(f"unknown split {split!r}; use 'train' or 'all'")
        location = (graph if isinstance(graph, api.Graph) else api.open(graph)).location
        place = Place(location if "://" in location else str(Path(location).expanduser().absolute()), app, build, split)
        with cls._opening:
            key = os.getpid(), place  # a forked process must not use its parent's database or browser
            world = cls._open[key] = cls._open.get(key) or World(place)
            world._users += 1
            return world

    def __init__(self, place: Place) -> None:
        self.place, self._users, self._derived = place, 0, ExitStack()
        self.graph = self._source = api.Graph(place.graph)
        self.frames = Frames(self._source.renderer)
        self.revision: Revision | None = None  # of the whole graph
        try:
            self.refresh()
        except BaseException:
            self._shut()
            raise

    def refresh(self) -> None:
        """Takes in what was ingested since. Each new episode does this."""
        with self._source.store.reading() as view:
            view.require_content()
            if view.revision == self.revision:
                return
            self._derived.close()
            self.graph = self._source
            if self.place.split == "train" and held_out_runs(view):
                self.graph = self._derived.enter_context(training_graph(view))
            with self.graph.store.reading() as own:
                require_build(own, self.place.build)
            self.revision = view.revision

    @contextmanager
    def reading(self) -> Iterator[View]:
        with self.graph.store.reading() as view:
            is_newer = self.graph is self._source and view.revision != self.revision
            if is_newer and self.place.split == "train" and held_out_runs(view):
                raise GraphError("held-out runs were ingested during this episode; start a new one")
            yield view

    def map(self, app: str = "") -> AppMap:
        with self.reading() as view:
            if (app := chosen_app(view, app or self.place.app)).endswith(SYNTHETIC):
                raise InputError(f"{app} has only synthetic steps, on which no verdict rests; choose a recorded app")
            return app_map(view, app, self.place.build)

    def at(self, screen: Screen | str, app: str = "") -> State:
        """The state on a screen, a stored screen or a page, with nothing behind it."""
        location = self.graph.locate(screen, app=app)
        return State(LaunchedSession(self.graph.store, self._source.renderer, location, build=self.place.build))

    def start(self, task: Task) -> State:
        self.refresh()
        if task.hierarchy or Path(task.start).is_absolute():
            state = self.at(Screen.load(task.start or None, task.hierarchy or None), task.app)
        else:
            try:
                state = self.at(task.start)
            except InputError as error:
                raise InputError(f"task {task.id}: {error}; make tasks from the same graph and --split") from None
        for action in task.setup:
            state = self.step(state, action).state
        return state

    def step(self, state: State, action: Action) -> Stepped:
        """A refused action leaves the state as it is. So does one that starts off the screen, which is `invalid`."""
        if action.points and not state.screen.box.holds(*action.points[0]):
            return Stepped(state, "invalid", f"the point {action.points[0]} is off the screen")
        key = state.key, _same_as(state, action)
        with self.reading() as view:
            known = _known_steps(view)
            if stepped := known.get(key):
                return stepped
            prediction = (session := state.session.fork()).step(action)
            check, target = prediction.check, prediction.target
            after = State(session) if target else state
            return known.put(
                key, Stepped(after, check.verdict, check.reason, check.control, target.rule if target else None)
            )

    def close(self) -> None:
        with self._opening:
            self._users -= 1
            if self._users == 0:
                self._open.pop((os.getpid(), self.place), None)
                self._shut()

    def _shut(self) -> None:
        self._derived.close()
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@per_revision
def _known_steps(view: View) -> Recent[Stepped]:
    return Recent(
        _REMEMBERED_ELEMENTS, lambda step: 10 + len(step.state.screen.elements) * bool(step.state.screen.sources)
    )


def _same_as(state: State, action: Action) -> Hashable:
    """Taps anywhere on a control do the same, unless its inside is not described."""
    if isinstance(action, Click | LongPress) and not state.screen.from_pixels:
        control = state.controls.taking(action)
        if control and control.element.role not in ("web", "canvas"):
            return action.type, control.key
    return action
