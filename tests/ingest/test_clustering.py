import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from identity_screens import (
    assigned,
    catalogue,
    checkout,
    cluster_count,
    dialog,
    menu,
    node,
    page,
    preferences,
    read_from_pixels,
    searching,
    tabs,
    toolbar,
    with_drawer,
)

from tapgraph.ingest.clustering import Move, assign
from tapgraph.query.page_index import PageIndex
from tapgraph.screen.fingerprint import fingerprint

SELECTION_BAR = node("group", (0, 60, 1080, 210), "action_mode_bar")
NOTICE = node("text", (0, 800, 1080, 900), "nothing_here", "No pots yet")
THEME = dialog("Theme", choices=["Light", "Dark"], buttons=["Cancel"])
SAME = {
    "content": (catalogue(), catalogue(["Oak"], "Trees")),
    "empty list": (catalogue(), catalogue([])),
    "notice for an empty list": (catalogue(["Pot"], "Shop", tabs("Pots")), page(toolbar("Shop"), NOTICE, tabs("Pots"))),
    "device size": (catalogue(), catalogue(size=(1200, 2000))),
    "rotation docks the drawer": (catalogue(), with_drawer(500, size=(1920, 1080), content_left=500)),
    "scroll position": (preferences("Settings", ["Theme", "Font"]), preferences("Settings", ["Backup", "About"])),
    "language": (preferences("Settings", ["Theme", "Font"]), preferences("Ajustes", ["Tema", "Letra"], "Subir")),
    "language of a dialog": (THEME, dialog("Tema", choices=["Claro", "Oscuro"], buttons=["Cancelar"])),
    "a menu gains an item": (menu("Sort", "Share", "About"), menu("Sort", "Share", "Paste", "About")),
    "pixels": (read_from_pixels("Inbox", ["Ann", "Bob"]), read_from_pixels("Inbox", ["Cleo", "Dan", "Eve"])),
}
DIFFERENT = {
    "layout": (catalogue(), checkout()),
    "activity": (catalogue(), catalogue(activity="PickActivity")),
    "tab": (catalogue(["Fern"], "Shop", tabs("Plants")), catalogue(["Fern"], "Shop", tabs("Pots"))),
    "search": (catalogue(), searching()),
    "selection": (catalogue(), catalogue(["Fern"], "Catalogue", SELECTION_BAR)),
    "drawer": (catalogue(), with_drawer(800)),
    "menus": (menu("Sort", "Share", "About"), menu("Copy", "Cut", "About")),
    "confirmations": (
        dialog(message="Are you sure you want to delete the list?"),
        dialog(message="Are you sure you want to sign out?", buttons=["No", "Yes"]),
    ),
    "pickers": (THEME, dialog("Font size", choices=["Small", "Large"], buttons=["Cancel"])),
    "stock pages": (preferences("Display", ["Theme", "Font"]), preferences("Sound", ["Volume", "Tone"])),
    "pixels": (read_from_pixels("Inbox", ["Ann", "Bob"]), read_from_pixels("Settings", ["Theme", "Font"])),
}
POOL = [screen for pair in (*SAME.values(), *DIFFERENT.values()) for screen in pair]


@pytest.mark.parametrize("change", SAME)
def test_what_does_not_split_a_page(change):
    assert cluster_count(*SAME[change]) == 1


@pytest.mark.parametrize("change", DIFFERENT)
def test_what_makes_another_page(change):
    assert cluster_count(*DIFFERENT[change]) == 2


def test_one_control_opens_one_dialog_though_its_content_changes():
    start, milk, tea = catalogue(), dialog(message="Remove milk?"), dialog(message="Remove tea?")
    assert cluster_count(start, milk, tea, moves=[(start, "click button#a", milk), (start, "click button#b", tea)]) == 3
    assert cluster_count(start, milk, tea, moves=[(start, "click button#a", milk), (start, "click button#a", tea)]) == 2


def test_one_control_does_not_join_menus_that_share_nothing():
    start, first, second = catalogue(), menu("Sort", "About"), menu("Name", "Date")
    assert cluster_count(start, first, second, moves=[(start, "click x", first), (start, "click x", second)]) == 3


def test_a_translated_control_opens_the_translated_menu():
    english, spanish = SAME["language"]
    first, second = menu("Copy", "Cut"), menu("Copiar", "Cortar")
    moves = [(english, "click rows>button:more", first), (spanish, "click rows>button:más", second)]
    assert cluster_count(english, spanish, first, second) == 3
    assert cluster_count(english, spanish, first, second, moves=moves) == 2


def test_scrolling_stays_on_the_page():
    top, end = dialog(choices=["Albania", "Belgium"]), dialog(choices=["Yemen", "Zambia"])
    assert cluster_count(top, end) == 2
    assert cluster_count(top, end, moves=[(top, "swipe up list#rows", end)]) == 1


def test_look_alikes_whose_controls_lead_elsewhere_are_split():
    plants, orders = catalogue(title="Plants"), catalogue(title="Orders")
    ends = [checkout(), THEME, menu("Copy", "Cut"), preferences("Sound", ["Volume"])]
    starts = itertools.product((plants, orders), ("click button#add", "click button#up"))
    moves = [(*start, end) for start, end in zip(starts, ends, strict=True)]
    one_conflict, two_conflicts = (assigned([plants, orders, *ends], some) for some in (moves[:3], moves))
    assert one_conflict.cluster_of[plants.id] == one_conflict.cluster_of[orders.id]
    assert two_conflicts.cluster_of[plants.id] != two_conflicts.cluster_of[orders.id]
    assert two_conflicts.index.match(fingerprint(orders)).cluster == two_conflicts.cluster_of[orders.id]


def test_moves_may_name_screens_from_elsewhere():
    screen = catalogue()
    found = assign(PageIndex("", []), {screen.id: fingerprint(screen)}, [Move("sother", "click x", screen.id)])
    assert found.cluster_of == {screen.id: "c" + screen.id[1:11]}


def test_exemplars_stop_growing():
    titles = ["".join(letters) for letters in itertools.product("bcdfghjk", repeat=3)]
    found = assigned([catalogue(title=title) for title in titles])
    assert len(set(found.cluster_of.values())) == 1
    assert len(found.exemplars) <= 128
    assert not assigned([catalogue(title="Another")], index=found.index).exemplars


@given(st.lists(st.sampled_from(POOL), min_size=1, max_size=12), st.lists(st.sampled_from(POOL), max_size=12))
def test_a_later_batch_keeps_the_weights_and_every_earlier_answer(earlier, later):
    first = assigned(earlier)
    moves = [(a, "swipe up list#rows", b) for a, b in itertools.pairwise(earlier + later)]
    second = assigned(later, moves, first.index)
    assert second.index.weights == first.index.weights
    assert second.cluster_of == assigned(later, moves, PageIndex(first.index.weights, first.exemplars)).cluster_of
    for screen in earlier + later:
        assert second.index.match(fingerprint(screen)).cluster == (second.cluster_of | first.cluster_of)[screen.id]


def test_a_tab_bar_does_not_make_screenshots_of_its_pages_alike():
    bar = [
        node("text", (270 * i, 100, 270 * i + 200, 170), text=tab) for i, tab in enumerate(("Alarm", "Clock", "Timer"))
    ]
    bodies = (node("text", (40, 600, 600, 650), text=words) for words in ("Wake early", "Boil eggs"))
    pages = [page(*bar, body, activity="", from_pixels=True) for body in bodies]
    assert cluster_count(*pages) == 2
