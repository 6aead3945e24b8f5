"""Loads one capture and works out all that the graph stores of it. This part of an ingest runs on every core."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from tapgraph.actions import Action, Type
from tapgraph.errors import InputError
from tapgraph.files import read_bytes
from tapgraph.graph.images import ImageFolder
from tapgraph.graph.schema import NO_APP, ScreenNode, StepNode, pack_elements
from tapgraph.ingest.recording import Capture, PlannedAction, resolve_action
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.fingerprint import Fingerprint, fingerprint
from tapgraph.screen.glance import glance
from tapgraph.screen.redaction import FilledField, is_keypad_tap, list_filled_fields, redact_screen
from tapgraph.screen.screen import Screen
from tapgraph.screen.state_text import state_text

ControlFacts = tuple[str, str, str, str]  # key, family, role, label


class Job(NamedTuple):
    capture: Capture
    actions: list[PlannedAction]  # those performed on this screen
    secrets: frozenset[str]  # to mask
    runs_ocr: bool = False  # the screenshot may show a secret that the hierarchy does not list
    files: tuple[bytes | None, ...] = ()  # the screenshot's and the hierarchy's content, for another machine
    fault: str = ""  # why they could not be read


class Loaded(NamedTuple):
    node: ScreenNode
    content: bytes  # equal for screens whose elements are
    fingerprint: Fingerprint
    controls: list[ControlFacts]
    steps: list[StepNode | str]  # for each of the job's actions: its step with no id yet, or why it cannot be one
    has_redacted_image: bool = False  # the stored screenshot is not the capture's file
    filled_fields: tuple[FilledField, ...] = ()


def with_files(job: Job) -> Job:
    paths = job.capture.screenshot, job.capture.hierarchy
    try:
        return job._replace(files=tuple(read_bytes(path) if path else None for path in paths))
    except InputError as error:
        return job._replace(fault=str(error))


def load_all(images: ImageFolder | None, app: str, jobs: list[Job]) -> list[Loaded | str]:
    """Each job's result, or why its screen cannot be read. With no image folder, no screenshot is copied."""
    results: list[Loaded | str] = []
    for job in jobs:
        try:
            results.append(job.fault or _load(images, app, job))
        except InputError as error:
            results.append(str(error))
    return results


def load_screens(job: Job, app: str = "") -> tuple[Screen, Screen]:
    """Returns the job's screen as it was captured, and with its secrets removed."""
    screen = Screen.load(*job.files or (job.capture.screenshot, job.capture.hierarchy))
    if not screen.app:
        screen = replace(screen, app=app or job.capture.app or NO_APP)
    return screen, redact_screen(screen, job.secrets, run_ocr=job.runs_ocr)


def _load(images: ImageFolder | None, app: str, job: Job) -> Loaded:
    captured, screen = load_screens(job, app)
    steps: list[StepNode | str] = []
    for planned in job.actions:
        try:
            action = resolve_action(planned, captured)
            steps.append(step_node(screen, Type(PASSWORD_MASK) if is_keypad_tap(action, captured) else action))
        except InputError as error:
            steps.append(str(error))
    return build_loaded(screen, images)._replace(
        steps=steps, has_redacted_image=screen.screenshot != captured.screenshot
    )


def build_loaded(screen: Screen, images: ImageFolder | None) -> Loaded:
    """Derives what the graph stores of `screen`, and puts its screenshot into `images`."""
    text, packed = state_text(screen), pack_elements(screen.elements)
    node = ScreenNode(
        id=screen.id,
        app=screen.app,
        activity=screen.activity,
        width=screen.width,
        height=screen.height,
        screenshot=screen.screenshot.digest if screen.screenshot else "",
        from_pixels=screen.from_pixels,
        template=text.template,
        description=text.description,
        layout=text.layout,
        slots=text.slots,
        page_type=text.page_type,
        elements=packed,
        glance=glance(screen) if screen.screenshot else "",
    )
    if images and screen.screenshot:
        images.put(screen.screenshot)
    return Loaded(
        node,
        hashlib.sha256(packed.encode()).digest(),
        fingerprint(screen),
        control_facts(screen),
        steps=[],
        filled_fields=list_filled_fields(screen),
    )


def control_facts(screen: Screen) -> list[ControlFacts]:
    return [(control.key, control.family, control.element.role, control.label) for control in controls_of(screen).all]


def step_node(screen: Screen, action: Action) -> StepNode:
    screen.require_on_screen(action)
    control = controls_of(screen).taking(action)
    return bare_step(
        action,
        action.grid_key(screen.width, screen.height),
        *((control.key, control.family, control.label) if control else ()),
    )


def bare_step(action: Action, grid_key: str = "", control: str = "", family: str = "", label: str = "") -> StepNode:
    values = vars(action)
    return StepNode(
        id="",
        position=0,
        action=action.type,
        command=str(action),
        gesture=action.gesture,
        x=values.get("x"),
        y=values.get("y"),
        x2=values.get("x2"),
        y2=values.get("y2"),
        text=values.get("text", ""),
        note="",
        grid_key=grid_key,
        control=control,
        family=family,
        label=label,
        marked=False,
    )
