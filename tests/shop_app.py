"""A shop whose pages are lists of buttons, for recording any flow by naming what is tapped."""

from notes_app import APP, dump, node, record

from tapgraph import Click, Open, Screen

BUTTONS = {
    "home": ("Cart", "Account", "Help", "Offers"),
    "cart": ("Checkout", "Help", "Coupon"),
    "checkout": ("Address", "Pay"),
    "login": ("Sign in",),
    "account": ("Orders",),
    "orders": (),
    "help": ("Website",),
    "offers": ("Next",),
    "coupon": ("Continue",),
    "splash": (),
    "browser": ("Reload",),
    "downloads": ("Clear",),
    "launcher": (),
    "permission": ("Allow",),
}
OTHER_APPS = {"browser": "org.web", "downloads": "org.web", "launcher": "org.launcher", "permission": "org.system"}
LAUNCH = Open(APP)


def page(name, *, without=(), shift=0):
    buttons = (
        node("Button", (40, top, 1040, top + 120), id=f"{name}_{label.lower()}", text=label, clickable=True)
        for top, label in zip(range(400 + shift, 1900, 200), BUTTONS[name], strict=False)
        if label not in without
    )
    title = node("TextView", (160, 110, 700, 190), id=f"{name}_title", text=name.title())
    about = node("TextView", (40, 260, 1040, 340), id=f"{name}_about", text=f"All about {name}")
    body = node("LinearLayout", (0, 240, 1080, 1920), about, *buttons, id=f"{name}_body")
    hierarchy = dump(name.title(), node("LinearLayout", (0, 70, 1080, 230), title, id="toolbar"), body)
    return hierarchy.replace(APP, OTHER_APPS.get(name, APP))


def live(name, **changes):
    return Screen.load(None, page(name, **changes).encode())


def tap(name, label):
    return Click(540, 460 + 200 * BUTTONS[name].index(label))


def walk(folder, story, *, without=()):
    """Records a story such as "home, Cart, cart, back, home": pages, and between them labels or actions."""
    words = [word.strip() for word in story.split(",")]
    steps = []
    for name, done in zip(words[::2], [*words[1::2], None], strict=True):
        action = tap(name, done) if done in BUTTONS[name] else LAUNCH if done == "launch" else done
        steps.append((page(name, without=without), action))
    return record(folder, *steps)


def ingest(graph, folder, story, *, without=(), **settings):
    graph.ingest(walk(folder / f"run-{len(list(folder.glob('run-*')))}", story, without=without), **settings)
    return graph


TOUR = """launcher, launch, permission, Allow, home, Cart, cart, Checkout, checkout, back, cart, Help, help, back, cart,
    back, home, Help, help, Website, browser, Reload, downloads, home, launcher, launch, home, Account, login,
    Sign in, account, Orders, orders, back, account"""
