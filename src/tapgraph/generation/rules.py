"""The writer that needs no model: it makes the change that a recorded step made, or that the action plainly makes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tapgraph.actions import Action, Click, Scroll, Swipe, Type
from tapgraph.generation.changes import Travel, carried, retexted, shares_frame
from tapgraph.generation.filtering import filtered, is_search_field
from tapgraph.generation.scrolling import scrolled
from tapgraph.graph.view import View
from tapgraph.query.evidence import Example
from tapgraph.query.retrieve import Reference, came_from, members
from tapgraph.query.verdicts import Check
from tapgraph.screen.alignment import align, contents
from tapgraph.screen.controls import choices_with, is_single_choice, toggle_of
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Edit, Remove, SetState, SetText, Shift
from tapgraph.screen.element import Element
from tapgraph.screen.outline import outline_of
from tapgraph.screen.screen import Screen

_PIXELS_A_NOTCH = 120


class Draft(NamedTuple):
    """The next screen, as edits to a screen that exists."""

    base: Screen
    edits: list[Edit]
    donors: Sequence[Screen] = ()

    def applied(self) -> Screen:
        return apply_edits(self.base, self.edits, self.donors) if self.edits else self.base


def write(view: View, check: Check, reference: Reference, left_as: Screen | None = None) -> Draft:
    """`left_as` is the screen on which a session left the page that the action returns to."""
    if reference.target.cluster == check.cluster:
        return _within_page(view, check, reference.example)
    example = reference.example
    if left_as := left_as or reference.left_as:
        return _returned(view, check, example, left_as)
    if example is None:
        return Draft(reference.screen, _choice_shown(check, reference.screen))
    return _as_example(check, example)


def over(under: Screen, screen: Screen) -> Screen:
    """A dialog or a menu lies over the page that it was opened from, whichever one it was recorded over."""
    if outline_of(screen).surface not in ("dialog", "menu") or screen.window == screen.box or screen.behind:
        return screen
    page = under if outline_of(under).surface == "page" else under.behind
    if page is None or (page.width, page.height) != (screen.width, screen.height):
        return screen
    return replace(apply_edits(screen, []), behind=page)


def _travel(check: Check, example: Example) -> tuple[tuple[Element, Element] | None, Travel]:
    ours, theirs = check.control, example.control
    anchor = (theirs.element, ours.element) if ours and theirs else None
    typed = (example.step.node.text, check.action.text) if isinstance(check.action, Type) else None
    return anchor, Travel(example.before, check.location.screen, anchor, typed)


def _is_repeated(check: Check, example: Example) -> bool:
    """Whether the step was recorded on this very screen and control, so that its outcome is known whole."""
    ours, theirs = check.control, example.control
    is_same_control = not (ours and theirs) or ours.element == theirs.element
    return is_same_control and example.before.elements == check.location.screen.elements


def _switches_tab(example: Example) -> bool:
    """A tab brings its own content, whichever page it was tapped on."""
    before, after = outline_of(example.before), outline_of(example.after)
    return after.surface == "page" and after.tab is not None and after.tab != before.tab


def _as_example(check: Check, example: Example) -> Draft:
    current = check.location.screen
    anchor, travel = _travel(check, example)
    if _is_repeated(check, example) or _switches_tab(example):
        return Draft(example.after, retexted(example.after, travel))
    if shares_frame(example.before, example.after) and shares_frame(example.before, current):
        return Draft(current, carried(example.before, example.after, current, anchor, travel), [example.after])
    return Draft(example.after, retexted(example.after, travel) + _menu_placed(current, example.after, anchor))


def _menu_placed(current: Screen, menu: Screen, anchor: tuple[Element, Element] | None) -> list[Edit]:
    """A menu that dropped from one row's button drops from that of the row at hand, as far as there is room."""
    if anchor is None or (outline_of(current).surface, outline_of(menu).surface) != ("page", "menu"):
        return []
    was, now, window = anchor[0].box, anchor[1].box, menu.window
    if was.left != now.left or not was.top <= window.top <= was.bottom or current.box != menu.box:
        return []
    dy = min(now.top - was.top, max(current.window.bottom - window.bottom, 0))
    return [Shift(id=menu.elements[0].id, dx=0, dy=dy)] if dy else []


def _returned(view: View, check: Check, example: Example | None, left_as: Screen) -> Draft:
    """The page as it was left, with the change that the recorded visit to this one made to it."""
    if example:
        page = view.cluster_of(example.after.id)
        for earlier in came_from(view, example.before.id):
            if view.cluster_of(earlier) == page:
                travel = _travel(check, example)[1]
                return Draft(
                    left_as, carried(view.screen(earlier), example.after, left_as, None, travel), [example.after]
                )
    return Draft(left_as, _choice_shown(check, left_as))


def _choice_shown(check: Check, page: Screen) -> list[Edit]:
    """A page that showed a dialog's old choice shows the new one."""
    dialog = check.location.screen
    toggle = toggle_of(dialog, check.control.element) if check.control else None
    if not (toggle and toggle.text and is_single_choice(dialog, toggle)):
        return []
    old = {choice.text for choice in choices_with(dialog, toggle) if choice.checked and choice.text}
    showing = [element for element in page.elements if element.text in old]
    return [SetText(id=showing[0].id, text=toggle.text)] if len(showing) == 1 else []


def _within_page(view: View, check: Check, example: Example | None) -> Draft:
    current, action = check.location.screen, check.action
    control = check.control.element if check.control else None
    distance = _scroll_distance(action)
    if control and distance and not (example and _is_same_scroll(example, current, control, distance)):
        others = members(view, check.cluster or "")
        return Draft(current, scrolled(current, control, distance, others), others)
    draft = _changed(check, example)
    is_replay = example is not None and isinstance(action, Type) and example.step.node.text == action.text
    if control and isinstance(action, Type) and is_search_field(control) and not is_replay:
        others = members(view, check.cluster or "")
        rows = filtered(draft.applied(), action.text, others, len(draft.donors))
        return Draft(draft.base, draft.edits + rows, [*draft.donors, *others])
    return draft


def _changed(check: Check, example: Example | None) -> Draft:
    """What the recorded step changed on this page, and then what the action plainly changes."""
    current, action = check.location.screen, check.action
    control = check.control.element if check.control else None
    plain = _plain_edits(current, check, control) if control else []
    if example is None:
        return Draft(current, list(plain))
    anchor, travel = _travel(check, example)
    if _is_repeated(check, example) and not (control and toggle_of(current, control)):
        after = example.after
        if not isinstance(action, Type):
            return Draft(after, [])
        pairs = align(current, after)
        if control and control.id in pairs:
            # Words that were there before the typing are no echo of it.
            old = {pairs[e.id] for e in current.elements if e.id in pairs and after.by_id[pairs[e.id]].text == e.text}
            echoes = [edit for edit in retexted(after, travel) if isinstance(edit, SetText) and edit.id not in old]
            return Draft(after, [*echoes, *_plain_edits(after, check, after.by_id[pairs[control.id]])])
    learned = carried(example.before, example.after, current, anchor, travel)
    if control and isinstance(action, Click) and toggle_of(current, control):
        learned = [edit for edit in learned if not isinstance(edit, SetState) or edit.checked is None]
    draft = Draft(current, learned, [example.after])
    remaining = draft.applied().by_id
    return draft._replace(edits=learned + [edit for edit in plain if edit not in learned and edit.id in remaining])


def _is_same_scroll(example: Example, current: Screen, scroller: Element, distance: int) -> bool:
    if not example.control or contents(example.before)[example.control.element.id] != contents(current)[scroller.id]:
        return False
    return abs(_scroll_distance(example.step.node.performed) - distance) <= abs(distance) / 4


def _scroll_distance(action: Action) -> int:
    if not action.gesture.endswith(("up", "down")):
        return 0
    if isinstance(action, Scroll):
        return action.dy * _PIXELS_A_NOTCH if abs(action.dy) < _PIXELS_A_NOTCH / 4 else action.dy
    return action.y - action.y2 if isinstance(action, Swipe) else 0


def _plain_edits(screen: Screen, check: Check, control: Element) -> list[SetState | SetText | Remove]:
    action = check.action
    if control.editable and isinstance(action, Type | Click):
        edits: list[SetState | SetText | Remove] = [
            SetState(id=e.id, focused=False) for e in screen.elements if e.focused
        ]
        edits.append(SetState(id=control.id, focused=True))
        if isinstance(action, Type):
            # Read from pixels, a field holds its lines of text as elements of their own.
            edits += (Remove(id=line.id) for line in screen.children(control) if line.text)
            edits.append(SetText(id=control.id, text=action.text))
        return edits
    toggle = toggle_of(screen, control) if isinstance(action, Click) else None
    if toggle is None:
        return []
    if not is_single_choice(screen, toggle):
        return [SetState(id=toggle.id, checked=not toggle.checked)]
    return [SetState(id=other.id, checked=other is toggle) for other in choices_with(screen, toggle)]
