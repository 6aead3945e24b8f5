"""Pages and stored screens, found by the names and ids that people use."""

from collections.abc import Collection, Iterable

from tapgraph.errors import InputError, did_you_mean
from tapgraph.graph.decisions import successor
from tapgraph.graph.schema import SYNTHETIC, ClusterNode, RunNode
from tapgraph.graph.view import View, per_revision
from tapgraph.screen.screen import Screen


def require_app(view: View, app: str) -> None:
    if app and app not in view.apps():
        apps = sorted(view.apps(), key=lambda each: each not in tested_apps(view))
        hint = _near_miss(app, apps) or f"; it has {', '.join(apps[:8])}"
        raise InputError(f"the graph has no app {app!r}{hint}")


def _near_miss(word: str, names: list[str]) -> str:
    """People give a part of a name, such as "amaze" for com.amaze.filemanager, as often as they misspell it."""
    holding = [name for name in names if len(word) > 2 and word.casefold() in name.casefold()]
    return f" (did you mean {min(holding, key=len)!r}?)" if holding else did_you_mean(word, names)


@per_revision
def tested_apps(view: View) -> set[str]:
    """The apps that runs were recorded of, as against those that a run only strayed into."""
    return set(real_apps({run.app for run in view.runs()}))


def real_apps(apps: Collection[str]) -> list[str]:
    """Where no app is named, a synthetic one is meant only if there is no other."""
    return [app for app in apps if not app.endswith(SYNTHETIC)] or list(apps)


@per_revision
def find_page(view: View, name: str, app: str = "") -> ClusterNode:
    """The page with this name or id, or that of the screen with this id. A merged page's id leads to its heir."""
    view.require_content()
    require_app(view, app)
    if cluster_id := view.cluster_of(name):
        return view.cluster(cluster_id)
    pages = [page for each in ([app] if app else view.apps()) for page in view.clusters(each)]
    wanted = " ".join(name.split()).casefold()
    found = [page for page in pages if wanted in (page.id, page.name.casefold())]
    if not found and (heir := successor(view, wanted)):
        found = [page for page in pages if page.id == heir]
    if len(found) > 1:
        found = [page for page in found if page.app in tested_apps(view)] or found
        found = [page for page in found if page.app in real_apps([each.app for each in found])]
    if len(found) > 1:
        raise InputError(f"{name!r} names a page of {' and of '.join(page.app for page in found)}; choose with --app")
    if not found:
        hint = _near_miss(wanted, [page.name for page in pages]) or "; 'tapgraph pages' lists them"
        raise InputError(f"no page or screen is called {name!r}{hint}")
    return found[0]


def find_screen(view: View, name: str, app: str = "") -> Screen:
    """The stored screen with this id, or the one that stands for the page with this name or id."""
    return view.screen(name if view.cluster_of(name) else find_page(view, name, app).screen)


def require_build(view: View, build: str | None) -> None:
    if build is not None and build not in (known := builds(view)):
        named = ", ".join(repr(each) for each in known if each) or "none, as no ingest gave --build"
        raise InputError(f"the graph has no build {build!r}; its builds are {named}")


@per_revision
def builds(view: View) -> list[str]:
    """The builds of all apps, as `_sort_builds` orders them."""
    return _sort_builds(view.runs())


@per_revision
def builds_of(view: View, app: str) -> list[str]:
    """The builds of one app, as `_sort_builds` orders them."""
    return _sort_builds(run for run in view.runs() if run.app == app)


def _sort_builds(runs: Iterable[RunNode]) -> list[str]:
    """The builds of the recorded runs, by their latest ingest, the oldest first. With no --build, the build is ""."""
    newest_first = sorted(runs, key=lambda run: (run.ingest_number, run.sequence), reverse=True)
    return list(dict.fromkeys(run.build for run in newest_first if run.origin == "recorded"))[::-1]
