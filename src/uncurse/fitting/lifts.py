"""What a lift test compares: a channel's media with the test's money, and without it."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio
from uncurse.data.history import History, LiftTest
from uncurse.model.effects import carried, effects, with_lead_in
from uncurse.model.forms import Forms
from uncurse.response.model import Channel

_OWN_ERROR = 0.05  # of the lift: what a test's standard error leaves out, such as spill between geos


def candidate_lifts(
    test: LiftTest, history: History, forms: Forms, typical: FloatArray, multiplier: FloatArray
) -> FloatArray:
    """What the test's money would bring under each candidate, at a national height of 1."""
    gains = []
    for media in _with_and_without(test, history, forms.n_lags):
        stocks = carried(media.T / typical[:, None], forms.weights)
        gains.append(np.concatenate([history.sizes @ forms.saturated(stock)[0] for stock in stocks]))
    return test.share * (gains[0] - gains[1]) @ multiplier[_like_periods(test, history, 0, forms.n_lags)]


def lift_of(
    test: LiftTest, channel: Channel, history: History, multiplier: FloatArray, draws: IntArray
) -> float:
    """The lift that a test would find with no error, as the mean over `draws`."""
    n_lags = channel.carryover.n_lags
    more, less = (effects(replace(channel, media=m), draws) for m in _with_and_without(test, history, n_lags))
    by_period = (more - less).mean(axis=0).sum(axis=0)
    return float(
        np.sign(test.spend) * test.share * by_period @ multiplier[_like_periods(test, history, 0, n_lags)]
    )


def variance_today(test: LiftTest, history: History, drift: float) -> float:
    """How far a test may be from today's truth, given the yearly variance of a log return."""
    years = abs(len(history.dates) - 1 - test.last) / history.cadence.per_year
    return test.se**2 + test.lift**2 * (_OWN_ERROR**2 + drift * years)


def _like_periods(test: LiftTest, history: History, n_before: int, n_lags: int) -> IntArray:
    """The periods of a test and its carry-over. One outside the history is like the nearest year's."""
    n_periods = len(history.dates)
    year = min(history.cadence.per_year, n_periods)
    periods = np.arange(test.first - n_before, test.last + n_lags)
    later = n_periods - year + (periods - n_periods) % year
    return np.where(periods < 0, periods % year, np.where(periods < n_periods, periods, later))


def _with_and_without(test: LiftTest, history: History, n_lags: int) -> tuple[FloatArray, FloatArray]:
    """Media (lead-in + period, geo). For a region of a national history, as if the nation did the same."""
    media, spend = history.media[test.channel], history.spend[test.channel]
    periods = _like_periods(test, history, n_lags - 1, n_lags)
    actual, is_inside = media[periods], test.first >= 0 and test.last < len(media)
    if is_inside:
        actual[: n_lags - 1] = with_lead_in(media, n_lags)[test.first :][: n_lags - 1]
    during = slice(n_lags - 1, n_lags + test.last - test.first)
    tested = np.isin(np.arange(media.shape[1]), test.geos) | (not test.geos)
    ran = spend[periods[during]][:, tested].sum()
    money = np.zeros_like(actual)
    if is_inside and test.spend > 0 and ran >= test.spend / 1.02:
        money[during] = actual[during] * tested * min(1.0, test.spend / ran)
    else:  # spread evenly in time, at the channel's usual split and price
        usual = ratio(media.sum(axis=0) * tested, spend[:, tested].sum())
        money[during] = abs(test.spend) * usual / len(actual[during])
    # What was not tested is the history less the test's money. Outside the history, it is the usual spend.
    usual_course = np.maximum(actual - np.sign(test.spend) * money * is_inside, 0)
    without = usual_course if test.spend > 0 else np.maximum(usual_course - money / test.share, 0)
    return without + money / test.share, without
