"""Curves that are read from a table of their own values, for whoever asks for them many times.

A model's curve sums over every period and lag, but it is smooth in log spend. So it is worked out at spends
that grow by a fixed ratio, and read between them by the polynomial with the value and slope of the four
nearest. That is about thirty times as fast, and good to about eight digits.
"""

import threading

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.numerics.compiling import borrowing_kernel, inlined
from uncurse.response.curves import Curves
from uncurse.response.surface import MANY_DRAWS, Derived, Surface

_STEP = 0.125  # between knots, in log spend
_N_KNOTS, _USUAL_KNOT = 176, 136  # from 4e-8 to 130 times an arm's usual spend
_FIRST_KNOTS = range(_USUAL_KNOT - 20, _USUAL_KNOT + 16)
_SPARE_KNOTS = 6  # filled beyond those that are asked for
_MOST_CELLS = 250_000  # draws times arms; each knot takes 16 bytes for one
_TOLERANCE = 1e-6  # of a curve's size
_CHECKED_DRAWS = 64
_WRITTEN_TOGETHER = 128  # draws, whose results stay in cache


def _hermite_basis() -> FloatArray:
    """Powers of the position to weights on the value and slope at the knots -1, 0, 1 and 2."""
    knots, powers = np.arange(-1.0, 3.0)[:, None], np.arange(8)
    conditions = np.stack([knots**powers, powers * knots ** np.maximum(powers - 1, 0)], axis=1)
    return np.linalg.inv(conditions.reshape(8, 8))


def interpolated(surface: Surface) -> Surface:
    """The same surface, but quick, if it is a sum of curves that are dear to work out."""
    arms = surface.arms
    is_dear = isinstance(surface, Curves) and surface.grid is None
    if not is_dear or arms.usual is None or surface.n_draws * len(arms) > _MOST_CELLS:
        return surface
    assert isinstance(surface, Curves)
    return InterpolatedCurves(surface, np.where(arms.usual > 0, arms.usual, arms.usual.mean() or 1.0))


class InterpolatedCurves(Derived, Curves):
    """The table grows as spends are asked for. Where it would miss, as at a kink, the curves are exact."""

    inner: Curves

    def __init__(self, inner: Curves, usual: FloatArray) -> None:
        super().__init__(inner)
        self.most_in_a_block, self.n_terms = MANY_DRAWS, 0
        self._draws, self._usual, self._basis = np.arange(self.n_draws), usual, _hermite_basis()
        self._carried_in = inner.carried_in(self._draws)
        self._shapes, kind, height = inner.as_multiples()
        self._kind, self._height = np.ascontiguousarray(kind.T), np.ascontiguousarray(height.T)
        self._at_zero = np.stack([part.T for part in self._shapes.evaluate(np.zeros(len(usual)))])
        # Each shape's value, and slope per step. Memory is taken only as knots are filled.
        self._table = np.empty((_N_KNOTS, 2, len(usual), self._shapes.n_draws))
        self._filled, self._is_faithful, self._lock = range(_USUAL_KNOT, _USUAL_KNOT), True, threading.Lock()
        self._fill(_FIRST_KNOTS)

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        if not self._covers(spend):
            return self.inner.sample(spend, draws)
        return self._read(spend, draws)

    def carried_in(self, draws: IntArray) -> FloatArray:
        return self._carried_in[draws]

    def _read(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        value, slope = np.empty((2, len(draws), *spend.shape[1:]))
        spend, draws = np.require(spend, float, ["C", "W"]), np.require(draws, np.int64, ["C", "W"])
        tables = self._table, self._at_zero, self._kind, self._height, self._usual, self._basis
        _read(*tables, spend, draws, value, slope, np.empty((2, 8)))
        return value, slope

    def _covers(self, spend: FloatArray) -> bool:
        """Whether the table can give these spends, once it has grown to hold them."""
        multiples = (spend / self._usual[:, None])[spend != 0]
        if not multiples.size:
            return True
        with np.errstate(invalid="ignore"):
            low, high = np.log([multiples.min(), multiples.max()]) / _STEP + _USUAL_KNOT
        if not (self._is_faithful and low >= 2 + _SPARE_KNOTS and high < _N_KNOTS - 4 - _SPARE_KNOTS):
            return False
        first, last = int(low) - 2, int(high) + 3
        with self._lock:
            start, stop = self._filled.start, self._filled.stop
            if first < start or last >= stop:
                start = start if first >= start else first - _SPARE_KNOTS
                self._fill(range(start, stop if last < stop else last + 1 + _SPARE_KNOTS))
        return self._is_faithful

    def _fill(self, knots: range) -> None:
        new = np.array([knot for knot in knots if knot not in self._filled])
        spend = self._spend_at(new)
        for block in self._shapes.blocks(self._shapes.n_draws, len(new)):
            value, slope = self._shapes.sample(spend, self._draws[block])
            self._table[new, 0, :, block] = value.T
            self._table[new, 1, :, block] = (_STEP * spend * slope).T
        self._filled = knots
        self._is_faithful &= self._is_true_between(knots)

    def _is_true_between(self, knots: range) -> bool:
        spend = self._spend_at(np.array(knots[1:-2]) + 0.5)
        draws = self._draws[:: 1 + self.n_draws // _CHECKED_DRAWS]
        exact = self.inner.sample(spend, draws)[0]
        missed = np.abs(self._read(spend, draws)[0] - exact).mean(axis=0).max(axis=1)
        size = np.abs(self._read(self._usual[None, :, None], draws)[0]).mean(axis=(0, 2))
        return bool((missed <= _TOLERANCE * (size + size.mean())).all())

    def _spend_at(self, knots: FloatArray) -> FloatArray:
        return self._usual[None, :, None] * np.exp(_STEP * (knots - _USUAL_KNOT))


@inlined
def _weigh(spend: float, usual: float, basis: FloatArray, weights: FloatArray) -> int:
    """Fill the weights for the value and for the slope at a spend, and return the first of its knots."""
    position = np.log(spend / usual) / _STEP + _USUAL_KNOT
    knot = int(position)
    for term in range(8):
        value, slope = 0.0, 0.0
        for power in range(7, -1, -1):
            slope = slope * (position - knot) + value
            value = value * (position - knot) + basis[power, term]
        weights[0, term], weights[1, term] = value, slope / (_STEP * spend)
    return knot - 1


@borrowing_kernel
def _read(
    table: FloatArray,
    at_zero: FloatArray,
    kinds: IntArray,
    heights: FloatArray,
    usual: FloatArray,
    basis: FloatArray,
    spend: FloatArray,
    draws: IntArray,
    values: FloatArray,
    slopes: FloatArray,
    weights: FloatArray,
) -> None:
    n_shared = len(draws) if len(spend) == 1 else 1  # draws in a row that have the same spend
    for start in range(0, len(draws), _WRITTEN_TOGETHER):
        stop = min(start + _WRITTEN_TOGETHER, len(draws))
        for arm in range(spend.shape[1]):
            for point in range(spend.shape[2]):
                weighed, first = 0.0, 0
                for run in range(start, stop, n_shared):
                    money = spend[min(run, len(spend) - 1), arm, point]
                    if money != weighed and money != 0:
                        weighed, first = money, _weigh(money, usual[arm], basis, weights)
                    by_value, by_slope = _eight(weights[0]), _eight(weights[1])
                    for row in range(np.uint32(run), np.uint32(min(run + n_shared, stop))):
                        draw = np.uint64(draws[row])
                        kind, height = np.uint64(kinds[arm, draw]), heights[arm, draw]
                        if money == 0:
                            value, slope = at_zero[0, arm, kind], at_zero[1, arm, kind]
                        else:
                            value, slope = 0.0, 0.0
                            for term in range(8):
                                known = table[np.uint64(first + term // 2), term % 2, arm, kind]
                                value, slope = value + by_value[term] * known, slope + by_slope[term] * known
                        values[row, arm, point], slopes[row, arm, point] = height * value, height * slope


@inlined
def _eight(weights: FloatArray) -> tuple[float, ...]:
    """As a tuple, which can stay in registers."""
    return weights[0], weights[1], weights[2], weights[3], weights[4], weights[5], weights[6], weights[7]
