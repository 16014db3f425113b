"""The pooled reading, against conjugate formulas, brute-force integration and simulated truth."""

from dataclasses import replace

import numpy as np
import pytest
from builders import model, root
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import uncurse
from uncurse.planning.pooling.factors import Knowledge, pooling_of
from uncurse.planning.pooling.priors import Likelihoods, SharedPrior
from uncurse.planning.pooling.returns import Measured
from uncurse.planning.settings import Settings
from uncurse.response.effect_prior import EffectPrior
from uncurse.response.source import Source
from uncurse.response.window import replay

SPEND = np.array([0.0, 1.0, 2.0])


def lines(returns, **options):
    """Straight curves whose slopes are `returns`, shape (draw, arm)."""
    options.setdefault("current", np.ones(returns.shape[1]))
    return uncurse.Curves.from_grid(SPEND, returns[..., None] * SPEND, **options)


def factors(returns, prior=None, **options):
    curves = lines(returns, **options)
    return pooling_of(curves, curves, Knowledge(prior)).factors


def pooled_returns(returns, log_prior):
    measured = Measured.of(returns, log_prior)
    trusted = Likelihoods(measured.likelihood, 0 * measured.likelihood, np.zeros((1, len(returns))))
    return measured.toward_each_other(SharedPrior.of(trusted, returns.shape[1], None).densities)


def log_normal(medians, sds, n_draws=4000, seed=0):
    return np.array(medians) * np.random.default_rng(seed).lognormal(0, sds, (n_draws, len(medians)))


@pytest.mark.parametrize("prior", [(0.5, 3.0), (0.9, 1.1), (6.0, 8.0)])
def test_a_stated_prior_gives_the_conjugate_posterior(prior):
    medians, sds = np.array([1.0, 1.5, 2.0, 3.0]), np.array([0.3, 0.2, 0.4, 0.1])
    returns = log_normal(medians, sds)
    pooled = np.log(returns * factors(returns, prior))
    precision = (2 * stats.norm.ppf(0.95) / np.log(prior[1] / prior[0])) ** 2
    variance = 1 / (sds**-2 + precision)
    mean = variance * (np.log(medians) / sds**2 + precision * np.log(prior).mean())
    assert pooled.mean(axis=0) == pytest.approx(mean, abs=0.06)
    assert pooled.std(axis=0) == pytest.approx(variance**0.5, rel=0.2)


def test_pooling_equals_a_refit_under_the_pooled_prior():
    """Draws come from a likelihood times a half-normal prior. The refit is by quadrature."""
    estimates, errors = np.array([0.6, 1.0, 1.2, 2.5, 1.8]), np.array([0.3, 0.2, 0.5, 1.0, 0.6])
    variance = 1 / (errors**-2 + 3.0**-2)
    mean, sd = variance * estimates / errors**2, variance**0.5
    returns = stats.truncnorm.rvs(-mean / sd, np.inf, mean, sd, (20_000, 5), random_state=1).T
    pooled = pooled_returns(returns, np.log(returns) - returns**2 / 18).mean(axis=1)

    typical = np.median(returns.mean(axis=1))
    grid = np.geomspace(0.01, 10, 400)
    level, log_spread = (each.reshape(-1, 1) for each in np.mgrid[-2:2:60j, -2.3:0.5:20j])
    prior = stats.t.pdf(np.log(grid / typical), 4, level, np.exp(log_spread))
    likelihood = stats.norm.pdf(estimates, grid[:, None], errors)
    evidence = prior @ likelihood
    odds = (
        stats.norm.pdf(level[:, 0]) * stats.norm.pdf(log_spread[:, 0], np.log(0.35), 0.9) * evidence.prod(1)
    )
    refit = odds @ ((prior * grid) @ likelihood / evidence) / odds.sum()
    assert np.abs(refit / returns.mean(axis=1) - 1).max() > 0.3
    assert pooled == pytest.approx(refit, rel=0.04)


def test_where_channels_are_equal_most_of_the_claimed_uplift_goes():
    rng, claimed, pooled = np.random.default_rng(0), [], []
    for seed in range(20):
        plan = uncurse.optimize(lines(log_normal(rng.lognormal(0, 0.4, 10), 0.4, 400, seed)))
        claimed.append(plan.expected_uplift.mean)
        pooled.append(plan.pooled_uplift.mean)
    assert 0 < np.mean(pooled) < 0.4 * np.mean(claimed)


def test_a_precisely_known_channel_is_left_alone_however_far_it_stands():
    found = factors(log_normal([1, 1, 1, 1, 5, 5], [0.4, 0.4, 0.4, 0.4, 0.01, 0.6]))
    assert (found[:, 4] == 1).all()
    assert np.median(found[:, 5]) < 0.6


def test_a_well_measured_leader_keeps_its_lead():
    returns = log_normal([1] * 9 + [4], 0.15)
    assert (returns * factors(returns))[:, -1].mean() > 3.7


def test_doubt_that_all_channels_share_is_no_reason_to_pool():
    returns = log_normal([1, 1.2, 1.5], 0.01) * log_normal([1], 0.6, seed=1)
    pooled = (returns * factors(returns)).mean(axis=0)
    assert pooled == pytest.approx(returns.mean(axis=0), rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_posterior_that_is_only_its_prior_stays_in_place(seed):
    returns = log_normal([1] * 8, 0.9, 1000, seed).T
    means = pooled_returns(returns, -0.5 * (np.log(returns) / 0.9) ** 2).mean(axis=1)
    assert means.max() / means.min() < 1.25
    assert 0.5 < means.mean() / returns.mean() < 2


def test_slopes_that_may_be_negative_are_pooled_too():
    rng = np.random.default_rng(0)
    returns = np.array([0.3, 0.7, 1.0, 1.0, 1.3, 1.7]) + rng.normal(0, 0.6, (2000, 6))
    assert np.ptp((returns * factors(returns)).mean(axis=0)) < 0.5 * np.ptp(returns.mean(axis=0))


def test_a_dead_or_harmful_channel_stays_so():
    returns = log_normal([1, 1.5, 0, -1], [0.4, 0.4, 0, 0.1])
    pooled = (returns * factors(returns)).mean(axis=0)
    assert pooled[2:] == pytest.approx([0, -1], abs=0.05)


def test_arms_are_pooled_by_channel_in_any_order():
    by_channel = log_normal([1, 2, 3], 0.5, 500)
    arms = {"channels": list("abcabc"), "geos": list("nnnsss"), "current": [1, 1, 1, 0.5, 0.5, 0.5]}
    found = factors(np.hstack([0.5 * by_channel, 2 * by_channel]), **arms)
    assert found == pytest.approx(np.tile(factors(by_channel), 2))


def test_a_dark_channel_is_pooled_at_its_usual_spend_if_it_has_one():
    returns = log_normal([1, 1.2, 4], 0.5, 500)
    curves = lines(returns, current=[1, 1, 0])
    curves.arms = replace(curves.arms, usual=curves.arms.current)
    assert (pooling_of(curves, curves).factors[:, 2] == 1).all()
    curves.arms = replace(curves.arms, usual=np.ones(3))
    assert pooling_of(curves, curves, today=(0 * returns, 0 * returns)).factors == pytest.approx(
        factors(returns)
    )


@pytest.mark.parametrize(
    "curves",
    [
        lines(np.array([[1.0, 2.0]])),
        lines(log_normal([1], 0.3, 50)),
        lines(log_normal([1, 2], 0.3, 50), current=None),
        lines(log_normal([1, 2], 0.3, 50), current=[0, 0]),
        lines(log_normal([0, -2], 0.3, 50)),
    ],
)
def test_nothing_to_pool(curves):
    assert pooling_of(curves, curves) is None


@pytest.mark.parametrize("prior", [(2, 1), (0, 1), (1, np.inf), (np.nan, 1), (1,)])
def test_a_bad_prior_is_refused(prior):
    with pytest.raises(uncurse.InputError, match="range of marginal ROAS above zero"):
        Settings(pool_prior=prior)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.integers(0, 10**6),
    st.sampled_from([2, 3, 30, 300]),
    st.integers(2, 9),
    st.sampled_from([0.0, 0.05, 1.0, 6.0]),
    st.sampled_from([None, (0.5, 2.0), (1e3, 1.001e3), (1e-6, 1e6)]),
)
def test_factors_are_positive_and_owe_nothing_to_units_or_order(seed, n_draws, n_channels, sd, prior):
    rng = np.random.default_rng(seed)
    returns = log_normal(rng.lognormal(0, sd, n_channels), sd, n_draws, seed)
    returns[:, 1:] *= rng.choice([1, 1, 1, 1, 0, -1], returns[:, 1:].shape) if seed % 2 else 1
    curves, unit = lines(returns), 2.0**-30
    followers = (None, (), curves.arms.channels)[seed % 3]
    found = pooling_of(curves, curves, Knowledge(prior, followers), (returns, returns)).factors
    assert np.isfinite(found).all()
    assert (found > 0).all()
    known = Knowledge(prior and tuple(unit * np.array(prior)), followers)
    other = pooling_of(curves, curves, known, (unit * returns[:, ::-1],) * 2).factors
    if seed % 2 == 0:  # zeros are tied, and ties may be broken either way
        assert other[:, ::-1] == pytest.approx(found, rel=1e-6)


def test_a_wide_prior_is_taken_out_and_a_tight_one_stays():
    """The last channel's draws are its prior's: an experiment if tight, and no evidence if wide."""

    def pooled_share(sd, *, is_read):
        heights = log_normal([1, 1, 1, 1, 3], [0.1, 0.1, 0.1, 0.1, sd]).T
        channels = [root(name, height, [1, 1]) for name, height in zip("abcde", heights, strict=True)]
        prior = EffectPrior(-0.5 * (np.log(heights[-1] / 3) / sd) ** 2, sd)
        fitted = model(*channels[:4], replace(channels[4], prior=prior if is_read else None), unit="Y")
        return np.median(pooling_of(fitted, replay(fitted)).factors[:, -1] * heights[-1]) / 3

    assert pooled_share(0.1, is_read=True) > 0.93
    assert pooled_share(0.6, is_read=True) < min(0.38, pooled_share(0.6, is_read=False) - 0.01)


def test_channels_bought_together_keep_their_well_known_sum():
    """The data fix the sum of six returns, and a flat prior splits it. Alone, each could be near zero."""
    rng = np.random.default_rng(0)
    returns = 6 * rng.dirichlet(np.ones(6), 4000) * rng.lognormal(0, 0.05, (4000, 1))
    channels = [
        replace(root(name, 2 * draws, [1, 1]), prior=EffectPrior(np.log(draws), 1.1))
        for name, draws in zip("abcdef", returns.T, strict=True)
    ]
    fitted = model(*channels, unit="Y")
    assert pooled_returns(returns.T, np.log(returns.T)).mean() < 0.8
    assert (returns * pooling_of(fitted, replay(fitted)).factors).mean() == pytest.approx(1, rel=0.03)


def test_the_pooled_reading_doubts_the_level_of_all_returns_alike_and_keeps_their_means():
    returns = log_normal([1, 1, 1], 0.05)
    pooled = returns * factors(returns)
    assert pooled.mean(axis=0) == pytest.approx(returns.mean(axis=0), rel=0.01)
    assert np.log(pooled).std(axis=0) == pytest.approx([np.hypot(0.2, 0.05)] * 3, rel=0.05)
    assert np.log(pooled[:, 0] / pooled[:, 1]).std() < 0.08


def imported(tool, **source):
    heights = log_normal([1, 1.5, 3], 0.5, 200).T
    channels = (root(name, height, [1, 1]) for name, height in zip("abc", heights, strict=True))
    return model(*channels, unit="Y", source=Source(tool, **source))


@pytest.mark.parametrize("tool", ["PyMC-Marketing 1.3.0", "Meridian", "mmm-framework"])
def test_an_imported_posterior_is_pooled_by_default_with_its_own_figure_beside(tool):
    fitted = imported(tool)
    plan, as_fitted = uncurse.optimize(fitted), uncurse.optimize(fitted, pool=False)
    assert plan.spend == uncurse.optimize(fitted, pool=True).spend != as_fitted.spend
    assert plan.expected_uplift is plan.pooled_uplift
    assert as_fitted.expected_uplift is as_fitted.unpooled_uplift
    own = uncurse.score(fitted, plan.spend, pool=False).expected_uplift
    assert plan.unpooled_uplift.mean == pytest.approx(own.mean, rel=0.05)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (imported("Meridian"), {"history": True}),
        (imported("Robyn", is_posterior=False), {}),
        (lines(log_normal([1, 2], 0.3, 50)), {}),
    ],
)
def test_a_replay_rival_models_and_a_table_stay_as_given_unless_asked(source, options):
    plan, asked = uncurse.optimize(source, **options), uncurse.optimize(source, pool=True, **options)
    assert plan.expected_uplift is plan.unpooled_uplift
    assert asked.expected_uplift is asked.pooled_uplift


def test_the_plan_to_compare_with_does_not_change_the_pooled_curves():
    fitted, draft = imported("Meridian"), {"a": 0.1, "b": 2, "c": 5}
    compared = uncurse.optimize(fitted, today=draft).current_response
    assert compared.draws == pytest.approx(uncurse.score(fitted, draft).response.draws)


def test_the_default_asks_nothing_of_a_model_with_nothing_to_pool():
    single = imported("Meridian")
    single = replace(single, channels=single.channels[:1])
    assert uncurse.optimize(single).pooled_uplift is None
    with pytest.raises(uncurse.InputError, match="nothing to pool"):
        uncurse.optimize(single, pool=True)


@pytest.mark.parametrize(("pool", "option"), [(True, "--pool"), (False, "--no-pool")])
def test_asking_a_model_that_pooled_as_it_was_fitted_gets_an_answer(pool, option):
    fitted = imported("uncurse", is_pooled=True)
    assert any(
        note.startswith(f"{option} changes nothing") for note in uncurse.optimize(fitted, pool=pool).notes
    )
    assert not any("changes nothing" in note for note in uncurse.optimize(fitted).notes)
