"""Screenshots are drawn here from HTML, compiled back, and compared with the first drawing."""

import io
import re
from unittest.mock import Mock

import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

from tapgraph.errors import InputError
from tapgraph.render.renderer import Renderer
from tapgraph.screen import cache
from tapgraph.screen.element import NO_PARENT, PASSWORD_MASK, Box, Element, Origin
from tapgraph.screen.html import fonts, level1_html, level2_html, measure, measurements
from tapgraph.screen.look import Look
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot

WIDTH, HEIGHT = 720, 1280
PAPER, TEAL = (250, 250, 250), (0, 121, 107)
TITLE, LIST, FIELD, BUTTON, NOTE, LONG = 2, 3, 4, 5, 6, 7
ROWS = ["Groceries", "设置和隐私", "مرحبا بالعالم", "Holiday plans"]
ICON = "background:conic-gradient(red,gold,blue,red);border-radius:50%"
PROSE = "Lists are kept on this phone and are never sent anywhere else"


@pytest.fixture(scope="module")
def renderer():
    with Renderer() as renderer:
        yield renderer


def app(rows=ROWS, checked=False):
    """Each element of a settings page, with the style that draws it."""
    drawn = [
        (Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT)), "background:#fafafa"),
        (Element(1, 0, "group", Box(0, 0, WIDTH, 160), resource_id="a:id/toolbar"), "background:#00796b"),
        (Element(TITLE, 1, "text", Box(32, 80, 142, 128), "Notes"), "color:#fff;font:500 40px/48px Roboto,Arial"),
        (Element(LIST, 0, "list", Box(0, 160, WIDTH, 760), scrollable=True), ""),
    ]
    for number, text in enumerate(rows):
        row, top = 10 + 4 * number, 160 + 120 * number
        switch = Element(row + 3, row, "switch", Box(600, top + 40, 680, top + 80), checkable=True, checked=checked)
        drawn += [
            (
                Element(row, LIST, "group", Box(0, top, WIDTH, top + 120), clickable=True),
                "border-bottom:2px solid #ccc",
            ),
            (Element(row + 1, row, "image", Box(32, top + 28, 96, top + 92)), ICON),
            (Element(row + 2, row, "text", Box(128, top + 36, 560, top + 84), text), "line-height:48px"),
            (switch, "background:radial-gradient(circle at 20px,#777 18px,#ddd 20px);border-radius:20px"),
        ]
    outlined = "border:3px solid #888;border-radius:12px;color:#aaa;line-height:84px;padding-left:24px"
    filled = "background:#00796b;border-radius:16px;color:#fff;line-height:88px;text-align:center;"
    return [
        *drawn,
        (Element(FIELD, 0, "input", Box(32, 790, 688, 880), "Search", editable=True), outlined),
        (Element(BUTTON, 0, "button", Box(200, 910, 520, 998), "Save list"), filled + "text-transform:uppercase"),
        (Element(NOTE, 0, "text", Box(32, 1030, 560, 1120), PROSE), "color:#555;line-height:42px"),
        (Element(LONG, 0, "text", Box(32, 1150, 500, 1200), PROSE), "white-space:nowrap;text-overflow:ellipsis"),
    ]


def captured(renderer, drawn, around=""):
    nodes = "".join(
        f'<div style="left:{e.box.left}px;top:{e.box.top}px;width:{e.box.width}px;height:{e.box.height}px;{style}">'
        f"{e.text}</div>"
        for e, style in drawn
    )
    style = "div{position:absolute;box-sizing:border-box;overflow:hidden;font:32px Roboto,Arial;color:#212121;"
    png = renderer.render(
        f"<style>{style}text-rendering:geometricPrecision}}</style>{around}{nodes}", WIDTH, HEIGHT
    ).png
    return Screen(WIDTH, HEIGHT, tuple(element for element, _ in drawn), screenshot=Screenshot.load(png))


@pytest.fixture(scope="module")
def seen(renderer):
    return captured(renderer, app())


def bare(drawn):
    return Screen(WIDTH, HEIGHT, tuple(element for element, _ in drawn))


def predicted(screen, changes=None, without=(), added=(), **fields):
    gone = {below.id for number in without for below in screen.subtree(screen.by_id[number])}
    kept = (e for e in screen.elements if e.id not in gone)
    elements = (replace(e, origin=Origin(screen.id, e.id), **(changes or {}).get(e.id, {})) for e in kept)
    return Screen(WIDTH, HEIGHT, (*elements, *added), sources={screen.id: screen}, **fields)


def picture(renderer, screen, css=""):
    png, boxes = renderer.render(f"{level2_html(screen)}<style>{css}</style>", WIDTH, HEIGHT)
    assert boxes == {element.id: element.box for element in screen.elements}
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def part(image, box):
    return image[box.top : box.bottom, box.left : box.right]


def ink(image, box, ground=PAPER):
    """The box around all that is not the ground, or None."""
    ys, xs = np.nonzero(np.abs(part(image, box) - ground).max(axis=2) > 12)
    return Box(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1).moved(box.left, box.top) if len(xs) else None


def node(screen, number):
    return lxml.html.fromstring(level2_html(screen)).xpath(f'//*[@data-id="{number}"]')[0]


def test_level_2_looks_like_the_screenshot(renderer, seen):
    apart = np.abs(picture(renderer, seen) - np.asarray(seen.image())).max(axis=2)
    assert (apart > 100).mean() < 0.004
    assert apart.mean() < 1.5


def test_text_is_live_and_only_icons_are_bitmaps(renderer, seen):
    textless = picture(renderer, seen, "*{color:transparent!important}")
    for element in seen.elements:
        if element.text:
            inside = Box(*np.add(element.box, (16, 6, -16, -6))) if element.role != "text" else element.box
            assert ink(textless, inside, TEAL if element.id in (TITLE, BUTTON) else PAPER) is None, element.text
            assert node(seen, element.id).text_content().replace("…", "") == element.text
    page = lxml.html.fromstring(level2_html(seen))
    assert {image.getparent().get("data-role") for image in page.iter("img")} == {"image", "switch"}


def test_the_type_is_measured(seen):
    title, button = (node(seen, number).find(".//span").get("style") for number in (TITLE, BUTTON))
    assert float(re.search(r"font-size:([\d.]+)", title)[1]) == pytest.approx(40, abs=1)
    assert "color:#ffffff" in title
    assert "uppercase" in button
    assert "uppercase" not in title


def test_cards_and_outlines_keep_their_round_corners(renderer):
    card = "background:#fff;border-radius:28px"
    drawn = [
        (Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT)), "background:#f4f1ea"),
        (Element(1, 0, "group", Box(32, 100, 688, 280)), card),
        (Element(2, 1, "image", Box(46, 114, 200, 266)), "background:linear-gradient(red,blue)"),
        (Element(3, 0, "input", Box(32, 320, 688, 420)), card + ";border:2px solid #ddd8cc"),
        (Element(4, 0, "button", Box(32, 460, 688, 560)), "border-radius:28px;border:2px solid #888"),
    ]
    screen = captured(renderer, drawn)
    for number in (1, 3, 4):
        assert int(re.search(r"radius:(\d+)", node(screen, number).get("style"))[1]) == pytest.approx(28, abs=3)


def test_a_removed_row_leaves_no_ghost(renderer, seen):
    row = seen.by_id[14].box
    assert ink(picture(renderer, predicted(seen, without=[14])), row) is None


@pytest.mark.parametrize("colour", ["#e91e63", "conic-gradient(red,gold,red)"])
def test_a_removed_floating_button_takes_its_shadow_and_nothing_else(renderer, seen, colour):
    button = Element(99, 0, "button", Box(480, 400, 592, 512), clickable=True)
    style = f"background:{colour};border-radius:50%;box-shadow:0 10px 18px #0007"
    screen = captured(renderer, [*app(), (button, style)])
    assert np.abs(picture(renderer, screen) - np.asarray(screen.image()))[516:540, 500:570].max() < 16
    apart = np.abs(picture(renderer, predicted(screen, without=[99])) - picture(renderer, seen)).max(axis=2)
    assert (apart[370:560, 440:680] > 16).mean() < 0.015


def test_changed_text_leaves_no_ghost_and_is_not_squeezed(renderer, seen):
    changes = {TITLE: {"text": "Notes of the whole year"}, 12: {"text": ""}, NOTE: {"text": "Off"}}
    image = picture(renderer, predicted(seen, changes | {BUTTON: {"text": "Go"}, FIELD: {"text": "milk"}}))
    title = ink(image, seen.by_id[1].box, TEAL)
    assert title.left == pytest.approx(35, abs=3)
    assert title.width > 380
    assert ink(image, seen.by_id[12].box) is None
    assert ink(image, seen.by_id[NOTE].box).width < 60
    assert ink(image, Box(220, 915, 500, 990), TEAL).centre[0] == pytest.approx(360, abs=3)
    assert part(image, Box(50, 800, 300, 870)).min() < 70, "typed text is darker than the hint"


def test_a_moved_row_takes_its_pixels_along_and_its_list_clips_it(renderer, seen):
    rows = list(seen.subtree(seen.by_id[LIST]))[1:]
    before = picture(renderer, seen)
    after = picture(renderer, predicted(seen, {e.id: {"box": e.box.moved(0, -60)} for e in rows}))
    assert np.array_equal(after[160:580], before[220:640])
    assert np.array_equal(after[:160], before[:160])


def test_a_row_cut_by_the_lists_top_keeps_its_lower_part(renderer, seen):
    cut = {e.id: {"box": e.box.moved(0, -60).within(seen.by_id[LIST].box)} for e in seen.subtree(seen.by_id[10])}
    before, after = picture(renderer, seen), picture(renderer, predicted(seen, cut))
    assert np.abs(after[160:220] - before[220:280]).mean() < 0.05


def test_a_toggled_switch_is_drawn_in_the_apps_colour(renderer, seen):
    image = picture(renderer, predicted(seen, {13: {"checked": True}}))
    x, y = seen.by_id[13].box.centre
    assert np.abs(image[y, x + 14] - TEAL).max() < 8
    assert node(predicted(seen, {13: {"checked": True}}), 13).find(".//img") is None


def test_a_newly_selected_tab_looks_like_the_one_that_was(renderer):
    style = "text-align:center;line-height:96px;background:"
    tabs = [
        (Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT)), "background:#fafafa"),
        (Element(1, 0, "tab", Box(0, 100, 360, 196), "Open", selected=True), style + "#00796b;color:#fff"),
        (Element(2, 0, "tab", Box(360, 100, 720, 196), "Done"), style + "#fafafa"),
    ]
    image = picture(renderer, predicted(captured(renderer, tabs), {1: {"selected": False}, 2: {"selected": True}}))
    assert (tuple(image[110, 20]), tuple(image[110, 700])) == (PAPER, TEAL)
    assert part(image, tabs[1][0].box).min() < 60
    assert part(image, tabs[2][0].box).max() == 255


def test_pictures_looks_and_new_elements(renderer, seen):
    file = io.BytesIO()
    Image.new("RGB", (9, 30), (200, 0, 200)).save(file, "PNG")
    changes = {11: {"picture": "a plum"}, 15: {"picture": "a pear"}, BUTTON: {"look": Look("#102030", radius=8)}}
    added = [Element(90, 1, "text", Box(500, 80, 700, 128), "New")]
    image = picture(renderer, predicted(seen, changes, added=added, paintings={11: file.getvalue()}))
    assert np.abs(part(image, seen.by_id[11].box) - (200, 0, 200)).max() < 8
    assert np.ptp(part(image, seen.by_id[15].box), axis=2).max() < 8, "a placeholder is grey"
    assert tuple(image[950, 210]) == (16, 32, 48)
    assert part(image, added[0].box).min(axis=2).max() > 230, "text on a dark bar is light"


def test_a_dialog_goes_over_another_page(renderer, seen):
    window = Element(0, NO_PARENT, "group", Box(40, 460, 680, 820))
    question = Element(1, 0, "text", Box(120, 540, 600, 590), "Delete this list?")
    page = '<div style="inset:0;background:#666"></div><div style="inset:470px 0 700px;background:#600"></div>'
    panel = '<div style="inset:500px 80px;background:#fff;border-radius:8px"></div>'
    dialog = captured(renderer, [(window, ""), (question, "")], page + panel)
    image = picture(renderer, predicted(dialog, behind=seen))
    assert np.abs(image[20, 600] - np.multiply(TEAL, 0.4)).max() < 4
    assert np.ptp(image[480, 400]) < 4, "the recorded page behind it is gone, also from the window's margin"
    assert tuple(image[700, 360]) == (255, 255, 255)


def test_a_line_that_a_dialogs_edge_cuts_stays_behind(renderer, seen):
    window = Element(0, NO_PARENT, "group", Box(40, 460, 680, 820))
    page = '<div style="inset:0;background:#888"></div><div style="left:120px;top:472px">Folders and files</div>'
    dialog = captured(renderer, [(window, "")], page + '<div style="inset:502px 80px;background:#fff"></div>')
    assert "Folders" in level2_html(dialog)
    assert "Folders" not in level2_html(predicted(dialog, behind=seen))


def test_a_part_of_another_screen_brings_the_bar_that_it_lay_on(renderer, seen):
    root, count = Element(0, NO_PARENT, "group", seen.box), Element(1, 0, "text", Box(32, 1210, 300, 1270), "2 chosen")
    bar = '<div style="inset:1100px 0 0;background:#303030"></div>'
    donor = captured(renderer, [(root, ""), (count, "color:#fff")], bar)
    own = predicted(seen, added=[replace(count, id=90, origin=Origin(donor.id, 1))])
    image = picture(renderer, Screen(WIDTH, HEIGHT, own.elements, sources={seen.id: seen, donor.id: donor}))
    assert tuple(image[1260, 290]) == (48, 48, 48)


def test_text_that_the_tree_lacks_is_live_too(renderer):
    root = Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT))
    page = '<div style="left:60px;top:400px">Terms of service</div>'
    screen = captured(renderer, [(root, ""), (Element(1, 0, "web", Box(0, 200, WIDTH, 900)), "")], page)
    assert node(screen, 1).text_content() == "Terms of service"
    assert ink(picture(renderer, screen, "*{color:transparent!important}"), screen.box, (255, 255, 255)) is None


def test_a_caret_in_the_texts_colour_does_not_hide_it(renderer):
    field = Element(1, 0, "input", Box(100, 100, 600, 180), "Type to search", editable=True)
    drawn = [(Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT)), ""), (field, "color:#e16;padding:20px 10px")]
    screen = captured(renderer, drawn, '<div style="left:110px;top:118px;width:4px;height:42px;background:#e16"></div>')
    assert [(span.text, span.get("hidden")) for span in node(screen, 1).iter("span")] == [("Type to search", None)]


def test_covered_text_is_not_drawn(renderer):
    drawer = (Element(99, 0, "group", Box(0, 160, 580, 760)), "background:#fff")
    root, *others = bare(app()).elements
    # Android lists a drawer before the page that it covers.
    screen = Screen(
        WIDTH, HEIGHT, (root, drawer[0], *others), screenshot=captured(renderer, [*app(), drawer]).screenshot
    )
    assert ink(picture(renderer, screen), Box(0, 164, 576, 756), (255, 255, 255)) is None


@pytest.fixture
def anew(monkeypatch, tmp_path):
    """Compiles as a new process would, and says whether that took measuring."""
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path))
    monkeypatch.setattr(measure, "measure", measuring := Mock(wraps=measure.measure))

    def compiled(screen):
        for each in (measurements._measurement, measurements._version):
            each.cache_clear()
        measuring.reset_mock()
        return level2_html(screen), measuring.called

    yield compiled
    measurements._version.cache_clear()


def test_a_screenshot_is_measured_once_for_all_processes_until_it_is_forgotten(anew, seen, tmp_path):
    html, measured = anew(seen)
    assert measured
    assert anew(seen) == (html, False)
    assert anew(predicted(seen, {TITLE: {"text": "Lists"}}))[1] is False
    (entry,) = tmp_path.glob("measured/*/*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert anew(seen) == (html, True)
    cache.forget([seen.screenshot.digest])
    assert not entry.exists()


def test_another_tree_or_other_fonts_are_measured_again(anew, seen, monkeypatch):
    anew(seen)
    other = Screen(WIDTH, HEIGHT, seen.elements[:-1], screenshot=seen.screenshot)
    assert anew(other)[1]
    monkeypatch.setattr(fonts, "installed", list)
    assert anew(other)[1]


def test_a_screenshot_that_was_overwritten_is_not_drawn_as_the_old_one(anew, seen, tmp_path):
    (file := tmp_path / "a.png").write_bytes(seen.screenshot.data)
    screen = Screen(WIDTH, HEIGHT, seen.elements, screenshot=Screenshot.load(file))
    Image.new("RGB", (WIDTH, HEIGHT), "red").save(file)
    with pytest.raises(InputError, match="has changed since it was read"):
        anew(screen)
    assert list(tmp_path.iterdir()) == [file]


def test_a_password_that_the_pixels_show_is_neither_read_nor_kept(anew, renderer, tmp_path):
    root, label = Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT)), Box(60, 400, 600, 450)
    shot = captured(renderer, [(root, ""), (Element(1, 0, "text", label, "correct horse"), "")]).screenshot
    masked = Screen(WIDTH, HEIGHT, (root, Element(1, 0, "text", label, PASSWORD_MASK)), screenshot=shot)
    assert "horse" not in anew(masked)[0]
    assert not list(tmp_path.iterdir())


def test_a_screen_without_a_screenshot_is_a_wireframe(renderer):
    screen = bare(app())
    image = picture(renderer, screen)
    assert "<img" not in level2_html(screen)
    assert all(np.ptp(part(image, element.box)) > 10 for element in screen.elements)


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5), st.booleans())
def test_level_1_ignores_content(rows, checked):
    assert level1_html(bare(app(rows, checked))) == level1_html(bare(app()))


def test_level_1_shows_the_structure():
    assert level1_html(bare(app())) == (
        '<!doctype html><body><p></p><ul><li><a><img><p></p><input type="checkbox" role="switch"></a></li></ul>'
        "<input><button></button><p></p></body>\n"
    )


@given(st.lists(st.sampled_from(['"', "'", "<script>", "</style>", "&lt;", ";", "url(", "a", "\0"])).map("".join))
def test_words_from_recordings_and_models_stay_words(words):
    root = Element(0, NO_PARENT, "group", Box(0, 0, WIDTH, HEIGHT))
    look = Look(words, words, border_width=1, border_colour=words)
    hostile = Element(1, 0, "text", Box(0, 0, 99, 40), words, words, f"a:id/{words}", look=look, picture=words)
    screen = Screen(WIDTH, HEIGHT, (root, hostile))
    assert node(screen, 1).text_content() == words.replace("\0", "")
    for html in (level1_html(screen), level2_html(screen)):
        nodes = list(lxml.html.document_fromstring(html).body.iter())
        assert {found.tag for found in nodes} <= {"body", "main", "div", "p", "i"}
        assert not any("url(" in found.get("style", "") for found in nodes)


boxes = st.tuples(*[st.integers(0, 95)] * 2, *[st.integers(1, 96)] * 2).map(
    lambda n: Box(n[0], n[1], min(n[0] + n[2], 96), min(n[1] + n[3], 96))
)


@given(st.lists(st.tuples(boxes, st.text(max_size=6)), min_size=1, max_size=4), st.integers(0, 99), boxes)
def test_any_tree_on_any_pixels_compiles(parts, seed, resized):
    side = 1 + seed % 12
    noise = np.random.default_rng(seed).integers(0, 3, (side, side, 3)) * 120
    file = io.BytesIO()
    Image.fromarray(noise.astype(np.uint8)).resize((96, 96), Image.NEAREST).save(file, "PNG")
    elements = tuple(Element(at, at - 1, "image", box, text) for at, (box, text) in enumerate(parts))
    screen = Screen(96, 96, elements, screenshot=Screenshot.load(file.getvalue()))
    edited = predicted(screen, {len(parts) - 1: {"box": resized, "text": "b", "checked": True}})
    assert level2_html(screen).count("data-id=") == level2_html(edited).count("data-id=") == len(parts)
