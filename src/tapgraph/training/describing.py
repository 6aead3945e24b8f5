"""An action in plain words."""

import re

from tapgraph import actions as a
from tapgraph.actions import Action
from tapgraph.screen.controls import Control, wording
from tapgraph.screen.screen import Screen

_WORDS_OF_AN_ID = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WIDGET_WORDS = {"edit", "text", "view", "field", "input", "et", "txt", "src"}
_POINTING = {
    a.Click: "Tap",
    a.LongPress: "Long-press",
    a.DoubleClick: "Double-click",
    a.TripleClick: "Triple-click",
    a.RightClick: "Right-click",
    a.MiddleClick: "Middle-click",
    a.Hover: "Point at",
    a.Drag: "Drag",
}


def field_name(screen: Screen, field: Control) -> str:
    """Its own words in quotes. Its id is not on the screen, so that is put in plain words: the add item field."""
    if words := wording(screen, field.element):
        return f'"{words}"'
    said = [word.lower() for word in _WORDS_OF_AN_ID.findall(field.element.short_id)]
    return f"the {' '.join(word for word in said if word not in _WIDGET_WORDS) or 'text'} field"


def describe(action: Action, label: str = "", *, touch: bool = True) -> str:
    """One imperative sentence. `label` names the control that the action lands on, and `touch` is off for a mouse."""
    label = re.sub(r" \(\d+\)$", "", label)  # the number that tells two controls of one name apart
    match action:
        case a.Type(text=text):
            return f'Type "{text}"' + (f' in "{label}".' if label else ".")
        case a.Swipe() | a.Scroll():
            return f"{action.gesture.capitalize()}."
        case a.Key(key=key):
            return f"Press {key.title()}."
        case a.Open(app=app) | a.Close(app=app):
            return f"{action.type.title()} {app or 'the app'}."
        case a.Wait():
            return "Wait for the screen to load."
        case a.Stop(status=status):
            return "Stop: the task is done." if status == "success" else "Stop: the task cannot be done."
        case a.Answer(text=text):
            return f'Answer "{text}".'
    verb = "Click" if isinstance(action, a.Click) and not touch else _POINTING[type(action)]
    return f'{verb} "{label}".' if label else f"{verb} the screen."
