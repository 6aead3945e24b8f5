"""Edits as a model writes them: grouped by kind and without field names, to spend few tokens."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tapgraph.errors import InputError
from tapgraph.screen.edits import Add, Create, Edit, FillImage, Move, Remove, SetState, SetText, Shift
from tapgraph.screen.element import Role
from tapgraph.screen.listing import listed
from tapgraph.screen.screen import Screen

GUIDE = """\
Edits are one JSON object. Leave out the keys that you do not need. They are applied in this order:
"remove": [id, ...] removes elements with all that they hold; the rows after them close the gap.
"move": [[id, left, top, right, bottom], ...] gives elements new boxes; what they hold moves with them.
"new": [[parent, role, left, top, right, bottom, text, name], ...] adds an element that is like no other. \
Add true after the name if it is clickable. The text of an image describes its picture. New elements take the next ids.
"add": [[id, [text, ...]], ...] adds a copy of an element, such as a row, after the last of its siblings. \
The texts replace the copy's texts in order. [id, texts, parent, index] puts the copy among that parent's children, \
and [id, texts, parent, index, left, top] puts it at that point.
"text": [[id, text], ...] sets texts.
"state": [[id, state], ...] with checked, unchecked, selected, unselected, focused, unfocused, enabled or disabled.
"image": [[id, description], ...] gives an image a new picture. Images that you do not name keep theirs.
"shift": [[dx, dy, [id, ...]], ...] moves elements by a distance.
Example: {"remove":[9],"add":[[12,["Oat milk","2 l"]]],"text":[[4,"3 items"]],"state":[[7,"checked"]]}"""

_LONGEST_BOX = 4  # screens; a picture is scaled to its box
_STATE_WORDS = {
    "checked": ("unchecked", "checked"),
    "selected": ("unselected", "selected"),
    "focused": ("unfocused", "focused"),
    "enabled": ("disabled", "enabled"),
}
_STATES = {word: {name: bool(on)} for name, words in _STATE_WORDS.items() for on, word in enumerate(words)}
_State = Literal["checked", "unchecked", "selected", "unselected", "focused", "unfocused", "enabled", "disabled"]
type Id = int
type Text = str
type Number = Annotated[int, Field(ge=-99_999, le=99_999)]


class WrittenEdits(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    remove: list[Id] = []
    move: list[tuple[Id, Number, Number, Number, Number]] = []
    new: list[
        tuple[Number, Role, Number, Number, Number, Number, Text, Text]
        | tuple[Number, Role, Number, Number, Number, Number, Text, Text, bool]
    ] = []
    add: list[
        tuple[Id, list[Text]]
        | tuple[Id, list[Text], Number, Number]
        | tuple[Id, list[Text], Number, Number, Number, Number]
    ] = []
    text: list[tuple[Id, Text]] = []
    state: list[tuple[Id, _State]] = []
    image: list[tuple[Id, Text]] = []
    shift: list[tuple[Number, Number, list[Id]]] = []

    def edits(self, reference: Screen) -> list[Edit]:
        """Models repeat ids, so what the reply has removed already is not removed or changed again."""
        longest = _LONGEST_BOX * max(reference.width, reference.height)
        for left, top, right, bottom in [move[1:] for move in self.move] + [new[2:6] for new in self.new]:
            if max(right - left, bottom - top) > longest:
                raise InputError(f"an edit makes a box longer than the limit of {longest:,} pixels")
        gone: set[int] = set()
        edits: list[Edit] = []
        for removed in self.remove:
            if removed not in gone:
                edits.append(Remove(id=removed))
                if removed in reference.by_id:
                    gone.update(element.id for element in reference.subtree(reference.by_id[removed]))
        return edits + [edit for edit in self._others() if getattr(edit, "id", None) not in gone]

    def _others(self) -> Iterator[Edit]:
        yield from (Move(id=move[0], box=move[1:]) for move in self.move)
        for new in self.new:
            yield Create(parent=new[0], role=new[1], box=new[2:6], text=new[6], name=new[7], clickable=any(new[8:]))
        for add in self.add:
            place = dict(zip(("parent", "index"), add[2:4], strict=False))
            yield Add.model_validate({"like": add[0], "texts": add[1], "at": add[4:] or None} | place)
        yield from (SetText(id=element, text=text) for element, text in self.text)
        yield from (SetState.model_validate({"id": element} | _STATES[word]) for element, word in self.state)
        yield from (FillImage(id=element, picture=picture) for element, picture in self.image)
        yield from (Shift(id=element, dx=dx, dy=dy) for dx, dy, ids in self.shift for element in dict.fromkeys(ids))


def edits_schema(reference: Screen, max_list_items: int | None = None) -> dict[str, Any]:
    """The JSON schema of the edits to this reference. It allows only the ids that the model is shown."""
    schema = WrittenEdits.model_json_schema()
    schema["$defs"]["Id"]["enum"] = sorted(listed(reference))  # never empty, which vLLM refuses: the window is listed
    if removable := sorted(listed(reference) - {reference.elements[0].id}):
        schema["properties"]["remove"]["items"] = {"type": "integer", "enum": removable}
    if max_list_items:
        _bound_lists(schema, max_list_items)
    return schema


def _bound_lists(part: Any, most: int) -> None:
    if isinstance(part, dict) and part.get("type") == "array":
        part.setdefault("maxItems", most)
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _bound_lists(inner, most)


def edits_json(edits: Iterable[Edit]) -> str:
    """What a model should write for these edits. They must be in the order of the keys, as `edits_between` has them."""
    runs = [(op, list(run)) for op, run in groupby(edits, lambda edit: edit.op)]
    ops = [op for op, _ in runs]
    if ops != [op for op in WrittenEdits.model_fields if op in ops]:
        raise InputError(f"these edits cannot be written; order them as {', '.join(WrittenEdits.model_fields)}")
    written = {op: [entry for edit in run for entry in _entries(edit)] for op, run in runs}
    if "shift" in written:
        alike = groupby(written["shift"], lambda entry: entry[:2])
        written["shift"] = [[*distance, [entry[2] for entry in entries]] for distance, entries in alike]
    return json.dumps(written, ensure_ascii=False, separators=(",", ":"))


def _entries(edit: Edit) -> list[Any]:
    match edit:
        case Remove():
            return [edit.id]
        case Create():
            return [[edit.parent, edit.role, *edit.box, edit.text, edit.name, *[True] * edit.clickable]]
        case Add():
            place = [] if (edit.parent, edit.index, edit.at) == (None,) * 3 else [edit.parent, edit.index]
            if edit.donor is not None or None in place:
                raise InputError("this copy cannot be written; give it no donor, and both a parent and an index")
            return [[edit.like, edit.texts, *place, *(edit.at or ())]]
        case SetText():
            return [[edit.id, edit.text]]
        case SetState():
            states = edit.model_dump(include=set(_STATE_WORDS), exclude_none=True)
            return [[edit.id, _STATE_WORDS[name][on]] for name, on in states.items()]
        case FillImage():
            return [[edit.id, edit.picture]]
        case Shift():
            return [[edit.dx, edit.dy, edit.id]]
        case Move():
            return [[edit.id, *edit.box]]
