"""A history in longer periods: days added up to weeks, or days and weeks to months."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.formats.histories.gaps import closed_weekdays
from uncurse.names import listed

_UNITS = {"daily": ("day", 1), "weekly": ("week", 7), "monthly": ("month", 30)}
_A_MONDAY = np.datetime64("1970-01-05")


def added_up(history: History, cadence: str) -> History:
    """In weeks from Monday or in calendar months, without a partial first or last one.

    A row is spread evenly over the days from its date on. Controls are averaged, and a period's outcome
    is missing if any of its rows' is.
    """
    (unit, n_days), own = _UNITS[cadence], history.cadence
    if own.name == unit:
        return history
    if not 0 < own.days < n_days:
        raise InputError(
            f"--cadence {cadence} adds shorter rows up, and the history has one per {own.name}. Leave it out."
        )
    # With a day beyond each end, which falls in the first or last period only if that is partial.
    days = history.dates[0] + np.arange(-1, own.days * len(history.dates) + 1)
    if unit == "week":
        starts = days - (days - _A_MONDAY) % np.timedelta64(7, "D")
    else:
        starts = days.astype("datetime64[M]").astype("datetime64[D]")
    dates, first_days, lengths = np.unique(starts[1:-1], return_index=True, return_counts=True)
    is_whole = ~np.isin(dates, starts[[0, -1]])
    if is_whole.sum() < 2:
        raise InputError(f"The history covers fewer than two whole {unit}s. Leave --cadence out.")

    def summed(values: FloatArray) -> FloatArray:
        return np.add.reduceat(np.repeat(values / own.days, own.days, axis=0), first_days)[is_whole]

    outcome = np.where(closed_weekdays(history.outcome, history.dates), 0, history.outcome)
    longer = replace(history, outcome=outcome).with_series(summed)
    rows_in_period = lengths[is_whole, None] / own.days
    partial = [f"the partial {unit} of {date}" for date in dates[~is_whole]]
    note = f"Rows were added up by {unit}{f', leaving out {listed(partial)}' if partial else ''}."
    return replace(
        longer,
        dates=dates[is_whole],
        controls={name: values / rows_in_period for name, values in longer.controls.items()},
        notes=(*history.notes, note),
    )
