"""Finds the secrets that recordings enter, and masks them in their actions, notes and instructions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tapgraph.actions import Action, Click, Key, Type, Wait
from tapgraph.errors import InputError
from tapgraph.ingest.recording import (
    Capture,
    PlannedAction,
    RecordedRun,
    RecordedStep,
    Recording,
    Unplaced,
    get_planned_action,
    resolve_action,
)
from tapgraph.ingest.spreading import map_captures
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.redaction import (
    classify_typing,
    convert_key_press,
    find_keypad,
    find_masked_values,
    is_distinctive,
    is_keypad_tap,
    is_stated_secret,
    mask_action,
    mask_prose,
    mask_text,
)
from tapgraph.screen.screen import Screen

# This many screenshots after a secret is typed are also read by OCR. A hierarchy omits toasts, the keyboard's
# suggestions and what a canvas draws.
OCR_SCREEN_COUNT = 3
_CODE_LENGTHS = (4, 5, 6, 8)
_CODE = re.compile(r"(?<![0-9])[0-9]{4,8}(?![0-9])")


class SecretInput(NamedTuple):
    """The text that one action enters into a secret field, or the digit that it taps on a PIN keypad."""

    text: str
    is_certain: bool = True  # False if the field is not known, and only may be the screen's secret field


def find_secret_input(action: Action, screen: Screen, previous: Action | None = None) -> SecretInput | None:
    """Returns what `action` enters on `screen`, if that is a secret. `previous` may have tapped the field."""
    if isinstance(typed := convert_key_press(action), Type) and (secrecy := classify_typing(typed, screen, previous)):
        return SecretInput(typed.text, secrecy == "certain")
    if is_keypad_tap(action, screen):
        keypad = find_keypad(screen)
        return SecretInput(keypad.find_digit(*action.points[0]) if keypad else "")
    return None


def may_move_focus(action: object) -> bool:
    """Whether the tap before `action` no longer tells which field a later `type` goes into."""
    return not isinstance(action, Wait) and not (isinstance(action, Key) and convert_key_press(action) != action)


class SecretCollector:
    """Gathers secrets from consecutive actions. Characters that are entered one at a time make one secret."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self.certain_secrets: set[str] = set()
        self._characters = ""

    def add_input(self, secret_input: SecretInput | None) -> None:
        """Takes each action's result from `find_secret_input`, in order."""
        if secret_input and len(secret_input.text) == 1:
            self._characters += secret_input.text
            for length in (*_CODE_LENGTHS, len(self._characters)):  # a second attempt may follow the first at once
                if min(_CODE_LENGTHS) <= length <= len(self._characters):
                    self.add_secret(self._characters[-length:], is_certain=False)
            return
        self._characters = ""
        if secret_input:
            self.add_secret(secret_input.text, is_certain=secret_input.is_certain)

    def add_typed_text(self, text: str) -> None:
        """Takes the card numbers and the URL tokens in a `text` that is typed into any field."""
        for value in find_masked_values(mask_text(text, ()), text) or ():
            if is_distinctive(value):
                self.add_secret(value)

    def add_secret(self, text: str, *, is_certain: bool = True) -> None:
        if text.strip() and PASSWORD_MASK not in text:
            self.secrets.add(text)
            if is_certain:
                self.certain_secrets.add(text)


class _Inspection(NamedTuple):
    """An action that may enter a secret, which only its screen can tell."""

    capture: Capture
    action: PlannedAction
    previous: PlannedAction | None


def mask_recordings(recordings: Sequence[Recording], workers: int | None = 1) -> list[Recording]:
    """Masks the actions, notes and instructions of `recordings`, and sets the secrets that their screens may show.

    A secret counts in all of its recording. If it is certain and distinctive, it counts in the others too.
    """
    planned = [[list(_plan_inspections(run)) for run in recording.runs] for recording in recordings]
    inspections = list(dict.fromkeys(each for runs in planned for steps in runs for each in steps if each))
    inputs = dict(zip(inspections, map_captures(_inspect_all, inspections, workers), strict=True))
    collectors = [SecretCollector() for _ in recordings]
    flagged = [
        _collect_secrets(recording, runs, inputs, collector)
        for recording, runs, collector in zip(recordings, planned, collectors, strict=True)
    ]
    shared = frozenset(secret for each in collectors for secret in each.certain_secrets if is_distinctive(secret))
    return [
        _mask_recording(recording, shared if collector.secrets <= shared else shared | collector.secrets, shared)
        for recording, collector in zip(flagged, collectors, strict=True)
    ]


def _get_typing(planned: PlannedAction) -> object:
    """Like `get_planned_action`, but a press of a character's key counts as typing."""
    return convert_key_press(planned) if isinstance(planned, Key) else get_planned_action(planned)


def _plan_inspections(run: RecordedRun) -> Iterator[_Inspection | None]:
    """Yields one item for each step. Taps on a keypad are masked when their screen is loaded, so they are inspected
    here only where the instruction or a note may give the PIN."""
    has_code = bool(_CODE.search(run.instruction)) or any(step.note and _CODE.search(step.note) for step in run.steps)
    previous: PlannedAction | None = None
    for step in run.steps:
        action = _get_typing(step.action)
        if isinstance(action, Type) and action.text.strip() and action.text != PASSWORD_MASK:
            yield _Inspection(step.before, step.action, None if action.points else previous)
        else:
            yield _Inspection(step.before, step.action, None) if has_code and isinstance(action, Click) else None
        if may_move_focus(step.action):
            previous = step.action


def _inspect_all(inspections: list[_Inspection]) -> list[SecretInput | InputError | None]:
    results: list[SecretInput | InputError | None] = []
    for capture, action, previous in inspections:
        try:
            screen = Screen.load(capture.screenshot, capture.hierarchy)
            results.append(
                find_secret_input(resolve_action(action, screen), screen, _resolve_previous(previous, screen))
            )
        except InputError:
            results.append(InputError())  # the step will be skipped, and reported, when it is loaded
    return results


def _resolve_previous(previous: PlannedAction | None, screen: Screen) -> Action | None:
    try:
        return resolve_action(previous, screen) if previous else None
    except InputError:
        return None


def _collect_secrets(
    recording: Recording,
    planned: list[list[_Inspection | None]],
    inputs: dict[_Inspection, SecretInput | InputError | None],
    collector: SecretCollector,
) -> Recording:
    """Fills `collector`, and returns `recording` with each action masked that types into a secret field."""
    for secret in recording.secrets:
        collector.add_secret(secret)
    runs = []
    for run, inspections in zip(recording.runs, planned, strict=True):
        steps = list(run.steps)
        for index, inspection in enumerate(inspections if any(inspections) else ()):
            step, found = steps[index], inputs[inspection] if inspection else None
            if inspection and isinstance(typed := _get_typing(step.action), Type):
                collector.add_typed_text(typed.text)
                if is_stated_secret(typed.text, prose := f"{run.instruction}\n{step.note}"):
                    found = SecretInput(typed.text)
                elif isinstance(found, InputError) and names_secret(prose):
                    found = SecretInput(typed.text, is_certain=False)
                if isinstance(found, SecretInput):
                    note = "" if isinstance(step.action, Key) else mask_text(step.note, [typed.text])
                    steps[index] = replace(_with_action(step, replace(typed, text=PASSWORD_MASK)), note=note)
            collector.add_input(found if isinstance(found, SecretInput) else None)
        collector.add_input(None)
        runs.append(replace(run, steps=steps))
    return replace(recording, runs=runs)


def _mask_recording(recording: Recording, secrets: frozenset[str], shared: frozenset[str]) -> Recording:
    runs, ocr_captures = [], set[Capture]()
    for run in recording.runs:
        steps = [mask_step(step, secrets) for step in run.steps]
        for index, step in enumerate(steps if secrets else ()):
            if isinstance(typed := get_planned_action(step.action), Type) and PASSWORD_MASK in typed.text:
                ocr_captures.update(each.after for each in steps[index : index + OCR_SCREEN_COUNT] if each.after)
        runs.append(replace(run, steps=steps, instruction=mask_prose(run.instruction, secrets), secrets=secrets))
    return replace(recording, runs=runs, secrets=secrets, distinctive_secrets=shared, ocr_captures=ocr_captures)


def mask_step(step: RecordedStep, secrets: frozenset[str]) -> RecordedStep:
    """Masks `secrets` in the step's action and in its note."""
    if (
        isinstance(action := get_planned_action(step.action), Action)
        and (masked := mask_action(action, secrets)) != action
    ):
        step = _with_action(step, masked)
    return replace(step, note=mask_prose(step.note, secrets)) if step.note else step


def _with_action(step: RecordedStep, action: Action) -> RecordedStep:
    return replace(step, action=replace(step.action, action=action) if isinstance(step.action, Unplaced) else action)
