import socket

import pytest
from live_apps import find, serve, tap, texts

from tapgraph.actions import Hover, Key, Swipe, Type
from tapgraph.errors import InputError
from tapgraph.ingest.recorders.web import WebDevice

PAGES = {}


@pytest.fixture(scope="module")
def site():
    with serve(PAGES) as own, serve({"/": "<p>Elsewhere"}) as foreign:
        own.foreign = foreign
        yield own


class TestOneBrowser:
    @pytest.fixture(scope="class")
    @staticmethod
    def device(site):
        PAGES["/"] = "<p>Start"
        with WebDevice(site.url) as device:
            yield device

    @pytest.fixture
    def show(self, device):
        def show(html):
            PAGES["/"] = html
            device.restart()
            return device.observe().screen()

        return show

    def test_the_name_holds_no_port(self, device):
        assert device.app == device.observe().screen().app == "Trial"

    def test_elements_get_roles_states_and_lasting_ids(self, show):
        screen = show("""<button data-testid="save" id="x">Save</button><input aria-label="Name" value="a &amp; b">
            <label><input type="checkbox" hidden checked id="news">News</label><button disabled>Off</button>
            <ul id="rows"><li class="active mt-2 row" id=":r1:">One<li>Two</ul><img alt="Logo" width=40 height=40>
            <div id="host"></div><script>host.attachShadow({mode: "open"}).innerHTML = "<button>Deep</button>"</script>
        """)
        roles = {name: find(screen, name).role for name in ("save", "Name", "news", "rows", "Logo", "Deep")}
        assert list(roles.values()) == ["button", "input", "checkbox", "list", "image", "button"]
        assert find(screen, "news").checked and not find(screen, "Off").enabled
        assert (find(screen, "Name").text, find(screen, "One").resource_id) == ("a & b", "row")

    def test_boxes_are_in_the_screenshots_pixels(self, show):
        screen = show('<div style="position:absolute;left:20px;top:40px;width:100px;height:60px;background:red">Red')
        assert screen.screenshot.size == (screen.width, screen.height) == (540, 1200)
        assert find(screen, "Red").box == (30, 60, 180, 150)
        assert [screen.image().getpixel((x, 149)) for x in (179, 180)] == [(255, 0, 0), (255, 255, 255)]

    def test_a_page_with_no_mobile_layout_can_be_tapped(self, device, show):
        show("""<meta name="viewport" content="width=980">
            <button style="margin:900px 0 0 800px" onclick="this.textContent = 'Hit'">Far</button>""")
        tap(device, "Far")
        assert texts(device.observe().screen()) == ["Hit"]

    def test_only_what_shows_is_described(self, device, show):
        screen = show("""<body style="margin:0"><p hidden>a<p style="visibility:hidden">b<p style="opacity:0">c</p>
            <details><summary>More</summary>d</details><p style="position:absolute;top:740px">Covered
            <p style="position:absolute;top:650px;height:100px;margin:0">Half
            <p style="position:absolute;top:1000px">Below
            <p style="height:3000px"></p><nav style="position:fixed;inset:700px 0 0;background:#eee">Bar</nav>""")
        assert texts(screen) == ["More", "Half", "Bar"]
        assert find(screen, "Half").box.bottom == find(screen, "Bar").box.top
        assert screen.elements[0].scrollable
        device.perform(Swipe(270, 1000, 270, 100))
        scrolled = device.observe().screen()
        half = find(scrolled, "Half").box
        assert "Below" in texts(scrolled) and half.top == 975 - 900
        assert scrolled.image().crop(half).getextrema()[0][0] < 100

    def test_a_dialog_is_the_window_and_back_closes_it(self, device, show):
        show('<button onclick="ask.showModal()">Ask</button><dialog id="ask"><p>Well?</p></dialog>')
        tap(device, "Ask")
        screen = device.observe().screen()
        assert texts(screen) == ["Well?"] and screen.window.left > 0 and screen.width == 540
        for _ in range(2):  # the second has nowhere to go
            device.perform(Key("back"))
            assert texts(device.observe().screen()) == ["Ask"]

    def test_it_waits_for_loads_and_delayed_changes(self, device, show):
        PAGES["/next"] = """<p id="p">Loading</p><script>setInterval(() => {}, 20);
            setTimeout(() => fetch("/").then(() => setTimeout(() => p.textContent = "Ready", 200)), 200)</script>"""
        show('<a href="/next">Next</a>')
        assert tap(device, "Next")
        assert texts(device.observe().screen()) == ["Ready"]
        device.perform(Key("back"))
        assert texts(device.observe().screen()) == ["Next"]

    def test_typing_replaces_the_text(self, device, show):
        field = find(show('<input id="note" value="old">'), "note")
        for text in ("new 文字", ""):
            device.perform(Type(text, *field.box.centre))
            assert find(device.observe().screen(), "note").text == text

    def test_secret_fields_are_marked_and_masked(self, device, show):
        tokens = ["billing CC-Number", "cc-csc", "one-time-code", "current-password", "new-password"]
        attributes = [*(f'autocomplete="{token}"' for token in tokens), 'style="-webkit-text-security:disc"']
        screen = show("".join(f'<p><input value="424242" {attribute}>' for attribute in attributes) + "<p><input>")
        assert [element.password for element in screen.elements if element.editable] == [True] * 6 + [False]
        assert b"424242" not in device.observe().hierarchy

    def test_a_password_stays_hidden_when_the_app_shows_it(self, device, show):
        field = find(show("""<input id="pw" type="password"><button onclick="pw.type = 'text'">Show</button>"""), "pw")
        tap(device, "Show")
        seen = []
        for password in ("hunter-two", "other-word"):
            device.perform(Type(password, *field.box.centre))
            seen.append(device.observe())
        assert seen[0].screen().image() == seen[1].screen().image()
        assert b"hunter" not in seen[0].hierarchy and find(seen[0].screen(), "pw").password

    @pytest.mark.parametrize(
        "html",
        [
            '<a href="{foreign}/">Go</a>',
            '<a href="{foreign}/" target="_blank">Go</a>',
            '<a href="/redirect">Go</a>',
            '<a href="/file">Go</a>',
            """<button onclick="window.open('{foreign}/')">Go</button>""",
            """<button onclick="location = '{foreign}/'">Go</button>""",
            """<button onclick="confirm('Sure?') && this.remove()">Go</button>""",
            '<form action="{foreign}/"><button>Go</button></form><iframe src="{foreign}/"></iframe>',
        ],
    )
    def test_it_stays_on_its_page_and_origin(self, site, device, show, html):
        PAGES["/redirect"] = 302, {"Location": site.foreign.url}
        PAGES["/file"] = 200, {"Content-Disposition": "attachment"}
        show(html.format(foreign=site.foreign.url))
        assert not tap(device, "Go")
        assert texts(device.observe().screen()) == ["Go"]
        assert site.foreign.asked == []

    def test_the_browsers_error_page_is_not_the_app(self, device, show):
        PAGES["/loop"] = 302, {"Location": "/loop"}
        show('<a href="/loop">Go</a>')
        tap(device, "Go")
        assert device.observe().screen().app == "browser"
        device.perform(Key("back"))
        assert texts(device.observe().screen()) == ["Go"]

    @pytest.mark.parametrize(
        ("path", "route"),
        [
            ("/users/12/edit", "users/*/edit"),
            ("/plants/aloe-vera", "plants/*"),
            ("/?q=1", ""),
            ("/invite/kQzWbXnRtYpA", "invite/*"),
        ],
    )
    def test_the_route_names_no_item(self, device, show, path, route):
        PAGES[path] = "<h1>Aloe vera</h1>"
        show(f'<a href="{path}">Go</a>')
        tap(device, "Go")
        assert device.observe().screen().activity == route

    def test_a_desktop_action_is_refused(self, device):
        with pytest.raises(InputError, match="cannot take 'hover'"):
            device.perform(Hover(1, 1))


def test_a_start_page_that_redirects_elsewhere_is_named(site):
    PAGES["/moved"] = 302, {"Location": f"{site.foreign.url}/?token=abc"}
    with pytest.raises(InputError, match=f"redirects to {site.foreign.url}/; record"), WebDevice(f"{site.url}/moved"):
        pass
    assert site.foreign.asked == []


def test_an_app_that_is_down_gets_one_line():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=r"CONNECTION_REFUSED\); check that it is up$"), WebDevice(url):
            pass


@pytest.mark.parametrize("url", ["", "index.html", "file:///index.html", "http://", "http://[", "localhost:3000"])
def test_only_web_addresses_are_taken(url):
    with pytest.raises(InputError, match="http://"):
        WebDevice(url)
