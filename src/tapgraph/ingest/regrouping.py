"""Puts stored screens into other pages, and derives again all that hangs on those pages."""

import hashlib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from tapgraph.graph import cypher, decisions, upkeep_cypher
from tapgraph.graph.schema import AliasNode, ClusterNode
from tapgraph.graph.tables import keyed, node_parts
from tapgraph.graph.transitions import pages_leading_to, rederive_transitions
from tapgraph.graph.view import View, stored_screen
from tapgraph.ingest.clustering import assign
from tapgraph.ingest.deriving import add_controls, add_exemplars, add_pages, named_pages
from tapgraph.ingest.loading import ControlFacts, control_facts
from tapgraph.query.locate import page_index
from tapgraph.query.page_index import Exemplar, PageIndex
from tapgraph.screen.fingerprint import Fingerprint, fingerprint


class Sketch(NamedTuple):
    """What a page derives from one of its screens."""

    fingerprint: Fingerprint
    controls: list[ControlFacts]


class Group(NamedTuple):
    """The screens of a page to be."""

    screens: list[str]
    page: ClusterNode | None = None  # the page that it carries on, or None for a new one
    absorbed: Sequence[ClusterNode] = ()  # the pages whose ids will lead to it


def members_of(view: View, pages: Iterable[ClusterNode]) -> dict[str, str]:
    """The page of each of their screens."""
    return {row["id"]: row["cluster"] for row in keyed(view, upkeep_cypher.MEMBERS, (page.id for page in pages))}


def sketches_of(view: View, screen_ids: Collection[str]) -> dict[str, Sketch]:
    """In the order in which they were recorded, which is how an ingest meets them."""
    seen: dict[str, float] = {}
    for delay, query in zip((0, 0.5), upkeep_cypher.FIRST_SEEN, strict=True):
        for row in keyed(view, query, screen_ids):
            seen[row["id"]] = min(seen.get(row["id"], math.inf), row["first"] + delay)
    sketches = {}
    for nodes in node_parts(view.engine, "Screen", sorted(screen_ids)):
        for node in nodes:
            screen = stored_screen(node, view.images)
            sketches[node.id] = Sketch(fingerprint(screen), control_facts(screen))
    return dict(sorted(sketches.items(), key=lambda item: seen.get(item[0], math.inf)))


def regroup(
    view: View,
    app: str,
    groups: Sequence[Group],
    sketches: Mapping[str, Sketch],
    *,
    dropped: Sequence[ClusterNode] = (),
    weights: str = "",
    rename_moved: bool = False,
) -> tuple[list[ClusterNode], set[str]]:
    """Gives each group's page, and the pages whose transitions are now stale: pass those to `settle`.

    With `rename_moved`, a page that loses the screen it was named after is named again, unless a person named it.
    """
    old = [*dropped, *(page for group in groups for page in (group.page, *group.absorbed) if page)]
    old_ids = {page.id for page in old}
    stale, index = pages_leading_to(view, old_ids), page_index(view, app)
    start = decisions.chosen_start(view, app)
    named = {page.id for page in old} & decisions.named_pages(view, app)
    pages = _pages(view, app, groups, old_ids, {page.id for page in old if not rename_moved} | named)
    heirs = {
        earlier.id: page
        for group, page in zip(groups, pages, strict=True)
        for earlier in (page, *group.absorbed)
    }  # fmt: skip
    gone = old_ids - {page.id for page in pages}

    for query in upkeep_cypher.EMPTY_PAGES:
        keyed(view, query, old_ids)
    keyed(view, upkeep_cypher.delete("Cluster"), gone)
    add_pages(view, [page for page in pages if page.id not in old_ids])
    for group, page in zip(groups, pages, strict=True):
        if group.page and page != view.cluster(page.id):
            view.rows(upkeep_cypher.SET_PAGE, **{name: v for name, v in asdict(page).items() if name != "app"})
    cluster_of = {screen: page.id for group, page in zip(groups, pages, strict=True) for screen in group.screens}
    view.engine.add_edges("MEMBER_OF", list(cluster_of.items()))
    add_controls(view, ((cluster_of[screen], sketch.controls) for screen, sketch in sketches.items()))
    if weights:
        view.rows(cypher.SET_APP_WEIGHTS, app=app, weights=weights)
    taken = {exemplar.fingerprint for exemplar in index.exemplars if exemplar.cluster not in old_ids}
    for_pages = zip(groups, pages, strict=True)
    add_exemplars(view, _exemplars(weights or index.weights, for_pages, sketches, taken))

    _redirect(view, gone, heirs)
    keyed(view, upkeep_cypher.delete("Decision"), (f"name:{page}" for page in named))
    view.engine.add_nodes("Decision", [decisions.is_called(page) for page in pages if page.id in named])
    if start in heirs:
        decisions.record(view, decisions.starts_at(heirs[start]))
    elif start in gone:
        keyed(view, upkeep_cypher.delete("Decision"), [f"start:{app}"])
    view.caches.clear()
    return pages, stale | {page.id for page in pages}


def settle(view: View, stale: Iterable[str]) -> None:
    rederive_transitions(view, stale)
    view.caches.clear()


def _pages(view: View, app: str, groups: Sequence[Group], old_ids: set[str], keep_name: set[str]) -> list[ClusterNode]:
    used = {page.id for page in view.clusters(app)}
    ids = [group.page.id if group.page else _free_id(view, group.screens[0], used) for group in groups]
    pages, unnamed = {}, {}
    for page_id, (screens, page, _) in zip(ids, groups, strict=True):
        if page and page.screen in screens:
            pages[page_id] = page
        elif page and page_id in keep_name:
            pages[page_id] = ClusterNode(page_id, page.name, page.category, app, screens[0])
        else:
            unnamed[page_id] = view.screen(screens[0])
    others = (page for page in view.clusters(app) if page.id not in old_ids)
    pages |= {page.id: page for page in named_pages(app, unnamed, (page.name for page in (*others, *pages.values())))}
    return [pages[page_id] for page_id in ids]


def _free_id(view: View, screen: str, used: set[str]) -> str:
    page_id = "c" + screen[1:11]
    while page_id in used or decisions.successor(view, page_id):
        page_id = "c" + hashlib.sha256(page_id.encode()).hexdigest()[:10]
    used.add(page_id)
    return page_id


def _exemplars(
    weights: str, groups: Iterable[tuple[Group, ClusterNode]], sketches: Mapping[str, Sketch], taken: set[Fingerprint]
) -> Iterable[Exemplar]:
    """Those that an ingest would choose from each page's screens. A fingerprint stands for one page only."""
    for group, page in groups:
        own = {screen: sketches[screen].fingerprint for screen in group.screens}
        fresh = {screen: features for screen, features in own.items() if features not in taken}
        taken.update(own.values())
        for exemplar in assign(PageIndex(weights, []), fresh, []).exemplars:
            yield Exemplar(page.id, exemplar.screen, exemplar.fingerprint)


def _redirect(view: View, gone: set[str], heirs: Mapping[str, ClusterNode]) -> None:
    aliases = {page: page for page in gone}
    aliases |= {row["id"]: row["cluster"] for row in keyed(view, upkeep_cypher.ALIASES_OF, gone)}
    keyed(view, upkeep_cypher.delete("Alias"), aliases)
    view.engine.add_nodes("Alias", [AliasNode(alias, heirs[to].id) for alias, to in aliases.items() if to in heirs])
