"""A measured figure with its n, and tables of them for the terminal and for the report."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_Z_95 = 1.96


@dataclass(frozen=True)
class Figure:
    """A mean of `n` values. It is None if there were none."""

    value: float | None
    n: int

    @classmethod
    def mean(cls, values: Iterable[float]) -> Figure:
        listed = list(values)
        return cls(math.fsum(listed) / len(listed) if listed else None, len(listed))

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for a figure that is a share."""
        if self.value is None:
            return 0.0, 1.0
        slack = _Z_95**2 / self.n
        half = math.sqrt(slack * self.value * (1 - self.value) + slack**2 / 4)
        return max(0.0, (self.value + slack / 2 - half) / (1 + slack)), min(
            1.0, (self.value + slack / 2 + half) / (1 + slack)
        )

    def __str__(self) -> str:
        return "-" if self.value is None else f"{self.value:.3f} (n={self.n:,})"


Cell = Figure | float | int | str


@dataclass(frozen=True)
class Table:
    """Each row starts with its name. The title heads that column."""

    title: str
    note: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def cell_text(cell: Cell) -> str:
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)
