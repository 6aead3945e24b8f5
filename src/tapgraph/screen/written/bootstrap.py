"""The most common Bootstrap 5 classes as plain CSS, because a sanitised page cannot load the framework's stylesheet."""

from collections.abc import Collection

_RESET = (
    "*,:before,:after{box-sizing:border-box}body{font-size:16px;line-height:1.5;color:#212529;background-color:#fff}"
    "h1,h2,h3,h4,h5,h6{margin:0 0 8px;font-weight:500;line-height:1.2}p,ul,ol{margin:0 0 16px}a{color:#0d6efd}"
    "button,input,select,textarea{font:inherit;margin:0}img,svg{vertical-align:middle}small{font-size:.875em}"
    "hr{margin:16px 0;border:0;border-top:1px solid;opacity:.25}"
)
_THEME_COLORS = {
    "primary": "#0d6efd", "secondary": "#6c757d", "success": "#198754", "danger": "#dc3545", "warning": "#ffc107",
    "info": "#0dcaf0", "light": "#f8f9fa", "dark": "#212529", "white": "#fff", "black": "#000",
}  # fmt: skip
_LIGHT_COLORS = ("warning", "info", "light", "white")
_BORDER = "1px solid #dee2e6"
_SPACERS = {"0": "0", "1": "4px", "2": "8px", "3": "16px", "4": "24px", "5": "48px", "auto": "auto"}
_EDGES = {"top": "top", "bottom": "bottom", "start": "left", "end": "right"}
_SPACING_SIDES = {"": "", "x": "-inline", "y": "-block"} | {name[0]: f"-{edge}" for name, edge in _EDGES.items()}
_HEADING_SIZES = dict(enumerate((27, 24, 23, 21, 20, 16), 1))  # at a phone's viewport width
_ALIGNMENTS = {name: name for name in ("start", "end", "center", "baseline", "stretch")}
_DISTRIBUTIONS = {name: f"space-{name}" for name in ("between", "around", "evenly")}
_FONT_WEIGHTS = {"light": 300, "normal": 400, "medium": 500, "semibold": 600, "bold": 700}
_RADII = {"": "6px", "-0": "0", "-1": "4px", "-2": "6px", "-3": "8px", "-4": "16px", "-5": "32px"}
_FIELD = f"display:block;width:100%;padding:6px 12px;border:{_BORDER};border-radius:6px;background-color:#fff"
_BAR = "position:fixed;left:0;right:0;z-index:1030"

# Both tables are in cascade order: a later class overrides an earlier one.
_COMPONENTS = (
    dict.fromkeys(("container", "container-fluid"), "width:100%;padding-inline:12px;margin-inline:auto")
    | {"row": "--gutter:24px;display:flex;flex-wrap:wrap;margin-inline:calc(var(--gutter) / -2)"}
    | {f"g{axis}-{step}": f"--gutter:{size}" for axis in ("", "x") for step, size in _SPACERS.items() if step.isdigit()}
    | {"g-0": "--gutter:0px", "gx-0": "--gutter:0px", "col": "flex:1 0 0%", "col-auto": "flex:none;width:auto"}
    | {f"col-{span}": f"flex:none;width:calc(100% * {span} / 12)" for span in range(1, 13)}
    | {f"h{level}": f"font-size:{size}px;font-weight:500" for level, size in _HEADING_SIZES.items()}
    | {"small": "font-size:.875em", "lead": "font-size:20px;font-weight:300", "img-fluid": "max-width:100%"}
    | {"btn": "display:inline-block;padding:6px 12px;border:1px solid #0000;border-radius:6px;background:none;"
       "color:#212529;text-align:center;text-decoration:none;cursor:pointer"}
    | {"btn-sm": "padding:4px 8px;font-size:14px", "btn-lg": "padding:8px 16px;font-size:20px"}
    | {"btn-link": "color:#0d6efd;text-decoration:underline"}
    | {f"btn-outline-{name}": f"color:{color};border-color:{color}" for name, color in _THEME_COLORS.items()}
    | {"badge": "display:inline-block;padding:.35em .65em;font-size:.75em;font-weight:700;line-height:1;color:#fff;"
       "border-radius:6px"}
    | {
        f"{prefix}-{name}": f"background-color:{color};color:{'#000' if name in _LIGHT_COLORS else '#fff'}"
        for prefix in ("btn", "text-bg") for name, color in _THEME_COLORS.items()
    }
    | {"card": f"display:flex;flex-direction:column;border:{_BORDER};border-radius:6px;background-color:#fff"}
    | {"card-body": "flex:auto;padding:16px", "card-header": f"padding:8px 16px;border-bottom:{_BORDER}"}
    | {"list-group": "display:flex;flex-direction:column;padding-left:0;margin-bottom:0"}
    | {"list-group-item": f"display:block;padding:8px 16px;margin-top:-1px;border:{_BORDER};background-color:#fff;"
       "color:#212529;text-decoration:none"}
    | {"list-unstyled": "padding-left:0;list-style:none", "form-control": _FIELD, "form-select": _FIELD}
    | {"form-label": "display:inline-block;margin-bottom:8px", "input-group": "display:flex;width:100%"}
    | {"navbar": "display:flex;flex-wrap:wrap;align-items:center;justify-content:space-between;padding:8px 0"}
    | {"navbar-brand": "font-size:20px;color:inherit;text-decoration:none"}
    | {"nav": "display:flex;flex-wrap:wrap;padding-left:0;margin-bottom:0;list-style:none"}
    | {"nav-link": "display:block;padding:8px 16px;text-decoration:none"}
    | {"fixed-top": f"{_BAR};top:0", "fixed-bottom": f"{_BAR};bottom:0", "sticky-top": "position:sticky;top:0"}
    | {"text-truncate": "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"}
    | {"visually-hidden": "display:none"}
)  # fmt: skip
_UTILITIES = (
    {f"d-{name}": f"display:{name}" for name in ("none", "inline", "inline-block", "block", "grid", "flex")}
    | {"d-inline-flex": "display:inline-flex", "flex-fill": "flex:auto"}
    | {f"flex-{name}": f"flex-direction:{name}" for name in ("row", "column", "row-reverse", "column-reverse")}
    | {f"flex-{name}": f"flex-wrap:{name}" for name in ("wrap", "nowrap")}
    | {f"flex-{name}-{factor}": f"flex-{name}:{factor}" for name in ("grow", "shrink") for factor in (0, 1)}
    | {
        f"{prefix}-{name}": f"{prefix}:{value}"
        for prefix in ("justify-content", "align-items", "align-self")
        for name, value in (_ALIGNMENTS | _DISTRIBUTIONS).items()
    }
    | {
        f"{prefix[0]}{side}-{step}": f"{prefix}{suffix}:{size}"
        for prefix in ("margin", "padding")
        for side, suffix in _SPACING_SIDES.items()
        for step, size in _SPACERS.items()
    }
    | {f"gap-{step}": f"gap:{size}" for step, size in _SPACERS.items()}
    | {f"{name[0]}-{percent}": f"{name}:{percent}%" for name in ("width", "height") for percent in (25, 50, 75, 100)}
    | {"vw-100": "width:100vw", "vh-100": "height:100vh", "min-vh-100": "min-height:100vh"}
    | {f"position-{name}": f"position:{name}" for name in ("relative", "absolute", "fixed", "sticky")}
    | {f"{name}-{percent}": f"{edge}:{percent}%" for name, edge in _EDGES.items() for percent in (0, 50, 100)}
    | {"translate-middle": "translate:-50% -50%", "translate-middle-x": "translate:-50% 0"}
    | {"translate-middle-y": "translate:0 -50%", "text-nowrap": "white-space:nowrap"}
    | {f"overflow-{name}": f"overflow:{name}" for name in ("auto", "hidden", "scroll")}
    | {f"text-{name}": f"text-align:{name}" for name in ("start", "center", "end")}
    | {"text-uppercase": "text-transform:uppercase", "text-decoration-none": "text-decoration:none"}
    | {f"fs-{level}": f"font-size:{size}px" for level, size in _HEADING_SIZES.items()}
    | {f"fw-{name}": f"font-weight:{weight}" for name, weight in _FONT_WEIGHTS.items()}
    | {"fst-italic": "font-style:italic", "lh-1": "line-height:1", "text-muted": "color:#6c757d"}
    | {"border": f"border:{_BORDER}", "border-0": "border:0", "bg-transparent": "background-color:transparent"}
    | {f"border-{name}": f"border-{edge}:{_BORDER}" for name, edge in _EDGES.items()}
    | {
        f"{prefix}-{name}": f"{css_property}:{color}"
        for prefix, css_property in (("text", "color"), ("bg", "background-color"), ("border", "border-color"))
        for name, color in _THEME_COLORS.items()
    }
    | {f"rounded{name}": f"border-radius:{radius}" for name, radius in _RADII.items()}
    | {"rounded-circle": "border-radius:50%", "rounded-pill": "border-radius:800px"}
    | {f"shadow{size}": "box-shadow:0 2px 6px #0002" for size in ("", "-sm", "-lg")}
    | {f"opacity-{percent}": f"opacity:{percent}%" for percent in (0, 25, 50, 75, 100)}
)  # fmt: skip
_COLUMN_RULE = ".row>*{width:100%;padding-inline:calc(var(--gutter) / 2)}"


def build_bootstrap_sheet(classes: Collection[str]) -> str:
    """Return rules for the known `classes`, to precede the page's CSS. Utilities are `!important`, as in Bootstrap."""
    headings = "".join(f"h{level}{{font-size:{size}px}}" for level, size in _HEADING_SIZES.items())
    components = "".join(f".{name}{{{style}}}" for name, style in _COMPONENTS.items() if name in classes)
    utilities = "".join(f".{name}{{{style}!important}}" for name, style in _UTILITIES.items() if name in classes)
    return _RESET + headings + _COLUMN_RULE + components + utilities
