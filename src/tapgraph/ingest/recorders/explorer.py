"""Explores an app on a device, and writes what happens in tapgraph's format."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from tapgraph.actions import Action, Click, Key, Open, Type, Wait
from tapgraph.errors import InputError
from tapgraph.files import StrPath
from tapgraph.ingest.recorder import Recorder
from tapgraph.ingest.recorders.control_guard import ControlGuard, SkippedControl
from tapgraph.ingest.recorders.device import BlockedRequest, Device, Observation, UnreadableScreenError
from tapgraph.ingest.recorders.dump_details import DumpDetails
from tapgraph.ingest.recorders.field_text import is_search, list_secret_texts
from tapgraph.ingest.recorders.moves import BACK, Move, Offer, offers
from tapgraph.ingest.recorders.planner import Known, Planner
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

DEFAULT_STEPS = 200
_MAX_TRIES = 3  # at bringing the app to the front
_ENTER = Move("key enter")


@dataclass(frozen=True)
class Exploration:
    folder: Path
    app: str
    runs: int
    steps: int
    pages: int
    finished: bool  # nothing that could be reached was left to try
    skipped_controls: tuple[SkippedControl, ...] = ()
    unmatched_allow: tuple[str, ...] = ()  # the labels in `allow` that no control had


def explore(
    device: Device,
    folder: StrPath,
    *,
    steps: int = DEFAULT_STEPS,
    seed: int = 0,
    texts: Mapping[str, str] | None = None,
    allow: Iterable[str] = (),
    allow_destructive: bool = False,
    known: Known | None = None,
    replay: bool = False,
    on_step: Callable[[], object] = lambda: None,
) -> Exploration:
    """Adds runs to the folder, of at most `steps` steps in all.

    `texts` maps a word of a field's label to what is typed there. `allow` holds the labels or ids of controls that
    may change data. `known` says which actions a graph has a record of: the others go first, or with `replay` only
    those are made.
    """
    if replay and known is None:
        raise InputError("a replay needs a graph; give the one that holds the earlier recording")
    planner, texts = Planner(seed, known, only_known=replay), texts or {}
    guard = ControlGuard(
        texts,
        [allow] if isinstance(allow, str) else allow,
        allow_destructive=allow_destructive,
        can_block_requests=device.can_block_requests,
    )
    walk = _Walk(device, Path(folder), planner, guard, texts, steps, on_step)
    finished = False
    while walk.steps < steps and not finished:
        before = walk.steps
        walk.run()
        stalled = walk.steps <= before + 1
        finished = walk.steps < steps and (stalled or not planner.worth_restarting())
    counts = walk.runs, walk.steps, len(planner.pages)
    return Exploration(Path(folder), device.app, *counts, finished, guard.list_skipped(), guard.list_unmatched_labels())


class _DiscardedStep(Exception):
    """The real outcome of the last action is unknown, so the run ends before that action."""


class _Attempt(NamedTuple):
    """A move as it was made."""

    page_id: str
    move: Move
    screen: Screen
    element: Element | None


def _identify_field(move: Move, field: Element | None) -> tuple[str, str]:
    """Unlike the key of `move`, the result does not change with the field's text."""
    return move.family, field.description if field else ""


class _Walk:
    def __init__(
        self,
        device: Device,
        folder: Path,
        planner: Planner,
        guard: ControlGuard,
        texts: Mapping[str, str],
        max_steps: int,
        on_step: Callable[[], object],
    ) -> None:
        self._device, self._folder, self._planner, self._on_step = device, folder, planner, on_step
        self._guard, self._texts, self._max_steps = guard, texts, max_steps
        self._filled: dict[Move, str] = {}  # what each field showed once it was typed in, on this visit
        self._typing_attempts: dict[str, _Attempt] = {}  # by the typed text, in this run
        self._typed_fields: set[tuple[str, str]] = set()
        self._searched: set[str] = set()
        self._has_run_timers = False
        self.steps = self.runs = 0

    def run(self) -> None:
        """From a launch until nothing more can be reached without another."""
        self._launch()
        with Recorder(self._folder, app=self._device.app, secrets=list_secret_texts(self._texts)) as self._recorder:
            # What the device showed before is not ours to keep, and a launch does the same from any screen.
            self._log(self._seen, Open(self._device.app))
            self.runs += 1
            self._filled.clear()
            self._typing_attempts.clear()
            self._planner.begin(self._screen, self._offers)
            with suppress(_DiscardedStep):
                self._has_run_timers = self._device.finish_step().has_run_timers
                while self._record_delayed_change() and (chosen := self._planner.choose()):
                    if not self._make(*self._typing_before(*chosen)):
                        break
            # Not on an interruption: the screen at hand may then follow an action that was never logged.
            self._recorder.log(*self._seen)

    def _launch(self) -> None:
        self._device.restart()
        for attempt in range(_MAX_TRIES):
            try:
                self._look(self._device.observe())
            except UnreadableScreenError:
                if attempt == _MAX_TRIES - 1:
                    raise
                continue
            if self._in_app:
                return
            self._device.perform(Key("back") if attempt else Wait())  # Back turns down a request for a permission
        raise InputError(f"{self._device.app} did not come to the front; unlock the screen and open it once by hand")

    def _record_delayed_change(self) -> bool:
        """Logs a `wait` if timers changed the screen after it was observed. Returns whether the run can continue."""
        if self._has_run_timers and self.steps < self._max_steps:
            self._has_run_timers = False
            if (observation := self._device.observe()).hierarchy != self._seen.hierarchy:
                self._log(self._seen, Wait())
                self._look(observation)
                if self._in_app:
                    self._planner.redirect(self._screen, self._offers)
        return self._in_app and self.steps < self._max_steps

    def _typing_before(self, move: Move, action: Action) -> tuple[Move, Action]:
        """A form's button is pressed only once the fields above it are filled in."""
        button = self._offers[move].element if move in self._offers else None
        if isinstance(action, Click) and button and button.role == "button":
            for typing, (typed, field) in self._offers.items():
                above = isinstance(typed, Type) and field is not None and field.box.top < button.box.bottom
                is_pending = self._filled.get(typing) != self._text_in(typing) and not self._planner.is_excluded(typing)
                if above and is_pending:
                    return typing, typed
        return move, action

    def _text_in(self, typing: Move) -> str:
        field = self._offers[typing].element if typing in self._offers else None
        return field.text if field else ""

    def _make(self, move: Move, action: Action, element: Element | None = None) -> bool:
        """Says whether the app is still in front. `element` is the control that takes a key."""
        page, before = self._planner.here, self._screen
        if action.points and (control := controls_of(before).taking(action)):
            element = control.element
        attempt = _Attempt(page, move, before, element)
        if any(self._details.keyboard_box.holds(*point) for point in action.points):
            return self._close_keyboard(attempt)
        if isinstance(action, Type):
            self._typing_attempts[action.text] = attempt
            self._typed_fields.add(_identify_field(move, element))
        went_through = self._step(action, attempt)
        if isinstance(action, Type):
            self._filled[move] = self._text_in(move)
        if not went_through or not self._in_app:
            self._planner.spend(move)
            if not self._in_app and move != BACK and self.steps < self._max_steps:
                self._step(Key("back"), attempt._replace(element=None))
            if self._in_app:
                self._planner.resume(self._screen, self._offers)
            return self._in_app
        self._planner.moved(move, self._screen, self._offers)
        if self._planner.here != page:
            self._filled.clear()
        elif isinstance(action, Type) and self._record_delayed_change() and self._should_search(before):
            return self._make(_ENTER, Key("enter"), next(field for field in self._screen.elements if field.editable))
        return True

    def _close_keyboard(self, attempt: _Attempt) -> bool:
        """Records Back in place of a move that would touch the keyboard. Returns whether the app is still in front."""
        self._step(Key("back"), attempt)
        if self._in_app:
            self._planner.resume(self._screen, self._offers)
        if not self._in_app or self._details.keyboard_box.area or self._planner.here != attempt.page_id:
            self._planner.exclude_move(attempt.page_id, attempt.move)
        return self._in_app

    def _should_search(self, before: Screen) -> bool:
        """Enter submits a form, so it is pressed only in a search field that stands alone."""
        fields = [element for element in self._screen.elements if element.editable]
        if len(fields) != 1 or not fields[0].focused or self._planner.here in self._searched:
            return False
        self._searched.add(self._planner.here)
        return any(element.editable and is_search(element) for element in before.elements)

    def _step(self, action: Action, attempt: _Attempt) -> bool:
        before = self._seen
        try:
            went_through = self._device.perform(action, self._guard.build_policy(attempt.screen, attempt.element))
            after = self._device.observe()
        except UnreadableScreenError:
            self._planner.exclude_move(attempt.page_id, attempt.move)
            self._discard_step()
        report = self._device.finish_step()
        self._has_run_timers = report.has_run_timers
        if report.blocked_requests:
            self._exclude_cause(report.blocked_requests, attempt)
            self._discard_step()
        if report.has_run_timers and after.hierarchy == before.hierarchy:  # the whole effect may be delayed
            after, self._has_run_timers = self._device.observe(), False
        if report.is_effect_cancelled and after.hierarchy != before.hierarchy:
            self._planner.spend(attempt.move)
            self._discard_step()
        self._look(after)
        if (went_through and not report.is_effect_cancelled) or after.hierarchy != before.hierarchy:
            self._log(before, action)
            return True
        # Recording it would say that the control does nothing.
        self._count()
        return False

    def _discard_step(self) -> NoReturn:
        self._count()
        raise _DiscardedStep

    def _exclude_cause(self, blocked_requests: list[BlockedRequest], attempt: _Attempt) -> None:
        """If earlier typing caused a request, its field is excluded and the move of `attempt` stays untried."""
        request = next((entry for entry in blocked_requests if entry.typed_text is not None), blocked_requests[0])
        cause = attempt if request.typed_text is None else self._typing_attempts.get(request.typed_text, attempt)
        self._guard.add_skipped(cause.screen, cause.element, "request", request.description)
        is_in_row = cause.element and any(parent.role == "list" for parent in cause.screen.ancestors(cause.element))
        if cause is attempt and is_in_row:
            self._planner.spend(cause.move)  # after a few rows, the same control of the others is not tried
        else:
            self._planner.exclude_move(cause.page_id, cause.move)

    def _look(self, observation: Observation) -> None:
        self._seen, self._screen, self._details = observation, observation.screen(), DumpDetails(observation.hierarchy)
        self._in_app = self._screen.app == self._device.app
        self._offers: dict[Move, Offer] = {}
        for move, offer in offers(self._screen, self._details, self._texts).items() if self._in_app else ():
            if (reason := self._guard.find_skip_reason(self._screen, self._details, offer)) is None:
                self._offers[move] = offer
                continue
            has_own_text = reason == "filled" and _identify_field(move, offer.element) in self._typed_fields
            if not has_own_text and self._planner.is_in_scope(self._screen, offer.action):
                self._guard.add_skipped(self._screen, offer.element, reason)

    def _log(self, seen: Observation, action: Action) -> None:
        self._recorder.log(*seen, action)
        self._count()

    def _count(self) -> None:
        self.steps += 1
        self._on_step()
