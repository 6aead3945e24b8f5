"""Brings the rows of a graph or a restored backup from an older format to the current one."""

import hashlib

from tapgraph.graph import upkeep_cypher
from tapgraph.graph.schema import FORMAT
from tapgraph.graph.view import View

_RUN_SEQUENCES = "MATCH (r:Run) RETURN r.id AS id, r.sequence AS sequence"
_STEP_IDS = "MATCH (s:Step) RETURN s.id AS id"
_SET_RUN_KEYS = """
    UNWIND $rows AS row WITH row, row.id AS key MATCH (r:Run {id: key})
    SET r.start_key = row.start_key, r.ingest_number = row.number"""


def migrate_rows(view: View, stored_format: int) -> None:
    """Fills in what `stored_format` lacks. `view` must be that of a write, so the migration is atomic."""
    if stored_format < 2:
        _add_run_keys(view)
    view.rows(upkeep_cypher.SET_FORMAT, format=FORMAT)
    view.caches.clear()


def _add_run_keys(view: View) -> None:
    """Sets `Run.start_key` and `Run.ingest_number`.

    In format 1 a run's id is its start key, unless it diverged from a stored run with that key. Its id is then a hash
    of that run's id and of the position of the first step that differs.
    """
    sequences = {row["id"]: row["sequence"] for row in view.rows(_RUN_SEQUENCES)}
    parents = {}
    for row in view.rows(_STEP_IDS):
        run_id, _, position = row["id"].rpartition(":")
        if (child_id := "r" + hashlib.sha256(f"{run_id} {position}".encode()).hexdigest()[:13]) in sequences:
            parents[child_id] = run_id
    rows = []
    for run_id, sequence in sequences.items():
        start_key = run_id
        while start_key in parents:
            start_key = parents[start_key]
        rows.append({"id": run_id, "start_key": start_key, "number": sequence})
    if rows:
        view.rows(_SET_RUN_KEYS, rows=rows)
