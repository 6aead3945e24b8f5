"""The rules that find an action's targets. `RULES` has them in the order in which they are tried."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tapgraph.actions import Answer, Click, Key, LongPress, Open, Scroll, Stop, Swipe, Type, Wait
from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.evidence import Question, cache_per_family, counted
from tapgraph.query.launches import find_opened_app
from tapgraph.query.moves import is_keypad_entry
from tapgraph.query.returns import closes_on_choice, follows_history, is_overlay, pages_before, plainly_returns, ways_in
from tapgraph.query.start_page import find_start_page, select_launches
from tapgraph.query.verdicts import Rule
from tapgraph.screen.controls import controls_of, steady
from tapgraph.screen.element import PASSWORD_MASK, Element
from tapgraph.screen.keyboard import may_show_keyboard, shows_keyboard
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen, per_screen

_MAX_TRANSLATIONS = 32  # each costs the load of a recorded screen


class Finding(NamedTuple):
    rule: Rule
    reason: str
    leads: dict[str, list[Transition]]  # by target
    step_counts: dict[str, int] | None = None  # `count_steps(leads)`, where many controls share `leads`


def count_steps(leads: dict[str, list[Transition]]) -> dict[str, int]:
    return {page: sum(t.count for t in evidence) for page, evidence in leads.items()}


def _by_target(question: Question, transitions: Iterable[Transition]) -> dict[str, list[Transition]]:
    """What stayed within another page stays within this one."""
    leads = defaultdict(list)
    for t in transitions:
        leads[question.page if t.target == t.source else t.target].append(t)
    return dict(leads)


def times(transitions: Iterable[Transition]) -> str:
    count = sum(t.count for t in transitions)
    return "once" if count == 1 else f"{count} times"


def _named(question: Question) -> str:
    return repr(question.control.label) if question.control else question.action.gesture


def _effective(transitions: list[Transition]) -> list[Transition]:
    """The transitions, unless none of them changed anything."""
    return transitions if any(t.effect != "none" for t in transitions) else []


def in_cell(question: Question, seen: list[Transition]) -> Finding | None:
    reason = f"{question.action.gesture} in this grid cell of this page was recorded {times(seen)}"
    return Finding("cell", reason, _by_target(question, seen)) if seen else None


def _recorded(question: Question) -> Finding | None:
    if question.is_undescribed:
        return in_cell(question, _effective([t for t in question.in_this_cell() if t in question.of_this_control()]))
    seen = _effective([t for t in question.of_this_control() if not t.marked or question.follows(t)])
    # The newest build saw it do nothing, but in another situation than this, or the verdict would be `invalid`.
    if not seen and not any(t.settles for t in question.of_this_control()):
        seen = _effective([t for t in question.list_last_effective() if not t.marked])
    if not seen:
        return None
    if _enters_whole_pin(question):
        seen = [t for t in seen if is_keypad_entry(t) and t.target != t.source] or seen
    # It was recorded going back to one page, but this session came from another.
    if question.trail and question.trail[-1] not in {t.target for t in seen} and follows_history(question):
        parents = pages_before(replace(question, trail=()))
        if any(t.target in parents or _is_recorded_parent(question, t.target) for t in seen):
            return _returning(question, f"{_named(question)} goes back to where one came from")
    return Finding("control", f"{_named(question)} on this page was recorded {times(seen)}", _by_target(question, seen))


def _is_recorded_parent(question: Question, page: str) -> bool:
    """Whether a key returned to a page with a link to this one. A dialog that Back opens is no such page."""
    links = counted(question.view.transitions_into(question.page), question.build)
    if not isinstance(question.action, Key) or page == question.page:
        return False
    has_link = any(t.source == page and t.action == Click.type for t in links)
    return has_link and not is_overlay(question.view.screen(question.view.cluster(page).screen))


def _enters_whole_pin(question: Question) -> bool:
    """A keypad is recorded one masked digit a step, and only the last of those steps leaves the page."""
    return isinstance(question.action, Type) and len(question.action.text) > 1 and question.action.text != PASSWORD_MASK


def settled(question: Question) -> Finding | None:
    """Where the control led once the screen had settled, if its capture was early."""
    leads = defaultdict(list)
    for t in question.of_this_control():
        if t.settles and not question.is_undescribed:
            leads[t.settles].append(t)
    reason = f"nothing had changed when {_named(question)} was captured, but the page did before the next step"
    return Finding("late", reason, dict(leads)) if leads else None


def _plain(question: Question) -> Finding | None:
    action, element = question.action, question.control.element if question.control else None
    if isinstance(action, Wait | Stop | Answer):
        return Finding("plain", "it leaves the screen as it is", {question.page: []})
    if element is None or not element.enabled:
        return None
    if isinstance(action, Type):
        reason = f"typing fills the field {_named(question)}"
    elif isinstance(action, Swipe | Scroll) and question.scrolls_vertically:
        reason = "it scrolls the content"
    elif isinstance(action, Click) and element.editable:
        reason = f"a tap gives the field {_named(question)} the focus"
    elif isinstance(action, Click) and question.toggle and not _leaves_page(question):
        reason = f"a tap sets the {question.toggle.role} {_named(question)}"
    else:
        return None
    return _find_changes_within_page(question)._replace(reason=reason)


@cache_per_family
def _find_changes_within_page(question: Question) -> Finding:
    leads = {question.page: [t for t in question.of_this_family() if t.effect == "within"]}
    return Finding("plain", "", leads, count_steps(leads))


def _leaves_page(question: Question) -> bool:
    """Whether a tap on a toggle does more than set it, as a choice in a dialog with no OK button does."""
    if question.of_this_family():
        return _does_family_navigate(question)
    return closes_on_choice(question.screen, question.toggle)


@cache_per_family
def _does_family_navigate(question: Question) -> bool:
    seen = question.of_this_family()
    return 2 * sum(t.count for t in seen if t.effect == "navigation") > sum(t.count for t in seen)


def _hides_keyboard(question: Question) -> Finding | None:
    if question.action == Key("back") and shows_keyboard(question.screen):
        seen = [t for t in question.of_this_control() if t.effect == "within"]
        return Finding("plain", "Back hides the keyboard", {question.page: seen})
    return None


def _may_hide_keyboard(question: Question) -> Finding | None:
    """A dialog that asks for text opens the keyboard, which the hierarchy does not show."""
    if question.action == Key("back") and is_overlay(question.screen) and may_show_keyboard(question.screen):
        return Finding("plain", "a field has the focus, so Back hides the keyboard", {question.page: []})
    return None


def going_back(question: Question) -> Finding | None:
    if not plainly_returns(question.screen, question.action, question.control):
        return None
    return _returning(question, f"{_named(question)} goes back to where one came from")


def _closes(question: Question) -> Finding | None:
    """Most of a dialog's buttons, and of a menu's items, do their work and close it."""
    control, surface = question.control, outline_of(question.screen).surface
    if not (control and isinstance(question.action, Click) and control.element.enabled):
        return None
    is_button = surface == "dialog" and control.element.role == "button" and control.element.text
    if is_button or closes_on_choice(question.screen, question.toggle):
        return _returning(question, f"{_named(question)} closes its dialog")
    return None


def _returning(question: Question, reason: str) -> Finding | None:
    leads = pages_before(question)
    return Finding("return", reason, leads) if leads else None


@per_revision
def _place_among(view: View, step_id: str, family: str) -> tuple[int | None, frozenset[str]]:
    """The rank of a recorded step's control, and the keys of that family on its screen."""
    step = view.step(step_id)
    controls = controls_of(view.screen(step.before))
    control = controls.by_key.get(step.node.control)
    return control.rank if control else None, controls.keys_by_family.get(family, frozenset())


def _translated(question: Question) -> Finding | None:
    """The control in the same place among the same number of its kind, where all of their labels differ."""
    control = question.control
    if control is None:
        return None
    ours = controls_of(question.screen).keys_by_family[control.family]
    same_place = []
    for t in question.of_this_family()[:_MAX_TRANSLATIONS] if len(ours) > 1 else ():
        rank, theirs = _place_among(question.view, t.steps[0], control.family)
        if rank == control.rank and len(theirs) == len(ours) and 2 * len(ours.intersection(theirs)) < len(ours):
            same_place.append(t)
    if not _effective(same_place):
        return None
    reason = f"{same_place[0].label!r}, in the same place of this page, was recorded {times(same_place)}"
    return Finding("translated", reason, _by_target(question, same_place))


def _elsewhere(question: Question) -> Finding | None:
    if question.is_undescribed or (isinstance(question.action, Key) and question.action.key != "home"):
        return None
    seen = _effective(question.elsewhere())
    if control := question.control:
        if is_overlay(question.screen) and control.element.role == "button":  # OK says nothing of another dialog's OK
            return None
        if is_overlay(question.screen) or not control.element.resource_id:
            seen = [t for t in seen if t.label == control.label]
    if not seen:
        return None
    reason = f"{_named(question)} was recorded {times(seen)} on other pages"
    if all(t.target in {way.source for way in ways_in(question.view, t.source, question.build)} for t in seen):
        return _returning(question, f"{reason}, and each time it went back")
    return Finding("elsewhere", reason, _by_target(question, seen))


def _launch(question: Question) -> Finding | None:
    """An app opens on its start page from anywhere, unless it is still running. Recorded resumes are no evidence."""
    if not isinstance(question.action, Open):
        return None
    if question.resumed_page:
        return Finding("launch", "the app is still running, so it resumes", {question.resumed_page: []})
    launches = partial(question.view.launches, question.action.gesture)
    # An app may be opened by another name than its id, or show another's dialog first.
    seen = counted(launches(question.action.app), question.build) or counted(launches(), question.build)
    here = question.of_this_control()
    app = find_opened_app(question.view, question.action) if seen else None
    if app and (start := find_start_page(question.view, app, question.build)):
        pages = {start} | {
            e.opened_page for e in select_launches(question.view, app, question.build) if e.page == start
        }
        here, seen = ([t for t in each if t.destination in pages] for each in (here, seen))
        if not seen:
            return Finding("launch", "the app opens on its start page", {start: []})
    if here:
        return Finding(
            "control", f"{_named(question)} on this page was recorded {times(here)}", _by_target(question, here)
        )
    leads = defaultdict(list)
    for t in seen:
        leads[t.target].append(t)
    return Finding("launch", "this launch was recorded from other pages", dict(leads)) if leads else None


@per_revision
def _pages_by_title(view: View, app: str) -> dict[str, str]:
    return {
        steady(page.name.removesuffix(" dialog").removesuffix(" tab").replace("-", " ")): page.id
        for page in view.clusters(app)[::-1]
    }


def _names_a_page(question: Question) -> Finding | None:
    if question.control is None or not isinstance(question.action, Click):
        return None
    page = _pages_by_title(question.view, question.location.app).get(steady(question.control.label))
    if page is None or page == question.page or not question.was_visited(page):
        return None
    return Finding("name", f"the label {_named(question)} is the name of a known page", {page: []})


def _other_row(question: Question) -> Finding | None:
    if question.is_undescribed or question.control is None or _is_heading(question.screen, question.control.element):
        return None
    finding, tried, agreeing = _summarize_rows(question)
    # Rows of content all do the same, while the items of a menu or a tab bar each do their own thing.
    if _is_content(question.screen, question.control.element):
        is_alike = agreeing >= min(tried, 2) > 0
    else:  # pixels give no ids, so all of a screen's buttons are of one family
        is_alike = agreeing >= 2 and 2 * agreeing > tried and not question.screen.from_pixels
    return finding if is_alike else None


@cache_per_family
def _summarize_rows(question: Question) -> tuple[Finding | None, int, int]:
    """The finding for the control's family, how many of its controls were tried, and how many agree on one target."""
    here = question.of_this_family()
    if not (seen := _effective(here or question.elsewhere(whole_family=True))):
        return None, 0, 0
    leads = _by_target(question, seen)
    agreeing = max(len({t.control for t in evidence}) for evidence in leads.values())
    where = "this page" if here else "other pages"
    reason = f"like controls of {where}, such as {seen[0].label!r}, were recorded {times(seen)}"
    return Finding("row", reason, leads, count_steps(leads)), len({t.control for t in seen}), agreeing


def _is_heading(screen: Screen, row: Element) -> bool:
    """In a list whose rows say that they take taps, one that does not is a heading."""
    return not row.interactive and row.parent in _find_parents_of_tappable(screen)


@per_screen
def _find_parents_of_tappable(screen: Screen) -> set[int]:
    return {element.parent for element in screen.elements[1:] if element.tappable}


def _is_content(screen: Screen, control: Element) -> bool:
    return outline_of(screen).surface in ("page", "dialog") and any(e.clips for e in screen.ancestors(control))


def _held(question: Question) -> Finding | None:
    """A control that takes no long press takes one as a tap."""
    action, control = question.action, question.control
    if not isinstance(action, LongPress) or control is None or control.element.long_clickable:
        return None
    tapped = _recorded(replace(question, action=Click(action.x, action.y))) if control.element.clickable else None
    return tapped and Finding("held", f"{_named(question)} takes a long press as a tap; {tapped.reason}", tapped.leads)


def _by_cell(question: Question) -> Finding | None:
    """Controls read from pixels are guesses, so the place counts too."""
    if not (question.screen.from_pixels and question.action.points):
        return None
    found = in_cell(question, _effective(question.in_this_cell()))
    return found and found._replace(rule="place")


RULES: tuple[Callable[[Question], Finding | None], ...] = (
    _launch,
    _hides_keyboard,
    _recorded,
    settled,
    _by_cell,
    _plain,
    _may_hide_keyboard,
    going_back,
    _translated,
    _elsewhere,
    _names_a_page,
    _closes,
    _other_row,
    _held,
)
