"""Which page of the graph does a screen show?"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec

from tapgraph.graph import cypher
from tapgraph.graph.schema import NO_APP
from tapgraph.graph.view import View, per_revision
from tapgraph.query.names import real_apps, require_app
from tapgraph.query.page_index import Exemplar, Match, PageIndex
from tapgraph.screen.fingerprint import Fingerprint, fingerprint
from tapgraph.screen.screen import Screen

if TYPE_CHECKING:
    from tapgraph.query.recognition import Recogniser


@dataclass(frozen=True)
class Location:
    """`cluster` and `name` are None for a page or an app that the graph has not seen."""

    cluster: str | None
    name: str | None
    app: str
    score: float
    why: str
    nearest_screen: str | None
    screen: Screen = field(repr=False)  # the screen that was asked about; a bare screenshot gains its page's hierarchy

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "screen"}


@per_revision
def page_index(view: View, app: str) -> PageIndex:
    weights = next((row["weights"] for row in view.rows(cypher.APP_WEIGHTS, app=app)), "")
    decode = msgspec.json.Decoder(Fingerprint).decode
    rows = view.rows(cypher.EXEMPLARS, app=app)
    return PageIndex(weights, [Exemplar(row["cluster"], row["screen"], decode(row["fingerprint"])) for row in rows])


def locate(view: View, screen: Screen, app: str = "") -> Location:
    view.require_content()
    require_app(view, app)
    if app and screen.app != app:
        screen = replace(screen, app=app)
    apps = [screen.app] if screen.app else real_apps(view.apps())
    if not screen.sources:
        for stored in [screen] if screen.app else (replace(screen, app=each) for each in apps):
            if cluster := view.cluster_of(stored.id):
                return located_at(view, stored, cluster, "this very screen is in the graph", stored.id)
    if screen.from_pixels and screen.screenshot and (seen := _recogniser(view, screen.app).recognise(screen)):
        return located_at(view, seen.screen, view.cluster_of(seen.like), seen.why, seen.like, seen.score)
    if screen.app and screen.app not in view.apps():
        return located_at(view, screen, None, f"the graph has no recording of {screen.app}", score=0)
    features = fingerprint(screen)
    match: Match = max((page_index(view, each).match(features) for each in apps), key=lambda match: match.score)
    return located_at(view, screen, match.cluster, match.why, match.screen, match.score)


def located_at(
    view: View, screen: Screen, cluster: str | None, why: str, nearest: str | None = None, score: float = 1.0
) -> Location:
    page = view.cluster(cluster) if cluster else None
    app = page.app if page else screen.app or NO_APP
    return Location(cluster, page.name if page else None, app, round(score, 3), why, nearest, screen)


@per_revision
def _recogniser(view: View, app: str) -> Recogniser:
    from tapgraph.query.recognition import Recogniser

    rows = view.rows(cypher.GLANCES_OF_APP, app=app) if app else view.rows(cypher.GLANCES)
    return Recogniser([(row["id"], row["glance"]) for row in rows], view.screen)
