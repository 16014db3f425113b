"""Curves from a function of spend."""

import numpy as np
import pandas as pd
import pytest

import uncurse
from uncurse import Curves, InputError, UnsupportedModel

NAMES, TODAY = ["tv", "search", "radio"], np.array([50.0, 30.0, 20.0])
EFFECTS = np.random.default_rng(0).lognormal(np.log([8, 6, 5]), 0.1, (40, 3))


def roots(spend):
    return EFFECTS * spend**0.5


def curves(function, **options):
    return Curves.from_function(function, **{"channels": NAMES, "current": TODAY} | options)


@pytest.mark.parametrize(
    ("function", "carried_in"),
    [
        (roots, 0),
        (lambda x: roots(x).sum(axis=1) + 1e4, 1e4),
        (lambda x: (roots(x) + 1).astype(np.float32).sum(axis=1).tolist(), 3),
        (lambda x: pd.DataFrame(roots(x), columns=["TV", "search", "radio"]).iloc[:, ::-1], 0),
    ],
)
def test_square_roots_split_by_squared_effect(function, carried_in):
    plan, squares = uncurse.optimize(curves(function)), EFFECTS.mean(axis=0) ** 2
    best = 100 * squares / squares.sum()
    np.testing.assert_allclose(list(plan.spend.values()), best, rtol=1e-3)
    assert plan.response.mean == pytest.approx(roots(best).sum(axis=1).mean(), rel=1e-6)
    assert plan.carried_in_response.mean == pytest.approx(carried_in)


def test_a_steep_curve_gets_a_finer_grid():
    def hill(spend):
        return EFFECTS * spend**8 / (spend**8 + TODAY**8)

    steep, spend = curves(hill), 1.07 * TODAY
    assert steep.grid.shape[1] > curves(roots).grid.shape[1]
    response, slope = steep.evaluate(spend)
    np.testing.assert_allclose(response, hill(spend), rtol=1e-4)
    np.testing.assert_allclose(slope, (hill(spend + 1e-4) - hill(spend - 1e-4)) / 2e-4, rtol=2e-3)
    assert not steep.source.notes
    assert "not smooth" in curves(lambda x: EFFECTS * (x > 41)).source.notes[0]


def test_the_extent_comes_from_current_or_most():
    assert curves(roots, current={"radio": 0, "tv": 10, "search": 30}).arms.most.tolist() == [40, 120, 80]
    assert curves(roots, current=None, most=70).arms.most.tolist() == [70] * 3


def test_a_function_that_reuses_or_changes_its_arrays_is_read_rightly():
    kept = np.empty((40, 3))

    def in_place(spend):
        spend **= 0.5
        return np.multiply(EFFECTS, spend, out=kept)

    np.testing.assert_allclose(curves(in_place).evaluate(TODAY)[0], roots(TODAY))


@pytest.mark.parametrize(
    ("function", "subject"),
    [
        (lambda x: np.exp(roots(x).sum(axis=1) / 1000), "the total"),
        (lambda x: roots(x).sum(axis=1) + 1e-5 * x[0] * x[2], "the total"),
        (lambda x: roots(x) * [1, 1 + 1e-4 * x[0], 1], "the response of 'search'"),
    ],
)
def test_channels_that_interact_are_refused(function, subject):
    with pytest.raises(UnsupportedModel, match=f"channels interact: .*, {subject} is"):
        curves(function)


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (
            lambda x: np.where(x == 0, [0, np.nan, 0], roots(x)),
            {},
            "nan for 'search' in draw 0, at a spend of 0",
        ),
        (lambda x: roots(x).T, {}, r"shape \(3, 40\). It must return \(draw, 3\)"),
        (lambda x: None, {}, r"shape \(\)"),
        (lambda x: x**0.5, {}, "could be channels or draws"),
        (lambda x: {"tv": 1}, {}, "array of numbers"),
        (lambda x: roots(x)[: 10 + 10 * x.any()], {}, "and then"),
        (lambda x: np.random.default_rng().permutation(roots(x)), {}, "different draws on two calls"),
        (lambda x: pd.DataFrame(roots(x), columns=["tv", "web", "radio"]), {}, "Unknown channel 'web'"),
        (EFFECTS, {}, "not a ndarray"),
        (roots, {"current": None}, "how far to sample"),
        (roots, {"current": [1, -1, 1]}, "zero or more"),
        (roots, {"most": 0}, "above zero"),
        (roots, {"most": 40}, "outside its curve"),
        (roots, {"channels": "tv"}, "must list"),
    ],
)
def test_a_fault_is_named(function, options, cause):
    with pytest.raises(InputError, match=cause):
        curves(function, **options)
