"""Maximizing the mean of the worst draws' totals: CVaR, and as a limit a quantile.

Each step solves Rockafellar and Uryasev's program on the draws' tangents, with the curvature of the
weighted total. Only draws that rank near the tail's edge get a row of their own; the others share rows
in bands that double in size, so a step costs about the same for any number of draws.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.solver.ascent import firmer, probe, stretch
from uncurse.solver.local import STEEPEST, LocalModel
from uncurse.solver.region import Region
from uncurse.solver.separable import Solutions, maximize
from uncurse.solver.table import SplineTable

# Given a plan (arm,): each draw's total (draw,) and slopes (draw, arm).
EvaluateDraws = Callable[[FloatArray], tuple[FloatArray, FloatArray]]


@dataclass(frozen=True)
class Tail:
    """The mean of the `count` lowest totals (a fraction counts in part) after the `skip` lowest."""

    count: float
    skip: int = 0

    def weights(self, totals: FloatArray) -> FloatArray:
        weights = np.zeros(len(totals))
        weights[np.argsort(totals)[self.skip :]] = self._by_rank(len(totals))
        return weights

    def measure(self, totals: FloatArray) -> float:
        return float(self._by_rank(len(totals)) @ np.sort(totals)[self.skip :])

    def _by_rank(self, n_draws: int) -> FloatArray:
        return np.clip(self.count - np.arange(n_draws - self.skip), 0, 1) / self.count


@dataclass(frozen=True, eq=False, repr=False)
class TailModel(LocalModel):
    """A local model of one tail objective. `slope` and `curvature` are those of the weighted total.

    Attributes
    ----------
    ranked, edges
        The draws that count, from worst to best, and where each band of them starts.
    levels, tilts
        Each band's mean total, and its mean slopes less `slope`.
    """

    tail: Tail
    ranked: IntArray
    edges: IntArray
    levels: FloatArray
    tilts: FloatArray

    @classmethod
    def around(
        cls, centre: LocalModel, tail: Tail, totals: FloatArray, slopes: FloatArray, singles: int
    ) -> "TailModel":
        ranked = np.argsort(totals)[tail.skip :]
        reach = np.concatenate([np.arange(singles + 1), singles + 2 * 3 ** np.arange(14)])
        edges = np.unique(np.clip(int(tail.count) + np.concatenate([-reach, reach]), 0, len(ranked)))
        sizes = np.diff(edges)
        levels = np.add.reduceat(totals[ranked], edges[:-1]) / sizes - tail.measure(totals)
        tilts = np.add.reduceat(slopes[ranked], edges[:-1]) / sizes[:, None] - centre.slope
        tilts = np.clip(tilts, -STEEPEST * centre.scale, STEEPEST * centre.scale)
        return cls(centre.spend, centre.slope, centre.curvature, tail, ranked, edges, levels, tilts)

    def best(self, region: Region, prices: FloatArray | None = None, precision: float = 1e-11) -> Solutions:
        """The variables are the arms, the tail's edge, and each band's shortfall under it, all in money."""
        scale, spend, n_bands = self.scale, self.spend[0], len(self.levels)
        levels, tilts = self.levels / scale, self.tilts / scale
        span = (
            np.abs(levels).max() + (np.abs(tilts) @ (region.upper - region.lower)).max() + 1e-6 * region.money
        )
        knots = np.outer(np.append(-span, np.zeros(n_bands)), [1, 0, 0]) + np.array([0, 0, 2 * span])
        rates = scale * np.append(1, -np.diff(self.edges) / self.tail.count)[:, None] * np.ones(3)
        arms = self.table(region)
        parts = zip((arms.knots, arms.value, arms.slope), (knots, rates * knots, rates), strict=True)
        table = SplineTable(*(np.concatenate([own, extra[None]], axis=1) for own, extra in parts))
        rows = np.hstack([-tilts, np.ones((n_bands, 1)), -np.eye(n_bands)])
        larger = region.extended(knots[:, 0], knots[:, 2], rows, levels - tilts @ spend)
        edge = levels[np.searchsorted(self.edges, self.tail.count) - 1]
        start = np.concatenate([spend, [edge], np.maximum(edge - levels, 0)])
        if prices is None or prices.shape[1] != larger.n_prices:
            prices = np.zeros((1, larger.n_prices))
            prices[0, :n_bands] = scale * np.diff(np.minimum(self.edges / self.tail.count, 1))
        found = maximize(
            table, larger, start, scale=scale, prices=prices, precision=precision, tolerance=1e-4
        )
        return replace(found, spend=found.spend[:, : len(spend)])

    def weights(self, prices: FloatArray, n_draws: int) -> FloatArray:
        """The draws' weights at a solution. No plan's tail is worth more than its total under them."""
        sizes = np.diff(self.edges)
        shares = np.clip(prices[0, : len(sizes)] / self.scale / sizes, 0, 1 / self.tail.count)
        shares[shares < 1e-10 / self.tail.count] = 0
        weights = np.zeros(n_draws)
        weights[self.ranked] = np.repeat(shares, sizes)
        return weights / weights.sum()


def climb_tail(
    evaluate: EvaluateDraws,
    tail: Tail,
    start: FloatArray,
    region: Region,
    *,
    tolerance: float,
    max_steps: int,
) -> tuple[TailModel, FloatArray, FloatArray]:
    """Improve an allowed plan until a step promises less than `tolerance` of the outcome at stake.

    Returns the model at the final plan, each draw's total there, and the draws' weights.
    """
    spend, (totals, slopes) = start, evaluate(start)
    weights, prices = tail.weights(totals), None
    factor, damping, singles, probed = np.ones(()), np.zeros(()), min(len(start), 8) + 1, None
    for count in range(max_steps + 1):
        if probed is None or (np.abs(spend - probed) > 0.2 * np.abs(spend)).any():
            probed, nudge = spend, probe(spend, region)
            curvatures = (slopes - evaluate(spend + nudge)[1]) / nudge
        curvature = weights @ curvatures
        centre = LocalModel(spend[None], (weights @ slopes)[None], curvature[None])
        model = TailModel.around(centre, tail, totals, slopes, singles)
        found = replace(model, curvature=np.maximum(model.curvature, 0) * factor + damping).best(
            region, prices
        )
        if np.isinf(found.value[0]):
            break
        prices, weights = found.prices, model.weights(found.prices, len(totals))
        if found.value[0] <= tolerance * centre.scale * region.money or count == max_steps:
            break
        trial = found.spend[0]
        if np.abs(trial - spend).max() <= 1e-12 * region.money:
            break
        new_totals, new_slopes = evaluate(trial)
        if tail.measure(new_totals) > tail.measure(totals):
            factor = stretch(trial - spend, weights @ (new_slopes - slopes), curvature)
            spend, totals, slopes, damping = trial, new_totals, new_slopes, damping / 8
        else:
            damping = firmer(damping, trial - spend, found.value[0])
        tied = int(((weights > 0) & (weights < (1 - 1e-6) / tail.count)).sum())
        singles = min(max(singles, tied + 3), 60)
    return model, totals, weights
