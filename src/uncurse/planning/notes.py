"""What a reader must know about a plan beyond its numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.names import figure, listed
from uncurse.planning.problem import Problem
from uncurse.planning.results.plan import Plan
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.valuation import Valuation

PROVEN_GAP = 1e-4


def draw_notes(problem: Problem) -> Iterator[str]:
    """How the draws were used."""
    task, n_draws = problem.task, problem.task.surface.n_draws
    if n_draws == 1:
        yield (
            "There is only one draw, too few to hold any out: the figures carry no uncertainty and are in "
            "sample."
        )
    elif task.folds.count == 1:
        yield (
            f"There are only {n_draws} draws, too few to hold any out: the uplift and shadow price are in "
            "sample, and run high."
        )
    elif problem.settings.holdout == "split":
        yield "Half of the draws chose the plan, and the figures come from the other half."
    if task.objective.kind != "mean" and task.objective.share * n_draws < 10:
        yield (
            f"Under ten draws fall in the tail that {task.objective.name} measures, so the plan follows "
            "their noise."
        )
    if (value := problem.settings.value_per_unit) and value != 1:
        outcome = task.surface.source.outcome
        yield (
            f"Each unit of {outcome} is valued at {figure(value)} in every ROAS, price and net gain. "
            f"Responses and uplifts are in {outcome}."
        )
    if problem.arms.periods:
        yield (
            "Periods interact through carry-over, so a period's response is an attribution, by spend times "
            "slope."
        )
    if problem.pooling and problem.settings.pool:
        yield f"The plan and its figures rest on pooled curves. {problem.pooling.note}"
    for channel, frequency in problem.frequencies.items():
        yield (
            f"The plan buys {channel} at a frequency of {frequency:.2f}; today's plan keeps its past "
            "frequency."
        )


def plan_notes(
    problem: Problem, constraints: Constraints, valuation: Valuation, plan: Plan, per_draw_proven: bool
) -> Iterator[str]:
    yield from _bound_notes(problem, constraints, plan)
    yield from _curve_notes(problem, valuation, plan)
    if plan.solver_gap is None:
        yield "This is the best plan found from several starts. No bound on the global optimum was proven."
    elif plan.solver_gap > PROVEN_GAP:
        why = (
            "S-shaped curves under carry-over allow no tighter proof"
            if problem.arms.periods
            else "A longer --time-limit may close the gap"
        )
        yield f"The plan is proven to be within {plan.solver_gap:.2%} of the best, and no closer. {why}."
    if problem.pooling and not problem.settings.pool:
        yield f"{problem.pooling.note} --pool chooses the plan on those curves."
    if not per_draw_proven:
        yield "Some draws' own best plans are local optima, so the expected regret may be understated."
    if problem.goal and problem.goal.probability:
        reached = np.mean(valuation.held_total >= problem.goal.target)
        yield (
            f"On held-out draws the response reaches {figure(problem.goal.target)} with probability "
            f"{reached:.0%}."
        )


def default_bounds(problem: Problem, bound_by: Sequence[str | None], spend: FloatArray) -> Iterator[str]:
    in_use = spend + (0 if problem.arms.current is None else problem.arms.current) > 0
    if (held := (np.array(bound_by) == "default") & in_use).any():
        yield (
            f"A default bound binds for {_named(problem, held)} in the best plan. Set your own with --range "
            "or --rules."
        )


def _bound_notes(problem: Problem, constraints: Constraints, plan: Plan) -> Iterator[str]:
    if plan.unspent:
        yield (
            f"{figure(plan.unspent)} of the budget is unspent: the bounds allow no more, or more would "
            "lower the outcome."
        )
    if constraints.range.widened:
        yield "The default bounds were widened, as far as the budget and the rules needed."
    yield from default_bounds(
        problem, [arm.bound_by for arm in plan.channels], np.array([arm.spend for arm in plan.channels])
    )
    today = problem.arms.current
    if (
        today is not None
        and np.isclose(today.sum(), plan.budget, rtol=1e-9, atol=0)
        and not replace(constraints, range=constraints.range.admitting(today))
        .region(plan.budget)
        .allows(today)
    ):
        yield (
            "Today's plan breaks the bounds or the rules, so the best allowed plan can bring less than it "
            "does."
        )


def _curve_notes(problem: Problem, valuation: Valuation, plan: Plan) -> Iterator[str]:
    arms, spend = problem.arms, valuation.optimum.spend
    extrapolated = np.array([arm.extrapolated for arm in plan.channels])
    at_end = np.array([(arm.binding, arm.bound_by) == ("max", "curve") for arm in plan.channels])
    idle = np.array(
        [
            arm.binding == "max"
            and arm.bound_by in ("default", "range")
            and not (arm.spend or arm.current_spend)
            for arm in plan.channels
        ]
    )
    mean, slope = valuation.response.mean(axis=0), valuation.slope.mean(axis=0)
    straight = (
        (mean > 0)
        & (np.abs(mean - slope * spend) <= 1e-6 * mean)
        & (np.abs(valuation.optimum.model.curvature[0] * spend) <= 1e-4 * slope)
    )
    smoothed = np.isin(np.arange(len(arms)), valuation.optimum.smoothed)
    vertical = np.zeros(len(arms), dtype=bool) if arms.floor is None else arms.floor > 0
    sentences = [
        (
            vertical,
            "In some draws the curve of {} is vertical at zero, so every period gets a little. The gain "
            "from tiny spends rests on the curve's form, not on data.",
        ),
        (
            extrapolated,
            "Spend per period passes the highest ever observed for {}, where the curve is an extrapolation.",
        ),
        (
            at_end & (arms.most > 0),
            "The sampled curve ends at the planned spend for {}. Sample further to allow more.",
        ),
        (
            arms.most == 0,
            "There is no history of spend for {}, so the model cannot value it and it gets nothing.",
        ),
        (
            idle,
            "There is no current spend for {}, so bounds in multiples of it allow none. Give it a max in "
            "--rules to fund it.",
        ),
        (
            straight,
            "The response of {} is a straight line that never saturates, so only bounds and other channels "
            "limit it.",
        ),
        (
            smoothed,
            "The mean curve of {} was jagged, so it was smoothed before choosing. The figures are from the "
            "raw draws.",
        ),
    ]
    yield from (sentence.format(_named(problem, where)) for where, sentence in sentences if where.any())


def _named(problem: Problem, where: BoolArray) -> str:
    """The arms by name, the largest first; periods are named by their channel."""
    arms, found = problem.arms, np.flatnonzero(where)
    names = arms.channels if arms.periods else arms.names
    if arms.current is not None:
        found = found[np.argsort(-arms.current[found], kind="stable")]
    return listed(dict.fromkeys(names[arm] for arm in found))
