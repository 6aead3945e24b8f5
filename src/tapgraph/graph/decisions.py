"""What people decided about pages. It is stored against screen ids, which outlast any clustering."""

from collections.abc import Iterable, Mapping, Set

from tapgraph.graph.cypher import columns
from tapgraph.graph.schema import ClusterNode, DecisionNode
from tapgraph.graph.view import View, per_revision

_OF_APP = f"MATCH (d:Decision) WHERE d.app = $app RETURN {columns('d', DecisionNode)} ORDER BY d.id"
_DELETE = "MATCH (d:Decision {id: $id}) DELETE d"
_ALIAS = "MATCH (a:Alias {id: $id}) RETURN a.cluster AS cluster"


@per_revision
def chosen_start(view: View, app: str) -> str | None:
    """The id of the page that a person made the app's start page, if anyone did."""
    return next((view.cluster_of(each.screens[0]) for each in decisions(view, app) if each.kind == "start"), None)


def decisions(view: View, app: str) -> list[DecisionNode]:
    return [DecisionNode(**row) for row in view.rows(_OF_APP, app=app)]


def successor(view: View, old_id: str) -> str | None:
    """The page that an earlier page became part of."""
    return next((row["cluster"] for row in view.rows(_ALIAS, id=old_id)), None)


def starts_at(page: ClusterNode) -> DecisionNode:
    return DecisionNode(f"start:{page.app}", "start", page.app, [page.screen])


def is_called(page: ClusterNode) -> DecisionNode:
    return DecisionNode(f"name:{page.id}", "name", page.app, [page.screen], page.name)


def are_one_page(app: str, screens: Iterable[str]) -> DecisionNode:
    members = sorted(screens)
    return DecisionNode(f"page:{members[0]}", "page", app, members)


def named_pages(view: View, app: str) -> set[str]:
    """The ids of the pages that a person named."""
    return {each.id.removeprefix("name:") for each in decisions(view, app) if each.kind == "name"}


def pin(view: View, app: str, pages: Iterable[list[str]]) -> None:
    """Each list of screens is one page, and no two of them are, whatever was decided of these screens before."""
    pins = [are_one_page(app, screens) for screens in pages]
    unpin(view, app, {screen for each in pins for screen in each.screens})
    view.engine.add_nodes("Decision", pins)


def pin_replacements(view: View, app: str, replacements: Mapping[str, str]) -> None:
    """Pins each screen's replacement, which `replacements` gives by id, to the page that the screen is pinned to."""
    for each in decisions(view, app):
        if each.kind == "page" and (added := {replacements[old] for old in each.screens if old in replacements}):
            view.rows(_DELETE, id=each.id)
            record(view, are_one_page(app, added.union(each.screens)))


def unpin(view: View, app: str, screens: Set[str]) -> None:
    for each in decisions(view, app):
        if each.kind == "page" and not screens.isdisjoint(each.screens):
            view.rows(_DELETE, id=each.id)
            if rest := [screen for screen in each.screens if screen not in screens]:
                record(view, are_one_page(app, rest))


def record(view: View, decision: DecisionNode) -> None:
    view.rows(_DELETE, id=decision.id)
    view.engine.add_nodes("Decision", [decision])
