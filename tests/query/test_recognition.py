from dataclasses import replace

import pytest
from drawn_screenshots import Drawing, notes, texts_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs

from tapgraph.actions import Click
from tapgraph.query.recognition import Recogniser
from tapgraph.screen.controls import controls_of
from tapgraph.screen.element import Box
from tapgraph.screen.glance import glance

NAMES = ["Apples", "Bread", "Candles", "Dates and figs", "Eggs, 12", "Flour"]


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_CACHE", str(tmp_path))


def recogniser(*screens):
    return Recogniser([(screen.id, glance(screen)) for screen in screens], {s.id: s for s in screens}.__getitem__)


def sign_in():
    drawing = Drawing()
    for y, text in ((300, "Welcome back"), (500, "Sign in"), (600, "Make an account")):
        drawing.write(150, y, text)
        drawing.add("button", Box(100, y - 15, 440, y + 45), text=text, clickable=True)
    return drawing


def question():
    drawing = notes()
    drawing.cover(Box(50, 420, 490, 640), scrim=True)
    drawing.write(80, 450, "Delete this note?")
    drawing.add("text", Box(80, 445, 460, 485), text="Delete this note?")
    return drawing


def test_a_glance_is_small_and_needs_a_screenshot():
    screen = notes().stored()
    assert glance(screen).isascii()
    assert 200 < len(glance(screen)) <= 2048
    assert glance(replace(screen, screenshot=None)) == ""


def test_a_stored_screenshot_gets_its_own_hierarchy():
    stored = notes().stored()
    found = recogniser(sign_in().stored(), stored).recognise(notes().bare())
    assert (found.like, found.screen.id, found.screen.from_pixels) == (stored.id, stored.id, False)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(NAMES), min_size=1, unique=True), st.sets(st.sampled_from(NAMES)))
def test_rows_and_switches_follow_the_screenshot(names, on):
    stored, drawing = notes().stored(), notes(names, on=on)
    found = recogniser(stored, sign_in().stored()).recognise(bare := drawing.bare())
    assert (found.like, found.screen.screenshot, found.screen.app) == (stored.id, bare.screenshot, "app")
    assert texts_of(found.screen) == ["Shopping", *names]
    assert [e.checked for e in found.screen.elements if e.checkable] == [name in on for name in names]
    for row in (element for element in drawing.elements if element.tappable):
        tap = Click(*row.box.centre)
        assert controls_of(found.screen).taking(tap).key == controls_of(drawing.stored()).taking(tap).key


def test_a_dark_theme_is_the_same_page():
    found = recogniser(notes().stored()).recognise(notes(paper="#202020", ink="white").bare())
    assert texts_of(found.screen) == ["Shopping", "Apples", "Bread", "Candles"]


def test_boxes_are_scaled_to_the_screenshot():
    large = notes()
    large.image = large.image.resize((1080, 1920))
    large.elements = [structs.replace(e, box=e.box.scaled(2, 2)) for e in large.elements]
    found = recogniser(large.stored()).recognise(notes().bare())
    assert found.screen.elements == notes().stored().elements


def test_what_the_ocr_misreads_keeps_its_stored_spelling():
    drawing = notes(["Bread", "Apples"])
    drawing.lines = [line._replace(text=line.text.replace("l", "1")) for line in drawing.lines]
    assert texts_of(recogniser(notes().stored()).recognise(drawing.bare()).screen) == ["Shopping", "Bread", "Apples"]


@pytest.mark.parametrize(
    ("stored", "asked"), [(notes, sign_in), (sign_in, notes), (notes, question), (question, notes)]
)
def test_another_page_is_not_guessed(stored, asked):
    assert recogniser(stored().stored()).recognise(asked().bare()) is None


def test_nothing_is_recognised_without_stored_screenshots():
    assert recogniser().recognise(notes().bare()) is None
    assert recogniser(replace(notes().stored(), screenshot=None)).recognise(notes().bare()) is None


def test_one_changed_digit_is_seen():
    stored = notes(["Apples, 13 of them", "Bread"], title="Week 38").stored()
    found = recogniser(stored).recognise(notes(["Apples, 18 of them", "Bread"], title="Week 88").bare())
    assert texts_of(found.screen) == ["Week 88", "Apples, 18 of them", "Bread"]
