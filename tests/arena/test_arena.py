"""The arena's referee must be right before its scores mean anything."""

from itertools import product

import numpy as np
import pytest

import uncurse
from benchmarks.arena import grafts, track_m
from benchmarks.arena.businesses import BUSINESSES, weekly
from benchmarks.arena.scoring import best_uplift, score, true_slopes
from benchmarks.arena.truth import N_LAGS, best_response
from benchmarks.arena.worlds import FACTORS, world


def test_any_run_of_worlds_holds_every_level_of_every_factor():
    designs = [world("tuning", number).design for number in range(8)]
    for factor, levels in FACTORS.items():
        assert sorted(getattr(design, factor) for design in designs[: len(levels)]) == sorted(levels)


@pytest.mark.parametrize("number", range(7))
def test_marginal_returns_are_as_drawn(number):
    where = world("tuning", number)
    assert true_slopes(where, where.today) == pytest.approx(where.returns, rel=1e-6)


def test_the_best_response_equals_brute_force_on_s_shaped_curves():
    spend = np.arange(21.0)
    responses = np.array(
        [height * spend**3 / (spend**3 + half**3) for height, half in [(9, 12), (5, 4), (7, 9)]]
    )
    plans = [plan for plan in product(range(21), repeat=3) if sum(plan) == 25]
    best = max(responses[range(3), plan].sum() for plan in plans)
    assert best_response(responses, np.tile(spend, (3, 1)), 25, n_steps=25) == pytest.approx(best)


@pytest.mark.parametrize("number", [1, 4, 6])
def test_a_contestant_that_knows_the_truth_keeps_its_promise_and_has_no_regret(number):
    where, multiples = world("tuning", number), np.linspace(0, 2.2, 221)
    each = zip(where.returns, where.curves, where.spend, strict=True)
    response = [m * curve.response(past, multiples) for m, curve, past in each]
    curves = uncurse.Curves.from_grid(where.today[:, None] * multiples, response, current=where.today)
    row = score(where, curves)
    assert best_uplift(where) > 0
    assert row["claimed"] == pytest.approx(row["true"], rel=1e-3)
    assert row["regret"] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("number", range(4))
def test_a_graft_is_real_sales_plus_its_known_curves(shared_data, number):
    where = grafts.world("tuning", number)
    each = zip(where.returns, where.curves, where.spend, strict=True)
    media = sum(m * curve.effect(past)[N_LAGS:] for m, curve, past in each)
    real = weekly(where.traits["business"])["revenue"][where.table["date"]]
    assert (where.table["revenue"] - media).to_numpy() == pytest.approx(real.to_numpy())
    assert true_slopes(where, where.today) == pytest.approx(where.returns, rel=1e-6)
    assert where.traits["business"] not in BUSINESSES["confirmation"]


def test_track_m_s_tests_measure_its_true_curves(shared_data):
    misses = []
    for where in (track_m.world("tuning", number, has_tests=True) for number in range(10)):
        for test in where.lift_tests.itertuples():
            i, first = (
                where.names.index(f"{test.channel}_spend"),
                (test.start - where.table["date"][0]).days // 7,
            )
            dark = np.where(
                np.isin(np.arange(where.spend.shape[1]) - N_LAGS - first, range(4)), 0, where.spend[i]
            )
            lift = (
                where.returns[i]
                * (where.curves[i].effect(where.spend[i]) - where.curves[i].effect(dark)).sum()
            )
            misses.append((test.lift - lift) / test.se)
    assert abs(np.mean(misses)) < 3 * np.std(misses) / len(misses) ** 0.5
    assert np.std(misses) == pytest.approx(1, abs=0.25)
