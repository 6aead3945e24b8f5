import json
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from recording_files import APP, dump, node, png, view

from tapgraph.errors import InputError
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK
from tapgraph.screen.redaction import redact_hierarchy
from tapgraph.screen.screen import Screen

DUMP = dump(node(text="Save", clickable="true"), node(widget="EditText", resource_id="a:id/pin", text="4711"))
APPIUM = f"""<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>
<hierarchy index="0" class="hierarchy" rotation="0" width="100" height="180">
  <android.widget.FrameLayout package="{APP}" bounds="[0,0][100,200]" displayed="true">
    <android.widget.Switch text="Sync" checkable="true" checked="true" bounds="[0,0][50,20]" displayed="true"/>
    <android.widget.Button class="android.widget.Button" text="Gone" bounds="[0,20][50,40]" displayed="false"/>
    <android.widget.EditText text="Your passcode" hint="Your passcode" bounds="[0,40][50,60]"/>
  </android.widget.FrameLayout>
</hierarchy>"""
IOS = """<?xml version="1.0" encoding="UTF-8"?><AppiumAUT>
<XCUIElementTypeApplication name="Notes" visible="true" x="0" y="0" width="100" height="200">
  <XCUIElementTypeOther visible="false" x="0" y="0" width="100" height="200">
    <XCUIElementTypeStaticText value="Hi" name="Hi" label="Hi" visible="true" x="0" y="0" width="50" height="20"/>
    <XCUIElementTypeButton name="save" label="Save" visible="true" x="50" y="0" width="50" height="20"/>
    <XCUIElementTypeSwitch value="1" name="Sync" label="Sync" visible="true" x="0" y="20" width="50" height="20"/>
    <XCUIElementTypeSecureTextField value="4711" visible="true" x="0" y="40" width="50" height="20"/>
  </XCUIElementTypeOther>
</XCUIElementTypeApplication></AppiumAUT>"""
RICO_FIELD = {"class": "a.b", "ancestors": ["android.widget.EditText"], "text": "4711", "text-hint": "PIN"}
RICO_CHILDREN = [RICO_FIELD | {"bounds": [0, 0, 720, 160]}, {"bounds": [0, 0, 9, 9], "visible-to-user": False}]
RICO_ROOT = {"bounds": [0, 0, 1440, 2392], "content-desc": ["Page"], "children": RICO_CHILDREN}
RICO = json.dumps({"activity_name": f"{APP}/a.Main", "activity": {"root": RICO_ROOT}})
STATE = json.dumps(
    {"width": 200, "height": 100, "views": [view(((0, 0), (100, 200))), view(is_password=True, text="4711")]}
)
SAMPLES = [text.encode() for text in (DUMP, APPIUM, IOS, RICO, STATE)]


def load(text, screenshot=None):
    return Screen.load(screenshot, text.encode())


def test_appium_on_android():
    screen = load(APPIUM, png())
    _, switch, field = screen.elements
    assert (screen.app, switch.role, switch.checked, switch.box) == (APP, "switch", True, (0, 0, 50, 20))
    assert (field.password, field.text, field.description) == (True, "", "Your passcode")


def test_appium_on_ios_is_scaled_from_points():
    screen = load(IOS, png(size=(300, 600)))
    _, text, button, switch, field = screen.elements
    assert (screen.app, text.text, text.resource_id) == ("Notes", "Hi", "")
    assert (button.resource_id, button.description, button.tappable) == ("save", "Save", True)
    assert (button.box, switch.checked, field.text, field.editable) == ((150, 0, 300, 60), True, PASSWORD_MASK, True)


def test_rico_is_scaled_from_its_fixed_size():
    screen = load(RICO, png(size=(90, 160)))
    window, field = screen.elements
    assert (screen.app, screen.activity, window.description) == (APP, "Main", "Page")
    assert (field.role, field.box, field.text) == ("input", (0, 0, 45, 10), PASSWORD_MASK)


@pytest.mark.parametrize(
    "junk", ["\ufeff\r\n{}", "{}UI hierchary dumped to: /dev/tty\r\n", "WARNING: <linker>\n{}\n$ > "]
)
def test_what_adb_prints_around_a_dump_is_ignored(junk):
    assert load(junk.format(DUMP)).id == load(DUMP).id


def test_character_references_as_android_writes_them():
    assert load(dump(node(text="&lt;a&#10;&#0;&#55357;&#56832;&amp;#0;"))).elements[1].text == "<a\n😀&#0;"


def test_entities_are_refused(tmp_path):
    (tmp_path / "private").write_text("private")
    declared = f'<?xml version="1.0"?><!DOCTYPE h [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    with pytest.raises(InputError, match="declares XML entities"):
        load(f"{declared}<hierarchy>{node(children='&x;')}</hierarchy>")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lambda: dump(node() * 20_001), "limit of 20,000 elements"),
        (lambda: dump("<a/>" * 300_000), "limit of 20,000 elements"),
        (lambda: '{"views": [' + "{}," * 300_000 + "{}]}", "limit of 20,000 elements"),
        (lambda: dump('<node bounds="[0,0][9,9]">' * 210 + "</node>" * 210), "limit of 200 levels"),
        (lambda: dump("<node>" * 9000 + "</node>" * 9000), "limit of 200 levels"),
        (lambda: DUMP[:-30], "cut off"),
        (lambda: "ERROR: could not get idle state.", "not a uiautomator"),
        (lambda: f"<hierarchy>{node('[-9,-9][0,0]')}</hierarchy>", "lies off the screen"),
        (lambda: "<hierarchy/>", "no visible element"),
    ],
)
def test_limits_and_damage_are_named(text, words):
    with pytest.raises(InputError, match=words):
        load(text())


@pytest.mark.parametrize("data", SAMPLES, ids=range(len(SAMPLES)))
def test_a_redacted_file_gives_the_same_screen_without_the_password(data):
    safe = redact_hierarchy(data, ())
    assert b"4711" not in safe
    assert Screen.load(hierarchy=safe).id == Screen.load(hierarchy=data).id


def test_a_redacted_state_file_has_no_typed_password_in_a_description_or_hint():
    root = {"bounds": [0, 0, 9, 9], "content-desc": [None, "Is it hunter2?"], "text-hint": "hunter2"}
    rico = {"activity": {"root": root}}
    droidbot = {"views": [{"bounds": [[0, 0], [9, 9]], "content_description": "hunter2", "tooltip": "<i>hunter2"}]}
    for state in (rico, droidbot):
        safe = redact_hierarchy(json.dumps(state).encode(), ["hunter2"])
        assert json.loads(safe) == json.loads(json.dumps(state).replace("hunter2", PASSWORD_MASK))


@settings(max_examples=500)
@given(st.randoms(use_true_random=True))
def test_a_damaged_hierarchy_is_refused_or_well_formed(random):
    data = damaged(random.choice(SAMPLES), random)
    with suppress(InputError):
        screen = Screen.load(random.choice((None, png())), data)
        assert screen.id and screen.elements[0].parent == NO_PARENT
        assert all(0 <= element.parent < element.id for element in screen.elements[1:])
        assert all(element.box.area and element.box.within(screen.box) == element.box for element in screen.elements)
        redact_hierarchy(data, ())
