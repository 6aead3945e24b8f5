"""Untrusted CSS, without anything that loads."""

from collections.abc import Iterable
from typing import Any

import tinycss2

from tapgraph.errors import InputError

_LOADING = ("url", "src", "image", "image-set", "-webkit-image-set", "expression")
_NESTING_RULES = ("media", "supports", "layer")
_DEEPEST = 30
FORM = "x-form"  # stands for <form>, whose fields can shadow the members that a script reads


def safe_sheet(css: str, canvas: tuple[int, int], screen_size: tuple[int, int]) -> str:
    """It has no `<`, so it cannot end the element that holds it."""
    rules = tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True)
    kept = []
    for rule in rules:
        is_nesting = rule.type == "at-rule" and rule.lower_at_keyword in _NESTING_RULES and rule.content
        if is_nesting or rule.type == "qualified-rule":
            keyword = f"@{rule.lower_at_keyword}" if is_nesting else ""
            selector, body = _cleaned(rule.prelude, canvas), _cleaned(rule.content, canvas)
            if keyword == "@media":
                _scale_breakpoints(selector, screen_size[0] / canvas[0])
            _rename_forms(selector, is_selector=not is_nesting)
            _rename_forms(body, is_selector=False)
            kept.append(f"{keyword}{tinycss2.serialize(selector)}{{{tinycss2.serialize(body)}}}")
    return "\n".join(kept).replace("<", "\\3c ")


def safe_value(css: str, canvas: tuple[int, int]) -> str:
    """For an attribute: a style, or a drawing's fill."""
    return str(tinycss2.serialize(_cleaned(tinycss2.parse_component_value_list(css, skip_comments=True), canvas)))


def _scale_breakpoints(tokens: list[Any], scale: float) -> None:
    """The browser evaluates a media query against the screen's size, but the page was written for the canvas's."""
    for index, token in enumerate(tokens):
        if token.type == "() block":
            _scale_breakpoints(token.content, scale)
        elif token.type == "dimension" and token.lower_unit in ("px", "em", "rem"):
            tokens[index] = tinycss2.parse_one_component_value(f"{token.value * scale:g}{token.lower_unit}")


def _rename_forms(tokens: list[Any], *, is_selector: bool) -> None:
    """In a block, what comes before another block is a selector, back to the last declaration."""
    for at, token in reversed(list(enumerate(tokens))):
        if token.type == "{} block":
            _rename_forms(token.content, is_selector=False)
            is_selector = True
        elif token == ";":
            is_selector = False
        elif token.type == "function":
            _rename_forms(token.arguments, is_selector=is_selector)
        elif is_selector and token.type == "ident" and token.lower_value == "form" and tokens[at - 1 : at] != ["."]:
            token.value = FORM


def _cleaned(tokens: Iterable[Any], canvas: tuple[int, int], depth: int = 0) -> list[Any]:
    if depth > _DEEPEST:
        raise InputError(f"the page's CSS is nested deeper than the limit of {_DEEPEST}")
    kept = []
    for token in tokens:
        if _loads(token):
            token = tinycss2.parse_one_component_value("none")
        elif token.type == "function":
            token.arguments = _cleaned(token.arguments, canvas, depth + 1)
        elif token.type.endswith("block"):
            token.content = _cleaned(token.content, canvas, depth + 1)
        elif token.type == "dimension" and token.lower_unit.lstrip("dsl") in ("vw", "vh"):
            # The page is scaled to the screen, so its viewport is the canvas and not the browser's.
            side = canvas[token.lower_unit.endswith("h")]
            token = tinycss2.parse_one_component_value(f"{token.value * side / 100:g}px")
        kept.append(token)
    return kept


def _loads(token: Any) -> bool:
    if token.type == "url":
        return not token.value.startswith("#")
    if token.type == "at-keyword":
        return token.lower_value not in _NESTING_RULES
    return bool(token.type == "error" or (token.type == "function" and token.lower_name in _LOADING))
