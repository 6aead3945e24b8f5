"""Names for pages, as a person would say them."""

import re
from collections.abc import Iterable, Sequence

from tapgraph.screen.element import Element
from tapgraph.screen.fingerprint import is_generic
from tapgraph.screen.hierarchy.secret_words import is_password_field
from tapgraph.screen.outline import Outline, is_dialog_button, outline_of
from tapgraph.screen.screen import Screen
from tapgraph.screen.words import FILLERS, plain_words, word_set

_MAX_WORDS = 3
_MAX_LENGTH = 32
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PICKER = re.compile(r"(date|time|number|colou?r)_?picker", re.IGNORECASE)
# An activity with such a name hosts many pages.
_HOSTS = word_set("main home app starter start root host nav navigation base container fragment flutter")


def title_of(screen: Screen) -> Element | None:
    """The text that heads the page or dialog."""
    return outline_of(screen).title


def page_name(screen: Screen) -> str:
    """A short lower-case name, such as "settings" or "delete-list dialog". Two pages may get the same one."""
    outline = outline_of(screen)
    if outline.surface == "drawer":
        return "navigation drawer"
    if outline.surface == "page":
        return _name_of_page(screen, outline)
    if outline.surface == "menu" and _hangs_from_the_top_bar(screen):
        return f"{_joined(' ', _activity_words(screen)[:2])} overflow menu".strip()
    return f"{_joined('-', _subject(outline))} {outline.surface}".strip()


def _name_of_page(screen: Screen, outline: Outline) -> str:
    # A tab shows its sign-in form in place of its own page.
    is_sign_in = outline.title and any(map(is_password_field, outline.elements))
    if outline.tab and not is_sign_in and (label := plain_words(outline.tab.label)):
        return f"{_joined(' ', label)} tab"
    if outline.mode == "selection":
        return "selection mode"
    if "Launcher" in screen.activity and "launcher" in screen.app and not outline.title:
        return "home screen"
    title = plain_words(outline.title.text) if outline.title else ()
    activity = _activity_words(screen)
    if outline.mode == "search" and any(e.editable and (e.focused or title) and _searches(e) for e in outline.frame):
        return _joined(" ", [*(word for word in activity[:2] if word != "search"), "search"])
    # A title that shares nothing with the activity's name is likely content, as a contact's name is.
    stems = {word[:4] for word in activity}
    if title and (not activity or is_generic(screen) or any(word[:4] in stems for word in title)):
        return _joined(" ", _telling(title) if len(title) > _MAX_WORDS else title) or "page"
    if screen.activity:
        return _joined(" ", activity) or "main page"
    return _joined(" ", next(iter(_said(outline.elements)), [])) or "page"


def _searches(field: Element) -> bool:
    return "search" in f"{field.short_id} {field.description} {field.widget}".lower()


def _hangs_from_the_top_bar(screen: Screen) -> bool:
    left, top, right, _ = screen.window
    margins = sorted((left, screen.width - right))
    return top < 0.1 * screen.height and margins[0] < 0.1 * screen.width and margins[1] > 0.15 * screen.width


def _subject(outline: Outline) -> list[str]:
    """What a dialog or menu is about: its title, else its kind of picker, its message or its first choices."""
    title = _said([outline.title] if outline.title else [])
    if title and outline.title and "title" in outline.title.short_id.lower():
        return title[0]
    for element in outline.elements:
        if picker := _PICKER.search(f"{element.widget} {element.short_id}"):
            return [picker[1].lower(), "picker"]
    if title:
        return title[0]
    choices = _said(e for e in outline.elements if not is_dialog_button(e))
    if len(choices) > 1:
        return list(dict.fromkeys(words[0] for words in choices))
    if any(element.editable for element in outline.elements):
        return ["text", "entry"]
    return choices[0] if choices else ["choice"] if any(e.checkable for e in outline.elements) else []


def _said(elements: Iterable[Element]) -> list[list[str]]:
    texts = (_telling(plain_words(e.text)) for e in elements if e.text and not e.editable)
    return [words for words in texts if len("".join(words)) > 1]


def _telling(words: Iterable[str]) -> list[str]:
    return [word for word in words if word not in FILLERS]


def _activity_words(screen: Screen) -> list[str]:
    """Empty if the activity's name says nothing about the page."""
    words = [w for w in plain_words(_CAMEL_HUMP.sub(" ", screen.activity.rpartition("$")[2])) if w != "activity"]
    return [] if _HOSTS.issuperset(words) or "".join(words) in screen.app.split(".") else words


def _joined(separator: str, words: Sequence[str]) -> str:
    return separator.join(words[:_MAX_WORDS])[:_MAX_LENGTH].rstrip(separator)
