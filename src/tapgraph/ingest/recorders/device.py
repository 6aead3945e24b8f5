"""What the explorer needs of a browser or a phone."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tapgraph.actions import Action
from tapgraph.errors import InputError
from tapgraph.screen.screen import Screen


class UnreadableScreenError(InputError):
    """The device works, but returns no hierarchy for its current screen."""


class Observation(NamedTuple):
    screenshot: bytes  # an image file
    hierarchy: bytes  # a uiautomator XML dump, in the screenshot's pixels

    def screen(self) -> Screen:
        return Screen.load(self.screenshot, self.hierarchy)


@dataclass(frozen=True)
class RequestPolicy:
    """Which requests that may change data an action may cause."""

    allows_writes: bool = False
    credentials: frozenset[str] = field(default=frozenset(), repr=False)  # the texts that a sign-in may send


UNRESTRICTED = RequestPolicy(allows_writes=True)


@dataclass(frozen=True)
class BlockedRequest:
    description: str  # the method and the redacted URL
    typed_text: str | None = field(default=None, repr=False)  # set if earlier typing caused it, not the last action


class StepReport(NamedTuple):
    blocked_requests: list[BlockedRequest]  # if there are any, the screen is not the action's real outcome
    has_run_timers: bool = False  # the screen may have changed since it was observed
    is_effect_cancelled: bool = False  # such as a link to another site, a pop-up or a confirmation


class Device(Protocol):
    @property
    def app(self) -> str:
        """The app under test, as its hierarchies name it."""

    @property
    def can_block_requests(self) -> bool:
        """Whether `perform` enforces its `policy`."""

    def observe(self) -> Observation:
        """The screen, once it has stopped changing."""

    def perform(self, action: Action, policy: RequestPolicy = UNRESTRICTED) -> bool:
        """Acts on the screen. False means that the device held back the effect, such as a link to another site."""

    def finish_step(self) -> StepReport:
        """Runs the delayed effects of the last action or restart, and reports the requests that were blocked."""

    def restart(self) -> None:
        """Opens the app anew, at its first page."""
