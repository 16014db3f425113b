"""Short cuts in climbing a CVaR, against Rockafellar and Uryasev's program and the plain climb."""

import numpy as np
import pytest
from scipy.optimize import linprog

import uncurse
from benchmarks.synthetic import hill_draws, spends
from uncurse.planning.planners.climber import FULL, Climber
from uncurse.planning.problem import Problem
from uncurse.solver.local import tangent_gain
from uncurse.solver.region import Region
from uncurse.solver.tail import Tail
from uncurse.solver.tie import weights_at_summit


def best_tail(slopes, count, spend, region):
    """The variables are the moves, the tail's edge, and each draw's shortfall under it."""
    n_draws, n_arms = slopes.shape
    costs = np.concatenate([np.zeros(n_arms), [-1], np.full(n_draws, 1 / count)])
    rows = np.vstack(
        [np.hstack([-slopes, np.ones((n_draws, 1)), -np.eye(n_draws)]), np.arange(len(costs)) < n_arms]
    )
    moves = zip(region.lower - spend, region.upper - spend, strict=True)
    bounds = [*moves, (None, None), *[(0, None)] * n_draws]
    return -linprog(costs, rows, np.zeros(len(rows)), bounds=bounds).fun


def test_a_summit_is_claimed_exactly_where_no_move_gains():
    outcomes = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        spend = rng.lognormal(5, 1, rng.integers(2, 9))
        region = Region.box(spend * rng.choice([0.5, 1], len(spend), p=[0.8, 0.2]), 2 * spend, spend.sum())
        slopes = rng.lognormal(rng.normal(0, 0.3, len(spend)), rng.uniform(0.1, 0.6), (75, len(spend)))
        weights = weights_at_summit(Tail(7.5), spend, slopes, region)
        outcomes.append(weights is not None)
        assert outcomes[-1] == (best_tail(slopes, 7.5, spend, region) < 1e-7 * spend.sum()), seed
        if weights is not None:
            assert weights.sum() == pytest.approx(1)
            assert 0 <= weights.min() <= weights.max() <= 1 / 7.5 + 1e-12
            assert tangent_gain(spend, weights @ slopes, region) < 1e-6 * spend.sum()
    assert 8 < sum(outcomes) < 32


def test_todays_plan_is_kept_and_proven_where_every_move_risks_a_loss():
    draws = hill_draws(300, 6, spread=0.9)
    plan = uncurse.optimize(draws.model(), objective="uplift-cvar10", pool=False)
    assert spends(plan) == pytest.approx(draws.current)
    assert plan.solver_gap < 1e-8


@pytest.mark.parametrize("seed", range(4))
def test_a_climb_on_the_draws_near_the_tail_ends_where_one_on_all_does(seed):
    """With odd seeds it is told the wrong draws, and has to notice."""
    problem = Problem.of(hill_draws(600, 4, seed=seed).model(), uncurse.Settings(objective="cvar10"))
    region, today = problem.constraints(problem.budget()).region(problem.budget()), problem.arms.current
    climber = Climber(problem.task, np.arange(60, 600))
    totals = problem.task.today_total * (-1) ** seed
    near, whole = climber.climb_near(today, totals, region, FULL), climber.climb(today, region, FULL)
    assert near.value == pytest.approx(whole.value, rel=1e-8)
    assert near.spend == pytest.approx(whole.spend, rel=1e-3)
