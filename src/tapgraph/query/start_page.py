"""Chooses an app's start page. No part of the choice depends on the order in which runs were stored."""

from collections import Counter, defaultdict
from operator import itemgetter
from typing import NamedTuple

from tapgraph.graph import map_cypher
from tapgraph.graph.decisions import chosen_start
from tapgraph.graph.view import View, per_revision
from tapgraph.query.build_order import rank_builds
from tapgraph.query.launches import Launch, list_launches
from tapgraph.query.moves import is_left_out, list_app_transitions


class _Vote(NamedTuple):
    page: str
    screen: str


@per_revision
def find_start_page(view: View, app: str, build: str | None) -> str | None:
    """The page that a user chose, else that of most launches, else `infer_start_page`.

    The runs of `build` may never have visited it.
    """
    if page := chosen_start(view, app):
        return page
    launches = select_launches(view, app, build)
    if votes := [_Vote(launch.page, launch.screen) for launch in launches]:
        return _elect_page(view, app, build, votes)
    return infer_start_page(view, app, build)


def select_launches(view: View, app: str, build: str | None) -> list[Launch]:
    """The launches of `build`, else of the newest older build that has any. Those after a kill take precedence."""
    launches = list_launches(view, app)
    if any(launch.build != (launches[0].build if build is None else build) for launch in launches):
        ranks = rank_builds(view, app)
        eligible = (each.build for each in launches if build is None or ranks.get(each.build, -1) <= ranks[build])
        newest_build = max(eligible, key=lambda name: ranks.get(name, -1), default=None)
        launches = [launch for launch in launches if launch.build == newest_build]
    return [launch for launch in launches if launch.follows_kill] or launches


@per_revision
def infer_start_page(view: View, app: str, build: str | None) -> str | None:
    """The page on which most runs of `build` first show the app. None if no step begins in the app."""
    steps_by_run = defaultdict(list)
    for row in view.rows(map_cypher.STEPS_IN_APP, app=app):
        if build in (None, row["build"]):
            steps_by_run[row["run"]].append(row)
    votes, votes_after_gaps = [], []
    for steps in steps_by_run.values():
        previous_position = None
        for step in sorted(steps, key=itemgetter("position")):
            if previous_position is None:
                votes.append(_Vote(step["page"], step["screen"]))
            elif step["position"] > previous_position + 2:
                votes_after_gaps.append(_Vote(step["page"], step["screen"]))
            previous_position = step["position"]
    if not votes:
        return None
    page = _elect_page(view, app, build, votes)
    # A run that repeatedly continues on a page that no route leads to was restarted without a recorded launch.
    counts = Counter(vote.page for vote in (*votes, *votes_after_gaps))
    if not (restarts := [vote for vote in votes_after_gaps if counts[vote.page] > counts[page]]):
        return page
    restart_page, reachable = _elect_page(view, app, build, restarts), _find_reachable(view, app, build, page)
    reaches_more = len(_find_reachable(view, app, build, restart_page)) > len(reachable)
    return restart_page if reaches_more and restart_page not in reachable else page


def _elect_page(view: View, app: str, build: str | None, votes: list[_Vote]) -> str:
    """A tie goes to the page that reaches the most pages, and then to the lowest screen id, which is a content hash."""
    counts = Counter(vote.page for vote in votes)
    top_count = max(counts.values())
    by_screen = sorted(votes, key=lambda vote: vote.screen)
    tied = list(dict.fromkeys(vote.page for vote in by_screen if counts[vote.page] == top_count))
    return tied[0] if len(tied) == 1 else max(tied, key=lambda page: len(_find_reachable(view, app, build, page)))


def _find_reachable(view: View, app: str, build: str | None, source: str) -> set[str]:
    successors, reachable = _index_successors(view, app, build), {source}
    pending = list(reachable)
    while pending:
        pages = successors.get(pending.pop(), set()) - reachable
        reachable |= pages
        pending += pages
    return reachable


@per_revision
def _index_successors(view: View, app: str, build: str | None) -> dict[str, set[str]]:
    """Without Back, launch, kill and Home."""
    successors = defaultdict(set)
    for t in list_app_transitions(view, app):
        if build in (None, t.build) and not is_left_out(t) and t.gesture != "key back":
            successors[t.source].add(t.destination)
    return dict(successors)
