import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uncurse.inference.convergence import bulk_ess, describe_convergence, rhat


def chains(n_chains, length, correlation, *, seed=0, n_parameters=1):
    noise = np.random.default_rng(seed).standard_normal((n_chains, length, n_parameters))
    for t in range(1, length):
        noise[:, t] = correlation * noise[:, t - 1] + np.sqrt(1 - correlation**2) * noise[:, t]
    return noise


def describe(draws, **options):
    return describe_convergence(draws, [f"parameter {i}" for i in range(draws.shape[2])], **options)


# The last two values are `arviz.rhat(x[..., 0])` and `arviz.ess(x[..., 0])` under ArviZ 0.23.4.
ARVIZ = {
    "independent": (chains(4, 500, 0), 1.000698378871917, 2003.152288929528),
    "sticky": (chains(4, 301, 0.95), 1.2066910028884688, 17.924494778339586),
    "antithetic": (chains(2, 100, -0.6), 1.0097813873622012, 460.2059991327962),
    "ties": (chains(3, 51, 0.5).round(), 1.0169294294169409, 47.57863782466686),
    "short": (chains(2, 7, 0.3), 1.0787597183488356, 12.9501749525715),
    "apart": (chains(4, 200, 0.2) + np.arange(4)[:, None, None], 1.5301189787160179, 7.627368888543311),
    "wider": (chains(2, 200, 0) * np.array([1, 4])[:, None, None], 1.3118660722356428, 441.97549594632306),
}


@pytest.mark.parametrize("case", ARVIZ)
def test_diagnostics_equal_arviz(case):
    draws, expected_rhat, expected_ess = ARVIZ[case]
    assert rhat(draws) == pytest.approx([expected_rhat], rel=1e-12)
    assert bulk_ess(draws) == pytest.approx([expected_ess], rel=1e-12)


@given(seed=st.integers(0, 999), n_chains=st.integers(1, 4), length=st.integers(4, 60))
def test_each_parameter_is_judged_alone_and_by_its_ranks(seed, n_chains, length):
    draws = chains(n_chains, length, 0.5, seed=seed, n_parameters=3)
    assert rhat(draws)[1] == pytest.approx(rhat(draws[..., 1:2])[0])
    assert bulk_ess(draws)[1] == pytest.approx(bulk_ess(np.exp(draws[..., 1:2]))[0])


def test_constants_and_tiny_samples_raise_no_alarm():
    constant = np.ones((2, 50, 1))
    assert np.isnan(rhat(constant)).all()
    assert bulk_ess(constant) == [100]
    assert np.isnan([rhat(constant[:, :3]), bulk_ess(constant[:, :3])]).all()
    assert describe(constant) == describe(chains(1, 1, 0)) == ((), ())


@pytest.mark.parametrize(("n_chains", "length"), [(1, 50), (2, 10), (2, 50), (4, 50), (2, 100), (4, 250)])
def test_healthy_short_chains_seldom_raise_a_warning(n_chains, length):
    fits = [chains(n_chains, length, 0.15, seed=seed, n_parameters=20) for seed in range(100)]
    # At a false-alarm rate of 2%, more than 6 alarms in 100 has a chance of 0.4%.
    assert sum(bool(describe(draws)[0]) for draws in fits) <= 6


@pytest.mark.parametrize("n_parameters", [5, 300])
def test_a_stray_chain_is_named(n_parameters):
    draws = chains(4, 100, 0.2, n_parameters=n_parameters)
    draws[0, :, 3] += 1.5
    (warning,), _ = describe(draws)
    assert "have not converged" in warning
    assert "parameter 3," in warning


def test_chains_stuck_at_different_points_are_a_warning():
    assert describe(np.ones((2, 50, 1)) * np.array([1, 2])[:, None, None])[0]


def test_a_slight_difference_in_long_chains_is_only_a_note():
    draws = chains(4, 1000, 0)
    draws[0] += 0.45
    warnings, (note,) = describe(draws)
    assert not warnings
    assert "differ slightly" in note


def test_a_few_divergences_are_a_note_and_many_a_warning():
    draws = chains(4, 250, 0)
    assert [len(said) for said in describe(draws, divergences=3)] == [0, 1]
    assert "diverged on 80 of 1,000 draws" in describe(draws, divergences=80)[0][0]
