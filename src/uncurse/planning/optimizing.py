"""From a problem to its plan."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.inference.estimate import Estimate
from uncurse.planning import allocations, notes
from uncurse.planning.chooser import Chooser
from uncurse.planning.climbing_chooser import chooser_for
from uncurse.planning.conflicts import made_feasible
from uncurse.planning.constraints import Constraints
from uncurse.planning.goals import plan_for_goal
from uncurse.planning.information import lessons
from uncurse.planning.plan import Plan, RulePrice
from uncurse.planning.problem import Problem
from uncurse.planning.results import Context, Return, Uplift
from uncurse.planning.rule_prices import rule_prices
from uncurse.planning.valuation import Valuation, choosing_folds, sampling_gap, value
from uncurse.solver.region import Region


def best_plan(problem: Problem) -> Plan:
    if problem.goal:
        constraints, start = plan_for_goal(problem, problem.goal)
        budget = float(start.sum())
    else:
        budget = problem.budget()
        constraints, start = made_feasible(problem.constraints(budget), budget)
    region = constraints.region(budget)
    chooser = chooser_for(problem.task, region)
    valuation = value(problem, chooser, region, chooser.best(region, start, choosing_folds(problem)))
    return _assembled(problem, constraints, region, chooser, valuation)


def shadow_price(valuation: Valuation, context: Context) -> Return:
    if valuation.held_price is None:
        return Return(0.0, 0.0, 0.0, np.zeros(len(valuation.draws)))
    return context.returns(valuation.held_price[:, None])[0]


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


def _assembled(
    problem: Problem, constraints: Constraints, region: Region, chooser: Chooser, valuation: Valuation
) -> Plan:
    task, level, draws, choice = problem.task, problem.settings.level, valuation.draws, valuation.choice
    context, unit = problem.context([]), problem.unit_value or 1.0
    total, spent, today = valuation.response.sum(axis=1), float(choice.spend.sum()), problem.arms.current
    unspent = region.budget - spent if spent < region.budget * (1 - 1e-9) else 0.0
    per_draw, best_total, per_draw_proven = chooser.per_draw(region, choice.spend)
    regret = best_total[draws] - total
    regret[regret <= 1e-12 * np.abs(total)] = 0.0
    per_draw = np.where(regret[:, None] > 0, per_draw[draws], choice.spend)
    chosen_on = task.folds.draws(choosing_folds(problem))
    in_sample = (
        total if len(chosen_on) == task.surface.n_draws else task.surface.total(choice.spend, chosen_on)[0]
    )
    expected_uplift, net_uplift = uplifts(problem, valuation.held_total, draws, spent, context)
    carried_in = np.concatenate(
        [task.surface.carried_in(draws[block]) for block in task.surface.blocks(len(draws))]
    )
    plan = Plan(
        budget=region.budget,
        spent=region.budget - unspent,
        unspent=unspent,
        moved=None
        if today is None
        else float(np.abs(choice.spend - today).sum() - abs(spent - today.sum())) / 2,
        current_budget=None if today is None else float(today.sum()),
        goal=problem.goal,
        response=Estimate.of(total, level),
        current_response=None if today is None else Estimate.of(task.today_total[draws], level),
        carried_in_response=Estimate.of(carried_in, level),
        expected_uplift=expected_uplift,
        net_uplift=net_uplift,
        pooled_uplift=None,
        unpooled_uplift=None,
        in_sample_uplift=None if today is None else float((in_sample - task.today_total[chosen_on]).mean()),
        shadow_price=shadow_price(valuation, context),
        objective_price=None if task.objective.kind == "mean" else unit * choice.model.budget_price(region),
        expected_regret=float(regret.mean()),
        solver_gap=None if choice.gap is None else float(choice.gap),
        sampling_gap=sampling_gap(problem, chooser, region, choice.spend),
        holdout=problem.settings.holdout if task.folds.count > 1 else None,
        frequencies=problem.frequencies,
        channels=allocations.arm_plans(problem, constraints, region, valuation, per_draw, context),
        totals=allocations.totals(problem, region, valuation, per_draw),
        constraints=tuple(
            RulePrice(limit.name, limit.money(region.budget), Estimate.of(unit * gains, level))
            for limit, gains in rule_prices(constraints, region, valuation)
        ),
        what_to_test=()
        if chooser.tabulation is None
        else lessons(
            chooser.tabulation,
            region,
            choice.spend,
            precision=problem.settings.test_precision,
            unit_value=unit,
        ),
        per_draw_alloc=per_draw,
        context=context,
    )
    found = [
        *notes.plan_notes(problem, constraints, valuation, plan, per_draw_proven),
        *notes.draw_notes(problem),
    ]
    return replace(plan, context=problem.context(found))
