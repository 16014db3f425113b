"""No failure on a feasible problem, no broken rule, and no plan that another solver beats."""

import json

import numpy as np
import pytest
from builders import spends
from planning.random_problems import random_case

from uncurse import optimize


def cvar(share):
    def measure(totals):
        count = max(share * len(totals), 1)
        return np.sort(totals) @ np.clip(count - np.arange(len(totals)), 0, 1) / count

    return measure


def check(seed, objective="mean"):
    rng = np.random.default_rng([seed, 1])
    case = random_case(seed, n_draws=None if objective == "mean" else 40)
    money, size = 10.0 ** rng.uniform(-8, 12, 2)
    plan = optimize(**case.arguments(money, size), objective=objective)
    json.dumps(plan.to_dict(), allow_nan=False)
    spend, today = spends(plan) / money, case.totals(case.current)
    measure = {
        "mean": np.mean,
        "cvar20": cvar(0.2),
        "uplift-cvar20": lambda totals: cvar(0.2)(totals - today),
    }[objective]
    value, scale = measure(case.totals(spend)), abs(case.totals(spend).mean())
    assert case.allows(spend)
    assert all(case.allows(row / money) for row in plan.per_draw_alloc)
    assert plan.response.draws / size == pytest.approx(case.totals(spend), rel=1e-8, abs=1e-12)
    assert plan.solver_gap <= 1e-4
    assert case.rival(measure, rng) <= value + (plan.solver_gap + 1e-7) * scale
    if case.allows(case.current, 1e-12):
        assert value >= measure(today) - 1e-12


@pytest.mark.parametrize("seed", range(40))
def test_the_mean_is_maximized(seed):
    check(seed)


@pytest.mark.parametrize("objective", ["cvar20", "uplift-cvar20"])
@pytest.mark.parametrize("seed", range(8))
def test_risk_measures_are_maximized(seed, objective):
    check(seed, objective)


@pytest.mark.parametrize("seed", [1551, 1751])
def test_todays_plan_is_proven_the_safest_on_s_curves(seed):
    check(seed, "uplift-cvar20")


@pytest.mark.slow
@pytest.mark.parametrize("block", range(30))
def test_thousands_of_problems(block):
    for seed in range(1000 + 100 * block, 1100 + 100 * block):
        check(seed, {0: "cvar20", 1: "uplift-cvar20"}.get(seed % 10, "mean"))


@pytest.mark.parametrize("seed", range(15))
def test_currency_and_order_do_not_change_the_plan(seed):
    case = random_case(seed, kinds=("concave", "tanh", "root", "s_shaped"))
    order = np.random.default_rng(seed).permutation(len(case.kinds))
    plain, other = optimize(**case.arguments()), optimize(**case.arguments(1e7, 1e-3, order))
    assert {name: money / 1e7 for name, money in other.spend.items()} == pytest.approx(plain.spend, abs=1e-5)
    assert other.shadow_price.draws * 1e10 == pytest.approx(plain.shadow_price.draws, rel=2e-3)


@pytest.mark.parametrize("seed", range(25))
def test_prices_agree_with_finite_differences(seed):
    check_prices(seed)


def check_prices(seed):
    """Draw by draw, each price is the change in response when the plan is solved again with more room."""
    case = random_case(seed, n_draws=3, kinds=("concave", "tanh", "root", "s_shaped", "linear"))
    case.max_moved = None if case.current.sum() > case.budget else case.max_moved
    arguments, step = case.arguments(), 2e-5 * case.budget
    plan = optimize(**arguments)
    close = {"abs": 0.02 * max(np.abs(plan.shadow_price.draws).max(), 1), "rel": 0.03}

    def gain(**changes):
        return (optimize(**arguments | changes).response.draws - plan.response.draws) / step

    assert gain(budget=case.budget + step) == pytest.approx(plan.shadow_price.draws, **close)
    for rule in plan.constraints:
        subject, _, key = rule.name.rpartition(" ")
        rules = json.loads(json.dumps(arguments["rules"]))
        section = rules[{"c": "channels", "g": "groups"}[subject[0]]][subject] if subject else rules
        section[key] += step if key.startswith("max") else -step
        if section[key] > 100 * step:
            assert gain(rules=rules) == pytest.approx(rule.price.draws, **close), rule.name
