"""A flow names a field by a label that is a separate element."""

import pytest
from notes_app import dump, node, record, screen, toolbar
from shop_app import page

from tapgraph import Click, Type
from tapgraph.query.labels import aim_at_label


def make_field(box, field_id):
    return node("EditText", box, id=field_id, clickable=True)


FORM = dump(
    "Profile",
    toolbar("Profile"),
    node("TextView", (40, 300, 500, 350), text="First name"),
    node("TextView", (560, 300, 1040, 350), text="Last name *"),
    make_field((40, 360, 500, 460), "a"),
    make_field((560, 360, 1040, 460), "b"),
    node("TextView", (40, 520, 300, 580), text="Email:", clickable=True),
    make_field((320, 500, 1040, 600), "c"),
    make_field((320, 640, 1040, 740), "d"),
    node("Button", (40, 800, 1040, 920), id="save", text="Save", clickable=True),
    node("TextView", (40, 1000, 1040, 1060), text="Footer"),
)


@pytest.mark.parametrize(
    ("label", "expected"),
    [("First name", Type("x", 270, 410)), ("last name", Type("x", 800, 410)), ("Email", Type("x", 680, 550))],
)
def test_a_label_above_or_beside_a_field_names_it(label, expected):
    assert aim_at_label(screen(FORM), label, Type("x", 0, 0), set()) == expected


def test_a_flow_types_into_a_field_by_its_separate_label(embedded, tmp_path):
    embedded.ingest(record(tmp_path / "run", (FORM, Click(540, 860)), (page("help"), None)))
    assert embedded.validate(['type "ann" into Email', "tap First name", "tap Save"]).exit_code == 0
    assert embedded.validate(['type "ann" into Footer', "tap Save"]).exit_code == 3
