"""Checks that a graph agrees with itself."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tapgraph.graph import upkeep_cypher
from tapgraph.graph.schema import EDGES, NODES
from tapgraph.graph.tables import ids_of, node_parts
from tapgraph.graph.transitions import clusters_of, steps_from, transitions_of
from tapgraph.graph.view import View

_RECLUSTER, _RESTORE = "run 'tapgraph recluster'", "restore a backup, or ingest the recordings into a new graph"
# Each node at one end of these relationships has exactly one, or at most one.
_SINGLE = (
    ("MEMBER_OF", "Screen", 1, "screens are not in exactly one page", _RECLUSTER),
    ("OF_APP", "Cluster", 1, "pages are not of exactly one app", _RESTORE),
    ("HAS_CONTROL", "Control", 1, "controls are not of exactly one page", _RESTORE),
    ("HAS_STEP", "Step", 1, "steps are not of exactly one run", _RESTORE),
    ("BEFORE", "Step", 1, "steps do not start on exactly one screen", _RESTORE),
    ("AFTER", "Step", 0, "steps end on several screens", _RESTORE),
)


def faults(view: View) -> list[str]:
    """One line for each kind of fault in the nodes and relationships, with its fix."""
    if view.revision is None:
        return []
    ids = {label: set(ids_of(view.engine, label)) for label in NODES}
    # Transitions can be derived only from steps whose ends are sound.
    return [*_miscounted(view, ids), *_dangling(view, ids)] or [*_unequal_transitions(view, ids["Cluster"])]


def image_faults(view: View) -> list[str]:
    broken = [row["digest"] for row in view.rows(upkeep_cypher.SCREENSHOTS) if not view.images.is_whole(row["digest"])]
    missing = {digest for digest in broken if not view.images.path(digest).exists()}
    damaged = (str(view.images.path(digest)) for digest in set(broken) - missing)
    return [
        *_said(missing, f"images are missing from {view.images.folder}", "check TAPGRAPH_IMAGES, or ingest again"),
        *_said(damaged, "images are damaged", "delete them and ingest their recordings again"),
    ]


def _miscounted(view: View, ids: dict[str, set[str]]) -> Iterator[str]:
    for kind, label, least, fault, fix in _SINGLE:
        source, target, _ = EDGES[kind]
        end = "a" if label == source else "b"
        rows = view.rows(f"MATCH (a:{source})-[:{kind}]->(b:{target}) RETURN {end}.id AS id")
        counts = Counter(row["id"] for row in rows)
        yield from _said((each for each in ids[label] if not least <= counts[each] <= 1), fault, fix)


def _dangling(view: View, ids: dict[str, set[str]]) -> Iterator[str]:
    home = {row["id"]: row["cluster"] for row in view.rows(upkeep_cypher.ALL_MEMBERS)}
    pages = (page for part in node_parts(view.engine, "Cluster") for page in part)
    yield from _said((p.id for p in pages if home.get(p.screen) != p.id), "pages lack their own screen", _RECLUSTER)
    exemplars = view.rows(upkeep_cypher.ALL_EXEMPLARS)
    strays = (row["id"] for row in exemplars if home.get(row["id"]) != row["cluster"])
    yield from _said(strays, "screens stand for a page that they are not in", _RECLUSTER)
    settled = (row["id"] for row in view.rows(upkeep_cypher.SETTLED) if row["settled"] not in ids["Screen"])
    yield from _said(settled, "steps settle on a missing screen", _RESTORE)
    aliases = (alias for part in node_parts(view.engine, "Alias") for alias in part)
    yield from _said((a.id for a in aliases if a.cluster not in ids["Cluster"]), "old ids lead nowhere", _RESTORE)
    decided = (decision for part in node_parts(view.engine, "Decision") for decision in part)
    lost = (each.id for each in decided if not each.screens or not ids["Screen"].issuperset(each.screens))
    yield from _said(lost, "decisions name a missing screen", _RESTORE)


def _unequal_transitions(view: View, pages: set[str]) -> Iterator[str]:
    steps = steps_from(view, pages)
    cluster_of = clusters_of(view, steps)
    wrong = (
        node.id
        for node, _, before, after in steps
        if (node.effect == "navigation") != bool(after and cluster_of[before] != cluster_of[after])
    )
    yield from _said(wrong, "steps have the wrong effect", _RECLUSTER)
    derived = Counter(
        (edge.id, source, target, edge.count) for source, target, edge in transitions_of(steps, cluster_of)
    )
    stored = Counter(tuple(row.values()) for row in view.rows(upkeep_cypher.ALL_TRANSITIONS))
    unequal = {key[0] for key in (derived - stored) + (stored - derived)}
    yield from _said(unequal, "transitions differ from their steps", _RECLUSTER)


def _said(culprits: Iterable[str], fault: str, fix: str) -> list[str]:
    found = sorted(culprits)
    return [f"{fault} ({len(found):,}, such as {found[0]}); {fix}"] if found else []
