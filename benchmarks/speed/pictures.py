"""Whatever has screenshots: their ingest, a bare screenshot, and a step with its picture."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import cpu_count
from PIL import Image

import tapgraph
from speed import corpus
from speed.measure import Bench
from tapgraph.ingest.readers import read_recordings
from tapgraph.ingest.recording import Capture
from tapgraph.screen.html import measurements
from tapgraph.screen.pixels import text
from tapgraph.screen.pixels.ocr import recognise_lines

_RUNS, _READ_BY_OCR, _STEPS_DRAWN = 12, 24, 40


def _decoded(file: Path) -> Image.Image:
    with Image.open(file) as image:
        image.load()
    return image


def _ocr(file: Path) -> None:
    recognise_lines(np.asarray(_decoded(file).convert("RGB")))


def _spread(items: list, count: int) -> list:
    return items[:: max(1, len(items) // count)][:count]


def _without_hierarchies(captures: list[Capture], folder: Path) -> Path:
    folder.mkdir()
    names = [
        Path(shutil.copy(each.screenshot, folder / f"{n}{each.screenshot.suffix}")) for n, each in enumerate(captures)
    ]
    lines = (json.dumps({"screenshot": name.name, "action": "key back", "app": "org.example.bare"}) for name in names)
    (folder / "steps.jsonl").write_text("\n".join(lines))
    return folder


def measure(bench: Bench, recording: Path | None) -> None:
    """The bare screenshots are some of the recording's, saved again so that neither graph nor cache has them."""
    scratch = bench.scratch / "pictures"
    (scratch / "unpacked").mkdir(parents=True)
    source = recording or corpus.record(scratch / "recording", corpus.LARGE_APP, bench.seed, _RUNS, drawn=True)
    recordings = list(read_recordings(source, scratch / "unpacked"))
    steps = [step for each in recordings for run in each.runs for step in run.steps]
    named = [*(end for step in steps for end in (step.before, step.after)), *(c for r in recordings for c in r.loose)]
    captures = [capture for capture in dict.fromkeys(named) if capture and capture.screenshot and capture.hierarchy]
    if len(captures) < 4:
        raise SystemExit(f"{source} has too few screens with both a screenshot and a hierarchy")
    bench.heading(
        f"{len(captures)} screenshots, {'recorded' if recording else 'drawn'}, {bench.workers or cpu_count()} workers"
    )
    with tapgraph.open(scratch / "warm") as graph:  # loads the libraries, which start-up accounts for
        graph.ingest(corpus.record(scratch / "warming", corpus.app_of(1), bench.seed, 1))
    with tapgraph.open(scratch / "graph") as graph:
        floor = len(captures) * bench.mean(_decoded, [each.screenshot for each in _spread(captures, 60)])
        ours = bench.seconds(graph.ingest, source, workers=bench.workers)
        bench.row("ingest, with hierarchies", ours, floor, "decoding each image once", most=3)

        sample = _spread(captures, _READ_BY_OCR)
        _ocr(sample[0].screenshot)
        ocr = bench.mean(_ocr, [each.screenshot for each in sample])
        with tapgraph.open(scratch / "bare") as bare:
            ours = bench.seconds(bare.ingest, _without_hierarchies(sample, scratch / "only"), workers=bench.workers)
        bench.row(f"ingest, {len(sample)} without hierarchies", ours, ocr * len(sample), "the OCR alone", most=1.3)

        _bare_screenshots(bench, graph, sample[::2], scratch)
        _steps(bench, graph, _spread([step for step in steps if step.before.hierarchy], _STEPS_DRAWN))


def _bare_screenshots(bench: Bench, graph: tapgraph.Graph, sample: list[Capture], scratch: Path) -> None:
    files = [scratch / f"{number}.jpg" for number in range(len(sample))]
    for capture, file in zip(sample, files, strict=True):
        _decoded(capture.screenshot).convert("RGB").save(file, quality=93, comment=os.urandom(8))
    found = []

    def locate(file: Path) -> None:
        found.append(graph.locate(tapgraph.Screen.load(file)).cluster)

    locate(files.pop())  # loads the libraries and the graph's glances
    ocr, new = bench.mean(_ocr, files), bench.mean(locate, files)
    bench.row(
        f"a bare screenshot ({sum(map(bool, found))} of {len(found)} located)", new, ocr, "the OCR alone", most=1.3
    )
    with patch.object(text, "recognise_lines", wraps=recognise_lines) as reads:
        bench.row("a bare screenshot, seen before", bench.mean(locate, files), ocr, "the OCR alone")
    bench.fact("a bare screenshot, seen before", f"{reads.call_count} calls of the OCR", not reads.called, "none")


def _steps(bench: Bench, graph: tapgraph.Graph, steps: list) -> None:
    """The same steps three times. A screenshot is measured at its first use, and that is kept on disk and in memory."""
    _drawn(bench, graph, steps, "first use ever")
    measurements._measurement.cache_clear()
    with tapgraph.open(graph.location) as again:  # all that a new process lacks but the loaded libraries
        _drawn(bench, again, steps, "from the disk")
        _drawn(bench, again, steps, "from memory")


def _drawn(bench: Bench, graph: tapgraph.Graph, steps: list, state: str) -> None:
    stepped, rendered = [], []
    for step in steps:
        screen = tapgraph.Screen.load(step.before.screenshot, step.before.hierarchy)
        action = step.action if isinstance(step.action, tapgraph.Action) else step.action(screen)
        started = bench.now()
        if (shown := graph.predict(screen, action).next) and shown.png:
            stepped.append(bench.now() - started)
            size = shown.screen.width, shown.screen.height
            graph.renderer.render("<p>", *size)  # or the page would be drawn over itself
            rendered.append(bench.seconds(graph.renderer.render, shown.level2, *size))
    count = len(stepped) - 1  # the first starts Chromium
    what, most = ("the render, without Chromium's own time", 0) if bench.cpu else ("the bare render", 1.2)
    bench.row(f"predict, with its picture: {state}", sum(stepped[1:]) / count, sum(rendered[1:]) / count, what, most)
