"""Decides which stored run, if any, a run of a recording is a copy of."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from tapgraph.actions import Click, Key, Type, parse_action
from tapgraph.errors import GraphError
from tapgraph.graph import cypher, upkeep_cypher
from tapgraph.graph.schema import Effect, RunNode
from tapgraph.graph.tables import keyed
from tapgraph.graph.transitions import StepOfRun, read_run_steps
from tapgraph.graph.view import View, stored_screen
from tapgraph.ingest.batches import Batch, RunPart
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import Relation, combine_relations, compare_screens, compare_texts, redact_screen
from tapgraph.screen.screen import Screen

_KEYPAD_TAP = Type(PASSWORD_MASK)


class StepSummary(NamedTuple):
    """What a step is compared by."""

    before: str
    after: str | None
    settled: str
    command: str
    note: str
    effect: Effect
    sequence: int  # 0 for a step that is not stored yet


class RunMatcher:
    """Matches the runs of one batch against the stored runs, and against each other.

    A run is a copy of another if it has the same start key and the same build, and if all steps that both have are
    equal apart from what is masked. A run that names no build may be a copy of a run of any build.
    """

    def __init__(self, view: View, batch: Batch, parts: Sequence[RunPart]) -> None:
        self._view, self._batch = view, batch
        self.steps: dict[str, StepSummary] = {}  # by step id; the caller adds those that it will store
        self.stored_runs: dict[str, RunNode] = {}
        self._runs_by_key = defaultdict[str, list[RunNode]](list)
        self._run_ids = set[str]()
        self._read_step_ids = set[str]()
        self._screen_relations: dict[tuple[str, str], Relation] = {}
        keys = {key for part in parts for key in (part.run.start_key, part.run.id)}
        stored = [RunNode(**row) for row in keyed(view, cypher.RUNS_BY_START_KEY, keys)]
        for run in sorted(stored, key=lambda run: (-run.ingest_number, run.sequence)):
            self.stored_runs[run.id] = run
            self._add_run(run)
        self._read_steps((run, part) for part in parts for run in self._find_candidates(part)[:1])

    def match_run(self, part: RunPart, continued_id: str | None) -> RunPart:
        """Returns `part` under the id of the run that it is a copy of, or else under a new id.

        `continued_id` is the id that an earlier batch gave to the same run.
        """
        if continued := self.stored_runs.get(continued_id or ""):
            self._read_steps([(continued, part)])
            if self._count_shared_steps(part, continued) is not None:
                return _move_to_run(part, continued)
            first_position = part.steps[0].node.position
            head = [step for step in read_run_steps(self._view, [continued.id]) if step.node.position < first_position]
            part = part._replace(steps=[*(s._replace(node=replace(s.node, sequence=0)) for s in head), *part.steps])
        candidates, best, best_count = self._find_candidates(part), None, 0
        for index, run in enumerate(candidates):
            if index < 2:  # the first is nearly always the match
                self._read_steps((each, part) for each in (candidates[1:] if index else [run]))
            if (count := self._count_shared_steps(part, run)) is not None and (best is None or count > best_count):
                best, best_count = run, count
            if best_count == len(part.steps):
                break
        if best is None:
            self._add_run(best := replace(part.run, id=self._choose_run_id(part.run)))
        return _move_to_run(part, best)

    def compare_step(self, step: StepOfRun, known: StepSummary, secrets: frozenset[str]) -> Relation:
        """Compares the actions and the screens, but not the notes."""
        if (relation := compare_commands(known.command, step.node.command)) == "different":
            return relation
        pairs = ((known.before, step.before), (known.after, step.after))
        relations = [self._compare_screens(old, new, secrets) for old, new in pairs if old and new and old != new]
        return combine_relations([relation, *relations]) if relations else relation

    def _add_run(self, run: RunNode) -> None:
        self._runs_by_key[run.start_key].append(run)
        self._run_ids.add(run.id)

    def _find_candidates(self, part: RunPart) -> list[RunNode]:
        # A run that was stored in format 1 may have the reader's full key as its start key.
        keys = dict.fromkeys((part.run.id, part.run.start_key))
        return [run for key in keys for run in self._runs_by_key[key] if part.run.build in ("", run.build)]

    def _choose_run_id(self, run: RunNode) -> str:
        run_id, number = run.start_key, len(self._runs_by_key[run.start_key])
        while run_id in self._run_ids:
            content = f"{run.start_key} {run.build} {(number := number + 1)}"
            run_id = "r" + hashlib.sha256(content.encode(errors="replace")).hexdigest()[:13]
        return run_id

    def _read_steps(self, pairs: Iterable[tuple[RunNode, RunPart]]) -> None:
        """Reads the steps that each stored run has at the positions of its part's steps."""
        ids = {f"{run.id}:{s.node.position}" for run, part in pairs if run.id in self.stored_runs for s in part.steps}
        ids -= self._read_step_ids
        self._read_step_ids |= ids
        rows = {row.pop("id"): row for row in keyed(self._view, upkeep_cypher.KNOWN_STEPS, ids)}
        after = {row["id"]: row["after"] for row in keyed(self._view, upkeep_cypher.ENDS_OF_STEPS, rows)}
        self.steps |= {step_id: StepSummary(after=after.get(step_id), **row) for step_id, row in rows.items()}

    def _count_shared_steps(self, part: RunPart, run: RunNode) -> int | None:
        """Returns how many of the part's steps `run` has too, or None if one of them differs."""
        shared = []
        for step in part.steps:  # actions are compared first, since screens may have to be decoded
            if known := self.steps.get(f"{run.id}:{step.node.position}"):
                if compare_commands(known.command, step.node.command) == "different":
                    return None
                shared.append((step, known))
        differs = any(self.compare_step(step, known, part.secrets) == "different" for step, known in shared)
        return None if differs else len(shared)

    def _compare_screens(self, known_id: str, new_id: str, secrets: frozenset[str]) -> Relation:
        if (known_id, new_id) not in self._screen_relations:
            known, new = self._load_screen(known_id), self._load_screen(new_id)
            relation: Relation = "different"
            with suppress(GraphError):  # without the stored screenshot, nothing shows that the two are one screen
                relation = compare_screens(known, new)
                # Pixels that only OCR found to be secret are blank although no element has a mask.
                if relation == "different" and self._runs_ocr(new_id):
                    redacted = redact_screen(known, secrets, run_ocr=True)
                    relation = "different" if compare_screens(redacted, new) == "different" else "more masked"
            self._screen_relations[known_id, new_id] = relation
        return self._screen_relations[known_id, new_id]

    def _runs_ocr(self, screen_id: str) -> bool:
        loaded = self._batch.screens.get(screen_id)
        job = self._batch.screenshot_jobs.get(loaded.node.screenshot) if loaded else None
        return job is not None and job.runs_ocr

    def _load_screen(self, screen_id: str) -> Screen:
        if (loaded := self._batch.screens.get(screen_id)) is None:
            return self._view.screen(screen_id)
        self._batch.restore_image(self._view.images, loaded.node.screenshot)
        return stored_screen(loaded.node, self._view.images)


def compare_commands(stored: str, new: str) -> Relation:
    """Compares two values of `Step.command`. A mask matches any text, and one with no point any tap or key."""
    if stored == new:
        return "equal"
    if PASSWORD_MASK not in stored and PASSWORD_MASK not in new:
        return "different"
    stored_action, new_action = parse_action(stored), parse_action(new)
    if isinstance(stored_action, Click | Key) and new_action == _KEYPAD_TAP:
        return "more masked"
    if stored_action == _KEYPAD_TAP and isinstance(new_action, Click | Key):
        return "less masked"
    if (stored_action.type, stored_action.points) != (new_action.type, new_action.points):
        return "different"
    return compare_texts(stored, new)


def _move_to_run(part: RunPart, target: RunNode) -> RunPart:
    """The run takes the target's identity, and keeps its own split and instruction."""
    run = replace(target, split=part.run.split, instruction=part.run.instruction)
    steps = [s._replace(run=run, node=replace(s.node, id=f"{run.id}:{s.node.position}")) for s in part.steps]
    return part._replace(run=run, steps=steps)
