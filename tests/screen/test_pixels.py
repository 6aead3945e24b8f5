import io
import stat

import pytest
from drawn_screenshots import HEIGHT, WIDTH, Drawing, notes, texts_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from tapgraph.screen import cache
from tapgraph.screen.element import NO_PARENT, Box
from tapgraph.screen.pixels.cache import Line, remembered
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, display_height

DIGEST = "ab" * 16
SCREENSHOT = Screenshot(DIGEST, b"pixels")
LINES = [Line(Box(0, 0, 9, 9), "hi", 1.0, (2, 6))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path))
    return tmp_path


def with_role(screen, role):
    return [element for element in screen.elements if element.role == role]


def near(box, other, slack=4):
    return all(abs(a - b) <= slack for a, b in zip(box, other, strict=True))


@pytest.mark.parametrize("width", [270, 1080])
def test_the_real_ocr_reads_a_phone_quietly_at_any_size(width, capfd):
    file = io.BytesIO()
    image = notes(["Green apples", "Rye bread", "Tall candles"]).image
    image.resize((width, width * HEIGHT // WIDTH), Image.Resampling.LANCZOS).save(file, "PNG")
    screen = Screen.load(file.getvalue())
    assert texts_of(screen) == ["Shopping", "Green apples", "Rye bread", "Tall candles"]
    assert len(screen.children(with_role(screen, "list")[0])) == 3
    assert capfd.readouterr() == ("", "")


def test_the_real_ocr_gives_tight_boxes_on_a_desktop():
    drawing = Drawing(size=(1280, 720))
    boxes = {text: drawing.write(x, 8, text, 16) for x, text in ((10, "File"), (90, "Recent work"), (1100, "12:30"))}
    found = {element.text: element.box for element in Screen.load(drawing.png()).elements if element.text}
    assert found.keys() == boxes.keys()
    assert all(near(found[text], box, 3) for text, box in boxes.items())


def test_rows_hold_their_switches_and_the_system_bars_are_left_out():
    screen = notes(on=["Bread"]).bare()
    rows = screen.children(with_role(screen, "list")[0])
    assert [[e.text or e.checked for e in screen.children(row)] for row in rows] == [
        ["Apples", False],
        ["Bread", True],
        ["Candles", False],
    ]
    assert all(row.clickable for row in rows)
    assert all(element.box.top >= 30 and element.box.bottom <= HEIGHT - 64 for element in screen.elements[1:])


def test_buttons_fields_and_tick_boxes_are_told_apart():
    drawing = Drawing()
    drawing.pen.rectangle((40, 200, 500, 260), outline="grey", width=2)
    drawing.write(56, 216, "Your name")
    drawing.write(44, 320, "Your town")
    drawing.pen.rectangle((40, 356, 500, 357), fill="teal")
    drawing.pen.rounded_rectangle((170, 560, 370, 620), 8, fill="navy")
    drawing.write(240, 576, "Send", ink="white")
    drawing.pen.rectangle((40, 440, 66, 466), outline="black", width=3)
    drawing.write(90, 440, "Remember me")
    screen = drawing.bare()
    assert [[e.text for e in screen.children(field)] for field in with_role(screen, "input")] == [
        ["Your name"],
        ["Your town"],
    ]
    assert any(near(button.box, Box(170, 560, 370, 620)) for button in with_role(screen, "button"))
    assert [box.checked for box in with_role(screen, "checkbox")] == [False]


@pytest.mark.parametrize(
    ("box", "scrim"),
    [(Box(50, 420, 490, 640), True), (Box(0, 0, 400, HEIGHT), True), (Box(250, 420, 510, 640), False)],
    ids=["dialog", "drawer", "menu"],
)
def test_a_window_over_the_page_hides_the_page(box, scrim):
    drawing = notes()
    drawing.cover(box, scrim=scrim)
    drawing.write(box.left + 24, 450, "Rename")
    screen = drawing.bare()
    assert near(screen.window, box)
    assert texts_of(screen) == ["Rename"]


def test_a_keyboard_is_left_out():
    drawing = notes()
    for y, keys in ((660, "qwertyuiop"), (730, "asdfghjkl"), (800, "zxcvbnm")):
        for n, key in enumerate(keys):
            drawing.write(30 + 50 * n, y, key)
    assert texts_of(drawing.bare()) == ["Shopping", "Apples", "Bread", "Candles"]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.tuples(st.integers(1, 700), st.integers(1, 700)),
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 600), st.integers(1, 300), st.integers(0, 255)), max_size=8),
)
def test_any_picture_gives_a_sound_tree(size, shapes):
    drawing = Drawing(size=size)
    for x, y, side, grey in shapes:
        drawing.pen.rectangle((x, y, x + side, y + side // 2), fill=(grey, grey, 200))
        if x + 80 < size[0] and 5 < y < size[1] - 40:
            drawing.write(x + 5, y, "Word")
    screen = drawing.bare()
    assert [element.id for element in screen.subtree(screen.elements[0])] == list(range(len(screen.elements)))
    assert screen.elements[0].parent == NO_PARENT
    assert all(element.box.area and element.box.within(screen.box) == element.box for element in screen.elements)


def test_padding_is_cropped_but_a_dark_page_is_not():
    padded, dark = Image.new("RGB", (1080, 2340)), Image.new("RGB", (1080, 2340))
    padded.paste("white", (0, 0, 1080, 1920))
    dark.paste("white", (0, 0, 1080, 900))
    assert (display_height(padded), display_height(dark)) == (1920, 2340)


def test_text_is_read_once_kept_private_and_can_be_forgotten(folder):
    assert remembered(SCREENSHOT, (9, 9), lambda: LINES) == LINES
    assert remembered(SCREENSHOT, (9, 9), list) == LINES
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*")} == {0o700, 0o600}
    cache.forget([DIGEST, "not a digest"])
    assert remembered(SCREENSHOT, (9, 9), list) == []


def test_a_damaged_or_unwritable_cache_is_no_error(folder, monkeypatch):
    remembered(SCREENSHOT, (9, 9), list)
    entry = next(folder.rglob(DIGEST))
    entry.write_bytes(b"\xc1")
    assert remembered(SCREENSHOT, (9, 9), lambda: LINES) == LINES
    monkeypatch.setenv("TAPGRAPH_CACHE", str(entry))  # a file, so no folder can be made there
    assert remembered(SCREENSHOT, (9, 9), lambda: LINES) == LINES


def test_the_cache_is_bounded(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_FOLDER_BYTES", 3 * 4096)
    for n in range(10):
        remembered(Screenshot(f"ab{n:030}", b""), (9, 9), lambda: LINES)
    assert len(list(folder.glob("ocr/ab/*"))) == 3
