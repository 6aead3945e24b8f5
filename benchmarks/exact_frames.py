"""Are frames drawn from HTML exact? Types, scrolls and toggles on the sample app's pages, and checks each step.

    python benchmarks/exact_frames.py RECORDING [--steps 200]

RECORDING is of the sample app, as `tapgraph demo` makes it. A script stands in for the model: it writes a toggle's
edit, and the rows beyond a list's end. Each step is checked in the elements, in the page's markup and in the pixels.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import lxml.html
import numpy as np
from msgspec.structs import replace
from scipy.ndimage import distance_transform_cdt

from tapgraph.models.client import Reply, Usage
from tapgraph.render.renderer import Renderer
from tapgraph.screen.html import level2_html
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot
from tapgraph.synthesis import pages
from tapgraph.synthesis.frames import Move
from tapgraph.synthesis.html_frames import HtmlFrames
from tapgraph.synthesis.records import Planned, World
from tapgraph.synthesis.verbs import action_of

STEPS_A_PAGE = 7
FAULTS = OTHER_ELEMENT, WRONG_TEXT, WRONG_SCROLL = "another element changed", "wrong text", "wrong scroll"
WORDS = [
    "fern",
    "O'Neil",
    "<b>",
    "&amp;",
    '"2 l"',
    "Il1|0O",
    "café",
    "绿萝",
    "שלום",
    "a@b.example",
    "rm -rf",
    "🌱",
    "3.50",
]


class Scripted:
    """Answers with whatever `edits` holds."""

    edits = None

    def ask(self, _question, _schema, read):
        return read(Reply((json.dumps(self.edits),), (False,), Usage()))


def choices(page):
    seen = [e for e in pages.in_sight(page).elements if pages.shown_part(page, e) == e.box and e.enabled]
    found = {
        "type": [e for e in seen if e.editable and not e.password],
        "swipe": [e for e in seen if e.scrollable and e.box.height > e.box.width / 2 and page.children(e)],
        "click": [e for e in seen if e.checkable],
    }
    return {verb: elements for verb, elements in found.items() if elements}


def planned_on(page, verb, target, rng):
    """The action, and what the model will answer if it is asked."""
    if verb == "type":
        return Planned(action=verb, target="it", text=" ".join(rng.sample(WORDS, rng.randint(1, 3)))), None
    if verb == "click":
        return Planned(action=verb, target="it"), {"state": [[target.id, "unchecked" if target.checked else "checked"]]}
    row = max(page.children(target), key=lambda child: child.box.height).id
    more = {"add": [[row, [f"Row {rng.randrange(1000)}"]] for _ in range(3)]}
    return Planned(action=verb, target="it", text=rng.choice(["up", "up", "down"])), more


def faults_of(before, made, planned, target):
    old, new, faults = before.page, made.shown.page, []
    own = {element.id for element in old.subtree(target)}
    blurred = [e for e in old.elements if e.focused and planned.action == "type"]  # the focus moves to the field
    for element in (e for e in old.elements if e.id not in own):
        expected = replace(element, origin=None, focused=element.focused and element not in blurred)
        if element.id not in new.by_id or replace(new.by_id[element.id], origin=None) != expected:
            faults.append(OTHER_ELEMENT)
    if new.by_id.keys() - old.by_id.keys() - {e.id for e in new.subtree(new.by_id[target.id])}:
        faults.append(OTHER_ELEMENT)
    if planned.action == "type":
        (node,) = lxml.html.fromstring(level2_html(pages.in_sight(new))).xpath(f"//*[@data-id='{target.id}']")
        if not new.by_id[target.id].text == node.text_content() == planned.text:
            faults.append(WRONG_TEXT)
    moved = {new.by_id[i].box.top - old.by_id[i].box.top for i in own - {target.id}}
    if planned.action == "swipe":
        finger = -pages.stride(action_of(planned, made.boxes))[1]
        if len(moved) != 1 or not 0 <= next(iter(moved)) / finger <= 1:
            faults.append(WRONG_SCROLL)
    return set(faults)


def pixels_of(before, made, planned):
    """Whether any changed. And of those outside the target, how far out the farthest is, and the largest change."""
    first, second = (np.asarray(Screenshot.load(shown.image).decode(), int) for shown in (before, made.shown))
    change, outside = np.abs(first - second).max(axis=2), np.ones(first.shape[:2], bool)
    blurred = [e.box for e in before.page.elements if e.focused and planned.action == "type"]
    for left, top, right, bottom in (made.boxes[0], *blurred):
        outside[top:bottom, left:right] = False
    if not (spilt := outside & (change > 0)).any():
        return change.any(), 0, 0
    return True, int(distance_transform_cdt(outside)[spilt].max()), int(change[spilt].max())


def run(recording, steps):
    lines = [json.loads(line) for line in (recording / "steps.jsonl").read_text().splitlines()]
    files = dict.fromkeys((line["screenshot"], line["hierarchy"]) for line in lines)
    screens = [Screen.load(recording / shot, recording / tree) for shot, tree in files]
    starts = [screen for screen in screens if choices(screen)]
    rng, model, tallies = random.Random(0), Scripted(), defaultdict(Counter)
    with Renderer() as renderer:
        maker, used = HtmlFrames(model, renderer), set()
        for start in cycle(starts):
            world = World(id="w", platform="android", app=start.app, width=start.width, height=start.height)
            shown = maker.adopt(start)
            used.add(start.id)
            for _ in range(STEPS_A_PAGE):
                verb, targets = rng.choice(list(choices(shown.page).items()))
                target = rng.choice(targets)
                planned, model.edits = planned_on(shown.page, verb, target, rng)
                made = maker.following(shown, Move("", world, planned, "", (target.id,)))
                tally, (has_changed, reach, levels) = tallies[verb], pixels_of(shown, made, planned)
                tally.update(["steps", *faults_of(shown, made, planned, target)])
                tally.update(dict.fromkeys(FAULTS, 0))
                tally.update(
                    {"no pixel changed": int(not has_changed), "pixels changed outside the box": int(reach > 0)}
                )
                tally["at most so many pixels out"] = max(tally["at most so many pixels out"], reach)
                tally["by at most so many levels"] = max(tally["by at most so many levels"], levels)
                shown = made.shown
                if sum(each["steps"] for each in tallies.values()) == steps:
                    return {"screens": len(used), **tallies}
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    given = parser.parse_args()
    print(json.dumps(run(given.recording, given.steps), indent=2))
