"""A history seen from further off, as forecasts take it: geos added up, and days added up to weeks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History


def national(history: History) -> History:
    """The sum of the geos. A geo's gaps are bridged, and it counts for nothing while it is not open."""
    if history.outcome.shape[1] == 1:
        return history
    periods, outcome = np.arange(len(history.dates)), np.zeros(len(history.dates))
    for values, seen in zip(history.outcome.T, history.observed.T, strict=True):
        if seen.any():
            outcome += np.interp(periods, periods[seen], values[seen], left=0, right=0)
    return replace(
        history.with_series(lambda series: series.sum(axis=1, keepdims=True)),
        outcome=np.where(history.observed.any(axis=1), outcome, np.nan)[:, None],
        controls={name: values @ history.sizes[:, None] for name, values in history.controls.items()},
        geos=(),
        population=None,
        lift_tests=(),
    )


def is_daily(history: History) -> bool:
    return history.cadence.days == 1


def weekly(history: History) -> History:
    """Days as whole weeks, the last of which ends with the history. Lift tests are left out."""
    dates = history.dates[len(history.dates) % 7 :: 7]
    weeks = history.with_series(lambda series: weeks_of(series.T).T)

    def running(series: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        """Less those that ran only in the days before the first whole week."""
        return {name: values for name, values in series.items() if weeks.media[name].any()}

    spend, exposure, organic = map(running, (weeks.spend, weeks.exposure, weeks.organic))
    return replace(weeks, dates=dates, spend=spend, exposure=exposure, organic=organic, lift_tests=())


def weeks_of(days: FloatArray) -> FloatArray:
    """Totals of the last axis, in the weeks of `weekly`. A missing day counts as its week's mean."""
    blocks = days[..., days.shape[-1] % 7 :].reshape(*days.shape[:-1], -1, 7)
    n_known = np.isfinite(blocks).sum(axis=-1)
    return np.where(n_known > 0, 7 * np.nansum(blocks, axis=-1) / np.maximum(n_known, 1), np.nan)
