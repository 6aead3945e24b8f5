"""Every control of a screen, with the verdict on its usual action."""

from collections.abc import Iterator

from tapgraph.actions import Action, Click, LongPress
from tapgraph.graph.engines.base import Row
from tapgraph.graph.view import View
from tapgraph.query.deeds import aimed, stroke
from tapgraph.query.locate import Location
from tapgraph.query.targets import check
from tapgraph.query.verdicts import Keys
from tapgraph.screen.controls import Control, controls_of, takes_taps
from tapgraph.screen.screen import Screen


def control_rows(view: View, location: Location, keys: Keys, build: str | None) -> Iterator[Row]:
    screen = location.screen
    for control in controls_of(screen).all:
        row = {"label": control.label, "role": control.element.role, "key": control.key, "box": control.element.box}
        if action := aimed(screen, control, _usual_action(screen, control)):
            answer = check(view, location, action, keys=keys, build=build)
            found = {"verdict": answer.verdict, "reason": answer.reason, "steps": answer.steps}
            yield row | {"action": str(action)} | found | {"targets": [target.to_dict() for target in answer.targets]}
        else:
            reason = "other controls cover it"
            yield row | {"action": None, "verdict": "unexplored", "reason": reason, "steps": [], "targets": []}


def _usual_action(screen: Screen, control: Control) -> Action:
    element = control.element
    if not takes_taps(screen, element):
        return stroke(element.box.within(screen.box), "down")
    only_held = element.long_clickable and not (element.clickable or element.checkable or element.editable)
    return (LongPress if only_held else Click)(*element.box.centre)
