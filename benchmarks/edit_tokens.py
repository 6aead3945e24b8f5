"""The size of the edit encoding, in tokens. It is not a model's measured output.

    python benchmarks/edit_tokens.py RECORDING... [--tokenizer NAME_OR_FILE]

The graph of each recording gets its steps until 70% of the distinct (screen, action) pairs have occurred. For each
later pair whose next screen is not in the graph, this counts the tokens of the JSON that turns the retrieved reference
into the real next screen. Retrieval is given no description, so it knows nothing of that screen. The edits must
rebuild the screen to an overlap of 0.95; "rebuilt" is the share that do, and only those are counted. An action that is
called invalid has no reference, and is left out.

  not stored     the next screen's id, which covers its pixels, is not in the graph
  new content    nor does any stored screen have the same texts and controls
  explored       the action was refused as unexplored, so the edits are to the screen at hand, as with --explore
  page           the real screen's Level-2 HTML, without the bytes of its bitmaps
  placed         of the real screen's texts, the share that the rebuilt one has within 4% of the screen's longer side
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from tapgraph.commands.output import print_rows
from tapgraph.evaluation.holdout import hold_out
from tapgraph.generation.step import base_of
from tapgraph.query.retrieve import retrieve
from tapgraph.screen.alignment import likeness, shown
from tapgraph.screen.difference import edits_between
from tapgraph.screen.edit_json import WrittenEdits, edits_json
from tapgraph.screen.editing import apply_edits
from tapgraph.screen.html import level2_html
from tapgraph.screen.screen import Screen

OVERLAP, GOAL = 0.95, 200


class Size(NamedTuple):
    recording: str
    is_explored: bool
    is_new_content: bool
    is_rebuilt: bool
    edits: int
    page: int
    placed: float


def steps_of(recording: Path, workers: int | None):
    """Each counted step's reference and real next screen, whether it was explored, and whether its content is new."""
    with hold_out(recording, workers=workers) as held, held.graph.store.reading() as view:
        stored = {row["id"] for row in view.rows("MATCH (s:Screen) RETURN s.id AS id")}
        contents = {shown(view.screen(screen_id)) for screen_id in stored}
        for case in held.cases:
            if case.after.id in stored or (case.action.points and not case.before.box.holds(*case.action.points[0])):
                continue
            check = held.graph.check(case.before, case.action)
            if check.verdict != "invalid":
                reference = case.before if check.refused else base_of(check, (), retrieve(view, check))
                yield reference, case.after, check.refused, shown(case.after) not in contents


def placed(rebuilt: Screen, real: Screen) -> float:
    near, boxes = 0.04 * max(real.width, real.height), defaultdict(list)
    for element in rebuilt.elements:
        boxes[element.text].append(element.box)
    found = [
        any(abs(box.top - e.box.top) <= near and box.left - near < e.box.right and e.box.left - near < box.right
            for box in boxes[e.text])
        for e in real.elements if e.text
    ]  # fmt: skip
    return float(np.mean(found)) if found else 1.0


def sizes_of(recording: Path, tokenizer: Tokenizer, workers: int | None):
    def tokens(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False))

    for reference, real, is_explored, is_new_content in steps_of(recording, workers):
        written = edits_json(edits_between(reference, real))
        rebuilt = apply_edits(reference, WrittenEdits.model_validate_json(written).edits(reference))
        page = re.sub(r"data:image/[^\"')]*", "", level2_html(real))
        is_rebuilt = likeness(rebuilt, real) >= OVERLAP
        yield Size(
            recording.name,
            is_explored,
            is_new_content,
            is_rebuilt,
            tokens(written),
            tokens(page),
            placed(rebuilt, real),
        )


def summary(name: str, sizes: list[Size]) -> dict:
    counted = [size for size in sizes if size.is_rebuilt]
    row = {"steps": name, "count": len(sizes), "rebuilt": round(len(counted) / len(sizes), 2)}
    for column in ("edits", "page"):
        for label, rank in (("median", 50), ("p90", 90)):
            values = [getattr(size, column) for size in counted]
            row[f"{column} {label}"] = round(np.percentile(values, rank)) if values else None
    return row | {"placed": round(float(np.mean([size.placed for size in counted])), 2) if counted else None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--tokenizer", default="Qwen/Qwen3-VL-8B-Instruct", help="a model's name, or a tokenizer.json")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    tokenizer = (Tokenizer.from_file if Path(args.tokenizer).is_file() else Tokenizer.from_pretrained)(args.tokenizer)
    sizes = [size for recording in args.recordings for size in sizes_of(recording, tokenizer, args.workers)]
    retrieved = [size for size in sizes if not size.is_explored]
    groups = {path.name: [size for size in retrieved if size.recording == path.name] for path in args.recordings} | {
        "not stored": retrieved,
        "new content": [size for size in retrieved if size.is_new_content],
        "explored": [size for size in sizes if size.is_explored],
    }
    rows = {name: summary(name, group) for name, group in groups.items() if group}
    print_rows(list(rows.values()))
    median = rows.get("not stored", {}).get("edits median")
    is_met = median is not None and median <= GOAL
    print(f"Tokenizer: {args.tokenizer}. A median of at most {GOAL}: {'met' if is_met else 'missed'}.")
    raise SystemExit(not is_met)


if __name__ == "__main__":
    main()
