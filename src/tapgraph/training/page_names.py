"""What an instruction calls each page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tapgraph.screen.naming import title_of
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen
from tapgraph.training.planning import Planner

SCREENS_ASKED = 24
_LONGEST_NAME = 6  # words


class PageNames:
    """A name is checked on many of its page's screens, so that is done only for the pages that are asked about."""

    def __init__(self, planner: Planner) -> None:
        self._planner, self._map = planner, planner.map
        self._names = cache(self._checked_names)
        self._ways_in = defaultdict(list)
        for move in self._map.moves:
            if move.source != move.target and move.kind == "forward":
                self._ways_in[move.target].append(move)
        self._claimants = defaultdict(set)  # by some words, the pages whose names could be made of them
        for page in (page.id for page in self._map.pages.values() if not page.exit):
            labels = [move.label for move in self._ways_in[page][:1]]
            for words in (next(self._titles(page), ""), *labels, self._makers_name(page)):
                self._claimants[words.casefold()].add(page)

    def phrase(self, page: str) -> str:
        """Its best name that no other page has, if any: an instruction that could mean two has no right answer."""
        for name, words in () if self._map.pages[page].exit else self._names(page).items():
            others = (theirs for other in self._claimants[words.casefold()] - {page} for theirs in self._names(other))
            if name.casefold() not in map(str.casefold, others):
                return name
        return ""

    def screens(self, page: str) -> Iterator[Screen]:
        for each in self._planner.first_seen(page)[:SCREENS_ASKED]:
            with self._planner.world.reading() as view:
                screen = view.screen(each)
            yield screen

    def _titles(self, page: str) -> Iterator[str]:
        return (title.text.strip() for screen in self.screens(page) if (title := title_of(screen)))

    def _makers_name(self, page: str) -> str:
        return re.sub(r" \d+$", "", self._map.name(page)).replace("-", " ")

    def _checked_names(self, page: str) -> dict[str, str]:
        """By its title, by the control that opens it, or as its maker calls it. Each has the words it is made of."""
        screens, titles, names = list(self.screens(page)), list(self._titles(page)), {}
        surface, ways_in = outline_of(screens[0]).surface, self._ways_in[page]
        if len(set(titles)) == 1 and 2 * len(titles) > len(screens) and _is_name(titles[0]):
            names[f'the "{titles[0]}" {surface}'] = titles[0]
        if surface != "drawer" and len({move.label for move in ways_in}) == 1 and len(set(titles)) < 2:
            label = ways_in[0].label
            if _is_name(label) and any(_says(each, label) for each in self.screens(ways_in[0].source)):
                is_its_name = surface != "page" or _says(screens[0], label)
                names[f'the "{label}" {surface}' if is_its_name else f'the page that "{label}" opens'] = label
        name = self._makers_name(page)
        if name.endswith(" mode"):
            names[name] = name
        elif surface in ("drawer", "menu") or name.endswith(" tab"):
            names[f"the {name}"] = name
        elif surface == "page" and name.replace(" ", "") + "activity" in screens[0].activity.casefold():
            names[f"the {name} page"] = name
        return names


def is_plain(words: str) -> bool:
    """Short enough to quote, and more than a number or a sign."""
    return 0 < len(words) < 50 and words.isprintable() and '"' not in words and any(c.isalpha() for c in words)


def _is_name(words: str) -> bool:
    """As against a line of content."""
    return is_plain(words) and len(re.findall(r"\w+", words)) <= _LONGEST_NAME


def _says(screen: Screen, words: str) -> bool:
    return any(words in (e.text, e.description) for e in screen.elements)
