"""Rename, merge and split, and the re-clustering that honours them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from tapgraph.errors import InputError
from tapgraph.graph import decisions, upkeep_cypher
from tapgraph.graph.schema import ClusterNode
from tapgraph.graph.transitions import steps_from
from tapgraph.graph.view import View
from tapgraph.ingest.clustering import assign
from tapgraph.ingest.deriving import moves_of
from tapgraph.ingest.regrouping import Group, members_of, regroup, settle, sketches_of
from tapgraph.query.page_index import PageIndex

MAX_NAME = 80


def rename(view: View, page: ClusterNode, name: str) -> ClusterNode:
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"a page's name is 1 to {MAX_NAME} printable characters; choose another")
    for other in view.clusters(page.app):
        if other.id != page.id and name.casefold() in (other.id, other.name.casefold()):
            raise InputError(f"page {other.id} is called {name!r} already; choose another name, or merge the two")
    page = replace(page, name=name)
    view.rows(upkeep_cypher.SET_PAGE, id=page.id, name=name, category=page.category, screen=page.screen)
    decisions.record(view, decisions.is_called(page))
    return page


def merge(view: View, pages: Sequence[ClusterNode]) -> ClusterNode:
    kept, *absorbed = dict.fromkeys(pages)
    if other := next((page for page in absorbed if page.app != kept.app), None):
        raise InputError(
            f"{kept.name!r} is a page of {kept.app} and {other.name!r} of {other.app}; merge within one app"
        )
    if not absorbed:
        raise InputError(f"those are all the page {kept.name!r}; name two different pages")
    sketches = sketches_of(view, members_of(view, [kept, *absorbed]))
    merged, stale = regroup(view, kept.app, [Group(list(sketches), kept, absorbed)], sketches)
    decisions.pin(view, kept.app, [list(sketches)])
    settle(view, stale)
    return merged[0]


def split(view: View, screens: Sequence[str]) -> ClusterNode:
    """Screens that are built exactly like a named one go with it, unless that is how the rest of the page is built."""
    for screen in screens:
        if not view.cluster_of(screen):
            raise InputError(f"the graph has no screen {screen!r}; give the ids of the screens to split off")
    if len(homes := {str(view.cluster_of(screen)) for screen in screens}) != 1:
        raise InputError("give the ids of one or more screens of one page")
    page, named = view.cluster(homes.pop()), set(screens)
    sketches = sketches_of(view, members_of(view, [page]))
    if not (others := [screen for screen in sketches if screen not in named]):
        raise InputError(f"those are all of the screens of {page.name!r}; leave at least one, or rename the page")
    twins = {sketches[screen].fingerprint for screen in named}
    anchor = page.screen if page.screen in others else others[0]
    if any(sketches[screen].fingerprint not in twins for screen in others) and anchor != page.screen:
        anchor = next(screen for screen in others if sketches[screen].fingerprint not in twins)
    twins.discard(sketches[anchor].fingerprint)
    leaving = named | {screen for screen in others if sketches[screen].fingerprint in twins}
    parts = [[screen for screen in sketches if (screen in leaving) == leaves] for leaves in (False, True)]
    pages, stale = regroup(view, page.app, [Group(parts[0], page), Group(parts[1])], sketches)
    decisions.pin(view, page.app, parts)
    settle(view, stale)
    return pages[1]


def recluster(view: View, apps: Sequence[str]) -> dict[str, int]:
    totals, stale = Counter(pages=0, new=0, merged=0, moved_screens=0), set()
    for app in apps:
        old = view.clusters(app)
        was = {page.screen: page.id for page in old} | members_of(view, old)  # the first mends a damaged page
        sketches = sketches_of(view, [row["id"] for row in view.rows(upkeep_cypher.SCREENS_OF_APP, app=app)])
        moves = moves_of(steps_from(view, (page.id for page in old)))
        fit = assign(PageIndex("", []), {screen: sketch.fingerprint for screen, sketch in sketches.items()}, moves)
        groups = _inheriting(_honouring(view, app, fit.cluster_of, was), old, was, decisions.named_pages(view, app))
        claimed = {page.id for group in groups for page in (group.page, *group.absorbed) if page}
        dropped = [page for page in old if page.id not in claimed]
        pages, touched = regroup(view, app, groups, sketches, dropped=dropped, weights=fit.index.weights)
        stale |= touched
        for group, page in zip(groups, pages, strict=True):
            moved = sum(was.get(screen) != page.id for screen in group.screens)
            totals.update(pages=1, new=int(group.page is None), merged=len(group.absorbed), moved_screens=moved)
    settle(view, stale)
    return dict(totals)


def _honouring(view: View, app: str, fitted: Mapping[str, str], was: Mapping[str, str]) -> list[list[str]]:
    """The fitted clusters, but a screen that a person placed stays with its page, and takes its look-alikes along."""
    decided = (each for each in decisions.decisions(view, app) if each.kind != "start")
    pinned = {screen: was[screen] for each in decided for screen in each.screens if screen in was}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for screen, page in pinned.items():
        votes[fitted[screen]][page] += 1
    groups = defaultdict(list)
    for screen, cluster in fitted.items():
        if screen in pinned or was.get(screen) in votes[cluster]:
            groups["pinned", was[screen]].append(screen)
        elif votes[cluster]:
            groups["pinned", votes[cluster].most_common(1)[0][0]].append(screen)
        else:
            groups["fitted", cluster].append(screen)
    return list(groups.values())


def _inheriting(parts: list[list[str]], old: list[ClusterNode], was: Mapping[str, str], named: set[str]) -> list[Group]:
    """A page's id and name go to the part that has most of its screens; a person's name goes with its own screen."""
    part_of = {screen: number for number, part in enumerate(parts) for screen in part}
    pages = {page.id: page for page in old}
    shared = Counter((page, part_of[screen]) for screen, page in was.items() if screen in part_of)

    def claim(pair: tuple[str, int]) -> tuple[object, ...]:
        has_its_screen = part_of.get(pages[pair[0]].screen) == pair[1]
        return not (has_its_screen and pair[0] in named), -shared[pair], not has_its_screen, pair

    heirs: dict[int, ClusterNode] = {}
    absorbed: dict[int, list[ClusterNode]] = defaultdict(list)
    claims = sorted(shared, key=claim)
    unplaced = dict(pages)
    for page, number in claims:
        if page in unplaced and number not in heirs:
            heirs[number] = unplaced.pop(page)
    for page, number in claims:
        if page in unplaced:
            absorbed[number].append(unplaced.pop(page))
    return [Group(part, heirs.get(number), absorbed[number]) for number, part in enumerate(parts)]
