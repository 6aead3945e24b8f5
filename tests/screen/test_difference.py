import json

import notes_app as app
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapgraph.errors import InputError
from tapgraph.screen.alignment import likeness
from tapgraph.screen.difference import NEAR, edits_between
from tapgraph.screen.edit_json import GUIDE, WrittenEdits, edits_json, edits_schema
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Add, Create, Remove, SetText
from tapgraph.screen.listing import listed, listing

WORDS = st.sampled_from(["Milk", "Tea", 'A "quote"', "购物", "Rice", "Salt"])
SCREENS = st.one_of(
    st.lists(WORDS, max_size=7).map(app.home),  # with more the list scrolls, which no edit sets
    WORDS.map(app.note),
    WORDS.map(app.new_note),
    st.builds(app.settings, st.booleans(), st.booleans()),
    st.sampled_from([app.menu(), app.launcher()]),
).map(app.screen)


def read(text, reference):
    return WrittenEdits.model_validate_json(text).edits(reference)


@given(SCREENS, SCREENS)
def test_the_edits_between_any_two_screens_rebuild_the_second_from_their_json(reference, real):
    edits = edits_between(reference, real)
    assert read(edits_json(edits), reference) == edits
    assert {getattr(e, "id", getattr(e, "like", 0)) for e in edits} <= listed(reference)
    rebuilt = apply_edits(reference, edits)
    assert likeness(rebuilt, real) == 1
    for element in (e for e in real.elements if e.text):
        tops = [e.box.top for e in rebuilt.elements if e.text == element.text]
        assert min(abs(top - element.box.top) for top in tops) <= NEAR * real.height


@pytest.mark.parametrize(
    ("before", "after", "written"),
    [
        (app.home(), app.home(), "{}"),
        (app.home(), app.home((*app.TITLES, "Recipes")), '{"add":[[5,["Recipes"]]]}'),
        (app.home(), app.home(app.TITLES[1:]), '{"remove":[5]}'),
        (app.new_note(), app.new_note("购物"), '{"text":[[2,"购物"]]}'),
        (app.settings(), app.settings(dark=True), '{"state":[[7,"checked"]]}'),
    ],
    ids=range(5),
)
def test_a_small_change_is_a_small_edit(before, after, written):
    assert edits_json(edits_between(app.screen(before), app.screen(after))) == written


def test_a_model_that_repeats_itself_does_no_harm():
    edits = read('{"remove":[5,6,5],"text":[[6,"Gone"],[8,"Kept"]]}', app.screen(app.home()))
    assert edits == [Remove(id=5), SetText(id=8, text="Kept")]


@pytest.mark.parametrize("edits", [[SetText(id=1, text=""), Remove(id=2)], [Add(like=1, donor=0, parent=0, index=0)]])
def test_edits_that_the_json_would_change_are_refused(edits):
    with pytest.raises(InputError, match="cannot be written"):
        edits_json(edits)


def test_the_guide_and_the_schema_agree():
    home = app.screen(app.home())
    schema = edits_schema(home)
    assert [line.split('"')[1] for line in GUIDE.splitlines()[1:-1]] == list(schema["properties"])
    assert len(read(GUIDE.rpartition("Example: ")[2], home)) == 4
    assert "maxLength" not in json.dumps(schema)  # the server would cut a text short, and say nothing
    assert edits_schema(home, max_list_items=2)["properties"]["remove"]["maxItems"] == 2


def test_an_apps_text_cannot_add_a_line_to_the_listing():
    note = app.screen(app.note('x"\n99 button'))
    assert len(listing(note).splitlines()) == len(listed(note))


def test_new_elements_cannot_nest_without_end():
    home = app.screen(app.home())
    chain = [Create(parent=len(home.elements) - 1 + n, role="group", box=(0, 0, 9, 9)) for n in range(300)]
    with pytest.raises(InputError, match="deeper than the limit"):
        apply_edits(home, chain)
