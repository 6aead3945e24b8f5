// The build diff. What was only not visited is kept apart from what is gone.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { badge, labelled, notice, section, select, thumbnail } from "./parts.js";
import { link } from "./route.js";

// Each status has the colour of a verdict, and a heading.
const STATUSES = {
  gone: ["invalid", "Pages that are gone"],
  lost: ["invalid", "Links that no longer work"],
  retargeted: ["unexplored", "Links that lead elsewhere"],
  grew: ["unexplored", "Paths that grew"],
  added: ["recorded", "Added"],
  "not visited": ["exit", "Not visited this time, so perhaps still there"],
  "first visited": ["exit", "First visited, so perhaps not new"],
};

export async function showBuilds(root, { scope, fields }) {
  if (scope.builds.length < 2) {
    const how = h("p", "Give each recording its build, as in ", h("code", "tapgraph ingest RECORDING --build 42"), ".");
    return void fill(root, h("div.sheet", notice("A diff needs two builds", how)));
  }
  const [old, fresh] = [fields.old ?? scope.builds.at(-2), fields.new ?? scope.builds.at(-1)];
  const [diff, ...maps] = await Promise.all([
    get("diff", { app: scope.app, old, new: fresh }),
    ...[old, fresh].map((build) => get("map", { app: scope.app, build })),
  ]);
  const screens = new Map(maps.flatMap((map) => map.pages.map((page) => [page.id, page.screen])));
  const chooser = (end, chosen) =>
    select(
      scope.builds.map((build) => [build, build]),
      chosen,
      (build) => (location.hash = link("builds", { old, new: fresh, [end]: build })),
    );
  const groups = Object.entries(STATUSES).map(([status, [tone, title]]) => {
    return { status, tone, title, changes: diff.changes.filter((change) => change.status === status) };
  });
  const figure = ({ status, tone, changes }) =>
    h(changes.length ? `div.${tone}` : "div", h("b", changes.length), status);
  const cards = ({ tone, title, changes }) =>
    section(
      title,
      h(
        "div.cards",
        changes.map((change) => card(change, tone, screens)),
      ),
    );
  fill(
    root,
    h(
      "div.sheet",
      h("h1", `What changed in ${scope.app}`),
      h("div.inline", labelled("From build", chooser("old", old)), labelled("to", chooser("new", fresh))),
      h("div.figures", groups.map(figure)),
      diff.changes.length
        ? groups.filter((group) => group.changes.length).map(cards)
        : h("p", "No page and no link differs."),
    ),
  );
}

function card(change, tone, screens) {
  const shown = (id) =>
    screens.has(id) && h("a", { href: link("page", { page: id, build: "" }) }, thumbnail(screens.get(id)));
  const title = change.target ? `${change.page} → ${change.leads_to}` : change.page;
  return h(
    "div.card",
    shown(change.id),
    change.target && [h("span.arrow", "→"), shown(change.target)],
    h(
      "span.words",
      badge(tone, change.status),
      h("b", title),
      [change.action, change.detail].map((line) => line && h("small", line)),
    ),
  );
}
