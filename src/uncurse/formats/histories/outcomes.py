"""The outcome by period and geo, over the periods that have a whole one."""

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray
from uncurse.errors import InputError
from uncurse.formats.histories.cells import Cells, one_of_each
from uncurse.formats.histories.gaps import ends_part_way, is_open, outages, when
from uncurse.formats.histories.options import HistoryOptions, Question
from uncurse.formats.histories.periods import row_dates, short_ends
from uncurse.formats.histories.roles import Roles
from uncurse.formats.histories.vocabulary import names_a_total
from uncurse.formats.tables.table import Table
from uncurse.names import listed
from uncurse.response.dates import cadence_of

_FEWEST_IN_A_GEO = 4


def without_short_weeks(table: Table, roles: Roles, notes: list[str]) -> Table:
    """A weekly table without a first or last row whose date shows it to be less than a week."""
    dates, _ = row_dates(table, roles.date)
    short = short_ends(np.unique(dates))
    if len(short):
        notes.append(f"Left out {listed(map(str, short))}: less than a whole week.")
    return table.rows(~np.isin(dates, short))


def as_written(cells: Cells) -> FloatArray:
    """The outcome by (period, geo), NaN where it is blank or has no row."""
    return one_of_each(cells.cell, cells.roles.outcomes(cells.table), cells.size).reshape(cells.shape)


def whole_periods(cells: Cells, options: HistoryOptions, notes: list[str]) -> Cells:
    """Without the empty periods at either end, and without a first or last period that is partial."""
    outcome = as_written(cells)
    spend = np.nansum(cells.summed(cells.total_spend())[0], axis=1)
    is_empty = np.isnan(outcome).all(axis=1)
    if is_empty.all():
        raise InputError(f"The outcome {cells.roles.outcome_name!r} is blank. Choose another with --outcome.")
    if not options.keeps("zeros"):
        is_idle = (outcome == 0) & (spend == 0)[:, None] & (np.median(spend[: len(spend) // 2 + 1]) > 0)
        is_empty = (np.isnan(outcome) | outages(outcome) | is_idle).all(axis=1)
    if is_empty.all():
        return cells
    # Spend before the first outcome stays, since it carries over.
    first, last = int((~is_empty | (spend > 0)).argmax()), int(np.flatnonzero(~is_empty)[-1])
    for span, what in ((slice(first), "before the history starts"), (slice(last + 1, None), "still to come")):
        if len(dates := cells.dates[span]):
            undo = " If their zeros are real, give --keep zeros." * bool((outcome[span] == 0).any())
            named = when(np.ones((len(dates), 1), bool), dates, [])
            notes.append(f"Left out {named}: with no outcome, these are taken as periods {what}.{undo}")
    if not options.keeps("partial") and last > first:
        first, last = _without_partial_ends(cells, outcome, first, last, notes)
    return cells.keeping((cells.period >= first) & (cells.period <= last))


def _without_partial_ends(
    cells: Cells, outcome: FloatArray, first: int, last: int, notes: list[str]
) -> tuple[int, int]:
    periods = np.arange(first, last + 1)
    steady = ~np.isnan(outcome[[first, last]]).any(axis=0)  # a geo that opens or closes is no evidence
    national = np.nansum(outcome[:, steady], axis=1)
    periods = periods[national[periods] > 0]
    per_year, spend = cadence_of(cells.dates).per_year, _steady_spend(cells)
    partial = [
        end
        for end, order in ((first, periods[::-1]), (last, periods))
        if end in order[-1:] and ends_part_way(national[order], spend[order], per_year)
    ]
    if partial:
        notes.append(
            f"Left out {listed(map(str, cells.dates[partial]))}: so far below the periods beside it that it "
            "looks like part of one. If it is whole, give --keep partial."
        )
    return first + (first in partial), last - (last in partial)


def _steady_spend(cells: Cells) -> FloatArray:
    """By period, the spend of the channels that are always on, since a flight's end is no partial period."""
    columns = (cells.table.numbers(column, allow_empty=True) for column in cells.roles.spend)
    by_channel = [np.nansum(cells.summed(values, cells.channel), axis=2) for values in columns]
    spend = np.concatenate([np.zeros((0, len(cells.dates))), *by_channel])
    is_steady = (spend > 0).mean(axis=1) > 0.9
    total: FloatArray = (spend[is_steady] if is_steady.any() else spend).sum(axis=0)
    return total


def read_outcome(cells: Cells, options: HistoryOptions, notes: list[str]) -> FloatArray:
    """The outcome by (period, geo), NaN where it is blank, has no row, or is zero in an outage."""
    outcome = as_written(cells)
    is_blank = np.isnan(outcome)
    is_outage = np.zeros(cells.shape, bool) if options.keeps("zeros") else outages(outcome)
    outcome[is_outage] = np.nan
    is_unplaced = holds_national_spend(cells, outcome)
    _require_enough_in_each_geo(cells, (~np.isnan(outcome)).sum(axis=0), is_unplaced)
    is_closed = ~is_open(outcome) & (len(cells.geos) > 1) & ~is_outage
    for flags, sentence in (
        (is_closed, "There is no outcome for {}, taken as not open: those periods are not fitted."),
        (is_blank & ~is_closed, "The outcome is missing for {}: those periods are not fitted."),
        (
            is_outage,
            "The outcome is zero for {}, which looks like an outage: those periods are not fitted. "
            "If the zeros are real, give --keep zeros.",
        ),
    ):
        if (flags := flags & ~is_unplaced).any():
            notes.append(sentence.format(when(flags, cells.dates, cells.geos)))
    return outcome


def _require_enough_in_each_geo(cells: Cells, n_known: IntArray, is_unplaced: BoolArray) -> None:
    """A geo with an outcome or two is likelier a misspelling than a market."""
    too_few = np.flatnonzero((n_known < min(_FEWEST_IN_A_GEO, n_known.max() / 2)) & ~is_unplaced)
    if len(too_few):
        names = [cells.geos[geo] for geo in too_few]
        place = cells.table.place(int((cells.geo == too_few[0]).argmax()), cells.roles.geo)
        raise Question(
            f"{listed(map(repr, names))}, first at {place}, has an outcome in fewer than {_FEWEST_IN_A_GEO} "
            "periods, which is too few to fit. Correct the name if it is misspelled, or leave it out.",
            where=[f"{cells.roles.geo}!={name}" for name in names],
        )


def holds_national_spend(cells: Cells, outcome: FloatArray) -> BoolArray:
    """The geos, such as "National", that have no outcome and only hold spend that reaches all the others."""
    if len(cells.geos) < 2:
        return np.zeros(1, bool)
    return np.array([names_a_total(geo) for geo in cells.geos]) & ~np.nan_to_num(outcome).any(axis=0)
