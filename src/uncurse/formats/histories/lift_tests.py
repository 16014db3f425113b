"""Reading lift tests: a row each of channel, start, end, spend, lift, se and optionally geo."""

import numpy as np

from uncurse.errors import InputError
from uncurse.formats.histories.history import History, LiftTest
from uncurse.formats.histories.roles import words
from uncurse.formats.tables.table import Table
from uncurse.names import match

_SPELLINGS = {
    "start": ("start", "start_date"),
    "end": ("end", "end_date"),
    "se": ("se", "standard_error", "std_error", "sigma"),
}


def channel_named(name: str, history: History) -> str:
    """The channel that `name` means; "tv" will do for "tv_spend"."""
    short = [channel for channel in history.spend if words(channel)[:-1] == words(name)]
    exact = [channel for channel in history.spend if words(channel) == words(name)]
    return short[0] if len(short) == 1 and not exact else match(name, list(history.spend), kind="channel")


def read_lift_tests(table: Table, history: History) -> tuple[LiftTest, ...]:
    """Place each test on the periods that its dates touch."""
    start, end, se = (
        next(filter(None, map(table.find, names)), None) or table.require(role)
        for role, names in _SPELLINGS.items()
    )
    edges = np.append(history.dates, history.cadence.after(history.dates, 1))
    firsts, lasts = (np.searchsorted(edges, table.dates(column), "right") - 1 for column in (start, end))
    spends, lifts, errors = table.numbers("spend"), table.numbers("lift"), table.numbers(se)
    places = table.text("geo") if table.find("geo") else [""] * len(table)
    tests = []
    for row, name in enumerate(table.text("channel")):
        try:
            channel = channel_named(name, history)
            named = [
                match(geo.strip(), history.geos, kind="geo") for geo in places[row].split("|") if geo.strip()
            ]
            geos = tuple(sorted({history.geos.index(geo) for geo in named}))
            numbers = float(spends[row]), float(lifts[row]), float(errors[row])
            tests.append(LiftTest(channel, int(firsts[row]), int(lasts[row]), *numbers, geos))
            _check(tests[-1], history)
        except InputError as error:
            raise InputError(f"At {table.place(row)}: {error}") from None
    return tuple(tests)


def _check(test: LiftTest, history: History) -> None:
    if not 0 <= test.first <= test.last < len(history.dates):
        raise InputError(
            f"A test must start before it ends, within the history ({history.dates[0]} to "
            f"{history.dates[-1]}). Correct its dates, or state what it found with --roas-prior."
        )
    if test.se <= 0 or test.spend == 0:
        raise InputError("A test needs a standard error above 0 and a spend other than 0. Correct the row.")
    spend = history.spend[test.channel][:, list(test.geos) or slice(None)]
    ran = spend[test.first : test.last + 1].sum()
    if test.spend > 1.02 * ran or not spend.any():
        raise InputError(
            f"The test's spend of {test.spend:,.0f} is more than the {ran:,.0f} that the history shows for "
            f"{test.channel!r} there and then. If the money was withheld, make spend and lift negative."
        )
    if test.spend < 0 and test.lift > 3 * test.se:
        raise InputError(
            "The spend is negative (withheld) but the lift is positive. Give the loss as negative."
        )
