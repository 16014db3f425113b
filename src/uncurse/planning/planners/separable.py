"""The best mean of a sum of curves: solved globally on tables, then polished on the curves themselves."""

from dataclasses import replace
from functools import partial

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.inference import smoothing
from uncurse.parallel import in_order
from uncurse.planning.planners.base import NEGLIGIBLE, Optimum, Planner, Task, relative_gap
from uncurse.planning.planners.climber import Climber
from uncurse.planning.planners.tabulation import Tabulation
from uncurse.progress import steps
from uncurse.response.curves import Curves
from uncurse.solver.local import LocalModel, tangent_gain
from uncurse.solver.region import Region
from uncurse.solver.separable import Solutions, maximize
from uncurse.solver.table import SplineTable


class SeparablePlanner(Planner):
    tabulation: Tabulation

    def __init__(self, task: Task, curves: Curves, span: Region) -> None:
        self.task, self.tabulation = task, task.tabulations.of(curves, span, task.folds)
        self._raw = self.tabulation.by_fold
        mean = self.tabulation.means(task.folds.everything[None])
        self.concave = bool(mean.concave_arms().all())
        self._jagged: IntArray = np.empty(0, dtype=np.int64)
        if curves.grid is not None and not self.concave and task.folds.count > 1:
            self._jagged = np.flatnonzero(smoothing.is_jagged(curves.grid, mean.value[0]))

    def best(self, region: Region, start: FloatArray, sample: BoolArray, *, prove: bool = True) -> Optimum:
        task, draws = self.task, self.task.folds.draws(sample)
        table, smoothed = self._means(sample[None])
        convex = table.concave_arms().all() and not region.has_switches
        error = 0.0
        if prove and not convex and not smoothed:
            error = self.tabulation.tighten(self._solve(table, region, start, 1e-3, 0.02).value[0])
            table = self._means(sample[None])[0]
        found = self._solve(table, region, start, 1e-7 if len(start) <= 30 else 1e-5, 0.5 if prove else 0.05)
        if smoothed:  # the smoothed table is the objective itself, so there is nothing to polish on
            gap = relative_gap(found.bound[0], found.value[0], found.value[0])
            return Optimum(_model_on(table, found.spend, region), gap, smoothed)
        climber = Climber(task, draws)
        summit = climber.climb(found.spend[0], region, 1e-14, 40)
        bound = found.bound[0] + error
        if convex:
            bound = summit.value + tangent_gain(summit.spend, summit.model.slope[0], region)
        if (
            convex and prove and bound - summit.value > 1e-6 * abs(summit.value)
        ):  # a kink's tangent proves little
            error = self.tabulation.tighten(summit.value)
            tight = self._solve(self._means(sample[None])[0], region, start, 1e-7, 0.1)
            bound = min(bound, tight.bound[0] + error)
        if task.today is not None and task.today.sum() >= summit.spend.sum() * (1 - 1e-9):
            summit = climber.or_today(summit, region)
        return Optimum(summit.model, relative_gap(bound, summit.value, summit.value) if prove else None)

    def several(self, region: Region, start: FloatArray, samples: BoolArray) -> list[LocalModel]:
        table, _ = self._means(samples)
        return [_model_on(table, self._solve(table, region, start, 1e-6, 0.1).spend, region)]

    def per_draw(
        self, region: Region, start: FloatArray, draws: IntArray
    ) -> tuple[FloatArray, FloatArray, bool]:
        task, is_curved, prices = self.task, self.concave and not region.has_switches, None
        if is_curved and not region.is_box:  # the mean's prices are a good first guess at each draw's
            prices = maximize(self.tabulation.means(task.folds.everything[None]), region, start).prices
        best = partial(maximize, tolerance=1e-5, precision=2e-4, prices=prices, is_curved=is_curved)

        def solve(block: tuple[IntArray, SplineTable]) -> Solutions:
            some, table = block
            seconds = 0.25 * task.time_limit * len(some) / task.surface.n_draws
            return best(table, region, start, seconds=seconds)

        solved = in_order(solve, self.tabulation.by_draw(draws))
        found = list(steps(solved, "Planning under each draw", len(draws), lambda block: len(block.value)))
        spend, totals, bounds = (
            np.concatenate([getattr(block, part) for block in found]) for part in ("spend", "value", "bound")
        )
        proven = bool((bounds - totals <= 2e-4 * np.abs(bounds).max()).all())
        if self.tabulation.curves.grid is None:
            totals = task.surface.total(spend, draws)[0]
        return spend, totals, proven

    def _solve(
        self, table: SplineTable, region: Region, start: FloatArray, tolerance: float, time_share: float
    ) -> Solutions:
        """Solve each problem, keeping today's plan where it is allowed and as good."""
        found = maximize(table, region, start, tolerance=tolerance, seconds=time_share * self.task.time_limit)
        today = self.task.today
        if today is None or not self.task.keeps_today(region):
            return found
        worth = table.read(today[None, :, None])[0].sum(axis=(1, 2))
        keep = (worth >= found.value - NEGLIGIBLE * np.abs(worth)) & (
            today.sum() >= found.spend.sum(axis=1) * (1 - 1e-9)
        )
        return replace(
            found, spend=np.where(keep[:, None], today, found.spend), value=np.where(keep, worth, found.value)
        )

    def _means(self, samples: BoolArray) -> tuple[SplineTable, tuple[int, ...]]:
        """Each sample's mean curves, smoothed as its own folds advise, and the arms that were smoothed."""
        table, changed = self.tabulation.means(samples), set()
        for arm in self._jagged:
            grid = np.unique(self._raw.knots[0, arm])
            for index, sample in enumerate(samples):
                curve = smoothing.smoothed(
                    grid, self._raw.value[sample, arm, : len(grid)], self.task.folds.sizes[sample]
                )
                if curve is not None:
                    value, slope = Curves.from_grid(grid, curve[None]).sample(
                        table.knots[:, arm, None], np.zeros(1, np.int64)
                    )
                    table.value[index, arm], table.slope[index, arm] = value[0, 0], slope[0, 0]
                    changed.add(int(arm))
        return (table.less(self.task.price) if self.task.price else table), tuple(sorted(changed))


def _model_on(table: SplineTable, spend: FloatArray, region: Region) -> LocalModel:
    """Each problem's local model. The spline's curvature jumps, so it is read over a stretch."""
    reach = 0.03 * np.minimum(spend, region.upper - region.lower) + 1e-9 * region.money
    points = np.clip(
        np.stack([spend - reach, spend, spend + reach], axis=2), region.lower[:, None], region.upper[:, None]
    )
    slope = table.read(points)[1]
    width = points[..., 2] - points[..., 0]
    curvature = np.divide(slope[..., 0] - slope[..., 2], width, out=np.zeros_like(width), where=width > 0)
    return LocalModel(spend, slope[..., 1], curvature)
