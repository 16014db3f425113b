"""Curves turned into the solver's tables, with the error between knots measured."""

import threading
from collections.abc import Callable, Iterator
from copy import copy

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.inference.folds import Folds
from uncurse.parallel import in_order
from uncurse.response.curves import Curves
from uncurse.response.surface import MANY_DRAWS, Derived
from uncurse.solver.region import Region
from uncurse.solver.table import SplineTable

_FIRST_KNOTS = np.linspace(0, 1, 5)
_PILOT_DRAWS = 32
_DRAW_TOLERANCE = 5e-5  # of the response, summed over arms, for one draw's curves
_MEAN_TOLERANCE = 2e-5  # the same for a mean whose optimum is to be proven
_MAX_ROUNDS = 32
_DEAREST = 100  # the highest price worth allowing for, in average returns
_KEPT_BYTES = 2**28  # draws' tables beyond this are worked out again, so that memory stays flat
_TABULATIONS_KEPT = 3

# Given spends (arm, point): values and slopes (problem, arm, point).
Sample = Callable[[FloatArray], tuple[FloatArray, FloatArray]]


class _TabulatedCurves(Derived, Curves):
    def __init__(self, exact: Curves, table: SplineTable) -> None:
        super().__init__(exact)
        self._table, self.most_in_a_block = table, MANY_DRAWS

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        return self._table.read(spend, draws)


class Tabulation:
    """One set of curves over a region's bounds: each draw's table, and each fold's mean."""

    def __init__(self, curves: Curves, region: Region, folds: Folds) -> None:
        self.curves, self.region, self.folds = curves, region, folds
        self.knots = self._pilot_knots() if curves.grid is None else curves.grid
        self._membership = (folds.of_draw == np.arange(folds.count)[:, None]) / folds.sizes[:, None]
        n_kept = 0 if curves.grid is not None else min(curves.n_draws, _KEPT_BYTES // (2 * self.knots.nbytes))
        self._kept, self._n_filled = (
            SplineTable(self.knots[None], *np.empty((2, n_kept, *self.knots.shape))),
            0,
        )
        self.by_fold = self.mixed(self._membership)
        self._n_filled = n_kept

    def by_draw(self, draws: IntArray | None = None) -> Iterator[tuple[IntArray, SplineTable]]:
        """The tables of some draws, which are in order, or of all, a block of draws at a time."""
        kept, wanted = self._kept, np.arange(self.curves.n_draws) if draws is None else draws

        def tabulate(block: slice) -> tuple[IntArray, SplineTable]:
            some = wanted[block]
            if some[-1] < self._n_filled:
                rows = block if len(wanted) == self.curves.n_draws else some
                return some, SplineTable(kept.knots, kept.value[rows], kept.slope[rows])
            value, slope = self.curves.sample(kept.knots, some)
            if not self._n_filled:
                room = len(kept.value[block])
                kept.value[block], kept.slope[block] = value[:room], slope[:room]
            return some, SplineTable(kept.knots, value, slope)

        return in_order(tabulate, self.curves.blocks(len(wanted), self.knots.shape[1]), compiled=True)

    def quick_curves(self) -> Curves:
        """The curves inside the bounds, read from the draws' tables where all of those were kept."""
        return (
            _TabulatedCurves(self.curves, self._kept)
            if self._n_filled == self.curves.n_draws
            else self.curves
        )

    def mixed(self, weights: FloatArray) -> SplineTable:
        """Weighted sums of the draws' tables, for weights of shape (sum, draw)."""
        return SplineTable(self.knots[None], *self._averaged(weights, self.by_draw()))

    def means(self, samples: BoolArray) -> SplineTable:
        """The mean curves of each set of folds, given as (sample, fold)."""
        weights = samples * self.folds.sizes
        weights = weights / weights.sum(axis=1, keepdims=True)
        return SplineTable(
            self.by_fold.knots, _mix(weights, self.by_fold.value), _mix(weights, self.by_fold.slope)
        )

    def tighten(self, response: float) -> float:
        """Add knots to the folds' means until their error is small beside `response`; return that error."""
        self.by_fold, error = self._refined(
            self.by_fold, self._sampler(self._membership), abs(response), _MEAN_TOLERANCE, self.folds.sizes
        )
        return error

    def weighted(self, weights: FloatArray, response: float) -> tuple[SplineTable, float]:
        """The curves' mean under weights on the draws, and its error."""
        sample, knots = self._sampler(weights[None]), self.by_fold.knots
        return self._refined(
            SplineTable(knots, *sample(knots[0])), sample, abs(response), _MEAN_TOLERANCE, np.ones(1)
        )

    def _sampler(self, weights: FloatArray) -> Sample:
        draws = np.flatnonzero(weights.any(axis=0))

        def sample(spend: FloatArray) -> tuple[FloatArray, FloatArray]:
            blocks = (draws[block] for block in self.curves.blocks(len(draws), spend.shape[1]))
            return self._averaged(
                weights,
                in_order(
                    lambda d: (d, SplineTable(spend[None], *self.curves.sample(spend[None], d))), blocks
                ),
            )

        return sample

    @staticmethod
    def _averaged(
        weights: FloatArray, blocks: Iterator[tuple[IntArray, SplineTable]]
    ) -> tuple[FloatArray, FloatArray]:
        value, slope = np.zeros(1), np.zeros(1)
        for draws, table in blocks:
            value, slope = (
                value + _mix(weights[:, draws], table.value),
                slope + _mix(weights[:, draws], table.slope),
            )
        return value, slope

    def _pilot_knots(self) -> FloatArray:
        """Knots that serve every draw, found on a few of them."""
        lower, upper = self.region.lower[:, None], self.region.upper[:, None]
        # Curves bend most at low spend, so knots start out even in its square root.
        knots = np.clip((lower**0.5 + (upper**0.5 - lower**0.5) * _FIRST_KNOTS) ** 2, lower, upper)
        knots[:, :1], knots[:, -1:] = lower, upper
        draws = np.unique(np.linspace(0, self.curves.n_draws - 1, _PILOT_DRAWS).astype(np.int64))

        def sample(spend: FloatArray) -> tuple[FloatArray, FloatArray]:
            return self.curves.sample(spend[None], draws)

        table = SplineTable(knots[None], *sample(knots))
        response = np.abs(table.value).mean(axis=0).max(axis=1).sum() * _share_bought(self.region)
        return self._refined(table, sample, response, _DRAW_TOLERANCE, None)[0].knots[0]

    def _refined(
        self,
        table: SplineTable,
        sample: Sample,
        response: float,
        tolerance: float,
        mix: FloatArray | IntArray | None,
    ) -> tuple[SplineTable, float]:
        """Halve intervals until the arms' worst errors add up to `tolerance` of `response`.

        Returns the table and that sum. The error is that of the problems' mean under the weights
        `mix`, or else their mean error.
        """
        lower, upper = self.region.lower[:, None], self.region.upper[:, None]
        knots = table.knots[0]
        unchecked = (knots[:, 1:] > np.maximum(knots[:, :-1], lower)) & (knots[:, :-1] < upper)
        worst, size = np.zeros(len(knots)), np.abs(table.value).mean(axis=0).max(axis=1, keepdims=True)
        allowed = tolerance * response * (0.3 / len(knots) + 0.7 * size / (size.sum() or 1.0))
        for round_ in range(_MAX_ROUNDS):
            if not unchecked.any():
                break
            order = np.argsort(~unchecked, axis=1, kind="stable")[:, : unchecked.sum(axis=1).max()]
            real = np.take_along_axis(unchecked, order, axis=1)
            left, right = (
                np.take_along_axis(knots, order, axis=1),
                np.take_along_axis(knots, order + 1, axis=1),
            )
            middle = np.where(real, 0.5 * (left + right), knots[:, -1:])
            truth = SplineTable(middle[None], *sample(middle))
            error = _error(table, truth, (right - left) * real, mix) * real
            # Misreading a vertical start can cost no more than paying for the whole interval.
            error = np.where(
                left > 0, error, np.minimum(error, _DEAREST * response * right / self.region.money)
            )
            split = (error > allowed) & (round_ + 1 < _MAX_ROUNDS) & (knots.shape[1] < 4096)
            worst = np.maximum(worst, (error * ~split).max(axis=1))
            table, fresh = _merged(table, truth, split)
            knots, unchecked = table.knots[0], fresh[:, 1:] | fresh[:, :-1]
        return table, float(worst.sum())


class Tabulations:
    """The last few tabulations, if they are small. Goals and later plans ask for the same ones again."""

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], Tabulation] = {}
        self._lock = threading.Lock()

    def of(self, curves: Curves, region: Region, folds: Folds) -> Tabulation:
        """What a new `Tabulation` would be."""
        key = curves, folds, region.lower.tobytes(), region.upper.tobytes(), _share_bought(region)
        with self._lock:
            found = self._kept.pop(key, None)
        found = found or Tabulation(curves, region, folds)
        if 2 * found.knots.nbytes * curves.n_draws <= _KEPT_BYTES / 8:
            with self._lock:
                self._kept = dict([*self._kept.items(), (key, found)][-_TABULATIONS_KEPT:])
        own = copy(found)  # which may be tightened
        own.region = region
        return own


def _share_bought(region: Region) -> float:
    """The budget over the sum of the upper bounds, rounded so that nearby budgets get the same knots."""
    return float(2 ** np.floor(np.log2(region.money / (region.upper.sum() or 1.0)) + 0.25))


def _mix(weights: FloatArray, stack: FloatArray) -> FloatArray:
    return (weights @ stack.reshape(len(stack), -1)).reshape(len(weights), *stack.shape[1:])


def _error(
    table: SplineTable, truth: SplineTable, width: FloatArray, mix: FloatArray | IntArray | None
) -> FloatArray:
    """The spline's worst error in each interval, judged at its middle.

    Its leading error is odd about the middle, so it shows in the slope there: a cubic misses the value
    by at most 0.074 of the width times that miss.
    """
    if mix is not None:
        share = (mix / mix.sum())[None]
        table, truth = (
            SplineTable(t.knots, _mix(share, t.value), _mix(share, t.slope)) for t in (table, truth)
        )
    value, slope = table.read(truth.knots)
    return (np.abs(value - truth.value) + 0.125 * width * np.abs(slope - truth.slope)).mean(axis=0)


def _merged(table: SplineTable, extra: SplineTable, wanted: BoolArray) -> tuple[SplineTable, BoolArray]:
    """A table with the `wanted` points of `extra` added, and which of its knots are new."""
    old = table.knots[0]
    real = np.hstack([np.diff(old, prepend=-np.inf) > 0, wanted])
    knots = np.hstack([old, extra.knots[0]])
    counts = real.sum(axis=1, keepdims=True)
    order = np.argsort(np.where(real, knots, np.inf), axis=1, kind="stable")
    order = np.take_along_axis(order, np.minimum(np.arange(max(counts.max(), 2)), counts - 1), axis=1)
    arms = np.arange(len(old))[:, None]
    value, slope = np.dstack([table.value, extra.value]), np.dstack([table.slope, extra.slope])
    merged = SplineTable(knots[arms, order][None], value[:, arms, order], slope[:, arms, order])
    return merged, order >= old.shape[1]
