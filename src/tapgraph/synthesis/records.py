"""What each stage saves: a record a line."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from tapgraph.models.cache import key_of
from tapgraph.screen.element import Box
from tapgraph.training.records import Record, StoredAction
from tapgraph.training.tools import Platform

System = Literal["windows", "macos", "ubuntu", "chrome", "android", "ios"]
SYSTEMS: tuple[System, ...] = get_args(System)
Way = Literal["html", "editor"]  # how frames are made
Kind = Literal["feasible", "trap_at_a_glance", "trap_by_exploring"]
Length = Literal["short", "medium", "long"]
Mark = Literal["pass", "warn", "fail", "not_applicable"]
Side = Annotated[int, Field(ge=32, le=6000)]
# A file that the job stored, or none. The pattern keeps a record from naming any other.
Stored = Annotated[str, Field(pattern=r"^((images|parts)/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z]{3,4})?$")]


def id_of(prefix: str, *parts: object) -> str:
    return prefix + key_of(*parts).hex()[:13]


class Identified(Record):
    id: str


class World(Identified):
    platform: System
    app: str
    width: Side
    height: Side
    appearance: dict[str, str] = Field(default_factory=dict)
    state: dict[str, str] = Field(default_factory=dict)
    given: Stored = ""  # the user's own screen, to start from

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def tool(self) -> Platform:
        return "mobile" if self.platform in ("android", "ios") else "desktop"


class Shot(Record):
    """A frame. No mark is ever drawn on it."""

    image: Stored
    tree: Stored = ""  # its elements as a view hierarchy, if it was drawn from them


class Seed(Identified):
    world: World
    way: Way
    description: str
    shot: Shot
    page: Stored = ""  # all its elements, also those beyond the screen's edge


class SeedTask(Identified):
    instruction: str
    kind: Kind = "feasible"
    length: Length = "medium"
    style: str = ""
    reason: str = ""  # why a trap cannot be done


class SeedTasks(Identified):
    """It has its seed's id."""

    tasks: tuple[SeedTask, ...]
    dropped: tuple[str, ...] = ()  # instructions that repeat another's meaning, or break a rule


class Planned(Record):
    action: str  # a verb of `computer_use` or `mobile_use`
    target: str = ""  # an element, in words
    to: str = ""  # the element on which a drag ends
    text: str = ""  # what is typed or answered; a key, a button, an app, a direction or a status
    change: str = ""  # what the screen should then show


class Plan(Identified):
    """It has its task's id, as the records of the later stages do."""

    seed: Seed
    task: SeedTask
    actions: tuple[Planned, ...]


class Checks(Record):
    target_exists: Mark
    box_hits: Mark
    box_tight: Mark
    action_valid: Mark
    change_matches: Mark


class Moment(Record):
    """One step. Each stage fills in its own fields."""

    planned: Planned
    before: Shot
    after: Shot | None  # None after a stop, and where the target was missing
    thought: str
    summary: str
    prompt: str  # for the next frame
    missing: bool = False  # the target is not on the screen
    boxes: tuple[Box, ...] = ()  # in pixels: the target's, and that of a drag's end
    # Grounding. The boxes and their points are on the 0-999 grid, and the action is in pixels.
    grid_boxes: tuple[Box, ...] = ()
    grid_points: tuple[tuple[int, int], ...] = ()
    action: StoredAction | None = None
    # Quality control.
    checks: Checks | None = None
    finding: str = ""


class Episode(Identified):
    world: World
    task: SeedTask
    steps: tuple[Moment, ...]
    failure: str = ""  # why it ends before its plan does
