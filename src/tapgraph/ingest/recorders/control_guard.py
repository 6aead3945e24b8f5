"""Decides which controls the explorer may use, and keeps the list of those that it skipped."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tapgraph.actions import Click, LongPress, Type
from tapgraph.ingest.recorders.device import UNRESTRICTED, RequestPolicy
from tapgraph.ingest.recorders.dump_details import DumpDetails
from tapgraph.ingest.recorders.field_text import find_given_text, list_secret_texts
from tapgraph.ingest.recorders.guard import is_destructive_tap, is_unnamed_control
from tapgraph.ingest.recorders.moves import Offer
from tapgraph.ingest.recorders.web_request import redact_urls
from tapgraph.query.labels import normalize_label
from tapgraph.screen.controls import controls_of, toggle_of, wording
from tapgraph.screen.element import PASSWORD_MASK, Element
from tapgraph.screen.screen import Screen

SkipReason = Literal["request", "destructive", "toggle", "unnamed", "filled"]
_BACK_LABEL = "key back"


@dataclass(frozen=True)
class SkippedControl:
    label: str  # a value for `allow`, or for a filled field a key for `texts`
    reason: SkipReason
    request: str = ""  # the method and redacted URL of the blocked request


class ControlGuard:
    def __init__(
        self, texts: Mapping[str, str], allow: Iterable[str], *, allow_destructive: bool, can_block_requests: bool
    ) -> None:
        self._texts, self._allows_all, self._can_block_requests = texts, allow_destructive, can_block_requests
        self._allowed_labels = {normalize_label(label): label for label in allow}
        self._matched_labels: set[str] = set()
        self._skipped: dict[tuple[str, SkipReason], SkippedControl] = {}

    def find_skip_reason(self, screen: Screen, details: DumpDetails, offer: Offer) -> SkipReason | None:
        action, element = offer
        is_allowed = self._is_allowed(screen, element)
        if element is None:
            return None
        if isinstance(action, Type):
            state = details.get_field_state(element)
            return "filled" if state.has_text and find_given_text(element, self._texts, state) is None else None
        if is_allowed or not isinstance(action, Click | LongPress):
            return None
        if is_destructive_tap(screen, *action.points[0]):
            return "destructive"
        if self._can_block_requests:
            return None
        # No word says what these do, and the device cannot stop their effect.
        toggle = toggle_of(screen, element)
        if toggle and (toggle.id == element.id or not toggle.clickable):  # a clickable switch is not set by its row
            return "toggle"
        return "unnamed" if is_unnamed_control(screen, element) else None

    def build_policy(self, screen: Screen, element: Element | None) -> RequestPolicy:
        if self._is_allowed(screen, element):
            return UNRESTRICTED
        return RequestPolicy(credentials=frozenset(self._texts.values()))

    def add_skipped(self, screen: Screen, element: Element | None, reason: SkipReason, request: str = "") -> None:
        names = _list_names(screen, element)
        # A symbol such as "×" labels many controls, so an id is a better value for `allow`.
        label = next((name for name in names if any(map(str.isalnum, name))), names[0])
        label, request = self._redact(label), self._redact(request)
        self._skipped.setdefault((label, reason), SkippedControl(label, reason, request))

    def list_skipped(self) -> tuple[SkippedControl, ...]:
        return tuple(self._skipped.values())

    def list_unmatched_labels(self) -> tuple[str, ...]:
        return tuple(label for key, label in self._allowed_labels.items() if key not in self._matched_labels)

    def _is_allowed(self, screen: Screen, element: Element | None) -> bool:
        names = _list_names(screen, element) if self._allowed_labels else []
        matches = self._allowed_labels.keys() & map(normalize_label, [*names, *map(self._redact, names)])
        self._matched_labels |= matches
        return self._allows_all or bool(matches)

    def _redact(self, text: str) -> str:
        for secret in list_secret_texts(self._texts):
            text = text.replace(secret, PASSWORD_MASK)
        return redact_urls(text)


def _list_names(screen: Screen, element: Element | None) -> list[str]:
    """The names of a control, the most readable first. The last is its label in the graph."""
    if element is None:
        return [_BACK_LABEL]
    names = [wording(screen, element), element.description, element.short_id]
    return [*filter(None, names), controls_of(screen).by_element[element.id].label]
