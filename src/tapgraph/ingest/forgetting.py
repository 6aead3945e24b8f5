"""Removes runs, and then all that only they supported."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tapgraph.errors import GraphError
from tapgraph.graph import decisions, upkeep_cypher
from tapgraph.graph.schema import LeftoversNode
from tapgraph.graph.store import Store
from tapgraph.graph.tables import keyed
from tapgraph.graph.view import View
from tapgraph.ingest.regrouping import Group, members_of, regroup, settle, sketches_of
from tapgraph.ingest.synthetic import synthetic_app
from tapgraph.models.cache import cache_files
from tapgraph.query.page_vectors import fit_weights
from tapgraph.screen import cache


@dataclass
class Forgotten:
    """How many of each were removed. `kept_by` names the runs of other apps that still show a forgotten app."""

    runs: int = 0
    steps: int = 0
    screens: int = 0
    clusters: int = 0
    images: int = 0
    kept_by: list[str] = field(default_factory=list)


def remove(
    view: View, runs: Collection[str], apps: Collection[str], *, ignore_missing_images: bool = False
) -> Forgotten:
    """Follow it with `sweep`, once the write has committed."""
    steps = [row["id"] for row in keyed(view, upkeep_cypher.STEPS_OF_RUNS, runs)]
    stale = remove_steps(view, steps)
    keyed(view, upkeep_cypher.delete("Run"), runs)
    remove_leftovers(view, runs)
    removed = remove_unused(view, stale, apps, ignore_missing_images=ignore_missing_images)
    shown = (*apps, *map(synthetic_app, apps))  # a made-up run may start on a copy of a real screen
    rows = (row for app in shown for query in upkeep_cypher.RUNS_IN_APP for row in view.rows(query, app=app))
    return Forgotten(len(runs), len(steps), removed["screens"], removed["pages"], 0, sorted({r["id"] for r in rows}))


def remove_steps(view: View, steps: Collection[str]) -> set[str]:
    """Gives the pages whose transitions are now stale."""
    stale = {row["id"] for row in keyed(view, upkeep_cypher.PAGES_BEFORE_STEPS, steps)}
    keyed(view, upkeep_cypher.delete("Step"), steps)
    return stale


def remove_leftovers(view: View, runs: Collection[str]) -> None:
    wanted = set(runs)
    ids = [row["id"] for row in view.rows(upkeep_cypher.LEFTOVERS) if not wanted.isdisjoint(row["runs"])]
    keyed(view, upkeep_cypher.delete("Leftovers"), ids)


def remove_unused(
    view: View, stale: set[str], apps: Collection[str] = (), *, ignore_missing_images: bool = False
) -> Counter[str]:
    """Removes the screens that nothing holds any more. Only a step holds a screen of one of these apps."""
    view.caches.clear()
    screens = view.rows(upkeep_cypher.SCREEN_APPS)
    app_of = {row["id"]: row["app"] for row in screens}
    used = {row["id"] for query in upkeep_cypher.NAMED_SCREENS for row in view.rows(query)}
    used.update(_trim_leftovers(view, lambda screen: app_of.get(screen) not in apps))
    unused = app_of.keys() - used
    if view.engine.has_external_images:
        kept_digests = {row["screenshot"] for row in screens if row["id"] not in unused}
        _prepare_sweep(view, {row["screenshot"] for row in screens} - kept_digests - {""}, ignore_missing_images)
    removed = Counter(screens=len(unused))
    for app in sorted({app_of[screen] for screen in unused}):
        pages = view.clusters(app)
        page_of = members_of(view, pages)
        sketches = sketches_of(view, page_of.keys() - unused)
        members = defaultdict(list)
        for screen in sketches:
            members[page_of[screen]].append(screen)
        groups = [Group(members[page.id], page) for page in pages if page.id in members]
        dropped = [page for page in pages if page.id not in members]
        weights = fit_weights({sketch.fingerprint: None for sketch in sketches.values()})
        stale |= regroup(view, app, groups, sketches, dropped=dropped, weights=weights, rename_moved=True)[1]
        decisions.unpin(view, app, unused)
        keyed(view, upkeep_cypher.delete("App"), [] if groups else [app])
        removed["pages"] += len(dropped)
    for label in ("Screen", "Caption"):
        keyed(view, upkeep_cypher.delete(label), unused)
    settle(view, stale)
    view.rows(upkeep_cypher.SET_UNSWEPT, unswept=True)
    return removed


def is_unswept(view: View) -> bool:
    return any(row["unswept"] for row in view.rows(upkeep_cypher.UNSWEPT))


def can_sweep(view: View) -> bool:
    """Whether the image directory is the one that the removal saw. Another would leave its screenshots behind."""
    return not view.engine.has_external_images or view.images.folder.is_dir()


def _prepare_sweep(view: View, digests: set[str], ignore_missing_images: bool) -> None:
    """Raises GraphError, which undoes the write, if `sweep` would not find the screenshots with these `digests`."""
    missing_count = sum(not view.images.path(digest).exists() for digest in digests)
    if missing_count and not ignore_missing_images:
        raise build_missing_images_error(view, f"{missing_count:,} of the {len(digests):,} screenshots to delete are")
    try:
        view.images.folder.mkdir(exist_ok=True)
    except OSError as error:
        raise GraphError(f"cannot create {view.images.folder}: {error.strerror}; check TAPGRAPH_IMAGES") from None


def build_missing_images_error(view: View, subject: str) -> GraphError:
    return GraphError(
        f"{subject} not in {view.images.folder}, so nothing was deleted; set TAPGRAPH_IMAGES to the directory that "
        "the ingest used or, if the screenshots are gone, run 'tapgraph forget' with --ignore-missing-images"
    )


def sweep(store: Store) -> int:
    """Erases what a removal left outside the graph's rows, and counts the images. It can be cut short and run again."""
    store.erase_deleted()
    with store.writing() as view:
        _delete_files(cache_files())  # the keys of the models' caches do not say which screen an entry came from
        image_count = _delete_stray_images(view)
        view.rows(upkeep_cypher.SET_UNSWEPT, unswept=False)
    return image_count


def delete_unused_images(store: Store) -> None:
    """Deletes the screenshots that no screen names."""
    with store.reading() as view:
        if not _find_stray_images(view):
            return
    with store.writing() as view:
        _delete_stray_images(view)


def _find_stray_images(view: View) -> list[Path]:
    return view.images.strays({row["digest"] for row in view.rows(upkeep_cypher.SCREENSHOTS)})


def _delete_stray_images(view: View) -> int:
    """`view` is that of a write: an ingest puts back, under the same lock, any image that it needs."""
    strays = _find_stray_images(view)
    cache.forget(file.name for file in strays)
    _delete_files(strays)
    return len(strays)


def _delete_files(files: Iterable[Path]) -> None:
    try:
        for file in list(files):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise GraphError(f"cannot delete {error.filename}: {error.strerror}; mend that and forget again") from None


def _trim_leftovers(view: View, stays: Callable[[str], bool]) -> Iterable[str]:
    kept: list[str] = []
    for leftovers in [LeftoversNode(**row) for row in view.rows(upkeep_cypher.LEFTOVERS)]:
        screens = list(filter(stays, leftovers.screens))
        if screens != leftovers.screens:
            # The id stood for the old list: an ingest of that recording must not take it as stored.
            keyed(view, upkeep_cypher.delete("Leftovers"), [leftovers.id])
            rest = LeftoversNode.of(leftovers.runs, screens)
            if screens and not keyed(view, upkeep_cypher.KNOWN_LEFTOVERS, [rest.id]):
                view.engine.add_nodes("Leftovers", [rest])
        kept += screens
    return kept
