"""A web page's DOM as a uiautomator dump."""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from lxml import etree

if TYPE_CHECKING:
    from playwright.sync_api import Page

_WIDGETS = {
    "RecyclerView": "androidx.recyclerview.widget.RecyclerView",
    "TabView": "com.google.android.material.tabs.TabLayout$TabView",
    "SurfaceView": "android.view.SurfaceView",
    "WebView": "android.webkit.WebView",
}
_TEXTS = {"text": "text", "description": "content-desc", "id": "resource-id", "autocomplete": "autocomplete"}
_FLAGS = ("clickable", "scrollable", "checkable", "checked", "selected", "focused", "password")


class Dump(NamedTuple):
    xml: bytes
    floating: bool  # a dialog, drawer or menu is open


@cache
def script(name: str) -> str:
    return files("tapgraph.ingest.recorders").joinpath(name).read_text("utf-8")


def dump_page(page: Page, app: str, size: tuple[int, int], density: float) -> Dump:
    """`size` is the screenshot's, and `density` its pixels to a CSS pixel."""
    described = json.loads(page.evaluate(script("web_dump.js")))
    scale, origin = density * described["scale"], (described["left"], described["top"]) * 2

    def add(parent: etree._Element, node: dict[str, Any]) -> None:
        left, top, right, bottom = (
            round((side - zero) * scale) for side, zero in zip(node["box"], origin, strict=True)
        )
        attributes = {"class": _WIDGETS.get(node["widget"], f"android.widget.{node['widget']}"), "package": app}
        attributes |= {name: node[key] for key, name in _TEXTS.items() if node.get(key)}
        attributes |= {flag: "true" for flag in _FLAGS if node.get(flag)}
        if "empty" in node:
            attributes["showing-hint"] = str(node["empty"]).lower()
        if node.get("disabled"):
            attributes["enabled"] = "false"
        element = etree.SubElement(parent, "node", attributes, bounds=f"[{left},{top}][{right},{bottom}]")
        for child in node.get("children", ()):
            add(element, child)

    hierarchy = etree.Element("hierarchy", rotation="0", width=str(size[0]), height=str(size[1]))
    if described["route"]:
        hierarchy.set("activity", described["route"])
    add(hierarchy, described["root"])
    return Dump(etree.tostring(hierarchy, encoding="utf-8", pretty_print=True), described["floating"])
