"""Compares a batch with the graph: what is new, what has grown, and what was edited or is now masked."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from tapgraph.actions import parse_action
from tapgraph.graph import cypher, upkeep_cypher
from tapgraph.graph.schema import LeftoversNode, RunNode
from tapgraph.graph.tables import keyed
from tapgraph.graph.transitions import StepOfRun
from tapgraph.graph.view import View
from tapgraph.ingest.batches import Batch, RunPart
from tapgraph.ingest.loading import Loaded
from tapgraph.ingest.run_matching import RunMatcher, StepSummary, compare_commands
from tapgraph.screen.redaction import compare_texts, find_masked_values


@dataclass
class Additions:
    run_ids: dict[int, str]  # by the run's place
    cluster_of: dict[str, str] = field(default_factory=dict)  # of the batch's screens that the graph has
    screens: list[Loaded] = field(default_factory=list)
    steps: dict[str, StepOfRun] = field(default_factory=dict)
    revised: dict[str, StepOfRun] = field(default_factory=dict)  # each takes the place of the stored step with its id
    revised_runs: dict[str, RunNode] = field(default_factory=dict)  # with another split, instruction or ingest number
    replaced_screens: dict[str, str] = field(default_factory=dict)  # by a stored screen's id, its redacted copy's
    leftovers: list[LeftoversNode] = field(default_factory=list)
    known_steps: int = 0
    edited_run_count: int = 0
    removes_secrets: bool = False  # the graph holds a secret that these additions mask
    has_unused_images: bool = False  # the batch has stored screenshots whose redacted copies the graph has already
    outdated_leftover_runs: set[str] = field(default_factory=set)  # their stored leftovers may show that secret too
    # By start key: what the graph masks, but a copy of the run that adds something to it has in the clear.
    unmasked_secrets: dict[str, set[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.screens or self.steps or self.revised or self.revised_runs or self.leftovers)


def additions(view: View, batch: Batch, run_ids: dict[int, str]) -> Additions:
    """`run_ids` are those that earlier batches settled on."""
    found, parts = Additions(dict(run_ids)), list(batch.runs())
    matcher, matched = RunMatcher(view, batch, parts), []
    first_indexes = {run_id: index for index, run_id in reversed(run_ids.items())}
    for part in parts:
        matched.append(part := matcher.match_run(part, run_ids.get(part.place)))
        found.run_ids[part.place] = part.run.id
        _add_run_part(part, matcher, found, may_edit=first_indexes.setdefault(part.run.id, part.place) == part.place)
    _number_latest_build(view, [part.run for part in matched], parts[0].run.build if parts else "", found)

    nodes = (
        LeftoversNode.of(filter(None, map(found.run_ids.get, places)), screens)
        for places, screens in batch.leftovers.items()
    )
    leftovers = {node.id: node for node in nodes}
    for row in keyed(view, upkeep_cypher.KNOWN_LEFTOVERS, leftovers):
        if found.outdated_leftover_runs.isdisjoint(leftovers[row["id"]].runs):
            del leftovers[row["id"]]
    found.leftovers = list(leftovers.values())

    steps = (found.revised | found.steps).values()
    named = {end for step in steps for end in (step.before, step.after, step.node.settled) if end}
    screen_ids = named.union(batch.screens, found.replaced_screens)
    found.cluster_of = {row["id"]: row["cluster"] for row in keyed(view, cypher.KNOWN_SCREENS, screen_ids)}
    missing = named.union(*batch.leftovers.values()) - found.cluster_of.keys()
    found.screens = [screen for screen_id, screen in batch.screens.items() if screen_id in missing]
    return found


def _add_run_part(part: RunPart, matcher: RunMatcher, found: Additions, *, may_edit: bool) -> None:
    """`may_edit` is False for a second copy of a run in one ingest, so that the first one's texts stand."""
    unmasked, has_changed = set[str](), False
    for step in part.steps:
        if known := matcher.steps.get(step.node.id):
            relation = matcher.compare_step(step, known, part.secrets)
            note_relation = compare_texts(known.note, step.node.note)
            found.has_unused_images |= relation == "less masked"
            if compare_commands(known.command, step.node.command) == "less masked":
                unmasked.update(find_masked_values(known.command, step.node.command) or ())
            is_edited = note_relation == "more masked" or (note_relation == "different" and may_edit)
            has_grown = (step.after and not known.after) or (step.node.settled and not known.settled)
            if not (is_edited or has_grown or relation == "more masked"):
                found.known_steps += 1
                continue
            step = _merge_step(step, known, step.node.note if is_edited else known.note, relation == "less masked")
            if "more masked" in (relation, note_relation):
                _record_masking(step, known, found)
        node, has_changed = step.node, True
        (found.revised if node.sequence else found.steps)[node.id] = step
        matcher.steps[node.id] = StepSummary(
            step.before, step.after, node.settled, node.command, node.note, node.effect, node.sequence
        )
    if stored := matcher.stored_runs.get(part.run.id):
        current, relation = (
            found.revised_runs.get(stored.id, stored),
            compare_texts(stored.instruction, part.run.instruction),
        )
        if relation == "less masked" or not may_edit:
            part.run.instruction = current.instruction
        if not may_edit:
            part.run.split = current.split
        elif part.run != stored:
            found.revised_runs[stored.id], has_changed = part.run, True
            found.edited_run_count += 1
            found.removes_secrets |= relation == "more masked"
    if unmasked and has_changed:
        found.unmasked_secrets.setdefault(part.run.start_key, set()).update(unmasked)


def _merge_step(step: StepOfRun, known: StepSummary, note: str, is_less_masked: bool) -> StepOfRun:
    """Returns `step` with what only its known copy has: an end, a marked wait, or masks."""
    node = replace(step.node, note=note, sequence=known.sequence, settled=step.node.settled or known.settled)
    before, after = step.before, step.after
    if compare_commands(known.command, node.command) == "less masked":
        node = replace(node, command=known.command, text=getattr(parse_action(known.command), "text", ""))
    if is_less_masked:
        node.settled, before = known.settled or node.settled, known.before
    if known.after and (is_less_masked or not after):
        node.effect, after = known.effect, known.after
    return StepOfRun(node, step.run, before, after)


def _record_masking(step: StepOfRun, known: StepSummary, found: Additions) -> None:
    found.removes_secrets = True
    found.outdated_leftover_runs.add(step.run.id)
    pairs = ((known.before, step.before), (known.after, step.after))
    found.replaced_screens |= {old: new for old, new in pairs if old and new and old != new}


def _number_latest_build(view: View, runs: list[RunNode], build: str, found: Additions) -> None:
    """Sets `ingest_number` so that, for each app of `runs`, the build of this ingest is the latest.

    If the ingest names no `build` and all of an app's runs are copies of stored ones, their build becomes the latest.
    """
    numbers = {(row["app"], row["build"]): row["number"] for row in view.rows(cypher.BUILD_NUMBERS)} if runs else {}
    runs_by_app = defaultdict(list)
    for run in runs:
        runs_by_app[run.app].append(run)
    for app, own in runs_by_app.items():
        latest = max(own, key=lambda run: (run.build == build, numbers.get((app, run.build), 0))).build
        highest = max((number for (other, name), number in numbers.items() if name != latest), default=0)
        highest_of_app = max((n for (other, name), n in numbers.items() if other == app and name != latest), default=0)
        is_latest = numbers.get((app, latest), 0) > highest_of_app
        numbers[app, latest] = number = numbers[app, latest] if is_latest else highest + 1
        for run in own:
            if run.build == latest and not (run.sequence and is_latest):
                run.ingest_number = number
                if run.sequence:
                    found.revised_runs[run.id] = run
