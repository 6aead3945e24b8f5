// Icons and plant pictures, drawn as inline SVG.

const ICONS = {
  menu: "M4 7h16M4 12h16M4 17h10",
  back: "M20 12H5M11 5l-7 7 7 7",
  next: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  leaf: "M6 18C3 9 10 4 20 4c0 10-5 17-14 14zM4 20L14 10",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  bag: "M5 8h14l1 12H4zM9 11V7a3 3 0 0 1 6 0v4",
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-8 15-8 16 0",
  sort: "M4 7h16M7 12h10M10 17h4",
  sliders: "M4 7h8M16 7h4M14 4v6M4 17h4M12 17h8M10 14v6",
  book: "M12 6C9 4 6 4 3 5v14c3-1 6-1 9 1 3-2 6-2 9-1V5c-3-1-6-1-9 1zv14",
  info: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 11v6M12 7.5v.1",
  sun: "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  drop: "M12 3c4 5 6 8 6 11.5a6 6 0 0 1-12 0C6 11 8 8 12 3z",
  height: "M12 4v16M8 8l4-4 4 4M8 16l4 4 4-4",
  box: "M4 8l8-4 8 4v9l-8 4-8-4zl8 4 8-4M12 12v9",
  tick: "M5 13l5 5L19 7",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};
const icon = (name) => `<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;

const GREENS = ["#1f6b4a", "#3c9462", "#2b7f55", "#63b27a"];
const fan = (angles, draw) =>
  angles.map((angle, i) => `<g transform="rotate(${angle})" fill="${GREENS[i % 4]}">${draw(i, angle)}</g>`).join("");
const stem = (length) => `<path d="M0 0V${-length}" stroke="#2b7f55" stroke-width="1.3"/>`;
const vein = (path) => `<path d="${path}" fill="none" stroke="#d5efd0" stroke-width=".7" stroke-linecap="round" opacity=".7"/>`;
const onStem = (length, leaf) => `${stem(length + 2)}<g transform="translate(0 ${-length})">${leaf}</g>`;

// Each grows upwards from the origin, which is the middle of the pot's rim.
const FOLIAGE = {
  broad: fan([-52, 50, -22, 24, 0], (i) => onStem([14, 15, 27, 28, 17][i],
    `<path d="M0 0C-15 5-16-17 0-27 16-17 15 5 0 0z"/>${vein("M0 0V-21M0-4l-7-4M0-4l7-4M0-11l-5-4M0-11l5-4")}`)),
  blades: fan([-26, 25, -13, 12, 0], (i) =>
    `<path d="M-3 4Q-9-24 0-${[40, 43, 52, 50, 58][i]}Q9-24 3 4z" stroke="#dbe58a" stroke-width=".8"/>`),
  coins: fan([-66, 64, -38, 40, -14, 15, -30, 26], (i) => onStem([28, 27, 37, 38, 46, 42, 20, 22][i],
    '<circle r="8"/><circle cy="1.5" r="1" fill="#d5efd0"/>')),
  fronds: fan([-58, 56, -28, 29, 0], (i) => stem(38 + 3 * i) + [0, 1, 2, 3, 4, 5].map((n) =>
    `<path transform="translate(0 ${-12 - n * (5 + i * 0.7)}) scale(${1 - n * 0.1})" d="M0 0Q-9 1-10-8-2-8 0 0 2-8 10-8 9 1 0 0z"/>`).join("")),
  cactus: `<g fill="none" stroke-linecap="round"><path d="M0-14h-8q-8 0-8-8v-8M0-22h8q8 0 8-8v-8" stroke="#2b7f55" stroke-width="9"/>
    <path d="M0 0v-42" stroke="#3c9462" stroke-width="16"/></g>${vein("M-3.5 0v-42M3.5 0v-42")}
    <path d="M0-48l-7-6 5 1 2-5 2 5 5-1z" fill="#ee7f8f"/>`,
  rosette: fan([-66, 66, -44, 44, -22, 22, 0], (i) => `<path d="M-5 3Q-7-18 0-${34 + i * 2}Q7-18 5 3z"/>${vein("M0-6V-26")}`),
  blooms: fan([-20, 2, 22], (i) => onStem([35, 41, 33][i],
    '<path d="M0 0C-10-4-7-13 0-19 7-13 10-4 0 0z" fill="#fff"/><path d="M0-3v-7" stroke="#f0bf4c" stroke-width="2.2" stroke-linecap="round"/>'))
    + fan([-62, 60, -34, 36, -6], () => onStem(7, `<path d="M0 0C-10-6-8-20 0-29 8-20 10-6 0 0z"/>${vein("M0 0V-22")}`)),
};

const potted = (shape, pot) => `<ellipse cx="50" cy="92" rx="21" ry="2.5" opacity=".1"/>
  <g transform="translate(50 67)">${FOLIAGE[shape]}<path d="M-15 3h30l-3 19q-.5 3-4 3h-16q-3.5 0-4-3z" fill="${pot}"/>
  <path d="M-15 3h30l-.7 4.5h-28.6z" opacity=".12"/><rect x="-17" y="-1" width="34" height="6.5" rx="2" fill="${pot}"/></g>`;

const picture = ({ name, shape, pot, tint }, className) =>
  `<svg class="${className}" viewBox="0 0 100 100" role="img" aria-label="Picture of ${name}" style="background:${tint}">
    <circle cx="50" cy="48" r="39" fill="#fff" opacity=".4"/>${potted(shape, pot)}</svg>`;

const shelf = (className) => `<svg class="${className}" viewBox="0 0 200 100" role="img" aria-label="Three potted plants">
  <circle cx="100" cy="52" r="47" fill="#f6d98b"/>
  <g transform="translate(2 20) scale(.78)">${potted("blades", "#fffaf0")}</g>
  <g transform="translate(124 26) scale(.72)">${potted("cactus", "#eab54e")}</g>
  <g transform="translate(50)">${potted("broad", "#d9774f")}</g></svg>`;
