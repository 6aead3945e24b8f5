"""Measures next-screen prediction on the held-out steps of recordings."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Unpack

from tapgraph.api import Graph
from tapgraph.api.stepping import How
from tapgraph.errors import InputError
from tapgraph.evaluation.calibration import calibration
from tapgraph.evaluation.fidelity import Fidelity, Scores
from tapgraph.evaluation.figures import Figure
from tapgraph.evaluation.holdout import DEFAULT_SHARE, Case, HoldOut, hold_out
from tapgraph.evaluation.methods import Methods
from tapgraph.evaluation.outcomes import Outcome, Trial, accuracy_by_action, forecasts, measured
from tapgraph.evaluation.report import report_html
from tapgraph.evaluation.results import Evaluation, MethodResult
from tapgraph.evaluation.taps import spread
from tapgraph.files import StrPath, make_private_directory, write_atomically
from tapgraph.models.client import Client
from tapgraph.models.image_encoder import ImageEncoder
from tapgraph.progress import Progress

Stages = Callable[[str], AbstractContextManager[Progress]]  # given a stage's name, opens its progress display

DEFAULT_PICTURED, MOST_PICTURED = 20, 200
_FEWEST_CASES, _ROUGH_BELOW = 5, 50


def evaluate(
    *recordings: StrPath,
    out: StrPath | None = None,
    share: float = DEFAULT_SHARE,
    sample: int | None = None,
    seed: int = 0,
    pictured: int = DEFAULT_PICTURED,
    encoders: Mapping[str, ImageEncoder] | None = None,
    judge: Client | None = None,
    ablations: bool = False,
    app: str = "",
    format: str | None = None,
    workers: int | None = None,
    stages: Stages = lambda _: nullcontext(lambda *_: None),
    **how: Unpack[How],
) -> Evaluation:
    """Builds a temporary graph from the earlier steps, and scores its answers on the later ones, or a `sample` of them.

    With `out`, it writes report.html there, which pictures the worst steps. `encoders` are keyed by their measure.
    `how` is that of `Graph.predict`; a writer or a ranking named there is measured beside the defaults.
    """
    if not 0 <= pictured <= MOST_PICTURED or (sample is not None and sample < 1):
        raise InputError(f"a report pictures 0 to {MOST_PICTURED} steps, and a sample has at least 1")
    report = _writable(Path(out)) / "report.html" if out is not None else None
    methods, fidelity = Methods(how, ablations), Fidelity(encoders or {}, judge)
    models = methods.models() | fidelity.models()
    with ExitStack() as stack:
        with stages("Reading steps") as progress:
            held = stack.enter_context(
                hold_out(*recordings, share=share, app=app, format=format, workers=workers, progress=progress)
            )
        graph, cases = held.graph, _chosen(held.cases, sample, seed)
        if fidelity and not any(map(_has_screenshots, cases)):
            raise InputError("no held-out step has screenshots to compare; leave out the encoders and the judge")
        located = (Trial(case, graph.locate(case.before), graph.locate(case.after)) for case in cases)
        trials = _gathered(stages("Locating screens"), located, len(cases))
        outcomes = methods.outcomes(graph, trials, lambda name, each: _gathered(stages(name), each, len(trials)))
        scores = _picture_scores(graph, fidelity, outcomes, stages) if fidelity else {}
        tested = next(iter(outcomes.values()))
        evaluation = Evaluation(
            recordings=list(map(str, recordings)),
            known_steps=held.known_steps,
            cases=len(cases),
            by_test_split=held.by_test_split,
            seed=seed,
            known_next_page=Figure.mean(trial.end.cluster is not None for trial in trials),
            methods={name: _result(outcomes[name], scores.get(name, [])) for name in outcomes},
            calibration=calibration(forecasts(tested)),
            models=models,
            notes=_notes(held, len(cases), methods),
        )
        if report is None:
            return evaluation
        with stages("Drawing the report") as progress:
            write_atomically(
                report, report_html(graph, evaluation, tested, pictured, progress).encode(errors="replace")
            )
        return replace(evaluation, report=str(report))


def _writable(folder: Path) -> Path:
    """Fails before the long work."""
    try:
        make_private_directory(folder)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; give another folder for the report") from None
    return folder


def _chosen(cases: list[Case], sample: int | None, seed: int) -> list[Case]:
    if len(cases) < _FEWEST_CASES:
        raise InputError(
            f"too few steps to evaluate: {len(cases)} can be held out, and at least {_FEWEST_CASES} are needed; "
            "record more of the app, or lower --share"
        )
    places = sorted(random.Random(seed).sample(range(len(cases)), min(sample or len(cases), len(cases))))
    return [spread(cases[place], seed) for place in places]


def _has_screenshots(case: Case) -> bool:
    return bool(case.before.screenshot and case.after.screenshot)


def _gathered[Item](stage: AbstractContextManager[Progress], items: Iterable[Item], total: int) -> list[Item]:
    gathered = []
    with stage as progress:
        for item in items:
            gathered.append(item)
            progress(len(gathered), total)
    return gathered


def _picture_scores(
    graph: Graph, fidelity: Fidelity, outcomes: Mapping[str, list[Outcome]], stages: Stages
) -> dict[str, list[tuple[Trial, Scores]]]:
    steps = [step for step in zip(*outcomes.values(), strict=True) if _has_screenshots(step[0].trial.case)]
    scores = _gathered(stages("Comparing pictures"), fidelity.scores(graph, steps), len(steps))
    return {
        name: [(step[0].trial, of_step[place]) for step, of_step in zip(steps, scores, strict=True)]
        for place, name in enumerate(outcomes)
    }


def _result(outcomes: Sequence[Outcome], scored: Sequence[tuple[Trial, Scores]]) -> MethodResult:
    names = list(scored[0][1]) if scored else []
    return MethodResult(
        measured(outcomes),
        accuracy_by_action(outcomes),
        {name: Figure.mean(scores[name] for _, scores in scored) for name in names},
        {name: Figure.mean(scores[name] for trial, scores in scored if trial.changes) for name in names},
    )


def _notes(held: HoldOut, cases: int, methods: Methods) -> list[str]:
    notes = []
    if cases < _ROUGH_BELOW:
        advice = "raise --sample" if cases < len(held.cases) else "record more of the app"
        notes.append(f"With under {_ROUGH_BELOW} steps to ask about, these figures are rough; {advice}.")
    if methods.ablations and not methods.how.get("painter"):
        notes.append("No painter was named, so no column uses diffusion; add --paint for the other two ablations.")
    if held.skips:
        reason = Counter(skip.reason for skip in held.skips).most_common(1)[0][0]
        notes.append(f"Skipped {len(held.skips):,} in the recording, as an ingest does (most often: {reason}).")
    return notes
