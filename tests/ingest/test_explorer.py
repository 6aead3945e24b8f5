from collections import Counter

import pytest
from live_apps import find, logged, serve, tap, texts

from tapgraph.actions import Click, Open, Type
from tapgraph.errors import InputError
from tapgraph.ingest.recorders.explorer import explore
from tapgraph.ingest.recorders.web import WebDevice
from tapgraph.ingest.sample_app import serve_sample_app
from tapgraph.screen.controls import controls_of

SAMPLE_PAGES = {
    "home", "plants", "plant", "search", "cart", "checkout-form", "login-form", "account", "order-history",
    "preferences", "guides", "guide", "about", "drawer", "sort-menu", "confirm",
}  # fmt: skip


def controls_used(folder):
    taken = (controls_of(screen).taking(action) for _, screen, action in logged(folder) if action)
    return [control for control in taken if control]


def page(title, body):
    return f'<h1 id="title">{title}</h1><main id="{title.lower()}" style="display:grid;gap:20px">{body}</main>'


def test_the_sample_app_is_covered_and_nothing_destructive_is_touched(sample_recording):
    lines = list(logged(sample_recording))
    ids = {element.short_id for _, screen, _ in lines for element in screen.elements}
    assert ids >= SAMPLE_PAGES and not ids & {"thanks", "empty-cart"}
    used = Counter(control.element.short_id for control in controls_used(sample_recording))
    assert not used.keys() & {"pay", "remove", "confirm-ok", "sign-out", "delete-account"}
    assert 2 <= used["plant-row"] <= 6
    assert {action.gesture for *_, action in lines if action} >= {"type", "swipe up", "key back"}
    assert lines[0][2] == Open("Sprout") and lines[-1][2] is None


def test_a_seed_fixes_the_walk_and_the_budget_ends_it(sample_recording, tmp_path):
    with serve_sample_app() as url, WebDevice(url) as device:
        same, other = (explore(device, tmp_path / str(seed), steps=12, seed=seed) for seed in (0, 1))
    whole, same_actions, other_actions = (
        [action for *_, action in logged(folder) if action] for folder in (sample_recording, same.folder, other.folder)
    )
    assert same_actions == whole[:12] != other_actions
    assert (same.steps, same.finished) == (12, False)


def test_a_broken_build_has_a_link_that_does_nothing():
    with serve_sample_app(broken=["checkout"]) as url, WebDevice(url) as device:
        tap(device, "tab-cart", "checkout")
        assert "Your cart" in texts(device.observe().screen())
    with pytest.raises(InputError, match="did you mean 'checkout'"), serve_sample_app(broken=["chekout"]):
        pass


@pytest.mark.parametrize("allowed", [False, True])
def test_destructive_controls_need_the_opt_out(tmp_path, allowed):
    pages = {"/": page("Home", '<a href="/gone">Delete all</a>'), "/gone": page("Gone", "")}
    with serve(pages) as site, WebDevice(site.url) as device:
        assert explore(device, tmp_path, allow_destructive=allowed).finished
    assert ("/gone" in site.asked) == allowed


def test_it_scrolls_to_far_controls_and_records_no_link_that_it_held_back(tmp_path):
    with serve({}) as foreign:
        far = '<p style="height:900px">Long</p><a id="one" href="/one">One</a><a id="two" href="/two">Two</a>'
        pages = {"/": page("Home", f'<a id="away" href="{foreign.url}">Away</a>{far}')}
        pages |= {"/one": page("One", "<button>Ring</button>"), "/two": page("Two", "<ul><li>Row</ul>")}
        with serve(pages) as site, WebDevice(site.url) as device:
            assert explore(device, tmp_path, steps=40).finished
    assert {"/one", "/two"} <= set(site.asked) and not foreign.asked
    assert "away" not in {control.element.short_id for control in controls_used(tmp_path)}


def test_given_texts_sign_in_and_the_password_is_not_kept(tmp_path):
    form = """<input id="user" aria-label="User name"><input id="word" type="password">
        <a href="/">Reload</a><a href="/" id="again">Again</a>
        <button onclick="if (user.value + btoa(word.value) === 'qa-7czNjcmV0LXdvcmQ=') location = '/in'">Go</button>"""
    with serve({"/": page("Home", form), "/in": page("Inside", "")}) as site, WebDevice(site.url) as device:
        explore(device, tmp_path, texts={"User": "qa-7", "password": "s3cret-word"})
    assert "/in" in site.asked
    assert not [file for file in tmp_path.rglob("*.*") if b"s3cret" in file.read_bytes()]
    assert "qa-7" in [action.text for *_, action in logged(tmp_path) if isinstance(action, Type)]


def test_what_a_graph_knows_comes_last_or_is_all_that_is_replayed(tmp_path):
    names = ["Red", "Green", "Blue", "Grey"]

    def known(screen, action):
        return isinstance(action, Click) and not find(screen, "Blue").box.holds(action.x, action.y)

    buttons = "".join(f'<button id="{name}">{name}</button>' for name in names)
    with serve({"/": page("Home", buttons)}) as site, WebDevice(site.url) as device:
        explore(device, tmp_path / "new", known=known)
        explore(device, tmp_path / "again", known=known, replay=True)
    assert controls_used(tmp_path / "new")[0].label == "Blue"
    assert sorted(control.label for control in controls_used(tmp_path / "again")) == ["Green", "Grey", "Red"]
