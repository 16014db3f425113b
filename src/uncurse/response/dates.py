"""The rhythm of a history's dates: daily, weekly, monthly and so on."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import DateArray
from uncurse.errors import InputError

_NAMES = {(1, 0): "day", (7, 0): "week", (0, 1): "month", (0, 3): "quarter", (0, 12): "year"}


@dataclass(frozen=True)
class Cadence:
    """The length of one period, in days or else in calendar months."""

    days: int = 0
    months: int = 0

    @property
    def name(self) -> str:
        return _NAMES.get((self.days, self.months), "period")

    @property
    def per_year(self) -> int:
        return max(1, round(12 / self.months if self.months else 365 / self.days))

    @property
    def period_days(self) -> float:
        """The mean length of a period."""
        return self.days or self.months * 365.25 / 12

    def after(self, dates: DateArray, n_periods: int) -> DateArray:
        """The `n_periods` dates that follow a history."""
        steps = np.arange(1, n_periods + 1)
        if self.days:
            return dates[-1] + (steps * self.days).astype("timedelta64[D]")
        months = dates.astype("datetime64[M]")
        future = months[-1] + (steps * self.months).astype("timedelta64[M]")
        last_days = (future + np.timedelta64(1, "M")).astype("datetime64[D]") - np.timedelta64(1, "D")
        return np.minimum(future.astype("datetime64[D]") + (dates - months).max(), last_days)

    def before(self, dates: DateArray, n_periods: int) -> DateArray:
        """The `n_periods` dates that lead up to a history."""
        return Cadence(-self.days, -self.months).after(dates[::-1], n_periods)[::-1]


def cadence_of(dates: DateArray) -> Cadence:
    """The cadence of increasing `datetime64[D]` dates. A gap or a repeat is refused by its date."""
    if len(dates) < 2:
        raise InputError("A history needs at least two dates. Check the date column.")
    days = np.diff(dates).astype(int)
    if (days <= 0).any():
        raise InputError(
            f"The date {dates[np.argmax(days <= 0) + 1]} is repeated or out of order. Give it once."
        )
    months = np.diff(dates.astype("datetime64[M]")).astype(int)
    monthly = months.min() >= 1 and (days % 7 != 0).any() and np.abs(days - 30.44 * months).max() < 5
    steps = months if monthly else days
    values, counts = np.unique(steps, return_counts=True)
    usual = int(values[counts.argmax()])
    cadence = Cadence(months=usual) if monthly else Cadence(days=usual)
    if (steps != usual).any():
        at = int(np.argmax(steps != usual))
        expected = cadence.after(dates[: at + 1], 1)[0]
        shown = f"{expected.item():%B %Y} ({expected})" if monthly else str(expected)
        raise InputError(
            f"The history has one row per {cadence.name}, but {shown} is missing: {dates[at]} is followed "
            f"by {dates[at + 1]}. Add the row or correct the date."
        )
    return cadence
