"""Reads the attributes of a device's dump that a `Screen` does not keep."""

import re
from typing import NamedTuple

from lxml import etree

from tapgraph.screen.element import Box, Element
from tapgraph.screen.hierarchy.tree import role_of


class FieldState(NamedTuple):
    has_text: bool  # as opposed to being empty or showing its hint
    autocomplete: str = ""  # the HTML attribute, for a secret field


class DumpDetails:
    def __init__(self, hierarchy: bytes) -> None:
        root = etree.fromstring(hierarchy, etree.XMLParser(resolve_entities=False))
        self.keyboard_box = _parse_bounds(root.get("keyboard-bounds", ""))  # its area is 0 if no keyboard is shown
        nodes = (node for node in root.iter("node") if role_of(node.get("class", "")) == "input")
        self._fields = [(_parse_bounds(node.get("bounds", "")), _read_field_state(node)) for node in nodes]

    def get_field_state(self, field: Element) -> FieldState:
        """Of the dump's fields at the centre of `field`, one with text takes precedence."""
        states = (state for box, state in self._fields if box.holds(*field.box.centre))
        return max(states, default=FieldState(bool(field.text)))


def _parse_bounds(bounds: str) -> Box:
    sides = [int(side) for side in re.findall(r"-?\d+", bounds)]
    return Box(*sides) if len(sides) == 4 else Box(0, 0, 0, 0)


def _read_field_state(node: etree._Element) -> FieldState:
    text, showing_hint = node.get("text", ""), node.get("showing-hint")
    # Android reports the hint of an empty field as its text.
    has_text = showing_hint == "false" if showing_hint else bool(text.strip()) and text != node.get("hint")
    return FieldState(has_text, node.get("autocomplete", ""))
