"""Making sure that rows are one business's, in one currency, and that none counts another again."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import BoolArray, IntArray
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.cells import Cells, combined, disagreeing
from uncurse.formats.histories.currencies import currency_columns, require_one_currency
from uncurse.formats.histories.options import Question, typed
from uncurse.formats.histories.totals import named_total, sums_among
from uncurse.formats.histories.vocabulary import letters, names_a_total
from uncurse.names import listed

_MOST_LABELS = 2000


def unmixed(cells: Cells, notes: list[str]) -> Cells:
    """The rows that may be added up. Whatever is left out is told in `notes`."""
    _require_one_business(cells)
    cells = _without_geo_totals(_national_if_alike(cells, notes), notes)
    require_one_currency(cells.table, cells.roles)
    cells = _without_channel_totals(cells, notes)
    if np.bincount(_slots(cells)).max() > 1:
        _require_no_repeats(cells)
        _require_channels_named(cells)
        cells = _without_campaign_totals(cells, notes)
        keys = listed(filter(None, [*cells.roles.date, cells.roles.geo, cells.roles.channel]))
        notes.append(f"Spend was added up over the rows that share a {keys}.")
    return cells


def _slots(cells: Cells) -> IntArray:
    return cells.channel * cells.size + cells.cell


def _labels(cells: Cells) -> dict[str, IntArray]:
    """The columns without a role that may tell rows apart, with their codes; the fewest levels first."""
    table, found = cells.table, {}
    for column in cells.roles.free(table, "text", "number"):
        codes = table.codes(column)
        is_name = table.kind(column) == "text" or letters(column) & (vocabulary.BUSINESSES | {"id"})
        # Numbers that name something, such as a store, each run through the dates.
        if codes.any() and (is_name or np.bincount(codes).min() >= len(cells.dates) / 2):
            found[column] = codes
    return dict(sorted(found.items(), key=lambda entry: entry[1].max()))


def _require_one_business(cells: Cells) -> None:
    table, roles = cells.table, cells.roles
    outcome = roles.outcomes(table)
    differing = disagreeing(cells.cell, outcome)
    named = [
        column for column in roles.free(table, "text", "number") if letters(column) & vocabulary.BUSINESSES
    ]
    if not differing.any():
        # Businesses may also take turns, in time or by geo. Brand and other campaigns share their dates.
        for column in vocabulary.called(sorted(vocabulary.BUSINESSES), named):
            codes = table.codes(column)
            if table.kind(column) == "text" and codes.any() and cells.shared(codes.astype(float)) is not None:
                raise _several_businesses(cells, column)
        return
    n_slots = len(np.unique(_slots(cells)))
    if n_slots > 0.9 * len(table) and not roles.channel:
        _require_no_repeats(cells)
    labels = _labels(cells)
    for column in sorted(labels, key=lambda column: column not in named):
        keys = combined(cells.cell, labels[column])
        # A campaign has its own attributed revenue, which must not pass for a business's.
        is_campaign = letters(column) & vocabulary.CAMPAIGNS or (
            roles.channel and keys.max() > 0.9 * len(table)
        )
        if not is_campaign and labels[column].max() < _MOST_LABELS and not disagreeing(keys, outcome).any():
            raise _several_businesses(cells, column)
    row = int(differing.argmax())
    raise InputError(
        f"At {table.place(row, next(iter(roles.outcome)))}, the outcome differs from another row's for "
        f"{cells.describe(row)}. Repeat the business's own total on each channel's or campaign's row: what a "
        "platform attributes to itself cannot be fitted. If rows are geos or businesses, give --geo or "
        "--where."
    )


def _several_businesses(cells: Cells, column: str) -> Question:
    names, codes = cells.table.labels(column, allow_empty=True)
    chosen = next(filter(names_a_total, names), names[int(codes[0])])
    as_geos = (
        "" if cells.roles.geo else f" If they are geos of one business, give {typed('geo', column)} instead."
    )
    return Question(
        f"{cells.table.name} holds {len(names):,} businesses, each with its own outcome: {column!r} is "
        f"{listed(map(repr, names), most=8)}. Plan one at a time.{as_geos}",
        where=[f"{column}={chosen}"],
    )


def _national_if_alike(cells: Cells, notes: list[str]) -> Cells:
    """Spend by geo beside a national outcome is a national history."""
    outcome = cells.roles.outcomes(cells.table)
    n_geos_with_outcome = (~np.isnan(cells.summed(outcome)[0])).sum(axis=1)
    if n_geos_with_outcome.max() < 2 or disagreeing(cells.period, outcome).any():
        return cells
    notes.append(f"The outcome is the same in every {cells.roles.geo!r}, so it is read as the national one.")
    return Cells(cells.table, replace(cells.roles, geo=None, population=None))


def _without_geo_totals(cells: Cells, notes: list[str]) -> Cells:
    outcome, column = cells.shared(cells.roles.outcomes(cells.table)), cells.roles.geo
    if len(cells.geos) < 2 or outcome is None or column is None:
        return cells
    totals = list(sums_among(cells.geos, outcome.T))
    total = named_total(cells.geos, outcome.T)
    if total:
        in_total = _rows_of([total], cells.geos, cells.geo)
        if any(cells.table.codes(name).any() for name in currency_columns(cells.table, cells.roles)):
            reason = "are in several currencies"
        else:
            reason = "" if total in totals else "do not add up to it"
        if reason:
            others = [geo for geo in cells.geos if geo != total]
            notes.append(
                f"Only the rows of {total!r} are read: it is the total, and the others ({listed(others)}) "
                f"{reason}. For one of them, give {typed('where', f'{column}={others[0]}')}."
            )
            return cells.keeping(in_total)
    return _without(cells, totals, column, _rows_of(totals, cells.geos, cells.geo), notes)


def _without_channel_totals(cells: Cells, notes: list[str]) -> Cells:
    if len(cells.channels) < 2 or cells.roles.channel is None:
        return cells
    spend = cells.summed(cells.total_spend(), cells.channel)
    totals = list(sums_among(cells.channels, spend))
    total = named_total(cells.channels, spend)
    if total and total not in totals and letters(total) & {"total", "all"} and len(cells.channels) > 2:
        totals.append(total)
    return _without(
        cells, totals, cells.roles.channel, _rows_of(totals, cells.channels, cells.channel), notes
    )


def _without_campaign_totals(cells: Cells, notes: list[str]) -> Cells:
    """Rows such as "All campaigns", whose spend is that of the channel's other rows."""
    for column in cells.roles.free(cells.table, "text"):
        if cells.table.codes(column).max() > len(cells.table) / 4:
            continue
        names, codes = cells.table.labels(column, allow_empty=True)
        is_named = np.array([not name or names_a_total(name) for name in names])[codes]
        if not is_named.any():
            continue
        slots, spend = _slots(cells), cells.total_spend()
        others = np.bincount(slots, spend * ~is_named)[slots]
        is_sum = is_named & np.isclose(spend, others, rtol=2e-3, atol=0.05)
        n_sums, n_rows = np.bincount(codes, is_sum), np.bincount(codes)
        totals = [names[at] for at in np.flatnonzero(n_sums > 0.9 * n_rows)]
        cells = _without(cells, totals, column, _rows_of(totals, names, codes), notes)
    return cells


def _rows_of(chosen: list[str], names: list[str], codes: IntArray) -> BoolArray:
    return np.isin(codes, [names.index(name) for name in chosen])


def _without(cells: Cells, totals: list[str], column: str, rows: BoolArray, notes: list[str]) -> Cells:
    if totals:
        notes.append(
            f"Left out the rows where {column!r} is {listed(map(repr, totals))}, which add up other rows. "
            f"To read only those, give {typed('where', f'{column}={totals[0]}')}."
        )
    return cells.keeping(~rows)


def _require_no_repeats(cells: Cells) -> None:
    """Refuse a row that is there twice: with its labels, if they tell most rows apart, or else whole."""
    keys = np.unique(_slots(cells), return_inverse=True)[1]
    for codes in _labels(cells).values():
        keys = combined(keys, codes) if keys.max() + 1 < len(keys) else keys
    counted = np.ones(len(keys), bool)
    if keys.max() + 1 < 0.6 * len(keys):
        spend = cells.total_spend()
        keys, counted = combined(keys, np.unique(spend, return_inverse=True)[1]), spend > 0
        if len(np.unique(keys[counted])) > 0.8 * counted.sum():  # campaigns do spend the same now and then
            return
    rows = np.arange(len(keys))
    repeated = disagreeing(keys, rows.astype(float)) & counted
    if repeated.any():
        row = int(repeated.argmax())
        hint = (
            "" if cells.geos or cells.channels else " If rows are geos or channels, give --geo or --channel."
        )
        raise InputError(
            f"At {cells.table.place(row, cells.roles.date[-1])}, {cells.describe(row)} is repeated from "
            f"{cells.table.place(int((keys == keys[row]).argmax()))}. Keep one row, or add the two up.{hint}"
        )


def _require_channels_named(cells: Cells) -> None:
    """One column of spend over several rows a date would otherwise be added up to one channel."""
    labels = [column for column in _labels(cells) if cells.table.kind(column) == "text"]
    labels = [column for column in labels if cells.shared(cells.table.codes(column).astype(float)) is None]
    if not cells.roles.channel and len(cells.roles.spend) == 1 and labels:
        raise Question(
            f"{cells.table.name} has several rows for a date, and no column is named like a channel "
            f"(channel, platform, source). The rows differ in {listed(labels)}.",
            channel=labels[0],
        )
