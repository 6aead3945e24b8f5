"""The commonest of Tailwind's classes as plain CSS. Some models expect its script, which a safe page cannot load."""

import re
from collections.abc import Iterable

RESET = (
    "*{box-sizing:border-box;margin:0;padding:0;border:0 solid #e5e7eb}body{line-height:1.5}"
    "h1,h2,h3,h4,button,input{font:inherit;color:inherit;background:none}ul,ol{list-style:none}svg,img{display:block}"
)
_PLAIN = (
    {name: f"display:{name}" for name in ("flex", "grid", "block", "inline-block", "inline-flex")}
    | {name: f"position:{name}" for name in ("absolute", "relative", "fixed", "sticky")}
    | {f"items-{name}": f"align-items:{name}" for name in ("start", "center", "end", "baseline")}
    | {f"self-{name}": f"align-self:{name}" for name in ("start", "center", "end")}
    | {f"justify-{name}": f"justify-content:{name}" for name in ("start", "center", "end")}
    | {f"justify-{name}": f"justify-content:space-{name}" for name in ("between", "around", "evenly")}
    | {f"text-{name}": f"text-align:{name}" for name in ("left", "center", "right")}
    | {f"grid-cols-{n}": f"grid-template-columns:repeat({n},minmax(0,1fr))" for n in range(1, 13)}
    | {f"col-span-{n}": f"grid-column:span {n}" for n in range(1, 13)}
    | {f"z-{n}": f"z-index:{n}" for n in range(0, 60, 10)}
    | {f"opacity-{n}": f"opacity:{n}%" for n in range(0, 105, 5)}
    | {f"overflow{axis}-{how}": f"overflow{axis}:{how}" for axis in ("", "-x", "-y") for how in ("hidden", "auto")}
    | {f"shadow{size}": "box-shadow:0 1px 4px #0003" for size in ("", "-sm", "-md", "-lg", "-xl")}
    | {f"font-{name}": f"font-weight:{300 + 100 * n}" for n, name in enumerate(("light", "normal", "medium"))}
    | {"font-semibold": "font-weight:600", "font-bold": "font-weight:700", "italic": "font-style:italic"}
    | {"flex-col": "flex-direction:column", "flex-wrap": "flex-wrap:wrap", "flex-1": "flex:1 1 0%"}
    | dict.fromkeys(("grow", "flex-grow"), "flex-grow:1")
    | dict.fromkeys(("shrink-0", "flex-shrink-0", "flex-none"), "flex-shrink:0")
    | {"hidden": "display:none", "uppercase": "text-transform:uppercase", "whitespace-nowrap": "white-space:nowrap"}
    | {"truncate": "overflow:hidden;text-overflow:ellipsis;white-space:nowrap", "aspect-square": "aspect-ratio:1"}
    | {"cursor-pointer": "cursor:pointer", "leading-tight": "line-height:1.25", "leading-none": "line-height:1"}
)
_FONT_SIZES = {"xs": 12, "sm": 14, "base": 16, "lg": 18, "xl": 20, "2xl": 24, "3xl": 30, "4xl": 36, "5xl": 48}
_RADII = {"": 4, "-sm": 2, "-md": 6, "-lg": 8, "-xl": 12, "-2xl": 16, "-3xl": 24, "-full": 9999}
_SIDES = {"": "", "x": "-inline", "y": "-block", "t": "-top", "r": "-right", "b": "-bottom", "l": "-left"}
_PLAIN |= {f"text-{name}": f"font-size:{size}px" for name, size in _FONT_SIZES.items()}
_PLAIN |= {f"rounded{name}": f"border-radius:{radius}px" for name, radius in _RADII.items()}
_PLAIN |= {
    "-".join(filter(None, ("border", letter, width))): f"border{side}-width:{width or 1}px"
    for letter, side in _SIDES.items()
    for width in ("", "2", "4")
}
_LENGTHS = (
    {f"{kind[0]}{letter}": kind + side for kind in ("padding", "margin") for letter, side in _SIDES.items()}
    | {name: name for name in ("inset", "top", "right", "bottom", "left", "gap")}
    | {f"{bound}{side[0]}": bound + side for bound in ("", "min-", "max-") for side in ("width", "height")}
    | {"gap-x": "column-gap", "gap-y": "row-gap", "space-x": "margin-left", "space-y": "margin-top"}
    | {"text": "font-size", "rounded": "border-radius"}
)
_COLOURED = {"bg": "background-color", "text": "color", "border": "border-color"}
_HUES = {
    "red": 0, "orange": 25, "amber": 38, "yellow": 45, "lime": 84, "green": 142, "emerald": 160, "teal": 173,
    "cyan": 189, "sky": 199, "blue": 217, "indigo": 239, "violet": 258, "purple": 271, "pink": 330, "rose": 350,
}  # fmt: skip
_GREYS = ("gray", "slate", "zinc", "neutral", "stone")
_LIGHTNESS = {50: 98, 100: 95, 200: 90, 300: 82, 400: 65, 500: 50, 600: 40, 700: 30, 800: 19, 900: 11, 950: 5}
_CLASS = re.compile(r"(-?)([a-z]+(?:-[xywh](?=-))?)-([\w./]+(?:-\d+(?:/\d+)?)?|\[[\w#.%]+\])", re.ASCII)


def utility_sheet(classes: Iterable[str]) -> str:
    """Rules for those of the classes that are known. Colours are near Tailwind's, not the same."""
    styles = {name: style for name in classes if (style := _PLAIN.get(name) or _style(name))}
    # A rule for one side must come after that for all of them.
    ordered = sorted(styles, key=lambda name: (len(styles[name].partition(":")[0]), name))
    return "".join(f'[class~="{name}"]{">*+*" * name.startswith("space-")}{{{styles[name]}}}' for name in ordered)


def _style(name: str) -> str:
    if not (found := _CLASS.fullmatch(name)):
        return ""
    sign, kind, value = found.groups()
    if kind in _COLOURED and (colour := _colour(value)):
        return f"{_COLOURED[kind]}:{colour}"
    if kind in _LENGTHS and (length := _length(value, kind)):
        return f"{_LENGTHS[kind]}:{sign}{length}"
    return ""


def _length(value: str, kind: str) -> str:
    if value.startswith("["):
        return value[1:-1]
    if re.fullmatch(r"\d{1,3}(\.5)?", value):
        return f"{4 * float(value):g}px"
    if re.fullmatch(r"\d{1,2}/[1-9]\d?", value):
        return f"calc(100% * {value})"
    return {"full": "100%", "auto": "auto", "px": "1px", "screen": f"100v{kind[-1]}"}.get(value, "")


def _colour(value: str) -> str:
    value, _, alpha = value.partition("/")
    hue, _, shade = value.partition("-")
    if value.startswith("[#") or value in ("white", "black", "transparent"):
        colour = value.strip("[]")
    elif (hue in _HUES or hue in _GREYS) and (light := {str(k): v for k, v in _LIGHTNESS.items()}.get(shade)):
        colour = f"hsl({_HUES[hue]} 80% {light + (100 - light) // 8}%)" if hue in _HUES else f"hsl(220 10% {light}%)"
    else:
        return ""
    return f"color-mix(in srgb,{colour} {alpha}%,transparent)" if alpha.isdigit() else colour
