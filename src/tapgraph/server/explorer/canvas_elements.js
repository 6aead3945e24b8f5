// Pages and moves as Cytoscape's nodes and edges.

export const edgeId = (move) => `${move.source} > ${move.target}`;

/** Cytoscape breaks lines only at spaces, of which a zero-width one will do. */
const twoLines = (name) =>
  ([...name].length > 26 ? `${[...name].slice(0, 24).join("").trim()}…` : name).replace(
    /[-._]|[\u3000-\ud7ff]|[^\s._-]{14}/gu,
    "$&\u200b",
  );

const shortAppName = (name) => name.replace(/^(com|org|net|io)\.((google|android|apps)\.)*/, "");

const note = (page, folded) => (folded ? `\n+${folded}\u00a0more` : page.depth === null ? "\n(no\u00a0route)" : "");

export const nodeOf = ({ page, x, y, folded }) => ({
  data: {
    id: page.id,
    name: page.name,
    label: twoLines(page.exit ? shortAppName(page.name) : page.name) + note(page, folded),
  },
  position: { x, y },
  classes: ["start", "exit", "synthetic"].filter((kind) => page[kind]),
});

export function edgeOf(move, classes, data = {}) {
  const label = (move.label || move.gesture) + (move.rare ? ` (${move.count} of ${move.tries})` : "");
  return {
    data: { id: edgeId(move), source: move.source, target: move.target, label, ...data },
    classes: `${classes} ${move.rare || move.kind !== "forward" ? "unsure" : ""} ${move.synthetic ? "synthetic" : ""}`,
  };
}

/** Cytoscape wants each bend as a share of the way to the target, and a distance from that line. */
export function branchOf({ parent, move, x, y, bends }) {
  if (!bends.length) return edgeOf(move, y === parent.y ? "beside" : "above");
  const [dx, dy] = [x - parent.x, y - parent.y];
  const length = Math.hypot(dx, dy);
  const offsets = bends.map(([bendX, bendY]) => [bendX - parent.x, bendY - parent.y]);
  return edgeOf(move, "bent above", {
    weights: offsets.map(([across, down]) => (across * dx + down * dy) / length ** 2),
    distances: offsets.map(([across, down]) => (down * dx - across * dy) / length),
  });
}
