"""Which elements of two screens are the same thing, and how alike two screens are."""

from collections.abc import Callable, Hashable

from tapgraph.screen.element import Element
from tapgraph.screen.screen import Screen, per_screen

Pairs = dict[int, int]


@per_screen
def shown(screen: Screen) -> frozenset[str]:
    """A screen's texts, and the ids of its elements that have text or take input."""
    texts = {" ".join(element.text.split()) for element in screen.elements} - {""}
    return frozenset(
        texts | {f"#{e.resource_id}" for e in screen.elements if e.resource_id and (e.text or e.interactive)}
    )


def overlap(a: frozenset[str], b: frozenset[str]) -> float:
    """F1: 1 for equal sets, 0 for sets that share nothing."""
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def likeness(a: Screen, b: Screen) -> float:
    return overlap(shown(a), shown(b))


@per_screen
def contents(screen: Screen) -> dict[int, tuple[str, ...]]:
    """The texts at and under each element."""
    texts: dict[int, tuple[str, ...]] = {}
    for element in reversed(screen.elements):
        own = (element.text,) if element.text else ()
        texts[element.id] = (*own, *(text for child in screen.children(element) for text in texts[child.id]))
    return texts


def kind(element: Element) -> tuple[str, str, str]:
    return element.role, element.widget, element.resource_id


def align(a: Screen, b: Screen, anchor: tuple[Element, Element] | None = None, *, rows_by_place: bool = True) -> Pairs:
    """Pairs ids of `a` with ids of `b`, from the windows down. The `anchor` and what holds it are paired first.

    Without `rows_by_place`, rows of a list pair only if they share text: the others were added or removed.
    """
    forced: Pairs = {}
    if anchor:
        lines = [anchor[0], *a.ancestors(anchor[0])], [anchor[1], *b.ancestors(anchor[1])]
        forced = {x.id: y.id for x, y in zip(*lines, strict=False)}
    texts_a, texts_b = contents(a), contents(b)
    pairs: Pairs = {}
    pending = [(a.elements[0], b.elements[0])]
    while pending:
        x, y = pending.pop()
        pairs[x.id] = y.id
        left, right = list(a.children(x)), list(b.children(y))
        keys: list[Callable[[Element, dict[int, tuple[str, ...]]], Hashable]] = [
            lambda e, texts: (kind(e), texts[e.id], e.description),
            lambda e, texts: (kind(e), texts[e.id][:1]),
        ]
        if rows_by_place or x.role != "list":
            keys.append(lambda e, _: kind(e))
        for child in [child for child in left if child.id in forced]:
            if partner := next((other for other in right if other.id == forced[child.id]), None):
                pending.append((child, partner))
                left.remove(child)
                right.remove(partner)
        for key in keys:
            if left and right:
                waiting: dict[Hashable, list[Element]] = {}
                for other in reversed(right):
                    waiting.setdefault(key(other, texts_b), []).append(other)
                found = [(e, others.pop()) for e in left if (others := waiting.get(key(e, texts_a)))]
                pending += found
                done_left, done_right = {e.id for e, _ in found}, {e.id for _, e in found}
                left, right = [e for e in left if e.id not in done_left], [e for e in right if e.id not in done_right]
    return pairs
