"""The best plan at each of many budgets."""

from collections.abc import Sequence

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.inference.estimate import Estimate
from uncurse.names import figure
from uncurse.parallel import in_order
from uncurse.planning import notes
from uncurse.planning.allocations import is_cut_short
from uncurse.planning.goals import Reach
from uncurse.planning.optimizing import readings, uplifts
from uncurse.planning.planners.base import Optimum, Planner
from uncurse.planning.planners.selection import planner_for
from uncurse.planning.problem import Problem
from uncurse.planning.results.base import Context
from uncurse.planning.results.frontier import Frontier, FrontierPoint
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.planning.shadow_prices import shadow_price
from uncurse.planning.valuation import choosing_folds, value
from uncurse.progress import steps
from uncurse.solver.region import Region
from uncurse.solver.separable import maximize
from uncurse.solver.table import SplineTable

MAX_POINTS = 1000


def trace_frontier(problem: Problem, *, budgets: Sequence[float] | None, n_points: int | None) -> Frontier:
    if problem.goal or problem.settings.budget is not None:
        raise InputError(
            "A frontier covers many budgets. Leave out the budget or goal, or list budgets with --budgets."
        )
    reach, context = Reach(problem), Context.of(problem)
    problem = reach.problem
    planner, current = planner_for(problem.task, reach.span), problem.arms.current
    levels = _budgets(reach, budgets, (50 if planner.tabulation else 12) if n_points is None else n_points)

    def point(budget: float) -> FrontierPoint | None:
        if opening := next(reach.constraints.openings(budget), None):
            return point_at(problem, planner, *opening[1:], context)
        if budgets is not None:
            made_feasible(reach.constraints, budget)  # names the conflict, unless it is only with a default
        return None

    points = list(filter(None, steps(in_order(point, levels), "Planning each budget", len(levels))))
    if len(points) < 2:
        raise InputError(
            "The rules allow fewer than two of these budgets. Loosen them, or list other budgets."
        )
    found = list(notes.draw_notes(problem))
    best = breakeven = None
    at_least = False
    if context.unit_value is not None:
        most_profitable = reach.at_price(1.0)
        best = float(most_profitable.sum())
        stops_short = points[-1].budget < best * (1 - 1e-3)
        at_least = stops_short or is_cut_short(problem, reach.constraints, reach.span, most_profitable, 1.0)
        breakeven = _breakeven(_from_the_start(reach, planner, points, context), context)
        for end, word in ((reach.least, "smallest"), (points[-1].spent, "largest")):
            if end and (share := np.mean(np.isclose(breakeven.draws, end, atol=0))) > (1 - context.level) / 2:
                found.append(
                    f"In {share:.0%} of draws break-even is at or beyond the {word} budget here, "
                    f"{figure(end)}."
                )
    if not points[-1].shadow_price.draws.any():
        found.append("Where the next dollar brings 0, the bounds leave it nowhere to go with any gain.")
    if problem.settings.range is None and current is not None:
        found.append(
            "By default each channel may get up to twice its current spend. Set your own with --range or "
            "--rules."
        )
    return Frontier(
        current_budget=None if current is None else float(current.sum()),
        current_spend=None if current is None else problem.arms.by_name(current),
        best_budget=best,
        breakeven_budget=breakeven,
        at_least=at_least,
        points=tuple(points),
        context=Context.of(problem, found),
        arms=problem.arms,
    )


def _budgets(reach: Reach, given: Sequence[float] | None, n_points: int) -> list[float]:
    """The budgets given; else even steps over what the rules allow, with today's among them."""
    if not 2 <= (n_points if given is None else len(given)) <= MAX_POINTS:
        raise InputError(f"A frontier takes 2 to {MAX_POINTS} budgets.")
    if given is not None:
        if not all(0 <= budget < np.inf for budget in given):
            raise InputError(f"Each budget must be a number, zero or more, not {list(given)}.")
        return sorted(set(map(float, given)))
    if reach.most <= reach.least * (1 + 1e-9):
        raise InputError(
            f"The rules allow only a total of {figure(reach.most)}, so there is no frontier. Loosen them."
        )
    # A budget of zero is no plan, and its slope may be infinite.
    levels = np.linspace(reach.least or reach.most / n_points, reach.most, n_points)
    today = 0.0 if reach.problem.arms.current is None else reach.problem.arms.current.sum()
    if 0 < (nearest := np.abs(levels - today).argmin()) < n_points - 1:
        levels[nearest] = today
    return levels.tolist()


def point_at(
    problem: Problem,
    planner: Planner,
    region: Region,
    start: FloatArray,
    context: Context,
    *,
    is_near: bool = False,
) -> FrontierPoint:
    """The best plan in a region. If `start` is near it, no other start is sought."""
    sample = choosing_folds(problem)
    model = (
        planner.several(region, start, sample[None])[0]
        if is_near
        else planner.near_best(region, start, sample)
    )
    valuation = value(problem, planner, region, Optimum(model, None))
    spent = min(float(model.spend.sum()), region.budget)
    expected, net = uplifts(problem, valuation.held_total, valuation.draws, spent, context)
    unpooled = None
    if problem.settings.pool:
        held = valuation.held_spend, valuation.held_response, valuation.draws
        unpooled = readings(problem, *held, expected, context)[1]
    return FrontierPoint(
        region.budget,
        spent,
        Estimate.of(valuation.response.sum(axis=1), context.level),
        expected,
        net,
        shadow_price(problem, valuation, context),
        problem.arms.by_name(model.spend[0]),
        unpooled,
    )


def _from_the_start(
    reach: Reach, planner: Planner, points: list[FrontierPoint], context: Context
) -> list[FrontierPoint]:
    """The points, after some for smaller budgets that the rules allow, where break-even may lie."""
    room = points[0].budget - reach.least
    smaller = [reach.least + room * share for share in (0.0, 0.1, 0.4)] if room > 1e-9 * reach.most else []
    openings = (next(reach.constraints.openings(budget), None) for budget in smaller)
    return [*(point_at(reach.problem, planner, *found[1:], context) for found in openings if found), *points]


def _breakeven(points: list[FrontierPoint], context: Context) -> Estimate:
    """Each draw's most profitable budget, with the frontier read between its points as a curve."""
    spent = np.maximum.accumulate([point.spent for point in points])
    worth = np.column_stack([point.response.draws for point in points]) * (context.unit_value or 1.0)
    price = np.column_stack([point.shadow_price.draws for point in points])
    # Where the bounds end the frontier its price is 0 from the right; the curve needs it from the left.
    last = int(np.argmax(spent >= spent[-1] * (1 - 1e-9)))
    if last and not price[:, last].any():
        price[:, last] = (
            2 * (worth[:, last] - worth[:, last - 1]) / (spent[last] - spent[last - 1]) - price[:, last - 1]
        )
    profit = SplineTable(
        spent[None, None, : last + 1], worth[:, None, : last + 1], price[:, None, : last + 1]
    ).less(1.0)
    return Estimate.of(
        maximize(profit, Region.box(spent[:1], spent[last : last + 1], np.inf), spent[:1]).spend[:, 0],
        context.level,
    )
