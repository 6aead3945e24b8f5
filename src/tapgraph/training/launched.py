"""A session in an app that was just launched.

A recording drifts: by its end, switches are flipped and lists are sorted. An episode begins before all that, so where
one action on one screen was recorded with several outcomes, the one seen soonest after a launch stands. And a
control that leads to one page before a sign-in, and to another after it, leads to the first until the second is seen.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec
from PIL import ImageChops

from tapgraph.actions import Action, Wait
from tapgraph.generation.prediction import Prediction
from tapgraph.generation.session import Session
from tapgraph.graph import training_cypher
from tapgraph.graph.view import Step, Transition, View, per_revision
from tapgraph.query.app_map import EXIT, app_map
from tapgraph.query.build_order import select_newest_build
from tapgraph.query.evidence import examples
from tapgraph.query.names import builds
from tapgraph.query.retrieve import Reference
from tapgraph.query.returns import is_overlay, plainly_returns
from tapgraph.query.verdicts import Check, Target
from tapgraph.screen.element import Element
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen

Switch = tuple[list[Transition], list[Transition]]
Rank = tuple[int, bool, int, str]
_NEVER: Rank = (1, True, 0, "")
_SWITCH_CONFIDENCE = 0.8
_FAINTEST_CHANGE, _UNSEEN_SHARE = 16, 0.005  # levels of grey, and of the pixels: a scroll bar may fade


class Sightings(NamedTuple):
    ranks: dict[str, Rank]  # by screen: the newest build's first, then those with a screenshot, the soonest in a run
    of_page: dict[str, list[str]]  # in that order

    def rank(self, screen_id: str) -> Rank:
        return self.ranks.get(screen_id, _NEVER)

    def has_screenshot(self, screen_id: str) -> bool:
        return not self.rank(screen_id)[1]


@per_revision
def sightings(view: View, app: str, build: str | None) -> Sightings:
    ages = {name: -number for number, name in enumerate(builds(view))}
    seen = sorted(
        ((ages[row["build"]], not row["screenshot"], row["position"] + (end == "AFTER"), row["screen"]), row["page"])
        for end, query in training_cypher.SIGHTINGS.items()
        for row in view.rows(query, app=app)
        if build in (None, row["build"])
    )
    found = Sightings({}, {})
    for rank, page in seen:
        if found.ranks.setdefault(rank[-1], rank) is rank:
            found.of_page.setdefault(page, []).append(rank[-1])
    return found


@per_revision
def switches(view: View, app: str, build: str | None) -> dict[tuple[str, str, str], Switch]:
    """The controls that several pages share, and that led to one page up to some moment, and to another ever after.

    Each has its transitions before that moment and after it, and is found by its gesture, key and label.
    """
    leads: dict[tuple[str, str, str], dict[str, list[Transition]]] = defaultdict(lambda: defaultdict(list))
    for move in app_map(view, app, build).moves:
        if move.kind == "forward" and move.source != move.target and move.label:
            leads[move.control_id][move.target] += move.evidence
    found = {}
    for key, of_all_builds in leads.items():
        # A control that a newer build retargeted is no switch.
        newest = select_newest_build(view, app, [t for seen in of_all_builds.values() for t in seen])[0].build
        by_target = {page: ts for page, seen in of_all_builds.items() if (ts := [t for t in seen if t.build == newest])}
        if len(by_target) == 2 and not any(page.startswith(EXIT) for page in by_target):
            early, late = sorted(by_target.values(), key=lambda seen: min(t.first for t in seen))
            before, after = {t.source for t in early}, {t.source for t in late}
            is_in_turn = max(t.sequence for t in early) < min(t.first for t in late)
            if is_in_turn and before & after and len(after) > 1 and not any(t.settles for t in early + late):
                found[key] = (early, late)
    return found


@per_revision
def _is_behind_its_picture(view: View, page: str, screen_id: str) -> bool:
    """Whether the hierarchy was captured early, while the screenshot already shows what a wait led to."""
    waits = (t for t in view.transitions_from(page) if t.gesture == Wait.type and t.target != page)
    for _, before, after in examples(view, waits):
        if before.id == screen_id and (a := before.image()) and (b := after.image()):
            changed = sum(ImageChops.difference(a, b).convert("L").histogram()[_FAINTEST_CHANGE:])
            return a.size == b.size and changed < _UNSEEN_SHARE * a.width * a.height
    return False


@lru_cache(maxsize=1024)
def looks(screen: Screen) -> int:
    """Equal, within one process, for screens whose elements show the same, wherever they came from."""
    return hash(frozenset((e.role, e.box, e.text, e.description, *_state(e)) for e in screen.elements))


def _state(e: Element) -> tuple[bool, ...]:
    return e.checked, e.selected, e.enabled, e.focused and e.editable


def identity(screen: Screen) -> str:
    """Equal in any process, for screens that are drawn alike."""
    return f"{screen.id}+{screen.behind.id}" if screen.behind else screen.id


class LaunchedSession(Session):
    _switched: frozenset[str] = frozenset()  # the later pages of switches that this session has been on

    @property
    def key(self) -> Hashable:
        """All that its future depends on."""
        places = tuple((p.cluster, p.nearest_screen, identity(p.screen)) for p in (*self.stack, self.location))
        entered = frozenset((place, frozenset(held.items())) for place, held in self._entered.items())
        background = frozenset(
            tuple(identity(location.screen) for location in (*state.stack, state.location))
            for state in self._background_apps.values()
        )
        return places, entered, self._switched, background

    def check(self, action: Action | str) -> Check:
        found = self._as_switched(super().check(action))
        if found.verdict != "recorded" or self._follows_history(found):
            return found
        with self._store.reading() as view:
            seen = sightings(view, self.location.app, self._build)
            recorded = [
                (step, target, transition)
                for target in found.targets
                for transition in target.evidence
                if target.rule == "control" and transition.effect != "none"
                for step in map(view.step, transition.steps)
                if step.after
            ]
            recorded.sort(key=lambda each: seen.rank(each[0].after or ""))
            # Screens are dear to load, and two replays show that there is a choice.
            replays = list(islice((e for e in recorded if _is_replay(e[0], view.screen(e[0].before), found)), 2))
        if len(replays) < 2:
            return found
        step, target, transition = replays[0]
        evidence = (msgspec.structs.replace(transition, steps=[step.node.id]),)
        return replace(found, targets=(replace(target, evidence=evidence),))

    def step(self, action: Action | str) -> Prediction:
        """Where the next screen is one that was recorded, it is that very one, with its screenshot."""
        self._note_switches()
        prediction = super().step(action)
        if prediction.reference and (screen := self._recorded(prediction, prediction.reference)):
            self.location, self.current = replace(self.location, screen=screen), replace(self.current, screen=screen)
        return replace(prediction, next=self.current) if prediction.next else prediction

    def catch_up(self) -> None:
        """An agent that sees a loaded page must not be taught to wait for it."""
        page, depth = self.location.cluster, len(self.stack)
        with self._store.reading() as view:
            is_behind = page and self.screen.screenshot and _is_behind_its_picture(view, page, self.screen.id)
        if is_behind:
            self.step(Wait())
            self.stack = self.stack[:depth]

    def _recorded(self, prediction: Prediction, reference: Reference) -> Screen | None:
        check, recorded, example = prediction.check, reference.screen, reference.example
        is_replay = example is not None and _is_replay(example.step, example.before, check)
        if self.location.cluster == check.cluster:
            return recorded if is_replay and not self.screen.behind else None
        # A tab brings its own content, whichever page it was tapped on.
        if reference.target.rule == "elsewhere" and not is_overlay(recorded) and outline_of(recorded).tab:
            return self._as_entered(reference.target.cluster, recorded)
        has_its_backdrop = not self.screen.behind or (is_replay and self.screen.behind is check.location.screen)
        return recorded if has_its_backdrop and looks(self.screen) == looks(recorded) else None

    def _switches(self) -> dict[tuple[str, str, str], Switch]:
        with self._store.reading() as view:
            is_mapped = self.location.cluster and sightings(view, self.location.app, self._build).ranks
            return switches(view, self.location.app, self._build) if is_mapped else {}

    def _note_switches(self) -> None:
        page = self.location.cluster
        for early, late in self._switches().values():
            if page == late[0].target:
                self._switched = self._switched | {late[0].target}
            elif page == early[0].target:  # as after signing out
                self._switched = self._switched - {late[0].target}

    def _as_switched(self, found: Check) -> Check:
        if not (found.control and found.targets):
            return found
        switch = self._switches().get((found.action.gesture, found.control.key, found.control.label))
        if switch is None or found.cluster in (switch[0][0].target, switch[1][0].target):
            return found
        seen = switch[switch[1][0].target in self._switched]
        if here := [target for target in found.targets if target.cluster == seen[0].target]:
            return replace(found, targets=(here[0],))
        with self._store.reading() as view:
            page = view.cluster(seen[0].target)
        target = Target(page.id, page.name, sum(t.count for t in seen), _SWITCH_CONFIDENCE, "elsewhere", tuple(seen))
        reason = f"{found.control.label!r} led there from other pages, when the app was as it is now"
        return replace(found, verdict="inferred", reason=reason, targets=(target,), steps=target.steps)

    def _follows_history(self, found: Check) -> bool:
        return outline_of(self.screen).surface == "dialog" or plainly_returns(self.screen, found.action, found.control)


def _is_replay(step: Step, before: Screen, check: Check) -> bool:
    same_text = step.node.text == getattr(check.action, "text", "")
    return check.verdict == "recorded" and same_text and looks(before) == looks(check.location.screen)
