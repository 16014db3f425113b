"""A panel in memory: an outcome by date and geo, and perhaps spend."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.response.dates import Cadence, cadence_of


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """Evenly spaced periods. Every series has shape (period, geo).

    Attributes
    ----------
    outcome
        NaN where it was not recorded.
    spend
        Money, by channel. It may be empty.
    notes
        What was left out or read in a special way.
    """

    dates: DateArray
    geos: tuple[str, ...]
    outcome: FloatArray
    spend: Mapping[str, FloatArray] = field(default_factory=dict)
    outcome_name: str = "revenue"
    is_money: bool = True
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Panel({self.outcome_name}: {len(self.geos)} geos, {self.dates[0]} to {self.dates[-1]})"

    @property
    def cadence(self) -> Cadence:
        return cadence_of(self.dates)

    @property
    def period_days(self) -> float:
        return self.cadence.period_days

    def calendar(self, n_periods: int) -> DateArray:
        """The first `n_periods` dates, which may run past the panel's end."""
        more = self.cadence.after(self.dates, max(n_periods - len(self.dates), 0))
        return np.append(self.dates, more)[:n_periods]

    def period_of(self, day: np.datetime64) -> int:
        """The period that holds a day, counting on past the panel's end; -1 before its start."""
        enough = max(int((day - self.dates[0]).astype(int) / self.period_days), 0) + 3
        return int(np.searchsorted(self.calendar(enough), day, "right")) - 1

    def span(self, first: int, n_periods: int) -> tuple[str, str]:
        """The first and last day of some periods."""
        dates = self.calendar(first + n_periods + 1)
        return str(dates[first]), str(dates[-1] - np.timedelta64(1, "D"))
