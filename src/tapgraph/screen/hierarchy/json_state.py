"""JSON hierarchies: DroidBot's state files, and Rico's."""

import msgspec

from tapgraph.errors import InputError
from tapgraph.limits import MAX_ELEMENTS
from tapgraph.screen.element import NO_PARENT, Box, Element
from tapgraph.screen.hierarchy import rico
from tapgraph.screen.hierarchy.secret_words import holds_secret
from tapgraph.screen.hierarchy.tree import Coordinate, Tree, TreeBuilder, role_of


class _View(msgspec.Struct, gc=False):
    bounds: tuple[tuple[Coordinate, Coordinate], tuple[Coordinate, Coordinate]]
    parent: int = NO_PARENT
    widget: str | None = msgspec.field(name="class", default=None)
    package: str | None = None
    resource_id: str | None = None
    text: str | None = None
    content_description: str | None = None
    visible: bool = True
    enabled: bool = True
    clickable: bool = False
    long_clickable: bool = False
    scrollable: bool = False
    editable: bool = False
    checkable: bool = False
    checked: bool = False
    selected: bool = False
    focused: bool = False
    is_password: bool = False


class _Activity(msgspec.Struct):
    root: rico.Node


class _State(msgspec.Struct):
    views: list[_View] | str | None = None
    foreground_activity: str | None = None
    width: Coordinate | None = None
    height: Coordinate | None = None
    activity: _Activity | str | None = None  # this and the next are Rico's
    activity_name: str | None = None


_DECODER = msgspec.json.Decoder(_State)
_MAX_OBJECTS = 10 * MAX_ELEMENTS


def _decoded(data: bytes) -> _State:
    # Counted before decoding, since an object takes many times the memory of its text.
    if len(data) > 3 * _MAX_OBJECTS and data.count(b"{") > _MAX_OBJECTS:
        raise InputError(f"it has more than the limit of {MAX_ELEMENTS:,} elements")
    try:
        return _DECODER.decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"not a DroidBot or Rico state file ({str(error)[:200]})") from None


def json_password_texts(data: bytes) -> set[str]:
    state = _decoded(data)
    elements = [_element(view, 0, NO_PARENT) for view in state.views] if isinstance(state.views, list) else []
    if isinstance(state.activity, _Activity):
        elements += rico.all_elements(state.activity.root)
    return {element.text for element in elements if holds_secret(element)}


def read_json_state(data: bytes) -> Tree:
    state = _decoded(data)
    if isinstance(state.activity, _Activity):
        return rico.read_rico(state.activity.root, state.activity_name or "")
    if not isinstance(state.views, list):
        raise InputError("not a DroidBot or Rico state file with a list of views; give the screenshot alone")
    builder, kept, package = TreeBuilder(), dict[int, int](), ""
    for index, view in enumerate(state.views):
        kept[index] = parent = kept.get(view.parent, NO_PARENT)
        if view.visible:
            kept[index] = builder.add(_element(view, builder.next_id, parent))
            package = package or view.package or ""
    app, _, activity = (state.foreground_activity or "").partition("/")
    # The two are captured at different moments, and the views are what the screen shows.
    if package and package != app:
        app, activity = package, ""
    return Tree(builder.finish(), app, activity.rpartition(".")[2], state.width or 0, state.height or 0)


def _element(view: _View, number: int, parent: int) -> Element:
    widget = view.widget or ""
    return Element(
        number,
        parent,
        "input" if view.editable else role_of(widget),
        Box(*view.bounds[0], *view.bounds[1]),
        view.text or "",
        view.content_description or "",
        view.resource_id or "",
        widget,
        clickable=view.clickable,
        long_clickable=view.long_clickable,
        scrollable=view.scrollable,
        editable=view.editable,
        checkable=view.checkable,
        checked=view.checked,
        selected=view.selected,
        focused=view.focused,
        enabled=view.enabled,
        password=view.is_password,
    )
