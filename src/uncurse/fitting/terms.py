"""The columns from which a baseline is built."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.history import History

_YEAR = 365.25
_MOST_KNOTS = 48
_SMOOTH_HARMONICS = 3


@dataclass(frozen=True, eq=False)
class Terms:
    """Trend and season over time, shape (term, period). Terms of one group share a prior SD.

    Each group is scaled so that unit coefficients move the baseline by about 1.
    """

    columns: FloatArray
    group: np.ndarray


def time_terms(history: History, n_fitted: int) -> Terms:
    """Terms for every period, with knots laid over the first `n_fitted`."""
    days = history.period_days
    time = np.arange(len(history.dates), dtype=float)
    groups = [*_trend(time, n_fitted, days), *_season(time, days)]
    # Spend before the history is assumed, and the error of that assumption fades like a carry-over.
    groups.append(0.6 ** (time[None] * days / 7))
    spreads = [np.sqrt(group[:, :n_fitted].var(axis=1).sum()) for group in groups[:-1]] + [1.0]
    columns = np.concatenate([group / spread for group, spread in zip(groups, spreads, strict=True)])
    columns -= columns[:, :n_fitted].mean(axis=1, keepdims=True)
    return Terms(columns, np.repeat(np.arange(len(groups)), [len(group) for group in groups]))


def _trend(time: FloatArray, n_fitted: int, days: float) -> list[FloatArray]:
    """A level that wanders from month to month, and a slope that changes from half-year to half-year."""

    def hinges(spacing: float) -> FloatArray:
        n_knots = int(np.clip(round(n_fitted * days / spacing), 1, min(_MOST_KNOTS, n_fitted // 2)))
        width = (n_fitted - 1) / n_knots
        return np.maximum(time / width - np.arange(n_knots)[:, None], 0)

    return [np.minimum(hinges(28), 1), hinges(_YEAR / 2), time[None]]


def _season(time: FloatArray, days: float) -> list[FloatArray]:
    """The year's broad swings, its sharp peaks, and the days of the week."""

    def waves(cycle: float, first: int, last: int, decay: float) -> list[FloatArray]:
        harmonics = np.arange(first, min(last, int(cycle / 2 + 1e-9)) + 1.0)[:, None]
        angle = 2 * np.pi * harmonics * time / cycle
        return [np.concatenate([np.sin(angle), np.cos(angle)]) / np.tile(harmonics, (2, 1)) ** decay] * bool(
            len(harmonics)
        )

    year = _YEAR / days
    return [
        *waves(year, 1, _SMOOTH_HARMONICS, 1.0),
        *waves(year, _SMOOTH_HARMONICS + 1, 12, 0.5),
        *(waves(7, 1, 3, 0.0) if days == 1 else []),
    ]


def control_terms(history: History, n_fitted: int) -> FloatArray:
    """Each control's push on each geo, in proportion to the geo's size, shape (control, geo, period)."""
    sizes = history.sizes
    terms = []
    for values in history.controls.values():
        centered = (values - values[:n_fitted].mean(axis=0)).T
        varies = np.ptp(values[:n_fitted], axis=0) > 0
        if not varies.any():
            continue
        # A count, such as a rival's sales, already grows with the geo. An index, such as a price, does not.
        log_size = np.log(sizes[varies]) - np.log(sizes[varies]).mean()
        log_spread = np.log(values[:n_fitted, varies].std(axis=0))
        is_count = log_spread @ log_size > 0.5 * log_size @ log_size > 1e-12
        term = centered if is_count else centered * sizes[:, None]
        terms.append(term / np.abs(term[:, :n_fitted]).max())
    return np.array(terms).reshape(len(terms), len(sizes), len(history.dates))
