"""Writes one batch: only what the graph does not have yet."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from tapgraph.graph import cypher, decisions
from tapgraph.graph.schema import AppNode, RunNode
from tapgraph.graph.transitions import StepOfRun, add_transitions, rederive_transitions
from tapgraph.graph.view import View, stored_screen
from tapgraph.ingest import forgetting
from tapgraph.ingest.additions import Additions, additions
from tapgraph.ingest.batches import Batch
from tapgraph.ingest.clustering import assign
from tapgraph.ingest.deriving import add_controls, add_exemplars, add_pages, moves_of, named_pages
from tapgraph.ingest.loading import Loaded
from tapgraph.ingest.report import IngestReport
from tapgraph.query.locate import page_index
from tapgraph.query.page_index import PageIndex
from tapgraph.screen.screen import Screen


def store_batch(view: View, batch: Batch, report: IngestReport, new: Additions | None = None) -> None:
    """`new` saves comparing the batch with the graph again."""
    new = new or additions(view, batch, {})
    cluster_of, steps = new.cluster_of, [*new.revised.values(), *new.steps.values()]
    for screen in new.screens:
        batch.restore_image(view.images, screen.node.screenshot)
    view.engine.add_nodes("Screen", [screen.node for screen in new.screens])
    _inherit_pages(view, new)
    unplaced = [screen for screen in new.screens if screen.node.id not in cluster_of]
    report.clusters += _cluster(view, batch, unplaced, steps, cluster_of)
    view.engine.add_edges("MEMBER_OF", [(screen.node.id, cluster_of[screen.node.id]) for screen in new.screens])
    add_controls(view, ((cluster_of[screen.node.id], screen.controls) for screen in new.screens))

    stale = forgetting.remove_steps(view, new.revised)
    report.runs += _add_steps(view, steps, cluster_of)
    if new.revised_runs:
        runs = new.revised_runs.values()
        rows = [{"id": r.id, "split": r.split, "instruction": r.instruction, "number": r.ingest_number} for r in runs]
        view.rows(cypher.UPDATE_RUNS, rows=rows)
    report.screens += len(unplaced)
    report.steps += len(new.steps)
    report.waits += sum(step.node.marked for step in new.steps.values())
    if new.outdated_leftover_runs:
        forgetting.remove_leftovers(view, new.outdated_leftover_runs)
    view.engine.add_nodes("Leftovers", new.leftovers)
    stale.update(cluster_of[step.before] for step in new.revised.values())
    if new.removes_secrets:
        forgetting.remove_unused(view, stale)
    else:
        rederive_transitions(view, stale)


def _inherit_pages(view: View, new: Additions) -> None:
    """A screen's redacted copy stays on that screen's page, also where a person put it there."""
    replacements = {old: copy for old, copy in new.replaced_screens.items() if old in new.cluster_of}
    for old, copy in replacements.items():
        new.cluster_of.setdefault(copy, new.cluster_of[old])
    for app in sorted({view.cluster(new.cluster_of[old]).app for old in replacements}):
        decisions.pin_replacements(view, app, replacements)


def _cluster(
    view: View, batch: Batch, screens: list[Loaded], steps: list[StepOfRun], cluster_of: dict[str, str]
) -> int:
    """Adds the screens to `cluster_of`, and counts the new pages. Each table is written once, however many the apps."""
    screens_of: dict[str, dict[str, Loaded]] = defaultdict(dict)
    for screen in screens:
        screens_of[screen.node.app][screen.node.id] = screen
    steps_of = defaultdict(list)
    for step in steps:
        if before := batch.screens.get(step.before):
            steps_of[before.node.app].append(step)
    known_apps, apps, pages, exemplars = set(view.apps()), [], [], []
    for app, own in screens_of.items():
        index, known = (page_index(view, app), view.clusters(app)) if app in known_apps else (PageIndex("", []), [])
        fingerprints = {screen_id: screen.fingerprint for screen_id, screen in own.items()}
        assignment = assign(index, fingerprints, moves_of(steps_of[app]))
        if app not in known_apps:
            apps.append(AppNode(app, assignment.index.weights))
        elif assignment.index.weights != index.weights:
            view.rows(cypher.SET_APP_WEIGHTS, app=app, weights=assignment.index.weights)
        cluster_of |= assignment.cluster_of
        founded, founders = {page.id for page in known}, dict[str, Screen]()
        for screen_id, screen in own.items():
            if (cluster := cluster_of[screen_id]) not in founded and cluster not in founders:
                founders[cluster] = stored_screen(screen.node, view.images)
        pages += named_pages(app, founders, (page.name for page in known))
        exemplars += assignment.exemplars
    view.engine.add_nodes("App", apps)
    add_pages(view, pages)
    add_exemplars(view, exemplars)
    return len(pages)


def _add_steps(view: View, steps: list[StepOfRun], cluster_of: Mapping[str, str]) -> int:
    sequence = view.rows(cypher.SEQUENCE)[0]["sequence"]
    new_runs = dict[str, RunNode]()
    for node, run, before, after in steps:
        if not node.sequence:  # a revised step keeps its own
            node.sequence = sequence = sequence + 1
        if after and cluster_of[before] != cluster_of[after]:
            node.effect = "navigation"
        if not run.sequence and run.id not in new_runs:
            new_runs[run.id] = replace(run, sequence=sequence)
    view.rows(cypher.SET_SEQUENCE, sequence=sequence)
    view.engine.add_nodes("Run", list(new_runs.values()))
    view.engine.add_nodes("Step", [step.node for step in steps])
    view.engine.add_edges("HAS_STEP", [(step.run.id, step.node.id) for step in steps])
    view.engine.add_edges("BEFORE", [(step.node.id, step.before) for step in steps])
    view.engine.add_edges("AFTER", [(step.node.id, step.after) for step in steps if step.after])
    add_transitions(view, steps, cluster_of)
    return len(new_runs)
