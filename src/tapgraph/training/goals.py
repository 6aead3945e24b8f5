"""The tasks that a graph can set from one start, each with a plain instruction and a shortest solution."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from tapgraph.actions import Click, Scroll, Stop, Swipe, Wait
from tapgraph.ingest.recorders.field_text import choose_sample_text, is_search
from tapgraph.query.moves import Move
from tapgraph.screen.controls import Control, controls_of, is_single_choice, toggle_of, wording
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen
from tapgraph.training.describing import field_name
from tapgraph.training.page_names import SCREENS_ASKED, PageNames, is_plain
from tapgraph.training.planning import Planner
from tapgraph.training.task import Goal, Kind, Task, entry
from tapgraph.training.ways import Way

_OPENINGS = ("Open {}", "Go to {}", "Show me {}", "Take me to {}")
_NOTES = ("hello", "weekend plans", "call back at noon", "draft two", "green door")
# By what the recorder would type in the field. Addresses and numbers are the ones set aside for examples.
_OTHER_TEXTS = {
    "test@example.com": ("info@example.org", "guest42@example.net", "first.last@example.com"),
    "2025550100": ("2025550147", "3125550182"),
    "12345": ("54321", "90001", "20500"),
    "1 Sample Street": ("48 Example Road", "7 Test Lane"),
    "Test User": ("Sample Person", "Guest Buyer"),
    "test_user": ("guest42", "sample_user"),
    "2": ("1", "5", "12"),
}
_FORMS_A_SCREEN = 20
_MOST_ENTRIES = 4
_TRIES_FOR_A_TRAP = 3


class Goals:
    def __init__(self, planner: Planner, chance: random.Random) -> None:
        self._planner, self._map, self._chance = planner, planner.map, chance
        self._names = PageNames(planner)
        self._of_control = defaultdict(list)
        for move in self._map.moves:
            self._of_control[move.control_id].append(move)

    def from_start(self, root: str, setup: Way, ways: list[Way]) -> dict[Hashable, Task]:
        """`setup` leads from the stored screen `root` to where the tasks begin, and `ways` lead on from there.

        Two tasks have one key if they have one goal, and their solutions show the same screens.
        """
        best: dict[str, tuple[Way, Task]] = {}
        for way, kind, goal, sentence, evidence in self._drafts(ways):
            is_shortest = bool(goal.entries or evidence) or not any(
                len(other.actions) < len(way.actions) and goal.is_met(other.state.page, other.state.screen)
                for other in ways
            )
            key = goal.model_dump_json() + evidence
            if is_shortest and (key not in best or len(way.actions) < len(best[key][0].actions)):
                # What a form on the way was given cannot be guessed, so the instruction says it.
                told = [f'"{text}" in {field}' for field, text in way.typed if f'"{text}"' not in sentence]
                instruction = (
                    sentence[0].upper() + sentence[1:] + "." + f" On the way, type {_listed(told)}." * bool(told)
                )
                best[key] = (
                    way,
                    Task(
                        id=hashlib.sha256(repr((root, setup.actions, key)).encode()).hexdigest()[:12],
                        instruction=instruction,
                        app=self._map.app,
                        start=root,
                        setup=setup.actions,
                        kind=kind,
                        goal=goal,
                        impossible=bool(evidence),
                        evidence=evidence,
                        solution=(*way.actions, Stop("failure" if evidence else "success")),
                    ),
                )
        return {(key, *(s.content for s in (*way.passed, way.state))): task for key, (way, task) in best.items()}

    def _drafts(self, ways: list[Way]) -> Iterator[tuple[Way, Kind, Goal, str, str]]:
        first: dict[str | None, Way] = {}
        in_view: dict[str | None, set[str]] = {}
        for way in ways:
            page, screen = way.state.page, way.state.screen
            if page not in self._map.pages or way.is_detour:
                continue
            for about in ([way] if way.item else []) + list(self._planner.rows(way)):
                if about.state.page in self._map.pages and is_plain(about.item):
                    yield about, _kind(about), self._goal(about, about.item), self._open(f'"{about.item}"'), ""
            if not (phrase := self._names.phrase(page)):
                continue
            if first.setdefault(page, way) is way:
                yield way, _kind(way), self._goal(way), self._open(phrase), ""
                yield from self._traps(way, phrase)
            if way.actions and isinstance(way.actions[-1], Swipe | Scroll):
                for words in _row_names(way):
                    if words not in in_view.get(page, ()):
                        yield way, "scroll", self._goal(way, words), f'scroll to "{words}" on {phrase}', ""
            if first[page] is way or (way.actions and isinstance(way.actions[-1], Swipe | Scroll)):
                yield from self._forms(way, phrase)
            in_view.setdefault(page, set()).update(text for e in screen.elements for text in (e.text, e.description))

    def _forms(self, way: Way, phrase: str) -> Iterator[tuple[Way, Kind, Goal, str, str]]:
        choices = list(self._entries(way))
        for _ in range(min(_FORMS_A_SCREEN, 2 * sum(map(len, choices)))):
            size = self._chance.randint(1, min(len(choices), _MOST_ENTRIES))
            picked = [self._chance.choice(choices[n]) for n in sorted(self._chance.sample(range(len(choices)), size))]
            goal = self._goal(way).model_copy(update={"entries": {key: value for key, value, _ in picked}})
            done = self._planner.entered(way, goal.entries)
            if done and goal.is_met(done.state.page, done.state.screen):
                kind: Kind = "type" if any(isinstance(value, str) for value in goal.entries.values()) else "toggle"
                yield done, kind, goal, f"on {phrase}, {_listed([clause for *_, clause in picked])}", ""

    def _entries(self, way: Way) -> Iterator[list[tuple[str, bool | str, str]]]:
        """For each field and toggle that has a name: the values that it could be asked to hold."""
        screen, taken = way.state.screen, set[int]()
        fields = Counter(field_name(screen, control) for control in way.state.controls.all if control.element.editable)
        for control in way.state.controls.all:
            element = control.element
            name = field_name(screen, control) if element.editable else wording(screen, element)
            if not (is_plain(name.strip('"')) and element.enabled) or element.password:
                continue
            if element.editable:
                texts = [text for text in self._texts(screen, control) if text != element.text and fields[name] == 1]
                if texts:
                    yield [(control.key, text, f'type "{text}" in {name}') for text in texts]
            elif not element.scrollable and (toggle := toggle_of(screen, element)) and toggle.id not in taken:
                taken.add(toggle.id)
                is_on = bool(entry(screen, control.key))
                if not is_single_choice(screen, toggle):
                    yield [(control.key, not is_on, f'turn {"off" if is_on else "on"} "{name}"')]
                elif not is_on:
                    yield [(control.key, True, f'choose "{name}"')]

    def _texts(self, screen: Screen, field: Control) -> list[str]:
        if is_search(field.element):
            words = (word.lower() for row in outline_of(screen).rows for word in row.text.split() if word.isalpha())
            return [word for word in dict.fromkeys(words) if len(word) > 3][:8] or list(_NOTES)
        usual = choose_sample_text(screen, field.element)
        return list(_NOTES) if usual == "test" else [usual, *_OTHER_TEXTS.get(usual, ())]

    def _traps(self, way: Way, phrase: str) -> Iterator[tuple[Way, Kind, Goal, str, str]]:
        page, screen = way.state.page or "", way.state.screen
        # A field or a toggle may be just what the control waits for.
        if any(e.editable or e.checkable for e in screen.elements):
            return
        for control in way.state.controls.all:
            name, element = wording(screen, control.element), control.element
            if not (is_plain(name) and element.clickable) or element.selected:
                continue
            sentence = f'on {phrase}, use "{name}"'
            moves = self._of_control.get((Click.type, control.key, control.label), [])
            if not element.enabled and not moves and self._is_always_disabled(page, control):
                yield way, "trap", self._goal(way), sentence, f'"{name}" is disabled on every screen of this page'
            elif element.role == "button" and (tries := _idle_tries(moves)) >= _TRIES_FOR_A_TRAP:
                tap = Click(*element.box.centre)
                stepped = self._planner.world.step(way.state, tap)
                if stepped.verdict == "invalid" and stepped.control == control and way.is_sure_of(tap):
                    evidence = f'"{name}" was tried {tries} times, and never did anything'
                    yield way.then(tap, stepped), "trap", self._goal(way), sentence, evidence

    def _is_always_disabled(self, page: str, control: Control) -> bool:
        if len(self._planner.first_seen(page)) > SCREENS_ASKED:
            return False
        same = (controls_of(screen).by_key.get(control.key) for screen in self._names.screens(page))
        return not any(each.element.enabled for each in same if each)

    def _goal(self, way: Way, shows: str = "") -> Goal:
        page = way.state.page or ""
        return Goal(page=page, name=self._map.name(page), shows=(shows,) if shows else ())

    def _open(self, what: str) -> str:
        return self._chance.choice(_OPENINGS).format(what)


def _idle_tries(moves: list[Move]) -> int:
    """How often a control was tried, if it never once did anything."""
    evidence = [t for move in moves for t in move.evidence]
    return 0 if any(t.effect != "none" or t.settles for t in evidence) else sum(t.count for t in evidence)


def _kind(way: Way) -> Kind:
    kinds: tuple[tuple[Kind, bool], ...] = (
        ("stop", not way.actions),
        ("wait", Wait() in way.actions),
        ("scroll", any(isinstance(action, Swipe | Scroll) for action in way.actions)),
    )
    return next((kind for kind, applies in kinds if applies), "reach")


def _row_names(way: Way) -> list[str]:
    screen = way.state.screen
    # From pixels, a description says only where an icon is.
    said = {text for e in screen.elements for text in (e.text, e.description * (not screen.from_pixels))}
    names = (wording(screen, control.element) for control in way.state.controls.all)
    return [name for name in names if is_plain(name) and name in said]


def _listed(clauses: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
