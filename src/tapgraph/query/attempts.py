"""The steps of a transition, by run. Unlike `Transition.steps` and `.first`, they do not depend on storage order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tapgraph.graph import cypher, map_cypher
from tapgraph.graph.tables import keyed
from tapgraph.graph.view import Transition, View, per_revision

_KEY_FIELDS = ("build", "origin", "target", "gesture", "control", "grid_key", "effect", "marked")


class Attempt(NamedTuple):
    """The first step of one run that made a transition from one screen."""

    run: str
    position: int
    screen: str


def list_attempts(view: View, transitions: Iterable[Transition]) -> list[Attempt]:
    return [
        attempt
        for t in transitions
        for attempt in _index_attempts(view, t.source).get((*(getattr(t, name) for name in _KEY_FIELDS), t.settles), ())
    ]


def precedes_in_runs(view: View, transitions: Sequence[Transition], others: Sequence[Transition]) -> bool:
    """Whether, of the runs that made both, most made one of `transitions` before any of `others`."""
    if not (transitions and others):
        return False
    if len(view.runs()) == 1:  # storage order is the run's order, so no step has to be read
        return min(t.first for t in transitions) < min(t.first for t in others)
    positions, other_positions = _find_first_positions(view, transitions), _find_first_positions(view, others)
    votes = [positions[run] < other_positions[run] for run in positions.keys() & other_positions.keys()]
    return 2 * sum(votes) > len(votes)


def _find_first_positions(view: View, transitions: Iterable[Transition]) -> dict[str, int]:
    return {each.run: each.position for each in sorted(list_attempts(view, transitions), reverse=True)}


@per_revision
def _index_attempts(view: View, page: str) -> dict[tuple[object, ...], list[Attempt]]:
    """By the values of `_KEY_FIELDS` and `Transition.settles`."""
    rows = view.rows(map_cypher.ATTEMPTS_FROM_PAGE, id=page)
    settled_screens = {row["settled"] for row in rows} - {""}
    pages = {row["id"]: row["cluster"] for row in keyed(view, cypher.KNOWN_SCREENS, settled_screens)}
    index = defaultdict(list)
    for row in rows:
        settled_page = pages.get(row["settled"], "")
        key = *(row[name] for name in _KEY_FIELDS), "" if settled_page == row["target"] else settled_page
        index[key].append(Attempt(row["run"], row["position"], row["screen"]))
    return dict(index)
