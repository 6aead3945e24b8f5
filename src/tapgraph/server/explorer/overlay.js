// What is drawn over a screen. All of it is in the screen's own pixels.

import { h, svg } from "./dom.js";

const [COLUMNS, ROWS] = [6, 12];
const upTo = (count) => [...Array(count).keys()];

export const layer = ({ width, height }, ...content) => svg("svg", { viewBox: `0 0 ${width} ${height}` }, content);

/** A picture of the screen's shape, with layers over it. */
export function framed(screen, image, ...layers) {
  const frame = h("div.framed", image, layers);
  frame.style.setProperty("--shape", screen.width / screen.height);
  return frame;
}

export function grid({ width, height }) {
  const [across, down] = [width / COLUMNS, height / ROWS];
  const lines = [
    ...upTo(COLUMNS - 1).map((column) => `M${(column + 1) * across} 0V${height}`),
    ...upTo(ROWS - 1).map((row) => `M0 ${(row + 1) * down}H${width}`),
  ];
  const size = Math.max(width, height) / 62;
  const number = (x, y, text) => svg("text", { x, y, "font-size": size }, String(text));
  return svg(
    "g",
    { class: "grid" },
    svg("path", { d: lines.join("") }),
    upTo(COLUMNS).map((column) => number((column + 0.5) * across, -size, column)),
    upTo(ROWS).map((row) => number(-size, (row + 0.5) * down, row)),
  );
}

export const area = ({ box: [left, top, right, bottom] }) => (right - left) * (bottom - top);

/** A control's box, in the colour of its verdict. */
export function controlBox(control, screen, attributes = {}) {
  const [left, top] = control.box.map((side) => Math.max(side, 0));
  const [right, bottom] = [Math.min(control.box[2], screen.width), Math.min(control.box[3], screen.height)];
  const size = { width: Math.max(right - left, 0), height: Math.max(bottom - top, 0) };
  const kind = `control ${control.verdict} ${area(control) > (screen.width * screen.height) / 4 ? "large" : ""}`;
  return svg(
    "rect",
    { x: left, y: top, ...size, rx: screen.width / 90, class: kind, ...attributes },
    svg("title", {}, `${control.label}: ${control.verdict}`),
  );
}

/** Where a finger touched, and for a swipe where it went. */
export function touch({ x, y, x2, y2 }, screen, verdict = "") {
  if (x === undefined) return null;
  return svg(
    "g",
    { class: `touch ${verdict}` },
    x2 !== undefined && svg("path", { d: `M${x} ${y}L${x2} ${y2}` }),
    svg("circle", { cx: x, cy: y, r: Math.min(screen.width, screen.height) / 14 }),
  );
}
