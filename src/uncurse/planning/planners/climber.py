"""Climbing a task's objective, on one set of draws, from a start to the nearest summit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.planning.planners.base import NEGLIGIBLE, Task
from uncurse.response.curves import Curves
from uncurse.solver.ascent import ascend
from uncurse.solver.proof import Summit, highest
from uncurse.solver.region import Region
from uncurse.solver.tail import Tail, climb_tail

FULL, QUICK, ROUGH = 1e-12, 1e-8, 1e-6  # a climb ends when a step promises this share of the response
_MOST_STEPS = 400


@dataclass(frozen=True, eq=False, repr=False)
class Climber:
    task: Task
    draws: IntArray

    def climb(self, start: FloatArray, region: Region, tolerance: float, steps: int = _MOST_STEPS) -> Summit:
        if self.task.objective.kind == "mean":
            return self.climb_mean(
                np.full(len(self.draws), 1 / len(self.draws)), start, region, tolerance, steps
            )
        tails, summits = self.task.objective.tails(len(self.draws)), []
        if len(tails) > 1:  # a band's optimum can be a worse quantile than the start was
            summits.append(self._climb_tail(tails[-1], start, region, tolerance, steps // 4))
        for tail in tails:
            precision = tolerance if tail is tails[-1] else ROUGH
            summits.append(self._climb_tail(tail, start, region, precision, steps // 4))
            start = summits[-1].spend
        return highest(summits)

    def best_from(self, starts: Iterable[FloatArray], region: Region, tolerance: float) -> Summit:
        return highest(self.climb(start, region, tolerance) for start in starts)

    def climb_mean(
        self,
        weights: FloatArray,
        start: FloatArray,
        region: Region,
        tolerance: float,
        steps: int = _MOST_STEPS,
    ) -> Summit:
        """Climb the mean under weights on the draws, whatever the objective is."""
        task, draws, shares = self.task.mean_of(self.draws, weights)
        separable = isinstance(task.surface, Curves)

        def mean(spend: FloatArray, _: IntArray) -> tuple[FloatArray, FloatArray]:
            totals, slopes = task.net(spend[0], draws)
            return shares[None] @ totals, shares[None] @ slopes

        model, value = ascend(
            mean, start[None], region, separable=separable, tolerance=tolerance, max_steps=steps
        )
        return Summit(model, float(value[0]), weights)

    def or_today(self, summit: Summit, region: Region) -> Summit:
        """Today's plan where it is allowed and as good as the summit."""
        task, totals = self.task, self.task.today_total[self.draws]
        if task.today is None or not task.keeps_today(region):
            return summit
        net = totals * (not task.objective.of_uplift) - task.price * task.today.sum()
        if task.objective.measure(net) < summit.value - NEGLIGIBLE * abs(totals.mean()):
            return summit
        return self.climb(task.today, region, np.inf, 1)

    def _climb_tail(
        self, tail: Tail, start: FloatArray, region: Region, tolerance: float, steps: int
    ) -> Summit:
        model, totals, weights = climb_tail(
            lambda spend: self.task.net(spend, self.draws),
            tail,
            start,
            region,
            tolerance=tolerance,
            max_steps=steps,
        )
        return Summit(model, self.task.objective.measure(totals), weights)
