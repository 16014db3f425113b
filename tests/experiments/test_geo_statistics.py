"""The parts of the method, against brute force and simulated truth."""

from itertools import combinations

import numpy as np
import pytest
from geo_panels import simulated
from scipy import stats

from uncurse.experiments.assignment import CONTROL, Room, assign
from uncurse.experiments.changes import MOST, default_multiples
from uncurse.experiments.counterfactual import counterfactual
from uncurse.experiments.dynamics import _variogram
from uncurse.experiments.gaps import filled
from uncurse.experiments.placebos import Spread
from uncurse.experiments.power import MARGIN, POWER, Precision, choose_geos, choosing_periods
from uncurse.experiments.shares import Shares


def test_the_variogram_is_half_the_mean_squared_change():
    series = np.random.default_rng(0).normal(size=(30, 4)).cumsum(axis=0)
    direct = [((series[lag:] - series[:-lag]) ** 2).mean(axis=0).sum() / 2 for lag in range(1, 30)]
    assert _variogram(series)[1:] == pytest.approx(direct)


def test_a_miss_is_the_gap_to_the_gaussian_conditional_mean():
    shares = Shares.of(simulated().outcome, 70, 7)
    covariance, series = shares.factor @ shares.factor.T, shares.share - 1
    foretold = covariance[40:46, :40] @ np.linalg.solve(covariance[:40, :40], series[:40])
    direct = np.average(series[40:46] - foretold, axis=0, weights=shares.index[40:46])
    assert shares.misses(np.array([40]), 6)[0][0] == pytest.approx(direct, abs=1e-9)


@pytest.mark.parametrize(
    ("n_geos", "n_treated", "n_past"),
    [(24, 5, 60), *(pytest.param(*size, marks=pytest.mark.slow) for size in [(24, 1, 14), (3, 1, 60)])],
)
def test_false_alarms_are_near_their_nominal_rate(n_geos, n_treated, n_past):
    outcomes = (simulated(seed, n_periods=n_past + 4, n_geos=n_geos).outcome for seed in range(200))
    p_values = [
        counterfactual(outcome[:, :n_treated], outcome[:, n_treated:], n_past, 7).p_value
        for outcome in outcomes
    ]
    assert np.mean(np.array(p_values) < 0.1) == pytest.approx(0.1, abs=3 * np.sqrt(0.09 / 200))


def test_a_control_geo_that_collapses_during_the_test_does_not_become_lift():
    outcome = simulated().outcome
    before = counterfactual(outcome[:, :4], outcome[:, 4:], 74, 7)
    outcome[74:, 4 + before.weights.argmax()] *= 0.4
    after = counterfactual(outcome[:, :4], outcome[:, 4:], 74, 7)
    assert abs(after.lift - before.lift) < before.scale


def test_the_search_comes_close_to_the_best_of_all_assignments():
    rng = np.random.default_rng(1)
    covariance, share = np.cov(rng.normal(size=(12, 20))) + 3, rng.dirichlet(np.full(12, 5))

    def error(geos):
        others = np.setdiff1d(np.arange(12), geos)
        across = covariance[np.ix_(geos, others)]
        given = covariance[np.ix_(geos, geos)] - across @ np.linalg.solve(
            covariance[np.ix_(others, others)], across.T
        )
        return np.sqrt(share[geos] @ given @ share[geos]) / share[geos].sum()

    allowed = [
        list(geos)
        for n in range(1, 7)
        for geos in combinations(range(12), n)
        if share[list(geos)].sum() <= 0.3
    ]
    cells = assign(covariance, share, Room(np.full(12, CONTROL), np.ones(12, bool), 1, 0.3), rng)
    assert error(np.flatnonzero(cells == 0)) <= 1.15 * min(map(error, allowed))


def test_the_later_periods_have_no_part_in_choosing():
    outcome, room = simulated().outcome, Room(np.full(24, CONTROL), np.ones(24, bool), 1, 0.25)
    shuffled = outcome.copy()
    for later in (shuffled[choosing_periods(80, 4) : -26], shuffled[-26:]):  # sizes stay as they were
        np.random.default_rng(0).permuted(later, axis=0, out=later)
    first, second = (choose_geos(each, 4, 7, room, np.random.default_rng(0)) for each in (outcome, shuffled))
    assert first.tolist() == second.tolist()


def test_the_detectable_lift_has_the_promised_power():
    lift = Precision(Spread(0.02, 9), None).detectable(0.9)
    assert stats.nct.sf(stats.t.ppf(0.95, 9), 9, lift / 0.02 / MARGIN) == pytest.approx(POWER, abs=1e-4)


def test_missing_cells_are_filled_from_the_other_geos():
    outcome = np.outer([1.0, 2, 9, 4, 3, 5], [10.0, 20, 500])
    holed = outcome.copy()
    holed[2, 0] = holed[4, 2] = np.nan
    assert filled(holed) == pytest.approx(outcome, rel=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_several_cells_leave_the_budget_unchanged(seed):
    usual = np.random.default_rng(seed).lognormal(0, 1.5, 2 + seed % 3)
    multiples = default_multiples(usual, None)
    assert multiples @ usual == pytest.approx(usual.sum())
    assert ((multiples >= 0) & (multiples <= MOST + 1e-9) & (multiples != 1)).all()
