"""A crawl in a real browser changes no data, and records no outcome that a blocked request caused."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from live_apps import find, logged, serve, texts

from tapgraph.actions import Click, Key, Type, Wait
from tapgraph.ingest.recorders.control_guard import SkippedControl
from tapgraph.ingest.recorders.device import RequestPolicy
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.screen.controls import controls_of

PAGES = {}
HELPERS = """<h1>Notes</h1><p id="note">Ready</p><script>
    const post = (url, body, options) => fetch(url, {method: "POST", body, ...options});
    const gql = (payload) => post("/graphql", JSON.stringify(payload));
    const socketUrl = `ws://${location.host}/socket`;
    const startWorker = (code) => new Worker(URL.createObjectURL(new Blob([code])));
</script>"""
NEXT_PAGE = '<h1 id="second">Second</h1><ul id="rows"><li>Row</ul>'
CREDENTIALS = {"user": "qa-7", "password": "s3cret word&"}
LOGIN_FIELDS = '<p><input name="user" aria-label="User"><p><input name="pw" type="password">'


@pytest.fixture(scope="module")
def site():
    with serve(PAGES) as site:
        yield site


@pytest.fixture(scope="module")
def device(site):
    PAGES["/"] = "<p>Start"
    with WebDevice(site.url) as device:
        yield device


@pytest.fixture
def crawl(site, device, tmp_path):
    def crawl_page(html, pages=None, **options):
        PAGES.clear()
        PAGES.update({"/": HELPERS + html, "/next": NEXT_PAGE, **(pages or {})})
        site.writes.clear()
        site.asked.clear()
        result = explore(device, tmp_path, **{"steps": 30} | options)
        PAGES["/"] = "<p>Start"
        device.restart()  # unloads the last page
        assert result.finished
        return result

    return crawl_page


def make_button(code, label="Go"):
    return f"<p><button onclick='{code}'>{label}</button></p>"


def list_used_labels(result, action_type=Click):
    steps = ((screen, action) for _, screen, action in logged(result.folder) if isinstance(action, action_type))
    return {controls_of(screen).taking(action).label for screen, action in steps}


def list_shown_texts(result):
    return {text for _, screen, _ in logged(result.folder) for text in texts(screen)}


def list_skipped(result):
    return {control.label: control.reason for control in result.skipped_controls}


WRITES = {
    "fetch": make_button('post("/w").then(() => note.innerText = "Wrong", () => note.innerText = "Wrong")'),
    "put": make_button('fetch("/w", {method: "PUT"}).finally(() => location = "/next")'),
    "post-then-navigate": make_button('post("/w").then(() => location = "/next")'),
    "synchronous-xhr": make_button('x = new XMLHttpRequest(); x.open("PATCH", "/w", false); x.send()'),
    "form": '<form method="post" action="/w"><button>Go</button></form>',
    "form-in-frame": '<form method="post" action="/w" target="f"><button>Go</button></form><iframe name="f"></iframe>',
    "beacon": make_button('navigator.sendBeacon("/w")'),
    "keepalive": make_button('post("/w", "", {keepalive: true})'),
    "frame": make_button('frames[0].fetch("/w", {method: "POST"})') + '<iframe src="/next"></iframe>',
    "worker": make_button("w.postMessage(location.origin); setTimeout(() => {}, 200)")
    + """<script>w = startWorker('onmessage = (e) => fetch(e.data + "/w", {method: "POST"})')</script>""",
    "websocket": make_button('s.send("star")')
    + "<script>s = new WebSocket(socketUrl); setTimeout(() => {}, 200)</script>",
    "worker-websocket": make_button("w.postMessage(0); setTimeout(() => {}, 300)")
    + """<script>w = startWorker(`s = new WebSocket("${socketUrl}"); onmessage = () => s.send("star")`);
        setTimeout(() => {}, 400)</script>""",
    "timer": make_button('setTimeout(() => post("/w"), 8000)'),
    "clock-debounce": make_button("due = Date.now() + 900; setTimeout(flush, 900)")
    + """<script>flush = () => Date.now() < due ? setTimeout(flush, due - Date.now()) : post("/w")</script>""",
    "mutation": make_button('gql({query: "mutation { star }"})'),
    "persisted": make_button('gql({extensions: {persistedQuery: {sha256Hash: "ab"}}})'),
    "method-override": make_button('fetch("/w?_method=DELETE")'),
    "destructive-href": '<a href="/w/7/delete">Go</a>',
    "command-parameter": '<a href="/w.php?del=3">Go</a>',
    "destructive-redirect": '<a href="/moved">Go</a>',
    "tracking-needs-response": make_button('post("/track").then((r) => r.json()).then(() => note.innerText = "Wrong")'),
    "route-needs-response": """<a href="#/list" onclick='post("/w").then((r) => r.json()).catch(() => {})'>Go</a>""",
}  # fmt: skip


@pytest.mark.parametrize("name", WRITES)
def test_a_write_is_blocked_and_its_control_is_listed(crawl, site, name):
    result = crawl(WRITES[name], {"/moved": (302, {"Location": "/w/logout"})})
    assert site.writes == [] and not [path for path in site.asked if path.startswith("/w")]
    assert list_skipped(result) == {"Go": "request"}
    assert "Go" not in list_used_labels(result) and not {"Wrong", "Second"} & list_shown_texts(result)


@pytest.mark.parametrize("code", ['confirm("Sure?")', 'window.open("/next")', 'location = "/elsewhere"'])
def test_the_screen_after_a_cancelled_effect_is_not_recorded(crawl, code):
    with serve({}) as foreign:
        result = crawl(
            make_button(f'note.innerText = "Wrong"; {code}'), {"/elsewhere": (302, {"Location": foreign.url})}
        )
    assert "Wrong" not in list_shown_texts(result) and list_used_labels(result) == set()


def test_a_splash_page_and_a_delayed_effect_are_recorded(crawl):
    inner_page = NEXT_PAGE + make_button('setTimeout(() => second.innerText = "Late", 3000)')
    result = crawl('<script>setTimeout(() => location.replace("/next"), 3000)</script>', {"/next": inner_page})
    lines = list(logged(result.folder))
    assert lines[1][2] == Wait() and "Second" in texts(lines[2][1])
    first_late_index = next(index for index, (_, screen, _) in enumerate(lines) if "Late" in texts(screen))
    _, screen, action = lines[first_late_index - 1]
    assert controls_of(screen).taking(action).label == "Go"


def test_a_service_worker_sends_nothing(crawl, site):
    crawl(make_button('navigator.serviceWorker.register("/worker.js")'))
    assert "/worker.js" not in site.asked


def test_blocked_buttons_do_not_hide_their_siblings(crawl, site):
    buttons = [make_button('note.innerText = "Wrong"; post("/w")', label) for label in ("Star", "Pin", "Flag")]
    result = crawl("".join(buttons) + make_button('location = "/next"', "Open"), seed=1)
    assert list_used_labels(result) >= {"Open"} and list_skipped(result).keys() == {"Star", "Pin", "Flag"}
    assert "Wrong" not in list_shown_texts(result) and site.writes == []


@pytest.mark.parametrize(
    "handler",
    ["oninput='setTimeout(() => post(`/w`, value), 2000)'", "onchange='post(`/w`)'", "onblur='post(`/w`)'"],
)
def test_a_late_autosave_is_blocked_even_during_an_allowed_tap(crawl, site, handler):
    result = crawl(f'<input aria-label="Title" {handler}>' + make_button('post("/star")', "Star"), allow=["star"])
    assert site.writes == ["POST /star"] and list_skipped(result) == {"Title": "request"}


def test_a_periodic_autosave_is_attributed_to_its_field(crawl, site):
    script = "<script>setInterval(() => title.value && post('/w', title.value), 700)</script>"
    result = crawl(f'<input id="title" aria-label="Title">{script}' + make_button("setTimeout(() => {}, 600)"))
    assert site.writes == [] and list_skipped(result) == {"Title": "request"} and "Go" in list_used_labels(result)


@pytest.mark.parametrize("event", ["beforeunload", "pagehide", "visibilitychange"])
def test_a_save_on_unload_is_blocked(crawl, site, event):
    save = 'title.value && (navigator.sendBeacon("/w"), post("/w", "", {keepalive: true}))'
    html = f'<input id="title"><a href="/next">Open</a><script>addEventListener("{event}", () => {{ {save} }})</script>'
    assert "Second" in list_shown_texts(crawl(html)) and site.writes == []


def test_closing_the_browser_sends_no_save(tmp_path):
    html = '<input id="t"><script>onpagehide = onbeforeunload = () => { navigator.sendBeacon("/w") }</script>'
    with serve({"/": html}) as site:
        # A thread has one Playwright instance at a time, and the module's may be open.
        with ThreadPoolExecutor(1) as executor:
            executor.submit(explore_url, site.url, tmp_path).result()
        assert site.writes == []


def explore_url(url, output_directory):
    with WebDevice(url) as device:
        explore(device, output_directory, steps=2)


def test_the_start_page_and_the_page_after_an_allowed_control_may_post(crawl, site):
    load = "<p id='p'>Loading</p><script>setTimeout(() => fetch('{}', {{method: 'POST'}}).then(() => p.innerText = '{}'), {})</script>"  # noqa: E501
    poll = "<script>setInterval(() => post('/poll', Date.now()), 500); setInterval(() => post('/beat', Math.random()), 500)</script>"  # noqa: E501
    html = load.format("/data", "First data", 1500) + poll + '<a href="/next">Open</a>'
    result = crawl(html, {"/next": NEXT_PAGE + load.format("/rows", "Second data", 0)}, allow=["Open"])
    assert {"First data", "Second data"} <= list_shown_texts(result) and list_skipped(result) == {}


AWAITED_LOAD_WRITES = {
    "body": '<script>post("/w").then((r) => r.json())</script>',
    "completion": '<script>post("/w").catch(() => {}).then(() => note.innerText = "Wrong")</script>',
    "await": '<script type="module">note.innerText = (await post("/w")).ok && "Wrong"</script>',
    "xhr": '<script>x = new XMLHttpRequest(); x.open("PUT", "/w"); x.onload = () => note.remove(); x.send()</script>',
    "form": '<form method="post" action="/w"></form><script>document.forms[0].submit()</script>',
    "destructive-get": '<script>fetch("/w/7/delete").then(() => note.innerText = "Wrong")</script>',
    "redirect-chain": '<script>location.replace("/moved")</script>',
}


@pytest.mark.parametrize("name", AWAITED_LOAD_WRITES)
def test_an_awaited_write_on_load_is_blocked_and_the_opening_control_is_listed(crawl, site, name):
    pages = {
        "/next": HELPERS + NEXT_PAGE + AWAITED_LOAD_WRITES[name],
        "/moved": (302, {"Location": "/last"}),
        "/last": HELPERS + NEXT_PAGE + AWAITED_LOAD_WRITES["body"],
    }
    result = crawl('<a href="/next">Take next</a>', pages)
    assert site.writes == [] and not [path for path in site.asked if path.startswith("/w")]
    assert list_skipped(result) == {"Take next": "request"} and "Second" not in list_shown_texts(result)


@pytest.mark.parametrize(
    "code",
    [
        'post("/w"); navigator.sendBeacon("/w"); post("/analytics").then((r) => r.json())',
        'fetch("/w", {method: "PUT"}).catch(() => note.innerText = "Wrong")',
        'x = new XMLHttpRequest(); x.open("POST", "/w"); x.send()',
    ],
)
def test_an_unawaited_write_on_load_is_blocked_and_the_step_is_recorded(crawl, site, code):
    result = crawl(make_button('location = "/next"'), {"/next": f"{HELPERS}{NEXT_PAGE}<script>{code}</script>"})
    assert site.writes == [] and list_skipped(result) == {}
    assert list_shown_texts(result) & {"Second", "Wrong"} == {"Second"}


def test_any_page_load_may_repeat_an_exempt_request_and_send_a_query(crawl, site):
    refresh = 'fetch("/session", {method: "PUT"})'
    script = f'<script>{refresh}.then(() => gql({{query: "{{ a }}"}})).then(() => note.innerText = "Loaded")</script>'
    result = crawl(f'<script>{refresh}</script><a href="/next">Open</a>', {"/next": HELPERS + NEXT_PAGE + script})
    assert "Loaded" in list_shown_texts(result) and list_skipped(result) == {}


def test_back_to_an_exempt_page_sends_only_to_its_endpoints(site, device):
    script = """<script>post("/feed", Math.random()).then(() => note.innerText = "Loaded");
        sessionStorage.pending && post("/w")</script>"""
    PAGES["/"] = HELPERS + script + '<a href="/next">Open</a>'
    PAGES["/next"] = NEXT_PAGE + "<script>sessionStorage.pending = 1</script>"
    site.writes.clear()
    device.restart()
    for action in Click(*find(device.observe().screen(), "Open").box.centre), Key("back"):
        device.perform(action, RequestPolicy())
        assert device.finish_step().blocked_requests == []
    assert site.writes == ["POST /feed"] * 2 and "Loaded" in texts(device.observe().screen())


def test_the_page_after_a_sign_in_may_post_but_the_next_may_not(crawl, site):
    pages = {
        "POST /login": (303, {"Location": "/home"}),
        "/home": HELPERS + '<script>post("/profile").then((r) => r.text())</script><a href="/next">Open</a>',
        "/next": HELPERS + AWAITED_LOAD_WRITES["body"],
    }
    html = f'<form method="post" action="/login">{LOGIN_FIELDS}<button>Log in</button></form>'
    result = crawl(html, pages, texts=CREDENTIALS)
    assert set(site.writes) == {"POST /login", "POST /profile"} and list_skipped(result) == {"Open": "request"}


@pytest.mark.parametrize("label", ["×", '<svg class="icon icon-trash" width="20" height="20"></svg>'])
def test_a_symbol_link_with_an_item_id_needs_allow(crawl, site, label):
    html, pages = f'<a href="/w.php?n=3">{label}</a>', {"/w.php?n=3": NEXT_PAGE}
    (skipped,) = crawl(html, pages).skipped_controls
    assert "/w.php?n=3" not in site.asked and skipped.request == f"GET {site.url}/w.php"
    crawl(html, pages, allow=[skipped.label])
    assert "/w.php?n=3" in site.asked


@pytest.mark.parametrize(
    "link",
    ['<a href="/items/3">×</a>', '<a href="/list/4" aria-label="Close">×</a>', '<a href="/list/4">›</a>'],
)
def test_close_and_pagination_links_are_followed(crawl, link):
    pages = {"/items/3/edit": f"<h1>Editor</h1>{link}", "/items/3": NEXT_PAGE, "/list/4": NEXT_PAGE}
    result = crawl('<a href="/items/3/edit">Open</a>', pages)
    assert "Second" in list_shown_texts(result) and list_skipped(result) == {}


def test_a_write_to_the_endpoint_of_a_page_load_is_blocked(crawl, site):
    result = crawl('<script>post("/rpc", "list")</script>' + make_button('post("/rpc", "star")'))
    assert site.writes == ["POST /rpc"] * result.runs and list_skipped(result) == {"Go": "request"}


@pytest.mark.parametrize(
    "html",
    [
        """<a href="/next" onclick='post("/e")'>Go</a>""",
        """<a href="#/next" onclick='post("/e"); note.innerText = "Second"'>Go</a>""",
        make_button('navigator.sendBeacon("/e"); location = "/next"'),
        make_button('post("/collect"); note.innerText = "Second"'),
        make_button('post("/analytics").then((r) => r.json()).then(() => note.innerText = "Second")'),
    ],
)
def test_navigation_is_recorded_without_its_analytics(crawl, site, html):
    result = crawl(html)
    assert site.writes == [] and "Second" in list_shown_texts(result) and list_skipped(result) == {}


def test_graphql_queries_are_sent(crawl, site):
    persisted = json.dumps({"extensions": {"persistedQuery": {"sha256Hash": "ab"}}})
    retry = f'gql({persisted}).then((r) => r.json()).then((r) => r.errors && gql({{...{persisted}, query: "{{ a }}"}}))'
    result = crawl(make_button('gql([{query: "{ a }"}, {query: "query B { b }"}])', "Batch") + make_button(retry))
    assert site.writes == ["POST /graphql"] * 2 and list_used_labels(result) == {"Batch", "Go"}


def test_allow_lifts_both_guards_for_one_control(crawl, site):
    html = '<form method="post" action="/purge"><button>Purge</button></form>' + make_button('post("/w")', "Star")
    pages = {"POST /purge": (307, {"Location": "/again"}), "POST /again": (303, {"Location": "/next"})}
    result = crawl(html, pages, allow=["PURGE", "Missing"])
    assert set(site.writes) == {"POST /purge", "POST /again"} and "Second" in list_shown_texts(result)
    assert result.skipped_controls == (SkippedControl("Star", "request", f"POST {site.url}/w"),)
    assert result.unmatched_allow == ("Missing",)


def test_allow_destructive_sends_every_write_but_overwrites_no_field(crawl, site):
    html = make_button('fetch("/w", {method: "DELETE"})', "Delete") + '<input aria-label="Title" value="Tax return">'
    result = crawl(html, allow_destructive=True)
    assert site.writes == ["DELETE /w"] and list_skipped(result) == {"Title": "filled"}


def test_a_replay_obeys_the_guard_and_lists_only_known_controls(crawl, site):
    def is_known(screen, action):
        control = controls_of(screen).taking(action)
        return control is not None and control.label != "Delete"

    html = "".join(make_button('post("/w")', label) for label in ("Star", "Purge", "Delete"))
    result = crawl(html, known=is_known, replay=True)
    assert site.writes == [] and list_skipped(result) == {"Star": "request", "Purge": "destructive"}


def test_only_empty_or_named_fields_are_typed_in(crawl):
    html = """<p><input aria-label="Title" value="City tax"><p><input aria-label="City" value="Oslo">
        <p><input aria-label="Tag" placeholder="Any tag"><p><input aria-label="Key" type="password" value="stored">
        <div aria-label="Body" contenteditable>Draft</div>"""
    result = crawl(html, texts={"city": "Bern"})
    assert list_used_labels(result, Type) == {"City", "Tag"}
    assert list_skipped(result) == dict.fromkeys(["Title", "Key", "Body"], "filled")


def test_only_the_sign_in_form_is_submitted(crawl, site):
    html = f"""<h2>Welcome</h2><form method="post" action="/a">{LOGIN_FIELDS}<button>Log in</button></form>
        <h2>Create an account</h2><form method="post" action="/b">{LOGIN_FIELDS}<button>Continue</button></form>"""
    inside = '<h1>Second</h1><form method="post" action="/d"><input type="password"><button>Apply</button></form>'
    pages = {"POST /a": (307, {"Location": "/c"}), "POST /c": (303, {"Location": "/next"}), "/next": inside}
    result = crawl(html, pages, texts=CREDENTIALS, steps=60)
    assert set(site.writes) == {"POST /a", "POST /c"}
    assert list_skipped(result) == {"Continue": "request", "Apply": "request"}


def test_a_single_page_app_signs_in_and_loads_its_data(crawl, site):
    code = """post("/api", JSON.stringify({key: document.forms[0].pw.value})).then(() => post("/me"))
        .then(() => document.body.innerHTML = "<h1>Second</h1>"); post("/analytics"); return false"""
    result = crawl(f"<form>{LOGIN_FIELDS}{make_button(code)}</form>", texts=CREDENTIALS)
    assert set(site.writes) == {"POST /api", "POST /me"} and "Second" in list_shown_texts(result)


def test_a_sign_in_with_sample_values_is_blocked(crawl, site):
    result = crawl(f'<form method="post" action="/login">{LOGIN_FIELDS}<button>Log in</button></form>')
    assert site.writes == [] and list_skipped(result) == {"Log in": "request"}


def test_the_password_goes_into_no_card_field_and_no_output(crawl, site, tmp_path):
    html = """<p>Use s3cret-word<p>
        <input aria-label="Digits" autocomplete="cc-number" oninput="fetch(`/seen/${value}`)">
        <p><button onclick='post("/w/a1b2c3d4e5f6?token=abc")'>Copy s3cret-word</button>"""
    result = crawl(html, texts={"password": "s3cret-word"})
    assert "/seen/Sample-pass-42" in site.asked
    assert result.skipped_controls == (SkippedControl("Copy ••••••••", "request", f"POST {site.url}/w/*"),)
    assert not [file for file in tmp_path.rglob("*.*") if b"s3cret" in file.read_bytes()]
