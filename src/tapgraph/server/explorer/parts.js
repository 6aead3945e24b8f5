// Small pieces that several views show.

import { picture } from "./api.js";
import { h } from "./dom.js";
import { link } from "./route.js";

export const VERDICTS = {
  recorded: "seen to lead there",
  inferred: "a like control was seen, or the effect is plain",
  unexplored: "nothing supports a target",
  invalid: "nothing takes the action, or it did nothing",
};

const inSight = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inSight.unobserve(target);
    target.load();
  }
});

/** A stored screen's picture, fetched when it comes into sight. */
export function thumbnail(screen, width = 240) {
  const image = h("img.thumbnail", { alt: "", draggable: "false" });
  image.load = () =>
    picture(screen, width).then(
      (url) => (image.src = url),
      (error) => (image.title = error.message),
    );
  inSight.observe(image);
  return image;
}

export const badge = (kind, text = kind) => h("span", { class: `badge ${kind}`, title: VERDICTS[text] }, text);

export const verdictLegend = () =>
  h(
    "div.badges",
    Object.keys(VERDICTS).map((verdict) => badge(verdict)),
  );

export const pageBadges = (page) => [
  page.start && badge("start", "start page"),
  page.exit && badge("exit", "another app"),
  page.synthetic && badge("synthetic"),
];

/** A picture beside a title and a line or two. `attributes` make it a link or a button. */
export const row = (screen, title, lines, attributes = {}) =>
  h(
    attributes.href ? "a.row" : attributes.onclick ? "button.row" : "div.row",
    attributes,
    screen && thumbnail(screen),
    h(
      "span.words",
      h("b", title),
      lines.filter(Boolean).map((line) => h("small", line)),
    ),
  );

export const pageLink = (page, lines) => row(page.screen, page.name, lines, { href: link("page", { page: page.id }) });

export const section = (title, ...content) => h("section", h("h3", title), content);

export const notice = (title, ...content) => h("div.notice", h("h2", title), content);

export const labelled = (text, control) => h("label.field", h("span", text), control);

export const toggle = (text, checked, onchange) =>
  h(
    "label.toggle",
    h("input", { type: "checkbox", checked, onchange: (event) => onchange(event.target.checked) }),
    text,
  );

/** `choices` are [value, text] pairs. */
export const select = (choices, chosen, onchange) =>
  h(
    "select",
    { onchange: (event) => onchange(event.target.value) },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

const VERBS = { click: "Tap", long_press: "Hold", type: "Type in", key: "Press" };

/** A move in words, such as Tap “Settings”. */
export function deed({ gesture, label }) {
  const [verb, ...rest] = gesture.split(" ");
  const words = [VERBS[verb] ?? verb[0].toUpperCase() + verb.slice(1).replace("_", " "), ...rest].join(" ");
  return label ? `${words} “${label}”` : words;
}

export function odds({ count, tries, rare }) {
  if (count < tries) return `${rare ? "Rare: " : ""}${count} of ${tries} tries`;
  return count === 1 ? "Seen once" : `Seen ${count} times`;
}
