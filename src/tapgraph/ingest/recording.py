"""What every reader gives: runs of steps that name their files. Nothing here is loaded yet, and all of it pickles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tapgraph.actions import Action
from tapgraph.screen.screen import Screen

STEPS_FILE = "steps.jsonl"  # the usual name of a file in tapgraph's own format


@dataclass(frozen=True, slots=True)
class Capture:
    """Where one screen's files are."""

    screenshot: Path | None = None
    hierarchy: Path | None = None
    app: str = ""  # used if the hierarchy names none
    synthetic: bool = False  # its recording says that it was made up


@dataclass(frozen=True, slots=True)
class Unplaced:
    """An action whose points are known only once its screen is loaded. Each kind says how to place it."""

    action: Action

    def __call__(self, screen: Screen) -> Action:
        raise NotImplementedError


# A callable places the action once the screen is loaded, and raises InputError if it cannot.
PlannedAction = Action | Callable[[Screen], Action]


def get_planned_action(planned: PlannedAction) -> PlannedAction:
    """Returns the action of a step before its points are placed on the screen."""
    return planned.action if isinstance(planned, Unplaced) else planned


def resolve_action(planned: PlannedAction, screen: Screen) -> Action:
    """Returns the action with its points in the pixels of `screen`. Raises InputError if that is not possible."""
    return planned if isinstance(planned, Action) else planned(screen)


@dataclass(frozen=True, slots=True)
class RecordedStep:
    number: int  # its place in the run. Steps that could not be read keep theirs, which leaves a gap.
    before: Capture
    action: PlannedAction
    after: Capture | None
    file: str  # where it was read, for messages
    note: str = ""  # the source's own description of the step


@dataclass(frozen=True, slots=True)
class RecordedRun:
    key: str  # comes from how the run starts, so it stays the same when the folder grows or moves
    source: str  # the format's name
    steps: list[RecordedStep]
    app: str = ""  # the app under test, if the source says
    instruction: str = ""
    split: str = ""
    # The secrets of its recording. The steps no longer hold them, but a screen may: see `redact_screen`.
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    start_key: str = ""  # the part of `key` that no action affects, if that is not all of it


@dataclass(frozen=True, slots=True)
class Skip:
    file: str
    reason: str  # a few words, the same for all skips of one kind
    detail: str = ""


@dataclass(slots=True)
class Recording:
    runs: list[RecordedRun] = field(default_factory=list)
    loose: list[Capture] = field(default_factory=list)  # screens that no step names
    skips: list[Skip] = field(default_factory=list)
    secrets: frozenset[str] = field(default=frozenset(), repr=False)  # the same as its runs', for the loose screens
    distinctive_secrets: frozenset[str] = field(default=frozenset(), repr=False)  # those that count in other runs too
    ocr_captures: set[Capture] = field(default_factory=set)  # their pixels may show a secret that no hierarchy lists
    ambiguous_file: str = ""  # the file that it was read from, if that may be one of --batch requests instead
