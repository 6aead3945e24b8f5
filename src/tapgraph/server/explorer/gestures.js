// Reads a mouse, a finger or a wheel on a picture as actions, in the pixels of the screen that it shows.

const [SLOP, HOLD_MS, WHEEL_PAUSE_MS] = [12, 500, 600];

/** Listeners for the node that shows the screen. `screen()` gives its size now. */
export function gestures(screen, perform) {
  let down = null;
  let wheeled = -Infinity;

  function point(event) {
    const [box, { width, height }] = [event.currentTarget.getBoundingClientRect(), screen()];
    const within = (share, size) => Math.max(0, Math.min(size - 1, Math.floor(share * size)));
    return {
      x: within((event.clientX - box.left) / box.width, width),
      y: within((event.clientY - box.top) / box.height, height),
    };
  }

  return {
    onpointerdown(event) {
      if (event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      down = { at: point(event), event };
    },
    onpointerup(event) {
      if (!down) return null;
      const [{ at, event: first }, end] = [down, point(event)];
      down = null;
      if (Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) > SLOP) {
        return perform({ type: "swipe", ...at, x2: end.x, y2: end.y });
      }
      return perform({ type: event.timeStamp - first.timeStamp > HOLD_MS ? "long_press" : "click", ...at });
    },
    onwheel(event) {
      event.preventDefault();
      if (!event.deltaY || event.timeStamp - wheeled < WHEEL_PAUSE_MS) return null;
      wheeled = event.timeStamp;
      const { x, y } = point(event);
      return perform({ type: "swipe", x, y, x2: x, y2: y - Math.sign(event.deltaY) * Math.round(screen().height / 3) });
    },
  };
}
