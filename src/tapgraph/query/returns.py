"""Back, Up, Cancel and a dialog's dismissal: actions that return to where one came from."""

import re
from collections import defaultdict

from tapgraph.actions import Action, Click, Key
from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.attempts import precedes_in_runs
from tapgraph.query.evidence import Question, counted
from tapgraph.query.names import tested_apps
from tapgraph.screen.controls import Control, controls_of, is_single_choice
from tapgraph.screen.element import Element
from tapgraph.screen.outline import is_dialog_button, outline_of
from tapgraph.screen.screen import Screen, per_screen
from tapgraph.screen.words import word_set

_RETURN_WORDS = re.compile(
    r"(navigate |go )?(up|back)|cancel|dismiss|collapse|not now|no,? thanks|"
    r"close( (navigation )?(drawer|menu|dialog|sheet|search|window))?|"
    r"取消|返回|关闭|向上导航|キャンセル|戻る|취소|cancelar|annuler|abbrechen|annulla|zurück|retour|atrás|voltar|отмена|назад",
    re.IGNORECASE,
)
_RETURN_IDS = word_set("back up cancel close dismiss button2")
# With any other word an id names something else, as sign_up and cancel_order do.
_WIDGET_WORDS = word_set(
    "btn button action iv ib tv img image icon view nav navigate navigation go toolbar title top bar left arrow dialog "
    "confirm edit search mode"
)
_ID_WORD = re.compile(r"[A-Z]?[a-z0-9]+")
_NOT_A_WAY_IN = ("open", "close", "key back", "key home")


def is_overlay(screen: Screen) -> bool:
    return outline_of(screen).surface != "page"


def is_outside_window(screen: Screen, action: Action) -> bool:
    return bool(action.points) and not screen.window.holds(*action.points[0])


def plainly_returns(screen: Screen, action: Action, control: Control | None) -> bool:
    """Whether the action's own words or place say that it goes back."""
    if isinstance(action, Key):
        return action.key in ("back", "esc", "escape")
    if not isinstance(action, Click):
        return False
    if control is None:
        return is_overlay(screen) and is_outside_window(screen, action)
    return _says_return(control)


def closes_on_choice(screen: Screen, toggle: Element | None) -> bool:
    """A dialog of choices with no button to confirm them closes on the first tap."""
    if toggle is None or not is_overlay(screen) or outline_of(screen).surface == "drawer":
        return False
    return is_single_choice(screen, toggle) and not _has_confirm_button(screen)


@per_screen
def _has_confirm_button(screen: Screen) -> bool:
    return any(is_dialog_button(c.element) and not _says_return(c) for c in controls_of(screen).all)


def _says_return(control: Control) -> bool:
    telling = {word.lower() for word in _ID_WORD.findall(control.element.short_id)} - _WIDGET_WORDS
    return bool(_RETURN_WORDS.fullmatch(control.label) or (telling and telling <= _RETURN_IDS))


def follows_history(question: Question) -> bool:
    """Whether the action's outcome depends on how its page was reached. A menu's items have their own targets."""
    screen = question.screen
    return outline_of(screen).surface == "dialog" or plainly_returns(screen, question.action, question.control)


def goes_back(screen: Screen, action: Action, control: Control | None) -> bool:
    """Whether the page that the action leads to, if it was shown before, comes back as it was left."""
    return is_overlay(screen) or plainly_returns(screen, action, control)


@per_revision
def ways_in(view: View, page: str, build: str | None) -> list[Transition]:
    """The transitions that go forward into a page, as against those that come back to it from deeper in."""
    arriving = [t for t in counted(view.transitions_into(page), build) if t.source != page]
    entries, exits = defaultdict(list), defaultdict(list)
    for t in arriving:
        entries[t.source].append(t)
    for t in view.transitions_from(page):
        exits[t.target].append(t)
    forward = [t for t in arriving if not t.gesture.startswith(_NOT_A_WAY_IN)]
    # Of two pages that lead to each other, the one that led first in most runs is the parent.
    children = {each for each in {t.source for t in forward} if precedes_in_runs(view, exits[each], entries[each])}
    return [t for t in forward if t.source not in children]


def pages_before(question: Question) -> dict[str, list[Transition]]:
    """The pages that going back can show, each with the recorded ways in from it."""
    view, screen = question.view, question.screen
    leads = defaultdict(list)
    for way in ways_in(view, question.page, question.build):
        for t in ways_in(view, way.source, question.build) if _closes_its_source(view, way, screen) else [way]:
            is_submenu = t is not way and outline_of(_face(view, t.source)).surface == "menu"  # its parent closed too
            for first in (is_submenu and ways_in(view, t.source, question.build)) or [t]:
                leads[first.source].append(first)
    if question.trail:
        return {question.trail[-1]: leads[question.trail[-1]]}
    leads.pop(question.page, None)
    if is_overlay(screen) and screen.activity:  # it lies over a page of its own activity
        return {page: ts for page, ts in leads.items() if _face(view, page).activity == screen.activity} or dict(leads)
    return dict(leads)


def _closes_its_source(view: View, way: Transition, current: Screen) -> bool:
    """A menu closes as it is left, and so does a dialog, unless one of its rows opened another over it."""
    source = _face(view, way.source)
    if outline_of(source).surface == "dialog" and is_overlay(current):
        return way.action != "click" or way.family.startswith("button") or way.family.endswith(("button", "radio"))
    tested = tested_apps(view) if source.app != current.app else ()  # it reads every run
    has_handed_back = source.app not in tested and current.app in tested
    return is_overlay(source) or has_handed_back


def _face(view: View, page: str) -> Screen:
    return view.screen(view.cluster(page).screen)
