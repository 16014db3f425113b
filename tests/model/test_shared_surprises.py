"""The sign that channels which move together, beyond the budget's own swings, follow demand."""

import numpy as np
import pytest

from uncurse.model.shared_surprises import shared_surprises

N_WEEKS = 156


def spends(seed, by_demand):
    """Six channels under one budget. `by_demand` is how strongly each also follows demand."""
    budget, demand, *own = np.random.default_rng(seed).normal(size=(8, N_WEEKS))
    return np.exp(0.15 * budget + 0.25 * np.array(own) + np.outer(by_demand, demand))


@pytest.mark.parametrize("seed", range(10))
def test_the_followers_stand_out_in_any_currency_and_order(seed):
    spend = spends(seed, [0.3, 0.3, 0.3, 0, 0, 0])
    signs = shared_surprises(spend, 7)
    assert signs[:3].min() > 1 > 0 > signs[3:].max()
    assert shared_surprises(spend[::-1] * np.geomspace(1e-3, 1e6, 6)[:, None], 7) == pytest.approx(
        signs[::-1]
    )


def test_unrelated_channels_show_no_sign_as_a_rule():
    rng = np.random.default_rng(0)
    signs = np.array([shared_surprises(rng.lognormal(0, 0.4, (6, N_WEEKS)), 7) for _ in range(200)])
    assert np.mean(np.abs(signs) > 0.5) < 0.02


def test_shared_growth_is_no_sign():
    spend = np.random.default_rng(0).lognormal(0, 0.3, (6, N_WEEKS))
    spend[:3] *= np.geomspace(1, 5, N_WEEKS)
    assert np.abs(shared_surprises(spend, 7)).max() < 0.5


@pytest.mark.parametrize("shape", [(1, N_WEEKS), (3, N_WEEKS), (3, 2)])
@pytest.mark.parametrize("amount", [0.0, 5.0])
def test_spend_that_never_changes_shows_none(shape, amount):
    assert shared_surprises(np.full(shape, amount), 7) == pytest.approx(0, abs=1e-9)
