"""Valuing a plan that someone typed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InfeasiblePlan, InputError
from uncurse.inference.estimate import Estimate
from uncurse.names import listed, match
from uncurse.planning import allocations, notes
from uncurse.planning.optimizing import readings, uplifts
from uncurse.planning.problem import Problem
from uncurse.planning.results.base import Context
from uncurse.planning.results.score import ArmScore, BrokenRule, Score
from uncurse.planning.rules.conflicts import made_feasible
from uncurse.planning.rules.constraints import Constraints
from uncurse.planning.rules.typed_plans import in_order_of, require_covered
from uncurse.planning.valuation import chosen_and_valued, response_and_slope
from uncurse.response.arms import Arms


def score_plan(problem: Problem, labels: Sequence[tuple[str, ...]] | None, amounts: Sequence[Any]) -> Score:
    if problem.goal:
        raise InputError("A typed plan has its own total, so it takes no goal. Leave the goal out.")
    task, arms, level, context = problem.task, problem.arms, problem.settings.level, Context.of(problem)
    spend = by_arm(arms, labels, amounts)
    budget = float(problem.settings.budget or spend.sum())
    constraints = problem.constraints(budget)
    found, best = list(notes.draw_notes(problem)), None
    try:
        wide, _ = made_feasible(replace(constraints, range=constraints.range.admitting(spend)), budget)
        wide, region, _, best = chosen_and_valued(problem, wide, budget, spend)
        found += notes.default_bounds(
            problem, allocations.bindings(wide, region, best.optimum.spend)[1], best.optimum.spend
        )
    except InfeasiblePlan as error:
        found.insert(0, f"There is no best plan to compare with at this budget. {error.with_flags}")
    draws = best.draws if best else np.arange(task.surface.n_draws)
    response, slope = response_and_slope(task.surface, spend, draws)
    total = response.sum(axis=1)
    shortfall = np.zeros(0) if best is None else best.held_total - total
    shortfall[np.abs(shortfall) <= 1e-12 * np.abs(total).max()] = 0.0
    rows = zip(
        *allocations.labels(arms.labels),
        repeat(None) if arms.current is None else arms.current.tolist(),
        spend.tolist(),
        best.optimum.spend.tolist() if best else repeat(None),
        Estimate.of_columns(response, level),
        context.returns(slope),
        arms.extrapolated(spend),
        strict=False,
    )
    expected, net = uplifts(problem, total, draws, float(spend.sum()), context)
    return Score(
        budget,
        float(spend.sum()),
        None if arms.current is None else float(arms.current.sum()),
        Estimate.of(total, level),
        None if arms.current is None else Estimate.of(task.today_total[draws], level),
        expected,
        net,
        *readings(problem, spend, response, draws, expected, context),
        best_response=Estimate.of(best.held_total, level) if best else None,
        shortfall=context.uplift(shortfall, task.folds.standard_error(shortfall, draws)) if best else None,
        broken_rules=tuple(_broken(constraints, budget, spend)),
        channels=tuple(ArmScore(*row) for row in rows),
        context=Context.of(problem, found),
    )


def by_arm(arms: Arms, labels: Sequence[tuple[str, ...]] | None, amounts: Sequence[Any]) -> FloatArray:
    if labels is None and len(amounts) != len(arms):
        raise InputError(
            f"The plan has {len(amounts)} numbers for {len(arms)} arms: {listed(arms.names)}. Give one for "
            "each."
        )
    names = arms.names if labels is None else _arms_named(arms, labels)
    spend = in_order_of(arms.names, zip(names, amounts, strict=True), "The plan")
    require_covered(arms, spend, "The plan")
    return spend


def _arms_named(arms: Arms, labels: Sequence[tuple[str, ...]]) -> Iterator[str]:
    """The arm that each row means. Its channel, and its geo or period, are matched apart."""
    columns = arms.labels
    known = {kind: list(dict.fromkeys(given)) for kind, given in columns.items()}
    names = dict(zip(zip(*columns.values(), strict=True), arms.names, strict=True))
    for label in labels:
        row = f"The plan's row {' / '.join(label)!r}"
        parts = label[0].rsplit(" / ", 1) if len(label) < len(columns) else label
        if len(parts) != len(columns):
            raise InputError(f"{row} must name a {' and a '.join(columns)}, as the curves do.")
        meant = tuple(match(part, known[kind], kind=kind) for part, kind in zip(parts, columns, strict=True))
        if meant not in names:
            raise InputError(f"{row} has no curve. Leave it out.")
        yield names[meant]


def _broken(constraints: Constraints, budget: float, spend: FloatArray) -> list[BrokenRule]:
    """Amounts are typed rounded, so a miss of under a millionth of the budget does not count."""
    arms, bounds, tolerance = constraints.arms, constraints.range, 1e-6 * budget
    broken = [BrokenRule("budget", budget, float(spend.sum()))] if spend.sum() > budget + tolerance else []
    broken += [
        BrokenRule(limit.name, limit.money(budget), limit.level(spend, arms))
        for limit in constraints.limits
        if limit.excess(spend, arms, budget) > tolerance
    ]
    if bounds.given:
        totals = bounds.on.total(spend)
        nearest = np.clip(totals, bounds.lower, bounds.upper)
        for name, total, allowed in zip(bounds.on.names, totals.tolist(), nearest.tolist(), strict=True):
            if abs(total - allowed) > tolerance:
                broken.append(BrokenRule(f"{name} range", allowed, total))
    return broken
