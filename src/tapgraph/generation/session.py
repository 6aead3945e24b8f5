"""Stepping through the graph as through an emulator."""

import copy
from dataclasses import replace
from typing import NamedTuple, Self

from tapgraph.actions import Action, Close, Key, Open, parse_action
from tapgraph.generation.prediction import Compiled, Prediction
from tapgraph.generation.step import predict
from tapgraph.generation.writer import Method
from tapgraph.graph.store import Store
from tapgraph.graph.view import View
from tapgraph.query.launches import find_opened_app
from tapgraph.query.locate import Location, located_at
from tapgraph.query.returns import is_overlay
from tapgraph.query.targets import check
from tapgraph.query.verdicts import Check, Keys
from tapgraph.render.renderer import Renderer
from tapgraph.screen.controls import controls_of, read_form_values, toggle_of
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Edit, SetState, SetText
from tapgraph.screen.naming import title_of
from tapgraph.screen.screen import Screen

_DEEPEST_STACK = 50


class _BackgroundApp(NamedTuple):
    location: Location
    stack: tuple[Location, ...]


class Session:
    """Keeps the current screen, a back stack, and what was typed or toggled. A refused action changes nothing."""

    def __init__(
        self,
        store: Store,
        renderer: Renderer,
        start: Location,
        *,
        keys: Keys = "control",
        build: str | None = None,
        method: Method | None = None,
    ) -> None:
        self._method = method or Method()
        self._store, self._renderer, self._keys, self._build = store, renderer, keys, build
        self.location = start
        self.current = Compiled(start.screen, renderer)
        self.stack: tuple[Location, ...] = ()
        self._entered: dict[tuple[str | None, str], dict[str, bool | str]] = {}  # by page and title, then by control
        self._background_apps: dict[str, _BackgroundApp] = {}  # left by Home or for another app, and not killed

    @property
    def screen(self) -> Screen:
        return self.location.screen

    def check(self, action: Action | str) -> Check:
        trail = tuple(place.cluster for place in self.stack if place.cluster)
        action = parse_action(action)
        with self._store.reading() as view:
            resumed = self._find_resumed_app(view, action)
            page = resumed.location.cluster if resumed else None
            return check(
                view, self.location, action, keys=self._keys, build=self._build, trail=trail, resumed_page=page
            )

    def step(self, action: Action | str) -> Prediction:
        prediction = predict(
            self._store, lambda: self.check(action), self._renderer, self._method, self.stack, self.current
        )
        if prediction.next is None:
            return prediction
        with self._store.reading() as view:
            page, screen = prediction.page, prediction.next.screen
            like = prediction.reference.screen.id if prediction.reference else None
            previous, action = _BackgroundApp(self.location, self.stack), prediction.check.action
            if (resumed := self._find_resumed_app(view, action)) and resumed.location.cluster == page:
                screen, like, self.stack = resumed.location.screen, resumed.location.nearest_screen, resumed.stack
            elif page == self.location.cluster:
                self._remember(prediction.check, screen)
            else:
                screen = self._as_entered(page, screen)
                self._move_stack(page, action)
            self.location = located_at(view, screen, page, "a step led here", like)
            self._update_background_apps(previous, action)
        self.current = prediction.next if screen is prediction.screen else Compiled(screen, self._renderer)
        return replace(prediction, next=self.current)

    def fork(self) -> Self:
        """A session that goes on from here by itself."""
        return copy.copy(self)  # steps replace a session's parts, and never change them

    def _find_resumed_app(self, view: View, action: Action) -> _BackgroundApp | None:
        if isinstance(action, Open) and self._background_apps:
            return self._background_apps.get(find_opened_app(view, action) or action.app)
        return None

    def _update_background_apps(self, previous: _BackgroundApp, action: Action) -> None:
        apps = dict(self._background_apps)
        if action != Key("back"):  # Back out of an app finishes it
            apps[previous.location.app] = previous
        apps.pop(self.location.app, None)
        if isinstance(action, Close):
            apps = {app: state for app, state in apps.items() if action.app not in ("", app)}
        self._background_apps = apps

    def _move_stack(self, page: str | None, action: Action) -> None:
        pages = [place.cluster for place in self.stack]
        if isinstance(action, Open) or action == Key("home"):
            self.stack = ()
        elif page and page in pages:
            self.stack = self.stack[: pages.index(page)]
        elif not is_overlay(self.screen):  # a menu or a dialog closes as it is left
            self.stack = (*self.stack, self.location)[-_DEEPEST_STACK:]

    def _remember(self, done: Check, after: Screen) -> None:
        if done.control is None:
            return
        was, now = _entries(self.screen), _entries(after)
        if changed := {key: value for key, value in now.items() if was.get(key, value) != value}:
            place = _place(done.cluster, after)
            self._entered = self._entered | {place: self._entered.get(place, {}) | changed}

    def _as_entered(self, page: str | None, screen: Screen) -> Screen:
        entered = self._entered.get(_place(page, screen), {}) if self._entered else {}
        edits: list[Edit] = []
        for key, value in entered.items():
            if control := controls_of(screen).by_key.get(key):
                if isinstance(value, str):
                    edits.append(SetText(id=control.element.id, text=value))
                elif toggle := toggle_of(screen, control.element):
                    edits.append(SetState(id=toggle.id, checked=value))
        return apply_edits(screen, edits) if edits else screen


def _place(page: str | None, screen: Screen) -> tuple[str | None, str]:
    """One page can show many things, such as each of a shop's products. Its title tells them apart."""
    title = title_of(screen)
    return page, title.text if title else ""


def _entries(screen: Screen) -> dict[str, bool | str]:
    """What each toggle and field holds. A dialog's fields are left out: they start empty each time."""
    values = read_form_values(screen)
    return {key: value for key, value in values.items() if isinstance(value, bool)} if is_overlay(screen) else values
