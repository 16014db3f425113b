"""Days on which people buy more or less than usual: public holidays, and the retail peaks."""

import threading
import warnings
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.errors import InputError

# With no country given, the data choose among these calendars' holidays, each named by how it starts.
# Holidays on a fixed date need no calendar, since peaks that recur are learned.
_LIKELY = {"US": ("",), "GB": ("",), "DE": ("",), "CN": ("Chinese New Year",), "IN": ("Diwali", "Eid al-")}
_QUIETLY = threading.Lock()  # warning filters belong to the whole process
_MATTERS_AT_HOME, _MATTERS_ANYWHERE = 0.3, 0.05
# The retail peaks: the holiday that each is counted from, its days, and the chance that it moves sales.
_RETAIL = {
    "the days before Black Friday": ("Thanksgiving Day", range(-6, 1), 0.4),
    "Black Friday": ("Thanksgiving Day", range(1, 4), 0.6),
    "Cyber Monday": ("Thanksgiving Day", range(4, 6), 0.5),
    "the holiday season": ("Thanksgiving Day", range(-10, 26), 0.5),
    "early December": ("Christmas Day", range(-22, -11), 0.4),
    "the run-up to Christmas": ("Christmas Day", range(-11, -1), 0.5),
    "Christmas": ("Christmas Day", range(-1, 1), 0.4),
    "the days after Christmas": ("Christmas Day", range(1, 8), 0.4),
    "the week before Easter": ("Good Friday", range(-6, 0), 0.25),
    "Easter": ("Good Friday", range(4), 0.25),
}


@dataclass(frozen=True, eq=False)
class Event:
    """The days, in order, on which something may move sales, and the chance that it does."""

    name: str
    days: DateArray
    chance: float

    def coverage(self, edges: DateArray) -> FloatArray:
        """The share of each period that falls on the event."""
        return np.diff(np.searchsorted(self.days, edges)) / np.diff(edges).astype(float)


def country_code(name: str) -> str:
    """The ISO 3166 code of a country that has a calendar."""
    import holidays

    try:
        return str(holidays.country_holidays(name.strip().upper()).country)
    except NotImplementedError:
        raise InputError(
            f"There is no holiday calendar for the country {name!r}. Give its two-letter code, such as "
            "US, GB or DE, or leave it out and the data choose."
        ) from None


@cache
def events(country: str | None, first_year: int, last_year: int) -> tuple[Event, ...]:
    years = range(first_year - 1, last_year + 2)

    def event(name: str, days: list[date], offsets: range, chance: float) -> Event:
        return Event(name, np.unique(np.add.outer(np.array(days, "datetime64[D]"), offsets)), chance)

    anchors = _holidays("US", years) | _holidays("GB", years)
    found = [event(name, anchors.get(day, []), *rest) for name, (day, *rest) in _RETAIL.items()]  # type: ignore[arg-type]
    public = {
        name: days
        for code, starts in ({country: ("",)} if country else _LIKELY).items()
        for name, days in _holidays(code, years).items()
        if name.startswith(starts)
    }
    chance = _MATTERS_AT_HOME if country else _MATTERS_ANYWHERE
    for name, days in public.items():
        found.append(event(name, days, range(-1, 2), chance))
        found.append(event(f"the week before {name}", days, range(-8, -1), chance / 3))
    return tuple(found)


@cache
def _holidays(country: str, years: range) -> dict[str, list[date]]:
    """A country's holidays by name, less those that came in one year only."""
    import holidays

    with _QUIETLY, warnings.catch_warnings(action="ignore"):  # that a calendar lacks the earliest years
        calendar = holidays.country_holidays(country, years=years, observed=False, language="en_US")
    named = defaultdict(list)
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            named[name.removesuffix(" (estimated)")].append(day)
    return {name: days for name, days in named.items() if days[-1].year > days[0].year}
