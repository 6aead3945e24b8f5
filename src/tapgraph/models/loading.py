"""Loading a model into this process, with one clear message when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from tapgraph.errors import ModelError, TapgraphError


@contextmanager
def loading(name_or_folder: str, kind: str) -> Iterator[None]:
    try:
        yield
    except TapgraphError, ImportError:
        raise
    except Exception as error:  # the hub, torch and safetensors have no common base
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise ModelError(f"cannot load {name_or_folder} ({cause}); give the name or the folder of {kind}") from None
