import io
import json

import pytest
from PIL import Image, ImageDraw, ImageFont
from recording_files import Crawl, commands, dump, node, read, view, write, write_lines

from tapgraph.actions import Click, Type
from tapgraph.ingest.recorder import Recorder
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import mask_input, mask_prose, redact_screen
from tapgraph.screen.screen import Screen

SECRET = "tr0ub4dor&3"
SHOWN = SECRET.replace("&", "&amp;")
NAME, BELOW = node("[0,20][100,40]", "EditText", resource_id="a:id/shipping_name"), "[0,100][100,120]"


def screen_with(*nodes):
    return Screen.load(hierarchy=dump(*nodes).encode())


@pytest.mark.parametrize(
    "field",
    [
        node(BELOW, "EditText", password="true"),
        node(BELOW, "EditText", resource_id="a:id/etPinCode"),
        node(BELOW, "EditText", hint="请输入密码"),
        node(BELOW, "EditText", text="Confirm password"),
        node("[0,80][60,98]", "TextView", text="Passwort") + node(BELOW, "EditText"),
        node(BELOW, "LinearLayout", node(BELOW, "EditText"), resource_id="a:id/password_layout"),
    ],
    ids=["flag", "id", "hint", "hint as text", "label", "wrapper"],
)
def test_only_the_password_field_is_masked(field):
    screen = screen_with(NAME, field)
    assert mask_input(Type(SECRET, 50, 110), screen) == Type(PASSWORD_MASK, 50, 110)
    assert mask_input(Type("Ada", 50, 30), screen) == Type("Ada", 50, 30)
    assert mask_input(Type(SECRET), screen) == Type(PASSWORD_MASK)  # nothing says which field has the focus


def test_the_focus_decides_and_a_label_serves_only_the_nearest_field():
    password = node("[0,0][60,18]", "TextView", text="PIN") + node("[0,20][100,40]", "EditText")
    screen = screen_with(password, node("[0,42][100,62]", "EditText", focused="true"))
    assert mask_input(Type("Ada"), screen) == Type("Ada")
    assert mask_input(Click(50, 30), screen) == Click(50, 30)


def test_a_bare_screenshot_is_judged_by_its_words(tmp_path):
    image = Image.new("RGB", (360, 640), "white")
    ImageDraw.Draw(image).text((30, 300), "Password", fill="black", font=ImageFont.load_default(28))
    image.save(buffer := io.BytesIO(), "PNG")
    assert mask_input(Type(SECRET), Screen.load(buffer.getvalue())) == Type(PASSWORD_MASK)
    write(tmp_path / "r/a.png", buffer.getvalue())
    write_lines(tmp_path / "r/a.jsonl", [{"screenshot": "a.png", "action": f"type {SECRET}", "note": f"put {SECRET}"}])
    assert SECRET not in repr(read(tmp_path / "r"))


def test_a_crawls_password_reaches_no_step_and_no_screen(tmp_path):
    crawl, field = Crawl(tmp_path / "crawl"), view(widget="EditText", editable=True, is_password=True)
    crawl.state("empty", field)
    crawl.state("shown", field | {"is_password": False, "text": SECRET})
    crawl.event("empty", "shown", "set_text", view=field, text=SECRET)
    crawl.event("shown", "shown", "touch", view=field | {"is_password": False, "text": SECRET})
    crawl.event("shown", "unsaved", "set_text", view=field, text=SECRET)
    write(crawl.folder / "task.yaml", f"task_name: Sign in with {SECRET}\nrecords: []")
    recording = read(crawl.folder)
    (run,) = recording.runs
    assert commands(run) == [f'type "{PASSWORD_MASK}" 50 25', "click 50 25"]
    assert SECRET not in repr(recording)
    shown = Screen.load(hierarchy=run.steps[0].after.hierarchy)
    assert redact_screen(shown, run.secrets).elements[1].text == PASSWORD_MASK


@pytest.mark.parametrize(("flag", "mark"), [("true", {}), ("false", {"secret": True})])
def test_a_run_is_the_same_whatever_its_password(tmp_path, flag, mark):
    runs = []
    for secret in ("hunter22", "swordfish"):
        write(tmp_path / "r/a.xml", dump(node(widget="EditText", password=flag)))
        line = {"hierarchy": "a.xml", "action": f"type {secret}", "note": f"key in {secret}", "instruction": secret}
        (run,) = read(write_lines(tmp_path / "r/a.jsonl", [line | mark])).runs
        runs.append(repr(run))
    assert runs[0] == runs[1]


@pytest.mark.parametrize("action", [f'type "{SECRET}" {SECRET} 1', {"type": "type", SECRET: 1}, f'{{"{SECRET}'])
def test_a_skip_does_not_quote_what_was_typed(tmp_path, action):
    write(tmp_path / "r/a.xml", dump(node()))
    recording = read(write_lines(tmp_path / "r/a.jsonl", [{"hierarchy": "a.xml", "action": action}]))
    assert recording.skips and SECRET[:8] not in repr(recording)


@pytest.mark.parametrize(
    ("prose", "expected"),
    [("PIN 12 in 2012", "PIN * in 2012"), ("use the password 'x y z' now", "use the password '*' now"),
     ("账号ada，密码是abc123，登录", "账号ada，密码是*，登录"), ("The password is wrong, so reset it", None),
     ("Change the password", None), ("Open 'Password' and pin 'Diary'", None),
     ("my password is s3same.", "my password is *.")],
)  # fmt: skip
def test_prose_loses_its_passwords_and_nothing_else(prose, expected):
    assert mask_prose(prose, ["12"]) == (expected or prose).replace("*", PASSWORD_MASK)


def test_the_recorder_writes_no_password(tmp_path):
    state = {"views": [view(text="other-pass", is_password=True, signature="[text]other-pass")]}
    with Recorder(tmp_path, instruction=f"Sign in with {SECRET}") as recorder:
        recorder.log(None, json.dumps(state), "wait")
        recorder.log(None, dump(node(widget="EditText", password="true", text="other-pass")), Type(SECRET), note=SECRET)
        recorder.log(None, dump(node(widget="EditText", text=SHOWN)), Type("other-pass"), secret=True)
        recorder.log(None, dump(node(widget="TextView", text=f"You typed {SHOWN}")))
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET[:8] not in written and "other-pass" not in written
    assert read(tmp_path).runs[0].instruction == f"Sign in with {PASSWORD_MASK}"


def test_a_very_short_password_is_masked_in_fields_only():
    screen = redact_screen(screen_with(node(widget="EditText", text="7"), node(text="7")), {"7"})
    assert [element.text for element in screen.elements[1:]] == [PASSWORD_MASK, "7"]
