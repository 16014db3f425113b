"""A panel as shares of a common index, split into each period's surprises."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_triangular

from uncurse.arrays import BoolArray, FloatArray, IntArray, ratio
from uncurse.experiments.dynamics import days_from_anniversary, time_factor

_RECENT_DAYS = 182
_HALF_LIFE_DAYS = 365
_SAME_SEASON = 3.0  # the extra weight of the test's weeks in earlier years
_TAPER = 0.8  # the taper is itself a correlation matrix, so the product stays positive definite
_CLOSED = 0.05  # of the usual index: below it, nearly all geos were shut, and shares mean nothing


def recent_size(past: FloatArray, days: float) -> FloatArray:
    """Each geo's mean outcome per period, over the last half year."""
    return past[-round(_RECENT_DAYS / days) :].mean(axis=0)


@dataclass(frozen=True, eq=False)
class Shares:
    """outcome[t, g] = size[g] × index[t] × share[t, g], and share − 1 = factor @ surprises.

    Where some geos are treated, column 0 is their total. `parts` holds their weights in it, and
    `by_geo` the surprises of every single geo.
    """

    size: FloatArray
    index: FloatArray
    share: FloatArray
    factor: FloatArray
    surprises: FloatArray
    by_geo: FloatArray
    parts: FloatArray
    n_past: int
    days: float

    @classmethod
    def of(cls, outcome: FloatArray, n_past: int, days: float, *, n_treated: int = 0) -> "Shares":
        """Everything is fitted to the first `n_past` periods. Treated geos come first, and make no index."""
        size = recent_size(outcome[:n_past], days)
        size = np.where(size > 0, size, size.max() if size.max() > 0 else 1.0)
        scaled, weight = outcome / size, np.sqrt(size[n_treated:])
        index = scaled[:, n_treated:] @ weight / weight.sum()
        share = _carried_over(ratio(scaled, index[:, None]), index > _CLOSED)
        factor = time_factor(share[:n_past], len(outcome), days)
        by_geo = solve_triangular(factor, share - 1, lower=True, check_finite=False)
        parts = size[:n_treated] / size[:n_treated].sum()
        size = _merged(size, np.ones(n_treated))
        share, surprises = _merged(share, parts), _merged(by_geo, parts)
        return cls(size, np.maximum(index, 1e-9), share, factor, surprises, by_geo, parts, n_past, days)

    def misses(self, starts: IntArray, periods: int) -> tuple[FloatArray, FloatArray]:
        """How far each geo's mean share over each window lay from what its own past foretold.

        Returns the misses, as (window, geo), and each window's standard deviation in units of one surprise.
        """
        weights = sliding_window_view(self.index, periods)[starts]
        weights = weights / weights.sum(axis=1, keepdims=True)
        loadings = np.zeros((len(starts), len(self.index)))
        for row, weight, start in zip(loadings, weights, starts, strict=True):
            window = slice(start, start + periods)
            row[window] = weight @ self.factor[window, window]
        return loadings @ self.surprises, np.linalg.norm(loadings, axis=1)

    def relevance(self, periods: int) -> FloatArray:
        """How much each past period says about a test of `periods` that follows the past.

        Recent periods and the same season count for more, and turbulent periods for less.
        """
        surprises = self.by_geo[1 : self.n_past]
        ago = np.arange(len(surprises), 0, -1) * self.days
        same_season = days_from_anniversary(ago + periods * self.days / 2) < periods * self.days
        turbulence = (ratio(surprises, surprises.std(axis=0)) ** 2).mean(axis=1)
        weight = 0.5 ** (ago / _HALF_LIFE_DAYS) * (1 + _SAME_SEASON * same_season) / np.sqrt(turbulence + 0.3)
        return np.append(0.0, weight)  # the first surprise is the geo's level

    def covariance(self, relevance: FloatArray, stretch: FloatArray | float = 1.0) -> FloatArray:
        """How the surprises move together. Correlations are shrunk, and the weak ones the most."""
        surprises = self.by_geo[: self.n_past] * stretch
        sample = (surprises.T * relevance) @ surprises / relevance.sum()
        variance = np.maximum(np.diag(sample), 1e-3 * np.median(np.diag(sample)) + 1e-18)
        evidence = np.count_nonzero(relevance) * np.sqrt(min(self.days / 7, 1))
        correlation = sample / np.sqrt(np.outer(variance, variance))
        shrunk = sample * np.exp(_TAPER * (correlation - 1)) * evidence / (evidence + 0.4 * len(sample) + 4)
        np.fill_diagonal(shrunk, variance)
        shrunk = _merged(_merged(shrunk, self.parts).T, self.parts)
        if n := len(self.parts):  # neighbours that are treated together are as noisy as they look
            shrunk[0, 0] = max(shrunk[0, 0], self.parts @ sample[:n, :n] @ self.parts)
        return shrunk + 3 * np.median(variance)  # so that the weights on control geos add up to nearly one


def _merged(values: FloatArray, parts: FloatArray) -> FloatArray:
    """The first entries of the last axis as one, weighted by `parts`."""
    if not len(parts):
        return values
    return np.concatenate([values[..., : len(parts)] @ parts[:, None], values[..., len(parts) :]], axis=-1)


def _carried_over(share: FloatArray, is_open: BoolArray) -> FloatArray:
    """Closed periods take the shares of the last open one."""
    last_open = np.maximum.accumulate(np.where(is_open, np.arange(len(share)), np.argmax(is_open)))
    return share[last_open]
