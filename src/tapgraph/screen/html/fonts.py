"""The installed font that the browser will set each script in."""

from functools import cache
from pathlib import Path

from PIL import ImageFont

from tapgraph.screen.html.css import FAMILIES
from tapgraph.screen.html.drawing import Face

EM = 64
_WEIGHTS = {100: "Thin", 300: "Light", 400: "Regular", 500: "Medium", 700: "Bold"}
_SCRIPT_FILES = {"arabic": "NotoNaskhArabic-{}.ttf", "hebrew": "NotoSansHebrew-{}.ttf", "cjk": "NotoSansCJK-{}.ttc"}


def installed() -> list[str]:
    """A font file for each family and script. What was measured with other fonts does not fit these."""
    fonts = [font("latin", Face(family)) for family in FAMILIES] + [font(script, Face()) for script in _SCRIPT_FILES]
    return [f"{each.path} {Path(each.path).stat().st_size}" for each in fonts if isinstance(each.path, str)]


@cache
def font(script: str, face: Face) -> ImageFont.FreeTypeFont:
    plain = "Bold" if face.weight > 500 else "Regular"
    if script in _SCRIPT_FILES:
        return _first_installed(_SCRIPT_FILES[script].format(plain), "Arial Unicode.ttf", "DejaVuSans.ttf")
    style = _WEIGHTS[face.weight]
    style = style.replace("Regular", "") + "Italic" if face.italic else style
    arial = ("Arial Bold.ttf", "arialbd.ttf") if face.weight > 500 else ("Arial.ttf", "arial.ttf")
    own = {"sans": f"Roboto-{style}", "condensed": f"RobotoCondensed-{style}", "serif": f"NotoSerif-{plain}"}
    return _first_installed(
        own.get(face.family, f"NotoSansMono-{plain}") + ".ttf", *arial, f"LiberationSans-{plain}.ttf"
    )


@cache
def _first_installed(*files: str) -> ImageFont.FreeTypeFont:
    for file in files:
        try:
            return ImageFont.truetype(file, EM)
        except OSError:
            continue
    default = ImageFont.load_default(EM)
    assert isinstance(default, ImageFont.FreeTypeFont)  # Pillow's wheels always have FreeType
    return default
