"""The explorer and the OpenAPI page, in a real browser that may reach nothing but the test's own server."""

import notes_app as app
import pytest
from playwright.sync_api import expect, sync_playwright
from secret_screens import build_sign_in, get_field_point, write_run
from served import served

import tapgraph
from tapgraph.render.chromium import launch
from tapgraph.screen.element import PASSWORD_MASK

pytestmark = pytest.mark.xdist_group("explorer")  # one worker, so one browser
MARKUP = '<img src=x onerror="document.title=1"><b id=x>'
# Cytoscape keeps its instance on its container.
ON_CANVAS = "selector => document.querySelector('.stage')._cyreg.cy.$(selector).map(each => each.data())"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """Build 2 has markup for a title and a broken button. A synthetic run has an app of its own."""
    folder = tmp_path_factory.mktemp("notes")
    titles = (MARKUP, *app.TITLES[1:])
    second = (app.home(titles), app.ADD), (app.home(titles), app.row(0)), (app.note(MARKUP), None)
    about = app.dump("About", app.toolbar("About"), app.node("TextView", (40, 300, 900, 400), id="v", text="Version"))
    with tapgraph.open(folder / "graph") as graph:
        graph.ingest(app.record_tour(folder / "one"), build="1", workers=1)
        graph.ingest(app.record(folder / "two", *second), build=f"2{MARKUP}", workers=1)
        made_up = app.record(folder / "three", (app.menu(), app.ABOUT_ITEM), (about, None))
        graph.ingest(app.made_up(made_up), workers=1)
        yield graph


@pytest.fixture(scope="module")
def url(notes):
    with served(notes) as http:
        yield str(http.base_url).rstrip("/")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """The test fails on a script error, on anything that the policy blocks, and on markup that became a node."""
    expect.set_options(timeout=60_000)
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(60_000)
        context.route(
            lambda address: not address.removeprefix("blob:").startswith("http://127.0.0.1:"),
            lambda route: (problems.append(route.request.url), route.abort()),
        )
        opened = context.new_page()
        opened.on("pageerror", lambda error: problems.append(error))
        opened.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
        yield opened
        assert opened.locator("#x, img[src=x]").count() == 0
    assert not problems


def on_canvas(page, selector, field="name"):
    return [data.get(field) for data in page.evaluate(ON_CANVAS, selector)]


def until_on_canvas(page, selector, count):
    for _ in range(600):
        if len(on_canvas(page, selector)) == count:
            return
        page.wait_for_timeout(100)
    raise AssertionError(f"{selector} is {on_canvas(page, selector)}")


def test_the_map_shows_thumbnails_a_search_and_a_path(notes, page, url):
    page.goto(url)
    expect(page.locator(".figures")).to_contain_text(f"{len(notes.pages())}pages")
    until_on_canvas(page, "node[picture]", len(notes.pages()))
    assert on_canvas(page, "node.start") == ["notes"]
    page.get_by_label("Search pages").fill("dark mode")
    page.get_by_role("button", name="settings Dark mode").click()
    assert on_canvas(page, "node.chosen") == ["settings"]
    page.get_by_role("button", name="Path to here").click()
    expect(page.locator(".stops b")).to_have_text(list(notes.path("settings").names))
    page.reload()
    expect(page.locator(".stops li")).to_have_count(3)
    assert on_canvas(page, "edge.lit", "label") == ["More options", "Settings"]
    page.get_by_label("To", exact=True).fill("setings")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("did you mean 'settings'")


def test_a_folded_map_unfolds_what_is_asked_for(page, url):
    page.goto(url)
    page.get_by_label("Show").select_option("1")
    assert "settings" not in on_canvas(page, "node")
    [menu] = [data for data in page.evaluate(ON_CANVAS, "node") if "+1" in data["label"]]
    place = "id => document.querySelector('.stage')._cyreg.cy.$id(id).renderedPosition()"
    before = page.evaluate(place, menu["id"])
    page.locator(".stage").click(position=before)
    expect(page.locator("h2")).to_have_text(menu["name"])
    assert "settings" in on_canvas(page, "node")
    page.get_by_label("All links").check()
    assert "settings" not in on_canvas(page, "node") and "key back" in on_canvas(page, "edge.cross", "label")


def test_a_control_leads_to_its_target_and_evidence(notes, page, url):
    page.goto(f"{url}/#page?page=notes&build=1")
    expect(page.locator("rect.control")).to_have_count(len(notes.targets("notes")))
    expect(page.locator(".grid text")).to_have_count(6 + 12)
    page.mouse.click(*spot(page.locator(".screen-stage .framed"), app.MORE))
    expect(page.locator(".reason")).to_contain_text("recorded 'More options'")
    expect(page.locator(".evidence img[src^='blob:']")).to_have_count(2)
    page.locator(".details a.row").click()
    expect(page.locator("h1")).to_have_text(notes.check("notes", app.MORE).targets[0].name)


def spot(picture, action):
    box = picture.bounding_box()
    return box["x"] + action.x / 1080 * box["width"], box["y"] + action.y / 1920 * box["height"]


def test_the_phone_is_tapped_typed_and_swiped_through(notes, page, url):
    page.goto(f"{url}/#phone?build=1")
    glass, log = page.locator(".glass"), page.locator(".log li")

    def then(*words):
        for each in words:
            expect(log.first).to_contain_text(each)
        expect(glass).not_to_have_attribute("aria-busy", "true")

    expect(page.locator("h1")).to_have_text("notes")
    page.mouse.click(*spot(glass, app.BLANK))
    then("refused", "invalid")
    page.mouse.move(*spot(glass, tapgraph.Click(540, 1400)))
    page.mouse.down()
    page.mouse.move(*spot(glass, tapgraph.Click(540, 600)))
    page.mouse.up()
    then("Swipe up")
    shown = glass.locator("img").get_attribute("src")
    page.mouse.click(*spot(glass, app.ADD))
    then("Tap “Add”", "recorded")
    assert glass.locator("img").get_attribute("src") != shown
    page.mouse.click(*spot(glass, tapgraph.Click(*app.NAME_FIELD)))
    then("stays here")
    with page.expect_response("**/step") as typed:
        page.keyboard.type(f"{MARKUP}\n")
    assert MARKUP in [element["text"] for element in typed.value.json()["state"]["elements"]]
    then(f"Type “{MARKUP}”")
    with page.expect_request(lambda request: request.method == "DELETE"):
        page.get_by_role("button", name="Restart").click()
    expect(page.locator("h1")).to_have_text("notes")


def test_the_action_log_masks_a_password_also_where_it_was_typed_earlier(page, tmp_path):
    steps = [(build_sign_in(), tapgraph.Click(*get_field_point(0))), (build_sign_in(), None)]
    with tapgraph.open(tmp_path / "graph") as graph:
        graph.ingest(write_run(tmp_path / "run", steps))
        with served(graph) as http:
            page.goto(f"{str(http.base_url).rstrip('/')}/#phone")
            expect(page.locator("h1")).to_have_text("sign in")
            for index, (input_type, expected) in enumerate((("text", "hunter22"), ("password", PASSWORD_MASK))):
                page.mouse.click(*spot(page.locator(".glass"), tapgraph.Click(*get_field_point(index)).scaled(2, 2)))
                expect(page.locator(".log li")).to_have_count(2 * index + 1)
                expect(page.get_by_label("Text to type")).to_have_js_property("type", input_type)
                page.keyboard.type("hunter22\n")
                expect(page.locator(".log li").first).to_contain_text(f"Type “{expected}”")
                expect(page.locator(".glass")).not_to_have_attribute("aria-busy", "true")
            assert "hunter22" not in page.content()


def test_the_diff_tells_lost_from_not_visited(page, url):
    page.goto(f"{url}/#builds")
    expect(page.locator(".card", has=page.get_by_text("lost", exact=True))).to_contain_text("click 'Add'")
    expect(page.locator(".card", has=page.get_by_text("settings", exact=True))).to_contain_text("not visited")
    expect(page.get_by_label("to")).to_have_value(f"2{MARKUP}")


def test_the_console_runs_its_examples_and_shows_markup_as_text(page, url):
    page.goto(f"{url}/#cypher")
    expect(page.locator("th").first).to_have_text("page")
    for example, column in (("most screens", "screens"), ("did nothing", "tries"), ("their sizes", "origin")):
        page.get_by_role("button", name=example).click()
        expect(page.get_by_role("columnheader", name=column)).to_be_visible()
    page.get_by_label("Query").fill("MATCH (s:Step) WHERE s.label STARTS WITH $start RETURN s.label AS label")
    page.get_by_label("Parameters").fill('{"start": "<img"}')
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("td")).to_have_text([MARKUP])


def test_markup_in_a_label_stays_text(page, url):
    page.goto(f"{url}/#page?page=notes")
    page.locator(".details button.row", has_text=MARKUP).click()
    expect(page.locator("h2")).to_have_text(f"Tap “{MARKUP}”")
    expect(page.locator("figcaption")).to_contain_text(f"build 2{MARKUP}")


def test_synthetic_runs_are_shown_as_such(page, url):
    page.goto(url)
    expect(page.locator(".figures")).to_contain_text("5pages")
    assert "about" not in on_canvas(page, "node")
    page.locator("#scope select").first.select_option(f"{app.APP} (synthetic)")
    expect(page.locator("#banner")).to_contain_text("1 synthetic run")
    expect(page.locator(".figures")).to_contain_text("2pages")
    expect(page.locator(".row .badge.synthetic").last).to_be_visible()
    assert "about" in on_canvas(page, "node.synthetic") and on_canvas(page, "edge.synthetic", "label") == ["About"]


def test_it_asks_for_the_token(notes, page):
    with served(notes, token="a-token-for-this-test") as http:
        page.goto(f"{http.base_url}#page")
        page.get_by_label("Token").fill("a-token-for-this-test")
        page.keyboard.press("Enter")
        expect(page.locator(".strip img[src^='blob:']").first).to_be_visible()
        page.goto("about:blank")


def test_an_empty_graph_says_what_to_do(page, tmp_path):
    with tapgraph.open(tmp_path / "none") as graph, served(graph) as http:
        page.goto(str(http.base_url))
        expect(page.locator(".notice")).to_contain_text("tapgraph ingest")


def test_the_openapi_page_works_offline(page, url):
    page.goto(f"{url}/docs")
    page.get_by_text("/api/stats", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"clusters"')


LAY_OUT = """async ([count, fan]) => {
  const [{ place }, { treeOf }] = [await import("./explorer/layout.js"), await import("./explorer/tree.js")];
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const [pages, moves] = [[{ id: 0, depth: 0 }], []];
  for (let id = 1; id < count; id++) {
    const source = fan ? below(Math.ceil(id / fan)) : id - 1;
    const isApart = id % 97 === 0 || pages[source].depth === null;
    pages.push({ id, depth: isApart ? null : pages[source].depth + 1 });
    if (id % 97) moves.push({ source, target: id, odds: 1 }, { source: id, target: 0, odds: 1 });
  }
  const tree = treeOf({ pages, moves });
  place(tree, { width: 100, height: 200 }, { width: 1000, height: 700 });
  const nodes = tree.order;
  const touch = (a, b) => a !== b && Math.abs(a.x - b.x) < 140 && Math.abs(a.y - b.y) < 300;
  const span = (axis) => Math.max(...nodes.map((node) => node[axis])) + 100;
  const overlaps = nodes.filter((a) => nodes.some((b) => touch(a, b))).length;
  return { placed: nodes.length, overlaps, zoom: Math.min(1000 / span("x"), 700 / span("y")) };
}"""


def test_no_two_pages_overlap_in_any_shape_of_app(page, url):
    page.goto(f"{url}/#builds")
    for count, fan in [(1, 1), (2, 1), (30, 2), (60, 0), (300, 999), (2000, 1), (2000, 8)]:
        laid = page.evaluate(LAY_OUT, [count, fan])
        assert (laid["placed"], laid["overlaps"]) == (count, 0)
        assert laid["zoom"] > 0.02
