"""The one definition of what can be done to a screen, on a phone or a desktop. Coordinates are pixels."""

import dataclasses
import json
import re
from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.dataclasses import dataclass
from pydantic_core import ArgsKwargs

from tapgraph.errors import InputError, did_you_mean
from tapgraph.limits import MAX_TYPED_CHARACTERS

GRID_COLUMNS, GRID_ROWS = 6, 12
Direction = Literal["up", "down", "left", "right"]


def _rounded(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    try:
        number = round(float(value))
    except TypeError, ValueError, OverflowError:
        raise ValueError("must be a number") from None
    if abs(number) >= 2**31:
        raise ValueError("is too large")
    return number


def _are_fractions(coordinates: list[Any]) -> bool:
    try:
        return all(0 <= float(value) <= 1 for value in coordinates) and any(float(value) % 1 for value in coordinates)
    except TypeError, ValueError, OverflowError:
        return False


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _key_name(value: Any) -> Any:
    return value.strip().lower().removeprefix("keycode_") if isinstance(value, str) else value


Pixel = Annotated[int, BeforeValidator(_rounded)]
Text = Annotated[str, Field(max_length=MAX_TYPED_CHARACTERS)]
_CONFIG = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


@dataclass(frozen=True, config=_CONFIG)
class Action:
    """The base of all actions."""

    type: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _refuse_fractions(cls, given: Any) -> Any:
        """Rounded to pixels, fractions of the screen would all land in its corner."""
        if isinstance(given, ArgsKwargs):
            values = dict(zip(cls.__match_args__, given.args, strict=False)) | (given.kwargs or {})
            if _are_fractions([values[name] for name in ("x", "y", "x2", "y2") if name in values]):
                raise ValueError("the point is given as shares of the screen, not in pixels or 0-999 coordinates")
        return given

    @property
    def points(self) -> tuple[tuple[int, int], ...]:
        """Where the action touches the screen: nowhere, one point, or a start and an end."""
        values = vars(self)
        return tuple((values[x], values[y]) for x, y in (("x", "y"), ("x2", "y2")) if values.get(x) is not None)

    @property
    def gesture(self) -> str:
        """The action without its place or text, such as `click`, `swipe up` or `key back`."""
        return self.type

    def scaled(self, x_factor: float, y_factor: float) -> Self:
        factors = {"x": x_factor, "x2": x_factor, "y": y_factor, "y2": y_factor}
        moved: dict[str, Any] = {
            name: int(value * factors[name])
            for name, value in vars(self).items()
            if name in factors and value is not None
        }
        return dataclasses.replace(self, **moved)

    def grid_key(self, width: int, height: int) -> str:
        """The cell of each point on the 6 by 12 grid, as `column,row` or `column,row>column,row`."""
        return ">".join(f"{x * GRID_COLUMNS // width},{y * GRID_ROWS // height}" for x, y in self.points)

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type} | {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        """The form that `parse_action` reads back."""
        values = (value for value in vars(self).values() if value is not None)
        return " ".join([self.type, *(_written(value, quoted=isinstance(self, Type | Answer)) for value in values)])


def _written(value: object, *, quoted: bool) -> str:
    plain = not isinstance(value, str) or (not quoted and re.fullmatch(r"[\w.+]+", value))
    return str(value) if plain else json.dumps(value, ensure_ascii=False)


def _direction(dx: int, dy: int) -> Direction:
    if abs(dx) > abs(dy):
        return "right" if dx > 0 else "left"
    return "down" if dy > 0 else "up"


@dataclass(frozen=True, config=_CONFIG)
class _AtPoint(Action):
    x: Pixel
    y: Pixel


@dataclass(frozen=True, config=_CONFIG)
class _Stroke(_AtPoint):
    x2: Pixel
    y2: Pixel


@dataclass(frozen=True, config=_CONFIG)
class Click(_AtPoint):
    """Tap a point, or click it with the left button."""

    type = "click"


@dataclass(frozen=True, config=_CONFIG)
class LongPress(_AtPoint):
    """Touch a point and hold."""

    type = "long_press"


@dataclass(frozen=True, config=_CONFIG)
class Swipe(_Stroke):
    """Move a finger from (x, y) to (x2, y2)."""

    type = "swipe"

    @property
    def direction(self) -> Direction:
        """The way the finger moves."""
        return _direction(self.x2 - self.x, self.y2 - self.y)

    @property
    def gesture(self) -> str:
        return f"swipe {self.direction}"


@dataclass(frozen=True, config=_CONFIG)
class Type(Action):
    """Set the text of the field at (x, y), or of the field that has the focus."""

    type = "type"
    text: Text
    x: Pixel | None = None
    y: Pixel | None = None

    def __post_init__(self) -> None:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both x and y, or neither")


@dataclass(frozen=True, config=_CONFIG)
class Key(Action):
    """Press a key: back, home, enter or menu on a phone; a key or a chord such as ctrl+s on a desktop."""

    type = "key"
    key: Annotated[str, Field(min_length=1, max_length=100), BeforeValidator(_key_name)]

    @property
    def gesture(self) -> str:
        return f"key {self.key}"


@dataclass(frozen=True, config=_CONFIG)
class Open(Action):
    """Launch an app."""

    type = "open"
    app: Text

    @property
    def gesture(self) -> str:
        return f"open {self.app}"


@dataclass(frozen=True, config=_CONFIG)
class Close(Action):
    """Kill an app."""

    type = "close"
    app: Text = ""


@dataclass(frozen=True, config=_CONFIG)
class Wait(Action):
    """Do nothing while the screen settles."""

    type = "wait"


@dataclass(frozen=True, config=_CONFIG)
class Stop(Action):
    """End the task, as a success or a failure."""

    type = "stop"
    status: Annotated[Literal["success", "failure"], BeforeValidator(_lowered)] = "success"


@dataclass(frozen=True, config=_CONFIG)
class Answer(Action):
    """Reply to the user with text."""

    type = "answer"
    text: Text


@dataclass(frozen=True, config=_CONFIG)
class DoubleClick(_AtPoint):
    """Click a point twice."""

    type = "double_click"


@dataclass(frozen=True, config=_CONFIG)
class TripleClick(_AtPoint):
    """Click a point three times."""

    type = "triple_click"


@dataclass(frozen=True, config=_CONFIG)
class RightClick(_AtPoint):
    """Click a point with the right button."""

    type = "right_click"


@dataclass(frozen=True, config=_CONFIG)
class MiddleClick(_AtPoint):
    """Click a point with the middle button."""

    type = "middle_click"


@dataclass(frozen=True, config=_CONFIG)
class Hover(_AtPoint):
    """Move the pointer to a point."""

    type = "hover"


@dataclass(frozen=True, config=_CONFIG)
class Drag(_Stroke):
    """Hold the left button and move from (x, y) to (x2, y2)."""

    type = "drag"


@dataclass(frozen=True, config=_CONFIG)
class Scroll(_AtPoint):
    """Turn the wheel at a point. A positive dy brings in what is below, and a positive dx what is to the right."""

    type = "scroll"
    dx: Pixel = 0
    dy: Pixel = 0

    @property
    def gesture(self) -> str:
        return f"scroll {_direction(self.dx, self.dy)}"


PhoneAction = Click | LongPress | Swipe | Type | Key | Open | Close | Wait | Stop | Answer
DesktopAction = DoubleClick | TripleClick | RightClick | MiddleClick | Hover | Drag | Scroll
ACTIONS: dict[str, type[Action]] = {kind.type: kind for kind in get_args(PhoneAction | DesktopAction)}

_SYNONYMS = {"tap": Click, "touch": Click, "longtap": LongPress, "longclick": LongPress, "launch": Open, "press": Key}
_BY_SPELLING = {name.replace("_", ""): kind for name, kind in ACTIONS.items()} | _SYNONYMS
_PHONE_KEY = re.compile(r"(?:press_|navigate_)?(back|home|enter|menu)(?:\(\))?")
_CALL = re.compile(r"\s*(?P<name>(?i:(?:long|double|triple|right|middle)[ -])?\w+):?\s*(?P<rest>.*)", re.DOTALL)
_TEXT_AND_POINT = re.compile(r"^\d{1,4}[ ,]+\d{1,4} +[^\d\s]|[^\d\s] +\d{1,4}[ ,]+\d{1,4}$")
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?("(?:[^"\\]|\\.)*"|'[^']*'|“[^”]*”|‘[^’]*’|[^\s,，;()（）\[\]]+)""")
_JOINING_WORDS = ("at", "from", "to", "->", "→")
_MAX_WORDS = 12


def parse_action(value: str | Mapping[str, Any] | Action) -> Action:
    """Reads an action as people type it, or as the JSON object of a request.

    >>> parse_action("tap 540,1200") == parse_action({"type": "click", "x": 540, "y": 1200}) == Click(540, 1200)
    True
    """
    if isinstance(value, Action):
        return value
    if isinstance(value, str):
        return _from_text(value)
    if not isinstance(value, Mapping):
        raise InputError("an action is text such as 'click 540 1200', or an object with a 'type'")
    fields = {str(name).strip().lower(): field for name, field in value.items() if field is not None}
    return _built(_kind(str(fields.pop("type", ""))), [], fields)


def _kind(name: str) -> type[Action]:
    if kind := _BY_SPELLING.get(re.sub(r"[\s_-]", "", name.lower())):
        return kind
    hint = did_you_mean(name.lower(), ACTIONS) or f"; use one of {', '.join(ACTIONS)}"
    raise InputError(f"unknown action {name[:40]!r}{hint}")


def _from_text(text: str) -> Action:
    if len(text) > 2 * MAX_TYPED_CHARACTERS:
        raise InputError(f"the action is too long: at most {MAX_TYPED_CHARACTERS} characters can be typed")
    text = text.removeprefix("\ufeff")
    if text.lstrip().startswith("{"):
        try:
            return parse_action(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InputError(f"the action is not valid JSON: {error}") from None
    if key := _PHONE_KEY.fullmatch(text.strip().lower()):
        return Key(key[1])
    call = _CALL.fullmatch(text.strip())
    if not call:
        raise InputError("an action starts with its name, as in 'click 540 1200'")
    kind, rest = _kind(call["name"]), call["rest"]
    if kind in (Type, Answer, Open, Close) and rest and not re.match(r"""["'“‘(（]|(text|app|x|y)\s*=""", rest):
        if kind is Type and _TEXT_AND_POINT.search(rest):
            raise InputError('those two numbers may be text or a point; quote the text, as in: type "hello" 540 300')
        return _built(kind, [rest], {})
    arguments = [found.groups("") for found in islice(_ARGUMENT.finditer(rest), _MAX_WORDS)]
    values = [_unquoted(word) for name, word in arguments if not name and not _joins(word, kind)]
    return _built(kind, values, {name.lower(): _unquoted(word) for name, word in arguments if name})


def _joins(word: str, kind: type[Action]) -> bool:
    """As in `swipe from 1,2 to 3,4`."""
    return issubclass(kind, _AtPoint) and word.lower() in _JOINING_WORDS


def _unquoted(word: str) -> str:
    if len(word) < 2 or (word[0], word[-1]) not in (('"', '"'), ("'", "'"), ("“", "”"), ("‘", "’")):
        return word
    try:
        return str(json.loads(word))
    except ValueError:
        return word[1:-1]


def _built(kind: type[Action], values: list[str], fields: dict[str, Any]) -> Action:
    names = [field.name for field in dataclasses.fields(kind)]
    usage = " ".join([kind.type, *map(str.upper, names)])
    if len(values) > len(names) or not fields.keys().isdisjoint(names[: len(values)]):
        raise InputError(f"{kind.type} has too many values; write it as '{usage}'")
    try:
        return kind(**dict(zip(names, values, strict=False)) | fields)
    except ValidationError as error:
        # Only the field and the rule are named: the value may be a password.
        first = error.errors()[0]
        problem = " ".join(
            [*(name for name in names if name in first["loc"]), first["msg"].removeprefix("Value error, ").lower()]
        )
        raise InputError(f"bad {kind.type} action: {problem}; write it as '{usage}'") from None
