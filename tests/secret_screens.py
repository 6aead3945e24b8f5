"""Forms and a PIN keypad, each as a hierarchy and as a screenshot that real OCR can read."""

import io
import json
import tarfile

from notes_app import dump, node
from PIL import Image, ImageDraw, ImageFont
from recording_files import write, write_lines

from tapgraph import Click, Screen

SIZE = (540, 960)  # half of the hierarchy's size
KEY_POSITIONS = {digit: divmod(index, 3) for index, digit in enumerate("123456789 0") if digit != " "}


class Page:
    """Draws each element that it adds to its hierarchy. Boxes are in the hierarchy's units."""

    def __init__(self, title):
        self.title, self.nodes, self.image = title, [], Image.new("RGB", SIZE, "white")
        self.draw = ImageDraw.Draw(self.image)
        self.add_text(title, 120, id="title")

    def draw_text(self, text, left, top, **options):
        self.draw.text((left // 2, top // 2), text, "black", ImageFont.load_default(26), **options)
        return self

    def add_text(self, text, top, id=""):
        self.nodes.append(node("TextView", (60, top, 1020, top + 70), text=text, id=id))
        return self.draw_text(text, 70, top + 4)

    def add_field(self, label, index, text="", **attributes):
        top = 400 + 260 * index
        self.add_text(label, top - 76)
        self.nodes.append(node("EditText", (60, top, 1020, top + 120), text=text, clickable=True, **attributes))
        self.draw.rounded_rectangle((30, top // 2, 509, top // 2 + 59), 6, outline="grey", width=2)
        return self.draw_text(text, 90, top + 30)

    def add_button(self, label):
        self.nodes.append(node("Button", (60, 1760, 1020, 1880), text=label, id="submit", clickable=True))
        return self.draw_text(label, 440, 1790)

    def add_keypad(self, pressed=None):
        for digit, (row, column) in KEY_POSITIONS.items():
            box = (90 + 300 * column, 800 + 220 * row, 390 + 300 * column, 1020 + 220 * row)
            self.nodes.append(node("Button", box, text=digit, clickable=True, focused=digit == pressed))
            if digit == pressed:
                self.draw.circle(((box[0] + 150) // 2, (box[1] + 110) // 2), 45, "#c8d8f8")
            centre = ((box[0] + 150) // 2, (box[1] + 110) // 2)
            self.draw.text(centre, digit, "black", ImageFont.load_default(44), anchor="mm")
        return self

    @property
    def xml(self):
        return dump(self.title.replace(" ", ""), *self.nodes)

    @property
    def png(self):
        self.image.save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def load(self, *, bare=False):
        return Screen.load(self.png, None if bare else self.xml.encode())


SUBMIT = Click(270, 910)


def get_field_point(index):
    return 270, 230 + 130 * index


def tap_key(digit):
    row, column = KEY_POSITIONS[digit]
    return Click(120 + 150 * column, 455 + 110 * row)


def build_sign_in(user="", password="", *, is_shown=False):
    page = Page("Sign in").add_field("Email", 0, user, id="first")
    return page.add_field("Password", 1, password, id="second", password=not is_shown).add_button("Continue")


def build_pin_steps(pin):
    """The screens show the digits in the clear, and highlight the last key."""
    pages = [
        Page("Enter your PIN").add_text(pin[:count], 400, id="entered").add_keypad(pin[count - 1] if count else None)
        for count in range(len(pin))
    ]
    steps = [(page, tap_key(digit), {"note": f"Tap {digit}"}) for page, digit in zip(pages, pin, strict=True)]
    return [*steps, (Page("Accounts").add_button("Transfer"), None)]


def write_run(directory, steps, *, keys=("screenshot", "hierarchy"), **first_line):
    """Writes (page, action[, more keys]) steps as a script would, with nothing masked."""
    lines = []
    for index, (page, action, *more) in enumerate(steps):
        files = {"screenshot": (f"{index}.png", page.png), "hierarchy": (f"{index}.xml", page.xml)}
        for key in keys:
            write(directory / files[key][0], files[key][1])
        scaled = action.scaled(2, 2) if action and "screenshot" not in keys else action
        lines.append({key: files[key][0] for key in keys} | {"action": scaled and scaled.to_dict()} | dict(*more))
    lines[0] |= first_line
    write_lines(directory / "steps.jsonl", lines)
    return directory


def read_image_text(files):
    """All that OCR reads in these image files."""
    return " ".join(element.text for file in files for element in Screen.load(file.read_bytes()).elements)


def read_backup(path):
    with tarfile.open(path) as backup:
        return b"".join(backup.extractfile(member).read() for member in backup if member.isfile())


def read_lines(directory):
    return [json.loads(line) for line in (directory / "steps.jsonl").read_text().splitlines()]
