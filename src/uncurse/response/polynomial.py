"""Dear curves, as one polynomial for each draw and arm over the spends that a plan may use.

A large model's curve sums over thousands of periods and geos, and a plan asks for it at some twenty spends.
Between two bounds, its value and slope at a few spends fix it to seven digits.
"""

import numpy as np
from numpy.polynomial import chebyshev

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import borrowing_kernel
from uncurse.parallel import in_order
from uncurse.response.curves import Curves
from uncurse.response.surface import Derived, Surface

_DEAR = 2e7  # terms over all draws, from which polynomials save more than they cost
_NODES = range(4, 9)
_MOST_BYTES = 2**28
_TOLERANCE = 1e-7  # of a curve's size
_CHECKED_DRAWS = 32
_SHIFT = 0.25  # of the upper bound: the least that spend is raised to before its logarithm is taken
_MARGIN = 1e-3  # beyond the bounds, where slopes are differenced


def between(surface: Surface, lower: FloatArray, upper: FloatArray) -> Surface:
    """The same surface, but quick between these spends, if it is a sum of curves that are dear and smooth."""
    if not isinstance(surface, Curves) or surface.n_terms * surface.n_draws < _DEAR:
        return surface
    upper = np.maximum(upper, 1.01 * lower + 1e-9 * upper.sum())
    draws = np.arange(0, surface.n_draws, 1 + surface.n_draws // _CHECKED_DRAWS)
    for n_nodes in _NODES:
        if not upper.any() or 16 * n_nodes * surface.n_draws * len(lower) > _MOST_BYTES:
            break
        if PolynomialCurves(surface, lower, upper, n_nodes, draws).is_faithful(draws):
            return PolynomialCurves(surface, lower, upper, n_nodes, np.arange(surface.n_draws))
    return surface


class PolynomialCurves(Derived, Curves):
    """Polynomials in a position that runs from -1 to 1 between the bounds. Outside them, curves are exact."""

    inner: Curves

    def __init__(
        self, inner: Curves, lower: FloatArray, upper: FloatArray, n_nodes: int, draws: IntArray
    ) -> None:
        super().__init__(inner)
        self.n_terms, self.precision = 0, _TOLERANCE
        self._shift = np.maximum(_SHIFT * upper - lower, 0)[:, None]
        self._lower = lower[:, None]
        self._half = 0.5 * np.log1p((upper - lower)[:, None] / (self._lower + self._shift))
        self._nodes, powers = chebyshev.chebpts2(n_nodes), np.arange(2 * n_nodes)[::-1]
        spend, at = self._spend_at(self._nodes), self._nodes[:, None]
        solving = np.linalg.inv(np.vstack([at**powers, powers * at ** np.maximum(powers - 1, 0)]))
        self._coefficients = np.empty((len(draws), len(lower), len(powers)))

        def fill(block: slice) -> None:
            value, slope = inner.sample(spend, draws[block])
            known = np.dstack([value, slope * self._stretch(spend)])
            self._coefficients[block] = np.tensordot(known, solving, (2, 1))

        list(in_order(fill, inner.blocks(len(draws), n_nodes), compiled=True))

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        with np.errstate(divide="ignore"):
            position = np.log1p((spend - self._lower) / (self._lower + self._shift)) / self._half - 1
        if np.abs(position).max(initial=0) > 1 + _MARGIN:
            return self.inner.sample(spend, draws)
        value, slope = np.empty((2, len(draws), *spend.shape[1:]))
        position, draws = np.require(position, float, ["C", "W"]), np.require(draws, np.int64, ["C", "W"])
        rates = np.ascontiguousarray(1 / self._stretch(spend))
        _horner(self._coefficients, position, rates, draws, value, slope)
        return value, slope

    def is_faithful(self, draws: IntArray) -> bool:
        """Whether polynomials that were made for these draws are true midway between their nodes."""
        spend = self._spend_at(0.5 * (self._nodes[1:] + self._nodes[:-1]))
        exact = self.inner.sample(spend, draws)[0]
        missed = np.abs(self.sample(spend, np.arange(len(draws)))[0] - exact).mean(axis=0).max(axis=1)
        size = np.abs(exact).mean(axis=0).max(axis=1)
        return bool((missed <= _TOLERANCE * (size + size.mean())).all())

    def _spend_at(self, position: FloatArray) -> FloatArray:
        return (self._lower + (self._lower + self._shift) * np.expm1(self._half * (position + 1)))[None]

    def _stretch(self, spend: FloatArray) -> FloatArray:
        """The spend that moves the position by one."""
        return self._half * (spend + self._shift)


@borrowing_kernel
def _horner(
    coefficients: FloatArray,
    position: FloatArray,
    rates: FloatArray,
    draws: IntArray,
    values: FloatArray,
    slopes: FloatArray,
) -> None:
    for row in range(len(draws)):
        plan = min(row, len(position) - 1)
        for arm in range(position.shape[1]):
            own = coefficients[draws[row], arm]
            for point in range(position.shape[2]):
                at, value, slope = position[plan, arm, point], 0.0, 0.0
                for power in range(len(own)):
                    value, slope = value * at + own[power], slope * at + value
                values[row, arm, point], slopes[row, arm, point] = value, slope * rates[plan, arm, point]
