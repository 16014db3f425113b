"""Plans by period on draws that share a few shapes, of which some are S-shaped and some flat."""

import numpy as np
import pytest
from builders import model

import uncurse
from uncurse.response.by_period import period_surface
from uncurse.response.carryover import Carryover
from uncurse.response.interpolated import InterpolatedCurves
from uncurse.response.model import Channel
from uncurse.response.rescaling import rescaled
from uncurse.response.saturation import GENTLE, Family, Saturation
from uncurse.response.window import Window, curves_of

N_DRAWS = 200


def averaged(seed, s_shaped, n_geos=1):
    rng = np.random.default_rng(seed)
    channels, chances = [], [(1 - s_shaped) / 2] * 2 + [s_shaped / 2] * 2
    for name in "abc":
        spend = rng.gamma(4, 25, (30, n_geos))
        curve = Saturation(
            Family.AVERAGED,
            rng.lognormal(5, 0.4, (N_DRAWS, n_geos)) * (rng.random((N_DRAWS, 1)) < 0.9),
            rng.choice([80.0, 200.0], (N_DRAWS, 1)) * rng.uniform(0.8, 1.2, n_geos),
            rng.choice([GENTLE, 1.0, 2.0, 3.0], (N_DRAWS, 1), p=chances),
        )
        carryover = Carryover("geometric", (rng.choice([0.1, 0.5], (N_DRAWS, 1)),), 3)
        channels.append(Channel(name, spend, spend, curve, carryover))
    geos = tuple("nsew"[:n_geos]) * (n_geos > 1)
    return model(*channels, geos=geos, multiplier=rng.uniform(0.5, 2, (1, 1, 30)), multiplier_recurs=True)


@pytest.mark.parametrize("n_geos", [1, 2])
def test_merged_draws_have_the_same_weighted_mean(n_geos):
    surface, rng = (
        period_surface(averaged(0, 0.2, n_geos), Window(4), by_month=False),
        np.random.default_rng(1),
    )
    draws, weights, spend = np.arange(1, N_DRAWS, 2), rng.dirichlet(np.ones(100)), rng.gamma(1, 100, 12)
    for whole in (surface, surface.envelope()):
        mean = whole.mean_of(draws, weights)
        assert mean.n_draws <= 16
        for merged, each in zip(mean.total(spend), whole.total(spend, draws), strict=True):
            assert merged.mean(axis=0) == pytest.approx(weights @ each, rel=1e-10)


@pytest.mark.parametrize(("seed", "n_geos"), [(0, 1), (1, 2)])
def test_no_plan_passes_the_tangent_by_more_than_is_stated(seed, n_geos):
    surface = period_surface(averaged(seed, 0.9, n_geos), Window(2), by_month=False)
    mean, rng = surface.mean_of(np.arange(N_DRAWS), np.full(N_DRAWS, 1 / N_DRAWS)), np.random.default_rng(0)
    here, plans = rng.uniform(0, 10, 6), rng.uniform(0, 300 * n_geos, (200, 6))
    total, slope = (part.mean(axis=0) for part in surface.total(here))
    excess = max(surface.total(plan)[0].mean() - total - slope @ (plan - here) for plan in plans)
    assert 0.3 * mean.above_tangent(here) < excess <= mean.above_tangent(here)


@pytest.mark.parametrize("objective", ["mean", "cvar10"])
def test_a_few_s_shaped_draws_leave_the_proof_tight(objective):
    assert uncurse.optimize(averaged(2, 0.05), by="period", periods=6, objective=objective).solver_gap < 1e-4


@pytest.mark.parametrize("n_plans", [1, 3, 2 * N_DRAWS])
def test_many_draws_at_once_respond_as_a_few_at_a_time_do(n_plans):
    curves, draws = curves_of(averaged(3, 0.2), Window(4)), np.tile(np.arange(N_DRAWS), 2)
    spend = np.random.default_rng(0).gamma(2, 200, (n_plans, 3))[
        np.arange(len(draws)) * n_plans // len(draws)
    ]
    parts = [curves.evaluate(spend[at : at + 50], draws[at : at + 50]) for at in range(0, len(draws), 50)]
    np.testing.assert_allclose(curves.evaluate(spend, draws), np.concatenate(parts, axis=1), rtol=1e-12)
    np.testing.assert_allclose(curves.carried_in(draws)[:50], curves.carried_in(draws[:50]), rtol=1e-12)


def test_a_table_of_the_shapes_gives_every_draws_curve():
    exact, rng = curves_of(averaged(0, 0.3), Window()), np.random.default_rng(0)
    assert exact.as_multiples().shapes.n_draws <= 16
    quick, draws = InterpolatedCurves(exact, exact.arms.usual), rng.permutation(N_DRAWS)[:150]
    spend = exact.arms.usual[:, None] * rng.lognormal(0, 1, (150, 3, 4)) * [0, 1, 1, 1]
    for plans in (spend, spend[:1]):
        for read, true in zip(quick.sample(plans, draws), exact.sample(plans, draws), strict=True):
            np.testing.assert_allclose(read, true, rtol=1e-5, atol=1e-7 * true.max())


def test_a_rescaled_total_by_period_is_the_sum_of_its_arms():
    rng, inner = np.random.default_rng(0), period_surface(averaged(0, 0.2), Window(4), by_month=False)
    surface = rescaled(inner, np.repeat(rng.lognormal(0, 1, (N_DRAWS, 3)), 4, axis=1))
    spend, draws = rng.gamma(1, 100, (5, 12)), rng.permutation(N_DRAWS)[:5]
    (total, slope), (response, true_slope) = surface.total(spend, draws), surface.evaluate(spend, draws)
    np.testing.assert_allclose(total, response.sum(axis=1))
    np.testing.assert_allclose(slope, true_slope)
