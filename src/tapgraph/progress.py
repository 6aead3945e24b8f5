"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[float, int], None]  # how much is done, of how much
