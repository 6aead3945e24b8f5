"""All that a graph holds, in a form that compares between graphs and between engines."""

import msgspec

from tapgraph.graph import tables
from tapgraph.graph.schema import EDGES, NODES, unpack_elements


def contents(graph):
    with graph.store.reading() as view:
        if not view.revision:
            return {}
        parts = {label: tables.node_parts(view.engine, label) for label in NODES if label != "Meta"}
        parts |= {kind: tables.edge_parts(view.engine, kind) for kind in EDGES}
        rows = {name: [msgspec.to_builtins(row) for part in each for row in part] for name, each in parts.items()}
    return {name: table for name, table in rows.items() if table}


def facts(graph):
    """The runs, steps and screens, without what depends on when they came or on how they were clustered."""
    held = contents(graph)
    for row in held["Run"] + held["Step"]:
        del row["sequence"]
        row.pop("effect", None)
    return {name: held.get(name) for name in ("Run", "Step", "Screen", "HAS_STEP", "BEFORE", "AFTER")}


def decoded_text(graph):
    held = contents(graph)
    return repr(held) + repr([unpack_elements(screen["elements"]) for screen in held.get("Screen", [])])


def faults(graph):
    return [finding.detail for finding in graph.doctor(setup=False) if finding.status == "fault"]


def pages(graph):
    """Each page's name, by its id."""
    return {page["id"]: page["name"] for page in contents(graph).get("Cluster", [])}


def run_ids(graph):
    """The oldest first."""
    with graph.store.reading() as view:
        return [run.id for run in view.runs()]


def image_files(graph):
    return sorted(file for file in graph.store.images.folder.rglob("*") if file.is_file())
