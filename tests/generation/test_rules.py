"""Next screens by rule, and sessions."""

import pytest
from notes_app import (
    ABOUT_ITEM,
    ADD,
    AUTOSAVE,
    BLANK,
    CANCEL,
    DARK_MODE,
    MORE,
    NAME_FIELD,
    OK,
    SETTINGS_ITEM,
    TITLES,
    UP,
    dump,
    home,
    menu,
    new_note,
    node,
    note,
    record,
    record_tour,
    row,
    screen,
    settings,
    toolbar,
)

import tapgraph
from tapgraph import Click, Key, Swipe, Type
from tapgraph.screen.element import PASSWORD_MASK

FRUIT = ["Apple", "Banana", "Cherry", "Damson", "Elder", "Fig", "Grape", "Haw", "Imbe", "Jujube", "Kiwi", "Lemon"]


@pytest.fixture
def graph_of(tmp_path):
    with tapgraph.open(tmp_path / "graph") as graph:
        yield lambda *steps: graph.ingest(record(tmp_path / "run", *steps)) and graph


def facts(shown):
    return [(e.role, e.text, e.checked, tuple(e.box)) for e in shown.elements]


def predicted(graph, hierarchy, action):
    return facts(graph.predict(screen(hierarchy), action).screen)


def texts(shown):
    return [element.text for element in shown.elements if element.text]


def test_a_tapped_rows_title_travels_to_the_page_that_opens(graph, tmp_path):
    graph.ingest(record_tour(tmp_path / "tour"))
    prediction = graph.predict(screen(home(["Taxes", "Garden"])), row(1))
    assert facts(prediction.screen) == facts(screen(note("Garden")))
    assert graph.locate(prediction.reference.screen).cluster in {target.cluster for target in prediction.check.targets}


def test_typed_text_fills_the_field_and_then_a_new_row(toured):
    assert predicted(toured, new_note(), Type("Taxes", *NAME_FIELD)) == facts(screen(new_note("Taxes")))
    assert predicted(toured, new_note("Taxes"), OK) == facts(screen(home([*TITLES, "Taxes"])))


def test_a_typed_password_is_masked(toured):
    assert PASSWORD_MASK in texts(toured.predict(screen(new_note(password=True)), Type("hunter2")).screen)


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("autosave", [False, True])
def test_a_toggle_flips_and_no_other_does(toured, dark, autosave):
    assert predicted(toured, settings(dark, autosave), DARK_MODE) == facts(screen(settings(not dark, autosave)))
    assert predicted(toured, settings(dark, autosave), AUTOSAVE) == facts(screen(settings(dark, not autosave)))


def test_a_radio_button_clears_its_group(graph_of):
    def sizes(chosen):
        buttons = (
            node(
                "RadioButton",
                (0, 300 + 100 * n, 1080, 400 + 100 * n),
                text=name,
                checkable=True,
                checked=name == chosen,
            )
            for n, name in enumerate("SML")
        )
        return dump("Sizes", toolbar("Sizes"), node("RadioGroup", (0, 300, 1080, 600), *buttons))

    assert predicted(graph_of((sizes("S"), None)), sizes("S"), Click(500, 550)) == facts(screen(sizes("L")))


def test_the_row_that_was_tapped_is_the_one_removed(graph_of):
    graph = graph_of((home(FRUIT[:4]), row(0)), (home(FRUIT[1:4]), None))
    assert predicted(graph, home(["One", "Two", "Three"]), row(1)) == facts(screen(home(["One", "Three"])))


def test_scrolling_brings_in_rows_seen_on_other_screens_and_stops_at_the_end(graph_of):
    graph = graph_of((home(FRUIT[:8]), Key("menu")), (home(FRUIT[4:]), None))
    assert predicted(graph, home(FRUIT[:8]), Swipe(540, 1000, 540, 680)) == facts(screen(home(FRUIT[2:10])))
    assert predicted(graph, home(FRUIT[:8]), Swipe(540, 1500, 540, 250)) == facts(screen(home(FRUIT[4:])))
    assert predicted(graph, home(FRUIT[4:]), Swipe(540, 680, 540, 1000)) == facts(screen(home(FRUIT[2:10])))


def test_a_search_keeps_the_known_rows_that_match(graph_of):
    def searching(query, titles):
        field = node("EditText", (160, 90, 900, 210), id="search", text=query, clickable=True, focused=True)
        return home(titles).replace(toolbar("Notes", up=False), field)

    graph = graph_of((searching("", FRUIT[:4]), Type("app")), (searching("app", FRUIT[:1]), None))
    assert texts(graph.predict(screen(searching("", FRUIT[:4])), Type("an")).screen) == ["an", "Banana"]


def test_a_dialog_opens_over_the_page_at_hand(toured):
    dialog = toured.predict(screen(home(["Taxes"])), ADD).screen
    assert facts(dialog) == facts(screen(new_note()))
    assert "Taxes" in texts(dialog.behind)


def test_a_session_returns_to_the_page_as_it_was_left(toured):
    session = toured.session(screen(home(["Taxes", "Garden"])))
    for action in (row(1), Key("back"), ADD, CANCEL, ADD, Type("Bills"), OK):
        assert session.step(action).verdict in ("recorded", "inferred")
    assert facts(session.screen) == facts(screen(home(["Taxes", "Garden", "Bills"])))
    assert session.stack == ()


def test_back_follows_the_sessions_own_way_in(toured):
    session = toured.session(screen(note("Taxes")))
    for action in (MORE, SETTINGS_ITEM, UP):  # it was recorded only from the list, and back to it
        session.step(action)
    assert facts(session.screen) == facts(screen(note("Taxes")))


def test_a_session_keeps_toggles_and_a_fork_goes_its_own_way(toured):
    session = toured.session(screen(home()))
    for action in (MORE, SETTINGS_ITEM):
        session.step(action)
    fork = session.fork()
    for action in (AUTOSAVE, UP, MORE, SETTINGS_ITEM):
        session.step(action)
    assert facts(session.screen) == facts(screen(settings(autosave=False)))
    assert facts(fork.screen) == facts(screen(settings()))


def test_a_refused_action_leaves_the_screen_and_has_nothing_to_save(toured, tmp_path):
    session = toured.session(screen(menu()))
    before = session.screen
    refused = session.step(Click(800, 300))
    assert (refused.screen, session.screen) == (None, before)
    with pytest.raises(tapgraph.TapgraphError, match="no next screen"):
        toured.predict(screen(home()), BLANK).save(tmp_path)


def test_a_step_recorded_on_this_very_screen_gives_the_screen_that_followed(graph_of):
    shuffled = home(TITLES[::-1])
    graph = graph_of((home(), row(0)), (shuffled, None))
    assert predicted(graph, home(), row(0)) == facts(screen(shuffled))


def test_new_typing_leaves_words_that_only_happen_to_equal_the_recorded_ones(graph_of):
    def form(typed):
        field = node("EditText", (40, 500, 1040, 620), id="comment", text=typed, clickable=True)
        return dump("Form", toolbar("Hello"), field)

    graph = graph_of((form(""), Type("Hello", 540, 560)), (form("Hello"), None))
    assert texts(graph.predict(screen(form("")), Type("Bread", 540, 560)).screen) == ["Hello", "Bread"]


def test_what_a_tap_adds_to_a_row_goes_to_the_row_that_was_tapped(graph_of):
    title = node("TextView", (40, 280, 900, 360), id="note_title", text=TITLES[0])
    ticked = home().replace(title, title + node("ImageView", (920, 280, 1000, 360), id="tick"))
    shown = graph_of((home(), row(0)), (ticked, None)).predict(screen(home()), row(2)).screen
    assert [e.box.top for e in shown.elements if e.short_id == "tick"] == [600]


def test_back_passes_a_menu_and_its_submenu(graph_of):
    submenu = menu().replace("Settings", "Sort by").replace("About", "Group by")
    steps = (home(), MORE), (menu(), ABOUT_ITEM), (submenu, SETTINGS_ITEM), (new_note(), None)
    graph = graph_of(*steps)
    assert graph.stats()["clusters"] == 4
    assert [t.name for t in graph.check(screen(new_note()), CANCEL).targets] == ["notes"]


def test_a_rows_menu_opens_at_the_row_that_was_tapped(graph_of):
    items = (
        node("TextView", (560, y, 1060, y + 140), text=text, clickable=True)
        for y, text in ((300, "Copy"), (440, "Cut"))
    )
    dropped = dump("Main", node("ListView", (560, 300, 1060, 580), *items), window=(560, 300, 1060, 580))
    assert graph_of((home(), row(0)), (dropped, None)).predict(screen(home()), row(2)).screen.window.top == 620


def test_a_tab_brings_its_own_content_from_any_page(graph_of):
    def tab(name, *lines):
        bar = (
            node(
                "Button",
                (360 * n, 1760, 360 * n + 360, 1920),
                id=each,
                text=each,
                clickable=True,
                selected=each == name,
            )
            for n, each in enumerate(("mail", "chat", "meet"))
        )
        content = (
            node(widget, (0, 300 + 200 * n, 1080, 500 + 200 * n), id=f"{name}_{n}", text=line)
            for n, (widget, line) in enumerate(lines)
        )
        return dump(
            "Tabs", toolbar("Office", up=False), *content, node("LinearLayout", (0, 1760, 1080, 1920), *bar, id="tabs")
        )

    mail, chat, meet = (
        tab("mail", ("TextView", "Inbox")),
        tab("chat", ("TextView", "Hi")),
        tab("meet", ("Button", "Join")),
    )
    to_chat, to_meet = Click(540, 1800), Click(900, 1800)
    graph = graph_of((mail, to_meet), (meet, to_chat), (chat, None))
    assert predicted(graph, chat, to_meet) == facts(screen(meet))
