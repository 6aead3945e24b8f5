// Chooses the app and the build, and shows the view that the address names.

import { get, keepToken } from "./api.js";
import { showBuilds } from "./builds.js";
import { showCypher } from "./cypher.js";
import { counted, fill, h } from "./dom.js";
import { showMap } from "./map.js";
import { showPage } from "./page.js";
import { labelled, notice, select } from "./parts.js";
import { showPhone } from "./phone.js";
import { current, link } from "./route.js";

const VIEWS = new Map([
  ["map", ["Map", showMap]],
  ["page", ["Page", showPage]],
  ["phone", ["Phone", showPhone]],
  ["builds", ["Builds", showBuilds]],
  ["cypher", ["Cypher", showCypher]],
]);
const part = (id) => document.getElementById(id);
let shown = new AbortController();

async function show() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const { view, fields } = current();
  const [title, showView] = VIEWS.get(view) ?? VIEWS.get("map");
  const tab = ([name, [text]]) =>
    h("a", { href: link(name, { page: fields.page }), "aria-current": text === title && "page" }, text);
  fill(part("tabs"), [...VIEWS].map(tab));
  const root = h("div", { class: `view ${title.toLowerCase()}-view` });
  try {
    const apps = await get("apps");
    if (!apps.length) throw new Error("The graph is empty. Fill it with `tapgraph ingest RECORDING`, then reload.");
    const scope = await scopeOf(apps, fields);
    if (signal.aborted) return;
    showScope(apps, scope, view);
    const map = await mapOf(scope);
    if (signal.aborted) return;
    document.title = `${scope.app} · ${title} · tapgraph`;
    fill(part("view"), root);
    await showView(root, { scope, map, fields, signal });
  } catch (error) {
    if (!signal.aborted)
      fill(part("view"), error.status === 401 ? tokenForm() : notice("Nothing to show", h("p", error.message)));
  }
}

async function scopeOf(apps, fields) {
  const { app, builds } = apps.find((each) => each.app === fields.app) ?? apps[0];
  const runs = await get("runs", { app });
  const synthetic = runs.some((run) => run.origin === "synthetic"); // such runs have an app of their own
  const build = builds.includes(fields.build) ? fields.build : null;
  return { app, build, synthetic, builds, runs, query: { app, build } };
}

async function mapOf(scope) {
  const map = await get("map", scope.query);
  for (const page of map.pages) Object.assign(page, { start: page.id === map.start, synthetic: scope.synthetic });
  for (const move of map.moves) move.synthetic = scope.synthetic;
  map.byId = new Map(map.pages.map((page) => [page.id, page]));
  map.find = (name) => map.byId.get(name) ?? map.pages.find((page) => page.name === name);
  return map;
}

function showScope(apps, scope, view) {
  const go = (fields) => (location.hash = link(view, fields));
  const names = apps.filter((each) => each.runs || each.app === scope.app).map(({ app }) => [app, app]);
  const builds = [["", "all"], ...scope.builds.map((build) => [build, build])];
  fill(
    part("scope"),
    labelled(
      "App",
      select(names, scope.app, (app) => go({ app, build: "" })),
    ),
    scope.builds.length > 0 &&
      view !== "builds" &&
      labelled(
        "Build",
        select(builds, scope.build, (build) => go({ build })),
      ),
  );
  part("banner").hidden = !scope.synthetic;
  fill(
    part("banner"),
    `Showing ${counted(scope.runs.length, "synthetic run")}: made up, not recorded. Verdicts never rest on them.`,
  );
}

function tokenForm() {
  const token = h("input", { type: "password", "aria-label": "Token", pattern: "\\s*[!-~]+\\s*", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(token.value.trim());
    return show();
  };
  return notice(
    "This server needs its token",
    h("p", "It is the value of TAPGRAPH_TOKEN where the server runs."),
    h("form.inline", { onsubmit }, token, h("button.primary", "Open")),
  );
}

addEventListener("hashchange", show);
addEventListener("pagehide", () => shown.abort());
addEventListener("pageshow", show);
