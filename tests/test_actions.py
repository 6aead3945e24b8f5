import dataclasses
import json
from contextlib import suppress

import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st

from tapgraph.actions import ACTIONS, Click, Key, LongPress, Open, Swipe, Type, parse_action
from tapgraph.errors import InputError

_FIELDS = {
    "text": st.text(),
    "app": st.text(),
    "key": st.text(min_size=1, max_size=30).filter(str.strip),
    "status": st.sampled_from(["success", "failure"]),
}
actions = st.one_of(
    st.builds(
        kind, **{field.name: _FIELDS.get(field.name, st.integers(-9999, 9999)) for field in dataclasses.fields(kind)}
    )
    for kind in ACTIONS.values()
)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        *((text, Click(540, 1200)) for text in ("tap 540,1200", "Click(540, 1200)", " CLICK: 540.2  1200\r\n")),
        *((text, Click(540, 1200)) for text in ("click(y=1200, x=540)", "tap at [540, 1200]", "tap（540，1200）")),
        ("long press 1 2", LongPress(1, 2)),
        ("swipe from (1,2) to (3,4)", Swipe(1, 2, 3, 4)),
        ("type two  words, 12", Type("two  words, 12")),
        ("type :)", Type(":)")),
        ("type “milk” 1 2", Type("milk", 1, 2)),
        ('type x=1 y=2 text="a b"', Type("a b", 1, 2)),
        *((text, Key("back")) for text in ("Back", "key KEYCODE_BACK", "press_back()", "press back")),
        ("launch Play Store", Open("Play Store")),
    ],
)
def test_actions_as_people_type_them(text, action):
    assert parse_action(text) == action


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("clik 1 2", "did you mean 'click'"),
        ("click 540", "write it as 'click X Y'"),
        ("click 1,080 1,200", "too many values"),
        ("click 1 2 x=3", "too many values"),
        ("click nan 2", "x must be a number"),
        ("click 1e30 2", "x is too large"),
        ({"type": "click", "x": True, "y": 2}, "x must be a number"),
        ({"type": "click", "x": 1, "y": 2, "z": 3}, "write it as 'click X Y'"),
        ("", "starts with its name"),
        ([1, 2], "an action is text"),
    ],
)
def test_a_bad_action_names_the_cause_and_the_fix(value, words):
    with pytest.raises(InputError, match=words):
        parse_action(value)


@settings(max_examples=300)
@given(actions)
def test_every_action_reads_back_from_its_text_and_its_json(action):
    assert parse_action(str(action)) == parse_action(json.dumps(action.to_dict())) == action


@settings(max_examples=300)
@given(actions, st.randoms(use_true_random=True))
def test_damaged_text_is_an_action_or_an_input_error(action, random):
    text = random.choice((str(action), json.dumps(action.to_dict())))
    with suppress(InputError):
        read = parse_action(damaged(text.encode(), random).decode(errors="surrogateescape"))
        assert parse_action(str(read).encode().decode()) == read


@pytest.mark.parametrize("text", ["type secret 540 560", "type 540,560 secret"])
def test_unquoted_text_beside_two_numbers_is_ambiguous(text):
    with pytest.raises(InputError, match="quote the text") as raised:
        parse_action(text)
    assert "secret" not in str(raised.value)
