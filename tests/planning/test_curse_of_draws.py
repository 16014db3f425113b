"""The remedies for optimism from the draws, on simulated truth. Tolerances are Monte Carlo errors."""

import pytest
from scipy.optimize import differential_evolution

from benchmarks import curse_of_draws as curse

slow = pytest.mark.slow


def agrees(mean, expected, tolerance=0.0):
    return abs(mean.value - expected) <= 3.5 * mean.error + tolerance


def is_above(mean, floor):
    return mean.value - 3 * mean.error > floor


@pytest.mark.parametrize(("n_draws", "long_run"), [(120, 0.553), (150, 0.450), (200, 0.331), (1000, 0.070)])
def test_the_greedy_walk_overstates_as_published(n_draws, long_run):
    overstatement, _ = curse.greedy_study(n_draws, 1000)
    assert agrees(overstatement, long_run)


def test_on_the_true_curves_we_reach_the_optimum_that_the_greedy_walk_misses():
    def loss(weights):
        return -curse.SIX_CHANNELS.response(curse.BUDGET * weights / weights.sum()).sum()

    greedy, ours = curse.noiseless_values()
    assert greedy == pytest.approx(189.44, abs=0.005)
    assert ours == pytest.approx(-differential_evolution(loss, [(0, 1)] * 6, seed=0).fun, rel=1e-5)


@pytest.mark.parametrize("n_runs", [200, pytest.param(2000, marks=slow)])
def test_holding_out_removes_most_of_our_own_bias(n_runs):
    found = curse.holdout_study(120, n_runs)
    assert is_above(found.in_sample, 0)
    assert found.share_removed.value >= 0.7
    assert is_above(found.true_value, curse.greedy_study(120, 1000)[1].value)


def test_the_shadow_price_of_1_40_has_its_published_interval():
    price = curse.shadow_price_example()
    assert (price.low, price.high) == pytest.approx((0.800, 2.449), abs=0.003)
    assert price.prob_below_breakeven == pytest.approx(0.161, abs=0.001)


@pytest.mark.parametrize(
    ("s_shaped", "level", "n_draws", "n_runs"),
    [
        (False, 0.5, 100, 200),
        (True, 0.8, 100, 100),
        pytest.param(False, 0.9, 500, 2000, marks=slow),
        pytest.param(True, 0.9, 500, 2000, marks=slow),
    ],
)
def test_intervals_cover_at_their_level(s_shaped, level, n_draws, n_runs):
    # Quantiles of n draws hold a fresh draw with probability level * (n - 1) / (n + 1).
    expected = level * (n_draws - 1) / (n_draws + 1)
    for name, covered in curse.coverage_study(n_draws, n_runs, s_shaped=s_shaped, level=level).items():
        assert agrees(covered, expected), name


@pytest.mark.parametrize("s_shaped", [False, True])
@pytest.mark.parametrize(("noise", "n_runs"), [(0.2, 30), pytest.param(0.02, 300, marks=slow)])
def test_smoothing_raises_the_true_value_on_jagged_curves(s_shaped, noise, n_runs):
    assert is_above(curse.smoothing_study(noise, n_runs, s_shaped=s_shaped).gain, 0)


@pytest.mark.parametrize("s_shaped", [False, True])
def test_smoothing_leaves_smooth_curves_alone(s_shaped):
    assert curse.smoothing_study(0, 5, s_shaped=s_shaped).gain.value == pytest.approx(0, abs=0.01)
