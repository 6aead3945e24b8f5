"""How well are screens clustered into pages?

    python benchmarks/identity.py LABELS CRAWL... [--join FIRST SECOND]... [--pixels]

LABELS holds `<crawl name>.tsv`, with the columns state_file and page; the page "skip" is left out.

  f1, precision, recall  over pairs of labelled screens, at most 8 of a page
  unknown                of a page's screens, when the whole page is withheld from the graph
  joined                 of the second run's screens, those put in a cluster of the first; and the clusters, beside
                         the number that one ingest of both runs gives
"""

import argparse
import csv
import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from sklearn.metrics import pair_confusion_matrix

from tapgraph.errors import InputError
from tapgraph.ingest.clustering import Move, assign
from tapgraph.ingest.readers import read_recordings
from tapgraph.query.page_index import PageIndex
from tapgraph.screen.controls import controls_of
from tapgraph.screen.fingerprint import fingerprint
from tapgraph.screen.screen import Screen

SCREENS_A_PAGE = 8
Indexes = dict[str, PageIndex]


@dataclass
class Crawl:
    screens: dict[str, Screen]  # by the path of the state file
    moves: list[Move]


def read_crawl(folder: Path, pixels: bool = False, only: set[str] | None = None) -> Crawl:
    crawl = Crawl({}, [])
    for state in sorted(folder.glob("states/state_*.json")):
        shot = next(state.parent.glob(state.stem.replace("state_", "screen_") + ".*"), None)
        with suppress(InputError):
            if only is None or state.name in only:
                crawl.screens[str(state)] = Screen.load(shot, None if pixels else state)
    with TemporaryDirectory() as scratch:
        for step in (
            s for recording in read_recordings(folder, Path(scratch)) for r in recording.runs for s in r.steps
        ):
            before, after = (
                capture and crawl.screens.get(str(capture.hierarchy)) for capture in (step.before, step.after)
            )
            with suppress(InputError):
                if before and after:
                    action = step.action(before) if callable(step.action) else step.action
                    if control := controls_of(before).taking(action):
                        crawl.moves.append(Move(before.id, f"{action.gesture} {control.key}", after.id))
    return crawl


def ingest(crawl: Crawl, indexes: Indexes) -> dict[str, str]:
    """Each state file's cluster. `indexes` is updated."""
    by_app, cluster_of = defaultdict(dict), {}
    for screen in crawl.screens.values():
        by_app[screen.app][screen.id] = fingerprint(screen)
    for app, fingerprints in by_app.items():
        assignment = assign(indexes.get(app) or PageIndex("", []), fingerprints, crawl.moves)
        indexes[app] = assignment.index
        cluster_of |= assignment.cluster_of
    return {name: cluster_of[screen.id] for name, screen in crawl.screens.items()}


def read_labels(folder: Path, labels: Path) -> dict[str, list[str]]:
    pages = defaultdict(list)
    with (labels / f"{folder.name}.tsv").open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            if row["page"] != "skip":
                pages[row["page"]].append(str(folder / "states" / row["state_file"]))
    return pages


def measure(folder: Path, labels: Path, pixels: bool) -> dict[str, float]:
    pages, rng = read_labels(folder, labels), random.Random(0)
    sample = {
        name: page for page, names in pages.items() for name in rng.sample(names, min(SCREENS_A_PAGE, len(names)))
    }
    crawl = read_crawl(folder, pixels, {Path(name).name for name in sample} if pixels else None)  # OCR is slow
    cluster_of = ingest(crawl, {})
    counted = [name for name in sample if name in cluster_of]
    (_, wrong), (missed, right) = pair_confusion_matrix([sample[n] for n in counted], [cluster_of[n] for n in counted])

    page_of = {name: page for page, names in pages.items() for name in names if name in crawl.screens}
    unknown = []
    for withheld in pages:
        indexes: Indexes = {}
        ingest(Crawl({n: crawl.screens[n] for n, page in page_of.items() if page != withheld}, crawl.moves), indexes)
        for screen in (crawl.screens[name] for name, page in page_of.items() if page == withheld):
            unknown.append(screen.app not in indexes or indexes[screen.app].match(fingerprint(screen)).cluster is None)
    return {
        "f1": 2 * right / (2 * right + wrong + missed),
        "precision": right / (right + wrong) if right + wrong else 1.0,
        "recall": right / (right + missed),
        "unknown": mean(unknown),
    }


def joining(first: Crawl, second: Crawl) -> str:
    indexes: Indexes = {}
    earlier, later = set(ingest(first, indexes).values()), ingest(second, indexes)
    together = ingest(Crawl(first.screens | second.screens, first.moves + second.moves), {})
    joined = [cluster for cluster in later.values() if cluster in earlier]
    return (
        f"joined {len(joined)} of {len(later)} screens, in {len(set(joined))} shared clusters; "
        f"{len(earlier | set(later.values()))} clusters, against {len(set(together.values()))} from one ingest"
    )


def shown(figures: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in figures.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("crawls", nargs="+", type=Path)
    parser.add_argument("--join", nargs=2, type=Path, action="append", default=[], help="two runs of one app")
    parser.add_argument("--pixels", action="store_true", help="use only the screenshots of the counted screens")
    args = parser.parse_args()
    results = []
    for folder in args.crawls:
        results.append(measure(folder.resolve(), args.labels, args.pixels))
        print(f"{folder.name:20} {shown(results[-1])}", flush=True)
    print(f"{'mean':20} {shown({name: mean(float(result[name]) for result in results) for name in results[0]})}")
    for first, second in args.join:
        print(f"{first.name} + {second.name}: {joining(read_crawl(first.resolve()), read_crawl(second.resolve()))}")


if __name__ == "__main__":
    main()
