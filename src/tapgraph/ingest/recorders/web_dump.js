// Describes what is visible on a page as Android widgets. Returns JSON, with boxes in CSS pixels.
() => {
  const BY_ROLE = {
    button: "Button", menuitem: "Button", option: "Button", tab: "TabView", switch: "Switch", checkbox: "CheckBox",
    menuitemcheckbox: "CheckBox", radio: "RadioButton", menuitemradio: "RadioButton", textbox: "EditText",
    searchbox: "EditText", slider: "SeekBar", progressbar: "ProgressBar", combobox: "Spinner", img: "ImageView",
  };
  const BY_TAG = {
    button: "Button", summary: "Button", textarea: "EditText", select: "Spinner", progress: "ProgressBar",
    meter: "ProgressBar", img: "ImageView", svg: "ImageView", canvas: "SurfaceView", video: "VideoView",
    iframe: "WebView", embed: "WebView", object: "WebView",
  };
  const BY_INPUT = {
    checkbox: "CheckBox", radio: "RadioButton", range: "SeekBar", submit: "Button", button: "Button", reset: "Button",
    image: "Button", file: "Button", color: "Button",
  };
  const CHECKABLE = ["Switch", "CheckBox", "RadioButton"];
  const TAPPABLE = [...CHECKABLE, "Button", "TabView", "EditText", "SeekBar", "Spinner"];
  const PICTURES = ["ImageView", "SurfaceView", "VideoView", "WebView", "ProgressBar", "SeekBar"];
  const LISTS = "ul, ol, tbody, [role=list], [role=listbox], [role=feed], [role=menu]";
  const WINDOWS = "dialog[open], [aria-modal=true], [role=dialog], [role=alertdialog], [role=menu], [popover]";
  const SECRET_TOKENS = ["current-password", "new-password", "cc-number", "cc-csc", "one-time-code"];
  const SECRET = ["[type=password]", ...SECRET_TOKENS.map((token) => `[autocomplete~=${token} i]`)].join();
  const STATES = /^(is-|has-|ng-)|(^|[-_])(active|selected|current|open|checked|disabled|focus(ed)?|hover|show|visible)$/;
  const UTILITIES = /^(-?[mp][trblxyse]?|[whdz]|min|max|bg|text|font|flex|grid|col|gap|items|justify|border|rounded|shadow|css|sc|jsx|svelte)(-|$)/;
  const MAX_DEPTH = 150, MAX_TEXT = 2000;

  // A page without a mobile layout is zoomed out to fit.
  const { offsetLeft, offsetTop, width, height, scale } = visualViewport;
  const display = [offsetLeft, offsetTop, offsetLeft + width, offsetTop + height];
  const sides = (r) => [r.left, r.top, r.right, r.bottom];
  const boxOf = (element) => sides(element.getBoundingClientRect());
  const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const area = (b) => Math.max(b[2] - b[0], 0) * Math.max(b[3] - b[1], 0);
  const shows = (b) => b[2] - b[0] >= 2 && b[3] - b[1] >= 2;
  const tidy = (text) => (text ?? "").slice(0, MAX_TEXT).toWellFormed().replace(/[\s\0-\x1f\ufffe\uffff]+/g, " ").trim();
  const visible = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const painted = (style) => style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const holds = (outer, node) => Boolean(node) && (outer === node || holds(outer, parentOf(node)));
  const childrenOf = (element) => {
    if (element.matches("details:not([open])")) return [...element.querySelectorAll(":scope > summary")];
    const slotted = element.assignedNodes?.() ?? [];
    return slotted.length ? slotted : [...(element.shadowRoot ?? element).childNodes];
  };

  // The painted thing that lies over an element at a point, such as a fixed bar or a backdrop.
  function coverAt(element, x, y) {
    let cover = null, above = element.getRootNode().elementFromPoint(x, y);
    if (holds(element, above)) return null;
    for (; above && !holds(above, element); above = parentOf(above)) {
      if (painted(getComputedStyle(above)) || above.localName === "img") cover = above;
    }
    return cover;
  }

  // The largest part of a box that is left beside whatever covers its top, middle or bottom.
  function uncovered(element, box) {
    if (getComputedStyle(element).pointerEvents === "none") return box;
    for (const share of [0, 1, 0.5]) {
      const [left, top, right, bottom] = box;
      const cover = shows(box) && coverAt(element, (left + right) / 2, top + 1 + share * (bottom - top - 2));
      if (!cover) continue;
      if (cover.matches(":modal")) return [0, 0, 0, 0];
      const [l, t, r, b] = boxOf(cover);
      if (t > top && b < bottom && l > left && r < right) continue;
      const parts = [[left, top, right, t], [left, b, right, bottom], [left, top, l, bottom], [r, top, right, bottom]];
      box = parts.map((part) => meet(part, box)).reduce((best, part) => (area(part) > area(best) ? part : best));
    }
    return box;
  }

  // Names that a build tool or a counter made differ from one visit to the next.
  const lasting = (name) => /^[a-z][\w-]{1,60}$/i.test(name) && !/\d.*\d|\d[a-z]|^(radix|headlessui|mui)-/i.test(name);
  function resourceId(element) {
    const given = ["data-testid", "data-test", "data-cy", "id", "name"].map((name) => element.getAttribute(name) ?? "");
    const classes = [...element.classList].filter((name) => !STATES.test(name) && !UTILITIES.test(name));
    return [...given, ...classes].map((name) => name.replace(/[-_]?\d+$/, "")).find(lasting) ?? "";
  }

  function description(element) {
    const named = (element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id));
    const labels = [...named, ...(element.labels ?? [])].filter(Boolean).map((label) => label.innerText).join(" ");
    return tidy(element.ariaLabel || labels || element.getAttribute("alt") || element.getAttribute("title"));
  }

  function widgetOf(element) {
    const own = element.localName === "input" ? BY_INPUT[element.type] ?? "EditText" : BY_TAG[element.localName];
    if (own === "EditText" || element.contentEditable === "true") return "EditText";
    return BY_ROLE[element.role] ?? own;
  }

  function isList(element, children) {
    if (element.closest("nav, [role=navigation], [role=tablist], [role=radiogroup]")) return false;
    if (element.matches(LISTS)) return true;
    const rows = [...element.children], [first] = rows;
    return rows.length >= 3 && children.length >= 2 && children.at(-1).box[1] >= children[0].box[3] && first.className
      && rows.every((row) => row.className === first.className) && !element.querySelector("input, select, textarea");
  }

  const scrollsDown = (element, style) => /auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1;
  const scrollsAcross = (element, style) => /auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 1;
  const isPlainText = (element) => !element.shadowRoot && [...element.querySelectorAll("*")].every((inner) =>
    getComputedStyle(inner).display === "inline" && !widgetOf(inner) && !inner.matches("a[href]") && !inner.shadowRoot);

  function describeText(node, parent, clip) {
    const text = tidy(node.data), range = new Range();
    if (!text) return [];
    range.selectNode(node);
    const box = uncovered(parent, meet(sides(range.getBoundingClientRect()), clip));
    return shows(box) ? [{ widget: "TextView", box, text }] : [];
  }

  // The nodes for one element: none, itself, or its children if it is only a wrapper.
  function describe(element, clip, depth) {
    const style = getComputedStyle(element);
    if (style.display === "none" || style.opacity === "0" || depth > MAX_DEPTH) return [];
    if (style.position === "fixed") clip = display;
    const drawn = visible(element);
    let box = meet(boxOf(element), clip), widget = widgetOf(element), state = element;

    // A styled toggle hides its real input, and its label stands in for it.
    const toggle = element.localName === "label" && element.control && CHECKABLE.includes(widgetOf(element.control));
    if (toggle && !(visible(element.control) && shows(boxOf(element.control)))) widget = widgetOf(state = element.control);

    const pointer = style.cursor === "pointer" && getComputedStyle(parentOf(element)).cursor !== "pointer";
    const clickable = Boolean(TAPPABLE.includes(widget) || toggle || pointer || element.onclick || element.matches("a[href], [role=link]"));
    const password = widget === "EditText" && (element.matches(SECRET) || style.webkitTextSecurity !== "none");
    let text = "", children = [], empty;
    if (widget === "EditText") {
      const value = element.value ?? element.innerText;
      text = value && password ? "••••••••" : value || element.placeholder;
      empty = !value?.trim() && !element.querySelector("img, video, table");
    } else if (element.localName === "select") text = element.selectedOptions[0]?.text;
    else if (element.localName === "input") text = widget === "Button" ? element.value : "";
    else if (PICTURES.includes(widget) || !(element instanceof HTMLElement)) text = "";
    else if (drawn && shows(box) && element.textContent.trim() && isPlainText(element)) text = element.innerText;
    else {
      const inner = style.overflow === "visible" || style.display === "contents" || element === document.body ? clip : box;
      children = childrenOf(element).flatMap((child) => {
        if (child instanceof Element) return describe(child, inner, depth + 1);
        const textShows = child instanceof Text && style.visibility === "visible" && (drawn || style.display === "contents");
        return textShows ? describeText(child, element, inner) : [];
      });
    }
    if (drawn && shows(box) && (clickable || !children.length)) box = uncovered(element, box);
    if (!drawn || !shows(box)) return children;

    const down = scrollsDown(element, style), across = scrollsAcross(element, style);
    if (widget === "Button" && children.length === 1 && children[0].widget === "ImageView") {
      [widget, children] = ["ImageButton", []];
    }
    if (children.length && ["Button", "Spinner"].includes(widget)) widget = undefined;
    if (!widget && text) widget = clickable && painted(style) ? "Button" : "TextView";
    if (!widget && isList(element, children)) widget = "RecyclerView";
    if (!widget && (down || across)) widget = down ? "ScrollView" : "HorizontalScrollView";
    if (!widget && !children.length && style.backgroundImage.startsWith("url")) widget = "ImageView";
    const wrapper = children.length === 1 && (!painted(style) || element === document.body);
    if (!widget && !clickable && (wrapper || !children.length)) return children;

    const pressed = element.ariaPressed !== null;
    return [{
      widget: widget ?? "LinearLayout", box, children, clickable, password, text: tidy(text), id: resourceId(state),
      description: description(element) || (widget === "ImageButton" ? iconName(element) : ""),
      empty, autocomplete: password ? tidy(element.getAttribute("autocomplete")).toLowerCase() : "",
      scrollable: (down || across) && widget !== "EditText",
      checkable: CHECKABLE.includes(widget) || pressed,
      checked: state.checked === true || state.ariaChecked === "true" || element.ariaPressed === "true",
      selected: element.ariaSelected === "true" || (element.ariaCurrent ?? "false") !== "false",
      focused: widget === "EditText" && element.matches(":focus"),
      disabled: state.matches(":disabled, [aria-disabled=true]"),
    }];
  }

  function iconName(button) {
    const icon = button.querySelector("img, svg, [role=img]");
    return (icon && description(icon)) || tidy(button.innerText);
  }

  // As on Android, a dialog, drawer or menu that floats on top is the only window described.
  function floatingWindow() {
    return [...document.querySelectorAll(WINDOWS)].findLast((element) => {
      const box = meet(boxOf(element), display);
      if (!visible(element) || !shows(box) || element.role === "tooltip") return false;
      let floats = false;
      for (let at = element, up = 0; at && up < 4; at = at.parentElement, up++) floats ||= /fixed|absolute/.test(getComputedStyle(at).position);
      return floats && element.contains(document.elementFromPoint((box[0] + box[2]) / 2, (box[1] + box[3]) / 2));
    });
  }

  // The path stands in for Android's activity, without the parts that name one item: numbers, keys and slugs.
  function route() {
    const letters = (text) => text.toLowerCase().replace(/[^a-z]/g, "");
    const headings = [...document.querySelectorAll("h1")].map((heading) => letters(heading.textContent));
    const isToken = (part) => part.length > 30 || (part.length >= 12 && /([A-Z].*){4}/.test(part));
    const namesItem = (part, place) => !/^[a-z_.]+(-[a-z_.]+)?$/i.test(part) || isToken(part)
      || (place > 0 && headings.includes(letters(part)));
    return location.pathname.split("/").filter(Boolean).map((part, place) => (namesItem(part, place) ? "*" : part)).join("/");
  }

  const floating = floatingWindow(), page = document.scrollingElement, content = floating ?? document.body;
  return JSON.stringify({
    scale, left: offsetLeft, top: offsetTop, floating: Boolean(floating), route: floating ? "" : route(),
    root: {
      widget: "FrameLayout", box: floating ? meet(boxOf(floating), display) : display,
      scrollable: !floating && page?.scrollHeight > height + 1, children: content ? describe(content, display, 0) : [],
    },
  });
}
