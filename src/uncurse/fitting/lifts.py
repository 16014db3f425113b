"""The lift that a test would find under the built-in model's curves."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.data.history import History, LiftTest
from uncurse.model.effects import carried, effects
from uncurse.model.forms import Forms
from uncurse.model.lift_tests import like_periods, with_and_without
from uncurse.response.model import Channel


def candidate_lifts(
    test: LiftTest, history: History, forms: Forms, typical: FloatArray, multiplier: FloatArray
) -> FloatArray:
    """What the test's money would bring under each candidate, at a national height of 1."""
    gains = []
    for media in with_and_without(test, history, forms.n_lags):
        stocks = carried(media.T / typical[:, None], forms.weights)
        gains.append(np.concatenate([history.sizes @ forms.saturated(stock)[0] for stock in stocks]))
    return test.share * (gains[0] - gains[1]) @ multiplier[like_periods(test, history, 0, forms.n_lags)]


def lift_of(
    test: LiftTest, channel: Channel, history: History, multiplier: FloatArray, draws: IntArray
) -> float:
    """The lift that a test would find with no error, as the mean over `draws`."""
    n_lags = channel.carryover.n_lags
    more, less = (effects(replace(channel, media=m), draws) for m in with_and_without(test, history, n_lags))
    by_period = (more - less).mean(axis=0).sum(axis=0)
    return float(
        np.sign(test.spend) * test.share * by_period @ multiplier[like_periods(test, history, 0, n_lags)]
    )
