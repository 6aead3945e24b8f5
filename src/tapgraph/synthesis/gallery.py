"""Each trajectory with its actions drawn and its checks, as HTML that needs no script and no network."""

import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from tapgraph.actions import Scroll
from tapgraph.files import write_atomically
from tapgraph.synthesis.job import GALLERY, Job
from tapgraph.synthesis.output import Result, figures, has_failed
from tapgraph.synthesis.records import Moment, Shot, World
from tapgraph.synthesis.verbs import in_words

_A_PAGE = 50
_POLICY = "default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'"
_SYMBOLS = {"pass": "✓", "warn": "!", "fail": "✗"}


def write_gallery(job: Job, results: Sequence[Result]) -> Path:
    """It shows the job's own image files, so it works only in the job's folder."""
    names = [GALLERY, *(f"gallery-{n}.html" for n in range(2, math.ceil(len(results) / _A_PAGE) + 1))]
    links = "".join(f'<a href="{name}">Page {n}</a>' for n, name in enumerate(names, 1)) * (len(names) > 1)
    sheets = files("tapgraph.evaluation").joinpath("report.css"), files(__package__).joinpath("gallery.css")
    opening = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>Synthetic trajectories</title>
<style>{"".join(sheet.read_text("utf-8") for sheet in sheets)}</style>
<h1>Synthetic trajectories</h1><p class="note">Made up by a model, and no evidence about any real app.</p>
{_summary(figures(results))}<nav>{links}</nav>"""
    for number, name in enumerate(names):
        articles = "\n".join(map(_article, results[number * _A_PAGE :][:_A_PAGE]))
        write_atomically(job.folder / name, f"{opening}{articles}<nav>{links}</nav></html>\n".encode())
    return job.folder / GALLERY


def _summary(found: dict[str, Any]) -> str:
    runs, steps = found["trajectories"], found["steps"]
    headlines = {
        "trajectories are whole": runs["whole"],
        "keep only their valid start": runs["valid_start"],
        "are dropped": runs["dropped"],
        f"of {steps['checked']:,} steps are kept": steps["kept"],
    }
    cards = "".join(f"<div><b>{count:,}</b><span>{words}</span></div>" for words, count in headlines.items())
    tables = "".join(
        f'<section class="narrow"><table><thead><tr><th>By {by}<th>Steps<th>Failed<th>Rate<tbody>'
        + "".join(f"<tr><th>{escape(r[by])}<td>{r['steps']:,}<td>{r['failed']:,}<td>{r['rate']:.1%}" for r in rows)
        + "</table></section>"
        for by, rows in found["failures"].items()
    )
    return f'<div class="headlines">{cards}</div><div class="tables">{tables}</div>'


def _article(result: Result) -> str:
    world, task, steps = result.episode.world, result.episode.task, result.episode.steps
    state, words = (
        ("fail", "dropped") if not result.kept else ("warn", "valid start") if result.cut else ("pass", "whole")
    )
    trap = f'<span class="verdict trap">{task.kind.replace("_", " ")}</span>' * (task.kind != "feasible")
    notes = (world.app, world.platform, task.reason, result.cut)
    items = [_step(world, step, number, number <= result.kept) for number, step in enumerate(steps, 1)]
    if steps and steps[-1].after:
        items.append(f"<li>{_frame(world, steps[-1].after, '')}<b>The last frame</b></li>")
    return f"""<article class="{world.tool}" id="{escape(result.episode.id)}">
<h3><span class="verdict {state}">{words}</span>{trap} <bdi>{escape(task.instruction)}</bdi></h3>
<p class="note">{" · ".join(f"<bdi>{escape(note)}</bdi>" for note in notes if note)}</p>
<ol>{"".join(items)}</ol></article>"""


def _step(world: World, step: Moment, number: int, is_kept: bool) -> str:
    marks = [
        f'<span class="{mark}">{_SYMBOLS[mark]} {name.replace("_", " ")}</span>'
        for name, mark in step.checks or ()
        if mark in _SYMBOLS
    ]
    if not is_kept:
        marks.insert(0, f'<span class="{"fail" if has_failed(step) else "left"}">dropped</span>')
    details = (("Thought", step.thought), ("Plan", in_words(step.planned)), ("Next frame", step.prompt))
    return f"""<li class="{"kept" if is_kept else "dropped"}">{_frame(world, step.before, _drawing(world, step))}
<b>{number}. <bdi>{escape(step.summary)}</bdi></b><p><code>{escape(str(step.action or step.planned.action))}</code></p>
<p class="marks">{"".join(marks)}</p><p>{escape(step.finding)}</p><details><summary>Why</summary>
{"".join(f"<p><b>{name}:</b> {escape(text)}</p>" for name, text in details if text)}</details></li>"""


def _frame(world: World, shot: Shot, drawing: str) -> str:
    width, height = world.size
    return (
        f'<a class="frame" href="{shot.image}"><img src="{shot.image}" width="{width}" height="{height}" alt="A frame" '
        f'loading="lazy"><svg viewBox="0 0 {width} {height}">{drawing}</svg></a>'
    )


def _drawing(world: World, step: Moment) -> str:
    shapes = [f'<rect x="{b.left}" y="{b.top}" width="{b.width}" height="{b.height}"/>' for b in step.boxes]
    if not (action := step.action) or not action.points:
        return "".join(shapes)
    radius = min(world.size) / (25 if world.tool == "mobile" else 50)
    start, end = complex(*action.points[0]), complex(*action.points[-1])
    end += complex(action.dx, action.dy) / 2 if isinstance(action, Scroll) else 0
    shapes.append(f'<circle cx="{start.real:g}" cy="{start.imag:g}" r="{radius:g}"/>')
    if end != start:
        back = (start - end) / abs(start - end) * 1.5 * radius
        arrow = (start, end, end + back * (1 + 0.6j), end, end + back * (1 - 0.6j))
        shapes.append('<polyline points="{}"/>'.format(" ".join(f"{p.real:.0f},{p.imag:.0f}" for p in arrow)))
    return "".join(shapes)
