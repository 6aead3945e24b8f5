"""A point is stored where it was meant, or its step is skipped with the reason."""

import pytest
from recording_files import commands, dump, node, png, read, reasons, write, write_lines

from tapgraph import Click, Recorder
from tapgraph.actions import parse_action
from tapgraph.errors import InputError
from tapgraph.screen.element import PASSWORD_MASK

IOS_SCREENSHOT = png(size=(390, 840))  # three pixels for each point


def build_ios_source(*elements):
    nodes = "".join(
        f'<XCUIElementType{kind} name="{name}" label="{name}" x="{x}" y="{y}" width="{width}" height="{height}"/>'
        for kind, name, (x, y, width, height) in elements
    )
    application = f'<XCUIElementTypeApplication name="Shop" x="0" y="0" width="130" height="280">{nodes}'
    return f"<AppiumAUT>{application}</XCUIElementTypeApplication></AppiumAUT>"


IOS_SOURCE = build_ios_source(("Button", "Menu", (0, 0, 130, 90)), ("Button", "Buy", (10, 180, 110, 40)))


def read_lines(directory, *lines):
    write(directory / "a.xml", dump(node()))
    return read(write_lines(directory / "steps.jsonl", [{"hierarchy": "a.xml"} | line for line in (*lines, {})]))


@pytest.mark.parametrize("action", ["tap 0.5 0.19", {"type": "click", "x": 1, "y": "0.3"}, "swipe .5 .8 .5 .2"])
def test_fractions_of_the_screen_are_refused(tmp_path, action):
    recording = read_lines(tmp_path, {"action": action})
    assert not recording.runs and "shares of the screen" in recording.skips[0].detail


def test_fractions_are_refused_in_python_too_but_pixels_at_the_edge_are_not():
    with pytest.raises(ValueError, match="shares of the screen"):
        Click(0.5, 0.25)
    assert (parse_action("tap 0.4 800.6"), parse_action("tap 0 1")) == (Click(0, 801), Click(0, 1))


def test_a_line_declares_its_coordinates_as_a_request_does(tmp_path):
    lines = (
        {"action": "tap 500 250", "Coordinates": " 0-999"},
        {"action": "tap 50 25", "coordinates": "pixels"},
        {"action": "tap 50 25", "coordinates": [50, 25]},
    )
    assert commands(read_lines(tmp_path, *lines).runs[0]) == ["click 50 50", "click 50 25", "click 50 25"]


@pytest.mark.parametrize("keys", [{"coordinates": "percent"}, {"coords": "0-999"}])
def test_an_unknown_or_misspelt_unit_skips_the_step(tmp_path, keys):
    recording = read_lines(tmp_path, {"action": "tap 50 25"} | keys)
    assert not recording.runs and "coord" in recording.skips[0].detail


@pytest.mark.parametrize(
    ("unit", "taps", "expected"),
    [
        ("points", ["tap 60 190"], ["click 180 570"]),
        ("pixels", ["tap 60 190"], ["click 60 190"]),
        (None, ["tap 65 200"], ["click 195 600"]),  # the centre of Buy, in points
        (None, ["tap 60 190", "tap 30 50"], ["click 180 570", "click 90 150"]),
        (None, ["tap 60 190", "tap 195 600"], ["click 60 190", "click 195 600"]),  # the second is no point
    ],
)
def test_ios_taps_are_read_in_their_unit(tmp_path, unit, taps, expected):
    with Recorder(tmp_path, coordinates=unit) as recorder:
        for action in (*taps, None):
            recorder.log(IOS_SCREENSHOT, IOS_SOURCE, action)
    assert commands(read(tmp_path).runs[0]) == expected


def test_an_ios_tap_that_hits_a_control_in_both_units_is_skipped(tmp_path):
    Recorder(tmp_path).log(IOS_SCREENSHOT, IOS_SOURCE, "tap 60 190")
    assert reasons(read(tmp_path)) == ["coordinates are ambiguous"]


def test_a_password_that_is_typed_at_undeclared_ios_points_is_masked(tmp_path):
    source = build_ios_source(("TextField", "Name", (0, 40, 130, 40)), ("SecureTextField", "Key", (0, 180, 130, 40)))
    Recorder(tmp_path).log(IOS_SCREENSHOT, source, 'type "hunter22" 65 200')
    assert commands(read(tmp_path).runs[0]) == [f'type "{PASSWORD_MASK}" 195 600']


def test_points_need_a_hierarchy(tmp_path):
    with pytest.raises(InputError, match="need the screen's hierarchy"):
        Recorder(tmp_path, coordinates="points").log(IOS_SCREENSHOT, None, "tap 65 200")
