"""Actions as calls of the `mobile_use` and `computer_use` tools, with coordinates from 0 to 999.

One table ties each of a tool's verbs to an action. The schema, the writer and the parser all follow from it.
"""

import dataclasses
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from tapgraph import actions as a
from tapgraph.actions import Action
from tapgraph.errors import InputError, ReplyError
from tapgraph.limits import MAX_TYPED_CHARACTERS
from tapgraph.models.tool_calls import parse_tool_call

Platform = Literal["mobile", "desktop"]
Arguments = dict[str, Any]
Size = tuple[int, int]

TOOL_NAMES: dict[Platform, str] = {"mobile": "mobile_use", "desktop": "computer_use"}
SCALE = 1000
_BUTTONS = ("Back", "Home", "Menu", "Enter")
_MOST_CALLS = 8
_MARKUP = re.compile(r"<(?=/?(?:tool_call|tool_response|tools|think|image|video|audio)>|\|)")


class _Verb(NamedTuple):
    kind: type[Action]
    arguments: tuple[str, ...]
    help: str = ""  # else the action's own


_SHARED = {
    "type": _Verb(a.Type, ("text",), "Set the text of the field that has the focus, or that the call before clicked."),
    "wait": _Verb(a.Wait, ("time",)),
    "answer": _Verb(a.Answer, ("text",)),
    "terminate": _Verb(a.Stop, ("status",)),
}
_VERBS: dict[Platform, dict[str, _Verb]] = {
    "mobile": {
        "click": _Verb(a.Click, ("coordinate",), "Tap a point."),
        "long_press": _Verb(a.LongPress, ("coordinate", "time")),
        "swipe": _Verb(a.Swipe, ("coordinate", "coordinate2"), "Move a finger from one point to another."),
        "system_button": _Verb(a.Key, ("button",), "Press one of the phone's buttons."),
        "key": _Verb(a.Key, ("text",), "Send an Android key event, such as volume_up."),
        "open": _Verb(a.Open, ("text",)),
        **_SHARED,
    },
    "desktop": {
        "key": _Verb(a.Key, ("keys",), "Press a key, or several together."),
        "mouse_move": _Verb(a.Hover, ("coordinate",)),
        "left_click": _Verb(a.Click, ("coordinate",), "Click a point with the left button."),
        "left_click_drag": _Verb(a.Drag, ("coordinate",), "Drag to a point from where the call before moved to."),
        "right_click": _Verb(a.RightClick, ("coordinate",)),
        "middle_click": _Verb(a.MiddleClick, ("coordinate",)),
        "double_click": _Verb(a.DoubleClick, ("coordinate",)),
        "triple_click": _Verb(a.TripleClick, ("coordinate",)),
        "scroll": _Verb(a.Scroll, ("pixels",), "Turn the wheel where the pointer is. Positive is up."),
        "hscroll": _Verb(a.Scroll, ("pixels",), "Scroll sideways where the pointer is. Positive is right."),
        **_SHARED,
    },
}
_POINT = {"type": "array", "items": {"type": "integer"}}
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "coordinate": _POINT | {"description": f"[x, y], each from 0 to {SCALE - 1}, from the top left corner."},
    "coordinate2": _POINT | {"description": "[x, y] of the end point."},
    "text": {"type": "string"},
    "button": {"type": "string", "enum": list(_BUTTONS)},
    "keys": {"type": "array", "items": {"type": "string"}},
    "pixels": {"type": "integer"},
    "time": {"type": "number", "description": "Seconds."},
    "status": {"type": "string", "enum": ["success", "failure"]},
}


class Parsed(NamedTuple):
    action: Action  # in pixels
    description: str  # the reply's Action line, or nothing


def tool_schema(platform: Platform) -> dict[str, Any]:
    verbs = _VERBS[platform]
    listing = "\n".join(f"* {name}({', '.join(v.arguments)}): {v.help or v.kind.__doc__}" for name, v in verbs.items())
    used = {name: shape for name, shape in _ARGUMENTS.items() if any(name in v.arguments for v in verbs.values())}
    properties = {"action": {"type": "string", "enum": list(verbs), "description": listing}} | used
    device = "a phone's touchscreen" if platform == "mobile" else "a computer's mouse and keyboard"
    function = {
        "name": TOOL_NAMES[platform],
        "description": f"Operate {device}. The screen's resolution is {SCALE - 1}x{SCALE - 1}.",
        "parameters": {"type": "object", "properties": properties, "required": ["action"]},
    }
    return {"type": "function", "function": function}


def can_call(action: Action, platform: Platform) -> bool:
    """Whether the tool has a verb for it. Neither can close an app."""
    return any(type(action) is verb.kind for verb in _VERBS[platform].values())


def platform_of(actions: Iterable[Action], size: Size) -> Platform:
    """The platform whose gestures these are or, where both have them all, the one that the screen's shape suggests."""
    done = list(actions)
    if any(isinstance(action, get_args(a.DesktopAction)) for action in done):
        return "desktop"
    is_touched = any(isinstance(x, a.Swipe | a.LongPress) or x == a.Key("back") for x in done)
    return "mobile" if is_touched or size[1] >= size[0] else "desktop"


def calls(action: Action, size: Size, platform: Platform) -> list[Arguments]:
    """The arguments of each call. Typing at a point, a drag and a scroll take a first call to place the pointer."""
    if not can_call(action, platform):
        raise InputError(f"{TOOL_NAMES[platform]} has no call for the action {action.type}; leave that step out")
    points = [
        [max(0, min(SCALE - 1, round(v * SCALE / s))) for v, s in zip(p, size, strict=True)] for p in action.points
    ]
    match action:
        case a.Type(text=text, x=int(x), y=int(y)):
            return calls(a.Click(x, y), size, platform) + calls(a.Type(text), size, platform)
        case a.Drag():
            return [_call("mouse_move", coordinate=points[0]), _call("left_click_drag", coordinate=points[1])]
        case a.Scroll(dx=dx, dy=dy):
            turns = [_call("scroll", pixels=-dy)] * bool(dy or not dx) + [_call("hscroll", pixels=dx)] * bool(dx)
            return [_call("mouse_move", coordinate=points[0]), *turns]
        case a.Key(key=key) if platform == "desktop":
            return [_call("key", keys=re.split(r"\+(?=.)", key))]
        case a.Key(key=key):
            return [_call("system_button", button=key.title()) if key.title() in _BUTTONS else _call("key", text=key)]
    name, verb = next((name, verb) for name, verb in _VERBS[platform].items() if verb.kind is type(action))
    fields = vars(action)
    values = dict(zip(("coordinate", "coordinate2"), points, strict=False))
    values |= {"time": 1, "text": fields.get("text", fields.get("app")), "status": fields.get("status")}  # type: ignore[dict-item]
    return [_call(name, **{argument: values[argument] for argument in verb.arguments})]


def _call(verb: str, **arguments: Any) -> Arguments:
    return {"action": verb} | arguments


def write_calls(action: Action, size: Size, platform: Platform) -> str:
    """The `<tool_call>` blocks of a reply."""
    bodies = ({"name": TOOL_NAMES[platform], "arguments": call} for call in calls(action, size, platform))
    texts = (_MARKUP.sub(r"\\u003c", json.dumps(body, ensure_ascii=False)) for body in bodies)
    return "\n".join(f"<tool_call>\n{text}\n</tool_call>" for text in texts)


def inert(text: str) -> str:
    """Text that a chat template or a trainer cannot take for a tag of its own, such as `<image>`."""
    return _MARKUP.sub("< ", text)


def parse_reply(reply: str, size: Size, platform: Platform) -> Parsed:
    """The one action that a model's reply calls for. Raises `ReplyError` if there is none, or more than one."""
    if len(reply) > 8 * MAX_TYPED_CHARACTERS:
        raise ReplyError("the reply is too long")
    said, *blocks = reply.rpartition("</think>")[2].split("<tool_call>")
    if not 0 < len(blocks) <= _MOST_CALLS:
        raise ReplyError(f"the reply has {len(blocks) or 'no'} tool calls")
    try:
        bodies = [parse_tool_call(block) for block in blocks]
        if any(body["name"] != TOOL_NAMES[platform] for body in bodies):
            raise ReplyError(f"the reply calls another tool than {TOOL_NAMES[platform]}")
        action = _joined([body["arguments"] for body in bodies], size, platform)
    except InputError as error:
        raise ReplyError(f"the reply's call is wrong: {str(error).partition(';')[0]}") from None
    except KeyError as error:
        raise ReplyError(f"the reply's call lacks {error}") from None
    except ValueError, TypeError, AttributeError, RecursionError:
        raise ReplyError(
            "the reply's call is not a JSON object or a <function> tag with a name and arguments"
        ) from None
    lines = re.findall(r"^[ \t*]*Action\**:\**(.*)$", said, re.MULTILINE)
    return Parsed(action, lines[-1].strip().encode(errors="replace").decode() if lines else "")


def _joined(all_calls: list[Mapping[str, Any]], size: Size, platform: Platform) -> Action:
    done: Action | None = None
    for call in all_calls:
        pointer = done.points[-1] if done and done.points else (size[0] // 2, size[1] // 2)
        action = _action(call, pointer, size, platform)
        match done, action:
            case None, a.Drag() if "coordinate2" not in call:
                raise ReplyError("the reply drags from nowhere")
            case (None, _) | (a.Hover(), a.Drag() | a.Scroll()):
                done = action
            case a.Hover(), _ if action.points:
                done = action
            case a.Click(x=x, y=y), a.Type(text=text):
                done = a.Type(text, x, y)
            case a.Scroll(dx=dx, dy=dy), a.Scroll():
                done = a.Scroll(*pointer, dx + vars(action)["dx"], dy + vars(action)["dy"])
            case _:
                raise ReplyError("the reply calls for more than one action")
    assert done is not None
    return done


def _action(call: Mapping[str, Any], pointer: tuple[int, int], size: Size, platform: Platform) -> Action:
    name = call["action"]
    if (verb := _VERBS[platform].get(name)) is None:
        raise ReplyError(f"{TOOL_NAMES[platform]} has no action {str(name)[:40]!r}")
    points = [_pixels(call[key], size) for key in ("coordinate", "coordinate2") if call.get(key) is not None]
    values: list[Any]
    if verb.kind is a.Scroll:
        turn = float(call["pixels"])
        values = [*(points or [pointer])[0], *((0, -turn) if name == "scroll" else (turn, 0))]
    elif verb.kind is a.Drag:
        values = [
            *(points[0] if len(points) == 2 else pointer),
            *_pixels(call.get("coordinate2") or call["coordinate"], size),
        ]
    else:
        values = [value for key in verb.arguments if key != "time" for value in _values(key, call[key], size)]
        if verb.kind is a.Type and points:
            values += points[0]
    names = (field.name for field in dataclasses.fields(verb.kind))
    return a.parse_action({"type": verb.kind.type} | dict(zip(names, values, strict=False)))


def _values(argument: str, value: Any, size: Size) -> tuple[Any, ...]:
    if argument.startswith("coordinate"):
        return _pixels(value, size)
    return ("+".join(value) if argument == "keys" and isinstance(value, list) else value,)


def _pixels(point: Any, size: Size) -> tuple[int, int]:
    is_pair = isinstance(point, list) and len(point) == 2 and all(type(v) in (int, float) for v in point)
    if not (is_pair and all(0 <= v <= SCALE for v in point)):  # some models count up to 1000
        raise ReplyError(f"the reply's coordinate is not [x, y] from 0 to {SCALE - 1}")
    x, y = (min(side - 1, round(v * side / SCALE)) for v, side in zip(point, size, strict=True))
    return x, y
