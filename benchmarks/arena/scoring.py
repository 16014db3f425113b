"""One contestant's plan and promises, against a world's truth."""

from functools import cache

import numpy as np

import uncurse
from benchmarks.arena.truth import best_response


def true_uplift(world, spend):
    each = zip(world.returns, world.curves, world.spend, spend / world.today, strict=True)
    return sum(m * np.diff(curve.response(past, [1.0, multiple]))[0] for m, curve, past, multiple in each)


def true_slopes(world, spend):
    each = zip(world.returns, world.curves, world.spend, spend / world.today, strict=True)
    return np.array([m * curve.marginal_return(past, multiple) for m, curve, past, multiple in each])


@cache
def best_uplift(world):
    multiples = np.linspace(*world.bounds, 151)
    each = zip(world.returns, world.curves, world.spend, strict=True)
    gains = np.array(
        [m * (curve.response(past, multiples) - curve.response(past, [1.0])) for m, curve, past in each]
    )
    return max(best_response(gains, world.today[:, None] * multiples, world.today.sum()), 0.0)


def percent(world, outcome):
    """In percent of what the budget brings at the world's typical marginal return, so worlds weigh alike."""
    return 100 * outcome / (world.today.sum() * world.typical_return)


def score_today(world):
    return {"claimed": 0.0, "true": 0.0, "regret": percent(world, best_uplift(world))}


def score(world, source, **options):
    """Plan next year's budget from a model or curves, and compare each promise with the truth."""
    if isinstance(source, uncurse.MediaModel):
        options |= {"today": "last-year"} | world.window  # as the truth has it
    options["range"] = world.bounds
    plan = uncurse.optimize(source, **options)
    np.testing.assert_allclose([arm.current_spend for arm in plan.channels], world.today, rtol=1e-6)
    spend = _spend(plan)
    uplift, slopes = true_uplift(world, spend), true_slopes(world, spend)
    # The true shadow price is what the next unit of money brings where this planner would put it.
    extra = _spend(uncurse.optimize(source, plan.budget * 1.001, **options)) - spend
    return {
        "verdict": plan.verdict.action,
        "claimed": percent(world, plan.expected_uplift.mean),
        "true": percent(world, uplift),
        "regret": percent(world, best_uplift(world) - uplift),
        "covers_uplift": _covers(plan.expected_uplift, uplift),
        "covers_shadow_price": _covers(plan.shadow_price, slopes @ extra / extra.sum()),
        "covers_marginal_roas": np.mean(list(map(_covers, [a.marginal_roas for a in plan.channels], slopes))),
    }


def _spend(plan):
    return np.array([arm.spend for arm in plan.channels])


def _covers(estimate, truth):
    return float(estimate.low <= truth <= estimate.high)
