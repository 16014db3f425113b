import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from uncurse.choosing.shrinkage import evidence
from uncurse.choosing.shrinkage.learned import shrink, shrink_groups, shrink_nonparametric
from uncurse.choosing.shrinkage.normal import plug_in, under_prior
from uncurse.choosing.shrinkage.posterior import Noise

CASES = {
    "leader": ([0, 0.3, -0.2, 1, 4], [1, 1, 1, 1, 1]),
    "pair": ([0, 3], [1, 2]),
    "far pair": ([0, 9], [1, 1]),
    "known value": ([50, 53, 52, 37, 60, 44, 36], [0, 8, 8, 8, 8, 8, 8]),
    "discordant precise value": ([3, 0.2, -0.5, 0.4, 0, -1], [0.02, 1, 1, 1, 1, 1]),
    "forty": (np.random.default_rng(0).normal(0, 2, 40), np.linspace(0.5, 2, 40)),
}


def brute_force(y, se, *, heavy_tails):
    """Posterior means under the documented prior, on a dense grid."""
    unit = np.sqrt(np.median(se[se > 0] ** 2))
    spread = unit * np.geomspace(0.01, 300, 120)[:, None, None, None]
    centre = np.median(y) + unit * np.sinh(np.linspace(-7, 7, 900))[:, None, None]
    prior = spread**2 + (np.array([0, 3, 12, 100]) * heavy_tails) ** 2 * (spread**2 + unit**2)
    total = prior + se[:, None] ** 2
    density = stats.norm.pdf(y[:, None], centre, np.sqrt(total))
    means = y[:, None] + se[:, None] ** 2 / total * (centre - y[:, None])
    cell = (spread / (1 + (spread / unit / 1.5) ** 2) * np.gradient(centre, axis=0))[:, :, 0, 0]
    top = bottom = 0
    for share, odds in zip(0.3 / 3.0 ** np.arange(5), [1, 2, 4, 8, 8], strict=True):
        parts = density * [1 - share, 0.8 * share, 0.17 * share, 0.03 * share]
        each = parts.sum(axis=3) + 1e-300
        weight = odds * cell * each.prod(axis=2)
        top = top + (weight[:, :, None] * (parts * means).sum(axis=3) / each).sum(axis=(0, 1))
        bottom += weight.sum()
    return top / bottom


@pytest.mark.parametrize("heavy_tails", [True, False])
@pytest.mark.parametrize("case", ["leader", "pair", "far pair", "discordant precise value"])
def test_means_match_brute_force(case, heavy_tails):
    y, se = np.array(CASES[case], float)
    found = shrink(y, Noise(se**2), heavy_tails=heavy_tails).summary(0.9).mean
    assert found == pytest.approx(brute_force(y, se, heavy_tails=heavy_tails), abs=0.02)


@pytest.mark.parametrize("case", CASES)
def test_quadrature_and_gibbs_agree_under_a_shared_error(case):
    y, se = np.array(CASES[case], float)
    noise = Noise(se**2, shared=0.3 * (case != "known value"))
    exact, sampled = (
        shrink(y, each).summary(0.9) for each in (noise, Noise(noise.variance, matrix=noise.dense()))
    )
    # Some thousands of effective draws put a mean within 0.02 errors and a 5% quantile within 0.05.
    assert exact.mean == pytest.approx(sampled.mean, abs=0.06 * se.max())
    assert exact.low == pytest.approx(sampled.low, abs=0.2 * se.max())
    assert exact.high == pytest.approx(sampled.high, abs=0.2 * se.max())


def test_draws_follow_the_summary():
    y, se = np.array(CASES["leader"], float)
    posterior, n = shrink(y, Noise(se**2, shared=0.5), heavy_tails=False), 100_000
    summary, draws = posterior.summary(0.8), posterior.draws(n, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(summary.mean, abs=5 * 1.4 / n**0.5)
    assert draws.var(axis=0) == pytest.approx(summary.variance, rel=0.03)
    assert (draws < summary.low).mean(axis=0) == pytest.approx(0.1, abs=0.005)
    assert (draws > 1).mean(axis=0) == pytest.approx(posterior.above(1), abs=0.007)


@pytest.mark.parametrize("size", [1, 9, 20])
def test_short_blocks_of_draws_are_unbiased(size):
    y, se = np.array(CASES["leader"], float)
    posterior, rng = shrink(y, Noise(se**2)), np.random.default_rng(0)
    means = np.array([posterior.draws(size, rng)[:, -1].mean() for _ in range(3000)])
    assert means.mean() == pytest.approx(posterior.summary(0.9).mean[-1], abs=3.5 * stats.sem(means))


@pytest.mark.parametrize(("shared", "prior_shared"), [(0, 0), (0.7, 0), (0.7, 0.4)])
def test_a_stated_prior_follows_smith_and_winkler(shared, prior_shared):
    y, m = np.array([3.0, 1, -2]), np.array([0.0, 1, 0.5])
    noise, prior = Noise(np.array([1.0, 0, 4]), shared), Noise(np.array([2.0, 1, 0]), prior_shared)
    gain = prior.dense() @ np.linalg.inv(prior.dense() + noise.dense())
    found = under_prior(y, noise, m, prior)
    assert found.mean == pytest.approx(m + gain @ (y - m))
    covariance = np.diag(found.own) + found.loadings @ found.loadings.T
    assert covariance == pytest.approx((np.eye(3) - gain) @ prior.dense(), abs=1e-12)


def test_plug_in_is_the_same_for_both_forms_of_a_covariance():
    y, noise = np.array([5.0, 1, -2, 0.5]), Noise(np.array([1.0, 0.5, 2, 1]))
    direct, dense = (
        plug_in(y, each).summary(0.9) for each in (noise, Noise(noise.own, matrix=noise.dense()))
    )
    assert np.array(direct) == pytest.approx(np.array(dense))


@given(
    st.lists(st.tuples(st.floats(-30, 30), st.sampled_from([0, 0.01, 0.5, 1, 7])), min_size=1, max_size=9),
    st.sampled_from([2.0**-30, 2.0**30]),
)
def test_units_do_not_matter_and_known_values_stay(rows, unit):
    y, se = np.array(rows, float).T
    plain = shrink(y, Noise(se**2)).summary(0.9)
    scaled = shrink(-unit * y, Noise((unit * se) ** 2)).summary(0.9)
    assert -scaled.mean / unit == pytest.approx(plain.mean, abs=1e-6)
    assert -scaled.high / unit == pytest.approx(plain.low, abs=1e-3)
    assert (plain.low <= plain.high).all()
    assert plain.mean[se == 0].tolist() == plain.low[se == 0].tolist() == y[se == 0].tolist()


@pytest.mark.parametrize("lead", [8, 30, 1e4, 1e12])
def test_a_clear_leader_is_not_flattened(lead):
    y = np.append(np.random.default_rng(0).standard_normal(49), lead)
    assert shrink(y, Noise(np.ones(50))).summary(0.9).mean[-1] == pytest.approx(lead, abs=0.6)


def test_merging_thousands_of_estimates_changes_little(monkeypatch):
    rng = np.random.default_rng(0)
    se = rng.uniform(0.5, 2, 5000)
    y = 0.7 * rng.standard_t(4, 5000) + se * rng.standard_normal(5000)
    merged = shrink(y, Noise(se**2)).summary(0.9).mean
    monkeypatch.setattr(evidence, "_MOST_EXACT", 5000)
    assert merged == pytest.approx(shrink(y, Noise(se**2)).summary(0.9).mean, abs=0.02)


@pytest.mark.parametrize("own_units", [False, True])
def test_many_groups_come_close_to_knowing_the_spread(own_units):
    rng = np.random.default_rng(0)
    unit = np.exp(rng.normal(0, 3 if own_units else 0, (300, 1)))
    se = np.exp(rng.normal(0, 0 if own_units else 0.7, (300, 1))) * np.ones(4)
    y = rng.normal(0, 20, (300, 1)) + rng.normal(0, np.hypot(0.5, se))
    centre = y.mean(axis=1, keepdims=True)
    oracle = centre + 0.25 / (0.25 + se**2) * (y - centre)
    noises = [Noise(each**2) for each in se * unit]
    together = np.array([p().summary(0.9).mean for p in shrink_groups(y * unit, noises)]) / unit
    apart = (
        np.array([shrink(*group).summary(0.9).mean for group in zip(y * unit, noises, strict=True)]) / unit
    )
    assert np.std((together - oracle) / se) < 0.4 * np.std((apart - oracle) / se)


def test_the_nonparametric_prior_finds_two_clusters():
    rng = np.random.default_rng(0)
    truth = rng.choice([0.0, 4.0], 3000, p=[0.8, 0.2])
    y = truth + rng.standard_normal(3000)
    oracle = 4 / (1 + 4 * np.exp(8 - 4 * y))
    summary = shrink_nonparametric(y, Noise(np.ones(3000))).summary(0.9)
    assert np.std(summary.mean - truth) < 1.08 * np.std(oracle - truth)
    assert np.mean((summary.low < truth) & (truth < summary.high)) > 0.88
