"""A screen in words: AppDeltaWorld's state text, and its coarse category."""

import re
from collections import Counter

import msgspec

from tapgraph.screen.element import Element, Role
from tapgraph.screen.outline import Outline, outline_of
from tapgraph.screen.screen import Screen
from tapgraph.screen.words import first_distinct

_MAX_TEXTS = 30
_MAX_TEXT = 80
_MAX_SLOTS = 16
_REGIONS = ("top", "middle", "bottom")
_BOTTOM_BAR = 0.85  # of the window's height
_CATEGORY_WORDS = {
    "permission": r"permission",
    "account": r"log.?in|sign.?(in|up)|account|profile|登录",
    "settings": r"setting|preference|设置",
    "search": r"search|搜索",
    "help": r"about|faq|help|feedback|welcome",
    "commerce": r"cart|basket|checkout|payment|orders?\b",
    "messaging": r"chat|conversation|thread|inbox",
}
_CATEGORY = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _CATEGORY_WORDS.items()), re.IGNORECASE)
_CATEGORY_BY_TYPE = {
    "dialog": "prompt", "menu": "navigation", "drawer": "navigation", "search": "search", "form": "editing",
    "choices": "settings", "list": "browsing", "web": "browsing",
}  # fmt: skip


class StateText(msgspec.Struct, frozen=True, gc=False):
    template: str  # what the page is made of, as in "list with title, tabs, rows"
    description: str  # the title, the tab, and what else the screen says
    layout: str  # the fixed parts in each region
    slots: str  # the places that content fills
    page_type: str
    category: str


def state_text(screen: Screen) -> StateText:
    outline = outline_of(screen)
    elements = outline.elements
    roles = Counter(element.role for element in elements)
    page_type = _page_type(outline, roles)
    return StateText(
        _template(outline, roles, page_type),
        _description(outline, elements),
        _layout(screen, outline),
        _slots(elements),
        page_type,
        _category(screen, outline, page_type),
    )


def _page_type(outline: Outline, roles: Counter[Role]) -> str:
    if outline.surface != "page":
        return outline.surface
    if roles["web"]:
        return "web"
    if outline.mode == "search" and not outline.tab:
        return "search"
    if roles["switch"] + roles["checkbox"] + roles["radio"] > 1 and not roles["input"]:
        return "choices"
    if roles["input"] > 1 or (roles["input"] and not roles["list"]):
        return "form"
    return "list" if roles["list"] else "detail"


def _template(outline: Outline, roles: Counter[Role], page_type: str) -> str:
    parts = {
        "title": outline.title,
        "tabs": outline.tab,
        "rows": outline.rows,
        "fields": roles["input"],
        "toggles": roles["switch"] + roles["checkbox"] + roles["radio"],
        "pictures": roles["image"],
        "buttons": roles["button"],
    }
    present = ", ".join(name for name, found in parts.items() if found)
    return f"{page_type} with {present}" if present else page_type


def _description(outline: Outline, elements: list[Element]) -> str:
    first = [outline.title.text if outline.title else "", outline.tab.label if outline.tab else ""]
    texts = [e.text for e in elements if e.text and not e.password]
    icons = [e.description for e in elements if e.description and not e.text]
    return "; ".join(
        " ".join(text[:_MAX_TEXT].split()) for text in first_distinct((*first, *texts, *icons), _MAX_TEXTS)
    )


def _layout(screen: Screen, outline: Outline) -> str:
    _, top, _, bottom = screen.window
    bottom_bar = top + _BOTTOM_BAR * (bottom - top)
    regions: tuple[dict[str, None], ...] = ({}, {}, {})
    for element in outline.frame + outline.scrolled:
        if element.role != "group":
            middle = (element.box.top + element.box.bottom) / 2
            regions[0 if middle < outline.top_bar_bottom else 1 if middle < bottom_bar else 2][element.role] = None
    return "; ".join(f"{name}: {', '.join(roles)}" for name, roles in zip(_REGIONS, regions, strict=True) if roles)


def _slots(elements: list[Element]) -> str:
    kinds = first_distinct(
        ((e.role, e.resource_id) for e in elements if e.role in ("text", "image", "input")), _MAX_SLOTS
    )
    return ", ".join(f"{name.rpartition('/')[2]} ({role})" if name else role for role, name in kinds)


def _category(screen: Screen, outline: Outline, page_type: str) -> str:
    title, tab = outline.title.text[:_MAX_TEXT] if outline.title else "", outline.tab.label if outline.tab else ""
    found = _CATEGORY.search(f"{tab} {title} {screen.activity}") if page_type not in ("menu", "drawer") else None
    return (found and found.lastgroup) or _CATEGORY_BY_TYPE.get(page_type, "content")
