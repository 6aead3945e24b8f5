"""Lets a test suite or an agent log its own steps in tapgraph's JSON Lines format."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from PIL import Image

from tapgraph.actions import Action, Click, Type, parse_action
from tapgraph.files import StrPath, read_bytes
from tapgraph.ingest.recording_writer import Line, RecordingWriter, mask_line, redact_files
from tapgraph.ingest.secrets import OCR_SCREEN_COUNT, SecretCollector, SecretInput, find_secret_input, may_move_focus
from tapgraph.screen.coordinates import convert_to_pixels, may_be_in_points, parse_unit
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import (
    FilledField,
    find_revealed_texts,
    is_stated_secret,
    list_filled_fields,
    mask_action,
    mask_text,
)
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of


class Recorder:
    """Writes one run. Log each screen with the action about to be done on it, and the last screen with none.

    with Recorder("recording", app="com.example.shop") as recorder:
        recorder.log(driver.get_screenshot_as_png(), driver.page_source, "tap 540 1200")

    `coordinates` is the unit of the actions: "pixels" of the screenshot, "0-999", or "points" of the hierarchy.
    `secrets` are masked wherever they occur, even if this run never types them.
    """

    def __init__(
        self,
        folder: StrPath,
        *,
        app: str = "",
        instruction: str = "",
        coordinates: str | None = None,
        secrets: Iterable[str] = (),
    ) -> None:
        self.folder = Path(folder)
        self.run = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())}-{uuid.uuid4().hex[:8]}"
        self._about = {"app": app, "instruction": instruction}
        self._unit = None if coordinates is None else parse_unit(coordinates)
        self._collector = SecretCollector()
        for secret in [secrets] if isinstance(secrets, str) else secrets:
            self._collector.add_secret(secret)
        self._redacted_secrets = frozenset[str]()  # those that no file holds any more
        self._ocr_count = 0  # how many of the next screenshots may show what was just typed
        self._previous: Action | None = None
        self._tapped_fields: tuple[FilledField, ...] = ()  # of the last screen, if its action was a tap
        self._started = self._lost = False
        self._writer = RecordingWriter(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Every line is on disk already."""

    def log(
        self,
        screenshot: bytes | StrPath | Image.Image | None,
        hierarchy: bytes | StrPath | None,
        action: Action | str | None = None,
        *,
        note: str = "",
        secret: bool = False,
    ) -> None:
        """Adds a step. `secret` marks typed text as a secret even though its field does not look like one."""
        lost, self._lost = self._lost and self._started, True
        image, tree = _image_bytes(screenshot), _tree_bytes(hierarchy)
        screen = Screen.load(image, tree)
        done = None if action is None else convert_to_pixels(parse_action(action), screen, self._unit or "pixels")
        given, filled_fields = done, list_filled_fields(screen)
        for text in find_revealed_texts(self._tapped_fields, filled_fields):
            self._collector.add_secret(text)
        secret_input = self._collect_secrets(done, screen, note, is_marked=secret)
        if secret_input and isinstance(done, Type):
            done, note = replace(done, text=PASSWORD_MASK), mask_text(note, [done.text])
        elif secret_input:  # a key press or a tap on a PIN keypad, whose note may name the character
            done, note = Type(PASSWORD_MASK), ""
        secrets = frozenset(self._collector.secrets)
        files = redact_files(screen, image, tree, secrets, run_ocr=bool(self._ocr_count))

        with self._writer.lock():
            if secrets != self._redacted_secrets:
                self._writer.redact_run(self.run, secrets)
                self._redacted_secrets = secrets
            line: Line = {"run": self.run} | ({} if self._started else self._about) | self._writer.write_files(*files)
            line |= {"action": done and done.to_dict(), "note": note}
            if self._unit and done and done.points:
                line["coordinates"] = "pixels"
            # A line with no screen stands for a call that failed, so that the steps around it are not joined.
            self._writer.append_lines([{"run": self.run}] * lost + [mask_line(line, secrets)])

        has_typed_secret = isinstance(done, Type) and PASSWORD_MASK in str(mask_action(done, secrets))
        self._ocr_count = OCR_SCREEN_COUNT if has_typed_secret and secrets else max(self._ocr_count - 1, 0)
        self._previous = given if may_move_focus(given) else self._previous
        self._tapped_fields = filled_fields if isinstance(done, Click) else ()
        self._started, self._lost = True, False

    def _collect_secrets(
        self, action: Action | None, screen: Screen, note: str, *, is_marked: bool
    ) -> SecretInput | None:
        """Returns what `action` enters, if that is a secret."""
        found = find_secret_input(action, screen, self._previous) if action else None
        if action and self._unit is None and not found:  # only the whole run tells whether iOS taps are in points
            scaled, previous = (
                convert_to_pixels(each, screen, "points") if each and may_be_in_points(each, screen) else each
                for each in (action, self._previous)
            )
            if scaled and (scaled, previous) != (action, self._previous):
                found = find_secret_input(scaled, screen, previous)
        if isinstance(action, Type):
            self._collector.add_typed_text(action.text)
            if is_marked or is_stated_secret(action.text, f"{self._about['instruction']}\n{note}"):
                found = SecretInput(action.text)
        self._collector.add_input(found)
        return found


def _image_bytes(screenshot: bytes | StrPath | Image.Image | None) -> bytes | None:
    if screenshot is None:
        return None
    if isinstance(screenshot, Image.Image):
        screenshot = png_of(screenshot)
    shot = Screenshot.load(screenshot)
    _ = shot.size  # refuses what is not an image now, not at ingest
    return shot.data


def _tree_bytes(hierarchy: bytes | StrPath | None) -> bytes | None:
    if hierarchy is None:
        return None
    if isinstance(hierarchy, str) and ("<" in hierarchy or '"' in hierarchy):
        hierarchy = hierarchy.encode(errors="replace")
    return hierarchy if isinstance(hierarchy, bytes) else read_bytes(hierarchy)
