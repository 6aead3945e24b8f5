"""A model's reply as a page that runs no script and loads nothing, in any browser."""

import base64
import re
from collections.abc import Mapping
from html import escape
from typing import Any, NamedTuple

import lxml.html
import nh3
from lxml.etree import LxmlError

from tapgraph.errors import InputError
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.html.css import FAMILIES
from tapgraph.screen.written.bootstrap import build_bootstrap_sheet
from tapgraph.screen.written.styles import FORM, safe_sheet, safe_value
from tapgraph.screen.written.utilities import RESET, utility_sheet

MAX_REPLY_CHARACTERS = 400_000
MAX_NODES = 5000
MAX_DEPTH = 100

_TAGS = set(
    """a address article aside b blockquote br button canvas caption center code dd del details div dl dt em fieldset
    figcaption figure footer h1 h2 h3 h4 h5 h6 header hr i img input label legend li main mark menu nav ol option p
    picture pre progress s section select small span strong sub summary sup table tbody td textarea tfoot th thead time
    tr u ul
    svg circle defs ellipse g line linearGradient path polygon polyline radialGradient rect stop text""".split()  # noqa: SIM905
)
_ATTRIBUTES = set(
    """alt aria-checked aria-label aria-selected checked class colspan data-id data-picture data-tap dir disabled height
    id lang max min open placeholder role rows rowspan selected style type value width
    cx cy d fill fill-rule offset opacity points r rx ry stop-color stroke stroke-linecap stroke-linejoin stroke-width
    transform viewBox x x1 x2 y y1 y2""".split()  # noqa: SIM905
)
_AS_CSS = ("style", "fill", "stroke")
_WITHOUT_CONTENT = {"script", "style", "title", "template", "noscript", "iframe", "object", "foreignObject"}
_CLEAR_PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
_HEAD = (
    '<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'\">"
)
_DEFAULTS = (
    f"body{{margin:0;min-height:100%;font-family:{FAMILIES['sans']}}}"
    f"{FORM}{{display:block}}[data-picture]{{background:#e3e5e8}}"
)
_END = "</body>\n"
_PICTURE = re.compile(r"\[(?:img|image|icon|photo|picture|avatar|logo)\b[:\s]*(.*)\]", re.IGNORECASE | re.DOTALL)
_BOOTSTRAP = re.compile(r"bootstrap(?!-icons)", re.IGNORECASE)
_DOCUMENT = re.compile(r"<(?:!doctype|html)\b", re.IGNORECASE)
_FRAGMENT = re.compile(r"<(?:head|style|body|div|main|header|section)\b", re.IGNORECASE)


class SafePage(NamedTuple):
    html: str  # each node has a `data-id`, and the body's is 0
    pictures: dict[int, str]  # the description of each image slot, by that id
    has_content: bool


def sanitise(reply: str, size: tuple[int, int], canvas: tuple[int, int] | None = None) -> SafePage:
    """The page in a reply, without the words around it. `canvas` is the size it was written for, if another."""
    canvas = canvas or size
    document = _parsed(reply)
    sheet = "\n".join(style.text or "" for style in document.iter("style"))
    classes = {name for node in document.iter("*") for name in node.get("class", "").split()}
    # Both frameworks define names such as `p-3`, with different values.
    if _BOOTSTRAP.search(" ".join([sheet, *document.xpath("//link/@href")])):
        sheet = build_bootstrap_sheet(classes) + sheet
    elif "tailwind" in reply.lower():
        sheet = RESET + sheet + utility_sheet(classes)
    body = document.body
    pictures = _label(body)
    inner = escape(body.text or "") + "".join(lxml.html.tostring(node, encoding="unicode") for node in body)
    clean = nh3.clean(
        inner,
        tags=_TAGS | {FORM},
        clean_content_tags=_WITHOUT_CONTENT,
        attributes={"*": _ATTRIBUTES},
        attribute_filter=lambda _, name, value: safe_value(value, canvas) if name in _AS_CSS else value,
        set_tag_attribute_values={"img": {"src": _CLEAR_PIXEL}},
        link_rel=None,
    )
    own = f'class="{escape(body.get("class", ""))}" style="{escape(safe_value(body.get("style", ""), canvas))}"'
    sheets = _DEFAULTS, safe_sheet(sheet, canvas, size), _frame(size, canvas)
    styles = "".join(f"<style>{css}</style>" for css in sheets)
    has_content = bool(pictures or nh3.clean(clean, tags=set()).strip())
    return SafePage(f'{_HEAD}{styles}<body data-id="0" {own}>{clean}{_END}', pictures, has_content)


def with_pictures(html: str, pictures: Mapping[int, bytes]) -> str:
    """A safe page with these PNGs in its slots."""
    rules = "".join(
        f'[data-id="{int(node)}"]{{background:url(data:image/png;base64,{base64.b64encode(png).decode()}) '
        "center/cover!important}"
        for node, png in pictures.items()
    )
    return f"{html.removesuffix(_END)}<style>{rules}</style>{_END}" if rules else html


def _parsed(reply: str) -> Any:
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise InputError(f"the page is longer than the limit of {MAX_REPLY_CHARACTERS:,} characters")
    reply = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", reply.rpartition("</think>")[2])
    start = _DOCUMENT.search(reply) or _FRAGMENT.search(reply)
    if not start:
        raise InputError("the reply holds no HTML page")
    page = re.split(r"(?i)</html>|```", reply[start.start() :], maxsplit=1)[0]
    try:
        document: Any = lxml.html.document_fromstring(page, ensure_head_body=True)
    except LxmlError, ValueError:
        raise InputError("the reply holds no HTML page") from None
    nodes = list(document.iter("*"))
    if len(nodes) > MAX_NODES:
        raise InputError(f"the page has more than the limit of {MAX_NODES:,} nodes")
    if any(len(list(node.iterancestors())) > MAX_DEPTH for node in nodes):
        raise InputError(f"the page is nested deeper than the limit of {MAX_DEPTH}")
    return document


def _label(body: Any) -> dict[int, str]:
    """Numbers the nodes, and keeps what the sanitiser would lose: which take taps, and which are pictures."""
    pictures = {}
    for number, node in enumerate(body.iterdescendants("*"), 1):
        node.set("data-id", str(number))
        if node.tag == "form":
            node.tag = FORM
        if "onclick" in node.attrib:
            node.set("data-tap", "")
        if node.get("type", "").lower() == "password" and node.get("value"):
            node.set("value", PASSWORD_MASK)
        bracketed = None if len(node) else _PICTURE.fullmatch((node.text or "").strip())
        if bracketed:
            node.text = None
        if bracketed or node.tag == "img" or "data-picture" in node.attrib:
            description = bracketed[1] if bracketed else node.get("data-picture") or node.get("alt", "")
            pictures[number] = " ".join(description.split())
            node.set("data-picture", "")
    return pictures


def _frame(size: tuple[int, int], canvas: tuple[int, int]) -> str:
    """Fits the canvas to the screen, and holds the page still."""
    fit = f"transform:scale({size[0] / canvas[0]:g},{size[1] / canvas[1]:g})!important;transform-origin:0 0!important"
    return (
        f"html{{width:{canvas[0]}px!important;height:{canvas[1]}px!important;overflow:hidden!important;{fit}}}"
        "*,:before,:after{animation:none!important;transition:none!important;scrollbar-width:none!important}"
    )
