"""Follows a flow through the graph: a recording with its own screens, or a list of actions with predicted ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

from tapgraph.actions import Action, Click, Close, Key, LongPress, Open, Type, parse_action
from tapgraph.errors import InputError, did_you_mean
from tapgraph.generation.session import Session
from tapgraph.graph.view import View
from tapgraph.ingest.recording import Capture, RecordedRun, RecordedStep, resolve_action
from tapgraph.query.app_map import AppMap
from tapgraph.query.assertions import Assertions, Outcome, Result
from tapgraph.query.labels import aim_at_label, has_label
from tapgraph.query.locate import Location, locate, located_at
from tapgraph.query.page_controls import page_controls, screens_of
from tapgraph.query.returns import is_overlay, plainly_returns
from tapgraph.query.start_page import find_start_page
from tapgraph.query.step_evidence import find_contradiction, find_lost_effect, judge_step
from tapgraph.query.targets import check
from tapgraph.query.verdicts import EXIT_CODES, Check, Rule, Target, Verdict
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.redaction import mask_action, mask_input, redact_screen
from tapgraph.screen.screen import Screen

_ANYWHERE = "launch, kill and Home work on any page"
_TAP_ON = re.compile(r"(?:(?P<hold>long[\s_-]?press)|click|tap):?\s+(?:on\s+)?(?P<label>.+)", re.IGNORECASE)
_TYPE_IN = re.compile(r"""type:?\s+(?P<text>".*"|'.*'|“.*”)\s+in(?:to)?\s+(?P<label>.+)""", re.IGNORECASE)


@dataclass(frozen=True)
class FlowStep:
    number: int  # from 1
    page: str | None
    action: str
    control: str
    verdict: Verdict | None  # None after a refusal in a list of actions, since no screen follows it
    leads_to: str | None
    reason: str
    exit_code: int = 0  # not 0 if the flow leaves the graph here
    rule: Rule | None = None  # that of its target

    @property
    def how(self) -> str:
        return f"{self.action.partition(' ')[0]} '{self.control}'" if self.control else self.action

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Flow:
    name: str
    steps: tuple[FlowStep, ...]

    @property
    def leaves_at(self) -> FlowStep | None:
        """The first step that is refused or only inferred, or that ends on another page than the graph says."""
        return next((step for step in self.steps if step.exit_code), None)

    @property
    def outcome(self) -> Outcome:
        if not (step := self.leaves_at):
            if {each.rule for each in self.steps if each.rule} == {"plain"}:
                return Outcome(self.name, "undecided", "every step is only inferred; this build recorded none of them")
            return Outcome(self.name, "passed", f"all {len(self.steps)} steps stay in the graph")
        reason = f"it leaves the graph at step {step.number}, {step.how} on {step.page or 'an unknown page'}"
        result: Result = "failed" if any(each.exit_code == 1 for each in self.steps) else "undecided"
        return Outcome(
            self.name, result, reason, tuple(f"step {s.number}: {s.reason}" for s in self.steps if s.exit_code)
        )

    def to_dict(self) -> dict[str, Any]:
        leaves_at = self.leaves_at and self.leaves_at.number
        return {"name": self.name, "leaves_at": leaves_at, "steps": [step.to_dict() for step in self.steps]}


@dataclass(frozen=True)
class Validation(Assertions):
    """It has an outcome for each flow, and one more if parts of a recording could not be read."""

    flows: tuple[Flow, ...]
    skipped: tuple[str, ...]  # those parts

    @classmethod
    def of(cls, on: AppMap, flows: Sequence[Flow], skipped: tuple[str, ...] = ()) -> Validation:
        unread = Outcome("the whole recording", "undecided", f"{len(skipped)} parts cannot be read", skipped)
        outcomes = [flow.outcome for flow in flows] + [unread] * bool(skipped)
        return cls(on.app, on.build or "", tuple(outcomes), tuple(flows), skipped)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"flows": [flow.to_dict() for flow in self.flows]}


def _works_anywhere(action: Action) -> bool:
    return isinstance(action, Open | Close) or action == Key("home")


def _judged(view: View, on: AppMap, number: int, answer: Check, target: Target | None) -> FlowStep:
    action, control = mask_input(answer.action, answer.location.screen), answer.control.label if answer.control else ""
    exit_code, reason = judge_step(view, on.build, answer, target)
    leads_to, rule = (target.name, target.rule) if target else (None, None)
    return FlowStep(
        number, answer.location.name, str(action), control, answer.verdict, leads_to, reason, exit_code, rule
    )


def _apply_contradiction(view: View, on: AppMap, step: FlowStep, answer: Check, target: Target | None) -> FlowStep:
    """`step`, with the result that other runs or an older build give it, unless it has failed already."""
    if step.exit_code == EXIT_CODES["invalid"] or not (result := find_contradiction(view, on, answer, target)):
        return step
    return replace(step, exit_code=result.exit_code, reason=result.reason)


class Replay:
    """Judges a recorded run, which need not be in the graph. Nothing is stored."""

    def __init__(self, view: View, on: AppMap, run: RecordedRun) -> None:
        self._view, self._map, self._run = view, on, run
        self._located: dict[Capture, Location] = {}
        self._trail: tuple[str, ...] = ()
        self._visited: set[str] = set()

    def steps(self) -> Iterator[FlowStep]:
        for step, following in pairwise([*self._run.steps, None]):
            if step:
                joined = following and step.after and following.number == step.number + 1
                try:
                    yield self._step(step, following.before if following and joined else None)
                except InputError as error:
                    yield FlowStep(
                        step.number + 1, None, "?", "", "unexplored", None, str(error), EXIT_CODES["unexplored"]
                    )

    def _step(self, step: RecordedStep, settled: Capture | None) -> FlowStep:
        here = self._locate(step.before)
        action = resolve_action(step.action, here.screen)
        landings = [self._locate(capture) for capture in (settled, step.after) if capture]
        if _works_anywhere(action):
            self._trail = ()
            landed = landings[0].name if landings else None
            return FlowStep(step.number + 1, here.name, str(action), "", "inferred", landed, _ANYWHERE)
        answer = check(self._view, here, action, build=self._map.build, trail=self._trail)
        pages = {landing.cluster for landing in landings}
        if self._trail and landings and pages.isdisjoint(t.cluster for t in answer.targets):
            # The back stack is inferred, so a recorded outcome of the control takes precedence.
            stateless = check(self._view, here, action, build=self._map.build)
            if any(t.rule == "control" and t.cluster in pages for t in stateless.targets):
                answer = stateless
        target = next((t for t in answer.targets if t.cluster in pages), next(iter(answer.targets), None))
        judged = _judged(self._view, self._map, step.number + 1, answer, target)
        if landings:
            self._follow(here, landings[0])
            judged = self._compare_outcome(replace(judged, leads_to=landings[0].name), answer, target, landings)
        return _apply_contradiction(self._view, self._map, judged, answer, target)

    def _compare_outcome(
        self, judged: FlowStep, answer: Check, target: Target | None, landings: list[Location]
    ) -> FlowStep:
        """Corrects the result of a step by the pages that the recording shows after it."""
        landed = {landing.cluster for landing in landings}
        if target is None:
            expects_no_effect = answer.verdict == "invalid" or bool(answer.steps)  # only no-ops support a refusal
            if not expects_no_effect or answer.cluster not in landed:
                return judged
            # A crawl taps many things that never did anything. Only a tap that used to navigate is a fault.
            if (old_build := find_lost_effect(self._view, self._map.build, answer)) is None:
                return replace(judged, exit_code=0)
            return replace(judged, reason=f"it does nothing, but it opened another page in build {old_build!r}")
        if target.cluster in landed:
            stays_as_expected = target.rule in ("control", "plain") and target.cluster == answer.cluster
            return replace(judged, exit_code=0, reason=answer.reason) if stays_as_expected else judged
        if plainly_returns(answer.location.screen, answer.action, answer.control) and landed & self._visited:
            return judged
        names = " or ".join(each.name for each in answer.targets[:3])
        reason = f"it led to {landings[0].name or 'a page that the graph lacks'}, but the graph has it lead to {names}"
        contradicts = (
            answer.verdict == "recorded" and landings[0].cluster and not landed & self._list_other_targets(answer)
        )
        return replace(judged, reason=reason, exit_code=EXIT_CODES["invalid" if contradicts else "unexplored"])

    def _list_other_targets(self, answer: Check) -> set[str]:
        """Where the same control led from other pages, as for a tab that asks to sign in only at times."""
        if (control := answer.control) is None:
            return set()
        return {
            m.target for m in self._map.forward_by_control.get((answer.action.gesture, control.key, control.label), ())
        }

    def _follow(self, here: Location, there: Location) -> None:
        self._visited.update([here.cluster] if here.cluster else [])
        if there.cluster in self._trail:
            self._trail = self._trail[: self._trail.index(there.cluster)]
        elif here.cluster and here.cluster != there.cluster and not is_overlay(here.screen):
            self._trail += (here.cluster,)

    def _locate(self, capture: Capture) -> Location:
        if capture not in self._located:
            screen = Screen.load(capture.screenshot, capture.hierarchy)
            screen = redact_screen(replace(screen, app=screen.app or capture.app or self._map.app), self._run.secrets)
            self._located[capture] = locate(self._view, screen)
        return self._located[capture]


@dataclass(frozen=True)
class Wish:
    """An action from a list. With a `label`, it is aimed at that control once its screen is known."""

    action: Action
    label: str = ""

    @classmethod
    def parse(cls, given: Action | str) -> Wish:
        if isinstance(given, str) and (typed := _TYPE_IN.fullmatch(given.strip())):
            return cls(Type(typed["text"][1:-1], 0, 0), _unquoted(typed["label"]))
        try:
            return cls(parse_action(given))
        except InputError:
            tap = _TAP_ON.fullmatch(str(given).strip())
            if not tap or re.fullmatch(r"[\d\s,.()-]+", tap["label"]):
                raise
            return cls((LongPress if tap["hold"] else Click)(0, 0), _unquoted(tap["label"]))

    def __str__(self) -> str:
        """Without typed text, which may be a password."""
        plain = self.action.type if isinstance(self.action, Type) else str(self.action)
        return f"{self.action.type} {self.label!r}" if self.label else plain


def _unquoted(label: str) -> str:
    return " ".join((label[1:-1] if label[0] + label[-1] in ('""', "''", "“”", "‘’") else label).split())


def walk(view: View, on: AppMap, session: Session, wishes: Sequence[Wish]) -> tuple[FlowStep, ...]:
    """A password may be typed into an ordinary field too, before or after. So a flow that has one is walked again."""
    secrets = {wish.action.text for wish in wishes if isinstance(wish.action, Type) and names_secret(wish.label)}
    steps = tuple(_walk(view, on, session.fork(), wishes, secrets))
    if not secrets:
        return steps
    hidden = [replace(wish, action=mask_action(wish.action, secrets)) for wish in wishes]
    return tuple(_walk(view, on, session, hidden, set()))


def _walk(view: View, on: AppMap, session: Session, wishes: Sequence[Wish], secrets: set[str]) -> Iterator[FlowStep]:
    """Adds to `secrets` what it types into password fields."""
    left = is_in_background = False
    for number, wish in enumerate(wishes, 1):
        page = session.location.name
        if left:
            step = FlowStep(number, None, str(wish), wish.label, None, None, "not reached")
        elif _works_anywhere(wish.action):
            is_resume = is_in_background and isinstance(wish.action, Open)
            is_in_background = wish.action == Key("home")
            if not (is_in_background or is_resume):
                session = session.fork()
                session.location, session.stack = first_screen(view, on), ()
            landed = session.location.name if isinstance(wish.action, Open) else None
            step = FlowStep(number, page, str(wish), "", "inferred", landed, _ANYWHERE)
        elif isinstance(action := _placed(view, on, session, wish), str):
            step = FlowStep(number, page, str(wish), wish.label, "unexplored", None, action, EXIT_CODES["unexplored"])
        else:
            if isinstance(action, Type) and mask_input(action, session.screen) != action:
                secrets.add(action.text)
            try:
                prediction = session.step(action)
            except InputError as error:
                raise InputError(f"step {number}: {error}") from None
            step = _judged(view, on, number, prediction.check, prediction.target)
            step = _apply_contradiction(view, on, step, prediction.check, prediction.target)
        left = left or step.verdict in ("unexplored", "invalid")
        yield step


def first_screen(view: View, on: AppMap, page: str | None = None) -> Location:
    """As this build showed the page, if it did. The default is the start page."""
    page = page or find_start_page(view, on.app, on.build) or on.start
    screen = next(iter(screens_of(view, page, on.build)), view.cluster(page).screen)
    return located_at(view, view.screen(screen), page, "the flow starts here", screen)


def _placed(view: View, on: AppMap, session: Session, wish: Wish) -> Action | str:
    """The action, or why it has no place. For a control that is out of sight, the session scrolls to it."""
    if not wish.label:
        return wish.action
    page = session.location.cluster
    known = page_controls(view, on, page) if page and page in on.pages else []
    tried_keys = {each.control.key for each in known if each.moves}
    screens = ((view.screen(each.screen), each.control) for each in known)
    elsewhere = (screen for screen, control in screens if has_label(screen, control, wish.label))
    for screen in chain([session.screen], elsewhere):
        if action := aim_at_label(screen, wish.label, wish.action, tried_keys):
            if screen is not session.screen:
                session.location = located_at(view, screen, page, "the control is on this screen", screen.id)
            return action
    hint = did_you_mean(wish.label, (each.control.label for each in known))
    return f"no recorded screen of this page has a control {wish.label!r} that takes it{hint}"
