"""Reading lift tests: a row each of channel, start, end, spend, lift, se and optionally geo and share."""

from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.data.history import History, LiftTest
from uncurse.errors import InputError
from uncurse.formats.formula_marks import unmarked
from uncurse.formats.histories.channel_names import channel_named
from uncurse.formats.tables.table import Table
from uncurse.names import listed, match

_FARTHEST_YEARS = 10
_SPELLINGS = {
    "start": ("start", "start_date"),
    "end": ("end", "end_date"),
    "se": ("se", "standard_error", "std_error", "sigma"),
}


def lift_test_columns(table: Table) -> dict[str, Any]:
    """Each role's cells, however its column is named. An absent geo is "", and an absent share NaN."""
    start, end, se = (
        next(filter(None, map(table.find, names)), None) or table.require(role)
        for role, names in _SPELLINGS.items()
    )
    shares = table.numbers("share", allow_empty=True) if table.find("share") else np.full(len(table), np.nan)
    return {
        "channel": unmarked(table.text("channel")),
        "start": table.dates(start),
        "end": table.dates(end),
        "spend": table.numbers("spend"),
        "lift": table.numbers("lift"),
        "se": table.numbers(se),
        "geo": unmarked(table.text("geo")) if table.find("geo") else [""] * len(table),
        "share": shares,
    }


def read_lift_tests(table: Table, history: History) -> History:
    """The history with each test placed on the periods that its dates touch, within it or not."""
    columns, cadence = lift_test_columns(table), history.cadence
    reach = _FARTHEST_YEARS * cadence.per_year
    edges = np.concatenate(
        [cadence.before(history.dates, reach), history.dates, cadence.after(history.dates, reach)]
    )
    firsts, lasts = (np.searchsorted(edges, columns[end], "right") - 1 - reach for end in ("start", "end"))
    shares, tests, notes = columns["share"], [], []
    for row, name in enumerate(columns["channel"]):
        regions = [geo.strip() for geo in columns["geo"][row].split("|") if geo.strip()]
        spend, lift, se = (float(columns[role][row]) for role in ("spend", "lift", "se"))
        try:
            channel = channel_named(name, history.spend)
            test = LiftTest(channel, int(firsts[row]), int(lasts[row]), spend, lift, se)
            if history.geos:
                geos = {history.geos.index(match(geo, history.geos, kind="geo")) for geo in regions}
                test = replace(test, geos=tuple(sorted(geos)))
            elif not np.isnan(shares[row]):
                test = replace(test, share=float(shares[row]))
            elif regions:
                test = replace(test, share=_share_if_dark(test, history))
                notes.append(
                    f"The test of {test.channel} in {listed(regions)} is taken to have switched the channel "
                    f"on or off in {test.share:.0%} of the market. If not, add a column 'share' with the "
                    "regions' share of the outcome."
                )
            _check(test, history, reach)
        except InputError as error:
            raise InputError(f"At {table.place(row)}: {error.with_flags}") from None
        tests.append(test)
    return replace(history, lift_tests=tuple(tests), notes=(*history.notes, *notes))


def _share_if_dark(test: LiftTest, history: History) -> float:
    """The share of the market whose usual spend the test's money would be."""
    spend = history.spend[test.channel]
    usual = spend[spend > 0].mean() * max(test.last + 1 - test.first, 1)
    return float(np.clip(abs(test.spend) / usual, 1e-3, 1.0))


def _check(test: LiftTest, history: History, reach: int) -> None:
    n_periods = len(history.dates)
    if not -reach <= test.first <= test.last < n_periods + reach - 1:
        raise InputError(
            f"A test must start before it ends, and within {_FARTHEST_YEARS} years of the history "
            f"({history.dates[0]} to {history.dates[-1]}). Correct its dates, or state what it found with "
            "--roas-prior."
        )
    if test.se <= 0 or test.spend == 0:
        raise InputError("A test needs a standard error above 0 and a spend other than 0. Correct the row.")
    if not 0 < test.share <= 1:
        raise InputError(f"A test's share of the market is above 0 and at most 1, not {test.share:g}.")
    spend = history.spend[test.channel][:, list(test.geos) or slice(None)]
    ran = spend[max(test.first, 0) : max(test.last + 1, 0)].sum()
    is_inside = 0 <= test.first <= test.last < n_periods
    if (is_inside and test.spend > 1.02 * ran) or not spend.any():
        raise InputError(
            f"The test's spend of {test.spend:,.0f} is more than the {ran:,.0f} that the history shows for "
            f"{test.channel!r} there and then. If the money was withheld, make spend and lift negative."
        )
    if test.spend < 0 and test.lift > 3 * test.se:
        raise InputError(
            "The spend is negative (withheld) but the lift is positive. Give the loss as negative."
        )
