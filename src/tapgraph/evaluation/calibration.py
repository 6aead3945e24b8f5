"""Whether targets come true as often as their confidence says."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

_BANDS = 5


class Forecast(NamedTuple):
    rule: str
    confidence: float
    came_true: bool


@dataclass(frozen=True)
class Reliability:
    """Of `n` targets: their mean confidence, the share that came true, and the expected calibration error."""

    n: int
    confidence: float
    came_true: float
    ece: float


@dataclass(frozen=True)
class Calibration:
    overall: Reliability | None
    by_confidence: dict[str, Reliability]
    by_rule: dict[str, Reliability]


def calibration(forecasts: Sequence[Forecast]) -> Calibration:
    rules = sorted({forecast.rule for forecast in forecasts})
    by_rule = {rule: _reliability([f for f in forecasts if f.rule == rule]) for rule in rules}
    return Calibration(
        _reliability(forecasts) if forecasts else None,
        {name: _reliability(band) for name, band in _bands(forecasts).items()},
        dict(sorted(by_rule.items(), key=lambda item: -item[1].n)),
    )


def _bands(forecasts: Sequence[Forecast]) -> dict[str, list[Forecast]]:
    bands: dict[str, list[Forecast]] = {}
    for forecast in sorted(forecasts, key=lambda forecast: forecast.confidence):
        band = min(int(forecast.confidence * _BANDS), _BANDS - 1)
        bands.setdefault(f"{band / _BANDS:.1f}-{(band + 1) / _BANDS:.1f}", []).append(forecast)
    return bands


def _reliability(forecasts: Sequence[Forecast]) -> Reliability:
    gaps = (abs(sum(f.confidence - f.came_true for f in band)) for band in _bands(forecasts).values())
    return Reliability(
        len(forecasts),
        fmean(forecast.confidence for forecast in forecasts),
        fmean(forecast.came_true for forecast in forecasts),
        sum(gaps) / len(forecasts),
    )
