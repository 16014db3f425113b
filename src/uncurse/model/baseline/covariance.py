"""The covariance of series shaped (geo, period), where each geo has a part of its own and all share one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray

_NEGLIGIBLE = 1e-4  # a shared direction whose variance is under this share of the geos' own is left out
_SMALL_MATRIX = 40


@dataclass(frozen=True, eq=False)
class Covariance:
    """Work grows with the number of geos, not with its cube, since what they share has low rank.

    Attributes
    ----------
    own
        Each geo's own covariance, shape (geo, period, period).
    national, loading
        The covariance (period, period) of one series, and how much of it reaches each geo and period.
    columns
        Shape (column, geo, period). Each has one standard normal coefficient for all geos.
    """

    own: FloatArray
    national: FloatArray
    loading: FloatArray
    columns: FloatArray

    def whiten(self, series: FloatArray) -> FloatArray:
        """From (..., geo, period) to (..., observation), under which this covariance is the identity."""
        inner, directions, variance = self._whitening
        by_geo = series.reshape(-1, *self.loading.shape).transpose(1, 0, 2) @ inner.transpose(0, 2, 1)
        flat = by_geo.transpose(1, 0, 2).reshape(*series.shape[:-2], self.loading.size)
        directions = directions.reshape(self.loading.size, len(variance))
        return flat - (flat @ directions * (1 - 1 / np.sqrt(1 + variance))) @ directions.T

    def solve(self, series: FloatArray) -> FloatArray:
        """The inverse covariance times a series (geo, period), or times each of several."""
        inner, stacked = self._whitening[0], series.reshape(-1, *self.loading.shape)
        own = (stacked.transpose(1, 0, 2) @ inner.transpose(0, 2, 1) @ inner).transpose(1, 0, 2)
        shared = np.tensordot(np.tensordot(stacked, self._taken, 2), self._taken, (1, 2))
        return (own - shared).reshape(series.shape)

    @cached_property
    def precisions(self) -> tuple[FloatArray, FloatArray]:
        """The inverse covariance within each geo (geo, period, period), and along the national series."""
        within = np.array([inner.T @ inner for inner in self._whitening[0]])
        across = np.einsum("gs,gst,gt->st", self.loading, within, self.loading)
        if self._taken.size:
            taken = np.einsum("gt,gtk->tk", self.loading, self._taken)
            within -= self._taken @ self._taken.transpose(0, 2, 1)
            across -= taken @ taken.T
        return within, across

    def draw(self, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Series with this covariance, shape (draw, geo, period)."""
        n_geos, n_periods = self.loading.shape
        own = _root(self.own) @ rng.normal(size=(n_geos, n_periods, n_draws))
        national = rng.normal(size=(n_draws, 1, n_periods)) @ _root(self.national).T
        columns = np.tensordot(rng.normal(size=(n_draws, len(self.columns))), self.columns, 1)
        return own.transpose(2, 0, 1) + national * self.loading + columns

    @cached_property
    def _whitening(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """What whitens each geo's own part; then the shared part's directions, and their variances."""
        if len(self.own) == 1:
            shared = (
                self.national * (self.loading.T @ self.loading) + self.columns[:, 0].T @ self.columns[:, 0]
            )
            return _inverse_lower(_root(self.own + shared)), np.empty((*self.loading.shape, 0)), np.empty(0)
        inner = _inverse_lower(_root(self.own))
        parts = inner * self.loading[:, None] @ _root(self.national), inner @ self.columns.transpose(1, 2, 0)
        shared = np.concatenate(parts, axis=2).reshape(self.loading.size, -1)
        variance, mix = np.linalg.eigh(shared.T @ shared)
        kept = variance > max(_NEGLIGIBLE, 1e-13 * variance[-1])
        directions = shared @ (mix[:, kept] / np.sqrt(variance[kept]))
        return inner, directions.reshape(*self.loading.shape, -1), variance[kept]

    @cached_property
    def _taken(self) -> FloatArray:
        """The inverse is that of the geos' own parts, less the square of this (geo, period, rank)."""
        inner, directions, variance = self._whitening
        return inner.transpose(0, 2, 1) @ (directions * np.sqrt(variance / (1 + variance)))


def _root(matrices: FloatArray) -> FloatArray:
    """The Cholesky factor, of a matrix that may be singular but for rounding."""
    steadied, diagonal = matrices.copy(), np.arange(matrices.shape[-1])
    steadied[..., diagonal, diagonal] *= 1 + 1e-11
    return np.linalg.cholesky(steadied).astype(float, copy=False)


def _inverse_lower(lower: FloatArray) -> FloatArray:
    """By halves. NumPy has no triangular solve, and SciPy takes longer to import than a fit does to run."""
    if lower.shape[-1] < _SMALL_MATRIX:
        return np.linalg.inv(lower).astype(float, copy=False)
    half, inverse = lower.shape[-1] // 2, np.zeros_like(lower)
    top = inverse[..., :half, :half] = _inverse_lower(lower[..., :half, :half])
    bottom = inverse[..., half:, half:] = _inverse_lower(lower[..., half:, half:])
    inverse[..., half:, :half] = -bottom @ (lower[..., half:, :half] @ top)
    return inverse
