"""The precedence of builds: what a newer build recorded for a control supersedes what older builds recorded."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tapgraph.graph.view import Transition, View, per_revision
from tapgraph.query.names import builds, builds_of

type ControlKey = tuple[str, str, bool, str, str]
_UNDESCRIBED_FAMILY = re.compile(r"(web|canvas)#.*|.*>(web|canvas)")


@per_revision
def rank_builds(view: View, app: str) -> dict[str, int]:
    """A rank for each build of the graph. The newest build of `app` has the highest."""
    return {name: rank for rank, name in enumerate([*builds(view), *builds_of(view, app)])}


def list_older_builds(view: View, app: str, build: str | None) -> list[str]:
    """The builds of `app` that precede `build`, the oldest first."""
    names = builds_of(view, app)
    return names[: names.index(build)] if build in names else []


def is_no_op(transition: Transition) -> bool:
    return transition.effect == "none" and not transition.settles


def select_newest_build(view: View, app: str, transitions: list[Transition]) -> list[Transition]:
    """The transitions of the newest build that has any."""
    names = {t.build for t in transitions}
    if len(names) < 2:
        return transitions
    ranks = rank_builds(view, app)
    newest_build = max(names, key=lambda name: ranks.get(name, -1))
    return [t for t in transitions if t.build == newest_build]


def drop_superseded(view: View, app: str, transitions: list[Transition]) -> list[Transition]:
    """Takes transitions of one control. Those of older builds remain only if they repeat the newest build's outcome.

    If the newest build has several outcomes, none remain, so that older counts cannot change their probabilities.
    """
    newest = select_newest_build(view, app, transitions)
    destinations = set(map(_get_destination, newest))
    if len(newest) == len(transitions) or len(destinations) > 1:
        return newest
    build, outcome = newest[0].build, (destinations.pop(), all(map(is_no_op, newest)))
    return [t for t in transitions if t.build == build or (_get_destination(t), is_no_op(t)) == outcome]


def drop_superseded_by_control(view: View, app: str, transitions: list[Transition]) -> list[Transition]:
    """Applies `drop_superseded` to each control of each page, and keeps the order of `transitions`."""
    if len({t.build for t in transitions}) < 2:
        return transitions
    kept_ids = {t.id for group in _group_by_control(transitions) for t in drop_superseded(view, app, group)}
    return [t for t in transitions if t.id in kept_ids]


def get_control_key(t: Transition) -> ControlKey:
    """Equal for the transitions of one action on one control of one page. An undescribed control is its grid cell."""
    is_keyed_by_cell = not t.control or _UNDESCRIBED_FAMILY.fullmatch(t.family)
    return t.source, t.gesture, t.marked, t.control, t.grid_key if is_keyed_by_cell else ""


def _group_by_control(transitions: Iterable[Transition]) -> Iterable[list[Transition]]:
    groups = defaultdict(list)
    for t in transitions:
        groups[get_control_key(t)].append(t)
    return groups.values()


def _get_destination(transition: Transition) -> str | None:
    """None for a transition that stays on its page."""
    return None if transition.destination == transition.source else transition.destination
