"""Turn recordings of an app into a navigation graph that you can query, test against and step through."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tapgraph.address_space import configure_native_libraries as _configure_native_libraries
from tapgraph.registration import register as _register

if TYPE_CHECKING:
    from tapgraph.actions import Action, Click, Key, LongPress, Open, Stop, Swipe, Type, Wait, parse_action
    from tapgraph.api import Graph, open
    from tapgraph.errors import TapgraphError
    from tapgraph.ingest.recorder import Recorder
    from tapgraph.screen.screen import Screen

__all__ = [
    "Action",
    "Click",
    "Graph",
    "Key",
    "LongPress",
    "Open",
    "Recorder",
    "Screen",
    "Stop",
    "Swipe",
    "TapgraphError",
    "Type",
    "Wait",
    "open",
    "parse_action",
]
_HOMES = {
    "Graph": "api",
    "open": "api",
    "TapgraphError": "errors",
    "Recorder": "ingest.recorder",
    "Screen": "screen.screen",
}


def __getattr__(name: str) -> Any:
    """Names load when first used, so that `tapgraph --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'tapgraph' has no attribute {name!r}")
    return getattr(import_module(f"tapgraph.{_HOMES.get(name, 'actions')}"), name)


def __dir__() -> list[str]:
    return __all__


_configure_native_libraries()  # has no effect unless the process has a low virtual memory limit
_register()
