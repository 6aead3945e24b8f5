"""Registers `tapgraph/App-v0` with Gymnasium, without loading Gymnasium.

Gymnasium has no plugins, and takes longer to load than all of `tapgraph --help`. So if it is not loaded yet, the
registration waits until somebody imports it.
"""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

ENVIRONMENT_ID = "tapgraph/App-v0"


def register() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        _register_in(gymnasium)
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register_in(gymnasium: ModuleType) -> None:
    if ENVIRONMENT_ID not in gymnasium.registry:
        gymnasium.register(ENVIRONMENT_ID, entry_point="tapgraph.training.environment:AppEnv")


class _AfterGymnasium:
    """An import hook that leaves the finding to the other hooks, and removes itself once Gymnasium has loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _AfterGymnasium))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name and self in sys.meta_path:  # one loader may serve a whole zip
                    sys.meta_path.remove(self)
                    _register_in(module)

            spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec
