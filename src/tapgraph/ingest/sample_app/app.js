// State, routing and what each control does.

const state = {
  cart: [0, 5], order: "featured", query: "", signedIn: false, time: "morning",
  switches: { reminders: true, updates: true, offers: false },
};
const $ = (id) => document.getElementById(id);

function render() {
  let [, name, id] = location.hash.split("/");
  if (!Object.hasOwn(PAGES, name)) name = "home";
  if (["account", "orders"].includes(name) && !state.signedIn) name = "login";
  $("app").innerHTML = PAGES[name](id);
  if (name === "search") $("query").value = state.query;
}

function update(changes, page) {
  Object.assign(state, changes);
  if (page) location.hash = `#/${page}`;
  else render();
}

const BUTTONS = {
  "#back": () => history.back(),
  "#open-menu": () => $("drawer").showModal(),
  "#sort": () => $("sort-menu").showModal(),
  "#start-over": () => $("confirm").showModal(),
  "#close-menu, #confirm-cancel": (button) => button.closest("dialog").close(),
  "#sort-menu button": (button) => update({ order: button.value }),
  "#add-to-cart": (button) => update({ cart: [...new Set([...state.cart, Number(button.value)])] }, "cart"),
  ".remove": (button) => update({ cart: state.cart.toSpliced(Number(button.value), 1) }),
  "#confirm-ok": () => update({ cart: [] }),
  "#sign-out, #delete-account": () => update({ signedIn: false }),
};

addEventListener("click", ({ target, clientX: x, clientY: y }) => {
  if (target.matches("dialog")) {
    const box = target.getBoundingClientRect();
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) target.close();
  }
  for (const [selector, act] of Object.entries(BUTTONS)) {
    const button = target.closest(selector);
    if (button) act(button);
  }
});

addEventListener("input", ({ target }) => {
  if (target.id in state.switches) state.switches[target.id] = target.checked;
  if (target.name === "time") state.time = target.id;
  if (target.id === "query") {
    state.query = target.value;
    $("results").innerHTML = searchResults();
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "login-form") update({ signedIn: true });
  else update({ cart: [] }, "thanks");
});

addEventListener("hashchange", render);
render();
