// Runs before the app's own scripts, and tells the recorder when the page has come to rest.
(() => {
  const QUIET_MS = 30, SHORT_TIMER_MS = 600, LONG_TIMER_MS = 10000;
  const { setTimeout: schedule, setInterval: scheduleInterval, clearTimeout: cancel } = window;
  const timers = new Set(), longTimers = new Map();
  let changedAt = 0, inTimer = false, heldBack = false;
  // The document's load is step 1. `isBackground` is set in a timer of another step.
  let stepId = 1, isBackground = false, fastForwardedDelay = 0;

  function bindToStep(callback, args) {
    const ownerId = isBackground ? 0 : stepId;
    return () => {
      inTimer = true;
      isBackground = ownerId !== stepId;
      try { callback.apply(window, args); } finally {
        inTimer = false;
        queueMicrotask(() => { isBackground = false; });  // after the continuation of an `await` on this timer
      }
    };
  }

  // Debounces and delayed updates are waited for. A timer that another one set is a loop, and would never end.
  window.setTimeout = (callback, delay = 0, ...args) => {
    if (typeof callback !== "function") return schedule(callback, delay, ...args);
    const run = bindToStep(callback, args);
    const id = schedule(() => { timers.delete(id); longTimers.delete(id); run(); }, delay);
    // A debounce that reads the clock reschedules itself for the remaining delay when it is fast-forwarded.
    if (delay < fastForwardedDelay || (!inTimer && delay <= SHORT_TIMER_MS)) timers.add(id);
    else if (!isBackground && delay > SHORT_TIMER_MS && delay <= LONG_TIMER_MS) {
      longTimers.set(id, { delay, run: () => { cancel(id); run(); } });
    }
    return id;
  };
  window.setInterval = (callback, delay = 0, ...args) => {
    if (typeof callback !== "function") return scheduleInterval(callback, delay, ...args);
    const run = bindToStep(callback, args), id = scheduleInterval(run, delay);
    if (!isBackground && delay <= LONG_TIMER_MS) longTimers.set(id, { delay: 0, run });
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => { timers.delete(id); longTimers.delete(id); cancel(id); };

  window[Symbol.for("tapgraph.timers")] = {
    isBackground: () => isBackground,
    beginStep() { stepId++; longTimers.clear(); },
    // Runs the step's long timers now, so that their requests count as the step's. Returns whether there were any.
    fastForward() {
      const ids = [...longTimers.keys()].sort((a, b) => longTimers.get(a).delay - longTimers.get(b).delay);
      for (const id of ids) {
        const timer = longTimers.get(id);
        if (!longTimers.delete(id)) continue;  // an earlier callback cleared it
        fastForwardedDelay = timer.delay;
        try { timer.run(); } catch (error) { reportError(error); } finally { fastForwardedDelay = 0; }
      }
      return ids.length > 0;
    },
  };

  const changed = () => { changedAt = performance.now(); };
  new MutationObserver(changed).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  addEventListener("scroll", changed, true);

  // A blinking caret would make equal screens differ.
  const steady = new CSSStyleSheet();
  steady.replaceSync("* { caret-color: transparent !important }");
  document.adoptedStyleSheets.push(steady);

  // A password stays hidden, in the screenshot too, when the app's "show" button makes its field plain text.
  new MutationObserver((changes) => changes.forEach(({ target, oldValue }) => {
    if (oldValue === "password") target.style.setProperty("-webkit-text-security", "disc", "important");
  })).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

  // The browser draws a select's options outside the page, where they cannot be recorded.
  addEventListener("mousedown", (event) => {
    if (event.target.matches?.("select:not([multiple], [size])")) { event.preventDefault(); heldBack = true; }
  }, true);

  const ending = (animation) => animation.playState === "running" && animation.effect?.getComputedTiming().endTime < 2000;
  const busy = () => document.readyState !== "complete" || timers.size || document.fonts.status === "loading"
    || performance.now() - changedAt < QUIET_MS || document.getAnimations().some(ending);

  window[Symbol.for("tapgraph.rest")] = async (limit) => {
    const deadline = performance.now() + limit;
    changed();
    do await new Promise((resume) => schedule(resume, 10)); while (busy() && performance.now() < deadline);
    const result = heldBack;
    heldBack = false;
    return result;
  };
})();
