"""Finds an app's launches in its runs. An `open` of an app that the run has shown and not killed is a resume."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tapgraph.actions import Close, Open, parse_action
from tapgraph.graph import cypher, map_cypher, upkeep_cypher
from tapgraph.graph.tables import keyed
from tapgraph.graph.view import View, per_revision
from tapgraph.query.names import tested_apps

# Numbers of step positions to read after a kill or a run's start. The second passes a series of permission dialogs.
_WINDOW_SIZES = (6, 48)


class Launch(NamedTuple):
    page: str  # the first page of the app that was shown
    screen: str  # the screen of that page
    opened_page: str  # where the first `open` led, which may be a dialog of another app
    build: str
    follows_kill: bool  # if not, it begins a run, and the app may have been left running by an earlier run


class _Anchor(NamedTuple):
    """A position in a run at which the app is not known to be running."""

    run: str
    position: int
    build: str
    follows_kill: bool

    def list_step_ids(self, window_size: int) -> list[str]:
        return [f"{self.run}:{position}" for position in range(self.position, self.position + window_size)]


class _Step(NamedTuple):
    action: str
    starts_in_app: bool
    before_screen: str
    before_page: str
    after_screen: str  # after any marked wait
    after_page: str

    @property
    def ends_search(self) -> bool:
        """Whether it is a kill, which is an anchor itself, or shows that the app is running."""
        return self.action == "close" or (self.starts_in_app and self.action != "open")


@per_revision
def list_launches(view: View, app: str) -> list[Launch]:
    own_pages = {cluster.id for cluster in view.clusters(app)}
    pending, launches = list(_find_anchors(view, app)), []
    for window_size in _WINDOW_SIZES:
        step_ids = {step_id for anchor in pending for step_id in anchor.list_step_ids(window_size)}
        steps = _load_steps(view, step_ids, own_pages)
        anchors, pending = pending, []
        for anchor in anchors:
            window = [steps[step_id] for step_id in anchor.list_step_ids(window_size) if step_id in steps]
            if launch := _read_launch(anchor, window, own_pages):
                launches.append(launch)
            elif not any(step.ends_search for step in window):
                pending.append(anchor)
    return launches


def find_opened_app(view: View, action: Open) -> str | None:
    """The recorded app that `action` names by its id, or else the one that it led to most often."""
    apps = tested_apps(view)
    if action.app in apps:
        return action.app
    counts: Counter[str] = Counter()
    for t in view.launches(action.gesture):
        counts[view.cluster(t.destination).app] += t.count
    return max(sorted(apps & counts.keys()), key=counts.__getitem__, default=None)


def _find_anchors(view: View, app: str) -> Iterator[_Anchor]:
    yield from (_Anchor(run.id, 0, run.build, False) for run in view.runs() if run.app == app)
    other_apps = set(view.apps()) - {app}
    for row in view.rows(map_cypher.KILLS, app=app):
        if isinstance(action := parse_action(row["command"]), Close) and action.app not in other_apps:
            # The marked wait at the next position still belongs to the kill.
            yield _Anchor(row["run"], row["position"] + 2, row["build"], True)


def _load_steps(view: View, step_ids: Iterable[str], own_pages: set[str]) -> dict[str, _Step]:
    """By id. Ids that no step has, and steps with no next screen, are omitted."""
    rows = {row["id"]: row for row in keyed(view, map_cypher.STEP_STARTS, step_ids)}
    screens = {
        end["id"]: (rows[end["id"]]["before"], rows[end["id"]]["settled"] or end["after"])
        for end in keyed(view, upkeep_cypher.ENDS_OF_STEPS, rows)
    }
    screen_ids = {screen for ends in screens.values() for screen in ends}
    pages = {row["id"]: row["cluster"] for row in keyed(view, cypher.KNOWN_SCREENS, screen_ids)}
    return {
        step_id: _Step(rows[step_id]["action"], pages[before] in own_pages, before, pages[before], after, pages[after])
        for step_id, (before, after) in screens.items()
    }


def _read_launch(anchor: _Anchor, steps: Iterable[_Step], own_pages: set[str]) -> Launch | None:
    opened_page = ""
    for step in steps:
        if step.starts_in_app and opened_page:  # the step that showed the app was not recorded
            return Launch(step.before_page, step.before_screen, opened_page, anchor.build, anchor.follows_kill)
        if step.ends_search:
            break
        if step.action == "open":
            opened_page = opened_page or step.after_page
        # After a kill, a tap on the app's icon launches it too.
        if step.after_page in own_pages and (opened_page or anchor.follows_kill):
            opened_page = opened_page or step.after_page
            return Launch(step.after_page, step.after_screen, opened_page, anchor.build, anchor.follows_kill)
        if step.after_page in own_pages:
            break
    return None
