"""How well does a graph built from screenshots alone predict next screens, beside the grid-only method?

    python benchmarks/screenshots_only.py CRAWL... [--steps 200]

Each crawl is rewritten without its hierarchies. The graph gets it up to the point where 70% of the distinct steps have
occurred, and is asked the others. Taps land on a random point of their control, as people's and agents' do.

Hierarchies serve only as the truth. A prediction is right when the letter trigrams of its texts overlap the real next
screen's by 0.8 (F1), and a refusal leaves the screen as it is. `navigation` counts the cases whose text changes.
"Ceiling" answers with the real next screenshot, so it shows what the OCR, and captures taken out of step, cost.
"""

import argparse
import json
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from PIL import Image

import tapgraph
from tapgraph import Action, Click, LongPress, Screen, TapgraphError
from tapgraph.ingest.readers import read_recordings
from tapgraph.screen.controls import controls_of

RIGHT = 0.8
KNOWN_SHARE = 0.7
SMALL_WIDTH = 270


@dataclass(frozen=True)
class Step:
    before: Screen
    action: Action
    after: Screen


def read_steps(crawl: Path, scratch: Path) -> list[Step]:
    screens, steps = {}, []
    for recording in read_recordings(crawl, scratch):
        for step in (step for run in recording.runs for step in run.steps):
            ends = step.before, step.after
            if not all(end and end.screenshot and end.hierarchy for end in ends):
                continue
            try:
                for end in set(ends) - screens.keys():
                    screens[end] = Screen.load(end.screenshot, end.hierarchy)
                before, after = map(screens.get, ends)
                action = step.action if isinstance(step.action, Action) else step.action(before)
                before.require_on_screen(action)
            except TapgraphError:
                continue
            steps.append(Step(before, action, after))
    return steps


def split(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    firsts: dict[tuple[str, str], int] = {}
    for index, step in enumerate(steps):
        firsts.setdefault((step.before.id, str(step.action)), index)
    late = list(firsts.values())[int(len(firsts) * KNOWN_SHARE) :]
    return steps[: late[0]], [steps[index] for index in late]


def off_centre(step: Step, rng: random.Random) -> Step:
    controls = controls_of(step.before)
    if isinstance(step.action, Click | LongPress) and (control := controls.taking(step.action)):
        box = control.element.box
        for _ in range(10):
            x, y = (
                round(start + size * rng.uniform(0.1, 0.9))
                for start, size in ((box.left, box.width), (box.top, box.height))
            )
            if controls.taking(tap := type(step.action)(x, y)) is control:
                return replace(step, action=tap)
    return step


class Stripped:
    """A folder of a crawl's screenshots, at their own width or a smaller one."""

    def __init__(self, folder: Path, small: bool) -> None:
        self.folder, self._small = folder, small
        folder.mkdir()

    def scale(self, screen: Screen) -> float:
        return SMALL_WIDTH / min(screen.width, screen.height) if self._small else 1

    def file(self, screen: Screen) -> Path:
        path = self.folder / (screen.screenshot.digest + (".png" if self._small else screen.screenshot.source.suffix))
        if not path.exists() and self._small:
            size = screen.box.scaled(self.scale(screen), self.scale(screen))[2:]
            screen.image().resize(size, Image.Resampling.LANCZOS).save(path)
        elif not path.exists():
            path.write_bytes(screen.screenshot.data)
        return path

    def action(self, step: Step) -> Action:
        return step.action.scaled(self.scale(step.before), self.scale(step.before))

    def write(self, steps: list[Step]) -> Path:
        """A run ends where the crawl has a gap."""
        lines, run = [], 0
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            lines.append({"run": str(run), "screenshot": self.file(step.before).name, "action": str(self.action(step))})
            if following is None or following.before is not step.after:
                lines.append({"run": str(run), "screenshot": self.file(step.after).name})
                run += 1
        path = self.folder / "steps.jsonl"
        path.write_text("".join(json.dumps(line | {"app": "app"}) + "\n" for line in lines), encoding="utf-8")
        return path


def overlap(first: Screen, second: Screen) -> float:
    a, b = (
        {text[i : i + 3] for text in map(letters, screen.elements) for i in range(max(len(text) - 2, bool(text)))}
        for screen in (first, second)
    )
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1


def letters(element) -> str:
    return "".join(filter(str.isalnum, element.text.casefold()))


def measure(known: list[Step], cases: list[Step], stripped: Stripped) -> dict[str, dict[str, float]]:
    answers = defaultdict(list)
    with tapgraph.open(stripped.folder.with_suffix(".graph")) as graph:
        graph.ingest(stripped.write(known), workers=1)
        for case in cases:
            before = Screen.load(stripped.file(case.before), app="app")
            location = graph.locate(before)
            for name, keys in (("tapgraph", "control"), ("grid only", "grid")):
                answers[name].append(graph.predict(location, stripped.action(case), keys=keys).screen or before)
            answers["ceiling"].append(Screen.load(stripped.file(case.after)))
    changes = [overlap(case.before, case.after) < RIGHT for case in cases]
    figures = {}
    for name, screens in answers.items():
        right = [overlap(screen, case.after) >= RIGHT for screen, case in zip(screens, cases, strict=True)]
        navigation = [ok for ok, changed in zip(right, changes, strict=True) if changed]
        figures[name] = {"navigation": fmean(navigation or [float("nan")]), "all": fmean(right)}
    return figures


def show(label: str, figures: dict[str, dict[str, float]]) -> None:
    cells = (f"{name}: navigation {row['navigation']:.3f} all {row['all']:.3f}" for name, row in figures.items())
    print(f"{label:42}", "   ".join(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crawls", nargs="+", type=Path, help="recordings with screenshots and hierarchies")
    parser.add_argument("--steps", type=int, help="use only this many steps from the start of each")
    args = parser.parse_args()
    results = defaultdict(list)
    for crawl in args.crawls:
        with TemporaryDirectory() as name:
            steps, rng = read_steps(crawl, Path(name))[: args.steps], random.Random(0)
            if not steps:
                raise SystemExit(f"{crawl} has no step with both screenshots and hierarchies")
            known, cases = ([off_centre(step, rng) for step in part] for part in split(steps))
            for size, small in (("full size", False), (f"{SMALL_WIDTH} px", True)):
                results[size].append(measure(known, cases, Stripped(Path(name, size), small)))
                show(f"{crawl.name}, {len(cases)} cases, {size}", results[size][-1])
    for size, crawls in results.items():
        means = {
            method: {figure: fmean(each[method][figure] for each in crawls) for figure in row}
            for method, row in crawls[0].items()
        }
        show(f"mean, {size}", means)


if __name__ == "__main__":
    main()
