// Each page is a function from the app's state to HTML.

const each = (items, draw) => items.map(draw).join("");
const money = (amount) => `$${amount.toFixed(2)}`;
const total = () => state.cart.reduce((sum, id) => sum + PLANTS[id].price, 0);
const iconButton = (id, label, name) => `<button id="${id}" class="icon-button" aria-label="${label}">${icon(name)}</button>`;
const menuItem = (name, label) => `${icon(name)}<span class="item-label">${label}</span>${icon("next")}`;
const field = (id, label, attributes) =>
  `<div class="field"><label class="field-label" for="${id}">${label}</label><input id="${id}" required ${attributes}></div>`;
const choice = (id, label, checked, attributes) =>
  `<label class="choice"><span class="choice-label">${label}</span><input id="${id}" ${attributes} ${checked ? "checked" : ""}></label>`;

function tabPage(tab, title, body, action = "") {
  const current = (name) => `class="tab" ${name === tab ? 'aria-current="page"' : ""}`;
  return `<header class="toolbar">${iconButton("open-menu", "Menu", "menu")}<h1 class="title">${title}</h1>${action}</header>
    ${body}
    <nav class="tabs">
      <a id="tab-home" href="#/" ${current("home")}>${icon("home")}<span>Home</span></a>
      <a id="tab-shop" href="#/shop" ${current("shop")}>${icon("leaf")}<span>Shop</span></a>
      <a id="tab-search" href="#/search" ${current("search")}>${icon("search")}<span>Search</span></a>
      <a id="tab-cart" href="#/cart" ${current("cart")}>${icon("bag")}<span>Cart</span></a>
      <a id="tab-account" href="#/account" ${current("account")}>${icon("person")}<span>Account</span></a>
    </nav>
    <dialog id="drawer" aria-label="Menu">
      <div class="drawer-head"><h2 class="brand">Sprout</h2>${iconButton("close-menu", "Close", "close")}</div>
      ${shelf("drawer-art")}
      <nav class="drawer-links">
        <a id="menu-guides" class="item" href="#/guides">${menuItem("book", "Care guides")}</a>
        <a id="menu-settings" class="item" href="#/settings">${menuItem("sliders", "Settings")}</a>
        <a id="menu-about" class="item" href="#/about">${menuItem("info", "About")}</a>
      </nav>
    </dialog>`;
}

const innerPage = (title, body) =>
  `<header class="toolbar">${iconButton("back", "Back", "back")}<h1 class="title">${title}</h1></header>${body}`;

const plantRows = (plants) => each(plants, (plant) => `<li><a class="plant-row" href="#/plant/${plant.id}">
  ${picture(plant, "thumb")}<div class="lines"><h3 class="name">${plant.name}</h3><p class="blurb">${plant.blurb}</p></div>
  <span class="price">$${plant.price}</span></a></li>`);

function searchResults() {
  const found = PLANTS.filter((plant) => `${plant.name} ${plant.blurb}`.toLowerCase().includes(state.query.toLowerCase()));
  return plantRows(found.slice(0, 4)) || '<li class="note">No plant matches that.</li>';
}

const ORDERS = { featured: () => 0, price: (a, b) => a.price - b.price, name: (a, b) => (a.name < b.name ? -1 : 1) };

const PAGES = {
  home: () => tabPage("home", "Sprout", `<main id="home">
    <section class="hero"><h2 class="headline">Bring the outside in</h2><p class="tagline">Easy plants, potted and delivered.</p>
      ${shelf("hero-art")}<a id="browse" class="button light" href="#/shop">Browse plants</a></section>
    <h2 class="heading">Popular this week</h2>
    <ul id="popular">${each(PLANTS.slice(2, 4), (plant) => `<li><a class="plant-card" href="#/plant/${plant.id}">${picture(plant, "cover")}
      <h3 class="name">${plant.name}</h3><span class="price">$${plant.price}</span></a></li>`)}</ul>
    <a id="care" class="item card" href="#/guides">${menuItem("book", "New to plants? Start here")}</a></main>`),

  shop: () => tabPage("shop", "All plants", `<ul id="plants" class="page rows">${plantRows(PLANTS.toSorted(ORDERS[state.order]))}</ul>
    <dialog id="sort-menu" role="menu" aria-label="Sort by">
      <button id="by-featured" role="menuitem" value="featured">Featured</button>
      <button id="by-price" role="menuitem" value="price">Lowest price</button>
      <button id="by-name" role="menuitem" value="name">Name</button>
    </dialog>`, iconButton("sort", "Sort", "sort")),

  plant: (id, plant = PLANTS[id] ?? PLANTS[0]) => innerPage("Plant", `<main id="plant">${picture(plant, "portrait")}
    <div class="spread"><h2 class="headline">${plant.name}</h2><span class="big-price">$${plant.price}</span></div>
    <p class="summary">${plant.blurb}. Comes in a glazed pot, ready for its new home.</p>
    <div class="facts">${each([["sun", "Light", plant.light], ["drop", "Water", plant.water], ["height", "Height", `${plant.height} cm`]],
      ([name, label, value]) => `<div class="fact">${icon(name)}<span class="fact-label">${label}</span><b class="fact-value">${value}</b></div>`)}</div>
    <button id="add-to-cart" class="button last" value="${plant.id}">Add to cart</button></main>`),

  search: () => tabPage("search", "Search", `<main id="search">
    <input id="query" type="search" aria-label="Search plants" placeholder="Search plants" autocomplete="off">
    <h2 class="heading">Top matches</h2><ul id="results" class="rows">${searchResults()}</ul></main>`),

  cart: () => tabPage("cart", "Your cart", state.cart.length ? `<main id="cart">
    <ul id="cart-items" class="rows">${each(state.cart, (id, place) => `<li class="cart-row">${picture(PLANTS[id], "thumb")}
      <div class="lines"><h3 class="name">${PLANTS[id].name}</h3><p class="blurb">${money(PLANTS[id].price)}</p></div>
      <button class="remove icon-button" value="${place}" aria-label="Remove ${PLANTS[id].name}">${icon("trash")}</button></li>`)}</ul>
    <div class="bill card last"><p class="spread muted"><span>Delivery</span><span>Free</span></p>
      <p class="spread"><b>Total</b><b id="total">${money(total())}</b></p></div>
    <a id="checkout" class="button" href="#/checkout">Checkout</a><button id="start-over" class="button quiet">Start over</button></main>
    <dialog id="confirm" role="alertdialog" aria-labelledby="confirm-title"><h2 id="confirm-title">Remove all plants?</h2>
      <p class="summary">Your cart will be empty. This cannot be undone.</p>
      <div class="answers"><button id="confirm-cancel" class="button quiet">Cancel</button><button id="confirm-ok" class="button">OK</button></div>
    </dialog>` : `<main id="empty-cart" class="centred">${shelf("banner")}<h2 class="headline">Nothing here yet</h2>
    <a id="find-plants" class="button" href="#/shop">Find a plant</a></main>`),

  checkout: () => innerPage("Checkout", `<form id="checkout-form" class="page"><h2 class="heading">Deliver to</h2>
    ${field("full-name", "Full name", 'autocomplete="name"')}${field("street", "Street address", 'autocomplete="street-address"')}
    ${field("postcode", "Postcode", 'autocomplete="postal-code"')}
    <div class="card">${choice("gift", "Wrap it as a gift", false, 'type="checkbox"')}</div>
    <div class="bill card last"><p class="spread muted"><span>Arrives in</span><span>2 to 3 days</span></p>
      <p class="spread"><b>Total</b><b id="total">${money(total())}</b></p></div>
    <button id="pay" class="button">Pay now</button></form>`),

  thanks: () => innerPage("Order placed", `<main id="thanks" class="centred">${shelf("banner")}<h2 class="headline">Thank you</h2>
    <p class="summary">Your plants are on their way.</p><a id="keep-browsing" class="button" href="#/">Keep browsing</a></main>`),

  login: () => tabPage("account", "Sign in", `<form id="login-form" class="page">${shelf("banner")}
    <h2 class="headline">Welcome back</h2><p class="summary">This is a sample: any email and password will do.</p>
    ${field("email", "Email", 'type="email" autocomplete="off"')}${field("password", "Password", 'type="password"')}
    <button id="sign-in" class="button">Sign in</button></form>`),

  account: () => tabPage("account", "Account", `<main id="account">
    <section class="member">${picture(PLANTS[2], "avatar")}<div class="lines"><h2 class="level">Green thumb</h2><p class="tagline">240 points to spend</p></div></section>
    <nav class="card"><a id="orders" class="item" href="#/orders">${menuItem("box", "Past orders")}</a>
      <a id="settings" class="item" href="#/settings">${menuItem("sliders", "Settings")}</a></nav>
    <button id="sign-out" class="button outline last">Sign out</button><button id="delete-account" class="button quiet danger">Delete account</button></main>`),

  orders: () => innerPage("Past orders", `<main id="order-history">${each([[1042, 7, "On its way"], [1017, 4, "Delivered"], [1003, 6, "Delivered"]],
    ([number, id, status]) => `<article class="order card"><p class="spread"><b class="order-number">Order ${number}</b><span class="status">${status}</span></p>
      <div class="order-line">${picture(PLANTS[id], "thumb")}<div class="lines"><h3 class="name">${PLANTS[id].name}</h3><p class="blurb">${money(PLANTS[id].price)}</p></div></div></article>`)}</main>`),

  settings: () => innerPage("Settings", `<main id="preferences"><h2 class="heading">Notifications</h2>
    <div class="card">${each([["reminders", "Watering reminders"], ["updates", "Delivery updates"], ["offers", "Seasonal offers"]],
      ([id, label]) => choice(id, label, state.switches[id], 'type="checkbox" role="switch"'))}</div>
    <h2 id="time-heading" class="heading">Remind me in the</h2>
    <div class="card" role="radiogroup" aria-labelledby="time-heading">${each([["morning", "Morning"], ["afternoon", "Afternoon"], ["evening", "Evening"]],
      ([id, label]) => choice(id, label, state.time === id, 'type="radio" name="time"'))}</div></main>`),

  guides: () => innerPage("Care guides", `<ul id="guides" class="page">${each(GUIDES, (guide, id) => `<li><a class="guide-card" href="#/guide/${id}">
    ${picture(PLANTS[guide.plant], "guide-cover")}<h3 class="name">${guide.title}</h3><p class="blurb">${guide.lead}</p></a></li>`)}</ul>`),

  guide: (id, guide = GUIDES[id] ?? GUIDES[0]) => innerPage("Guide", `<article id="guide" class="page">${picture(PLANTS[guide.plant], "illustration")}
    <h2 class="headline">${guide.title}</h2><p class="summary">${guide.lead}</p>
    ${each(guide.tips, (tip, place) => `<p class="tip card"><b class="tip-number">${place + 1}</b><span class="tip-text">${tip}</span></p>`)}</article>`),

  about: () => innerPage("About", `<main id="about" class="centred">${shelf("banner")}<h2 class="brand">Sprout</h2>
    <p class="summary">A sample shop that comes with tapgraph. Nothing here is for sale, and nothing you type leaves this page.</p>
    <span class="status">Version 1.0</span></main>`),
};
