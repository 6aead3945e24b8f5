"""Ranking by meaning beside TF-IDF: how often the next screen is right, on held-out steps.

    python benchmarks/ranking.py RECORDING... [--embedder NAME_OR_FOLDER]

A screen is right when it overlaps the real one by 0.8. Only steps that are not refused are counted, since the rank
changes nothing else. "rules" scores the screen that the rules write, with no description. "described" scores the
reference alone, picked with the real screen's own state text as the description: more than a model could know.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from tapgraph.commands.output import print_rows
from tapgraph.evaluation.holdout import hold_out
from tapgraph.models.embedder import Embedder
from tapgraph.query.meaning import best, candidates, query_for
from tapgraph.screen.alignment import likeness
from tapgraph.screen.state_text import state_text

RIGHT = 0.8


def outcomes(recording: Path, embedder: Embedder, workers: int | None):
    with hold_out(recording, workers=workers) as held, held.graph.store.reading() as view:
        for case in held.cases:
            if case.action.points and not case.before.box.holds(*case.action.points[0]):
                continue
            if (check := held.graph.check(case.before, case.action)).refused:
                continue
            query = query_for(check, case.instruction, state_text(case.after).description)
            screens = {}
            for name, model in (("tfidf", None), ("meaning", embedder)):
                step = held.graph.predict(check.location, case.action, rank=model or name, instruction=case.instruction)
                screens[f"rules, {name}"] = step.screen
                screens[f"described, {name}"] = best(candidates(view, check), query, model).screen
            yield {name: likeness(screen, case.after) >= RIGHT for name, screen in sorted(screens.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--embedder")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    embedder, groups = Embedder(args.embedder), defaultdict(list)
    for recording in args.recordings:
        groups[recording.name] += outcomes(recording, embedder, args.workers)
    groups["all"] = [outcome for group in groups.values() for outcome in group]
    print_rows(
        [
            {"recording": name, "steps": len(group)}
            | {way: round(sum(outcome[way] for outcome in group) / len(group), 2) for way in group[0]}
            for name, group in groups.items()
            if group
        ]
    )


if __name__ == "__main__":
    main()
