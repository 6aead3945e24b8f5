// What the map's panel shows: the app at a glance, the chosen page, or a path.

import { counted, h, percent } from "./dom.js";
import { badge, deed, odds, pageBadges, row, section, thumbnail } from "./parts.js";
import { link } from "./route.js";

const LISTED_RUNS = 8;

export function overview(scope, map) {
  const runs = scope.runs.filter((run) => !scope.build || run.build === scope.build).toReversed();
  const own = map.pages.filter((page) => !page.exit);
  const steps = runs.reduce((sum, run) => sum + run.steps, 0);
  const figures = { pages: own.length, links: map.moves.length, steps };
  const runRow = (run) =>
    row(
      null,
      [run.origin === "synthetic" && [badge("synthetic"), " "], run.instruction || counted(run.steps, "step")],
      [[run.source, run.build && `build ${run.build}`, run.id].filter(Boolean).join(" · ")],
    );
  return [
    h(
      "div.figures",
      Object.entries(figures).map(([noun, n]) => h("div", h("b", n.toLocaleString("en")), noun)),
    ),
    h("p.hint", "Click a page to see where it leads. Double-click to open it."),
    section(counted(runs.length, "run"), runs.slice(0, LISTED_RUNS).map(runRow)),
    runs.length > LISTED_RUNS && h("p.hint", `and ${runs.length - LISTED_RUNS} older`),
  ];
}

export function pageCard(page, map, moves, { choose, pathFrom, pathTo }) {
  const way = (move) => {
    const target = map.byId.get(move.target);
    return row(target.screen, target.name, [deed(move), odds(move)], { onclick: () => choose(target.id) });
  };
  const depth = page.depth === null ? "No route from the start" : `${counted(page.depth, "action")} from the start`;
  return [
    h(
      "div.chosen-page",
      thumbnail(page.screen),
      h(
        "div",
        h("h2", page.name),
        h("div.badges", pageBadges(page)),
        !page.start && h("small", depth),
        h("a.button.primary", { href: link("page", { page: page.id }) }, "Open page"),
        h("button", { onclick: pathTo }, "Path to here"),
        h("button", { onclick: pathFrom }, "Path from here"),
      ),
    ),
    section(`Leads to ${counted(moves.length, "page")}`, moves.map(way)),
  ];
}

export function pathSteps(path, map) {
  const stop = (id, index) => {
    const [page, step] = [map.byId.get(id), path.steps[index]];
    const lines = step ? [deed(step), step.note] : ["You are there"];
    return h("li", row(page.screen, page.name, lines, { href: link("page", { page: id }) }));
  };
  const title = counted(path.length, "action") + (path.odds < 1 ? `, ${percent(path.odds)} sure` : "");
  return section(title, h("ol.stops", path.pages.map(stop)));
}
