"""Climbing a task's objective, on one set of draws, from a start to the nearest summit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.planning.planners.base import NEGLIGIBLE, Task
from uncurse.response.curves import Curves
from uncurse.solver.ascent import ascend
from uncurse.solver.proof import Summit, highest
from uncurse.solver.region import Region
from uncurse.solver.tail import Tail, climb_tail
from uncurse.solver.tie import weights_at_summit

FULL, QUICK, ROUGH = 1e-12, 1e-8, 1e-6  # a climb ends when a step promises this share of the response
_MOST_STEPS, _TRIAL_STEPS = 400, 12
_NEAR_THE_TAIL, _SPARE_DRAWS = 1.5, 50  # a multiple of the tail's draws, and so many more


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

    def best_from(self, starts: Sequence[FloatArray], region: Region, tolerance: float) -> Summit:
        """Where today's plan is a summit, a start that a few steps leave under it is creeping back to it."""
        if (tie := self._tie(starts[-1], region)) is None:
            return highest(self.climb(start, region, tolerance) for start in starts)
        away = (start for start in starts if not np.array_equal(start, tie.spend))
        tried = (self.climb(start, region, tolerance, _TRIAL_STEPS) for start in away)
        return highest([tie, *(self.climb(s.spend, region, tolerance) for s in tried if s.value > tie.value)])

    def climb_near(self, start: FloatArray, totals: FloatArray, region: Region, tolerance: float) -> Summit:
        """Climb a CVaR from a start near its summit, where all of the surface's draws have `totals`.

        Only the draws near the tail take part. If another has entered it at the end, all climb on.
        """
        objective, n_draws = self.task.objective, len(self.draws)
        n_near = int(_NEAR_THE_TAIL * objective.share * n_draws) + _SPARE_DRAWS
        if objective.of_uplift or 2 * n_near > n_draws:  # a small move reorders the draws' uplifts
            return self.best_from([start], region, tolerance)
        near = np.sort(np.argpartition(totals[self.draws], n_near)[:n_near])
        task = replace(self.task, objective=replace(objective, share=objective.share * n_draws / n_near))
        summit = Climber(task, self.draws[near]).climb(start, region, tolerance)
        value = objective.measure(self.task.net(summit.spend, self.draws)[0])
        if value < summit.value - FULL * abs(value):
            return self.climb(summit.spend, region, tolerance)
        weights = np.zeros(n_draws)
        weights[near] = summit.weights
        return replace(summit, weights=weights)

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
        is_today = np.array_equal(summit.spend, task.today)
        return summit if is_today and task.objective.of_uplift else self.climb(task.today, region, np.inf, 1)

    def _tie(self, start: FloatArray, region: Region) -> Summit | None:
        """Today's plan, if it is a summit of the worst draws' uplift and `start` is no better."""
        task, today = self.task, self.task.today
        if today is None or not (task.objective.of_uplift and task.objective.kind == "cvar"):
            return None
        if not task.keeps_today(region):
            return None
        (totals, slopes), (tail,) = task.net(today, self.draws), task.objective.tails(len(self.draws))
        if tail.measure(task.net(start, self.draws)[0] - totals) > 0:
            return None
        weights = weights_at_summit(tail, today, slopes, region)
        return None if weights is None else replace(self.climb(today, region, np.inf, 1), weights=weights)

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
