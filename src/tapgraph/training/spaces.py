"""The environment's spaces. Elements are arrays of a fixed shape, so vector environments can share their memory."""

import string
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tapgraph.actions import Click, Key, LongPress, Stop, Swipe, Type, Wait, parse_action
from tapgraph.errors import InputError
from tapgraph.limits import MAX_TYPED_CHARACTERS
from tapgraph.screen.element import Role
from tapgraph.screen.screen import Screen

MOST_ELEMENTS, LONGEST_TEXT = 256, 64
ROLES: tuple[str, ...] = get_args(Role)
FLAGS = ("interactive", "editable", "scrollable", "checked", "selected", "focused", "enabled")
Table = dict[str, NDArray[Any]]


class ActionSpace(spaces.Text):
    """Whatever `parse_action` reads, such as "click 540 1200". A sample is a well-formed action."""

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(MAX_TYPED_CHARACTERS, charset=string.printable)
        self._size = size

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        x, y, x2, y2 = map(int, self.np_random.integers(self._size * 2))
        others = LongPress(x, y), Swipe(x, y, x2, y2), Type("test", x, y), Key("back"), Wait(), Stop()
        draw = int(self.np_random.integers(3 * len(others)))
        return str(others[draw] if draw < len(others) else Click(x, y))

    def contains(self, x: Any) -> bool:
        try:
            parse_action(x)
        except InputError:
            return False
        return True


def elements_space(size: tuple[int, int]) -> spaces.Dict:
    return spaces.Dict(
        role=spaces.Box(-1, len(ROLES) - 1, (MOST_ELEMENTS,), np.int8),
        box=spaces.Box(0, max(size), (MOST_ELEMENTS, 4), np.int32),
        flags=spaces.Box(0, 1, (MOST_ELEMENTS, len(FLAGS)), np.int8),
        text=spaces.Box(0, 0x10FFFF, (MOST_ELEMENTS, LONGEST_TEXT), np.uint32),
    )


def element_table(screen: Screen, size: tuple[int, int]) -> Table:
    """A row for each element that says something or takes input. The rows past the last have the role -1."""
    table = {}
    for name, rows in _rows(screen, size).items():
        table[name] = np.full((MOST_ELEMENTS, *rows.shape[1:]), -(name == "role"), rows.dtype)
        table[name][: len(rows)] = rows
    return table


@lru_cache(maxsize=512)
def _rows(screen: Screen, size: tuple[int, int]) -> Table:
    shown = [e for e in screen.elements if e.interactive or e.text or e.description][:MOST_ELEMENTS]
    boxes = np.array([e.box for e in shown], float).reshape(-1, 4) * (
        (size[0] / screen.width, size[1] / screen.height) * 2
    )
    texts = np.array([e.text or e.description for e in shown], f"U{LONGEST_TEXT}")
    return {
        "role": np.array([ROLES.index(e.role) for e in shown], np.int8),
        "box": boxes.round().clip(0, size * 2).astype(np.int32),
        "flags": np.array([[getattr(e, flag) for flag in FLAGS] for e in shown], np.int8).reshape(-1, len(FLAGS)),
        "text": texts.view(np.uint32).reshape(-1, LONGEST_TEXT),
    }


def read_elements(table: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    """One observation's `elements` as plain rows: role, text, box and flags."""
    texts = np.ascontiguousarray(table["text"]).view(f"U{LONGEST_TEXT}").ravel()
    return [
        {"role": ROLES[role], "text": str(text), "box": tuple(box.tolist())}
        | dict(zip(FLAGS, map(bool, flags), strict=True))
        for role, text, box, flags in zip(table["role"], texts, table["box"], table["flags"], strict=True)
        if role >= 0
    ]
