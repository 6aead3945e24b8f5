import asyncio
import base64
import contextlib
import io
import itertools
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from tapgraph.errors import InputError, SetupError
from tapgraph.render import chromium
from tapgraph.render.renderer import MAX_PAGE_CHARACTERS, Renderer
from tapgraph.render.tab import Tab
from tapgraph.screen.element import Box

RED, WHITE = (255, 0, 0), (255, 255, 255)
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="processes are listed from /proc")


@pytest.fixture(scope="module")
def renderer():
    with Renderer() as renderer:
        yield renderer


def pixels(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def colours(png):
    return {colour for _, colour in pixels(png).getcolors(2**24)}


def plain(number):
    return f'<body style="background:rgb({number},9,9)">'


def red_png():
    file = io.BytesIO()
    Image.new("RGB", (1500, 1500), RED).save(file, "PNG")
    return file.getvalue()


def processes():
    """The parent and the name of each live process."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = stat.read_text().rpartition(")")
        except OSError:
            continue
        if rest.split()[0] != "Z":
            found[int(stat.parent.name)] = int(rest.split()[1]), name.partition("(")[2]
    return found


def descendants():
    everyone, ours = processes(), {os.getpid()}
    while more := {pid for pid, (parent, _) in everyone.items() if parent in ours} - ours:
        ours |= more
    return {pid: everyone[pid][1] for pid in ours - {os.getpid()}}


def still_running(pids):
    for _ in range(100):
        if not (left := set(pids) & set(processes())):
            break
        time.sleep(0.1)
    return left


def test_gives_the_picture_and_the_boxes(renderer):
    html = """<body style="margin:0"><img name=documentElement><img name=querySelectorAll>
    <div data-id=7 style="position:absolute;left:10px;top:20px;width:30px;height:40px;background:red"></div>
    <form data-id=8 style="position:absolute;inset:0 auto auto 90px;width:5px;height:5px;overflow:clip">
    <input name=getAttribute></form><p data-id=other></p>"""
    png, boxes = renderer.render(html, 100, 80)
    assert boxes == {7: Box(10, 20, 40, 60), 8: Box(90, 0, 95, 5)}
    assert (pixels(png).size, pixels(png).getpixel((15, 25))) == ((100, 80), RED)
    assert renderer.render(html, 60, 300, boxes=False).boxes == {}


def test_a_script_of_ours_reads_the_layout_in_the_warm_browser(renderer):
    renderer.render("", 9, 9)
    before = descendants().keys()
    png, answer = renderer.inspect(plain(3) + "<p>Text", 90, 160, "document.querySelector('p').offsetWidth // pixels")
    assert (colours(png) >= {(3, 9, 9)}, answer, descendants().keys()) == (True, "74", before)
    with pytest.raises(InputError, match="layout could not be read"):
        renderer.inspect("", 9, 9, "nothing.at.all")


@needs_proc
def test_an_early_start_serves_the_first_page_or_ends_unused(monkeypatch):
    others, starts = descendants(), Mock(wraps=Tab.start)
    monkeypatch.setattr(Tab, "start", starts)
    with Renderer() as renderer:
        renderer.start()
        assert colours(renderer.render(plain(1), 40, 40).png) == {(1, 9, 9)}
        assert starts.call_count == 1
        renderer.close()
        renderer.start()
    assert not still_running(descendants().keys() - others.keys())


def test_pixels_equal_plain_playwrights_and_it_works_beside_it(renderer):
    html = '<h1 style="background:linear-gradient(teal,gold);border-radius:9px">设置 http-equiv مرحبا</h1>'
    with sync_playwright() as playwright, chromium.launch(playwright) as browser:
        page = browser.new_page(viewport={"width": 500, "height": 200})
        page.set_content(html)
        assert pixels(renderer.render(html, 500, 200).png).tobytes() == pixels(page.screenshot()).tobytes()


def test_a_large_picture_is_in_the_first_frame_at_each_size(renderer):
    uri = "data:image/png;base64," + base64.b64encode(red_png()).decode()
    for size in ((300, 200), (900, 1400), (120, 1000)):
        for html in (f'<body style="margin:0"><img src="{uri}">', f'<body style="background:url({uri})">'):
            png = renderer.render(html, *size).png
            assert (pixels(png).size, colours(png)) == (size, {RED})


def test_many_pages_come_in_order_and_are_read_only_a_little_ahead(renderer):
    numbers = itertools.count()
    first = list(itertools.islice(renderer.render_many(map(plain, numbers), 40, 40), 12))
    assert [colours(png) for png in first] == [{(number, 9, 9)} for number in range(12)]
    assert next(numbers) <= 24


def test_the_pages_before_a_bad_one_are_delivered(renderer):
    drawn = renderer.render_many([plain(1), "x" * (MAX_PAGE_CHARACTERS + 1)], 40, 40)
    assert colours(next(drawn)) == {(1, 9, 9)}
    with pytest.raises(InputError, match="longer than the limit"):
        next(drawn)


def test_threads_and_event_loops_may_call_it(renderer):
    async def within_a_loop(number):
        return colours(renderer.render(plain(number), 30 + number, 40).png)

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda number: asyncio.run(within_a_loop(number)), range(6)))
    assert found == [{(number, 9, 9)} for number in range(6)]


def test_script_does_not_run(renderer):
    turn_red = "document.documentElement.style.background='red'"
    html = f"""<script>{turn_red}</script><img src=x width=0 height=0 onerror="{turn_red}">
    <iframe frameborder=0 srcdoc="<script>{turn_red}</script>"></iframe>"""
    assert colours(renderer.render(html, 80, 80).png) == {WHITE}


def test_nothing_reaches_the_network(renderer):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        pages = [
            f'<meta http-equiv="refresh" content="0;{url}">',
            f"<iframe srcdoc=\"<meta HTTP-EQUIV=refresh content='0;{url}'>\"></iframe>",
            "".join(f'<link rel={rel} as=image href="{url}">' for rel in ("stylesheet", "preconnect", "prefetch")),
            "".join(f'<{tag} src="{url}" data="{url}"></{tag}>' for tag in ("img", "iframe", "video", "object")),
            f"<style>@import '{url}';@font-face{{font-family:a;src:url({url})}}*{{font:9px a}}</style>a",
            f'<body style="background:url({url})">',
        ]
        for html in pages:
            renderer.render(html, 80, 80)
            time.sleep(0.1)
        server.settimeout(0.3)
        with pytest.raises(TimeoutError):
            server.accept()
    assert colours(renderer.render(plain(5), 80, 80).png) == {(5, 9, 9)}


def test_files_cannot_be_read(renderer, tmp_path):
    (picture := tmp_path / "red.png").write_bytes(red_png())
    for tag in ("img", "iframe", "embed"):
        assert RED not in colours(renderer.render(f'<{tag} src="{picture.as_uri()}">', 80, 80).png)


@pytest.mark.parametrize(
    "earlier",
    [
        """<meta http-equiv="Content-Security-Policy" content="style-src 'none'">""",
        '<meta name="color-scheme" content="dark"><style>*{color:red!important}</style><plaintext>',
        '<div style="height:9000px"></div><input autofocus style="scroll-initial-target:nearest">',
        "<!doctype html><dialog open>a</dialog>\ud800\x00",
    ],
    ids=["policy", "style", "scroll", "broken text"],
)
def test_a_page_leaves_nothing_to_the_next(renderer, earlier):
    html = '<p data-id=1 style="color:teal;height:5000px">Next</p>'
    before = renderer.render(html, 80, 80)
    renderer.render(earlier, 80, 80)
    assert renderer.render(html, 80, 80) == before


@pytest.mark.parametrize("size", [(0, 10), (10, -1), (20_000, 10), (9_000, 9_000)])
def test_sizes_past_the_limits_are_refused(renderer, size):
    with pytest.raises(InputError, match="cannot render at"):
        renderer.render("", *size)


@needs_proc
def test_a_page_that_never_finishes_is_stopped():
    endless = '<div style="position:fixed;inset:0;backdrop-filter:blur(40px);background:#f001"></div>' * 20_000
    others = descendants()
    with Renderer(time_limit=1.5) as renderer:
        renderer.render(plain(1), 40, 40)
        started = descendants().keys() - others.keys()
        with pytest.raises(InputError, match=r"took over 1\.5 seconds"):
            renderer.render(endless, 1000, 2000)
        assert not still_running(started)
        assert colours(renderer.render(plain(2), 40, 40).png) == {(2, 9, 9)}


@needs_proc
@pytest.mark.parametrize("victim", ["chrom", ""], ids=["browser", "driver too"])
def test_starts_lazily_survives_a_kill_and_leaves_no_process(victim):
    others = descendants()
    with Renderer() as renderer:
        assert descendants().keys() <= others.keys()
        renderer.render(plain(1), 40, 40)
        first = {pid: name for pid, name in descendants().items() if pid not in others}
        for pid in (pid for pid, name in first.items() if victim in name):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert colours(renderer.render(plain(2), 40, 40).png) == {(2, 9, 9)}
        started = first.keys() | (descendants().keys() - others.keys())
    assert not still_running(started)


def test_a_program_that_forgets_to_close_it_ends_quietly():
    program = "from tapgraph.render.renderer import Renderer; r = Renderer(); print(r.render('a', 9, 9).png[1:4])"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "b'PNG'\n", "")


def test_a_missing_browser_gets_one_line_with_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("TAPGRAPH_CHROMIUM", str(tmp_path / "nothing"))
    with pytest.raises(SetupError, match="not a program"):
        chromium.find_chromium()
    monkeypatch.delenv("TAPGRAPH_CHROMIUM")
    monkeypatch.setattr(chromium, "_CANDIDATES", ())
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with Renderer() as renderer, pytest.raises(SetupError, match=r"^no Chromium was found; .*playwright install.*$"):
        renderer.render("", 9, 9)
