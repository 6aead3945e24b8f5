"""The Android recorder, against a stand-in phone that serves a recorded crawl."""

import sys
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_apps import logged
from lxml import etree
from PIL import Image

from tapgraph.actions import Click, Key, LongPress, Open, Swipe, Type
from tapgraph.errors import InputError, SetupError
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recorders import android
from tapgraph.ingest.recorders.android import AndroidDevice
from tapgraph.ingest.recorders.android_keyboard import find_keyboard_box
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.guard import reads_destructive
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Box
from tapgraph.screen.fingerprint import fingerprint
from tapgraph.screen.screen import Screen

uiautomator2 = pytest.importorskip("uiautomator2")

LAUNCHER = Screen.load(hierarchy=b'<hierarchy><node package="launcher" bounds="[0,0][540,1200]"/></hierarchy>')


class Crawl:
    """Does what the recording did. Other actions do nothing, except that Back leaves the app from its first page."""

    def __init__(self, folder, scratch):
        steps = [step for found in read_recordings(folder, scratch) for run in found.runs for step in run.steps]
        self.leads, self.first, self.screen, self.touched = {}, None, LAUNCHER, []
        for step in (step for step in steps if step.after):
            before, after = (Screen.load(at.screenshot, at.hierarchy) for at in (step.before, step.after))
            action = step.action(before) if callable(step.action) else step.action
            if isinstance(action, Open) and after.app == action.app:
                self.first = self.first or after
            self.leads.setdefault(self._key(before, action), after)
        self.leads[self._key(self.first, Key("back"))] = LAUNCHER

    def _key(self, screen, action):
        control = controls_of(screen).taking(action)
        return fingerprint(screen), action.gesture, control and control.key

    def do(self, action):
        if control := controls_of(self.screen).taking(action):
            self.touched.append((self.screen.app, action.gesture, control.label))
        self.screen = self.leads.get(self._key(self.screen, action), self.screen)

    def dump(self):
        nodes = {-1: etree.Element("hierarchy", rotation="0")}
        for e in self.screen.elements:
            flags = ("clickable", "long_clickable", "scrollable", "checkable", "checked", "selected", "password")
            attributes = {flag.replace("_", "-"): str(getattr(e, flag)).lower() for flag in flags}
            attributes |= {"class": e.widget, "resource-id": e.resource_id, "content-desc": e.description}
            attributes |= {"text": "in the clear" if e.password and e.text else e.text, "package": self.screen.app}
            if e.editable and not e.password and not e.description:  # the recordings do not tell a hint from a text
                attributes["hint"] = e.text
            nodes[e.id] = etree.SubElement(nodes[e.parent], "node", attributes, bounds="[{},{}][{},{}]".format(*e.box))
        return "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>" + etree.tostring(nodes[-1]).decode()

    def field(self, className, instance, packageName, resourceId=None):
        alike = [e for e in self.screen.elements if e.widget == className and resourceId in (None, e.resource_id)]
        field = create_autospec(uiautomator2.UiObject, instance=True)
        field.set_text.side_effect = lambda text: self.do(Type(text, *alike[instance].box.centre))
        return field

    def serve_on(self, phone):
        phone.side_effect = self.field
        phone.app_start.side_effect = lambda *_, **__: setattr(self, "screen", self.first)
        phone.app_current.side_effect = lambda: {"package": self.screen.app, "activity": self.screen.activity}
        phone.dump_hierarchy.side_effect = lambda **_: self.dump()
        phone.screenshot.side_effect = lambda: Image.new("RGB", (self.screen.width, self.screen.height), "white")
        phone.click.side_effect = lambda x, y: self.do(Click(x, y))
        phone.long_click.side_effect = lambda x, y, **_: self.do(LongPress(x, y))
        phone.swipe.side_effect = lambda *stroke, **_: self.do(Swipe(*stroke))
        phone.press.side_effect = lambda key: self.do(Key(key))


@pytest.fixture(autouse=True)
def phone(monkeypatch):
    """It has uiautomator2's own signatures, so a call that the library would refuse fails here too."""
    phone = create_autospec(uiautomator2.Device, instance=True)
    monkeypatch.setattr(uiautomator2, "connect", create_autospec(uiautomator2.connect, return_value=phone))
    phone.shell.return_value.output = ""
    monkeypatch.setattr(android, "_POLL_SECONDS", 0)
    return phone


def explored(phone, source, tmp_path, steps):
    crawl = Crawl(source, tmp_path)
    crawl.serve_on(phone)
    result = explore(AndroidDevice("stand-in", crawl.first.app), tmp_path / "out", steps=steps)
    assert {app for app, *_ in crawl.touched} == {crawl.first.app}
    assert not [label for _, gesture, label in crawl.touched if gesture == "click" and reads_destructive(label)]
    first_actions = {run: action for run, _, action in reversed(list(logged(result.folder)))}
    assert list(first_actions.values()) == [Open(crawl.first.app)] * result.runs
    return crawl, result


def test_it_explores_the_sample_crawl(phone, sample_recording, tmp_path):
    crawl, result = explored(phone, sample_recording, tmp_path, steps=120)
    assert result.pages >= 12 and ("Sprout", "type", "Password") in crawl.touched
    assert not [file for file in result.folder.rglob("*.xml") if b"in the clear" in file.read_bytes()]
    assert not any(found.skips for found in read_recordings(result.folder, tmp_path))


def test_it_explores_a_real_crawl(phone, recordings, tmp_path):
    _, result = explored(phone, recordings / "crawls" / "onelist", tmp_path, steps=80)
    assert result.pages >= 4


KEYBOARD_WINDOW = """WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{{1a2b u0 InputMethod}}:
    touchable region=SkRegion((0,700,540,1200))
    isOnScreen={0}
    isVisible={0}"""


class FormApp:
    """One page of rows, each given as a node's attributes. The rows from the fourth on are under the keyboard."""

    def __init__(self, phone, *rows, depth=1, has_keyboard=False, closes_keyboard=True):
        self.rows, self.depth, self.has_keyboard = rows, depth, has_keyboard
        self.tapped_rows, self.typed_texts, self.empty_dump_count = [], [], 0
        phone.app_current.return_value = {"package": "notes", "activity": ".Main"}
        phone.screenshot.return_value = Image.new("RGB", (540, 1200), "white")
        phone.dump_hierarchy.side_effect = self.dump_hierarchy
        phone.shell.side_effect = lambda _: SimpleNamespace(
            output=KEYBOARD_WINDOW.format(str(self.has_keyboard).lower())
        )
        phone.click.side_effect = self.click_point
        phone.press.side_effect = lambda _: setattr(self, "has_keyboard", self.has_keyboard and not closes_keyboard)
        phone.side_effect = lambda resourceId, **_: SimpleNamespace(
            set_text=lambda text: self.typed_texts.append((resourceId, text))
        )

    def dump_hierarchy(self, max_depth=50, **_):
        if self.empty_dump_count:
            self.empty_dump_count -= 1
            return '<hierarchy rotation="0" />'
        rows = "".join(f'<node {row} bounds="[0,{250 * i}][540,{250 * i + 200}]"/>' for i, row in enumerate(self.rows))
        depth = min(self.depth, max_depth)
        opening_tags = '<node package="notes" bounds="[0,0][540,1200]">' * depth
        return f"<hierarchy>{opening_tags}{rows if self.depth <= max_depth else ''}{'</node>' * depth}</hierarchy>"

    def click_point(self, x, y):
        self.tapped_rows.append("keyboard" if self.has_keyboard and y >= 700 else y // 250)


def make_button(text):
    return f'class="android.widget.Button" clickable="true" text="{text}"'


def explore_form(output_directory, **options):
    result = explore(AndroidDevice("stand-in", "notes"), output_directory, steps=30, **options)
    assert result.finished
    return result


def list_tapped_labels(result):
    steps = [(screen, action) for _, screen, action in logged(result.folder) if isinstance(action, Click)]
    return sorted(controls_of(screen).taking(action).label for screen, action in steps)


@pytest.mark.parametrize(("closes_keyboard", "expected"), [(True, ["A", "B", "C", "D"]), (False, ["A", "B", "C"])])
def test_a_control_under_the_keyboard_is_tapped_only_after_it_closes(phone, tmp_path, closes_keyboard, expected):
    app = FormApp(phone, *map(make_button, "ABCD"), has_keyboard=True, closes_keyboard=closes_keyboard)
    assert list_tapped_labels(explore_form(tmp_path)) == expected and "keyboard" not in app.tapped_rows


@pytest.mark.parametrize(
    ("window", "input_method", "expected"),
    [
        (KEYBOARD_WINDOW.format("true"), "", Box(0, 700, 540, 1200)),
        (KEYBOARD_WINDOW.format("false"), "mInputShown=true", None),
        ("isVisible=true\ntouchable region=SkRegion((9,5,20,8)(0,8,30,12))", "", Box(0, 5, 30, 12)),
        ("isVisible=true\ntouchable region=SkRegion()", "", None),
        ("Bad window command", "mInputShown=true", Box(0, 0, 100_000, 100_000)),
    ],
)
def test_the_keyboard_area_is_read_from_dumpsys(window, input_method, expected):
    assert find_keyboard_box(lambda command: window if "window" in command else input_method) == expected


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["isVisible=true", "touchable region=SkRegion(", "(1,2,3,4)", ")"]) | st.text()))
def test_any_dumpsys_output_gives_a_box_or_none(parts):
    assert isinstance(find_keyboard_box(lambda _: "".join(parts)), Box | None)


def test_a_control_below_depth_50_is_tapped(phone, tmp_path):
    FormApp(phone, make_button("Deep"), depth=90)
    assert list_tapped_labels(explore_form(tmp_path)) == ["Deep"]


@pytest.mark.parametrize(("empty_dump_count", "expected"), [(2, ["A", "B"]), (4, ["B"])])
def test_empty_dumps_cost_at_most_one_step(phone, tmp_path, empty_dump_count, expected):
    app = FormApp(phone, make_button("A"), make_button("B"))
    phone.click.side_effect = lambda x, y: setattr(app, "empty_dump_count", empty_dump_count if y < 250 else 0)
    assert list_tapped_labels(explore_form(tmp_path)) == expected


def test_a_phone_that_never_returns_a_hierarchy_is_reported(phone, tmp_path):
    FormApp(phone).empty_dump_count = 1000
    with pytest.raises(InputError, match="returned no hierarchy"):
        explore_form(tmp_path)


def test_toggles_unnamed_icons_and_filled_fields_are_skipped(phone, tmp_path):
    field = 'class="android.widget.EditText" resource-id="{0}" hint="{0}" text="{1}"'
    rows = [
        'class="android.widget.Switch" checkable="true" text="Sync"',
        'class="android.widget.ImageButton" clickable="true"',
    ]
    app = FormApp(phone, *rows, field.format("Title", "Tax return"), field.format("Tag", "Tag"))
    skipped = {control.label: control.reason for control in explore_form(tmp_path).skipped_controls}
    assert skipped == {"Sync": "toggle", "button": "unnamed", "Title": "filled"}
    assert (app.tapped_rows, app.typed_texts) == ([], [("Tag", "test")])
    explore_form(tmp_path, allow=["sync"], texts={"title": "New"})
    assert app.tapped_rows == [0] and ("Title", "New") in app.typed_texts


def test_an_app_that_never_opens_is_named(phone, sample_recording, tmp_path):
    Crawl(sample_recording, tmp_path).serve_on(phone)
    with pytest.raises(InputError, match=r"com\.example\.other did not come to the front"):
        explore(AndroidDevice("stand-in", "com.example.other"), tmp_path / "out")
    phone.click.assert_not_called()


def test_a_missing_app_phone_or_library_names_the_fix(phone, monkeypatch):
    phone.app_info.side_effect = uiautomator2.exceptions.AppNotFoundError
    with pytest.raises(InputError, match="is not installed on stand-in"):
        AndroidDevice("stand-in", "com.example.shop")
    uiautomator2.connect.side_effect = uiautomator2.exceptions.ConnectError
    with pytest.raises(InputError, match="check `adb devices`"):
        AndroidDevice("stand-in", "com.example.shop")
    monkeypatch.setitem(sys.modules, "uiautomator2", None)
    with pytest.raises(SetupError, match=r'pip install ".\[android\]"'):
        AndroidDevice("stand-in", "com.example.shop")
