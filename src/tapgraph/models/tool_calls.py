"""Parses the body of a `<tool_call>` block: Qwen3-VL's JSON object, or Qwen3.5's `<function=...>` tags."""

import json
import re
from typing import Any

_FUNCTION_TAG = re.compile(r"\s*<function=([^<>]{1,100})>")
_PARAMETER_TAG = re.compile(r"\s*<parameter=([^<>]{1,100})>")
_STRING_PARAMETER = "text"  # a value such as 1234 or null is the text to type


def parse_tool_call(body: str) -> dict[str, Any]:
    """Return the call's `name` and `arguments`, ignoring any text after it. Raise `ValueError` if it is malformed.

    >>> parse_tool_call("<function=mobile_use><parameter=coordinate>[1, 2]</parameter></function>")
    {'name': 'mobile_use', 'arguments': {'coordinate': [1, 2]}}
    """
    try:
        if function_tag := _FUNCTION_TAG.match(body):
            return {"name": function_tag[1].strip(), "arguments": _parse_parameters(body, function_tag.end())}
        call = json.JSONDecoder().raw_decode(body.lstrip())[0]
    except RecursionError:
        raise ValueError("the tool call is nested too deeply") from None
    if not isinstance(call, dict):
        raise ValueError("the tool call is not a JSON object")
    return call


def _parse_parameters(body: str, offset: int) -> dict[str, Any]:
    arguments = {}
    while tag := _PARAMETER_TAG.match(body, offset):
        end_offset = body.index("</parameter>", tag.end())
        name, offset = tag[1].strip(), end_offset + len("</parameter>")
        # The chat template puts one newline on each side of the value.
        value = body[tag.end() : end_offset].removeprefix("\n").removesuffix("\n")
        arguments[name] = value if name == _STRING_PARAMETER else _decode_value(value)
    return arguments


def _decode_value(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value.strip()
