// How the map is drawn. The colours are those of base.css, which a canvas cannot read.

const [INK, LINE, PAPER, ACCENT, START, SYNTHETIC, FOUND] =
  ["#1b2333", "#a3adc0", "#f4f6fa", "#3056d3", "#15803d", "#9333ea", "#e08a00"];
const TEXT = {
  "font-family": "system-ui, sans-serif",
  "text-wrap": "ellipsis",
  "text-background-color": PAPER,
  "text-background-opacity": 1,
  "text-background-padding": 2,
  "text-background-shape": "round-rectangle",
};
const coloured = (colour) => ({ "line-color": colour, "target-arrow-color": colour });

export const canvasStyle = (card) =>
  Object.entries({
    node: {
      ...TEXT,
      ...card,
      shape: "round-rectangle",
      "corner-radius": 10,
      "background-color": "#dde3ee",
      "background-fit": "cover",
      "border-width": 1.5,
      "border-color": "#b6bfd0",
      "overlay-opacity": 0,
      label: "data(name)",
      color: INK,
      "font-size": 17,
      "font-weight": 600,
      "text-valign": "bottom",
      "text-margin-y": 8,
      "text-max-width": card.width + 40,
      "min-zoomed-font-size": 6,
    },
    "node[picture]": { "background-image": "data(picture)" },
    "node.start": { "border-color": START, "border-width": 4, color: START },
    "node.exit": { "border-style": "dashed", "border-width": 3, "background-image-opacity": 0.4, color: "#626d83" },
    "node.synthetic": { "border-color": SYNTHETIC, "border-style": "dashed", "border-width": 3, color: SYNTHETIC },
    edge: {
      ...TEXT,
      ...coloured(LINE),
      width: 2,
      "curve-style": "straight",
      "target-arrow-shape": "triangle",
      events: "no",
      color: "#626d83",
      "font-size": 13,
      "text-max-width": 96,
      "min-zoomed-font-size": 7,
    },
    "edge.bent": {
      "curve-style": "round-segments",
      "edge-distances": "node-position",
      "segment-weights": "data(weights)",
      "segment-distances": "data(distances)",
      "segment-radii": 10,
    },
    "edge.above": { "target-label": "data(label)", "target-text-offset": 23, "text-max-width": card.width + 36 },
    "edge.beside": { label: "data(label)", "text-margin-y": -14 },
    "edge.cross": { "curve-style": "unbundled-bezier", "control-point-distances": 70, width: 1.5, opacity: 0.55 },
    "edge.unsure": { "line-style": "dashed" },
    "edge.synthetic": { ...coloured(SYNTHETIC), "line-style": "dashed" },
    "node.lit": { "border-color": ACCENT, "border-width": 4, color: ACCENT },
    "node.chosen": { "underlay-color": ACCENT, "underlay-padding": 10, "underlay-opacity": 0.2 },
    "node.found": { "border-color": FOUND, "border-width": 5, "underlay-color": FOUND, "underlay-opacity": 0.25 },
    "edge.lit": { ...coloured(ACCENT), color: ACCENT, width: 4, opacity: 1, "z-index": 2 },
    "edge.cross.lit": { width: 3, label: "data(label)" },
  }).map(([selector, style]) => ({ selector, style }));
