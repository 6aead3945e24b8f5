// A verdict in full: its reason, its targets, and the recorded steps behind it.

import { get } from "./api.js";
import { counted, h, percent, showLatest } from "./dom.js";
import { framed, layer, touch } from "./overlay.js";
import { badge, pageLink, row, section, thumbnail } from "./parts.js";

export const verdictDetails = (answer, map) => [
  h("p.reason", badge(answer.verdict), " ", answer.reason),
  answer.targets.length > 0 &&
    section(
      "Leads to",
      answer.targets.map((target) => targetRow(target, map)),
    ),
  answer.steps.length > 0 && evidence(answer.steps),
];

function targetRow(target, map) {
  const lines = [`${counted(target.count, "step")}, ${percent(target.confidence)} confident`];
  const page = map.byId.get(target.cluster);
  return page ? pageLink(page, lines) : row(target.cluster, target.name, [...lines, "in another app"]);
}

export function evidence(stepIds) {
  const list = h("div.evidence");
  showLatest(list, async () =>
    (await Promise.all(stepIds.map((id) => get(`steps/${encodeURIComponent(id)}`)))).map(stepCard),
  );
  return section("Evidence", list);
}

const stepCard = (step) =>
  h(
    "figure",
    h(
      "div.pair",
      framed(step, thumbnail(step.before), layer(step, touch(step.action, step))),
      h("span.arrow", "→"),
      step.after ? framed(step, thumbnail(step.after)) : h("small", "the run ended"),
    ),
    h(
      "figcaption",
      step.origin === "synthetic" && badge("synthetic"),
      h("code", step.id),
      step.build && `build ${step.build}`,
    ),
  );
