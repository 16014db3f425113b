"""Periods without a true outcome: outages, weeks to come, partial periods, and geos that were not open."""

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray
from uncurse.names import listed

_NEIGHBOURS = 13
_IQR_PER_SD = 1.35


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

    If an outcome is a count of sales with mean m, a zero has the chance exp(-m). Whatever its units,
    m is about the square of its level over its SD, and for whole numbers no more than its level.
    """
    found = np.zeros(outcome.shape, bool)
    for geo, values in enumerate(outcome.T):
        is_count = (np.nan_to_num(values) % 1 == 0).all()
        for run in runs(values == 0):
            before, after = values[: run.start][-_NEIGHBOURS:], values[run.stop :][:_NEIGHBOURS]
            around = np.concatenate([before, after])
            around = around[~np.isnan(around)]
            if len(around) < 6:
                continue
            low, level, high = np.percentile(around, [25, 50, 75])
            events = (level * _IQR_PER_SD / max(high - low, 1e-3 * level)) ** 2 if level > 0 else 0.0
            events = min(events, level) if is_count else events
            # Real zeros come in spells, so a run counts for four periods at most.
            found[run, geo] = events * min(run.stop - run.start, 4) > 20
    return found


def is_open(outcome: FloatArray) -> BoolArray:
    """Where a geo is between its first outcome and its last."""
    known = ~np.isnan(outcome)
    return np.logical_or.accumulate(known) & np.logical_or.accumulate(known[::-1])[::-1]


def ends_part_way(outcome: FloatArray, spend: FloatArray, per_year: int) -> bool:
    """Whether the last period is so far below those before it that it cannot be whole.

    Both series are national. Spend must have fallen too, unless the outcome has all but gone, and the
    same period a year before must not have.
    """
    if len(outcome) < 20 or not (outcome > 0).all():
        return False
    # A daily history is compared with the same weekday.
    lags = (7, 14) if per_year > 300 else (1, 2, 3)

    def shares(values: FloatArray) -> FloatArray:
        usual = np.median([values[lags[-1] - lag : -lag] for lag in lags], axis=0)
        return np.divide(values[lags[-1] :], usual, out=np.ones(len(usual)), where=usual > 0)

    share = shares(outcome)
    typical = 1.48 * np.median(np.abs(np.log(share[:-1])))
    is_unusual = share[-1] < 0.8 and -np.log(share[-1]) > 3.5 * typical
    is_seasonal = (share[-per_year - 2 : -per_year + 1] < 1.3 * share[-1]).any() if per_year > 1 else False
    has_spend_fallen = shares(spend)[-1] < min(0.85, 1.6 * share[-1])
    is_unheard_of = share[-1] < 0.6 * min(share[:-1].min(), 0.7)
    return bool(is_unusual and not is_seasonal and (has_spend_fallen or is_unheard_of))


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
