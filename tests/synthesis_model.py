"""A scripted model that plays every role of `tapgraph synth`, for a small notes app."""

import json
import re

import numpy as np

from tapgraph.synthesis import prompts

ROWS = "".join(f"<li><b>Note {n}</b><span>Edited on {n} May</span></li>" for n in range(1, 25))
PAGE = f"""<!doctype html><html><style>
body {{ background: #f7f5f0; color: #222; font-size: 16px; height: 100vh; display: flex; flex-direction: column }}
header {{ display: flex; gap: 14px; align-items: center; padding: 20px 16px; background: #2f6f5e; color: #fff }}
h1 {{ margin: 0; font-size: 24px; flex: 1 }}
section {{ display: flex; gap: 8px; padding: 12px 16px }}
input {{ flex: 1; padding: 12px; border: 1px solid #bbb; border-radius: 8px; font-size: 16px }}
button {{ padding: 12px 18px; border: 0; border-radius: 8px; background: #2f6f5e; color: #fff; font-size: 16px }}
ul {{ flex: 1; margin: 0; padding: 0 16px; overflow: auto; list-style: none }}
li {{ display: flex; justify-content: space-between; margin-bottom: 8px; padding: 22px 14px; background: #fff }}
</style><body><header><svg width="24" height="24"><circle cx="12" cy="12" r="10" fill="#fc6"/></svg><h1>Notes</h1>
</header><section><input id="title" placeholder="Title"><button id="save">Save</button></section>
<ul id="notes">{ROWS}</ul></body></html>"""
TYPED = 'Oat milk <b>& "2 l" 牛奶'
INSTRUCTIONS = (
    "Add a note about oat milk.",
    "Could you show me my oldest entries?",
    "I want the shopping list printed.",
    "Dark theme on.",
    "Tomorrow is busy, so remind me at nine.",
)
AXES = '[sizes]\nandroid = "412x800"\nubuntu = "640x400"\n[apps]\nJotter = ["android", "ubuntu"]\n'
_ROLES = {
    prompts.DESCRIBER: "describer", prompts.PAGE_WRITER: "page", prompts.TASK_WRITER: "tasks",
    prompts.planner("mobile"): "mobile_plan", prompts.planner("desktop"): "desktop_plan", prompts.VOYAGER: "voyager",
    prompts.EDITOR: "editor", prompts.GROUNDER: "grounder", prompts.JUDGE: "judge",
}  # fmt: skip
MARKS = ("target_exists", "box_hits", "box_tight", "action_valid", "change_matches")


def act(action, target="", text="", to=""):
    return {"action": action, "target": target, "to": to, "text": text, "change": "It shows."}


def role_of(request):
    return _ROLES[request.body["messages"][0]["content"]]


def action_in(request):
    return json.JSONDecoder().raw_decode(re.split(r"The action(?: now)?: ", request.text.split("The app is ")[1])[1])[0]


def id_of(name, request):
    """Targets are named as the listing names them."""
    found = re.search(rf"^ *(\d+) \w+ .*{re.escape(name)}", request.text.split("The app is ")[1], re.MULTILINE)
    return found and int(found[1])


class Script:
    """Replace a role, as `script.judge = ...`, to plant a fault."""

    def __init__(self):
        self.actions = None

    def __call__(self, request):
        return getattr(self, role_of(request))(request)

    def describer(self, _):
        return {"description": "A list of notes under a field for a title and a Save button."}

    def page(self, _):
        return PAGE

    def tasks(self, request):
        count = request.schema["properties"]["tasks"]["maxItems"]
        return {
            "tasks": [{"instruction": text, "reason": "The app has no such feature."} for text in INSTRUCTIONS[:count]]
        }

    def mobile_plan(self, _):
        return {
            "actions": self.actions
            or [act("type", "#title", TYPED), act("click", "#save"), act("swipe", "#notes", "up")]
        }

    def desktop_plan(self, _):
        usual = [act("type", "#title", TYPED), act("left_click", "#save"), act("scroll", "#notes", "down")]
        return {"actions": self.actions or usual}

    def voyager(self, request):
        planned = action_in(request)
        summaries = {"click": 'Tap "Save".', "type": "Type the title.", "swipe": "Swipe up.", "terminate": "Stop here."}
        summary = summaries.get(planned["action"], "Go on.")
        said = {
            "thought": "This comes next.",
            "summary": summary,
            "found": True,
            "prompt": f"After {planned['action']}.",
        }
        if "elements" in request.schema["properties"]:
            ids = [id_of(planned[name], request) for name in ("target", "to") if name in planned]
            said |= {"found": None not in ids, "elements": [each for each in ids if each is not None]}
        return said

    def editor(self, request):
        heading = id_of('"Notes', request)
        return {"text": [[heading, "Notes (saved)"]]} if heading else {}

    def grounder(self, request):
        return {"boxes": [[100, 100, 500, 300], [600, 600, 800, 800]][: request.text.count("Find: ")]}

    def judge(self, _):
        return {"finding": ""} | dict.fromkeys(MARKS, "pass")


class SameWords:
    """Stands in for the embedder where meanings do not matter: it spares loading torch."""

    def __init__(self, _=None):
        self._known = {}

    def embed(self, texts):
        return np.eye(64, dtype=np.float32)[[self._known.setdefault(text, len(self._known)) for text in texts]]
