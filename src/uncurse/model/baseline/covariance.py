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
        The covariance (period, period) of one series, and how much of it reaches each geo and period. A
        single geo gets all of it.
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
        within = _squared(self._whitening[0], np.empty(self.own.shape))
        if len(within) == 1:
            return within, within[0]
        taken = np.einsum("gt,gtk->tk", self.loading, self._taken)
        across = np.einsum("gs,gst,gt->st", self.loading, within, self.loading) - taken @ taken.T
        return within - self._taken @ self._taken.mT, across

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
            whole = (self.columns[:, 0].T @ self.columns[:, 0])[None]
            whole += self.national
            whole += self.own
            return _inverse_root(whole), np.empty((*self.loading.shape, 0)), np.empty(0)
        inner = _inverse_root(self.own)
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


# The next two go by halves, so that their work is matrix products which skip the zeros. NumPy has nothing for
# triangles, and SciPy takes longer to import than a weekly fit's algebra does to run.


def _inverse_root(matrices: FloatArray, out: FloatArray | None = None) -> FloatArray:
    """The inverse of the Cholesky factor. `out` must be zero above its diagonal."""
    half, out = matrices.shape[-1] // 2, np.zeros(matrices.shape) if out is None else out
    if 2 * half < _SMALL_MATRIX:
        out[...] = np.linalg.inv(_root(matrices))
        return out
    top = _inverse_root(matrices[..., :half, :half], out[..., :half, :half])
    below = matrices[..., half:, :half] @ top.mT
    bottom = _inverse_root(matrices[..., half:, half:] - below @ below.mT, out[..., half:, half:])
    np.matmul(bottom, -(below @ top), out=out[..., half:, :half])
    return out


def _squared(lower: FloatArray, out: FloatArray) -> FloatArray:
    """The transpose of lower triangular matrices, times them."""
    half = lower.shape[-1] // 2
    if 2 * half < 4 * _SMALL_MATRIX:
        return np.matmul(lower.mT, lower, out=out)
    below, bottom = lower[..., half:, :half], lower[..., half:, half:]
    _squared(lower[..., :half, :half], out[..., :half, :half])[...] += below.mT @ below
    _squared(bottom, out[..., half:, half:])
    out[..., :half, half:] = np.matmul(bottom.mT, below, out=out[..., half:, :half]).mT
    return out
