"""The covariance of series shaped (geo, period), where each geo has a part of its own and all share one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.baseline.factor import Factor, inverse_root
from uncurse.model.baseline.kernel import Gradient, Kernel, rows_of


@dataclass(frozen=True, eq=False)
class _Shared:
    """What several geos share, by coefficient: one for each national period, then one for each column.

    Attributes
    ----------
    root
        Of the coefficients' prior covariance.
    information
        That the geos hold on them.
    whitener
        The inverse Cholesky factor of their posterior precision, in the units of `root`.
    """

    root: FloatArray
    information: FloatArray
    whitener: FloatArray

    @cached_property
    def doubt(self) -> FloatArray:
        """A root of their posterior covariance."""
        return self.root @ self.whitener.T


@dataclass(frozen=True, eq=False)
class Covariance:
    """Each geo's own part is factored, and what they share is added by Woodbury's identity.

    A single geo shares nothing, so it takes all as its own.

    Attributes
    ----------
    own
        The kernels, by name, that add up to each geo's own covariance.
    national, loading
        Those of one series, and how much of it reaches each geo and period. A single geo gets all of it.
    columns
        Shape (column, geo, period). Each has one standard normal coefficient for all geos.
    """

    own: Mapping[str, Kernel]
    national: Mapping[str, Kernel]
    loading: FloatArray
    columns: FloatArray

    @cached_property
    def national_kernel(self) -> Kernel:
        return Kernel.sum(self.national.values())

    def times(self, series: FloatArray) -> FloatArray:
        """The covariance times a series (geo, period)."""
        national = self.national_kernel.times((self.loading * series).sum(axis=0))
        columns = np.tensordot(np.tensordot(self.columns, series, 2), self.columns, 1)
        return Kernel.sum(self.own.values()).times(series) + self.loading * national + columns

    def whiten(self, series: FloatArray) -> FloatArray:
        """From (..., geo, period) to (..., row), where products are those under the inverse covariance."""
        own, shared = self._explained(self._stacked(series))
        rows = self._factor.whiten(own).reshape(self.loading.size, -1)
        return np.concatenate([rows.T, shared.T], axis=1).reshape(*series.shape[:-2], -1)

    def solve(self, series: FloatArray) -> FloatArray:
        """The inverse covariance times a series (geo, period), or times each of several."""
        solved = self._factor.solve(self._explained(self._stacked(series))[0])
        return solved.transpose(2, 0, 1).reshape(series.shape)

    def draw(self, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Series with this covariance, shape (draw, geo, period)."""
        series = self._factor.colour(rng.normal(size=(*self.loading.shape, n_draws)))
        if shared := self._shared:
            series += self._spread(shared.root @ rng.normal(size=(len(shared.root), n_draws)))
        return series.transpose(2, 0, 1)

    def national_evidence(self, pull: FloatArray) -> dict[str, Gradient]:
        """For each national kernel K, the gradients of `pull @ K @ pull` and of the log determinant.

        They are stacked on a first axis. With `pull` the inverse covariance times a series, K should grow
        where the first is the greater. The second's diagonal is the national series' precision.
        """
        if shared := self._shared:
            kernel, periods = self.national_kernel, slice(self.loading.shape[1])
            # A product, since Woodbury's difference cancels where the nation varies far more than its geos.
            left = shared.information[periods] @ shared.doubt
            right = np.linalg.solve(shared.root.T, shared.whitener.T)[periods].astype(float, copy=False)
            squares = kernel.gradient_of_square((self.loading * pull).sum(axis=0))
            return _by_name(self.national, squares, kernel.gradient_of_trace(left, right))
        both = self._own_kernel.gradient_of_square(pull), self._factor.gradient()
        return _by_name(self.national, *(Gradient(each.diagonal[0], each.earlier[0]) for each in both))

    def own_evidence(self, pull: FloatArray) -> dict[str, Gradient]:
        """The same for the own kernels of each of several geos."""
        assert self._shared is not None
        kernel, taken = self._own_kernel, self._factor.solve(self._spread(self._shared.doubt))
        traces = self._factor.gradient() - kernel.gradient_of_trace(taken, taken)
        return _by_name(self.own, kernel.gradient_of_square(pull), traces)

    @cached_property
    def _own_kernel(self) -> Kernel:
        if len(self.loading) > 1:
            return Kernel.sum(self.own.values())
        columns = Kernel.columns(self.columns.transpose(1, 0, 2))
        return Kernel.sum([*self.national.values(), *self.own.values(), columns])

    @cached_property
    def _factor(self) -> Factor:
        return Factor.of(self._own_kernel)

    @cached_property
    def _shared(self) -> _Shared | None:
        n_geos, n_periods = self.loading.shape
        if n_geos == 1:
            return None
        identity = np.eye(n_periods + len(self.columns))
        root = identity.copy()
        root[:n_periods, :n_periods] = Factor.of(self.national_kernel).colour(np.eye(n_periods))
        information = self._gathered(self._factor.solve(self._spread(identity)))
        return _Shared(root, information, inverse_root(identity + root.T @ information @ root))

    def _explained(self, series: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Series (geo, period, series) less the shared part's posterior mean, and that in its prior SDs."""
        if not (shared := self._shared):
            return series, np.empty((0, series.shape[-1]))
        scores = shared.doubt.T @ self._gathered(self._factor.solve(series))
        return series - self._spread(shared.doubt @ scores), shared.whitener.T @ scores

    def _stacked(self, series: FloatArray) -> FloatArray:
        return series.reshape(-1, *self.loading.shape).transpose(1, 2, 0)

    def _spread(self, coefficients: FloatArray) -> FloatArray:
        """From the shared (coefficient, series) to (geo, period, series)."""
        national, columns = np.split(coefficients, [self.loading.shape[1]])
        series = np.tensordot(self.columns, columns, (0, 0))
        for geo, loading in zip(series, self.loading, strict=True):
            geo += loading[:, None] * national
        return series

    def _gathered(self, series: FloatArray) -> FloatArray:
        """The transpose of `_spread`."""
        national = np.einsum("gt,gtk->tk", self.loading, series)
        return np.concatenate([national, np.tensordot(self.columns, series, 2)])


def _by_name(kernels: Mapping[str, Kernel], squares: Gradient, traces: Gradient) -> dict[str, Gradient]:
    """Each kernel's part of two gradients in a sum that starts with these kernels."""
    diagonal, earlier = (
        np.array([squares.diagonal, traces.diagonal]),
        np.array([squares.earlier, traces.earlier]),
    )
    named = zip(kernels, rows_of(kernels.values()), strict=True)
    return {name: Gradient(diagonal, earlier[..., rows, :]) for name, rows in named}
