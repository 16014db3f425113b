"""A plan against what the business would do without it, channel by channel and draw by draw."""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.planning.problem import Problem
from uncurse.planning.valuation import Valuation
from uncurse.solver.region import Region
from uncurse.solver.separable import maximize
from uncurse.solver.table import SplineTable

_NOTICEABLE = 5e-4  # of the budget


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What a plan changes.

    Attributes
    ----------
    is_today
        Whether the other plan is today's, and not today's mix fitted to the budget and the rules.
    spend
        The change in each channel's money.
    response
        The change in each channel's outcome, on held-out draws, shape (draw, channel).
    cost
        The extra spend in units of outcome; 0 where the outcome has no value.
    is_noticeable
        Whether any money worth the name moves, between channels or within them.
    """

    is_today: bool
    spend: FloatArray
    response: FloatArray
    cost: float
    is_noticeable: bool

    @property
    def gain(self) -> FloatArray:
        return self.response.sum(axis=1) - self.cost

    @property
    def raised(self) -> BoolArray:
        return self.spend > 1e-6 * np.abs(self.spend).sum()

    def bias_to_erase(self, among: BoolArray | bool = True) -> float | None:
        """The share of the raised channels' return that, were it bias, would leave no expected gain."""
        added = float(self.response.mean(axis=0)[self.raised & among].sum())
        return max(float(self.gain.mean()), 0.0) / added if added > 0 and self.is_noticeable else None


def against_today(problem: Problem, valuation: Valuation) -> Comparison | None:
    if problem.arms.current is None or problem.today_response is None:
        return None
    response = problem.today_response[valuation.draws]
    return _compared(problem, valuation, problem.arms.current, response, is_today=True)


def against_todays_mix(problem: Problem, region: Region, valuation: Valuation) -> Comparison | None:
    """Where the budget or the rules rule today's plan out, the allowed plan that is most like it.

    None where today's plan is itself the alternative: it is allowed, or the goal is to make the most money.
    """
    today, spend, goal = problem.arms.current, valuation.optimum.spend, problem.goal
    if today is None or not today.any() or (goal and (goal.kind, goal.target) == ("marginal_roas", 1)):
        return None
    total = float(spend.sum()) if goal else region.budget
    mix = today * total / today.sum()
    if not region.allows(mix):
        mix = nearest_allowed(mix, replace(region, budget=total), spend)
    if np.abs(mix - today).sum() <= 2 * _NOTICEABLE * total:
        return None
    response = problem.task.surface.evaluate(mix, valuation.draws)[0]
    return _compared(problem, valuation, mix, response, is_today=False)


def nearest_allowed(wanted: FloatArray, region: Region, allowed: FloatArray) -> FloatArray:
    """Of the allowed plans that spend the most, the least far by squared change over each arm's size."""
    size = wanted + 0.01 * wanted.mean() + 1e-300
    knots = np.column_stack([region.lower, region.upper])[None]
    gap = (knots - wanted[:, None]) / size[:, None]
    reward = 1 + gap.max()  # on spend itself, so that no curve turns down before its bound
    curves = SplineTable(knots, reward * knots - size[:, None] * gap**2 / 2, reward - gap)
    return maximize(curves, region, allowed, seconds=0.1).spend[0]


def _compared(
    problem: Problem, valuation: Valuation, spend: FloatArray, response: FloatArray, *, is_today: bool
) -> Comparison:
    channels, change = problem.arms.by_channel, valuation.optimum.spend - spend
    size = max(spend.sum(), valuation.optimum.spend.sum())
    extra = float(change.sum()) if abs(change.sum()) > 1e-9 * size else 0.0
    return Comparison(
        is_today,
        channels.total(change),
        channels.total(valuation.held_response - response),
        extra / problem.unit_value if problem.unit_value else 0.0,
        bool(np.abs(change).sum() > 2 * _NOTICEABLE * size) or bool(problem.frequencies),
    )
