import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapgraph import actions as a
from tapgraph.errors import InputError, ReplyError
from tapgraph.training.messages import example, prompt
from tapgraph.training.tools import calls, can_call, parse_reply, platform_of, tool_schema, write_calls
from tapgraph.training.trajectory import Frame, Step, Trajectory, TrajectoryFolder, TrajectoryWriter, store_image

SIZE = (1080, 2400)
xs, ys = st.integers(0, SIZE[0] - 1), st.integers(0, SIZE[1] - 1)
texts = st.text(max_size=20) | st.sampled_from(["</tool_call>", "<tool_call>", "<image>", "<|im_end|>", "</think>"])
POINTED = a.Click, a.LongPress, a.DoubleClick, a.TripleClick, a.RightClick, a.MiddleClick, a.Hover


def built(kind, *fields):
    return st.tuples(*fields).map(lambda values: kind(*values))


actions = st.one_of(
    *(built(kind, xs, ys) for kind in POINTED),
    *(built(kind, xs, ys, xs, ys) for kind in (a.Swipe, a.Drag)),
    *(built(kind, texts) for kind in (a.Type, a.Open, a.Answer)),
    built(a.Type, texts, xs, ys),
    built(a.Scroll, xs, ys, st.integers(-9, 9), st.integers(-9, 9)),
    built(a.Key, st.sampled_from(["back", "enter", "volume_up", "ctrl+s", "ctrl++"])),
    st.sampled_from([a.Wait(), a.Stop(), a.Stop("failure")]),
)


def call(name="mobile_use", **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


@given(actions)
def test_a_written_action_reads_back_within_the_grid(action):
    for platform in (each for each in ("mobile", "desktop") if can_call(action, each)):
        written = write_calls(action, SIZE, platform)
        read = parse_reply(f"# Step 1:\nAction: Do it.\n{written}", SIZE, platform)
        assert read.description == "Do it."
        assert read.action.scaled(0, 0) == action.scaled(0, 0)
        for point, original in zip(read.action.points, action.points, strict=True):
            assert all(abs(p - o) <= side / 1000 + 0.5 for p, o, side in zip(point, original, SIZE, strict=True))
        assert "<image>" not in written and "<|" not in written
        properties = tool_schema(platform)["function"]["parameters"]["properties"]
        for arguments in calls(action, SIZE, platform):
            assert arguments.keys() <= properties.keys()
            assert arguments["action"] in properties["action"]["enum"]


def test_calls_are_as_qwen_expects_them():
    assert write_calls(a.Click(540, 2399), SIZE, "mobile") == call(action="click", coordinate=[500, 999])
    assert calls(a.Key("back"), SIZE, "mobile") == [{"action": "system_button", "button": "Back"}]
    assert calls(a.Scroll(0, 0, dy=3), SIZE, "desktop")[1] == {"action": "scroll", "pixels": -3}
    assert [each["action"] for each in calls(a.Drag(0, 0, 9, 9), SIZE, "desktop")] == ["mouse_move", "left_click_drag"]
    assert len(tool_schema("desktop")["function"]["parameters"]["properties"]["action"]["enum"]) == 14


def test_only_closing_an_app_has_no_call():
    without = {k for k in a.ACTIONS.values() if not any(can_call(object.__new__(k), p) for p in ("mobile", "desktop"))}
    assert without == {a.Close}
    with pytest.raises(InputError, match="no call for the action close"):
        write_calls(a.Close(), SIZE, "mobile")


def test_gestures_tell_the_platform_before_the_shape_does():
    assert platform_of([a.Swipe(1, 1, 5, 5)], (2400, 1080)) == platform_of([], SIZE) == "mobile"
    assert platform_of([a.Click(1, 1), a.Key("back")], (2400, 1080)) == "mobile"
    assert platform_of([a.RightClick(1, 1)], SIZE) == platform_of([], (1920, 1080)) == "desktop"


def test_a_thought_is_passed_over():
    wait, back = call(action="wait"), call(action="system_button", button="Back")
    reply = f"<think>{wait}</think>Thought: hm\nAction: Go back\n{back}"
    assert parse_reply(reply, SIZE, "mobile") == (a.Key("back"), "Go back")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I would tap it.", "no tool calls"),
        ("<tool_call>{'name'", "not a JSON object"),
        ("<tool_call>" + "[" * 50_000, "not a JSON object"),
        (call("computer_use", action="wait"), "another tool"),
        (call(action="fly"), "no action 'fly'"),
        (call(action="click"), "lacks 'coordinate'"),
        (call(action="click", coordinate=[540, 1200]), "from 0 to 999"),
        (call(action="click", coordinate=[True, float("nan")]), "from 0 to 999"),
        (call(action="terminate", status="maybe"), "call is wrong"),
        (call(action="wait") * 2, "more than one action"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_reply_says_what_is_wrong(reply, cause):
    with pytest.raises(ReplyError, match=cause):
        parse_reply(reply, SIZE, "mobile")


json_values = st.recursive(st.none() | st.floats() | st.integers() | texts, lambda inner: st.lists(inner, max_size=3))
names = st.sampled_from(["coordinate", "coordinate2", "text", "keys", "pixels", "status"])
verbs = tool_schema("desktop")["function"]["parameters"]["properties"]["action"]["enum"]


@given(st.sampled_from(verbs), st.dictionaries(names, json_values))
def test_any_call_gives_an_action_on_the_screen_or_a_reply_error(verb, arguments):
    try:
        action = parse_reply(call("computer_use", action=verb, **arguments), SIZE, "desktop").action
    except ReplyError:
        return
    assert all(0 <= x < SIZE[0] and 0 <= y < SIZE[1] for x, y in action.points)


def trajectory(length, file=""):
    frames = (Frame(file=file, width=1080, height=2400, origin="recorded", page=f"p{n}") for n in range(1, length + 1))
    steps = [Step(frame=frame, action=a.Click(5, 5), description=f"Tap {frame.page} <image>") for frame in frames]
    return Trajectory(id=str(length), instruction="Find <|im_end|> it", app="app", platform="mobile", steps=steps)


def test_five_steps_have_pictures_and_five_before_them_are_text():
    chat = example(trajectory(12), 11)
    assert [message.role for message in chat] == ["system", *["user", "assistant"] * 5]
    assert [p.page for message in chat for p in message.parts if isinstance(p, Frame)] == [
        "p8",
        "p9",
        "p10",
        "p11",
        "p12",
    ]
    assert [line[:6] for line in chat[1].parts[0].splitlines()[3:]] == [f"Step {n}" for n in range(3, 8)]
    assert chat[-1].parts[0].startswith("# Step 12:\nAction: Tap p12 < image>\n<tool_call>\n")
    assert "<|" not in chat[1].parts[0]
    steps = trajectory(12).steps
    assert prompt("Find <|im_end|> it", "mobile", steps[:11], steps[11].frame) == chat[:-1]


@pytest.mark.parametrize(("cut", "kept"), [(1, ["1", "2", "3"]), (40, ["1", "3"])])
def test_a_folder_goes_on_after_a_kill_and_keeps_a_line_that_only_lacks_its_end(tmp_path, cut, kept):
    with TrajectoryWriter(tmp_path, {"seed": 1}) as writer:
        file = store_image(writer.folder, b"\x89PNG picture")
        for length in (1, 2):
            writer.append(trajectory(length, file))
    lines = tmp_path / "trajectories.jsonl"
    lines.write_bytes(lines.read_bytes()[:-cut])
    assert [each.id for each in TrajectoryFolder(tmp_path)] == kept[:-1]
    with TrajectoryWriter(tmp_path, {"seed": 1}) as writer:
        writer.append(trajectory(3, file))
    read = list(folder := TrajectoryFolder(tmp_path))
    assert [each.id for each in read] == kept
    assert read[-1] == trajectory(3, file)
    assert folder.image(read[0].frames[0]) == b"\x89PNG picture"


def test_a_new_output_directory_is_private_and_an_existing_one_keeps_its_mode(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o750)
    for name, expected_mode in (("new", 0o700), ("shared", 0o750)):
        with TrajectoryWriter(tmp_path / name, {"seed": 1}):
            assert (tmp_path / name).stat().st_mode & 0o777 == expected_mode


def test_a_folder_refuses_a_second_writer_other_settings_and_a_path_out_of_it(tmp_path):
    with TrajectoryWriter(tmp_path, {"seed": 1}) as writer:
        writer.append(trajectory(1))
        with pytest.raises(InputError, match="another run is writing"):
            TrajectoryWriter(tmp_path, {"seed": 1})
    with pytest.raises(InputError, match=r"other settings \(seed\)"):
        TrajectoryWriter(tmp_path, {"seed": 2})
    lines = tmp_path / "trajectories.jsonl"
    lines.write_text(lines.read_text().replace('"file":""', '"file":"../settings.json"'))
    with pytest.raises(InputError, match=r"line 1: steps\.0\.frame\.file"):
        list(TrajectoryFolder(tmp_path))
