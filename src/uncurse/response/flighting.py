"""How one channel's money falls over geos and periods in a window."""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio
from uncurse.response.model import Channel


@dataclass(frozen=True, eq=False, repr=False)
class Flighting:
    """A pattern of buying that a plan scales up or down.

    Attributes
    ----------
    spend, media, frequency
        Shape (period, geo).
    current, usual
        Today's total and the total that default bounds refer to, shape (geo,). They differ from the
        pattern's own total where it was borrowed for an arm that is dark in the window.
    """

    spend: FloatArray
    media: FloatArray
    frequency: FloatArray
    current: FloatArray
    usual: FloatArray

    @classmethod
    def repeating(cls, channel: Channel, rows: IntArray) -> "Flighting":
        """The channel's history in the given rows."""
        frequency = np.ones_like(channel.media) if channel.frequency is None else channel.frequency
        spend = channel.spend[rows].astype(float)
        total = spend.sum(axis=0)
        return cls(
            spend, channel.media[rows].astype(float), frequency[rows].astype(float), total, total.copy()
        )

    def following(self, shares: FloatArray) -> "Flighting":
        """The same totals, spread over periods in proportion to `shares`, at average prices."""
        shares = (shares / shares.sum())[:, None]
        reach = self.media.sum(axis=0)
        frequency = ratio((self.media * self.frequency).sum(axis=0), reach)
        return replace(
            self,
            spend=shares * self.spend.sum(axis=0),
            media=shares * reach,
            frequency=np.tile(frequency, (len(shares), 1)),
        )

    def at_frequency(self, frequency: float) -> "Flighting":
        """The same impressions, bought at one frequency."""
        reach = self.media * self.frequency / frequency
        return replace(self, media=reach, frequency=np.full_like(self.frequency, frequency))


def year_earlier(
    channel: Channel, today: Channel, year: IntArray, history: IntArray, rows: IntArray, *, by_geo: bool
) -> Flighting:
    """The given `rows` of the `year` in which `today` has the channel as it is now bought.

    An arm that is dark in them borrows another stretch of that year, or else of the time when it ran.
    """
    flighting, n_periods = Flighting.repeating(today, rows), len(rows)
    n_geos = channel.spend.shape[1]
    for geos in np.arange(n_geos).reshape((-1, 1) if by_geo else (1, -1)):
        if flighting.current[geos].any():
            continue
        lender, pool = today, year
        if not today.spend[year][:, geos].any():
            ran = history[channel.spend[history][:, geos].any(axis=1)]
            lender, pool = channel, np.arange(ran[0], ran[-1] + 1) if len(ran) else history
        stretch = _typical_stretch(lender.spend[:, geos].sum(axis=1), pool, n_periods)
        borrowed = Flighting.repeating(lender, stretch)
        for name in ("spend", "media", "frequency"):
            getattr(flighting, name)[:, geos] = getattr(borrowed, name)[:, geos]
        flighting.usual[geos] = today.spend[year][:, geos].mean(axis=0) * n_periods
    return flighting


def _typical_stretch(spend: FloatArray, pool: IntArray, n_periods: int) -> IntArray:
    """Of the runs of `n_periods` in `pool` that had spend, the one with the median total."""
    runs = pool[(np.arange(len(pool))[:, None] + np.arange(n_periods)) % len(pool)]
    totals = spend[runs].sum(axis=1)
    return runs[np.argsort(totals, kind="stable")[-1 - np.count_nonzero(totals) // 2]]
