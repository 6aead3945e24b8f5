// The map view: the canvas, and a panel to search it and to find paths.

import { get, post } from "./api.js";
import { Canvas } from "./canvas.js";
import { counted, fill, h, showLatest } from "./dom.js";
import { overview, pageCard, pathSteps } from "./map_panel.js";
import { labelled, row, section, select, toggle } from "./parts.js";
import { link, remember } from "./route.js";
import { firstReach, within } from "./tree.js";

const KEYS = { start: "Start", exit: "Another app", line: "Shortest way in", dashed: "Rare, or back" };

export async function showMap(root, { scope, map, fields, signal }) {
  const shape = await get(`screens/${map.byId.get(map.start).screen}`);
  if (signal.aborted) return;
  const [stage, details] = [h("div.stage"), h("div.details")];
  const search = h("input", { type: "search", placeholder: "Search pages", "aria-label": "Search pages" });
  const [from, to] = ["from", "to"].map((name) => h("input", { name, list: "page-names", autocomplete: "off" }));
  let order = "shortest";
  from.placeholder = map.byId.get(map.start).name;
  to.placeholder = "a page";

  const submitted = (action) => ({ onsubmit: (event) => (event.preventDefault(), action()) });
  const orders = select(
    [
      ["shortest", "Shortest"],
      ["reliable", "Most reliable"],
    ],
    order,
    (by) => ((order = by), showPath()),
  );
  orders.setAttribute("aria-label", "Order");
  const panel = h(
    "aside",
    h("form.search", { ...submitted(showMatches), oninput: soon(showMatches) }, search),
    h(
      "form.path",
      submitted(showPath),
      labelled("From", from),
      labelled("To", to),
      h("div.inline", orders, h("button.primary", "Show path")),
    ),
    h(
      "datalist",
      { id: "page-names" },
      map.pages.map((page) => h("option", { value: page.name })),
    ),
    details,
  );
  const shown = { reach: firstReach(map), allMoves: false };
  const reaches = reachChoices(map, shown.reach);
  const change = (settings) => (canvas.show(Object.assign(shown, settings)), choose(null));
  const tools = h(
    "div.tools",
    h(
      "div.keys",
      Object.entries(KEYS).map(([kind, text]) => h("div.key", h(`i.${kind}`), text)),
    ),
    reaches.length > 1 &&
      labelled(
        "Show",
        select(reaches, String(shown.reach), (reach) => change({ reach: Number(reach) })),
      ),
    toggle("All links", false, (allMoves) => change({ allMoves })),
    h("button", { onclick: () => canvas.zoomBy(1 / 1.6), "aria-label": "Zoom out" }, "−"),
    h("button", { onclick: () => canvas.zoomBy(1.6), "aria-label": "Zoom in" }, "+"),
    h("button", { onclick: () => canvas.fit() }, "Fit"),
  );
  fill(root, panel, h("div.stage-frame", stage, tools));
  const canvas = new Canvas(stage, map, shape.height / shape.width, choose);
  canvas.show(shown);
  canvas.cy.on("dbltap", "node", ({ target }) => (location.hash = link("page", { page: target.id() })));
  signal.addEventListener("abort", () => canvas.close());

  /** Fills the panel and marks the canvas, unless something else was asked for in the meantime. */
  const present = (make) =>
    showLatest(details, async () => {
      const turn = details.turn;
      const { content, reveal = [], ...marks } = await make();
      if (details.turn !== turn || signal.aborted) return null;
      canvas.mark(marks);
      canvas.reveal(reveal);
      return content;
    });

  function choose(id) {
    const page = map.byId.get(id);
    remember({ page: page?.id, from: "", to: "" });
    if (!page) return present(async () => ({ content: overview(scope, map) }));
    const moves = map.moves.filter((move) => move.source === id);
    const pathWith = (end) => () => ((end.value = page.name), to.value ? showPath() : to.focus());
    const content = pageCard(page, map, moves, { choose, pathFrom: pathWith(from), pathTo: pathWith(to) });
    return present(async () => ({ content, chosen: id, moves, reveal: [id] }));
  }

  function showMatches() {
    const text = search.value.trim();
    if (!text) return choose(null);
    return present(async () => {
      const hits = (await get("search", { query: text, app: scope.app, limit: 30 })).filter((hit) =>
        map.byId.has(hit.id),
      );
      const hitRow = (hit) => {
        const page = map.byId.get(hit.id);
        return row(page.screen, page.name, [hit.match], { onclick: () => choose(page.id) });
      };
      const content = section(`${counted(hits.length, "page")} found`, hits.map(hitRow));
      const pages = hits.map((hit) => hit.id);
      return { content, pages, kind: "found", reveal: pages };
    });
  }

  function showPath() {
    const [start, end] = [from.value.trim(), to.value.trim()];
    if (!end) return to.focus();
    remember({ from: start, to: end, page: "" });
    return present(async () => {
      const [path] = await post("paths", { ...scope.query, to: end, start: start || null, by: order });
      const origin = start || from.placeholder;
      if (!path) return { content: h("p.problem", `No recorded path leads there from “${origin}”.`) };
      return { content: pathSteps(path, map), pages: path.pages, moves: path.steps, reveal: path.pages };
    });
  }

  [from.value, to.value] = [fields.from ?? "", fields.to ?? ""];
  await (fields.to ? showPath() : choose(map.find(fields.page)?.id));
}

function reachChoices(map, chosen) {
  const isNew = (reach) => within(map, reach).length > within(map, reach - 1).length;
  const reaches = [...new Set([1, 2, 3, 4, 5].filter(isNew)).add(chosen)].filter(
    (reach) => within(map, reach).length < map.pages.length,
  );
  const some = reaches.map((reach) => [
    String(reach),
    `within ${counted(reach, "action")} (${within(map, reach).length})`,
  ]);
  return [...some, ["Infinity", "all pages"]];
}

function soon(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}
