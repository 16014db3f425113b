"""Polynomials in place of dear curves give the same curves and the same plans."""

import numpy as np
import pytest
from builders import random_model

import uncurse
from benchmarks.synthetic import media_model, spends
from uncurse.response import polynomial
from uncurse.response.polynomial import PolynomialCurves, between
from uncurse.response.window import Window, curves_of

GEO_MODEL = media_model(40, 3, n_geos=3, n_periods=60)


@pytest.fixture
def all_dear(monkeypatch):
    monkeypatch.setattr(polynomial, "_DEAR", 1)


@pytest.mark.usefixtures("all_dear")
@pytest.mark.parametrize(("s_shaped", "least"), [(False, 0.5), (False, 0), (True, 0.5)])
def test_they_are_the_exact_curves_inside_the_bounds_and_outside(s_shaped, least):
    exact = curves_of(media_model(70, 3, n_geos=2, s_shaped=s_shaped), Window(), by_geo=True)
    lower, upper, rng = least * exact.arms.usual, 2 * exact.arms.usual, np.random.default_rng(0)
    lower[0] = upper[0]
    quick, draws = between(exact, lower, upper), rng.permutation(70)[:20]
    assert isinstance(quick, PolynomialCurves)
    inside, size = rng.uniform(lower, upper, (20, 6)), exact.evaluate(upper)[0].mean()
    for spend in (inside, inside[0], lower, upper, 3 * upper, 0 * upper):
        (value, slope), (true_value, true_slope) = quick.evaluate(spend, draws), exact.evaluate(spend, draws)
        np.testing.assert_allclose(value, true_value, atol=3e-6 * size, rtol=0)
        np.testing.assert_allclose(slope * upper, true_slope * upper, atol=1e-4 * size, rtol=0)


@pytest.mark.usefixtures("all_dear")
def test_a_vertical_start_stays_exact():
    exact = curves_of(random_model(0, n_draws=20, shapes=(0.5, 0.7)), Window(history=True))
    assert exact.n_terms
    assert between(exact, 0 * exact.arms.usual, 2 * exact.arms.usual) is exact


@pytest.mark.parametrize(
    "options",
    [{}, {"by": "geo"}, {"goal": {"marginal_roas": 1.2}}, {"objective": "cvar20"}, {"range": (1, 1)}],
)
def test_plans_are_the_same(options, monkeypatch):
    exact = uncurse.optimize(GEO_MODEL, **options)
    monkeypatch.setattr(polynomial, "_DEAR", 1)
    quick = uncurse.optimize(GEO_MODEL, **options)
    assert quick.solver_gap >= 1e-7
    assert spends(quick) == pytest.approx(spends(exact), abs=1e-5 * exact.budget)
    for figure in ("response", "expected_uplift", "shadow_price"):
        assert getattr(quick, figure).mean == pytest.approx(getattr(exact, figure).mean, rel=1e-4)
