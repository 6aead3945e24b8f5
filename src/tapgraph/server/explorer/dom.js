// Every node is built here. Strings become text nodes, so an app's text is never read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), reporting(value));
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** `h("a.quiet", {href}, "text")`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return filled(node, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces a node's children. Lists are flattened, and false, null and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

let toastTimer;

/** A handler whose failure is shown to the user. */
export const reporting =
  (handler) =>
  async (...given) => {
    try {
      await handler(...given);
    } catch (error) {
      const toast = fill(document.getElementById("toast"), error.message);
      toast.hidden = false;
      clearTimeout(toastTimer);
      toastTimer = setTimeout(() => (toast.hidden = true), 7000);
    }
  };

/** Shows what `make` gives in the node, unless a later call came first. */
export async function showLatest(node, make) {
  const turn = (node.turn = Symbol());
  const content = await make().catch((error) => h("p.problem", error.message));
  if (node.turn === turn) fill(node, content);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
