"""Working out what a plan's page shows beyond the plan: its curves, and the plans for nearby budgets."""

from contextlib import suppress

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.errors import InfeasiblePlan
from uncurse.inference.estimate import interval
from uncurse.parallel import in_order, single_threaded_blas
from uncurse.planning.comparisons import nearest_allowed
from uncurse.planning.frontiers import point_at
from uncurse.planning.planners.selection import planner_for
from uncurse.planning.problem import Problem
from uncurse.planning.results.exhibits import Exhibits, ResponseCurve
from uncurse.planning.results.frontier import FrontierPoint
from uncurse.planning.results.plan import Plan
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.response.curves import Curves
from uncurse.solver.region import Region

# Draws times arms. Beyond it, bands rest on thinned draws and the slider takes longer steps.
_QUICK_CELLS = 10_000
_FEWEST_DRAWS = 200


@single_threaded_blas()
def exhibits_of(plan: Plan) -> Exhibits:
    problem = plan.origin.problem()
    return Exhibits(tuple(_response_curves(problem, plan)), tuple(_nearby_plans(problem, plan)))


def _response_curves(problem: Problem, plan: Plan) -> list[ResponseCurve]:
    """Each channel's curve, from nothing to well past today's and the planned spend."""
    surface, arms = problem.task.surface, problem.arms
    channels, spend = arms.by_channel, np.array([arm.spend for arm in plan.channels])
    of_arm, usual = channels.of_arm, spend if arms.usual is None else arms.usual
    planned, usually = channels.total(spend), channels.total(usual)
    pattern = np.where(planned[of_arm] > 0, spend, np.where(usually[of_arm] > 0, usual, 1.0))
    shares = ratio(pattern, channels.total(pattern)[of_arm])

    def total_at(limits: FloatArray) -> FloatArray:
        """Each channel's total when its first arm reaches its limit."""
        reached = np.divide(limits, shares, out=np.full(len(shares), np.inf), where=shares > 0)
        return channels.total(reached, np.minimum)

    wanted = 2 * np.maximum(planned, usually)
    highest = np.minimum(np.where(wanted > 0, wanted, plan.budget), total_at(arms.most))
    lowest = np.minimum(channels.total(arms.least), highest)
    totals = lowest + (highest - lowest) * np.linspace(0, 1, 25 if len(arms) <= 200 else 13)[:, None] ** 1.5
    cells = max(len(arms), 1000 if surface.channels_interact else 1)
    draws = np.arange(
        0, surface.n_draws, max(1, surface.n_draws // max(_FEWEST_DRAWS, _QUICK_CELLS // cells))
    )
    summaries = []
    for total in totals:
        moved = np.clip(shares * total[of_arm], arms.least, arms.most)
        if surface.channels_interact:  # each channel moves alone, with the others as planned
            response = np.column_stack(
                [
                    surface.evaluate(np.where(own > 0, moved, spend), draws)[0] @ own
                    for own in channels.members
                ]
            )
        else:
            response = channels.total(surface.evaluate(moved, draws)[0])
        summaries.append([response.mean(axis=0), *interval(response, plan.level)])
    bands, observed = np.array(summaries), total_at(arms.observed)
    return [
        ResponseCurve(name, totals[:, c], bands[:, 0, c], bands[:, 1, c], bands[:, 2, c], float(observed[c]))
        for c, name in enumerate(channels.names)
    ]


def _nearby_plans(problem: Problem, plan: Plan) -> list[FrontierPoint]:
    """The plans for half to one and a half times the budget, under the same settings, the plan among them.

    A budget that the rules do not allow is left out. Problems that are slow to solve get fewer budgets.
    """
    allowed = []
    quick = (
        isinstance(problem.task.surface, Curves)
        and problem.task.objective.kind == "mean"
        and len(problem.arms) <= 200
    )
    n_steps = 10 if quick and plan.n_draws * len(problem.arms) <= _QUICK_CELLS else 5
    for step in (*range(-n_steps, 0), *range(1, n_steps + 1)) if plan.budget else ():
        budget = plan.budget * (1 + 0.5 * step / n_steps)
        with suppress(InfeasiblePlan):
            constraints, _ = made_feasible(problem.constraints(None if problem.goal else budget), budget)
            allowed.append(next(constraints.openings(budget))[1:])
    own = FrontierPoint(
        plan.budget,
        plan.spent,
        plan.response,
        plan.expected_uplift,
        plan.net_uplift,
        plan.shadow_price,
        plan.spend,
        plan.unpooled_uplift if problem.settings.pool else None,
    )
    if not allowed:
        return [own]
    lower, upper = (
        np.min([r.lower for r, _ in allowed], axis=0),
        np.max([r.upper for r, _ in allowed], axis=0),
    )
    planner = planner_for(problem.task, Region.box(lower, upper, plan.budget))

    def solved(opening: tuple[Region, FloatArray]) -> FrontierPoint:
        """Placing bursts takes most of the time of a plan by period, so they start as planned."""
        region, start = opening
        scaled = np.array([arm.spend for arm in plan.channels]) * region.budget / plan.budget
        if problem.arms.periods:
            start = nearest_allowed(scaled, region, start)
        return point_at(problem, planner, region, start, plan.context, is_near=bool(problem.arms.periods))

    return sorted([own, *in_order(solved, allowed)], key=lambda point: point.budget)
