import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recording_files import format_tagged_call

from tapgraph.actions import Click, Type
from tapgraph.errors import ReplyError
from tapgraph.models.tool_calls import parse_tool_call
from tapgraph.training.tools import parse_reply

SIZE = (1080, 2400)
FRAGMENTS = ["<function=f>", "<parameter=text>", "<parameter=a>", "</parameter>", "</function>", "[", "{", '"', "\n"]


@given(st.text(max_size=30) | st.sampled_from(["1234", "null", '"quoted"', " a\n", "[1]"]), st.lists(st.integers()))
def test_both_formats_parse_to_the_same_call(text, coordinate):
    expected = {"name": "mobile_use", "arguments": {"action": "type", "text": text, "coordinate": coordinate}}
    assert parse_tool_call(format_tagged_call(**expected["arguments"]).removeprefix("<tool_call>")) == expected
    assert parse_tool_call(f"\n{json.dumps(expected)}\n</tool_call>") == expected


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12))
def test_any_body_returns_a_dict_or_raises_value_error(fragments):
    with suppress(ValueError):
        assert isinstance(parse_tool_call("".join(fragments)), dict)


def test_a_policy_reply_may_use_function_tags():
    click, typing = format_tagged_call(action="click", coordinate=[500, 250]), format_tagged_call(action="type", text=7)
    assert parse_reply(f"<think>Hm.</think>\nAction: Tap it.\n{click}", SIZE, "mobile") == (Click(540, 600), "Tap it.")
    assert parse_reply(f"{click}\n{typing}", SIZE, "mobile").action == Type("7", 540, 600)
    with pytest.raises(ReplyError, match="not a JSON object"):
        parse_reply(typing.rpartition("</parameter>")[0], SIZE, "mobile")
