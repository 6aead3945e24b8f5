"""Stage 2: a description of a world's first screen, and that screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from lxml import etree
from pydantic import BaseModel, Field, ValidationError

from tapgraph.errors import InputError
from tapgraph.generation.prompts import reduced
from tapgraph.graph.schema import NO_APP
from tapgraph.query.plain_text import printable
from tapgraph.screen.element import NO_PARENT, Role
from tapgraph.screen.redaction import redact_screen
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.synthesis import pages, prompts
from tapgraph.synthesis.calls import Model, Question
from tapgraph.synthesis.frames import FrameMaker, Shown
from tapgraph.synthesis.job import Job
from tapgraph.synthesis.records import Seed, Shot, System, World, id_of
from tapgraph.training.passwords import covered
from tapgraph.training.trajectory import store_image

if TYPE_CHECKING:
    from tapgraph.api import Graph

_TOKENS = 800
_WIDGETS = dict.fromkeys(get_args(Role), "ViewGroup") | {
    "list": "ListView", "text": "TextView", "image": "ImageView", "button": "Button", "input": "EditText",
    "checkbox": "CheckBox", "switch": "Switch", "radio": "RadioButton", "tab": "TabView", "slider": "SeekBar",
    "progress": "ProgressBar", "select": "Spinner", "web": "WebView", "canvas": "SurfaceView",
}  # fmt: skip
_FLAGS = ("clickable", "scrollable", "checkable", "checked", "selected", "focused", "enabled", "password")


class _Described(BaseModel):
    description: str = Field(min_length=1, max_length=2000)


def graph_screens(graph: Graph, names: Sequence[str], app: str = "") -> list[Screen]:
    """The screens of these pages. None comes from a held-out run, since what is made of them is trained on."""
    from tapgraph.training.splits import held_out_runs, training_graph

    with graph.store.reading() as view:
        if not (held_out := held_out_runs(view)):
            return [graph.screen(name, app=app) for name in names]
        if len(held_out) == len(view.runs()):
            raise InputError("all of the graph's runs are held out; ingest some training runs")
        with training_graph(view) as training:
            return [training.screen(name, app=app) for name in names]


def world_around(job: Job, screen: Screen, platform: System | None = None, app: str = "") -> World:
    """A world that starts on the user's own screen. With no platform, an upright screen is taken for Android's."""
    if platform is None and screen.width > screen.height:
        raise InputError("the screen's platform cannot be told; name it with --platform")
    system, app = platform or "android", app or screen.app.replace(NO_APP, "") or "An app"
    screen = redact_screen(screen, ())
    if screen.screenshot:
        screen = replace(screen, screenshot=Screenshot.load(covered(screen.screenshot.data, screen)))
    given = job.store_part(pages.packed(screen), "page")
    try:
        size = {"width": screen.width, "height": screen.height}
        return World.model_validate(
            {"id": id_of("w", given, system, app), "platform": system, "app": app, "given": given} | size
        )
    except ValidationError:
        raise InputError(
            f"the screen is {screen.width}x{screen.height}; give one of 32 to 6,000 pixels a side"
        ) from None


def make_seed(job: Job, model: Model, maker: FrameMaker, world: World) -> Seed:
    if world.given:
        shown = maker.adopt(pages.unpacked(job.read(world.given)))
        picture = reduced(Screenshot.load(shown.image).decode())
        question = Question(world.id, prompts.DESCRIBER, [picture, prompts.setting(world)], _TOKENS)
        description = model.ask_for(_Described, question).description
    else:
        question = Question(world.id, prompts.DESCRIBER, [prompts.facts(world)], _TOKENS)
        description = model.ask_for(_Described, question).description
        shown = maker.first(world, description)
    page = job.store_part(pages.packed(shown.page), "page") if shown.page else ""
    return Seed(id=world.id, world=world, way=maker.way, description=description, shot=stored(job, shown), page=page)


def stored(job: Job, shown: Shown) -> Shot:
    tree = job.store_part(_hierarchy(pages.in_sight(shown.page)), "xml") if shown.page else ""
    return Shot(image=store_image(job.folder, shown.image), tree=tree)


def _hierarchy(screen: Screen) -> bytes:
    """As uiautomator would dump it, which is a form that ingest reads."""
    nodes = {NO_PARENT: etree.Element("hierarchy", width=str(screen.width), height=str(screen.height))}
    for element in screen.elements:
        texts = {"text": element.text, "content-desc": element.description, "resource-id": element.resource_id}
        attributes = {"class": _WIDGETS[element.role]} | {name: printable(text) for name, text in texts.items() if text}
        attributes |= {flag: str(getattr(element, flag)).lower() for flag in _FLAGS}
        bounds = "[{},{}][{},{}]".format(*pages.shown_part(screen, element))
        nodes[element.id] = etree.SubElement(nodes[element.parent], "node", attributes, bounds=bounds)
    return etree.tostring(nodes[NO_PARENT], encoding="utf-8")
