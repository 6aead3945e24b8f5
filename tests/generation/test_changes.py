"""Properties of carrying a recorded change over to another screen."""

from hypothesis import given
from hypothesis import strategies as st
from notes_app import dump, home, node, screen, toolbar

from tapgraph.generation.changes import Travel, carried
from tapgraph.screen.alignment import align
from tapgraph.screen.editing import apply_edits

BODY, LINE = (0, 240, 1080, 1900), (40, 280, 900, 360)
lists = st.lists(
    st.sampled_from(["Apple", "Banana", "Cherry", "Damson", "Elder", "Fig", "Grape", "Haw"]), max_size=3, unique=True
)


def rows(shown):
    return [element.text for element in shown.elements if element.short_id == "note_title"]


def carry(before, after, current):
    before, after, current = (screen(home(titles)) for titles in (before, after, current))
    return apply_edits(current, carried(before, after, current, None, Travel(before, current, None)), [after])


@given(lists, lists)
def test_a_change_carried_to_its_own_screen_gives_its_own_rows(before, after):
    assert sorted(rows(carry(before, after, before))) == sorted(after)


@given(lists, lists)
def test_no_change_changes_nothing(before, current):
    assert rows(carry(before, before, current)) == current


@given(lists, lists, lists)
def test_rows_never_overlap(before, after, current):
    boxes = sorted(e.box for e in carry(before, after, current).elements if e.short_id == "note_row")
    assert all(not a.within(b).area for n, a in enumerate(boxes) for b in boxes[n + 1 :])


@given(lists, lists)
def test_an_alignment_pairs_each_element_at_most_once(first, second):
    pairs = align(screen(home(first)), screen(home(second)))
    assert len(set(pairs.values())) == len(pairs)


def test_a_new_part_takes_the_place_of_the_screens_own_version():
    def showing(*texts):
        panels = (node("FrameLayout", BODY, node("TextView", LINE, text=text), id="panel") for text in texts)
        return screen(dump("Main", toolbar("Files"), *panels))

    before, after, current = showing(), showing("Card"), showing("Phone")
    changed = apply_edits(current, carried(before, after, current, None, Travel(before, current, None)), [after])
    assert [element.text for element in changed.elements if element.text] == ["Files", "Card"]
