import io
import json

import notes_app as app
import pytest
from model_server import MODEL, CutOff, Status
from PIL import Image

import tapgraph
from tapgraph import Click, Recorder, Screen, Swipe
from tapgraph.errors import InputError, ReplyError
from tapgraph.generation.pages import read_page
from tapgraph.generation.prediction import Compiled
from tapgraph.generation.world_models import get_viewport
from tapgraph.generation.writer import ModelWriter
from tapgraph.models.client import Client
from tapgraph.query.meaning import candidates
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.edits import Add

SHOP = """Here is the page:
```html
<!DOCTYPE html><html><head><style>
body{background:#fafafa} h1{margin:0;padding:16px;background:#1a237e;color:white;font-size:24px}
ul{margin:0;padding:0} li{display:flex;gap:12px;align-items:center;height:80px;padding:0 16px;cursor:pointer}
button{position:fixed;left:5vw;bottom:2vh;width:90vw;height:48px;border:0;border-radius:24px;background:#ffb300}
</style></head><body><h1>Shoes <b>for you</b></h1>
<input placeholder="Search" style="margin:8px 16px;height:32px"><input type="checkbox" checked>
<ul><li><img alt="a red shoe" width="60" height="60"><span>Runner</span>
<svg width="24" height="24" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1" fill="#00f"/></svg></li>
<li><div style="width:60px;height:60px">[IMG: a boot]</div><span>Hiker</span></li></ul>
<p hidden style="display:none">Not shown</p><button>Buy</button></body></html>
```
I hope that helps."""
NOTE_PAGE = """<body style="font-size:44px"><div class="toolbar" style="display:flex;height:160px;margin-top:70px">
<button aria-label="Navigate up" style="width:140px"></button><p class="title" style="flex:1">Note</p>
<button class="more" style="width:140px"></button></div><p class="heading">Written by a model</p>
<p class="edited">Edited today</p><div style="position:absolute;top:1700px">
<button class="share" style="width:460px;height:120px">Share</button>
<button class="pin" style="width:460px;height:120px">Pin</button></div></body>"""
STATE = {"page_type": "list", "template": "shop", "description": "Shoes for sale", "layout": "bar", "slots": "rows"}


def pixel(png, x, y):
    return Image.open(io.BytesIO(png)).convert("RGB").getpixel((x, y))


def plain_png(colour, size=(360, 640)):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture
def notes(toured):
    return toured


def test_a_page_is_read_into_elements_that_later_edits_work_on(notes):
    page = read_page(SHOP, (720, 1280), notes.renderer, canvas=(360, 640))
    screen = page.screen
    by_text = {element.text: element for element in screen.elements if element.text}
    assert list(by_text) == ["Shoes for you", "Search", "Runner", "Hiker", "Buy"]
    assert [e.picture for e in screen.elements if e.picture] == ["a red shoe", "a boot"]
    assert next(e for e in screen.elements if e.role == "checkbox").checked
    title, buy = by_text["Shoes for you"].look, by_text["Buy"]
    assert (title.background, title.colour, title.font_size, title.padding) == ("#1a237e", "#ffffff", 48, 32)
    assert (buy.role, buy.box, buy.look.align, buy.look.radius) == ("button", (36, 1158, 684, 1254), "center", 48)
    assert page.boxes[buy.id] == buy.box
    assert "hope" not in page.level2

    row = screen.by_id[by_text["Runner"].parent]
    edited = Compiled(apply_edits(screen, [Add(like=row.id, texts=["Sandal"])]), notes.renderer)
    icon = [e for e in edited.screen.elements if e.role == "image"][-1]
    assert row.clickable
    assert "Sandal" in edited.level2
    assert icon.box.top > row.box.bottom
    assert pixel(edited.png, *icon.box.centre) == (0, 0, 255)
    assert pixel(edited.png, 700, 10) == pixel(page.png, 700, 10) == (0x1A, 0x23, 0x7E)


def test_a_form_keeps_its_style(notes):
    html = """<style>div{padding:50px} FORM{background:#102030} .form{color:#ff0000;grid-area:form}
    @media all{body>form:is(form) input{width:70px;box-sizing:border-box}}</style>
    <body><form><p class="form">Guests</p><input id="children"></form>"""
    page = read_page(html, (360, 640), notes.renderer)
    _, form, label, field = page.screen.elements
    assert (form.look.background, form.box.width, label.box.left) == ("#102030", 360, 0)
    assert (label.look.colour, field.box.width) == ("#ff0000", 70)
    assert "grid-area:form" in page.level2


def test_a_page_that_shows_nothing_is_refused(notes):
    with pytest.raises(ReplyError, match="blank"):
        read_page('<body><p style="color:white">Unseen</p></body>', (90, 160), notes.renderer)


def test_the_papers_mode_fills_in_the_references_level_1(notes, model_server):
    model_server.say({"next_screen": "A note."}, CutOff(NOTE_PAGE[:200]), NOTE_PAGE)
    writer = ModelWriter(Client(model_server.url), "page")
    step = notes.predict(app.screen(app.home()), app.row(1), writer=writer)
    assert step.page == notes.locate(app.screen(app.note("Groceries"))).cluster, step.failure
    assert notes.compile(step.reference.screen).level1 in model_server.requests[1].text
    heading = next(element for element in step.screen.elements if element.text == "Written by a model")
    assert heading.resource_id == f"{app.APP}:id/heading"


def test_a_slot_with_no_description_keeps_its_recorded_pixels(notes):
    tree = app.dump("Main", app.node("ImageView", (0, 0, 500, 500), id="cover"))
    like = Screen.load(plain_png("red", (1080, 1920)), tree.encode())
    html = '<body>Album<img class="cover" width=50 height=50><img class="cover" alt="a dog" width=50 height=50>'
    page = read_page(html, (270, 480), notes.renderer, like=like)
    kept, new = (element for element in page.screen.elements if element.role == "image")
    assert pixel(page.png, *kept.box.centre) == (255, 0, 0) != pixel(page.png, *new.box.centre)


def test_code2world_sees_the_action_on_the_screenshot(notes, model_server):
    model_server.answer = lambda _: "No page."
    writer, home = ModelWriter(Client(model_server.url), "code2world"), app.screen(app.home(app.TITLES * 3))
    for action, on_mark in ((app.row(1), (570, 480)), (Swipe(700, 1400, 700, 400), (700, 900))):
        assert "no HTML page" in notes.predict(home, action, writer=writer, explore=True).failure
        request = model_server.requests[-1]
        red, green, _ = request.images[0].getpixel(on_mark)
        assert (red > green + 80, request.body["max_tokens"], request.schema) == (True, 8192, None)
    system_message = request.body["messages"][0]
    assert system_message["role"] == "system" and '<div id="render-target">' in system_message["content"]


def test_gworld_gets_json_and_may_reason_and_use_tailwind(notes, model_server):
    model_server.say(
        'The note is pinned, in a <div>.\nHTML: <html><script src="tailwindcss.js"></script><body class="bg-white">'
        '<div class="flex justify-end w-1/2 h-10 mt-4 bg-[#112233]"><p class="text-xl text-white">Pinned</p></div>'
    )
    writer = ModelWriter(Client(model_server.url), "gworld")
    step = notes.predict(app.screen(app.note("Groceries")), Click(810, 1728), writer=writer, explore=True)
    assert '{"action_type": "TAP", "coordinates": [750, 900]}' in model_server.requests[0].text
    _, bar, label = step.screen.elements
    assert (bar.box, bar.look.background) == ((0, 48, 540, 168), "#112233")
    assert (label.text, label.box.right, label.look.font_size) == ("Pinned", 540, 60)


def test_gworld_may_use_bootstrap_and_media_queries(notes, model_server):
    model_server.say(
        "# Next State Reasoning: The <html> shows a pin. Tailwind is not needed.\n# HTML: <html><head>"
        '<link rel="stylesheet" href="bootstrap@5/bootstrap.min.css"><style>.btn{margin-left:9px}'
        "@media (min-width:768px){.btn{display:none}}</style></head><body>"
        '<div class="d-flex justify-content-end w-50 p-3 mt-4 bg-dark"><a class="btn btn-primary m-0">Pinned</a></div>'
    )
    writer = ModelWriter(Client(model_server.url), "gworld")
    step = notes.predict(app.screen(app.note("Groceries")), Click(810, 1728), writer=writer, explore=True)
    assert "# Next State Reasoning: " in model_server.requests[0].text and "# HTML: " in model_server.requests[0].text
    _, bar, button = step.screen.elements
    assert (bar.box, bar.look.background) == ((0, 72, 540, 282), "#212529")
    assert (button.text, button.box.right, button.look.background) == ("Pinned", 492, "#0d6efd")


@pytest.mark.parametrize(
    ("screen_size", "expected"),
    [
        ((1080, 2400), (360, 800)),
        ((2400, 1080), (1200, 540)),
        ((2560, 1600), (1280, 800)),
        ((1280, 800), (1280, 800)),
        ((1840, 2208), (920, 1104)),
    ],
)
def test_the_gworld_viewport_depends_on_the_device(screen_size, expected):
    assert get_viewport("gworld", screen_size) == expected


def test_custom_prompts_replace_those_of_a_world_model(notes, model_server):
    client = Client(model_server.say(SHOP).url)
    writer = ModelWriter(client, "code2world", system_prompt="Simulate.", user_prompt="p{top:0} {instruction}|{action}")
    note = app.screen(app.note("Groceries"))
    notes.predict(note, Click(810, 1728), writer=writer, explore=True, instruction="Pin {action}")
    assert model_server.requests[0].text == 'Simulate.\np{top:0} Pin {action}|click on "Pin"'
    with pytest.raises(InputError, match=r"no \{action\} placeholder"):
        ModelWriter(client, "gworld", user_prompt="Predict.")
    with pytest.raises(InputError, match="takes no custom prompt"):
        ModelWriter(client, "edits", system_prompt="Simulate.")


def test_the_prompt_options_read_files(cli, notes, model_server, tmp_path):
    (tmp_path / "a.xml").write_text(app.note("Groceries"))
    (tmp_path / "user.txt").write_text("Do {action}")
    request = ("--hierarchy", tmp_path / "a.xml", "--action", "click 810 1728", "--out", tmp_path, "--explore")
    model = ("--endpoint", model_server.say(SHOP).url, "--mode", "gworld", "--user-prompt", tmp_path / "user.txt")
    cli("predict", *request, *model, "--graph", notes.store.engine.name)
    assert model_server.requests[0].text == 'Do {"action_type": "TAP", "coordinates": [750, 900]}'


def test_compile_has_a_model_write_the_page_and_keeps_the_screenshots_pictures(cli, model_server, tmp_path):
    (tmp_path / "a.png").write_bytes(plain_png("lime"))
    (tmp_path / "a.xml").write_text(app.home())
    model_server.say(STATE, SHOP)
    screen = (tmp_path / "a.png", "--hierarchy", tmp_path / "a.xml")
    ran = cli("compile", *screen, "--out", tmp_path, "--endpoint", model_server.url, "--json")
    caption = json.loads((tmp_path / "caption.json").read_text())
    assert (caption["description"], caption["pictures"]) == ("Shoes for sale", ["a red shoe", "a boot"])
    left, top, *_ = next(element["box"] for element in ran.json["elements"] if element["picture"])
    assert pixel((tmp_path / "screen.png").read_bytes(), left + 9, top + 9) == (0, 255, 0)
    assert "<button" in (tmp_path / "level1.html").read_text()


def test_ingest_captions_only_its_recording_and_resumes(cli, location, model_server, tmp_path):
    for name, colours in (("other", ("black", "grey")), ("tour", ("red", "lime"))):
        with Recorder(tmp_path / name, app=app.APP) as recorder:
            recorder.log(plain_png(colours[0]), app.home(), app.row(0).scaled(1 / 3, 1 / 3))
            recorder.log(plain_png(colours[1]), app.note(name), tapgraph.Key("back"))
            recorder.log(None, app.home(), None)
    assert cli("ingest", tmp_path / "other", "--graph", location).code == 0
    ingest = ("ingest", tmp_path / "tour", "--graph", location, "--endpoint", model_server.url, "--concurrency", 1)
    model_server.say(STATE, SHOP + "<script>", STATE, "<body> </body>", Status(400))
    first = cli(*ingest)
    assert (first.code, "Captioned 1 screen " in first.out, "1 caption failed" in first.err) == (2, True, True)
    model_server.say(STATE, SHOP)
    captions = cli(*ingest, "--json").json["captions"]
    assert [captions[name] for name in ("written", "known", "without_screenshot", "failures")] == [1, 1, 1, {}]
    assert len(model_server.requests) == 7
    with tapgraph.open(location) as graph, graph.store.reading() as view:
        among = candidates(view, graph.check(app.screen(app.home()), app.row(0)))
        (chosen,) = (each for each in among if each.text.startswith("Shoes for sale"))
        caption = graph.retrieve(chosen.reference.example.before, app.row(0).scaled(1 / 3, 1 / 3)).to_dict()["caption"]
    assert (caption["model"], caption["pictures"]) == (MODEL, ["a red shoe", "a boot"])
    assert "Runner" in caption["html"]
