// Runs before the app's own scripts. It reports what only the page knows about its requests, and drops those of an unload.
(() => {
  const STUB_STATUS_TEXT = "Blocked by tapgraph";
  const timers = () => window[Symbol.for("tapgraph.timers")];
  let backgroundUrls = [], isStubRead = false, isUnloading = false, dropsOnUnload = window !== top;

  // The recorder cannot inspect the messages of these transports. Apps test for each, and fall back to one that it can.
  for (const name of ["SharedWorker", "WebTransport", "WebSocketStream", "fetchLater"]) delete window[name];

  // A request of an unload can reach the browser after the next document has loaded, and would pass as that document's.
  addEventListener("pagehide", () => { isUnloading = true; }, true);
  addEventListener("visibilitychange", () => { isUnloading = document.hidden; }, true);

  // A page that waits for a response may show its outcome without reading its body.
  const requestedUrls = new Set(), awaitedUrls = new Set(), urlByPromise = new WeakMap(), xhrsWithListeners = new WeakSet();
  // `await` calls `then` only on an instance of a subclass.
  class FetchPromise extends Promise {
    then(onFulfilled, onRejected) {
      const derived = super.then(onFulfilled, onRejected);
      if (onFulfilled) awaitedUrls.add(urlByPromise.get(this));
      else urlByPromise.set(derived, urlByPromise.get(this));
      return derived;
    }
  }
  function watchFetch(url, promise) {
    requestedUrls.add(url);
    urlByPromise.set(Object.setPrototypeOf(promise, FetchPromise.prototype), url);
  }
  const { addEventListener: addListener } = EventTarget.prototype;
  XMLHttpRequest.prototype.addEventListener = function (...args) {
    xhrsWithListeners.add(this);
    return EventTarget.prototype.addEventListener.apply(this, args);
  };
  function watchXhr(url, _, xhr, [, , isAsync = true]) {
    addListener.call(xhr, "loadend", () => {
      requestedUrls.add(url);
      if (!isAsync || xhrsWithListeners.has(xhr) || xhr.onload || xhr.onloadend || xhr.onreadystatechange) awaitedUrls.add(url);
    }, { once: true });
  }

  function wrapSender(owner, name, getUrl, droppedResult, watchResponse) {
    const send = owner[name];
    owner[name] = function (...args) {
      if (isUnloading && dropsOnUnload) return droppedResult;
      const url = URL.parse(getUrl(...args), document.baseURI)?.href;
      if (timers().isBackground()) backgroundUrls.push(url);
      const result = send.apply(this, args);
      watchResponse?.(url, result, this, args);
      return result;
    };
  }
  wrapSender(window, "fetch", (resource) => resource?.url ?? resource, new Promise(() => {}), watchFetch);
  wrapSender(Navigator.prototype, "sendBeacon", (url) => url, true);
  wrapSender(XMLHttpRequest.prototype, "open", (method, url) => url, undefined, watchXhr);

  // A page that reads the body of a stub response needed the real one.
  function watchBodyAccess(prototype, names) {
    for (const name of names) {
      const descriptor = Object.getOwnPropertyDescriptor(prototype, name), key = descriptor.get ? "get" : "value";
      const read = descriptor[key];
      descriptor[key] = function () {
        isStubRead ||= this.statusText === STUB_STATUS_TEXT;
        return read.call(this);
      };
      Object.defineProperty(prototype, name, descriptor);
    }
  }
  watchBodyAccess(Response.prototype, ["json", "text", "blob", "arrayBuffer", "formData", "body"]);
  watchBodyAccess(XMLHttpRequest.prototype, ["response", "responseText", "responseXML"]);

  const getParent = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const findAncestor = (node, predicate) => node && (predicate(node) ? node : findAncestor(getParent(node), predicate));
  const findFields = (root) => [...root.querySelectorAll("*"), ...(root.shadowRoot?.querySelectorAll("*") ?? [])].flatMap((element) =>
    element.shadowRoot ? findFields(element.shadowRoot) : element.matches("input:read-write") && element.checkVisibility() ? [element] : []);

  const REMOVAL_SYMBOL = /^[[(]?[x×✕✖✗✘❌❎⨯⨉╳⊗ⓧ☒🗑]\ufe0f?[\])]?$/iu;
  const REMOVAL_ICON = /(?<![a-z])(trash(can)?|bin|delete|remove|times|xmark|cross|close|x)(?![a-z\d]|-\d)/i;
  // Whether the only label of `link` is a cross or a bin, as a character or as an icon.
  function hasRemovalSymbol(link) {
    const parts = [link, ...link.querySelectorAll("*")];
    const listAttributes = (...names) => parts.flatMap((part) => names.map((name) => part.getAttribute(name)));
    const labels = [link.innerText, ...listAttributes("aria-label", "title", "alt")].map((label) => label?.trim()).filter(Boolean);
    if (labels.length) return labels.every((label) => REMOVAL_SYMBOL.test(label));
    const fileNames = [...link.querySelectorAll("img, use")].map((icon) => (icon.src ?? icon.href.baseVal).split("/").at(-1));
    return REMOVAL_ICON.test([...listAttributes("class", "data-icon"), ...fileNames].join(" "));
  }

  // The control at `point`, or the focused one, with the form around it.
  function describeTarget(point, includesForm) {
    let target = null;
    for (let root = document; root; root = target?.shadowRoot) {
      const inner = point ? root.elementFromPoint(...point) : root.activeElement;
      if (!inner || inner === target) break;
      target = inner;
    }
    const control = findAncestor(target, (element) => element.matches("a[href], button, input, [role=button], [role=link]")) ?? target;
    const isLink = Boolean(control?.matches("a[href]:not([href='#'], [href^=javascript]), [role=link]"));
    const form = includesForm && (control?.form ?? findAncestor(control, (element) => findFields(element).length));
    const symbolLinkUrl = control instanceof HTMLAnchorElement && hasRemovalSymbol(control) ? control.href.split("#")[0] : null;
    if (!form) return { isLink, symbolLinkUrl };
    const headings = [...document.querySelectorAll("h1, h2, h3, h4, legend")].filter((heading) =>
      heading.checkVisibility() && heading.compareDocumentPosition(control) & Node.DOCUMENT_POSITION_FOLLOWING);
    return {
      isLink,
      symbolLinkUrl,
      form: {
        label: control.ariaLabel || (control.matches("[type=submit]") && control.innerText === "" ? control.value : control.innerText) || "",
        title: [headings.at(-1)?.innerText, ...["id", "name", "aria-label"].map((name) => form.getAttribute(name))].join(" "),
        fields: findFields(form).map((field) => ({
          value: field.value,
          is_password: field.type === "password" || getComputedStyle(field).webkitTextSecurity !== "none",
          is_new_password: field.matches("[autocomplete~=new-password i]"),
        })),
      },
    };
  }

  window[Symbol.for("tapgraph.requests")] = {
    beginStep({ point, isGuarded, includesForm }) {
      timers().beginStep();
      dropsOnUnload ||= isGuarded;
      return describeTarget(point, includesForm);
    },
    takeReport() {
      const report = { backgroundUrls, isStubRead, unawaitedUrls: [...requestedUrls].filter((url) => !awaitedUrls.has(url)) };
      [backgroundUrls, isStubRead] = [[], false];
      return report;
    },
  };
})();
