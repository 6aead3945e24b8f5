"""The graph's nodes and relationships. Both engines build their schema from these records."""

import base64
import hashlib
import zlib
from collections.abc import Iterable
from typing import Literal, Self

import msgspec
from msgspec import Struct

from tapgraph.actions import Action, parse_action
from tapgraph.limits import MAX_FILE_BYTES
from tapgraph.screen.element import Element

FORMAT = 2
SYNTHETIC = " (synthetic)"  # ends the name of an app whose screens were made up
NO_APP = "(no app)"
Effect = Literal["none", "within", "navigation"]
RunOrigin = Literal["recorded", "synthetic"]

_ELEMENTS = msgspec.json.Decoder(tuple[Element, ...])


class MetaNode(Struct):
    """The one node that describes the graph itself."""

    id: str
    format: int
    token: str  # tells this graph from an earlier one in the same place
    revision: int
    sequence: int  # the last `Step.sequence` given out
    unswept: bool = False  # a `forget` has deleted its nodes, but not yet its images and the bytes that linger


class AppNode(Struct):
    id: str
    weights: str  # the page index's term weights, fitted once so that clusters stay put


class ClusterNode(Struct, frozen=True):
    id: str
    name: str
    category: str
    app: str
    screen: str  # the screen that stands for the page


class ControlNode(Struct, gc=False):
    id: str
    key: str
    family: str
    role: str
    label: str


class ScreenNode(Struct, gc=False):
    id: str
    app: str
    activity: str
    width: int
    height: int
    screenshot: str  # the image's name in the image folder, or empty
    from_pixels: bool
    template: str
    description: str
    layout: str
    slots: str
    page_type: str
    elements: str  # JSON, deflated, in base64
    glance: str


class RunNode(Struct):
    id: str
    source: str
    app: str
    build: str
    origin: RunOrigin
    split: str
    instruction: str
    sequence: int = 0  # that of its first step, so it orders runs by age
    start_key: str = ""  # a hash of its name and its start, which its copies in other builds share
    ingest_number: int = 0  # the highest is that of the build of the latest ingest


class StepNode(Struct, gc=False):
    id: str
    position: int  # even for a recorded event, odd for the marked wait after it
    action: str
    command: str  # the whole action, as `parse_action` reads it
    gesture: str
    x: int | None
    y: int | None
    x2: int | None
    y2: int | None
    text: str
    note: str
    grid_key: str
    control: str
    family: str
    label: str
    marked: bool  # a wait that nobody performed: the next step started on another screen
    settled: str = ""  # the screen that the marked wait after this step ended on
    effect: Effect = "none"
    sequence: int = 0  # the order in which steps entered the graph

    @property
    def performed(self) -> Action:
        return parse_action(self.command)


class CaptionNode(Struct):
    """What a model wrote of a screen."""

    id: str  # the screen's
    model: str = ""
    template: str = ""
    description: str = ""
    layout: str = ""
    slots: str = ""
    page_type: str = ""
    html: str = ""
    pictures: str = ""


class DecisionNode(Struct):
    """What a person decided: the page of a screen is the start, or has a name; or some screens are one page."""

    id: str
    kind: Literal["start", "name", "page"]
    app: str
    screens: list[str]
    name: str = ""


class AliasNode(Struct):
    """The id of a page that became part of another."""

    id: str
    cluster: str


class LeftoversNode(Struct):
    """Screens that no step names, and the runs that they came with."""

    id: str
    runs: list[str]
    screens: list[str]

    @classmethod
    def of(cls, runs: Iterable[str], screens: Iterable[str]) -> Self:
        runs, screens = sorted(set(runs)), sorted(screens)
        return cls("l" + hashlib.sha256(" ".join(runs + screens).encode()).hexdigest()[:19], runs, screens)


class TransitionEdge(Struct, gc=False):
    id: str
    action: str
    gesture: str
    grid_key: str
    control: str
    family: str
    label: str
    build: str
    origin: RunOrigin
    effect: Effect
    marked: bool
    settles: str  # the other cluster that a wait then led to, because the capture was early
    count: int
    command: str  # the newest step's action
    first: int  # the oldest step's sequence
    sequence: int  # the newest step's
    steps: list[str]  # the newest few, each from another screen


class ExemplarEdge(Struct):
    fingerprint: str


NODES: dict[str, type[Struct]] = {
    "Meta": MetaNode,
    "App": AppNode,
    "Cluster": ClusterNode,
    "Control": ControlNode,
    "Screen": ScreenNode,
    "Run": RunNode,
    "Step": StepNode,
    "Caption": CaptionNode,
    "Decision": DecisionNode,
    "Alias": AliasNode,
    "Leftovers": LeftoversNode,
}
EDGES: dict[str, tuple[str, str, type[Struct] | None]] = {
    "OF_APP": ("Cluster", "App", None),
    "HAS_CONTROL": ("Cluster", "Control", None),
    "MEMBER_OF": ("Screen", "Cluster", None),
    "EXEMPLAR": ("Cluster", "Screen", ExemplarEdge),
    "HAS_STEP": ("Run", "Step", None),
    "BEFORE": ("Step", "Screen", None),
    "AFTER": ("Step", "Screen", None),
    "TRANSITION": ("Cluster", "Cluster", TransitionEdge),
}


def pack_elements(elements: tuple[Element, ...]) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(elements), 3)).decode()


def unpack_elements(packed: str) -> tuple[Element, ...]:
    # Whatever inflates past the limit is cut off, and then fails to decode.
    return _ELEMENTS.decode(zlib.decompressobj().decompress(base64.b64decode(packed), 2 * MAX_FILE_BYTES))
