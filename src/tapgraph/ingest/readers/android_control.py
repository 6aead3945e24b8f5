"""AndroidControl: TFRecords of whole episodes. Their screens are written out as files, for the ingest to load."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tapgraph.actions import Click, Key, LongPress, Open, Type, Wait
from tapgraph.files import read_bytes
from tapgraph.ingest.readers.archive import check_room
from tapgraph.ingest.readers.episodes import Frame, Planned, add_run, decoded, skipping
from tapgraph.ingest.readers.folder import Folder, Unreadable
from tapgraph.ingest.readers.gestures import WHOLE_SCREEN, point, scaled, scroll_to_show
from tapgraph.ingest.readers.tfrecord import Message, records_of, unpacked_head
from tapgraph.ingest.recording import Capture, Recording
from tapgraph.limits import MAX_ELEMENTS

NAME = "androidcontrol"
_SPLITS = "splits.json"
_MAX_SCREENS = 1000
_MAX_BAD_RECORDS = 3
# Field numbers in android_env's AndroidAccessibilityNodeInfo, under the names that DroidBot's states use.
_TEXTS = {"class": 3, "content_description": 4, "package": 6, "text": 7, "resource_id": 10}
_FLAGS = {
    "checkable": 12, "checked": 13, "clickable": 14, "editable": 15, "enabled": 16, "focused": 18,
    "long_clickable": 19, "is_password": 20, "scrollable": 21, "selected": 22, "visible": 23,
}  # fmt: skip
_NODE_ID, _NODE_BOUNDS, _NODE_HINT, _NODE_CHILDREN = 1, 2, 5, 25
_WINDOW_LAYER, _WINDOW_TYPE, _WINDOW_ACTIVE, _WINDOW_TREE = 4, 6, 8, 11
_APPLICATION = 1


class _Action(msgspec.Struct):
    action_type: str
    x: float = -1
    y: float = -1
    direction: str = ""
    app_name: str = ""
    text: str = ""


def matches(name: str, head: bytes) -> bool:
    start = unpacked_head(head)
    return b"\n\x0bscreenshots\x12" in start or b"\n\x13accessibility_trees\x12" in start


def read(folder: Folder, name: str) -> Iterator[Recording]:
    failed, splits, last_read = Recording(), {}, -1
    if _SPLITS in folder.files:
        with skipping(failed, folder.name_of(_SPLITS)):
            by_split = decoded(read_bytes(folder.file(_SPLITS)), dict[str, list[int]])
            splits = {episode: split for split, episodes in by_split.items() for episode in episodes}
    with skipping(failed, folder.name_of(name)):
        for index, record in enumerate(records_of(folder.file(name))):
            with skipping(failed, where := f"{folder.name_of(name)}:{index}"):
                yield _episode(folder, where, record, splits)
                last_read = index
            if index - last_read >= _MAX_BAD_RECORDS:
                raise Unreadable("too much of it cannot be read", f"{_MAX_BAD_RECORDS} records in a row")
    yield failed


def _episode(folder: Folder, where: str, record: bytes, splits: dict[int, str]) -> Recording:
    features = defaultdict[str, Message](lambda: Message(b""))
    for entry in Message(record).message(1).messages(1):
        feature = entry.message(2)
        features[entry.text(1)] = feature.message(1 if feature.blobs(1) else 3)  # bytes, or whole numbers
    screenshots = features["screenshots"].blobs(1)
    if not 0 < len(screenshots) <= _MAX_SCREENS:
        raise Unreadable("unexpected fields", f"an episode has from 1 to {_MAX_SCREENS:,} screenshots")
    actions, notes = features["actions"].texts(1), features["step_instructions"].texts(1)
    forests = features["accessibility_trees"].messages(1)
    recording, frames, to = Recording(), [], folder.new_scratch()
    check_room(to, 2 * len(record))
    for number, screenshot in enumerate(screenshots):
        frames.append(frame := Frame(number, f"{where}:{number}", note="".join(notes[number : number + 1])))
        with skipping(recording, frame.file):
            views = _views(next(forests, None))
            tree = _written(to / f"{number}.json", msgspec.json.encode({"views": views})) if views else None
            frame.capture = Capture(_written(to / f"{number}.png", screenshot), tree)
            if number < len(actions):
                frame.action = _action(decoded(actions[number], _Action))
    episode = features["episode_id"].numbers(1)[:1]
    split = splits.get(episode[0], "") if episode else ""
    add_run(recording, NAME, episode, frames, instruction=features["goal"].text(1), split=split)
    return recording


def _written(path: Path, data: bytes | memoryview) -> Path:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise Unreadable("cannot be unpacked", f"{error.strerror} in {path.parent}") from None
    return path


def _views(forest: Message | None) -> list[dict[str, Any]]:
    """The active window of the app, parents first. The keyboard and the status bar are windows too."""
    windows = [window for window in forest.messages(1) if window.blobs(_WINDOW_TREE)] if forest else []
    if not windows:
        return []
    window = max(
        windows,
        key=lambda w: (w.number(_WINDOW_TYPE) == _APPLICATION, w.number(_WINDOW_ACTIVE), w.number(_WINDOW_LAYER)),
    )
    tree = window.message(_WINDOW_TREE)
    if len(tree.blobs(1)) > MAX_ELEMENTS:
        raise Unreadable("file is too large", f"a screen has over {MAX_ELEMENTS:,} elements")
    nodes = {node.number(_NODE_ID): node for node in tree.messages(1)}
    children = {child for node in nodes.values() for child in node.numbers(_NODE_CHILDREN)}
    views: list[dict[str, Any]] = []
    pending = [(name, -1) for name in reversed(nodes) if name not in children]
    while pending:
        name, parent = pending.pop()
        if node := nodes.pop(name, None):
            pending += ((child, len(views)) for child in reversed(node.numbers(_NODE_CHILDREN)))
            views.append(_view(node, parent))
    return views if any(view["visible"] for view in views) else []


def _view(node: Message, parent: int) -> dict[str, Any]:
    left, top, right, bottom = map(node.message(_NODE_BOUNDS).number, (1, 2, 3, 4))
    view: dict[str, Any] = {"parent": parent, "bounds": [[left, top], [right, bottom]]}
    view |= {name: node.text(field) for name, field in _TEXTS.items()}
    view["content_description"] = view["content_description"] or node.text(_NODE_HINT)
    return view | {name: bool(node.number(field)) for name, field in _FLAGS.items()}


def _action(action: _Action) -> Planned:
    match action.action_type:
        case "click":
            return Click(*point((action.x, action.y)))
        case "long_press":
            return LongPress(*point((action.x, action.y)))
        case "scroll":
            return scaled(scroll_to_show(action.direction, WHOLE_SCREEN))
        case "open_app":
            return Open(action.app_name)
        case "input_text":
            return Type(action.text)
        case "navigate_back" | "navigate_home":
            return Key(action.action_type.removeprefix("navigate_"))
        case "wait":
            return Wait()
    raise Unreadable("action cannot be read", "unknown action_type")
