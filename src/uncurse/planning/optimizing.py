"""From a problem to its plan."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.inference.estimate import Estimate
from uncurse.planning import allocations, notes
from uncurse.planning.comparisons import against_today, against_todays_mix
from uncurse.planning.goals import Reach, outcome_needed, plan_for_goal
from uncurse.planning.hindsight import hindsight
from uncurse.planning.planners.base import Planner
from uncurse.planning.problem import Problem
from uncurse.planning.results.base import Context, Uplift
from uncurse.planning.results.plan import Plan
from uncurse.planning.rule_prices import rule_price, rule_prices
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.shadow_prices import shadow_price
from uncurse.planning.valuation import Valuation, choosing_folds, chosen_and_valued, sampling_gap
from uncurse.planning.verdicts import other_reading_lead, verdict_on
from uncurse.planning.what_to_test import possible_tests
from uncurse.response.rescaling import rescaled
from uncurse.solver.region import Region

_QUICK_DRAWS = 400


def best_plan(problem: Problem, *, quick: bool = False) -> Plan:
    """If `quick`, fewer draws get a plan of their own, and there is no sampling gap."""
    if problem.goal:
        reach = Reach(problem)
        start = plan_for_goal(reach, problem.goal)
        problem, constraints, budget = reach.problem, reach.constraints, float(start.sum())
    else:
        budget = problem.budget()
        constraints, start = made_feasible(problem.constraints(budget), budget)
        problem = problem.within(constraints.region(budget))
    return _assembled(problem, *chosen_and_valued(problem, constraints, budget, start), quick=quick)


def uplifts(
    problem: Problem, totals: FloatArray, draws: IntArray, spent: float, context: Context
) -> tuple[Uplift | None, Uplift | None]:
    """The gain of `totals` over today's plan, and the same in money, net of any extra spend."""
    task, current = problem.task, problem.arms.current
    if current is None:
        return None, None
    gain, extra = totals - task.today_total[draws], spent - current.sum()
    error = task.folds.standard_error(gain, draws)
    if context.unit_value is None or abs(extra) <= 1e-9 * spent:
        return context.uplift(gain, error), None
    return context.uplift(gain, error), context.uplift(
        gain * context.unit_value - extra, error and error * context.unit_value
    )


def readings(
    problem: Problem,
    spend: FloatArray,
    response: FloatArray,
    draws: IntArray,
    expected: Uplift | None,
    context: Context,
) -> tuple[Uplift | None, Uplift | None]:
    """The uplift of `spend`, which brings `response` (draw, arm): with returns pooled, and as fitted."""
    if problem.pooling is None or problem.today_response is None:
        return None, None
    chosen_pooled = problem.settings.pool
    if problem.fitted.channels_interact:
        assert problem.arms.current is not None
        surface = problem.fitted if chosen_pooled else rescaled(problem.fitted, problem.pooling.factors)
        gain = surface.total(spend, draws)[0] - surface.total(problem.arms.current, draws)[0]
    else:
        factors = problem.pooling.factors[draws] ** (-1 if chosen_pooled else 1)
        gain = ((response - problem.today_response[draws]) * factors).sum(axis=1)
    other = context.uplift(gain, problem.task.folds.standard_error(gain, draws))
    return (expected, other) if chosen_pooled else (other, expected)


def _in_sample_uplift(problem: Problem, valuation: Valuation) -> float | None:
    task = problem.task
    if problem.today_response is None:
        return None
    chosen_on = task.folds.draws(choosing_folds(problem))
    same_draws = len(chosen_on) == task.surface.n_draws
    total = (
        valuation.response.sum(axis=1)
        if same_draws
        else task.surface.total(valuation.optimum.spend, chosen_on)[0]
    )
    return float((total - task.today_total[chosen_on]).mean())


def _goal_was_cut_short(
    problem: Problem, constraints: Constraints, region: Region, valuation: Valuation
) -> bool:
    goal, spend = problem.goal, valuation.optimum.spend
    if goal is None or goal.kind == "response":
        return False
    if goal.kind == "marginal_roas":
        return allocations.is_cut_short(problem, constraints, region, spend, goal.target)
    surplus = valuation.response.sum(axis=1).mean() / (outcome_needed(problem, goal) * spend.sum() or 1.0)
    return (
        valuation.held_price is None
        and surplus > 1
        and (allocations.is_cut_short(problem, constraints, region, spend, 0.0))
    )


def _assembled(
    problem: Problem,
    constraints: Constraints,
    region: Region,
    planner: Planner,
    valuation: Valuation,
    *,
    quick: bool,
) -> Plan:
    task, settings, draws, optimum = problem.task, problem.settings, valuation.draws, valuation.optimum
    context, unit, level = Context.of(problem), problem.unit_value or 1.0, settings.level
    spend, today = optimum.spend, problem.arms.current
    spent = float(spend.sum()) if spend.sum() < region.budget * (1 - 1e-9) else region.budget
    moved = None if today is None else problem.arms.moved(spend)
    per_draw, regret, per_draw_proven = hindsight(
        planner, constraints, region.budget, valuation, _QUICK_DRAWS if quick else None
    )
    expected_uplift, net_uplift = uplifts(problem, valuation.held_total, draws, spent, context)
    pooled_uplift, unpooled_uplift = readings(
        problem, valuation.held_spend, valuation.held_response, draws, expected_uplift, context
    )
    carried_in = [task.surface.carried_in(draws[block]) for block in task.surface.blocks(len(draws))]
    tables, priced = planner.tabulation, rule_prices(constraints, region, valuation)
    worth_testing = possible_tests(tables, region, spend, settings.test_precision, unit) if tables else ()
    changes = against_today(problem, valuation)
    plan = Plan(
        verdict=verdict_on(
            against_todays_mix(problem, region, valuation) or changes,
            context,
            worth_testing,
            other_reading_lead(expected_uplift, pooled_uplift, unpooled_uplift),
        ),
        budget=region.budget,
        at_least=_goal_was_cut_short(problem, constraints, region, valuation),
        spent=spent,
        unspent=region.budget - spent,
        moved=moved,
        current_budget=None if today is None else float(today.sum()),
        goal=problem.goal,
        response=Estimate.of(valuation.response.sum(axis=1), level),
        current_response=None if today is None else Estimate.of(task.today_total[draws], level),
        carried_in_response=Estimate.of(np.concatenate(carried_in), level),
        expected_uplift=expected_uplift,
        net_uplift=net_uplift,
        bias_to_erase_gain=changes.bias_to_erase() if changes else None,
        pooled_uplift=pooled_uplift,
        unpooled_uplift=unpooled_uplift,
        in_sample_uplift=_in_sample_uplift(problem, valuation),
        shadow_price=shadow_price(problem, valuation, context),
        objective_price=None if task.objective.kind == "mean" else unit * optimum.model.budget_price(region),
        expected_regret=regret,
        solver_gap=None if optimum.gap is None else float(optimum.gap) + task.surface.precision,
        sampling_gap=None if quick else sampling_gap(problem, planner, region, spend),
        holdout=settings.holdout if task.folds.count > 1 else None,
        frequencies=problem.frequencies,
        channels=allocations.arm_plans(problem, constraints, region, valuation, per_draw, priced, context),
        totals=allocations.totals(problem, region, valuation, per_draw),
        constraints=tuple(rule_price(limit, region.budget, unit * gains, level) for limit, gains in priced),
        what_to_test=worth_testing,
        per_draw_alloc=per_draw,
        context=context,
        origin=problem.origin,
    )
    found = notes.plan_notes(problem, constraints, valuation, plan, per_draw_proven)
    return replace(plan, context=context.noting([*found, *notes.draw_notes(problem)]))
