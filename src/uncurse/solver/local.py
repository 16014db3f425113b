"""Quadratic models of an objective around a plan: the step they suggest, and how the optimum moves."""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.solver.region import Region
from uncurse.solver.runs import Runs, clear_runs
from uncurse.solver.separable import Solutions, maximize
from uncurse.solver.table import SplineTable

NUDGE = 1e-5  # share of a plan's money by which a limit is moved to find a derivative
STEEPEST = 1e3  # in typical slopes
_LEAST_CURVATURE = 1e-7  # in slopes per plan's money; one value for all arms, so that ties split equally


@dataclass(frozen=True, eq=False, repr=False)
class LocalModel:
    """`slope * step - curvature / 2 * step^2`, summed over arms, for each of several problems.

    Each array has shape (problem, arm). A negative curvature marks a convex stretch.
    """

    spend: FloatArray
    slope: FloatArray
    curvature: FloatArray

    @property
    def scale(self) -> float:
        """A typical slope. Weighting by spend leaves out the vertical start of an unfunded curve."""
        spend = np.abs(self.spend)
        # Net of a price, slopes vanish at the optimum; how they change over a tenth of the spend does not.
        size = np.maximum(np.abs(self.slope), 0.1 * np.abs(self.curvature) * spend)
        return float((size * spend).sum() / (spend.sum() or 1.0)) or float(np.median(size)) or 1.0

    def _concave(self, region: Region, scale: float) -> tuple[FloatArray, FloatArray]:
        """The slope and a positive curvature.

        A vertical start is capped, which keeps the other arms' values from drowning in its rounding.
        """
        curvature = np.maximum(self.curvature, _LEAST_CURVATURE * scale / region.money)
        curvature[self.slope > STEEPEST * scale] = STEEPEST**2 * scale / region.money
        return np.minimum(self.slope, STEEPEST * scale), curvature

    def table(self, region: Region) -> SplineTable:
        """The model as concave curves that are zero at `spend`."""
        rate, curvature = (part[..., None] for part in self._concave(region, self.scale))
        knots = np.empty((*self.spend.shape, 3))
        knots[..., 0], knots[..., 2] = region.lower, region.upper
        knots[..., 1] = np.clip(self.spend, region.lower, region.upper)
        step = knots - self.spend[..., None]
        slope = rate - curvature * step
        return SplineTable(knots, 0.5 * step * (rate + slope), slope)

    def best(self, region: Region, prices: FloatArray | None = None, precision: float = 1e-11) -> Solutions:
        """The model's optimum; its value is the gain over `spend`."""
        return maximize(
            self.table(region),
            region,
            self.spend,
            scale=self.scale,
            prices=prices,
            precision=precision,
            tolerance=1e-4,
        )

    def best_in_runs(self, region: Region, runs: Runs) -> Solutions | None:
        """As `best`, far sooner but with no prices, for a region that is `runs`. None if rounding forbids."""
        scale, plans = self.scale, np.empty(self.spend.shape)
        rate, curvature = self._concave(region, scale)
        if not clear_runs(
            runs, float(region.budget), region.money, scale, self.spend, rate, 1 / curvature, plans
        ):
            return None
        step = plans - self.spend
        gain = np.einsum("pa,pa->p", step, rate - 0.5 * curvature * step)
        return Solutions(plans, gain, gain, np.empty((len(plans), 0)))

    def movements(self, region: Region, nudged: list[Region]) -> FloatArray:
        """How the optimal plan moves as a convex region turns into each of `nudged`, per unit of money.

        The shape is (region, problem, arm); it is NaN where no plan is left.
        """
        start, step = self.best(region), NUDGE * region.money
        convexity = np.maximum(-self.curvature, 0) * (self.spend > region.lower) * (self.spend < region.upper)
        moves = np.zeros((len(nudged), *self.spend.shape))
        for move, other in zip(moves, nudged, strict=True):
            # The solver takes a convex arm as straight, so its rising slope is fed back until it settles.
            for _ in range(100):
                end = replace(self, slope=self.slope + convexity * move * step).best(other, start.prices)
                change = (end.spend - start.spend) / step - move
                move += change
                if not (np.abs(change) * (convexity > 0) > 1e-4).any() or np.abs(move).max() > 100:
                    break
            move[np.isinf(end.value)] = np.nan
        return moves

    def budget_direction(self, region: Region) -> FloatArray:
        """Where the next unit of budget goes, shape (problem, arm); all zero if it cannot be spent."""
        if region.has_switches and len(self.spend) > 1:
            alone = zip(self.spend[:, None], self.slope[:, None], self.curvature[:, None], strict=True)
            return np.vstack([LocalModel(*arrays).budget_direction(region) for arrays in alone])
        region = region.switched_as(self.spend[0])
        move = np.nan_to_num(
            self.movements(region, [replace(region, budget=region.budget + NUDGE * region.money)])[0]
        )
        spent = move.sum(axis=1, keepdims=True)
        return np.where(spent > 0.5, move / np.maximum(spent, 0.5), 0.0)

    def budget_price(self, region: Region) -> float:
        """What the next unit of budget adds to the first problem's objective."""
        region, step = region.switched_as(self.spend[0]), NUDGE * region.money
        return (
            float(
                self.best(replace(region, budget=region.budget + step)).value[0] - self.best(region).value[0]
            )
            / step
        )


def tangent_gain(spend: FloatArray, slope: FloatArray, region: Region) -> float:
    """The most that any allowed plan gains on the tangent at `spend`: for a concave objective, a proof."""
    knots = np.column_stack([region.lower, region.upper])
    table = SplineTable(
        knots[None], (slope[:, None] * (knots - spend[:, None]))[None], np.column_stack([slope, slope])[None]
    )
    scale = LocalModel(spend[None], slope[None], np.zeros((1, 1))).scale
    return max(float(maximize(table, region, spend, scale=scale).bound[0]), 0.0)


def nearest(spend: FloatArray, region: Region) -> FloatArray | None:
    """The allowed plan closest to `spend`, or None if none was found."""
    if region.allows(spend):
        return spend
    inside = np.clip(spend, region.lower, region.upper)[None]
    pull = np.full_like(inside, 1 / region.money)
    found = maximize(
        LocalModel(inside, (spend - inside) * pull, pull).table(region),
        region,
        inside,
        scale=1.0,
        tolerance=0.1,
    )
    return found.spend[0] if np.isfinite(found.value[0]) else None
