"""Periods without a true outcome: outages, weeks to come, partial periods, and geos that were not open."""

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray
from uncurse.names import listed

_NEIGHBOURS = 13
_SDS_TO_DECILE = 1.28


def runs(flags: BoolArray) -> list[slice]:
    """The stretches in which a flag is set."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def when(flags: BoolArray, dates: DateArray, geos: list[str]) -> str:
    """The flagged cells of a (period, geo) series, in words."""
    is_everywhere = (flags == flags[:, :1]).all()
    found = []
    for geo in range(1 if is_everywhere else flags.shape[1]):
        for run in runs(flags[:, geo]):
            first, last = dates[run][[0, -1]]
            span = str(first) if first == last else f"{first} to {last}"
            found.append(span if is_everywhere else f"{span} in {geos[geo]}")
    return listed(found, most=4)


def outages(outcome: FloatArray) -> BoolArray:
    """The runs of zeros that chance cannot explain, given the periods around them.

    If an outcome comes from m sales a period, a zero has the chance exp(-m). Whatever its units, m is
    about the square of its level over its SD, and no more than its level over its smallest step. In a
    noisy outcome, a run also stands out if zeros are otherwise all but unknown.
    """
    found = np.zeros(outcome.shape, bool)
    for geo in np.flatnonzero((outcome == 0).any(axis=0)):
        values = outcome[:, geo]
        step = np.diff(np.unique(values[~np.isnan(values)])).min(initial=np.inf)
        n_zeros, n_known = (values == 0).sum(), (~np.isnan(values)).sum()
        for run in runs(values == 0):
            length = run.stop - run.start
            around = np.append(values[: run.start][-_NEIGHBOURS:], values[run.stop :][:_NEIGHBOURS])
            around = around[~np.isnan(around)]
            if len(around) < 6 or (level := np.median(around)) <= 0:
                continue
            # The SD is taken from the low side, which a peak of sales nearby leaves alone.
            sd = max((level - np.percentile(around, 10)) / _SDS_TO_DECILE, 1e-3 * level)
            n_sales = min((level / sd) ** 2, level / step)
            # Real zeros come in spells, so a run counts for four periods at most.
            is_far_below = n_sales * min(length, 4) > 25
            is_rare = n_known * ((n_zeros - length + 1) / n_known) ** min(length, 4) < 1e-4
            found[run, geo] = is_far_below or (is_rare and around.min() > 0)
    return found


def is_open(outcome: FloatArray) -> BoolArray:
    """Where a geo is between its first outcome and its last."""
    known = ~np.isnan(outcome)
    return np.logical_or.accumulate(known) & np.logical_or.accumulate(known[::-1])[::-1]


def ends_part_way(outcome: FloatArray, spend: FloatArray, per_year: int) -> bool:
    """Whether the last period is so far below those before it that it cannot be whole.

    Both series are national. Spend must have fallen alike, unless the outcome has all but gone, and the
    same period a year before must not have.
    """
    if len(outcome) < 20:
        return False
    lags = (7, 14) if per_year > 300 else (1, 2, 3)  # a day is compared with the same weekday
    shares, spend_shares = _shares_of_usual(outcome, lags), _shares_of_usual(spend, lags)
    share, fall, spend_fall = shares[-1], _fall_in_sds(shares), _fall_in_sds(spend_shares)
    is_on_a_slope = share > 0.8 * min(shares[-2], 1)
    if is_on_a_slope or (per_year > 1 and (shares[-per_year - 2 : -per_year + 1] < 1.3 * share).any()):
        return False
    is_alike = spend_shares[-1] < min(0.8, 2 * share) and min(fall, spend_fall) > 1.5
    return bool((is_alike and fall + spend_fall > 6) or share < 0.6 * min(shares[:-1].min(), 0.7))


def _shares_of_usual(values: FloatArray, lags: tuple[int, ...]) -> FloatArray:
    usual = np.median([values[lags[-1] - lag : -lag] for lag in lags], axis=0)
    return np.divide(values[lags[-1] :], usual, out=np.ones(len(usual)), where=usual > 0)


def _fall_in_sds(shares: FloatArray) -> float:
    logs = np.log(np.maximum(shares, 1e-3))
    return float(-logs[-1] / max(1.48 * np.median(np.abs(logs[:-1])), 0.01))


def interpolated(series: FloatArray, gaps: BoolArray | None = None) -> FloatArray:
    """A (period, geo) series with straight lines across its NaN, or those among `gaps`. Ends are held."""
    filled, periods = series.copy(), np.arange(len(series))
    for geo in np.flatnonzero(np.isnan(series).any(axis=0)):
        known = ~np.isnan(series[:, geo])
        wanted = ~known if gaps is None else ~known & gaps[:, geo]
        filled[wanted, geo] = (
            np.interp(periods[wanted], periods[known], series[known, geo]) if known.any() else 0
        )
    return filled


def closed_weekdays(outcome: FloatArray, dates: DateArray) -> BoolArray:
    """In a daily history, the days of each weekday on which a geo hardly ever has an outcome."""
    closed = np.zeros(outcome.shape, bool)
    if len(dates) >= 28 and dates[1] - dates[0] == np.timedelta64(1, "D"):
        for day in range(7):
            is_missing = np.isnan(outcome[day::7])
            closed[day::7] = is_missing & (is_missing.mean(axis=0) > 0.8)
    return closed & is_open(outcome)
