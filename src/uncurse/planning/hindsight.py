"""Each draw's own best plan: how far the best spend varies, and what knowing the truth would add."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.planning.planners.base import Planner
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.valuation import Valuation


def hindsight(
    planner: Planner, constraints: Constraints, budget: float, valuation: Valuation, most_draws: int | None
) -> tuple[FloatArray, float, bool]:
    """Each draw's own best plan, the mean regret against those, and whether all of them are proven.

    With `most_draws`, a sum of curves is solved under so many evenly spaced draws at most.
    """
    spend, total, draws = valuation.optimum.spend, valuation.response.sum(axis=1), valuation.draws
    if most_draws and planner.tabulation:
        some = slice(None, None, -(-len(draws) // most_draws))
        total, draws = total[some], draws[some]
    plans, best, proven = np.broadcast_to(spend, (len(draws), len(spend))), total, True
    for _, region, start in replace(constraints, caps_raises=False).openings(budget):
        first = spend if region.allows(spend) else start
        own_plans, own_totals, settled = planner.per_draw(region, first, draws)
        better = own_totals > best + 1e-12 * np.abs(best)
        plans, best = np.where(better[:, None], own_plans, plans), np.where(better, own_totals, best)
        proven &= settled
    return plans, float((best - total).mean()), proven
