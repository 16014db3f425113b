"""Saturation families against their textbook formulas, and their slopes against finite differences."""

import numpy as np
import pytest
from builders import channel, model
from scipy.special import expit

from uncurse.response.by_period import period_surface
from uncurse.response.saturation import Family, saturate_each
from uncurse.response.window import Window

FORMULAS = {
    Family.LINEAR: lambda u, s: u,
    Family.HYPERBOLA: lambda u, s: u / (1 + u),
    Family.HILL: lambda u, s: u**s / (1 + u**s),
    Family.TANH: lambda u, s: np.tanh(u),
    Family.SIGMOID: lambda u, s: expit(u - s) - expit(-s),
    Family.POWER: lambda u, s: u**s,
    Family.LOG: lambda u, s: np.log1p(u),
}


def test_the_built_in_model_s_curves_are_the_formulas_that_they_stand_for():
    u, shape = np.repeat([0, 1e-3, 0.4, 1, 7, 1e4], 5), np.tile([0, 1, 1.5, 2, 3], 6)
    value, slope = np.empty((2, len(u)))
    saturate_each(int(Family.AVERAGED), u, shape, value, slope)
    assert value == pytest.approx(np.where(shape, u**shape / (1 + u**shape), u / np.hypot(1, u)), rel=1e-12)
    hill = shape * u ** np.maximum(shape - 1, 0) / (1 + u**shape) ** 2
    assert slope == pytest.approx(np.where(shape, hill, np.hypot(1, u) ** -3), rel=1e-12)


@pytest.mark.parametrize("family", FORMULAS)
def test_value_and_slope(family):
    rng = np.random.default_rng(0)
    u, shape, formula = np.exp(rng.uniform(-5, 2, 2000)), rng.uniform(0.2, 4, 2000), FORMULAS[family]
    value, slope = np.empty((2, 2000))
    saturate_each(int(family), u, shape, value, slope)
    assert value == pytest.approx(formula(u, shape), rel=1e-12, abs=0)
    assert slope == pytest.approx(
        (formula(u * 1.00001, shape) - formula(u * 0.99999, shape)) / (2e-5 * u), rel=1e-4
    )
    saturate_each(int(family), np.resize([0, 1e-310, 1e60], 2000), shape, value, slope)
    assert np.isfinite([value, slope]).all()
    assert not value[::3].any()


@pytest.mark.parametrize("family", [Family.HILL, Family.SIGMOID])
def test_the_envelope_is_concave_and_touches_from_above(family):
    schedule = period_surface(
        model(channel("A", [1, 1], family, 1, shape=3)), Window(periods=1), by_month=False
    )
    spend, draws = np.linspace(0, 12, 500)[:, None], np.zeros(500, dtype=int)
    (true, _), (envelope, slope) = schedule.total(spend, draws), schedule.envelope().total(spend, draws)
    assert (envelope >= true - 1e-12).all()
    assert (np.diff(slope) <= 1e-12).all()
    assert (envelope[0], envelope[-1]) == pytest.approx((0, true[-1]), abs=1e-12)
