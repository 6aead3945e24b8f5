"""Removes from the graph a text that was stored before a later recording showed it to be a secret."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from tapgraph.graph import cypher, upkeep_cypher
from tapgraph.graph.schema import LeftoversNode, RunNode
from tapgraph.graph.store import Store
from tapgraph.graph.tables import keyed, node_parts
from tapgraph.graph.transitions import StepOfRun, read_run_steps
from tapgraph.graph.view import View, stored_screen
from tapgraph.ingest.additions import Additions
from tapgraph.ingest.batches import Batch
from tapgraph.ingest.forgetting import sweep
from tapgraph.ingest.loading import Loaded, build_loaded, step_node
from tapgraph.ingest.report import IngestReport
from tapgraph.ingest.storing import store_batch
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import mask_action, mask_prose, mask_text, redact_elements, redact_screen
from tapgraph.screen.screen import Screen

Secrets = frozenset[str]


@dataclass
class _Exposure:
    """The stored screens and runs that hold a secret, each with the secrets to mask in it."""

    screens: dict[str, Secrets] = field(default_factory=dict)
    runs: dict[str, Secrets] = field(default_factory=dict)


def redact_graph(store: Store, distinctive: Secrets, by_start_key: Mapping[str, Secrets]) -> None:
    """Masks the `distinctive` secrets in the whole graph, and those of `by_start_key` in the runs with that key."""
    if not (distinctive or by_start_key):
        return
    with store.reading() as view:
        if view.revision is None or _find_exposure(view, distinctive, by_start_key) == _Exposure():
            return
    with store.writing() as view:
        _redact(view, _find_exposure(view, distinctive, by_start_key))
    sweep(store)


def _find_exposure(view: View, distinctive: Secrets, by_start_key: Mapping[str, Secrets]) -> _Exposure:
    own_runs = (RunNode(**row) for row in keyed(view, cypher.RUNS_BY_START_KEY, by_start_key))
    run_secrets = {run.id: by_start_key[run.start_key] | distinctive for run in own_runs}
    steps = read_run_steps(view, run_secrets)
    run_ids_by_screen = defaultdict(set)
    for step in steps:
        for screen_id in filter(None, (step.before, step.after)):
            run_ids_by_screen[screen_id].add(step.run.id)
    for leftovers in _read_leftovers(view) if run_secrets else ():
        if own_ids := run_secrets.keys() & leftovers.runs:
            for screen_id in leftovers.screens:
                run_ids_by_screen[screen_id] |= own_ids

    exposure = _Exposure()
    for nodes in node_parts(view.engine, "Screen", None if distinctive else sorted(run_ids_by_screen)):
        for node in nodes:
            own_secrets = {run_secrets[run_id] for run_id in run_ids_by_screen.get(node.id, ())}
            secrets, screen = distinctive.union(*own_secrets), stored_screen(node, view.images)
            # A run that was stored in format 1 has masks in its text, but its screenshots are not blanked.
            is_own = bool(own_secrets) and bool(screen.screenshot) and view.images.path(node.screenshot).exists()
            if redact_elements(screen, secrets) is not screen.elements or (is_own and _is_unblanked(screen)):
                exposure.screens[node.id] = secrets

    texts = [(run.id, run.instruction) for run in view.runs() if distinctive or run.id in run_secrets]
    texts += ((step.run.id, step.node.note) for step in steps)
    if distinctive:
        texts += (
            (row["run"], text) for row in view.rows(upkeep_cypher.STEP_TEXTS) for text in (row["text"], row["note"])
        )
    run_ids = {id_ for id_, text in set(texts) if text and mask_text(text, run_secrets.get(id_, distinctive)) != text}
    typing_steps = (step for step in steps if step.node.text)
    run_ids.update(
        step.run.id
        for step in typing_steps
        if mask_action(action := step.node.performed, run_secrets[step.run.id]) != action
    )
    for query in upkeep_cypher.RUNS_OF_SCREENS:
        run_ids.update(row["id"] for row in keyed(view, query, exposure.screens))
    exposure.runs = {run_id: run_secrets.get(run_id, distinctive) for run_id in sorted(run_ids)}
    return exposure


def _is_unblanked(screen: Screen) -> bool:
    return any(PASSWORD_MASK in element.text for element in screen.elements) and redact_screen(screen, ()) is not screen


def _redact(view: View, exposure: _Exposure) -> None:
    redacted: dict[str, Loaded] = {}
    for screen_id, secrets in exposure.screens.items():
        loaded = build_loaded(redact_screen(view.screen(screen_id), secrets), view.images)
        has_glance = bool(view.screen_node(screen_id).glance)  # a synthetic screen has none
        redacted[screen_id] = loaded if has_glance else loaded._replace(node=replace(loaded.node, glance=""))
    changes = Additions({}, removes_secrets=True)
    changes.replaced_screens = {screen_id: loaded.node.id for screen_id, loaded in redacted.items()}

    for step in read_run_steps(view, exposure.runs):
        secrets = exposure.runs[step.run.id]
        if (instruction := mask_prose(step.run.instruction, secrets)) != step.run.instruction:
            changes.revised_runs[step.run.id] = replace(step.run, instruction=instruction)
        if (revised := _redact_step(view, step, secrets, redacted)) != step:
            changes.revised[step.node.id] = revised

    outdated = [each for each in _read_leftovers(view) if not redacted.keys().isdisjoint(each.screens)]
    keyed(view, upkeep_cypher.delete("Leftovers"), (each.id for each in outdated))
    updated = (LeftoversNode.of(e.runs, {changes.replaced_screens.get(s, s) for s in e.screens}) for e in outdated)
    stored_ids = {each.id for each in _read_leftovers(view)}
    changes.leftovers = list({each.id: each for each in updated if each.id not in stored_ids}.values())

    batch = Batch({loaded.node.id: loaded for loaded in redacted.values()})
    ends = (end for step in changes.revised.values() for end in (step.before, step.after, step.node.settled) if end)
    known = keyed(view, cypher.KNOWN_SCREENS, {*ends, *redacted, *batch.screens})
    changes.cluster_of = {row["id"]: row["cluster"] for row in known}
    changes.screens = [loaded for screen_id, loaded in batch.screens.items() if screen_id not in changes.cluster_of]
    store_batch(view, batch, IngestReport(), changes)


def _redact_step(view: View, step: StepOfRun, secrets: Secrets, redacted: Mapping[str, Loaded]) -> StepOfRun:
    def load_screen(screen_id: str) -> Screen:
        loaded = redacted.get(screen_id)
        return stored_screen(loaded.node, view.images) if loaded else view.screen(screen_id)

    def get_new_id(screen_id: str) -> str:
        return redacted[screen_id].node.id if screen_id in redacted else screen_id

    node, action = step.node, mask_action(step.node.performed, secrets)
    if action != node.performed or step.before in redacted:  # the control's label may hold the secret
        rebuilt = step_node(load_screen(step.before), action)
        node = replace(rebuilt, id=node.id, position=node.position, marked=node.marked, sequence=node.sequence)
    effect = step.node.effect
    if step.after and effect != "navigation" and not redacted.keys().isdisjoint((step.before, step.after)):
        effect = "none" if load_screen(step.before).elements == load_screen(step.after).elements else "within"
    node = replace(node, note=mask_prose(step.node.note, secrets), settled=get_new_id(step.node.settled), effect=effect)
    return StepOfRun(node, step.run, get_new_id(step.before), step.after and get_new_id(step.after))


def _read_leftovers(view: View) -> Iterable[LeftoversNode]:
    return [LeftoversNode(**row) for row in view.rows(upkeep_cypher.LEFTOVERS)]
