"""Looking after a graph: a person's decisions, forgetting, backups and checks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tapgraph.api.base import GraphBase
from tapgraph.errors import InputError, did_you_mean
from tapgraph.files import StrPath
from tapgraph.graph import decisions
from tapgraph.graph.schema import ClusterNode
from tapgraph.graph.view import View
from tapgraph.query.names import find_page, require_app

if TYPE_CHECKING:
    from tapgraph.api.checkup import Finding
    from tapgraph.ingest.forgetting import Forgotten


class Upkeep(GraphBase):
    def set_start(self, page: str, *, app: str = "") -> ClusterNode:
        """Makes this page its app's start page, from which paths and reports begin."""
        with self._changing() as view:
            found = find_page(view, page, app)
            decisions.record(view, decisions.starts_at(found))
            return found

    def rename(self, page: str, name: str, *, app: str = "") -> ClusterNode:
        """Gives a page a name that later ingests and `recluster` leave alone."""
        from tapgraph.ingest.deciding import rename

        with self._changing() as view:
            return rename(view, find_page(view, page, app), name)

    def merge(self, page: str, *others: str, app: str = "") -> ClusterNode:
        """Makes the others part of the first page, for good. Their ids still lead to it."""
        from tapgraph.ingest.deciding import merge

        with self._changing() as view:
            return merge(view, [find_page(view, each, app) for each in (page, *others)])

    def split(self, *screens: str, name: str = "") -> ClusterNode:
        """Makes these screens of one page, and those built exactly like them, a page of their own, for good."""
        from tapgraph.ingest.deciding import rename, split

        with self._changing() as view:
            page = split(view, screens)
            return rename(view, page, name) if name else page

    def recluster(self, *, app: str = "") -> dict[str, int]:
        """Clusters all screens afresh, within what people decided. It counts pages, new, merged and moved_screens."""
        from tapgraph.ingest.deciding import recluster

        with self._changing() as view:
            require_app(view, app)
            return recluster(view, [app] if app else view.apps())

    def forget(self, *runs: str, app: str = "", ignore_missing_images: bool = False) -> Forgotten:
        """Removes these runs, or an app and its runs, with their images and all that was derived from them.

        Screens that other runs use stay. On Neo4j it raises GraphError, and deletes nothing, if a screenshot that it
        must delete is not in the image directory, unless `ignore_missing_images` is set.
        """
        from tapgraph.ingest.forgetting import (
            Forgotten,
            build_missing_images_error,
            can_sweep,
            is_unswept,
            remove,
            sweep,
        )

        if bool(runs) == bool(app):
            raise InputError("name what to forget: either runs by their ids, or an app")
        with self.store.reading() as view:
            # One that was cut short may have removed the very thing that is named now.
            named = {*view.apps(), *(name for run in view.runs() for name in (run.id, run.app) if name)}
            finishing = is_unswept(view) and named.isdisjoint(runs or [app])
            if is_unswept(view) and not can_sweep(view) and not ignore_missing_images:
                raise build_missing_images_error(view, "the screenshots that an unfinished forget left are")
        forgotten = Forgotten()
        if not finishing:
            with self._changing() as view:
                run_ids, apps = _runs_named(view, runs, app), [app] if app else []
                forgotten = remove(view, run_ids, apps, ignore_missing_images=ignore_missing_images)
        forgotten.images = sweep(self.store)
        return forgotten

    def backup(self, path: StrPath, *, overwrite: bool = False) -> dict[str, int]:
        """Writes the whole graph, with its decisions and images, to one file. It gives the counts."""
        from tapgraph.graph.backup import backup

        return backup(self.store, Path(path), overwrite=overwrite)

    def restore(self, path: StrPath) -> dict[str, int]:
        """Fills this graph, which must be empty, from a backup of either engine. It gives the counts."""
        from tapgraph.graph.backup import restore

        return restore(self.store, Path(path))

    def doctor(self, *, setup: bool = True, endpoint: str | None = None, model: str | None = None) -> list[Finding]:
        """Checks the graph and, with `setup`, the browser, the fonts and any endpoint that is named."""
        from tapgraph.api.checkup import check_graph, check_setup

        return (check_setup(self.renderer, endpoint, model) if setup else []) + check_graph(self.store)

    @contextmanager
    def _changing(self) -> Iterator[View]:
        """A write that does not create a graph where there is none."""
        with self.store.reading() as view:
            view.require_content()
        with self.store.writing() as view:
            yield view


def _runs_named(view: View, runs: Sequence[str], app: str) -> set[str]:
    known = {run.id: run.app for run in view.runs()}
    for run in runs:
        if run not in known:
            raise InputError(f"the graph has no run {run!r}{did_you_mean(run, known)}; 'tapgraph runs' lists them")
    if app not in known.values():  # a run's app need not be that of any screen
        require_app(view, app)
    return {*runs, *(run for run, of_app in known.items() if app and of_app == app)}
