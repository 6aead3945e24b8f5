// The phone: a session that one taps, types and swipes through, with the verdict on each action.

import { freshPicture, post, remove } from "./api.js";
import { fill, h, showLatest } from "./dom.js";
import { verdictDetails } from "./evidence.js";
import { gestures } from "./gestures.js";
import { controlBox, framed, layer, touch } from "./overlay.js";
import { badge, deed, row, section, toggle, VERDICTS } from "./parts.js";

const UNKNOWN = "a page that is not in the graph";

export async function showPhone(root, { scope, map, fields, signal }) {
  const start = map.find(fields.page) ?? map.byId.get(map.start);
  const [image, hints, finger] = [h("img", { alt: "The phone's screen", draggable: "false" }), h("div"), h("div")];
  const [where, log, details] = [h("div.heading"), h("ol.log", { "aria-live": "polite" }), h("aside.details")];
  const text = h("input", { placeholder: "Text to type", "aria-label": "Text to type" });
  const [typings, masks] = [[], new Map()];
  let state, field, showHints;
  let queue = Promise.resolve();

  /** Actions run in the order given, even when they come faster than the screens do. */
  function inTurn(job) {
    const turn = queue.then(async () => {
      glass.setAttribute("aria-busy", "true");
      await job().finally(() => glass.removeAttribute("aria-busy"));
    });
    queue = turn.catch(() => {});
    return turn;
  }
  const perform = (action) => inTurn(() => step(action));
  const glass = h(
    "div.glass",
    gestures(() => state, perform),
  );
  const press = (key, label) => h("button", { onclick: () => perform({ type: "key", key }) }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = text.value;
    text.value = "";
    return inTurn(() => step({ type: "type", text: typed, ...field }));
  };
  fill(
    root,
    h("aside", where, h("form.inline", { onsubmit }, text, h("button.primary", "Type")), section("Actions", log)),
    h(
      "div.centre",
      h("div.screen-stage", glass),
      h(
        "div.inline",
        press("back", "Back"),
        press("enter", "Enter"),
        h("button", { onclick: () => inTurn(restart) }, "Restart"),
        toggle("Show controls", false, (on) => ((showHints = on), drawHints())),
      ),
    ),
    details,
  );

  const end = () => state && remove(`sessions/${state.session}`);

  async function restart() {
    end();
    state = await post("sessions", { screen: start.screen, build: scope.build });
    if (signal.aborted) return void end();
    field = null;
    text.type = "text";
    fill(log);
    fill(details, introduction());
    await draw();
  }

  async function step(action) {
    const before = state;
    fill(finger, layer(before, touch(action, before)));
    const answer = await post(`sessions/${state.session}/step`, { action });
    state = answer.state;
    const words = h("span", deed({ gesture: gestureOf(action), label: answer.control?.label }));
    if (answer.action.type === "type") logTyping(words, action.text, answer.action.text);
    const explain = () => fill(details, h("h2", words.textContent), verdictDetails(answer, map));
    const moved = (answer.target || answer.writer !== "rules") && !answer.failure;
    const outcome = !moved
      ? (answer.failure ?? "refused")
      : state.cluster === before.cluster
        ? "stays here"
        : `→ ${state.name ?? UNKNOWN}`;
    const line = row(null, words, [outcome], { onclick: explain });
    line.append(badge(answer.verdict));
    log.prepend(h("li", line));
    explain();
    if (action.type !== "type")
      field = answer.control?.role === "input" && !outcome.startsWith("→") ? { x: action.x, y: action.y } : null;
    const isSecret = (element) => element.password && element.box.join() === answer.control.box.join();
    if (action.type !== "type") text.type = field && state.elements.some(isSecret) ? "password" : "text";
    if (field) text.focus();
    if (moved) await draw();
    else fill(finger, layer(before, touch(action, before, answer.verdict)));
  }

  /** Shows `masked` in `label`. A text that the server has masked once is masked in every entry of the log. */
  function logTyping(label, typed, masked) {
    if (typed && typed !== masked) masks.set(typed, masked);
    typings.push({ label, text: masked });
    for (const entry of typings) {
      entry.text = masks.get(entry.text) ?? entry.text;
      entry.label.textContent = `Type “${entry.text}”`;
    }
  }

  async function draw() {
    const old = image.src;
    image.src = await freshPicture(state.screen, 900);
    await image.decode();
    URL.revokeObjectURL(old);
    fill(finger);
    fill(glass, framed(state, image, hints, finger));
    glass.style.setProperty("--shape", state.width / state.height);
    fill(
      where,
      h("h1", state.name ?? UNKNOWN),
      h("small", state.stack.length ? `Back stack: ${state.stack.join(" › ")}` : "The back stack is empty"),
    );
    drawHints();
  }

  const drawHints = () =>
    showLatest(fill(hints), async () => {
      const shown = state;
      const controls = showHints ? await post("targets", { screen: shown.screen, build: scope.build }) : [];
      return layer(
        shown,
        controls.map((control) => controlBox(control, shown)),
      );
    });

  signal.addEventListener("abort", end);
  await inTurn(restart);
}

function gestureOf({ type, key, x, y, x2, y2 }) {
  if (type !== "swipe") return key ? `key ${key}` : type;
  return `swipe ${Math.abs(x2 - x) > Math.abs(y2 - y) ? (x2 > x ? "right" : "left") : y2 > y ? "down" : "up"}`;
}

const introduction = () => [
  h("h2", "Use it like the app"),
  h(
    "p.hint",
    "The app is not running: each screen is drawn from the graph. Click to tap, hold for a long press, and drag or scroll to swipe. To type, tap a field first.",
  ),
  section(
    "Verdicts",
    Object.entries(VERDICTS).map(([verdict, meaning]) => h("div.key", badge(verdict), meaning)),
  ),
];
