"""What a lift test compares: a channel's media with the test's money, and without it."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.fitting.contributions import contribution
from uncurse.fitting.media import with_lead_in
from uncurse.formats.histories.history import History, LiftTest
from uncurse.response.model import Channel


def lift_series(test: LiftTest, history: History, n_lags: int) -> tuple[FloatArray, FloatArray]:
    """Media with and without the money, shape (lead-in + period, geo), from the test's first period on.

    They are as long as the history's, and end with the test's carry-over. Past the history, media are
    taken to go on at their closing average.
    """
    media, spend = history.media[test.channel], history.spend[test.channel]
    tested = np.isin(np.arange(media.shape[1]), test.geos) | (not test.geos)
    during, n_periods = slice(test.first, test.last + 1), test.last + 1 - test.first
    if test.spend > 0:
        change = -media[during] * tested * min(1.0, test.spend / spend[during, tested].sum())
    else:  # withheld money would have been spread evenly in time, at the channel's usual split and price
        usual = media.sum(axis=0) * tested / spend[:, tested].sum()
        change = np.tile(-test.spend * usual / n_periods, (n_periods, 1))
    later = np.tile(media[-n_lags:].mean(axis=0), (len(media), 1))
    actual = np.vstack([with_lead_in(media, n_lags), later])[test.first :][: n_lags - 1 + len(media)]
    other = actual.copy()
    other[n_lags - 1 : n_lags - 1 + n_periods] += change
    return (actual, np.maximum(other, 0)) if test.spend > 0 else (other, actual)


def lift_of(test: LiftTest, channel: Channel, history: History, draws: IntArray | None = None) -> float:
    """The lift that a test would find with no error: the mean over `draws`, by default the first."""
    more, less = (
        contribution(replace(channel, media=media), draws).sum()
        for media in lift_series(test, history, channel.carryover.n_lags)
    )
    return float(np.sign(test.spend) * (more - less))
