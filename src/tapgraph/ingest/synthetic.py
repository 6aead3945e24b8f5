"""Screens that their files call synthetic go into an app of their own, so that they join no page of a real one."""

from msgspec.structs import replace

from tapgraph.graph.schema import NO_APP, SYNTHETIC, unpack_elements
from tapgraph.ingest.loading import Loaded
from tapgraph.screen.screen import Screen
from tapgraph.screen.screenshot import Screenshot


def synthetic_app(app: str) -> str:
    return (app or NO_APP).removesuffix(SYNTHETIC) + SYNTHETIC


def set_apart(loaded: Loaded) -> Loaded:
    """Its id changes with its app, so even a copy of a real screen is another screen.

    It has no glance, so a bare screenshot never borrows its made-up hierarchy.
    """
    node, app = loaded.node, synthetic_app(loaded.node.app)
    screenshot = Screenshot(node.screenshot, b"") if node.screenshot else None
    elements = unpack_elements(node.elements)
    screen = Screen(node.width, node.height, elements, app, node.activity, screenshot, node.from_pixels)
    return loaded._replace(node=replace(node, id=screen.id, app=app, glance=""))
