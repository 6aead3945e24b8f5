"""An Android app on a phone or an emulator, through uiautomator2."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lxml import etree

from tapgraph.actions import Action, Click, Key, LongPress, Open, Swipe, Type, Wait
from tapgraph.errors import InputError, needs_extra
from tapgraph.ingest.recorders.android_keyboard import find_keyboard_box
from tapgraph.ingest.recorders.device import UNRESTRICTED, Observation, RequestPolicy, StepReport, UnreadableScreenError
from tapgraph.limits import MAX_TREE_DEPTH
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Box
from tapgraph.screen.hierarchy import read_hierarchy
from tapgraph.screen.screen import Screen

_REST_SECONDS = 5.0
_POLL_SECONDS = 0.3
_MAX_DUMP_ATTEMPTS = 3


class AndroidDevice:
    """`app` is the package name, and `serial` is as `adb devices` lists it."""

    can_block_requests = False

    def __init__(self, serial: str, app: str) -> None:
        with needs_extra("android", "recording a phone"):
            import uiautomator2
            from adbutils import AdbError
        if not serial:  # uiautomator2 would take whichever phone is plugged in
            raise InputError("no phone was named; give a serial from `adb devices`")
        self.app, self._serial = app, serial
        self._failures = (uiautomator2.exceptions.BaseException, AdbError, OSError)
        self._dump_error_type = uiautomator2.exceptions.RPCError
        with self._explained():
            self._phone: Any = uiautomator2.connect(serial)
            try:
                self._phone.app_info(app)
            except uiautomator2.exceptions.AppNotFoundError:
                raise InputError(f"{app!r} is not installed on {serial}; give the app's package name") from None

    def restart(self) -> None:
        """The app's data is kept."""
        with self._explained():
            self._phone.app_start(self.app, stop=True)
            self._phone.app_wait(self.app, front=True)

    def observe(self) -> Observation:
        with self._explained():
            deadline = time.monotonic() + _REST_SECONDS
            previous_state, state = None, self._read_state()
            while state != previous_state and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
                previous_state, state = state, self._read_state()
            image, activity = self._phone.screenshot(), self._phone.app_current()["activity"]
        dump, keyboard_box = state
        hierarchy = etree.fromstring(dump, etree.XMLParser(resolve_entities=False, recover=True))
        hierarchy.attrib.update({"width": str(image.width), "height": str(image.height), "activity": activity})
        if keyboard_box:
            hierarchy.set("keyboard-bounds", "[{},{}][{},{}]".format(*keyboard_box.within(Box(0, 0, *image.size))))
        screenshot = io.BytesIO()
        image.convert("RGB").save(screenshot, "JPEG", quality=90)
        return Observation(screenshot.getvalue(), etree.tostring(hierarchy, encoding="utf-8"))

    def perform(self, action: Action, policy: RequestPolicy = UNRESTRICTED) -> bool:
        with self._explained():
            match action:
                case Click():
                    self._phone.click(action.x, action.y)
                case LongPress():
                    self._phone.long_click(action.x, action.y, duration=1.0)
                case Swipe():
                    self._phone.swipe(action.x, action.y, action.x2, action.y2, duration=0.4)
                case Type():
                    return self._type(action)
                case Key():
                    self._phone.press(action.key)
                case Open():
                    self.restart()
                case Wait():
                    pass
                case _:
                    raise InputError(
                        f"a phone cannot take '{action.gesture}'; use click, long_press, swipe, type or key"
                    )
        return True

    def finish_step(self) -> StepReport:
        return StepReport([])

    def _type(self, action: Type) -> bool:
        """Sets the text without tapping the field, so that no keyboard comes up over other controls."""
        screen = Screen.load(hierarchy=self.observe().hierarchy)
        control = controls_of(screen).taking(action)
        if control is None:
            return False
        field = control.element
        selector = {"packageName": screen.app, "className": field.widget}
        if field.resource_id:
            selector["resourceId"] = field.resource_id
        alike = [e for e in screen.elements if e.widget == field.widget and field.resource_id in ("", e.resource_id)]
        self._phone(**selector, instance=alike.index(field)).set_text(action.text)
        return True

    def _read_state(self) -> tuple[bytes, Box | None]:
        return self._dump(), find_keyboard_box(lambda command: str(self._phone.shell(command).output))

    def _dump(self) -> bytes:
        """uiautomator2 returns an empty hierarchy when a dump fails, and by default omits nodes below depth 50."""
        for _ in range(_MAX_DUMP_ATTEMPTS):
            with suppress(InputError, self._dump_error_type):
                dump = str(self._phone.dump_hierarchy(root_in_active=True, max_depth=MAX_TREE_DEPTH - 1))
                read_hierarchy(data := dump.encode(errors="replace"))
                return data
            time.sleep(_POLL_SECONDS)
        raise UnreadableScreenError(
            f"the phone {self._serial} returned no hierarchy in {_MAX_DUMP_ATTEMPTS} attempts; "
            "unlock the screen and stop other UI automation tools"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            # Only the kind of error is named: its text may quote what was typed.
            raise InputError(
                f"the phone {self._serial} did not answer ({type(error).__name__}); "
                "check `adb devices`, and that USB debugging is on"
            ) from None
