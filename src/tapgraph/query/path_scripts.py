"""A path as a script that performs it: a Maestro flow, or a Playwright program for a web app."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

import yaml

from tapgraph.actions import Click, Key, LongPress, Swipe, Type, Wait
from tapgraph.errors import InputError
from tapgraph.query.deeds import Deed
from tapgraph.query.paths import Path, PathStep
from tapgraph.query.plain_text import printable
from tapgraph.query.returns import is_overlay
from tapgraph.query.script_variables import ScriptVariables, Variable, is_keypad_entry
from tapgraph.screen.element import PASSWORD_MASK, Element
from tapgraph.screen.naming import title_of
from tapgraph.screen.screen import Screen

_MIN_ERASE_COUNT = 100  # a bare eraseText deletes only 50 characters
_PLAYWRIGHT = '''\
"""Usage: python THIS_FILE URL. Set the REQUIRED_VARIABLES, and CHROMIUM to use a browser of your own."""

import os
import sys

from playwright.sync_api import expect, sync_playwright

WIDTH, HEIGHT = 360, 800
REQUIRED_VARIABLES = {variables!r}  # environment variables for the text that the recording masked


def shown(page, name="", label="", text=""):
    """The element with this id or class, label and text. An open dialog hides the rest of the page."""
    found = page.locator("html:not(:has(:modal)) *, :modal, :modal *")
    if name:
        marks = ("id", "data-testid", "data-test", "data-cy", "name", "class~")
        found = found.and_(page.locator(",".join(f'[{{mark}}="{{name}}"]' for mark in marks)))
    if label:
        found = found.and_(page.get_by_label(label, exact=True).or_(page.get_by_alt_text(label, exact=True)))
    if text:
        found = found.and_(page.get_by_text(text, exact=True))
    return found.filter(visible=True).first


def walk(page):
{steps}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if missing := [name for name in REQUIRED_VARIABLES if name not in os.environ]:
        sys.exit("Set these environment variables: " + ", ".join(missing))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM"))
        page = browser.new_page(viewport={{"width": WIDTH, "height": HEIGHT}}, is_mobile=True, has_touch=True)
        page.goto(sys.argv[1])
        walk(page)
        print("Reached", page.url)
'''


class Mark(NamedTuple):
    """What tells a control from the others on its screen. With none of these, only its place does."""

    id: str = ""
    description: str = ""
    text: str = ""


def _mark(deed: Deed) -> Mark:
    if deed.control is None or isinstance(deed.action, Swipe):
        return Mark()
    screen, element = deed.screen, deed.control.element
    namesakes = sum(e.resource_id == element.resource_id for e in screen.elements)
    if element.resource_id and namesakes == 1 and not _is_row(screen, element):
        return Mark(id=element.resource_id)
    for part in screen.subtree(element):
        for mark in (Mark(description=part.description), Mark(text="" if part.editable else part.text)):
            words = mark.description or mark.text
            if words and PASSWORD_MASK not in words and _times_shown(screen, words) == 1:
                return mark
    return Mark()


def _is_row(screen: Screen, element: Element) -> bool:
    return not element.editable and any(above.role == "list" for above in screen.ancestors(element))


def _times_shown(screen: Screen, words: str) -> int:
    return sum(words in (element.text, element.description) for element in screen.elements)


def _shares(deed: Deed) -> list[tuple[float, float]]:
    return [(x / deed.screen.width, y / deed.screen.height) for x, y in deed.action.points]


def _drop_repeated_keypad_taps(deeds: Iterable[Deed]) -> Iterator[Deed]:
    """A recording has one masked step for each tap on a keypad, and a script enters the whole PIN once."""
    for is_keypad, group in groupby(deeds, is_keypad_entry):
        yield from islice(group, 1 if is_keypad else None)


def _title(step: PathStep) -> Mark | None:
    """With its id, since a tab on every page may have the same words."""
    title = title_of(step.after)
    if title is None or not title.text or PASSWORD_MASK in title.text or any(map(str.isdigit, title.text)):
        return None
    return Mark(title.resource_id, text=title.text)


def _cannot(deed: Deed, tool: str) -> InputError:
    return InputError(f"the path needs '{deed.action.gesture}', which the {tool} export lacks; choose another path")


def maestro(path: Path, *, launches: bool) -> str:
    commands: list[Any] = ["launchApp"] if launches else []
    variables = ScriptVariables()
    for step in path.steps:
        for deed in _drop_repeated_keypad_taps((*step.first, step.deed)):
            if deed is step.deed and step.scroll and any(_mark(deed)):
                commands.append({"scrollUntilVisible": {"element": _selector(deed), "direction": step.scroll.upper()}})
            commands += _maestro_commands(deed, step.move.source, variables)
        commands += ["waitForAnimationToEnd"] * step.move.waits
        if title := _title(step):
            commands.append({"assertVisible": {name: _pattern(v) for name, v in title._asdict().items() if v}})
    header = {"appId": _no_script(path.app), "name": _no_script(" > ".join(path.names))}
    # Maestro would type "undefined" for a variable that is not set.
    assertions = [
        {"assertTrue": {"condition": f"${{!!{_format_maestro_variable(name)}}}", "label": f"MAESTRO_{name} is set"}}
        for name in variables.names
    ]
    return yaml.safe_dump_all([header, assertions + commands], allow_unicode=True, sort_keys=False, width=1000)


def _format_maestro_variable(name: str) -> str:
    """Maestro imports only `MAESTRO_*` variables from the shell. The bare name is set by `maestro test -e`."""
    return f"(MAESTRO_{name} || {name})"


def _maestro_commands(deed: Deed, page: str, variables: ScriptVariables) -> Iterator[Any]:
    match action := deed.action:
        case Click() | LongPress():
            yield {"tapOn" if isinstance(action, Click) else "longPressOn": _selector(deed)}
        case Swipe():
            yield {"swipe": dict(zip(("start", "end"), _percentages(deed), strict=True))}
        case Type() if is_keypad_entry(deed):
            pin = _format_maestro_variable(variables.get_pin_variable(page).name)
            tap_next_digit = [{"tapOn": f"${{{pin}[output.pinIndex]}}"}, {"evalScript": "${output.pinIndex += 1}"}]
            yield {"evalScript": "${output.pinIndex = 0}"}
            yield {"repeat": {"times": f"${{{pin}.length}}", "commands": tap_next_digit}}
        case Type():
            yield from [{"tapOn": _selector(deed)}] if action.points or any(_mark(deed)) else []
            yield {"eraseText": max(_MIN_ERASE_COUNT, len(deed.control.element.text) if deed.control else 0)}
            for part in variables.split_text(page, deed):
                if isinstance(part, Variable):
                    yield {"inputText": f"${{{_format_maestro_variable(part.name)}}}"}
                else:  # Maestro would run ${...} as JavaScript, so it is typed in two parts.
                    yield from ({"inputText": literal} for literal in re.split(r"(?<=\$)(?={)", part))
        case Key(key="back"):
            yield "back"
        case Key(key="enter"):
            yield {"pressKey": "Enter"}
        case Wait():
            yield "waitForAnimationToEnd"
        case _:
            raise _cannot(deed, "Maestro")


def _selector(deed: Deed) -> dict[str, str]:
    mark = _mark(deed)
    if mark.id:
        return {"id": _pattern(mark.id)}
    return {"text": _pattern(mark.description or mark.text)} if any(mark) else {"point": _percentages(deed)[0]}


def _percentages(deed: Deed) -> list[str]:
    return [",".join(f"{min(max(share, 0), 0.99):.0%}" for share in point) for point in _shares(deed)]


def _pattern(text: str) -> str:
    """Maestro reads a selector as a regular expression."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _no_script(text: str) -> str:
    return printable(text).replace("${", "$ {")


def playwright(path: Path, *, launches: bool) -> str:
    lines = [] if launches else [f"# The URL must open {path.names[0]!r}."]
    variables = ScriptVariables()
    for step in path.steps:
        lines.append(printable(f"# {step.page} > {step.leads_to}"))
        deeds = _drop_repeated_keypad_taps((*step.first, step.deed))
        lines += (_playwright_line(deed, step.move.source, variables) for deed in deeds)
        if title := _title(step):
            lines.append(f"expect({_locator(title)}).to_be_visible()")
    steps = "\n".join(f"    {line}" for line in [*lines, *["pass"] * (not path.steps)])
    return _PLAYWRIGHT.format(steps=steps, variables=variables.names)


def _locator(mark: Mark) -> str:
    given = {"name": mark.id.rpartition("/")[2], "label": mark.description, "text": mark.text}
    arguments = ", ".join(f"{name}={value!r}" for name, value in given.items() if value)
    return f"shown(page, {arguments})" if arguments else ""


def _format_python_expression(part: str | Variable) -> str:
    return f'os.environ["{part.name}"]' if isinstance(part, Variable) else repr(part)


def _playwright_line(deed: Deed, page: str, variables: ScriptVariables) -> str:
    element, points = _locator(_mark(deed)), _shares(deed)
    place = f"{points[0][0]:.3f} * WIDTH, {points[0][1]:.3f} * HEIGHT" if points else ""
    match deed.action:
        case Click():
            return f"{element}.click()" if element else f"page.mouse.click({place})"
        case LongPress():
            return f"{element}.click(delay=600)" if element else f"page.mouse.click({place}, delay=600)"
        case Swipe():
            (x, y), (x2, y2) = points
            return f"page.mouse.move({place}); page.mouse.wheel({x - x2:.3f} * WIDTH, {y - y2:.3f} * HEIGHT)"
        case Type() if is_keypad_entry(deed):
            pin = _format_python_expression(variables.get_pin_variable(page))
            return f"for digit in {pin}: shown(page, text=digit).or_(shown(page, label=digit)).first.click()"
        case Type():
            text = " + ".join(map(_format_python_expression, variables.split_text(page, deed))) or "''"
            focus = f"page.mouse.click({place}); " if place else ""
            return f"{element}.fill({text})" if element else f'{focus}page.locator(":focus").fill({text})'
        case Key(key="back"):
            return 'page.keyboard.press("Escape")' if is_overlay(deed.screen) else "page.go_back()"
        case Key(key="enter"):
            return 'page.keyboard.press("Enter")'
        case Wait():
            return 'page.wait_for_load_state("networkidle")'
    raise _cannot(deed, "Playwright")


PATH_FORMATS: dict[str, Callable[..., str]] = {"maestro": maestro, "playwright": playwright}
