"""What an agent is asked to do, and the state that shows that it is done."""

from typing import Literal

from pydantic import Field

from tapgraph.screen.controls import controls_of, toggle_of
from tapgraph.screen.screen import Screen
from tapgraph.training.records import Record, StoredAction

Kind = Literal["reach", "scroll", "wait", "type", "toggle", "stop", "trap", "seed"]


class Goal(Record):
    page: str  # a cluster's id
    name: str = ""  # the cluster's name, for people
    shows: tuple[str, ...] = ()  # texts that must be in view
    entries: dict[str, bool | str] = Field(default_factory=dict)  # what toggles and fields must hold, by control key

    def is_met(self, page: str | None, screen: Screen) -> bool:
        return (
            page == self.page
            and all(any(text in (e.text, e.description) for e in screen.elements) for text in self.shows)
            and all(entry(screen, key) == value for key, value in self.entries.items())
        )


def entry(screen: Screen, key: str) -> bool | str | None:
    """What the field or the toggle with this key holds, if it is in view."""
    if (control := controls_of(screen).by_key.get(key)) is None:
        return None
    if control.element.editable:
        return control.element.text
    return toggle.checked if (toggle := toggle_of(screen, control.element)) else None


class Task(Record):
    """With no goal, and not `impossible`, it is a bare seed: nothing can tell whether it was done."""

    id: str
    instruction: str
    app: str
    start: str  # a stored screen's id, or the path of a screenshot
    hierarchy: str = ""  # the path of that screenshot's hierarchy
    setup: tuple[StoredAction, ...] = ()  # done on `start` before the episode begins, which gives it a back stack
    kind: Kind = "seed"
    goal: Goal | None = None
    impossible: bool = False  # a trap: it is right to give up, at the goal if there is one
    evidence: str = ""  # why it is impossible
    solution: tuple[StoredAction, ...] = ()  # a shortest one, with its closing stop; a run's seed has the run's
