// The address holds all that is shown, as #view?app=...&page=..., so that a link can be shared.

import { queryOf } from "./api.js";

export function current() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view: view || "map", fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** The address of a view, for the same app and build unless `fields` says otherwise. */
export function link(view, fields = {}) {
  const { app, build } = current().fields;
  return `#${view}?${queryOf({ app, build, ...fields })}`;
}

/** Changes the address without drawing the view again. */
export function remember(fields) {
  const now = current();
  history.replaceState(null, "", link(now.view, { ...now.fields, ...fields }));
}
