"""The evaluation as one HTML file, which needs no script and no network."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import PurePath

from PIL import Image

from tapgraph.api import Graph
from tapgraph.evaluation.figures import Cell, Figure, Table, cell_text
from tapgraph.evaluation.outcomes import Outcome
from tapgraph.evaluation.pictures import fitted, predicted_picture, recorded_picture, with_action
from tapgraph.evaluation.results import Evaluation
from tapgraph.progress import Progress
from tapgraph.query.plain_text import printable
from tapgraph.screen.alignment import shown

_LONGEST_SIDE = 720
_TEXTS_SHOWN, _LONGEST_TEXT, _LONGEST_LINE = 5, 40, 300
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_HEADLINES = {
    "accuracy": "of next screens are right",
    "accuracy_when_changed": "are right where the screen changes",
    "accuracy_when_recorded": "are right where the verdict is recorded",
    "reachable_recall": "of known next pages are among the targets",
    "false_invalid": "of screen changes are wrongly called invalid",
}


def report_html(
    graph: Graph, evaluation: Evaluation, outcomes: Sequence[Outcome], most: int, progress: Progress
) -> str:
    """`outcomes` are those of the method under test. At most `most` are pictured."""
    measures = next(iter(evaluation.methods.values())).measures
    worst, steps = worst_first(outcomes)[:most], []
    for number, (outcome, alike) in enumerate(worst, 1):
        steps.append(_step(graph, number, outcome, alike))
        progress(number, len(worst))
    names = ", ".join(PurePath(path).name or path for path in evaluation.recordings)
    models = "; ".join(f"{part}: {name}" for part, name in evaluation.models.items())
    wrong = sum(not outcome.right for outcome in outcomes)
    gallery = f"""<h2>The worst steps</h2>
<p class="note">{wrong:,} of {len(outcomes):,} are wrong. Answers that mislead come first, then actions that were
refused as unexplored. Steps with the same page, control and result are shown once.</p>
<div class="steps">{"".join(steps)}</div>"""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{_text(names)}: tapgraph evaluation</title>
<style>{files(__package__).joinpath("report.css").read_text("utf-8")}</style>
<header><p class="note">tapgraph evaluation</p><h1>How far to trust the graph of {_text(names)}</h1>
<p>{_text(evaluation.summary())}</p>
{"".join(f'<p class="warning">{_text(note)}</p>' for note in evaluation.notes)}</header>
<div class="headlines">{"".join(_headline(measures[name], words) for name, words in _HEADLINES.items())}</div>
<div class="tables">{"".join(map(_table, evaluation.tables()))}</div>
{gallery if steps else ""}
<footer class="note">Seed {evaluation.seed}. {escape(models)}</footer></html>
"""


def worst_first(outcomes: Sequence[Outcome]) -> list[tuple[Outcome, int]]:
    """The worst of each kind of outcome, and how many are of that kind."""

    def kind(outcome: Outcome) -> object:
        case, start, end = outcome.trial
        control = outcome.check.control.family if outcome.check and outcome.check.control else None
        pages = start.cluster or case.before.id, end.cluster or case.after.id
        return pages, case.action.gesture, control, outcome.verdict, outcome.right

    counts, firsts = Counter(map(kind, outcomes)), dict[object, Outcome]()
    for outcome in sorted(
        outcomes, key=lambda o: (o.right, not o.right and o.refused and o.verdict == "unexplored", o.overlap)
    ):
        firsts.setdefault(kind(outcome), outcome)
    return [(outcome, counts[key]) for key, outcome in firsts.items()]


def _text(value: str, longest: int = _LONGEST_LINE) -> str:
    clipped = value if len(value) <= longest else value[: longest - 1] + "…"
    return escape(printable(clipped))


def _headline(figure: Figure, words: str) -> str:
    if figure.value is None:
        return ""
    low, high = figure.interval()
    return (
        f"<div><b>{figure.value:.0%}</b><span>{words}</span>"
        f"<small>n = {figure.n:,}; 95% interval {low:.0%} to {high:.0%}</small></div>"
    )


def _table(table: Table) -> str:
    head = "".join(f"<th>{_text(column)}</th>" for column in table.columns)
    rows = "".join(f"<tr><th>{_text(name)}</th>{''.join(map(_cell, cells))}</tr>" for name, cells in table.rows)
    wide = any(isinstance(cell, Figure) for cell in table.rows[0][1])
    return (
        f'<section class="{"wide" if wide else "narrow"}"><table><thead><tr><th>{_text(table.title)}</th>{head}</tr>'
        f'</thead><tbody>{rows}</tbody></table><p class="note">{_text(table.note)}</p></section>'
    )


def _cell(cell: Cell) -> str:
    if not isinstance(cell, Figure) or cell.value is None:
        return f"<td>{_text(cell_text(cell))}</td>"
    bar = f'<i style="--share:{max(cell.value, 0):.0%}"></i>'
    return f"<td>{cell.value:.3f} {bar} <small>n={cell.n:,}</small></td>"


def _step(graph: Graph, number: int, outcome: Outcome, alike: int) -> str:
    (case, start, end), check = outcome.trial, outcome.check
    control = f" on “<bdi>{_text(check.control.label)}</bdi>”" if check and check.control else ""
    verdict = "failed" if outcome.failure else outcome.verdict
    repeats = f" · {alike - 1:,} more like it" if alike > 1 else ""
    if outcome.failure:
        middle = '<figure><figcaption>Predicted</figcaption><p class="nothing">No screen was written</p></figure>'
    elif outcome.refused:
        middle = _figure("Refused", "the screen stays", predicted_picture(graph, outcome), "refused")
    else:
        middle = _figure("Predicted", outcome.page, predicted_picture(graph, outcome))
    ours, theirs = shown(outcome.screen), shown(case.after)
    return f"""<article>
<h3>{number}. {_text(str(case.action), 2 * _LONGEST_TEXT)}{control}</h3>
<p class="note"><span class="verdict {verdict}">{verdict}</span>
{"right" if outcome.right else "wrong"}, overlap {outcome.overlap:.2f}{repeats}</p>
<div class="screens">
{_figure("Before", start.name, with_action(recorded_picture(graph, case.before), outcome))}
{middle}
{_figure("Real", end.name, recorded_picture(graph, case.after))}</div>
<p class="note">{_text(outcome.failure or (check.reason if check else ""))}</p>
{_texts("Missing", theirs - ours) + _texts("Extra", ours - theirs) if outcome.next else ""}</article>"""


def _figure(kind: str, page: str | None, picture: Image.Image, style: str = "") -> str:
    small = fitted(picture, _LONGEST_SIDE)
    small.save(file := io.BytesIO(), "WEBP", quality=75)
    return (
        f'<figure class="{style}"><figcaption>{kind} <bdi>{_text(page or "a new page")}</bdi></figcaption>'
        f'<img alt="{kind} screen" width="{small.width}" height="{small.height}" '
        f'src="data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"></figure>'
    )


def _texts(heading: str, tokens: frozenset[str]) -> str:
    # Words come before resource ids, which lose their package.
    words = sorted(t for t in tokens if t[0] != "#") + sorted(
        "#" + t[1:].rpartition("/")[2] for t in tokens if t[0] == "#"
    )
    listed = " ".join(f"<bdi>{_text(word, _LONGEST_TEXT)}</bdi>" for word in words[:_TEXTS_SHOWN])
    more = f" and {len(words) - _TEXTS_SHOWN:,} more" if len(words) > _TEXTS_SHOWN else ""
    return f'<p class="texts"><b>{heading}</b> {listed}{more}</p>' if words else ""
