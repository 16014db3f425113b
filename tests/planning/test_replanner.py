"""A replanner gives `optimize`'s plans, whatever it was asked before."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import problem_p, random_model

import uncurse
from uncurse.planning.exhibits import exhibits_of
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.response.curves import Curves
from uncurse.response.interpolated import InterpolatedCurves
from uncurse.response.window import Window, curves_of

MODEL = random_model(3, n_channels=3, n_draws=60, shapes=(0.6, 2))
EDITS = [
    {},
    {"rules": {"channels": {"c0": {"fixed": "current"}}}},
    {"rules": {"channels": {"c0": {"price": 1.5}}}},
    {"rules": {"groups": {"both": {"channels": ["c0", "c1"], "max_share": 0.4}}}},
    {"periods": 9},
    {"goal": {"break_even": True}, "value_per_unit": 0.8},
    {"pool_prior": (0.5, 2), "value_per_unit": 0.5},
    {"pool_prior": (0.5, 2), "value_per_unit": 2},
    {"objective": "cvar20"},
    {"holdout": "split", "level": 0.5, "seed": 4},
    {"pool": True},
    {},
]


def figures(plan):
    estimates = [plan.response, plan.expected_uplift, plan.shadow_price, *(r.gain for r in plan.constraints)]
    return [*plan.spend.values(), *(end for each in estimates for end in (each.mean, each.low, each.high))]


def test_every_edit_gives_the_plan_of_a_fresh_solve():
    replanner = uncurse.Replanner(MODEL)
    for edit in EDITS:
        again, fresh = replanner.optimize(**edit), uncurse.optimize(MODEL, **edit)
        assert figures(again) == pytest.approx(figures(fresh), rel=1e-5, abs=1e-6), edit
        assert (again.verdict, again.notes) == (fresh.verdict, fresh.notes)
        assert again.context.settings == fresh.context.settings


def test_threads_get_their_own_answers():
    replanner = uncurse.Replanner(MODEL)
    budgets = replanner.optimize().budget * np.geomspace(0.01, 10, 6)
    with ThreadPoolExecutor(3) as pool:
        for budget, plan in zip(budgets, pool.map(replanner.optimize, budgets), strict=True):
            assert plan.spend == pytest.approx(uncurse.optimize(MODEL, budget).spend, rel=1e-5)


def test_its_own_options_hold_until_a_plan_gives_others():
    replanner = uncurse.Replanner(problem_p(), budget=80, rules={"channels": {"A": {"max": 40}}})
    assert replanner.optimize().spend == pytest.approx({"A": 40, "B": 40})
    assert replanner.optimize(100, rules=None).spend == pytest.approx({"A": 64, "B": 36})
    assert replanner.optimize(goal={"response": 80}, rules=None).spent == pytest.approx(64)
    with pytest.raises(uncurse.InputError, match=r"`sheet`.*once"):
        replanner.optimize(sheet="other")


@pytest.mark.parametrize("seed", range(3))
def test_interpolated_curves_are_the_exact_ones_at_any_spend(seed):
    exact = curves_of(random_model(seed, n_draws=20, shapes=(0.5, 3)), Window())
    quick, usual, rng = (
        InterpolatedCurves(exact, exact.arms.usual),
        exact.arms.usual,
        np.random.default_rng(0),
    )
    size = exact.evaluate(usual)[0].mean()
    for multiple in (1, 0, 0.3, 1e-3, 20, 1e-12, 1e4):
        spend = multiple * usual * rng.lognormal(0, 0.5, (20, len(usual)))
        for plans in (spend, spend[0]):
            (value, slope), (true_value, true_slope) = quick.evaluate(plans), exact.evaluate(plans)
            np.testing.assert_allclose(value, true_value, rtol=1e-6, atol=1e-6 * size)
            np.testing.assert_allclose(slope * plans, true_slope * plans, rtol=1e-5, atol=1e-5 * size)


def test_a_kink_is_not_interpolated():
    kinked = Curves.from_grid([0, 10, 10.5, 11, 1000], [[0, 100, 105, 105, 105]], current=[10])
    spend = np.array([10.4])
    assert InterpolatedCurves(kinked, kinked.arms.usual).evaluate(spend)[0] == kinked.evaluate(spend)[0]


def test_a_plan_lets_go_of_its_problem_and_still_has_its_exhibits(tmp_path):
    (rules := tmp_path / "rules.toml").write_text("[channels.c0]\nfixed = 'current'\n")
    problem = Problem.of(MODEL, uncurse.Settings(rules=rules))
    plan, curves = best_plan(problem), weakref.ref(problem.task.surface)
    del problem
    gc.collect()
    assert curves() is None
    rules.unlink()
    nearby = exhibits_of(pickle.loads(pickle.dumps(plan))).nearby
    assert len(nearby) > 5
    assert [point.spend["c0"] for point in nearby] == pytest.approx([plan.spend["c0"]] * len(nearby))


def test_a_quick_plan_differs_only_in_its_side_figures():
    model, rules = random_model(1, n_channels=3, n_draws=1600), {"max_moved_share": 0.2}
    quick, full = (
        uncurse.Replanner(model, quick=True).optimize(rules=rules),
        uncurse.optimize(model, rules=rules),
    )
    assert (figures(quick), quick.verdict) == (pytest.approx(figures(full), rel=1e-6), full.verdict)
    np.testing.assert_allclose(quick.per_draw_alloc, full.per_draw_alloc[::4], atol=2e-3 * full.budget)
    assert quick.sampling_gap is None


def test_plans_within_the_same_bounds_share_a_table_and_do_not_depend_on_their_order():
    curved = random_model(2, n_channels=3, n_draws=60, shapes=(2, 3))
    budgets = uncurse.optimize(curved).budget * np.array([0.9, 1.0, 1.1])
    forward, backward = (uncurse.Replanner(curved, range=(0.2, 1.5)) for _ in range(2))
    plans = [forward.optimize(budget) for budget in budgets]
    for budget, plan in zip(budgets[::-1], plans[::-1], strict=True):
        again = backward.optimize(budget)
        assert (figures(again), again.solver_gap) == (figures(plan), plan.solver_gap)
        np.testing.assert_array_equal(again.per_draw_alloc, plan.per_draw_alloc)
