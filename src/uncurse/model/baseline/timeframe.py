"""A history's periods, and the size of the business in each, to which every baseline term is scaled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray
from uncurse.data.history import History

YEAR = 365.25
_SIZE_DAYS, _SWING_DAYS = 120.0, 28.0
_SMALLEST = 0.05  # of the mean outcome: noise does not vanish with sales


@dataclass(frozen=True, eq=False)
class Timeframe:
    """Series are shaped (geo, period), in multiples of each geo's `unit`.

    Attributes
    ----------
    edges
        The first day of each period, and the day after the last.
    unit
        Each geo's mean outcome.
    outcome
        Where it is not `observed`, the geo's mean.
    """

    edges: DateArray
    period_days: float
    unit: FloatArray
    outcome: FloatArray
    observed: BoolArray

    @classmethod
    def of(cls, history: History) -> "Timeframe":
        observed, known = history.observed.T, np.nan_to_num(history.outcome.T)
        counts = np.maximum(observed.sum(axis=1), 1)
        unit = np.abs(known).sum(axis=1) / counts
        unit = np.maximum(unit, 1e-6 * unit.max())
        outcome = np.where(observed, known, (known.sum(axis=1) / counts)[:, None]) / unit[:, None]
        edges = np.append(history.dates, history.cadence.after(history.dates, 1))
        return cls(edges, history.period_days, unit, outcome, observed)

    @property
    def shares(self) -> FloatArray:
        """Each geo's share of the outcome."""
        return self.unit / self.unit.sum()

    @cached_property
    def seen(self) -> BoolArray:
        """The periods in which some outcome is known."""
        return np.asarray(self.observed.any(axis=0))

    @cached_property
    def days(self) -> FloatArray:
        return (self.edges[:-1] - self.edges[0]).astype(float)

    @cached_property
    def size(self) -> FloatArray:
        """The national level over some months, which season, events and controls multiply."""
        return self._national_level(_SIZE_DAYS)

    @cached_property
    def swing(self) -> FloatArray:
        """The national level over some weeks, to which noise is proportional."""
        return self._national_level(_SWING_DAYS)

    @cached_property
    def loading(self) -> FloatArray:
        """Each geo's level over the national one."""
        if len(self.unit) == 1:
            return np.ones(self.outcome.shape)
        return np.clip(
            self._level(self.outcome, self.observed.astype(float), _SIZE_DAYS) / self.size, 0.3, 3.0
        )

    def smoothed(self, series: FloatArray, days: float, weight: FloatArray | None = None) -> FloatArray:
        """A weighted running mean along the last axis, under a bell whose SD is `days`."""
        n_periods = len(self.days)
        apart = np.abs(np.arange(1 - n_periods, n_periods)) / max(days / self.period_days, 1.0)
        # The faint tails carry the nearest values across a long gap, and past the last outcome.
        bell = np.exp(-0.5 * np.minimum(apart, 10) ** 2) + 1e-4 / (1 + apart) ** 6
        if weight is None:
            return filtered(series, bell) / filtered(np.ones(n_periods), bell)
        # Far into a gap the weights are below the rounding of `filtered`, so these sums are made one by one.
        both = np.array(np.broadcast_arrays(series * weight, weight))
        totals = np.reshape(
            [np.convolve(bell, row, "valid") for row in both.reshape(-1, n_periods)], both.shape
        )
        return np.asarray(totals[0] / (totals[1] + 1e-300))

    def mean(self, series: FloatArray) -> FloatArray:
        """Each geo's mean where the outcome is known, shape (..., geo, 1)."""
        counts = np.maximum(self.observed.sum(axis=1, keepdims=True), 1)
        return (series * self.observed).sum(axis=-1, keepdims=True) / counts

    def centred(self, series: FloatArray) -> FloatArray:
        """Each geo's series less its mean, and zero where the outcome is not known."""
        return (series - self.mean(series)) * self.observed

    def _national_level(self, days: float) -> FloatArray:
        weight = self.shares @ self.observed
        national = self.shares @ (self.outcome * self.observed) / np.maximum(weight, 1e-12)
        return self._level(national, weight, days)

    def _level(self, series: FloatArray, weight: FloatArray, days: float) -> FloatArray:
        """A running geometric mean in which spikes count for little."""
        logs, known = np.log(np.maximum(np.abs(series), _SMALLEST)), weight > 0
        level = self.smoothed(logs, days, weight)
        for _ in range(2):
            gap = np.abs(logs - level) * known
            usual = gap.sum(axis=-1, keepdims=True) / np.maximum(known.sum(axis=-1, keepdims=True), 1) + 1e-9
            level = self.smoothed(logs, days, weight / (1 + (gap / (2 * usual)) ** 2))
        return np.exp(level)


def filtered(series: FloatArray, weights: FloatArray) -> FloatArray:
    """Weighted sums along the last axis. `weights` are by lag, from `1 - n_periods` to `n_periods - 1`."""
    n_periods = series.shape[-1]
    length = 64 * -(-len(weights) // 64)  # the transform is slow at lengths with few factors
    whole = np.fft.irfft(np.fft.rfft(series, length) * np.fft.rfft(weights, length), length)
    return whole[..., n_periods - 1 : 2 * n_periods - 1]
