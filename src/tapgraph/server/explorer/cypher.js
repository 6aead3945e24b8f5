// The Cypher console.

import { post } from "./api.js";
import { counted, fill, h, showLatest } from "./dom.js";
import { row, section } from "./parts.js";
import { link } from "./route.js";

const SHOWN_ROWS = 1000;
const EXAMPLES = {
  "The busiest links": `MATCH (a:Cluster)-[t:TRANSITION]->(b:Cluster)
WHERE a.app = $app AND a.id <> b.id
RETURN a.name AS page, t.label AS control, b.name AS leads_to, sum(t.count) AS steps
ORDER BY steps DESC, page, control LIMIT 25`,
  "Pages with the most screens": `MATCH (s:Screen)-[:MEMBER_OF]->(c:Cluster)
WHERE c.app = $app
RETURN c.name AS page, count(s) AS screens
ORDER BY screens DESC, page LIMIT 25`,
  "Controls that did nothing": `MATCH (a:Cluster)-[t:TRANSITION]->(:Cluster)
WHERE a.app = $app AND t.effect = 'none' AND t.label <> ''
RETURN a.name AS page, t.gesture AS action, t.label AS control, sum(t.count) AS tries
ORDER BY tries DESC, page, control LIMIT 25`,
  "Runs and their sizes": `MATCH (r:Run)-[:HAS_STEP]->(s:Step)
WHERE r.app = $app
RETURN r.id AS run, r.build AS build, r.origin AS origin, count(s) AS steps
ORDER BY steps DESC, run LIMIT 25`,
};
const SCHEMA = [
  ["(:Cluster)", "id, name, app, category"],
  ["(:Cluster)-[:TRANSITION]->(:Cluster)", "action, gesture, label, control, grid_key, count, effect, build, origin"],
  ["(:Cluster)-[:HAS_CONTROL]->(:Control)", "key, family, role, label"],
  ["(:Screen)-[:MEMBER_OF]->(:Cluster)", "id, activity, description, page_type"],
  ["(:Run)-[:HAS_STEP]->(:Step)", "Run: id, app, build, origin, instruction"],
  ["(:Step)-[:BEFORE|AFTER]->(:Screen)", "Step: position, action, x, y, text, effect"],
];

let draft = Object.values(EXAMPLES)[0];

export async function showCypher(root, { scope, map }) {
  const results = h("div.report");
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
  const editor = h("textarea", { rows: 6, spellcheck: "false", "aria-label": "Query", onkeydown }, draft);
  const given = h("input", { "aria-label": "Parameters", placeholder: '{"page": "home"}' });

  const run = () =>
    showLatest(fill(results, h("p.hint", "Running…")), async () => {
      const query = (draft = editor.value);
      const parameters = { ...(/\$app\b/.test(query) && { app: scope.app }), ...parsed(given.value) };
      return table(await post("cypher", { query, parameters }), map);
    });
  const example = ([title, query]) => row(null, title, [], { onclick: () => ((editor.value = query), run()) });
  fill(
    root,
    h(
      "aside",
      section("Examples", Object.entries(EXAMPLES).map(example)),
      section(
        "Schema",
        SCHEMA.map(([shape, names]) => row(null, h("code", shape), [names])),
      ),
    ),
    h(
      "div.sheet",
      h(
        "form",
        { onsubmit: (event) => (event.preventDefault(), run()) },
        editor,
        h(
          "div.inline",
          h("button.primary", "Run"),
          h("label.field", h("span", "Parameters"), given),
          h("small", "Ctrl+Enter runs it. It can only read. $app is the app shown."),
        ),
      ),
      results,
    ),
  );
  await run();
}

function parsed(text) {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    throw new Error('The parameters must be a JSON object, such as {"page": "home"}.');
  }
}

function table(rows, map) {
  if (!rows.length) return h("p.hint", "No rows.");
  const cell = (value) => {
    const page = typeof value === "string" && map.find(value);
    if (page) return h("td", h("a", { href: link("page", { page: page.id }) }, value));
    return h("td", typeof value === "string" ? value : JSON.stringify(value));
  };
  const head = h(
    "tr",
    Object.keys(rows[0]).map((name) => h("th", name)),
  );
  const body = rows.slice(0, SHOWN_ROWS).map((each) => h("tr", Object.values(each).map(cell)));
  return [
    h("div.table", h("table", h("thead", head), h("tbody", body))),
    h("p.hint", counted(rows.length, "row") + (rows.length > SHOWN_ROWS ? `; the first ${SHOWN_ROWS} are shown` : "")),
  ];
}
