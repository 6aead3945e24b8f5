"""The errors that tapgraph raises. Each message is one line that names the cause and the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class TapgraphError(Exception):
    """The base of every error that tapgraph raises on purpose."""


class InputError(TapgraphError):
    """A file, an action or a name that cannot be used."""


class GraphError(TapgraphError):
    """A graph that cannot be reached, read or written."""


class SetupError(TapgraphError):
    """Something that must be installed is missing."""


class ModelError(TapgraphError):
    """A model or its server cannot be used. Other requests would fail too."""


class ReplyError(ModelError):
    """One request to a model got no usable reply. Others still may."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Put the imports of an optional feature in this block."""
    try:
        yield
    except ImportError as error:
        missing = (error.name or "a package").partition(".")[0]
        raise SetupError(f'{feature} needs {missing}; run `pip install ".[{extra}]"` in the clone') from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing if no known word is close."""
    close = get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
