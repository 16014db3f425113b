"""Objectives that are not a sum of curves: risk measures, and arms that interact.

A local solver climbs from several starts. The proof rests on one fact: under any weights that a tail
allows, the best weighted mean is at least the best tail.
"""

from dataclasses import replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.parallel import in_order
from uncurse.planning.planners.base import Optimum, Planner, Task, relative_gap
from uncurse.planning.planners.climber import FULL, QUICK, Climber
from uncurse.planning.planners.objective import Objective
from uncurse.planning.planners.scouting import scouted
from uncurse.planning.planners.separable import SeparablePlanner
from uncurse.progress import steps
from uncurse.response.by_period import PeriodSurface
from uncurse.response.curves import Curves
from uncurse.solver.ascent import ascend
from uncurse.solver.local import LocalModel, tangent_gain
from uncurse.solver.proof import Summit, highest, prove
from uncurse.solver.region import Region
from uncurse.solver.separable import maximize, seconds_per_node
from uncurse.solver.table import SplineTable

_DRAW_TOLERANCE = 1e-5  # one draw's own climb ends when a step promises this share of its response
_GAP_SOUGHT = 5e-5
_RIVAL_DRAWS = 20
_SLOWER_AT_A_TIE = 8


class ClimbingPlanner(Planner):
    def __init__(self, task: Task, span: Region) -> None:
        self.task, surface = task, task.surface
        self._tables, self._quick = None, task  # the quick task reads tables in place of exact curves
        if isinstance(surface, Curves):
            self._tables = SeparablePlanner(replace(task, objective=Objective()), surface, span)
            self.tabulation = self._tables.tabulation
            self._quick = replace(task, surface=self.tabulation.quick_curves())
        self._envelope = surface.envelope()
        self._concave = self._tables.concave if self._tables else self._envelope is surface
        self._in_bursts = not self._concave and bool(surface.arms.periods)

    def best(self, region: Region, start: FloatArray, sample: BoolArray, *, prove: bool = True) -> Optimum:
        task, draws = self.task, self.task.folds.draws(sample)
        climber, quick = Climber(task, draws), Climber(self._quick, draws)
        summit = quick.best_from(self._starts(region, start, sample), region, FULL)
        if task.objective.kind == "p" and self._tables:
            summit = highest(
                [summit, quick.best_from(self._promising(quick, summit.spend, region), region, FULL)]
            )
        if self._quick.surface is not task.surface:
            summit = climber.best_from([summit.spend], region, FULL)
        size = abs(summit.value)
        if task.objective.of_uplift:
            size = abs(float(task.surface.total(summit.spend, draws)[0].mean()))
        gap = None
        if prove and task.objective.kind != "p" and (self._tables or self._envelope):
            summit, bound = self._proven(climber, summit, region, size)
            gap = relative_gap(bound, summit.value, size)
            gap = gap if gap < 1 else None  # a bound of twice the value proves nothing
        return Optimum(climber.or_today(summit, region).model, gap)

    def near_best(self, region: Region, start: FloatArray, sample: BoolArray) -> LocalModel:
        if self._in_bursts:
            return self.best(region, start, sample, prove=False).model
        return super().near_best(region, start, sample)

    def several(self, region: Region, start: FloatArray, samples: BoolArray) -> list[LocalModel]:
        one_summit = self._concave and not region.has_switches and self.task.objective.kind != "p"
        own = (
            self._tables.several(region, start, samples)[0].spend if self._tables and not one_summit else None
        )
        is_near = one_summit and self.task.objective.kind == "cvar"
        totals = self._quick.net(start, np.arange(self.task.surface.n_draws))[0] if is_near else None

        def solve(index: int) -> LocalModel:
            climber = Climber(self._quick, self.task.folds.draws(samples[index]))
            if totals is not None:
                return climber.or_today(climber.climb_near(start, totals, region, QUICK), region).model
            starts = [] if own is None else [own[index]]
            # A quantile's climb stays near its start, so one from the full plan would not be held out.
            starts += [start] * (own is None or self.task.objective.kind != "p")
            return climber.or_today(climber.best_from(starts, region, QUICK), region).model

        return list(steps(in_order(solve, range(len(samples))), "Planning without each fold", len(samples)))

    def per_draw(
        self, region: Region, start: FloatArray, draws: IntArray
    ) -> tuple[FloatArray, FloatArray, bool]:
        if self._tables:
            return self._tables.per_draw(region, start, draws)
        surface = self.task.surface

        def solve(some: IntArray) -> tuple[FloatArray, FloatArray]:
            def evaluate(plans: FloatArray, live: IntArray) -> tuple[FloatArray, FloatArray]:
                return surface.total(plans, some[live])

            starts = np.tile(start, (len(some), 1))
            model, totals = ascend(
                evaluate, starts, region, separable=False, tolerance=_DRAW_TOLERANCE, max_steps=100
            )
            return model.spend, totals

        size = int(np.clip(2**17 // len(start), 64, 512))
        blocks = np.array_split(draws, -(-len(draws) // size))
        plans, totals = zip(
            *steps(in_order(solve, blocks), "Planning under each draw", len(blocks)), strict=True
        )
        return np.vstack(plans), np.concatenate(totals), self._concave and not region.has_switches

    def _starts(self, region: Region, start: FloatArray, sample: BoolArray) -> list[FloatArray]:
        task = self.task
        starts = [task.today] if task.today is not None and task.keeps_today(region) else []
        if self._tables:
            starts.append(self._tables.several(region, start, sample[None])[0].spend[0])
        if self._concave and not region.has_switches and task.objective.kind != "p":
            return starts[-1:] or [start]
        if self._in_bursts:
            bursts = scouted(task, region, start, task.folds.draws(sample))
            # Bursts are placed for the mean, and a cautious plan may lie nearer today's.
            return bursts if task.objective.kind == "mean" else [*bursts, *starts, start]
        return [*starts, start]

    def _promising(self, climber: Climber, best: FloatArray, region: Region) -> list[FloatArray]:
        """More starts for a quantile: the best of some draws' own plans, and of points on the way to them."""
        assert self.tabulation is not None
        task, draws = climber.task, climber.draws
        knots, some = self.tabulation.knots[None], draws[:: -(-len(draws) // _RIVAL_DRAWS)]
        table = SplineTable(knots, *self.tabulation.curves.sample(knots, some)).less(task.price)
        own = maximize(table, region, best, tolerance=1e-3, seconds=0.01 * task.time_limit).spend
        plans = [plan for plan in (*own, *(0.6 * best + 0.4 * own)) if region.allows(plan)]
        plans.sort(key=lambda plan: -task.objective.measure(task.net(plan, draws)[0]))
        return plans[:3] or [best]

    def _proven(self, climber: Climber, summit: Summit, region: Region, size: float) -> tuple[Summit, float]:
        cost = 0.01 + 300 * seconds_per_node(region) + 3e-6 * len(climber.draws) * len(summit.spend)
        max_nodes = 1 + int(0.5 * self.task.time_limit / cost)
        if self.task.objective.of_uplift and summit.value <= _GAP_SOUGHT * size:
            # At today's plan every draw ties, so each branch creeps back to it and seldom bounds it better.
            max_nodes = 1 + max_nodes // _SLOWER_AT_A_TIE
        best, bound = prove(
            summit,
            region,
            lambda start, part: climber.climb(start, part, QUICK),
            lambda local, part: self._relaxed(local, part, climber.draws, size),
            spatial=self._tables is not None,
            tolerance=_GAP_SOUGHT * size,
            max_nodes=max_nodes,
        )
        return (best if best is summit else climber.climb(best.spend, region, FULL)), bound

    def _tangent_bound(self, summit: Summit, region: Region, draws: IntArray) -> float:
        """A bound on the summit's weighted mean that is tight where few of the draws are S-shaped."""
        task, kept, shares = self.task.mean_of(draws, summit.weights)
        if task is self.task or not isinstance(task.surface, PeriodSurface):
            return np.inf
        totals, slopes = task.net(summit.spend, kept)
        on_tangent = shares @ totals + tangent_gain(summit.spend, shares @ slopes, region)
        return float(on_tangent + task.surface.above_tangent(summit.spend))

    def _relaxed(
        self, summit: Summit, region: Region, draws: IntArray, size: float
    ) -> tuple[float, FloatArray]:
        """The best weighted mean over a region, as a bound, and the plan that attains it."""
        task = self.task
        if self._tables is None:
            assert self._envelope is not None
            region = region.unswitched()
            near = self._tangent_bound(summit, region, draws)
            if near <= summit.value + _GAP_SOUGHT * size:
                return near, summit.spend
            # Any point of the envelope gives a bound, and over bursts even its top gives a loose one.
            relaxed = Climber(replace(task, surface=self._envelope), draws)
            top = relaxed.climb_mean(summit.weights, summit.spend, region, QUICK if self._in_bursts else FULL)
            return min(near, top.value + tangent_gain(top.spend, top.model.slope[0], region)), top.spend
        weights = np.zeros(task.surface.n_draws)
        weights[draws] = summit.weights
        table, error = self._tables.tabulation.weighted(weights, size)
        found = maximize(
            table.less(task.price), region, summit.spend, tolerance=1e-6, seconds=0.02 * task.time_limit
        )
        bound = found.bound[0] + error - task.objective.of_uplift * float(weights @ task.today_total)
        if table.concave_arms().all():
            totals, slopes = task.net(summit.spend, draws)
            bound = min(
                bound, summit.weights @ totals + tangent_gain(summit.spend, summit.weights @ slopes, region)
            )
        return float(bound), found.spend[0]
