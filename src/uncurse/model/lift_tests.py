"""What a lift test compares: a channel's media with the test's money, and without it."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio
from uncurse.data.history import History, LiftTest
from uncurse.model.effects import with_lead_in

_OWN_ERROR = 0.05  # of the lift: what a test's standard error leaves out, such as spill between geos


def variance_today(test: LiftTest, history: History, drift: float) -> float:
    """How far a test may be from today's truth, given the yearly variance of a log return."""
    years = abs(len(history.dates) - 1 - test.last) / history.cadence.per_year
    return test.se**2 + test.lift**2 * (_OWN_ERROR**2 + drift * years)


def like_periods(test: LiftTest, history: History, n_before: int, n_lags: int) -> IntArray:
    """The periods of a test and its carry-over. One outside the history is like the nearest year's."""
    n_periods = len(history.dates)
    year = min(history.cadence.per_year, n_periods)
    periods = np.arange(test.first - n_before, test.last + n_lags)
    later = n_periods - year + (periods - n_periods) % year
    return np.where(periods < 0, periods % year, np.where(periods < n_periods, periods, later))


def with_and_without(test: LiftTest, history: History, n_lags: int) -> tuple[FloatArray, FloatArray]:
    """Media (lead-in + period, geo). For a region of a national history, as if the nation did the same."""
    media, spend = history.media[test.channel], history.spend[test.channel]
    periods = like_periods(test, history, n_lags - 1, n_lags)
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
