"""Writes small recordings in every format, and reads them back as an ingest would."""

import gzip
import json

from PIL import Image

from tapgraph.actions import Action
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recording import Recording
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot, png_of

APP = "org.example.notes"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_lines(path, lines):
    return write(path, "".join((x if isinstance(x, str) else json.dumps(x, ensure_ascii=False)) + "\n" for x in lines))


def png(shade=0, size=(100, 200)):
    return png_of(Image.new("RGB", size, (shade, 200, 200)))


def node(bounds="[10,10][90,40]", widget="Button", children="", **attributes):
    written = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f'<node class="android.widget.{widget}" package="{APP}" bounds="{bounds}"{written}>{children}</node>'


def dump(*nodes):
    window = node("[0,0][100,200]", "FrameLayout", "".join(nodes))
    return f"<?xml version='1.0' encoding='UTF-8'?><hierarchy rotation=\"0\">{window}</hierarchy>"


def view(bounds=((10, 10), (90, 40)), widget="Button", **fields):
    return {
        "class": f"android.widget.{widget}",
        "package": APP,
        "bounds": bounds,
        "parent": 0,
        "visible": True,
    } | fields


class Crawl:
    """A DroidBot folder, whose clock moves on a second with each file."""

    def __init__(self, folder):
        self.folder, self.seconds = folder, 0

    def _tag(self):
        self.seconds += 1
        return f"2024-05-01_10{self.seconds // 60:02}{self.seconds % 60:02}"

    def state(self, name, *views, image=None, **fields):
        tag, window = self._tag(), view(((0, 0), (100, 200)), "FrameLayout", parent=-1)
        if image:
            write(self.folder / f"states/screen_{tag}.jpg", image)
        state = {"tag": tag, "state_str": name, "foreground_activity": f"{APP}/.Main", "width": 100, "height": 200}
        views = [window, *(views or [view(text=name)])]
        return write(self.folder / f"states/state_{tag}.json", state | {"views": views} | fields)

    def event(self, start, stop, kind="key", **fields):
        event = {"event_type": kind} | (fields or {"name": "BACK"})
        data = {"tag": (tag := self._tag()), "start_state": start, "stop_state": stop, "event": event}
        return write(self.folder / f"events/event_{tag}.json", data)

    def kill(self, start, stop):
        return self.event(start, stop, "kill_app", stop_intent=f"am force-stop {APP}")

    def launch(self, start, stop):
        return self.event(start, stop, "intent", intent=f"am start {APP}/{APP}.Main")


def read(path, scratch=None, format=None):
    whole = Recording()
    for recording in read_recordings(path, scratch or path.parent / "scratch", format):
        whole.runs += recording.runs
        whole.loose += recording.loose
        whole.skips += recording.skips
        whole.secrets |= recording.secrets
    return whole


def screen_of(capture):
    """A bare screenshot gets no elements here: placing an action needs only its size."""
    if capture.hierarchy:
        return Screen.load(capture.screenshot, capture.hierarchy)
    shot = Screenshot.load(capture.screenshot)
    return Screen(*shot.size, (), screenshot=shot, from_pixels=True)


def placed(step):
    return step.action if isinstance(step.action, Action) else step.action(screen_of(step.before))


def commands(run):
    return [str(placed(step)) for step in run.steps]


def numbers(run):
    return [step.number for step in run.steps]


def reasons(recording):
    return [skip.reason for skip in recording.skips]


def images(folder, names):
    for shade, name in enumerate(names):
        write(folder / name, png(shade))


def own_format(folder):
    for name in "abc":
        write(folder / f"{name}.xml", dump(node(text=name)))
    lines = [{"hierarchy": "a.xml", "action": "tap 50,20"}, {"hierarchy": "b.xml", "action": "back"}]
    return write_lines(folder / "steps.jsonl", [*lines, {"hierarchy": "c.xml"}])


def droidbot(folder):
    crawl = Crawl(folder)
    crawl.state("home")
    crawl.kill("home", "home")
    crawl.launch("home", "list")
    crawl.state("list", image=png())
    crawl.event("list", "list", "touch", view=view(text="list"))
    crawl.event("list", "list", "scroll", view=view(text="list"), direction="DOWN")
    crawl.event("list", "home", "set_text", view=view(text="list"), text="milk")
    write(folder / "task1.yaml", "task_name: Buy milk\nrecords:\n- state_str: [x, list]\n" + "- state_str: list\n" * 2)


def rico(folder):
    trace = folder / APP / "trace_0"
    held, swipe = [[0.5, 0.5]] * 12, [[0.5, 0.8], [0.5, 0.6], [0.5, 0.2]]
    gestures = {"100": swipe, "9": [[0.25, 0.5]], "20": held, "101": [[0.2, 0.97]], "300": []}
    write(trace / "gestures.json", gestures)
    images(trace / "screenshots", [f"{name}.jpg" for name in gestures])
    for name in gestures:
        child = {"class": "a.B", "ancestors": ["android.widget.Button"], "bounds": [0, 0, 720, 1440], "text": name}
        root = {"class": "DecorView", "bounds": [0, 0, 1440, 2560], "content-desc": [None], "children": [child, None]}
        write(trace / f"view_hierarchies/{name}.json", {"activity_name": f"{APP}/a.Main", "activity": {"root": root}})


MARKS = dump(
    node("[0,100][100,200]", "ListView", focusable="true", index="0"),
    node("[0,0][100,40]", clickable="true", index="1", resource_id="a:id/top"),
    node("[0,10][100,50]", clickable="true", index="2"),  # too near the last to get a mark
    node("[0,60][100,100]", "EditText", clickable="true", focusable="true", index="3", content_desc="Your name"),
)


def appagent_demo(folder):
    images(folder / "raw_screenshots", [f"demo_x_{number}.png" for number in range(1, 6)])
    for number in range(1, 6):
        write(folder / f"xml/demo_x_{number}.xml", MARKS)
    window = "android.widget.FrameLayout_100_200"
    lines = [
        f"long_press(7):::{window}_a.id_top_1",
        f'text(2:sep:"Ada (me)"):::{window}_android.widget.EditText_100_40_Yourname_3',
        f"swipe(3:sep:up):::{window}_android.widget.ListView_100_100_0",
        f"tap(1):::{window}_a.id_top_1",
        "stop",
    ]
    write(folder / "record.txt", "\r\n".join(lines))
    write(folder / "task_desc.txt", "Name yourself\n")


def appagent_task(folder):
    calls = ["tap(2)", 'swipe(3, "left", "long")', "grid()", 'tap(1, "top-left")', "tap(9)", 'text("hi")', "FINISH"]
    prompt = "The task you need to complete is to say hi. Your past actions are none"
    turns = []
    for step, call in enumerate(calls, 1):
        write(folder / f"task_x_{step}.png", png(step))
        write(folder / f"task_x_{step}.xml", MARKS)
        turns.append({"step": step, "prompt": prompt, "response": f"Thought: idea {step}\nAction: {call}\nSummary: s"})
    write_lines(folder / "log_x_task_x.txt", turns)


def _aitw(folder, suffix, wrap, **extra):
    gestures = [(4, [0.25, 0.5], [0.26, 0.5]), (4, [0.8, 0.5], [0.2, 0.5]), (0, [0.5, 1.0], [0.5, 1.0])]
    gestures += [(code, [-1, -1], [-1, -1]) for code in (3, 1, 5, 11)]
    steps = [
        {"episode_id": "7", "step_id": number, "instruction": "Find tea", "image_path": f"far\\away/7_{number}.png"}
        | {"result_action_type": wrap(code), "result_action_text": wrap("茶")}
        | {"result_touch_yx": wrap(str(touch)), "result_lift_yx": wrap(str(lift))}
        | extra
        for number, (code, touch, lift) in enumerate(gestures)
    ]
    images(folder, [f"7_{number}{suffix}" for number in range(len(steps))])
    write(folder / "7.json", steps)


def aitz(folder):
    _aitw(folder / "train/general/7", ".png", lambda value: value, coat_action_desc="do it")


def cagui(folder):
    _aitw(folder / "CAGUI_agent/domestic/7", ".jpeg", lambda value: value)


def androidlens(folder):
    _aitw(folder / "test/en/7", ".png", lambda value: [value, value], low_instruction="do it", app=["Shop"])


def cmgui(folder):
    unused = [-1, -1]
    actions = [("CLICK", [100, 100], unused), ("SWIPE", [100, 300], [100, 100]), ("TYPE", unused, unused)]
    actions += [("KEY_BACK", unused, unused), ("STOP", unused, unused)]
    steps = [
        {"step_id": number, "screenshot": f"{number}.png", "screenshot_width": 200, "screenshot_height": 400}
        | {"action": action, "type_text": "茶", "touch_coord": touch, "lift_coord": lift, "bbox": []}
        for number, (action, touch, lift) in enumerate(actions)
    ]
    images(folder / "screenshot", [step["screenshot"] for step in steps])
    episode = {"split": "test", "episode_id": 1, "instruction": "找茶", "app": "地图", "step_data": steps}
    write_lines(folder / "episode_annotation_test.jsonl", [episode])


def agentnet(folder):
    codes = [
        "pyautogui.doubleClick(x=0.5, y=0.25)",
        "pyautogui.moveTo(0.1, 0.1)\npyautogui.dragTo(x=0.9, y=0.1, button='left')",
        "pyautogui.moveTo(x=0.5, y=0.5)\npyautogui.scroll(-3)",
        "pyautogui.write(message='a(b)')",
        "pyautogui.hotkey(keys=['ctrl', 'S'])",
        "computer.terminate(status='failure')",
    ]
    images(folder / "images", [f"{number}.png" for number in range(len(codes))])
    traj = [{"index": number, "image": f"{number}.png", "value": {"code": code}} for number, code in enumerate(codes)]
    write_lines(folder / "all.jsonl", [{"task_id": "t", "instruction": "Save it", "traj": traj}])


def format_tagged_call(**arguments):
    """A mobile_use call in Qwen3.5's format."""
    values = {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
    parameters = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in values.items())
    return f"<tool_call>\n<function=mobile_use>\n{parameters}</function>\n</tool_call>"


def openmobile_rollout(folder):
    calls = [
        {"action": "click", "coordinate": [500, 1000]},
        {"action": "swipe", "coordinate": [500, 800], "coordinate2": [500, 200]},
        {"action": "system_button", "button": "Home"},
        {"action": "answer", "text": "42"},
    ]
    replies = (f"Action: do it\n<tool_call>\n{json.dumps({'arguments': call})}\n</tool_call>" for call in calls)
    trajectory = [{"step": step, "response": reply} for step, reply in enumerate(replies)]
    images(folder / "1_Task", [f"screenshot_step{step}.png" for step in range(len(calls))])
    write(folder / "1_Task/result.json", {"goal": "Count", "trajectory": trajectory})


def openmobile_exploration(folder):
    box = {"x_min": 10, "x_max": 30, "y_min": 40, "y_max": 80}
    actions = [("CLICK", box), ("SCROLL DOWN", None), ("TYPE 'it\\'s'", box), ("PRESS_BACK", None)]
    triples = [
        {"task_id": "t", "step_id": step, "app": "Notes", "action_type": action, "bbox": bbox}
        | {"screen_before": f"{step - 1}.png", "screen_after": f"{step}.png"}
        for step, (action, bbox) in enumerate(actions, 1)
    ]
    images(folder / "screenshots", [f"{step}.png" for step in range(5)])
    write(folder / "state_transfer_explore.json", triples)


def _varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + _varint(value // 128)


def message(*fields):
    """Protobuf's wire form of (field number, value) pairs."""
    data = b""
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        sized = isinstance(value, bytes)
        data += _varint(number * 8 + 2 * sized) + (_varint(len(value)) + value if sized else _varint(value))
    return data


def android_control(folder, compress=True):
    def element(name, box, *more):
        return 1, message((1, name), (2, message(*enumerate(box, 1))), (6, APP), (16, 1), (23, 1), *more)

    button = element(1, (-5, 10, 90, 40), (3, "android.widget.Button"), (7, "Save"), (14, 1))
    app = message((6, 1), (8, 1), (11, message(element(0, (0, 0, 100, 200), (25, b"\x01")), button)))
    keyboard = message((4, 9), (6, 2), (11, message(element(0, (0, 150, 100, 200), (7, "q")))))
    actions = [{"action_type": "open_app", "app_name": "Notes"}, {"action_type": "click", "x": 50, "y": 20}]
    actions += [{"action_type": "scroll", "direction": "down"}, {"action_type": "navigate_back"}]
    lists = {
        "goal": ["Save it"],
        "screenshots": [png(shade) for shade in range(5)],
        "accessibility_trees": [message((1, keyboard), (1, app))] * 5,
        "actions": [json.dumps(action) for action in actions],
        "step_instructions": ["open", "tap", "scroll", "leave"],
    }
    features = {name: message((1, message(*((1, value) for value in values)))) for name, values in lists.items()}
    features["episode_id"] = message((3, message((1, _varint(300)))))
    example = message((1, message(*((1, message((1, name), (2, feature))) for name, feature in features.items()))))
    record = len(example).to_bytes(8, "little") + bytes(4) + example + bytes(4)
    write(folder / "splits.json", {"train": [1], "test": [300]})
    return write(folder / "android_control-00000-of-00020", gzip.compress(record) if compress else record)


WRITERS = (
    own_format, droidbot, rico, appagent_demo, appagent_task, aitz, cagui, androidlens, cmgui, agentnet,
    openmobile_rollout, openmobile_exploration, android_control,
)  # fmt: skip
