"""The demo's tour as one picture."""

import base64
from html import escape

from tapgraph.commands.demo_tour import Stop, Tour
from tapgraph.render.renderer import Renderer
from tapgraph.screen.screen import Screen

_WIDTH, _HEIGHT = 1920, 944
_STYLE = """
* { box-sizing: border-box; margin: 0; }
body { height: 100vh; padding: 48px 56px; background: #11211b; color: #f4f1e8; font: 20px/1.3 Roboto, sans-serif; }
header { display: flex; align-items: baseline; justify-content: space-between; margin-bottom: 34px; }
h1 { font-size: 40px; font-weight: 500; }
header p { color: #9fb5a9; font-size: 24px; }
main { display: grid; grid-template-columns: repeat(6, 268px); justify-content: space-between; }
h2 { display: flex; align-items: baseline; justify-content: space-between; gap: 8px; padding: 0 6px 12px;
     font-size: 22px; font-weight: 500; white-space: nowrap; }
h2 small { color: #9fb5a9; font-size: 16px; font-weight: 400; }
.phone { position: relative; margin-bottom: 22px; border: 6px solid #2f473c; border-radius: 28px; }
.phone img { display: block; width: 100%; border-radius: 22px; }
section + section .phone::before { content: ""; position: absolute; top: 50%; left: -39px; width: 14px; height: 14px;
     border: solid #9fb5a9; border-width: 3px 3px 0 0; transform: rotate(45deg); }
.touch { position: absolute; width: 38px; height: 38px; margin: -19px; border: 4px solid var(--ink); border-radius: 50%;
     background: color-mix(in srgb, var(--ink) 30%, transparent); box-shadow: 0 0 0 2px #11211b; }
.step { margin: 0 6px 14px; white-space: nowrap; }
.step b { display: block; color: var(--ink); font-size: 22px; }
.step span { color: #d5dfd8; }
.end { margin: 0 6px; color: #9fb5a9; }
.recorded { --ink: #5fdc96; } .inferred { --ink: #6cc0ff; } .unexplored { --ink: #f5c95c; } .invalid { --ink: #ff7b6b; }
"""


def draw_tour(tour: Tour, renderer: Renderer) -> bytes:
    start = tour.start
    pictures = [start.screenshot.data if start.screenshot else b"", *(stop.png for stop in tour.stops)]
    names = [tour.dead_tap.check.location.name or "", *(stop.target for stop in tour.stops)]
    actions = [[tour.stops[0], tour.dead_tap], *([stop] for stop in tour.stops[1:]), []]
    panels = (
        _panel(start, name, "predicted" if place else "screenshot", picture, stops)
        for place, (name, picture, stops) in enumerate(zip(names, pictures, actions, strict=True))
    )
    page = f"""<!doctype html><meta charset="utf-8"><style>{_STYLE}</style>
        <header><h1>Step through an app without the app</h1>
        <p>tapgraph recorded {tour.pages} pages in {tour.steps} steps, then shut the app down</p></header>
        <main>{"".join(panels)}</main>"""
    return renderer.render(page, _WIDTH, _HEIGHT, boxes=False).png


def _panel(screen: Screen, name: str, kind: str, png: bytes, stops: list[Stop]) -> str:
    touches = "".join(
        f'<i class="touch {stop.check.verdict}" style="left:{x / screen.width:.1%};top:{y / screen.height:.1%}"></i>'
        for stop in stops
        for x, y in stop.check.action.points
    )
    captions = "".join(
        f'<p class="step {stop.check.verdict}"><b>{stop.check.verdict}</b><span>{escape(stop.caption)}</span></p>'
        for stop in stops
    )
    return f"""<section><h2>{escape(name)}<small>{kind}</small></h2>
        <div class="phone"><img src="data:image/png;base64,{base64.b64encode(png).decode()}">{touches}</div>
        {captions or '<p class="end">Each predicted screen is HTML, drawn from the graph.</p>'}</section>"""
