"""The features that say which page a screen shows, with as much of its content left out as can be."""

import re
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from tapgraph.screen.element import Element
from tapgraph.screen.outline import Mode, Outline, Surface, is_dialog_button, outline_of
from tapgraph.screen.screen import Screen
from tapgraph.screen.words import STOCK, first_distinct, key_words, phrase, plain_words

_MAX_TOKENS = 96
_MAX_WORDS = 24
_OWN_PARTS = 5  # a dialog with this many named parts is no stock dialog
_COLUMNS = 12
_ANSWERS = ("ok", "cancel", "yes", "no")
_SENTENCE = 5  # words
_DIGITS = re.compile(r"\d+")
_LABELLED = ("text", "button", "input", "checkbox", "radio", "select", "tab")


class Fingerprint(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """Screens with equal fingerprints show the same page. Each tuple is a sorted set of tokens."""

    surface: Surface = "page"
    activity: str = ""
    tab: str = ""
    mode: Mode = ""
    layout: tuple[str, ...] = ()  # the parts of the fixed frame
    dom: tuple[str, ...] = ()  # the kinds of part in the content
    slots: tuple[str, ...] = ()  # the frame's controls, and the fields
    heading: tuple[str, ...] = ()  # the words of the title, and of a dialog's message
    labels: tuple[str, ...] = ()  # the other texts, where they are needed
    wording: tuple[str, ...] = ()  # what the frame's controls say, which shows the language
    generic: bool = False
    choices: int = 0  # how many a dialog or menu offers; 0 if they scroll
    from_pixels: bool = False


def fingerprint(screen: Screen) -> Fingerprint:
    outline = outline_of(screen)
    if screen.from_pixels:
        return _of_pixels(screen, outline)
    generic = is_generic(screen)
    heading, labels = _texts(outline, generic)
    controls = [e for e in outline.frame if e.tappable]
    content = outline.scrolled + outline.rows
    # Where everything scrolls, the frame is a bare shell that all pages share.
    frame = outline.frame if controls or any(e.text for e in outline.frame) else outline.frame + outline.scrolled
    by_id, bar = screen.by_id, outline.top_bar_bottom

    def parts(elements: Iterable[Element]) -> Iterable[str]:
        for e in elements:
            if e.resource_id:
                yield _part(e.role, e.resource_id)
            elif e.role != "group" or e.tappable:
                place = "top" if e.box.top + e.box.bottom < 2 * bar else ""
                yield _unnamed_part(e.role, by_id.get(e.parent, e).resource_id, place)

    return Fingerprint(
        outline.surface,
        screen.activity,
        outline.tab.key if outline.tab else "",
        outline.mode,
        layout=_set(parts(frame if bar else outline.frame)),
        dom=_set(_part(e.role, e.resource_id) for e in content if e.resource_id or e.role != "group"),
        slots=_set(parts(controls + [e for e in outline.scrolled if e.editable])),
        heading=_set((word for e in heading for word in key_words(e.text)), _MAX_WORDS),
        labels=_set((phrase(e.text) for e in labels), _MAX_WORDS),
        wording=_wording(outline, controls),
        generic=generic,
        choices=0 if bar or not generic or any(e.scrollable for e in outline.frame) else len(labels),
    )


def _of_pixels(screen: Screen, outline: Outline) -> Fingerprint:
    """With no ids, a part is known by its column, which scrolling leaves the same."""
    window = screen.window
    parts = [e for e in outline.elements if e.role not in ("group", "list") and not screen.children(e)]

    def placed(elements: Iterable[Element]) -> tuple[str, ...]:
        return _set(f"{e.role}@{_COLUMNS * (e.box.left - window.left) // window.width}" for e in elements)

    texts = [e for e in outline.elements if e.text and e is not outline.title]
    return Fingerprint(
        "dialog" if outline.surface == "menu" else outline.surface,
        layout=placed(e for e in parts if e.box.bottom < outline.top_bar_bottom),
        dom=placed(e for e in parts if e.box.bottom >= outline.top_bar_bottom),
        slots=_set(e.role for e in outline.elements if e.editable or e.checkable),
        heading=_set(key_words(outline.title.text) if outline.title else (), _MAX_WORDS),
        labels=_set(word for e in texts for word in key_words(e.text) if len(word) > 1 and word not in _ANSWERS),
        generic=True,
        from_pixels=True,
    )


def _set(tokens: Iterable[str], limit: int = _MAX_TOKENS) -> tuple[str, ...]:
    return tuple(sorted(first_distinct(tokens, limit)))


@lru_cache(maxsize=8192)
def _part(role: str, resource_id: str) -> str:
    return f"{role}#{_DIGITS.sub('', resource_id.rpartition('/')[2])}" if resource_id else role


@lru_cache(maxsize=8192)
def _unnamed_part(role: str, parent_id: str, place: str) -> str:
    return f"{_part('', parent_id)}>{role} {place}".strip()


def _has_own_id(element: Element) -> bool:
    return bool(element.resource_id) and not element.resource_id.startswith("android:")


def is_generic(screen: Screen) -> bool:
    """Is it built of stock or unnamed parts, so that only its words tell it from its like?"""
    outline = outline_of(screen)
    if screen.from_pixels or outline.surface == "drawer":
        return screen.from_pixels
    everything = outline.elements
    if outline.surface != "page":
        named = {e.resource_id for e in everything if e.role != "group" and not is_dialog_button(e)}
        return outline.surface == "menu" or len(named - {""}) < _OWN_PARTS
    body = [e for e in everything if e.role in _LABELLED and e.box.top >= outline.top_bar_bottom]
    if not body:
        return not any(_has_own_id(e) for e in everything if e.role != "group")
    return 3 * sum(map(_has_own_id, body)) < len(body)


def _texts(outline: Outline, generic: bool) -> tuple[list[Element], list[Element]]:
    """The elements of the heading, and the labels."""
    title = [outline.title] if outline.title else []
    if not generic:
        return title, []
    fixed = [e for e in outline.frame + outline.scrolled if e.text and e is not outline.title]
    rows = [e for e in outline.rows if e.text and not e.editable]
    if outline.surface == "page":
        return title, [e for e in fixed if not e.editable] + rows
    message = [e for e in fixed if e.role == "text" and len(key_words(e.text)) and _is_sentence(e.text)]
    choices = [e for e in fixed if not (e.editable or is_dialog_button(e) or e in message or phrase(e.text) in STOCK)]
    return title + message, choices + rows


def _is_sentence(text: str) -> bool:
    return len(plain_words(text)) >= _SENTENCE or text.rstrip().endswith(("?", ".", "!", "？", "。", "！"))


def _wording(outline: Outline, controls: list[Element]) -> tuple[str, ...]:
    if outline.surface == "page":
        said = [e.description for e in controls]
    else:
        said = [e.text for e in outline.frame + outline.scrolled if is_dialog_button(e)]
    return _set((word for text in said for word in plain_words(text) if word != "ok"), _MAX_WORDS)
