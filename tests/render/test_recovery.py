"""A renderer that runs for long, and whose Chromium is killed, in whole or in part."""

import contextlib

import psutil
import pytest

from tapgraph.render import tab
from tapgraph.render.renderer import Renderer


@pytest.mark.parametrize("victim", ["--type=renderer", "--user-data-dir", ""], ids=["page", "browser", "driver too"])
def test_the_next_page_is_drawn_and_no_profile_is_left(victim, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    others = set(psutil.Process().children(recursive=True))
    with Renderer() as renderer:
        before = renderer.render("<p>Same</p>", 80, 40)
        started = set(psutil.Process().children(recursive=True)) - others
        victims = [process for process in started if victim in " ".join(process.cmdline())]
        assert victims and len(list(tmp_path.glob("*profile*"))) == 1
        for process in victims:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        assert renderer.render("<p>Same</p>", 80, 40) == before
    assert not list(tmp_path.glob("*profile*"))


def test_a_tab_gets_a_new_document_now_and_then_and_draws_the_same(monkeypatch):
    monkeypatch.setattr(tab, "_PAGES_A_DOCUMENT", 2)
    answer, loads = tab._answer, []
    monkeypatch.setattr(tab, "_answer", lambda route: (loads.append(route.request.url), answer(route))[1])
    page = '<p data-id=1 style="width:50vw">Same</p><script>document.body.remove()</script>'
    with Renderer() as renderer:
        first, *later = [renderer.render(page, 80, 40) for _ in range(5)]
    assert first.boxes[1].width == 40 and later == [first] * 4 and len(loads) == 3
