// The page view: a screen under its grid and controls, each leading to its target and evidence.

import { get, post } from "./api.js";
import { counted, fill, h, showLatest } from "./dom.js";
import { evidence, verdictDetails } from "./evidence.js";
import { area, controlBox, framed, grid, layer } from "./overlay.js";
import { badge, deed, odds, pageBadges, pageLink, row, section, thumbnail, toggle, verdictLegend } from "./parts.js";
import { link } from "./route.js";

const LISTED_SCREENS = 60;

export async function showPage(root, { scope, map, fields }) {
  const page = await get("page", { ...scope.query, page: fields.page ?? map.start });
  const [stage, controls, details] = [h("div.screen-stage"), h("div.controls"), h("aside.details")];
  const hide = (name) => (on) => stage.classList.toggle(name, !on);
  const strip = page.screens
    .slice(0, LISTED_SCREENS)
    .map((screen, index) =>
      h("button", { onclick: () => showScreen(index), "aria-label": `Screen ${index + 1}` }, thumbnail(screen)),
    );
  const heading = h(
    "div.heading",
    h("h1", page.name),
    h("div.badges", pageBadges(map.byId.get(page.id))),
    h(
      "div.inline",
      h("a.button", { href: link("map", { page: page.id }) }, "Show on map"),
      h("a.button", { href: link("phone", { page: page.id }) }, "Step from here"),
    ),
  );
  const switches = h(
    "div.inline",
    toggle("Grid", true, hide("no-grid")),
    toggle("Controls", true, hide("no-controls")),
    verdictLegend(),
  );
  fill(
    root,
    h("aside", heading, section(counted(page.screens.length, "screen"), h("div.strip", strip)), controls),
    h("div.centre", stage, switches),
    details,
  );

  const goBack = () => h("button.back", { onclick: showWays }, "← Ways in and out");
  const unmark = () =>
    root.querySelectorAll(".control.chosen, .row.chosen").forEach((node) => node.classList.remove("chosen"));

  function showWays() {
    unmark();
    const ways = (title, moves, end) => {
      const wayRow = (move) => {
        const other = map.byId.get(move[end]);
        const lines = [deed(move), odds(move) + (move.kind === "back" ? ", going back" : "")];
        const onclick = () =>
          fill(details, goBack(), h("h2", deed(move)), pageLink(other, [odds(move)]), evidence(move.steps));
        return row(other.screen, other.name, lines, { onclick });
      };
      return section(`${counted(moves.length, "way")} ${title}`, moves.map(wayRow));
    };
    fill(
      details,
      h("p.hint", "Click a control to see where it leads, and why."),
      ways("out", page.ways_out, "target"),
      ways("in", page.ways_in, "source"),
    );
  }

  function showScreen(index) {
    const id = page.screens[index];
    strip.forEach((button, each) => button.classList.toggle("chosen", each === index));
    showWays();
    return showLatest(controls, async () => {
      const turn = controls.turn;
      const [screen, found] = await Promise.all([
        get(`screens/${id}`),
        post("targets", { screen: id, build: scope.build }),
      ]);
      if (controls.turn !== turn) return null;
      const parts = found.map((control) => controlParts(control, screen));
      const boxes = parts.toSorted((a, b) => area(b.control) - area(a.control)).map((part) => part.box);
      fill(stage, framed(screen, thumbnail(id, 900), layer(screen, grid(screen), boxes)));
      return section(
        counted(found.length, "control"),
        parts.map((part) => part.line),
      );
    });
  }

  function controlParts(control, screen) {
    const onclick = () => {
      unmark();
      for (const node of [box, line]) node.classList.add("chosen");
      line.scrollIntoView({ block: "nearest" });
      const action = control.action && h("small", `${control.role}, `, h("code", control.action));
      fill(details, goBack(), h("h2", control.label), action, verdictDetails(control, map));
    };
    const box = controlBox(control, screen, { onclick });
    const leads = control.targets.map((target) => (target.cluster === page.id ? "stays here" : `→ ${target.name}`));
    const hover = (on) => () => box.classList.toggle("hovered", on);
    const line = row(null, control.label, [leads.join(", ")], {
      onclick,
      onmouseenter: hover(true),
      onmouseleave: hover(false),
    });
    line.append(badge(control.verdict));
    return { control, box, line };
  }

  await showScreen(0);
}
