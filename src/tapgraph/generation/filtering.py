"""Typing in a search field: the rows that mention the text stay, from among those that the page is known to have."""

import re
from collections.abc import Sequence

from tapgraph.screen.alignment import contents, kind
from tapgraph.screen.edits import Add, Edit, Remove
from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen

_SEARCH = re.compile(r"search|query|filter|搜索", re.IGNORECASE)
_MOST_ROWS = 40


def is_search_field(field: Element) -> bool:
    return bool(_SEARCH.search(f"{field.short_id} {field.description} {field.widget}"))


def filtered(screen: Screen, query: str, others: Sequence[Screen], first_donor: int) -> list[Edit]:
    """Edits that leave in the screen's main list only the known rows that mention `query`. `others` are donors."""
    listing = max((e for e in screen.elements if e.role == "list"), key=lambda e: e.box.area, default=None)
    if listing is None:
        return []
    wanted, own = query.strip().casefold(), screen.children(listing)

    def matches(texts: tuple[str, ...]) -> bool:
        return any(wanted in text.casefold() for text in texts)

    edits: list[Edit] = [Remove(id=row.id) for row in reversed(own) if not matches(contents(screen)[row.id])]
    present = {contents(screen)[row.id][:1] for row in own}
    for donor, other in enumerate(others, first_donor):
        rows = [row for e in other.elements if kind(e) == kind(listing) for row in other.children(e)]
        tallest = max((row.box.height for row in rows), default=0)
        for row in rows:
            texts = contents(other)[row.id]
            if (
                matches(texts)
                and texts[:1] not in present
                and 2 * row.box.height > tallest
                and len(present) < _MOST_ROWS
            ):
                present.add(texts[:1])
                edits.append(Add(like=row.id, donor=donor, parent=listing.id))
    return edits
