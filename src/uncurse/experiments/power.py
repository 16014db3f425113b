"""Choosing geos on the earlier part of the past, and measuring the choice on the later part."""

from dataclasses import dataclass

import numpy as np
from scipy.special import nctdtrinc, ndtri, stdtrit

from uncurse.arrays import FloatArray, IntArray
from uncurse.experiments.assignment import Room, assign
from uncurse.experiments.placebos import Placebos, Spread, calibrated, in_the_past, strays
from uncurse.experiments.shares import Shares, recent_size

POWER = 0.8
MARGIN = 1.1  # noise varies over time, and a rough spell takes more power than a calm one gives
_CHOOSING = 0.6  # of the past
_HEED_DRIFT = 0.6


@dataclass(frozen=True, eq=False)
class Precision:
    """The relative error that a cell's reading will have, and the pretend tests that say so."""

    spread: Spread
    placebos: Placebos

    @property
    def standard_error(self) -> float:
        """That of a normal error with the same 90% interval."""
        return float(self.spread.scale * stdtrit(self.spread.freedom, 0.95) / ndtri(0.95))

    def detectable(self, level: float) -> float:
        """The relative lift whose interval at `level` excludes zero with probability POWER."""
        freedom = self.spread.freedom
        return float(
            nctdtrinc(freedom, 1 - POWER, stdtrit(freedom, (1 + level) / 2)) * self.spread.scale * MARGIN
        )


def choosing_periods(n_past: int, periods: int) -> int:
    """How many periods choose the geos. At least one test's length is left to measure them."""
    return min(round(_CHOOSING * n_past), n_past - periods)


def choose_geos(
    outcome: FloatArray, periods: int, days: float, room: Room, rng: np.random.Generator
) -> IntArray:
    """Each geo's cell. Of the later periods, only the geos' sizes are used."""
    size, n_choosing = recent_size(outcome, days), choosing_periods(len(outcome), periods)
    shares = Shares.of(outcome[:n_choosing], n_choosing, days)
    covariance = shares.covariance(shares.relevance(0), _drift(shares, min(periods, n_choosing // 3)))
    return assign(covariance, size / size.sum(), room, rng)


def _drift(shares: Shares, periods: int) -> FloatArray:
    """How much further each geo strays over a whole test than its single surprises suggest."""
    misses, deviation = shares.misses(np.arange(1, shares.n_past - periods + 1), periods)
    precision = np.linalg.inv(shares.covariance(shares.relevance(0))).astype(float)
    squares = (strays(misses / deviation[:, None], precision) ** 2).mean(axis=0) + 1e-12
    return np.sqrt(1 - _HEED_DRIFT + _HEED_DRIFT * squares / np.median(squares))


def measure(treated: FloatArray, controls: FloatArray, periods: int, days: float, *, first: int) -> Precision:
    """A cell's precision, from pretend tests that start at `first` or later."""
    shares = Shares.of(np.column_stack([treated, controls]), len(treated), days, n_treated=treated.shape[1])
    past = in_the_past(shares, periods, first=first)
    return Precision(calibrated(past, float(past.variance.mean()), None, controls.shape[1]), past)
