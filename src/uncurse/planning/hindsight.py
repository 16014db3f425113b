"""Each draw's own best plan: how far the best spend varies, and what knowing the truth would add."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.inference.folds import Folds
from uncurse.planning.planners.base import Planner, Task
from uncurse.planning.planners.objective import Objective
from uncurse.planning.planners.selection import planner_for
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.valuation import Valuation
from uncurse.response.curves import Curves
from uncurse.response.surface import Derived


def hindsight(
    planner: Planner, constraints: Constraints, budget: float, valuation: Valuation, most_draws: int | None
) -> tuple[FloatArray, float, bool]:
    """Each draw's own best plan, the mean regret against those, and whether all of them are proven.

    With `most_draws`, a sum of curves is solved under so many evenly spaced draws at most.
    """
    spend, total, draws = valuation.optimum.spend, valuation.response.sum(axis=1), valuation.draws
    task = planner.task
    if most_draws and len(draws) > most_draws and isinstance(task.surface, Curves):
        some = slice(None, None, -(-len(draws) // most_draws))
        planner = planner_for(_thinned(task, task.surface, draws[some]), constraints.region(budget))
        total, draws = total[some], np.arange(len(draws[some]))
    plans, best, proven = np.broadcast_to(spend, (len(draws), len(spend))), total, True
    for _, region, start in replace(constraints, caps_raises=False).openings(budget):
        own_plans, own_totals, settled = planner.per_draw(region, spend if region.allows(spend) else start)
        better = own_totals[draws] > best + 1e-12 * np.abs(best)
        plans, best = (
            np.where(better[:, None], own_plans[draws], plans),
            np.where(better, own_totals[draws], best),
        )
        proven &= settled
    return plans, float((best - total).mean()), proven


def _thinned(task: Task, curves: Curves, draws: IntArray) -> Task:
    """Each draw keeps its share of the time limit."""
    seconds = task.time_limit * len(draws) / curves.n_draws
    folds = Folds.of(len(draws), 1)
    return Task(_SomeDraws(curves, draws), Objective(), folds, task.today, task.today_total[draws], seconds)


class _SomeDraws(Derived, Curves):
    inner: Curves

    def __init__(self, inner: Curves, draws: IntArray) -> None:
        super().__init__(inner)
        self._draws, self.n_draws, self.grid = draws, len(draws), inner.grid

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        return self.inner.sample(spend, self._draws[draws])

    def carried_in(self, draws: IntArray) -> FloatArray:
        return self.inner.carried_in(self._draws[draws])
