"""When an action is `invalid`, and when it is only `unexplored`."""

from collections import Counter
from typing import NamedTuple

from tapgraph.actions import Click, Open, Scroll, Swipe, Type, Wait
from tapgraph.graph.view import Transition
from tapgraph.query.build_order import is_no_op
from tapgraph.query.evidence import Example, Question, examples
from tapgraph.query.returns import is_outside_window
from tapgraph.query.verdicts import Verdict
from tapgraph.screen.alignment import contents, likeness
from tapgraph.screen.controls import is_single_choice, read_form_values, state_of, wording
from tapgraph.screen.keyboard import may_be_on_keyboard
from tapgraph.screen.screen import Screen, per_screen

SAME_SITUATION = 0.9


def seen_to_do_nothing(question: Question) -> list[Transition]:
    """The action's transitions, if all of them changed nothing and one was in a situation like this."""
    if _may_toggle_unseen(question):
        return []
    return find_no_op_transitions(question)


def find_no_op_transitions(question: Question) -> list[Transition]:
    """As `seen_to_do_nothing`, without its exception for identical toggles."""
    seen = question.of_this_control()
    if question.is_undescribed:
        seen = [t for t in question.in_this_cell() if t.control == (question.control.key if question.control else "")]
    if not seen or not all(map(is_no_op, seen)) or isinstance(question.action, Wait | Type | Open):
        return []
    return seen if any(_same_situation(question, example) for example in examples(question.view, seen)) else []


def is_no_op_conclusive(question: Question, no_ops: list[Transition]) -> bool:
    """Whether `no_ops` make the action `invalid`. If not, they still overrule any inference.

    A control with no resource id may be another control on other content, as where two pages are taken for one.
    """
    if question.control and (question.control.element.resource_id or isinstance(question.action, Swipe | Scroll)):
        return True
    recorded_screens = (example.before for example in examples(question.view, no_ops))
    return any(_compare_screens(question.screen, each).likeness >= SAME_SITUATION for each in recorded_screens)


def _may_toggle_unseen(question: Question) -> bool:
    """A crawler that hashes a screen as a set of elements cannot see which of several identical toggles is on."""
    toggle = question.toggle if isinstance(question.action, Click) else None
    if not (toggle and toggle.enabled) or (toggle.checked and is_single_choice(question.screen, toggle)):
        return False
    return _count_toggles(question.screen)[toggle.widget, toggle.resource_id, toggle.text] > 1


@per_screen
def _count_toggles(screen: Screen) -> Counter[tuple[str, str, str]]:
    return Counter((e.widget, e.resource_id, e.text) for e in screen.elements if e.checkable)


def _same_situation(question: Question, example: Example) -> bool:
    """A tab that was open already, or a list that was at its end, says nothing of one that is not."""
    if question.control and example.control:
        ours, theirs = question.control.element, example.control.element
        if state_of(question.screen, ours) != state_of(example.before, theirs):
            return False
        if isinstance(question.action, Swipe | Scroll):
            return contents(question.screen)[ours.id] == contents(example.before)[theirs.id]
        # A described control does not depend on the content around it, but it may depend on a form being filled.
        is_described = not (question.is_undescribed or question.screen.from_pixels or example.before.from_pixels)
        has_same_text = wording(question.screen, ours) == wording(example.before, theirs)
        if is_described and has_same_text and not _compare_screens(question.screen, example.before).has_new_input:
            return True
    return _compare_screens(question.screen, example.before).likeness >= SAME_SITUATION


class _ScreenComparison(NamedTuple):
    likeness: float
    has_new_input: bool  # a field is filled, or a toggle is on, that was not on the recorded screen


@per_screen
def _get_comparison_cache(screen: Screen) -> dict[str, _ScreenComparison]:
    return {}


def _compare_screens(screen: Screen, recorded: Screen) -> _ScreenComparison:
    cache = _get_comparison_cache(screen)
    if recorded.id not in cache:
        values, recorded_values = read_form_values(screen), read_form_values(recorded)
        has_new_input = any(values[key] and not recorded_values[key] for key in values.keys() & recorded_values.keys())
        cache[recorded.id] = _ScreenComparison(likeness(screen, recorded), has_new_input)
    return cache[recorded.id]


def refusal(question: Question) -> tuple[Verdict, str]:
    """For an action that no rule has a target for."""
    screen, action, control = question.screen, question.action, question.control
    if control and not control.element.enabled:
        return "invalid", f"{control.label!r} is disabled"
    if control:
        return "unexplored", f"{action.gesture} on {control.label!r} was never seen to lead anywhere from this page"
    if isinstance(action, Type):
        if screen.from_pixels or any(e.role in ("web", "canvas") for e in screen.elements):
            return "unexplored", "no text field is known there, but this screen is not fully described"
        if action.points or not any(element.editable for element in screen.elements):
            return "invalid", "there is no text field there"
        return "unexplored", "no field has the focus; give the point of the field to type in"
    if not action.points:
        return "unexplored", f"{action.gesture} was never seen to lead anywhere from this page"
    if doubt := _doubt(question):
        return "unexplored", doubt
    return "invalid", f"no control at {action.points[0]} takes a {action.type.replace('_', ' ')}"


def _doubt(question: Question) -> str:
    """Why a point with no control under it may do something all the same."""
    screen, action = question.screen, question.action
    x, y = action.points[0]
    if is_outside_window(screen, action):
        return "the point is outside the active window, which the hierarchy does not describe"
    if may_be_on_keyboard(screen, y):
        return "a field has the focus, so the point may be on the keyboard"
    under = [element for element in screen.elements if element.box.holds(x, y)]
    if any(element.role in ("web", "canvas") and len(list(screen.subtree(element))) < 3 for element in under):
        return "the point is on a web view or a canvas, whose content the hierarchy does not describe"
    if not isinstance(action, Click) and (screen.from_pixels or isinstance(action, Swipe)):
        return f"nothing there says that it takes a {action.type.replace('_', ' ')}, but a gesture needs no control"
    if screen.from_pixels and under and under[-1].role != "group":
        return "pixels do not tell whether the element there takes a tap"
    return ""
