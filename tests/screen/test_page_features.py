import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from identity_screens import (
    catalogue,
    checkout,
    dialog,
    menu,
    node,
    page,
    preferences,
    searching,
    tabs,
    toolbar,
    with_drawer,
)

from tapgraph.screen.fingerprint import Fingerprint, fingerprint
from tapgraph.screen.naming import page_name, title_of
from tapgraph.screen.state_text import state_text


@given(st.lists(st.text(min_size=1), min_size=1, max_size=10))
def test_what_rows_say_and_how_many_there_are_leaves_the_fingerprint_alone(items):
    assert fingerprint(catalogue(items)) == fingerprint(catalogue())


def test_numbers_dates_and_quoted_names_leave_the_fingerprint_alone():
    first, second = (
        dialog(message='Delete "Milk" and 3 notes of May 1?'),
        dialog(message='Delete "Tea" and 12 notes of June 9?'),
    )
    assert fingerprint(first) == fingerprint(second)


@given(st.text(), st.text(), st.lists(st.text(), max_size=3))
def test_any_text_gives_a_short_name_and_a_fingerprint_that_survives_json(title, message, choices):
    for screen in (dialog(title, message, choices), preferences(title, choices)):
        found, name = fingerprint(screen), page_name(screen)
        assert msgspec.json.decode(msgspec.json.encode(found), type=Fingerprint) == found
        assert 0 < len(name) < 50
        assert name == name.lower().strip()
        assert state_text(screen).category


def test_a_page_that_another_covers_is_left_out():
    whole = (0, 0, 1080, 1920)
    lines = [node("text", (0, 400 + 90 * i, 900, 480 + 90 * i), "line", "Words") for i in range(4)]
    cover = node("group", whole, "album", "", toolbar("Album"), *lines, clickable=True)
    assert fingerprint(page(node("group", whole, "home", "", toolbar("Home")), cover)) == fingerprint(page(cover))


@pytest.mark.parametrize(
    ("screen", "name"),
    [
        (preferences("Settings", ["Theme"]), "settings"),
        (dialog("Delete this list?"), "delete-list dialog"),
        (dialog(message="Are you sure you want to clear the history?"), "clear-history dialog"),
        (dialog(choices=["Small", "Medium", "Large", "Huge"]), "small-medium-large dialog"),
        (with_drawer(800), "navigation drawer"),
        (menu("Sort", "About"), "overflow menu"),
        (catalogue(["Fern"], "Shop", tabs("Pots")), "pots tab"),
        (searching(), "search"),
        (catalogue(["Hi"], "Alice", activity="ChatThreadActivity"), "chat thread"),
    ],
)
def test_names(screen, name):
    assert page_name(screen) == name


def test_the_title_is_the_top_bars_text_and_a_menu_has_none():
    assert title_of(catalogue()).text == "Catalogue"
    assert title_of(menu("Sort", "About")) is None


def test_state_text_says_what_the_page_is_and_shows():
    text = state_text(catalogue())
    assert text.description.startswith("Catalogue; Fern; Ivy")
    assert (text.page_type, text.category) == ("list", "browsing")
    assert text.layout.startswith("top: button, text")
    assert "plant_name (text)" in text.slots
    assert (state_text(checkout()).page_type, state_text(checkout()).category) == ("form", "commerce")
