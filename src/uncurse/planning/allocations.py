"""A plan's rows: each arm, and totals over arms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from itertools import repeat
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate, interval
from uncurse.planning.problem import Problem
from uncurse.planning.results.base import Context, Labelled
from uncurse.planning.results.plan import Allocation, ArmPlan
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.rules.limits import Limit
from uncurse.planning.valuation import Valuation
from uncurse.response.arms import Grouping
from uncurse.solver.region import Region

_DRAWS_FOR_A_MEAN = 1000
_MUCH_FORGONE = 0.1


def arm_plans(
    problem: Problem,
    constraints: Constraints,
    region: Region,
    valuation: Valuation,
    per_draw: FloatArray,
    priced: Sequence[tuple[Limit, FloatArray]],
    context: Context,
) -> tuple[ArmPlan, ...]:
    arms, spend = problem.arms, valuation.optimum.spend
    columns = _columns(problem, region, valuation, per_draw, np.asarray)
    binding, bound_by = bindings(constraints, region, spend)
    shared = np.full(len(arms), None)
    for limit, gains in priced:
        if limit.only_arm is None and gains.any():
            shared[limit.weights != 0] = limit.name
    rows = zip(
        *labels(arms.labels),
        *columns,
        context.returns(valuation.slope),
        binding,
        bound_by,
        shared.tolist(),
        arms.extrapolated(spend),
        strict=False,
    )
    return tuple(ArmPlan(*row) for row in rows)


def labels(given: Mapping[str, Sequence[str]]) -> list[Any]:
    """The columns of `Labelled`, from those of them that are given."""
    return [given.get(label.name, repeat(None)) for label in fields(Labelled)]


def totals(
    problem: Problem, region: Region, valuation: Valuation, per_draw: FloatArray
) -> dict[str, tuple[Allocation, ...]]:
    """Where arms have two labels, the totals under each."""
    given, found = problem.arms.labels, {}
    for kind in given if len(given) > 1 else ():
        grouping = Grouping(given[kind])
        columns = _columns(problem, region, valuation, per_draw, grouping.total)
        rows = zip(*labels({kind: grouping.names}), *columns, strict=False)
        found[kind] = tuple(Allocation(*row) for row in rows)
    return found


def _columns(
    problem: Problem,
    region: Region,
    valuation: Valuation,
    per_draw: FloatArray,
    summed: Callable[[FloatArray], FloatArray],
) -> list[Any]:
    """The numbers of `Allocation`, for whatever `summed` makes of the arms."""
    level, current, today = problem.settings.level, problem.arms.current, problem.today_response
    low, high = interval(summed(per_draw), level)
    return [
        repeat(None) if current is None else summed(current).tolist(),
        summed(valuation.optimum.spend).tolist(),
        low.tolist(),
        high.tolist(),
        ((high - low) / (region.budget or 1.0)).tolist(),
        Estimate.of_columns(summed(valuation.response), level),
        repeat(None) if today is None else Estimate.of_columns(summed(today[valuation.draws]), level),
    ]


def bindings(
    constraints: Constraints, region: Region, spend: FloatArray
) -> tuple[Sequence[str | None], Sequence[str | None]]:
    """The side on which each arm is bound and by what. A later entry overrides an earlier one."""
    arms, bounds, tolerance = constraints.arms, constraints.range, 1e-9 * region.money
    side, origin = np.full((2, len(arms)), None)

    def mark(where: Any, which: str, by: str) -> None:
        side[where], origin[where] = which, by

    totals = bounds.on.total(spend)
    for which, edge in (("min", bounds.lower), ("max", bounds.upper)):
        at_edge = (np.abs(totals - edge) <= tolerance) & ((edge > 0) | (which == "max"))
        mark(at_edge[bounds.on.of_arm], which, "range" if bounds.given else "default")
    mark((spend <= region.lower + tolerance) & (bounds.floor > 0), "min", "default")
    mark(spend >= bounds.ceiling - tolerance, "max", "default")
    mark((spend <= arms.least + tolerance) & (region.upper > region.lower), "min", "curve")
    mark((spend >= arms.most - tolerance) & ((arms.most == 0) | (side != "max")), "max", "curve")
    for limit in constraints.limits:
        if limit.only_arm is not None or limit.section in ("channels", "dark"):
            excess = limit.excess(spend, arms, region.budget)
            if abs(excess) <= tolerance:
                mark(limit.weights > 0, "min" if limit.side == "on" else limit.side, "rule")
            elif limit.side == "on" and np.isinf(excess):
                mark(limit.weights > 0, "off", "rule")
    return side.tolist(), origin.tolist()


def is_cut_short(
    problem: Problem, constraints: Constraints, region: Region, spend: FloatArray, target: float
) -> bool:
    """Whether bounds that the user did not set, and not a return down to `target`, limit a plan's total.

    They do if they hold most of the money, or if what they hold still returns far more than the target.
    """
    sides, origins = map(np.array, bindings(constraints, region, spend))
    capped = (sides == "max") & ((origins == "default") | (origins == "curve"))
    if not capped.any():
        return False
    surface = problem.task.surface
    draws = np.arange(0, surface.n_draws, 1 + surface.n_draws // _DRAWS_FOR_A_MEAN)
    returns = surface.evaluate(spend, draws)[1].mean(axis=0) * (problem.unit_value or 1.0)
    held = np.where(capped & (returns > target), spend, 0.0)
    forgone = held @ np.where(held > 0, returns - target, 0.0)
    return bool(held.sum() > spend.sum() / 2 or forgone > _MUCH_FORGONE * target * spend.sum())
