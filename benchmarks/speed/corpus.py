"""Recordings of made-up apps, by seed. Half of the steps are of one large app, and half are of many small ones."""

import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 1080, 1920
STEPS_A_RUN, RUNS_A_FOLDER = 50, 10
STEPS_A_FOLDER = STEPS_A_RUN * RUNS_A_FOLDER
LARGE_APP, LARGE_PAGES, SMALL_PAGES = "org.example.large", 300, 15
_WORDS = [a + b + c + d for a in "bdfgklmnprstvz" for b in "aeiou" for c in "lmnrstx" for d in ("a", "en", "io", "um")]
_FLAGS = ("checkable", "checked", "editable", "focused", "is_password", "long_clickable", "selected")


class Page(NamedTuple):
    name: str
    activity: str
    buttons: dict[str, int]  # by label, the page that it opens
    detail: int | None  # what its rows open; a page with no list always looks the same


class Visit(NamedTuple):
    views: list[dict]
    ways: list[tuple[str, int]]  # each action, and the page that it shows
    activity: str


def app_of(folder: int) -> str:
    return f"org.example.small{folder // 2}" if folder % 2 else LARGE_APP


@cache
def pages_of(app: str) -> list[Page]:
    """A tree with links across it. Ten pages share an activity, and the home page has a list."""
    chance, count = random.Random(app), LARGE_PAGES if app == LARGE_APP else SMALL_PAGES
    names = chance.sample(_WORDS, count)
    pages = []
    for number, name in enumerate(names):
        targets = [each if each < count else chance.randrange(count) for each in range(3 * number + 1, 3 * number + 4)]
        buttons = dict(zip(chance.sample(_WORDS, 3), targets, strict=True))
        detail = chance.randrange(1, count) if number == 0 or chance.random() < 0.4 else None
        pages.append(Page(name, f"{app}/.{names[number // 10].title()}Activity", buttons, detail))
    return pages


def visit(app: str, number: int, chance: random.Random) -> Visit:
    """A page as DroidBot would describe it. No two visits show the same rows."""
    page, views, ways = pages_of(app)[number], [], []

    def add(parent, widget, name, box, text=None, opens=None, description=None):
        left, top, right, bottom = box
        view = {"temp_id": len(views), "parent": parent, "children": [], "package": app, "visible": True}
        view |= {"class": f"android.widget.{widget}", "resource_id": f"{app}:id/{name}", "enabled": True}
        view |= {"text": text, "content_description": description, "bounds": [[left, top], [right, bottom]]}
        view |= {"clickable": opens is not None, "scrollable": widget == "ListView"} | dict.fromkeys(_FLAGS, False)
        if views:
            views[parent]["children"].append(len(views))
        if opens is not None:
            ways.append((f"click {(left + right) // 2} {(top + bottom) // 2}", opens))
        views.append(view)
        return len(views) - 1

    root = add(-1, "FrameLayout", "content", (0, 0, WIDTH, HEIGHT))
    bar = add(root, "Toolbar", "toolbar", (0, 60, WIDTH, 220))
    add(bar, "TextView", "title", (40, 100, 700, 180), page.name.title())
    add(bar, "ImageButton", "help", (940, 80, 1060, 200), opens=1, description="Help")
    body = add(root, "LinearLayout", f"{page.name}_body", (0, 220, WIDTH, HEIGHT))
    for place, (label, target) in enumerate(page.buttons.items()):
        add(body, "Button", f"open_{label}", (20 + 350 * place, 250, 350 + 350 * place, 370), label.title(), target)
    if page.detail is not None:
        if chance.random() < 0.5:  # so that a page's structure varies too
            add(body, "TextView", f"notice_{chance.choice(_WORDS)}", (20, 372, 600, 398), _phrase(chance, 3))
        rows = add(body, "ListView", f"{page.name}_list", (0, 400, WIDTH, HEIGHT))
        for top in range(400, 400 + 185 * chance.randint(5, 8), 185):
            row = add(rows, "LinearLayout", f"{page.name}_row", (0, top, WIDTH, top + 185), opens=page.detail)
            add(row, "ImageView", "avatar", (30, top + 30, 155, top + 155))
            add(row, "TextView", f"{page.name}_name", (190, top + 25, 1000, top + 90), _phrase(chance, 2).title())
            add(row, "TextView", f"{page.name}_note", (190, top + 100, 1000, top + 155), _phrase(chance, 4))
        # A walk takes a row about as often as a button.
        ways[4:] = [*chance.sample(ways[4:], 2), ("swipe 540 1600 540 700", number)]
    return Visit(views, ways, page.activity)


def _phrase(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS, k=words))


def save(shown: Visit, stem: Path, *, drawn: bool = False) -> dict[str, str]:
    """Writes the screen's files, and gives their names."""
    state = {"foreground_activity": shown.activity, "width": WIDTH, "height": HEIGHT, "views": shown.views}
    stem.with_suffix(".json").write_bytes(msgspec.json.encode(state))
    if drawn:
        _draw(shown.views).save(stem.with_suffix(".png"), compress_level=1)
    return {"hierarchy": f"{stem.name}.json"} | ({"screenshot": f"{stem.name}.png"} if drawn else {})


def _draw(views: list[dict]) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), "#fafafa")
    draw = ImageDraw.Draw(image)
    for view in views:
        (left, top), (right, bottom) = view["bounds"]
        widget = view["class"].rpartition(".")[2]
        if fill := {"Toolbar": "#c5d8f5", "Button": "#dddddd", "ImageButton": "#35507a"}.get(widget):
            draw.rounded_rectangle((left, top, right, bottom), 0 if widget == "Toolbar" else 24, fill)
        if widget == "ImageView":
            blots = Image.frombytes("RGB", (4, 4), random.Random(views[view["temp_id"] + 1]["text"]).randbytes(48))
            image.paste(blots.resize((right - left, bottom - top)), (left, top))
        if view["text"]:
            font = _font(min(46, (bottom - top) * 7 // 10))
            draw.text((left + 40 * (widget == "Button"), (top + bottom) // 2), view["text"], "#202020", font, "lm")
    return image


_font = cache(ImageFont.load_default)


def record(folder: Path, app: str, seed: object, runs: int = RUNS_A_FOLDER, *, drawn: bool = False) -> Path:
    """Random walks from the home page, in tapgraph's own format. Back shows a screen as it was left."""
    folder.mkdir(parents=True)
    chance, lines, still = random.Random(f"{app} {seed}"), [], {}

    def enter(number: int) -> tuple[int, Visit, dict[str, str]]:
        if number in still:
            return still[number]
        shown = visit(app, number, chance)
        entered = number, shown, save(shown, folder / f"{len(lines)}", drawn=drawn)
        if pages_of(app)[number].detail is None:
            still[number] = entered
        return entered

    for run in range(runs):
        stack, about = [enter(0)], {"run": f"{seed} {run}", "app": app}
        for _ in range(STEPS_A_RUN):
            number, shown, files = stack[-1]
            action, target = ("key back", None) if stack[1:] and chance.random() < 0.3 else chance.choice(shown.ways)
            lines.append(about | files | {"action": action})
            if target in (None, number):
                stack.pop()
            if target is not None:
                stack.append(enter(target))
        lines.append(about | stack[-1][2])
    (folder / "steps.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return folder


def write(folder: Path, steps: int, seed: int) -> tuple[Path, Path]:
    """The first tenth of the steps, and the rest."""
    count = steps // STEPS_A_FOLDER
    for number in range(count):
        record(folder / ("tenth" if number < count // 10 else "rest") / f"{number:05}", app_of(number), (seed, number))
    return folder / "tenth", folder / "rest"


@cache
def questions(folder: Path, app: str, seed: object, count: int) -> list[dict[str, str]]:
    """Actions on screens that no graph has, where walks go most: at or near the home page."""
    folder.mkdir(parents=True)
    chance, asked = random.Random(f"{app} {seed}"), []
    listing = [number for number, page in enumerate(pages_of(app)[:13]) if page.detail is not None]
    for number in range(count):
        shown = visit(app, chance.choice([0, chance.choice(listing)]), chance)
        file = folder / save(shown, folder / str(number))["hierarchy"]
        asked.append({"hierarchy": str(file), "action": chance.choice([*dict(shown.ways), "key back"])})
    return asked
