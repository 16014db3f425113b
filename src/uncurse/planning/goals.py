"""Finding the budget that a goal implies."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InfeasiblePlan
from uncurse.names import figure
from uncurse.planning.planners.base import Planner
from uncurse.planning.planners.selection import planner_for
from uncurse.planning.problem import Goal, Problem
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.planning.valuation import NO_ROOM, best_allowed, choosing_folds
from uncurse.solver.feasibility import extreme_plan


class Reach:
    """The plans that the rules allow at any budget, from the cheapest to the dearest."""

    def __init__(self, problem: Problem) -> None:
        self.constraints, dearest = made_feasible(problem.constraints(None), np.inf)
        self.most = float(dearest.sum())
        self.span = self.constraints.region(self.most)
        self.problem = problem.within(self.span)
        cheapest = [extreme_plan(region, -1.0) for _, region, _ in self.constraints.openings(self.most)]
        self.least = min((float(plan.sum()) for plan in cheapest if plan is not None), default=self.most)

    def at_price(self, marginal_roas: float) -> FloatArray:
        """The plan that funds everything that returns at least this much."""
        problem = self.problem
        task = replace(problem.task, price=marginal_roas / (problem.unit_value or 1.0))
        return self.best(planner_for(task, self.span), self.most)

    def best(self, planner: Planner, *budgets: float) -> FloatArray:
        """The best plan for the first of the budgets that allows one."""
        for budget in budgets:
            if found := best_allowed(self.problem, planner, self.constraints, budget, prove=False):
                return found[-1].spend
        raise InfeasiblePlan(NO_ROOM)


def plan_for_goal(reach: Reach, goal: Goal) -> FloatArray:
    """The plan that meets the goal on the choosing draws."""
    if goal.kind == "marginal_roas":
        return reach.at_price(goal.target)
    search = _Search(reach, goal)
    return search.least_for_response() if goal.kind == "response" else search.most_at_average()


def outcome_needed(problem: Problem, goal: Goal) -> float:
    """What each unit of spend must bring on average, under a ROAS or a CPA goal."""
    return goal.target / (problem.unit_value or 1.0) if goal.kind == "roas" else 1 / goal.target


class _Search:
    """The best plan and its response as functions of the budget."""

    def __init__(self, reach: Reach, goal: Goal) -> None:
        self.reach, self.goal, problem = reach, goal, reach.problem
        self._planner, self._sample = planner_for(problem.task, reach.span), choosing_folds(problem)
        self._tried: dict[float, tuple[FloatArray, float]] = {}

    def response(self, budget: float) -> float:
        """The mean response of the best plan, or the response reached with the goal's probability."""
        if budget not in self._tried:
            task, reach = self._planner.task, self.reach
            # Rounding can put a budget just under the cheapest plan's.
            spend = reach.best(self._planner, budget, budget + 1e-9 * reach.most, budget + 1e-7 * reach.most)
            totals = task.surface.total(spend, task.folds.draws(self._sample))[0]
            self._tried[budget] = (
                spend,
                task.objective.measure(totals) if self.goal.probability else float(totals.mean()),
            )
        return self._tried[budget][1]

    def least_for_response(self) -> FloatArray:
        reach, target = self.reach, self.goal.target
        if self.response(reach.most) < target * (1 - 1e-12):
            odds = f" with probability {self.goal.probability:g}" if self.goal.probability else ""
            raise InfeasiblePlan(
                f"A response of {figure(target)} is out of reach{odds}: the most that the bounds allow is "
                f"{figure(self.response(reach.most))}, for a spend of {figure(reach.most)}. Lower the goal "
                f"by {figure(target - self.response(reach.most))}, or widen --range or the rules."
            )
        if self.response(reach.least) < target < self.response(reach.most):
            _find_root(lambda budget: self.response(budget) - target, reach.least, reach.most)
        return self._tried[
            min(budget for budget, (_, got) in self._tried.items() if got >= target * (1 - 1e-12))
        ][0]

    def most_at_average(self) -> FloatArray:
        """Walk down from the dearest plan. No budget above `response / rate` can meet the goal, as the
        response only falls with the budget; each step goes a little further, so that the walk ends."""
        reach, goal, value = self.reach, self.goal, self.reach.problem.unit_value or 1.0
        rate = outcome_needed(reach.problem, goal)
        floor = max(reach.least, 1e-9 * reach.most)
        above, budget, overshoot = reach.most, reach.most, 0.01
        while self.response(budget) < rate * budget * (1 - 1e-12):
            if budget <= floor:
                best = max((got / tried for tried, (_, got) in self._tried.items() if tried), default=0.0)
                found = best * value if goal.kind == "roas" else 1 / best if best > 0 else np.inf
                raise InfeasiblePlan(
                    f"No budget that the bounds allow reaches a {goal.kind.upper()} of "
                    f"{figure(goal.target)}; the best found is {found:.3g}. Ease the goal, or lower the "
                    "minimum spends."
                )
            above, budget = budget, max(self.response(budget) / rate / (1 + overshoot), floor)
            overshoot *= 1.3
        if budget < above and self.response(budget) > rate * budget:
            _find_root(lambda tried: self.response(tried) - rate * tried, budget, above)
        return self._tried[
            max(tried for tried, (_, got) in self._tried.items() if got >= rate * tried * (1 - 1e-12))
        ][0]


def _find_root(function: Callable[[float], float], low: float, high: float) -> None:
    """Narrow a sign change. Of the points tried, the caller takes the nearest that meets its goal."""
    from scipy.optimize import brentq

    brentq(function, low, high, xtol=1e-13 * high, rtol=1e-10, maxiter=200, disp=False)
