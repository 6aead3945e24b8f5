"""Transitions are derived from steps: this adds steps up into them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tapgraph.graph import cypher, upkeep_cypher
from tapgraph.graph.engines.base import Row
from tapgraph.graph.schema import Effect, RunNode, StepNode, TransitionEdge
from tapgraph.graph.tables import keyed
from tapgraph.graph.view import View

EXAMPLES = 12


class StepOfRun(NamedTuple):
    node: StepNode
    run: RunNode
    before: str
    after: str | None


def add_transitions(view: View, steps: Iterable[StepOfRun], cluster_of: Mapping[str, str]) -> None:
    """Counts steps, oldest first, that no transition counts yet."""
    derived = transitions_of(steps, cluster_of)
    stored = {row["id"]: row for row in keyed(view, cypher.TRANSITION_TOTALS, (edge.id for *_, edge in derived))}
    links, updates = [], []
    for source, target, edge in derived:
        if old := stored.get(edge.id):
            total, examples = old["total"] + edge.count, (edge.steps + old["steps"])[:EXAMPLES]
            updates.append(
                {"id": edge.id, "total": total, "steps": examples, "command": edge.command, "newest": edge.sequence}
            )
        else:
            links.append((source, target, edge))
    if updates:
        view.rows(cypher.UPDATE_TRANSITIONS, rows=updates)
    view.engine.add_edges("TRANSITION", links)


def rederive_transitions(view: View, pages: Iterable[str]) -> None:
    """Derives the effects of the steps that start on these pages again, and the transitions that they add up to."""
    sources = sorted(pages)
    keyed(view, upkeep_cypher.DELETE_TRANSITIONS, sources)
    steps = steps_from(view, sources)
    cluster_of = clusters_of(view, steps)
    for effect, changed in _changed_effects(view, steps, cluster_of).items():
        view.rows(upkeep_cypher.SET_EFFECT, ids=[node.id for node in changed], effect=effect)
        for node in changed:
            node.effect = effect
    view.engine.add_edges("TRANSITION", transitions_of(steps, cluster_of))


def transitions_of(steps: Iterable[StepOfRun], cluster_of: Mapping[str, str]) -> list[tuple[str, str, TransitionEdge]]:
    groups: dict[tuple[object, ...], list[StepOfRun]] = {}
    for step in steps:
        if step.after:
            node, target = step.node, cluster_of[step.after]
            settles = cluster_of[node.settled] if node.settled else target
            ends = cluster_of[step.before], target, "" if settles == target else settles
            how = node.gesture, node.grid_key, node.control, node.effect, node.marked, step.run.build, step.run.origin
            groups.setdefault((*ends, *how), []).append(step)
    return [
        (str(key[0]), str(key[1]), _edge("t" + hashlib.sha256(repr(key).encode()).hexdigest()[:19], str(key[2]), group))
        for key, group in groups.items()
    ]


def steps_from(view: View, pages: Iterable[str]) -> list[StepOfRun]:
    """The oldest first."""
    return _build_steps(view, keyed(view, upkeep_cypher.STEPS_FROM_PAGES, pages))


def read_run_steps(view: View, run_ids: Iterable[str]) -> list[StepOfRun]:
    """The oldest first."""
    return _build_steps(view, keyed(view, upkeep_cypher.STEPS_IN_RUNS, run_ids))


def _build_steps(view: View, rows: list[Row]) -> list[StepOfRun]:
    rows.sort(key=lambda row: row["sequence"])
    after = {row["id"]: row["after"] for row in keyed(view, upkeep_cypher.ENDS_OF_STEPS, (row["id"] for row in rows))}
    runs = {row["id"]: RunNode(**row) for row in keyed(view, cypher.KNOWN_RUNS, {row["run"] for row in rows})}
    ends = [(runs[row.pop("run")], row.pop("before"), after.get(row["id"])) for row in rows]
    return [StepOfRun(StepNode(**row), *rest) for row, rest in zip(rows, ends, strict=True)]


def clusters_of(view: View, steps: Iterable[StepOfRun]) -> dict[str, str]:
    screens = {end for step in steps for end in (step.before, step.after, step.node.settled) if end}
    return {row["id"]: row["cluster"] for row in keyed(view, cypher.KNOWN_SCREENS, screens)}


def pages_leading_to(view: View, pages: Iterable[str]) -> set[str]:
    return {row["id"] for row in keyed(view, upkeep_cypher.PAGES_LEADING_TO, pages)}


def _changed_effects(view: View, steps: list[StepOfRun], cluster_of: Mapping[str, str]) -> dict[Effect, list[StepNode]]:
    changed: dict[Effect, list[StepNode]] = defaultdict(list)
    staying = []
    for node, _, before, after in steps:
        if after and (cluster_of[before] != cluster_of[after]) != (node.effect == "navigation"):
            if node.effect == "navigation":
                staying.append((node, before, after))
            else:
                changed["navigation"].append(node)
    screens = {screen for _, *ends in staying for screen in ends}
    elements = {row["id"]: row["elements"] for row in keyed(view, upkeep_cypher.ELEMENTS, screens)}
    for node, before, after in staying:
        changed["none" if elements[before] == elements[after] else "within"].append(node)
    return changed


def _edge(edge_id: str, settles: str, group: list[StepOfRun]) -> TransitionEdge:
    newest, run = group[-1].node, group[-1].run
    examples: dict[tuple[str, str | None], str] = {}
    for step in reversed(group):
        if len(examples) < EXAMPLES:
            examples.setdefault((step.before, step.after), step.node.id)
    return TransitionEdge(
        id=edge_id,
        action=newest.action,
        gesture=newest.gesture,
        grid_key=newest.grid_key,
        control=newest.control,
        family=newest.family,
        label=newest.label,
        build=run.build,
        origin=run.origin,
        effect=newest.effect,
        marked=newest.marked,
        settles=settles,
        count=len(group),
        command=newest.command,
        first=group[0].node.sequence,
        sequence=newest.sequence,
        steps=list(examples.values()),
    )
