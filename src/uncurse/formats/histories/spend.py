"""Each channel's spend and impressions by period and geo, with nothing counted twice."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.behaviour import correlation_of_changes, moves_with
from uncurse.formats.histories.cells import Cells
from uncurse.formats.histories.gaps import closed_weekdays, interpolated, is_open, runs, when
from uncurse.formats.histories.left_out import LeftOut, Reason
from uncurse.formats.histories.options import HistoryOptions, Question
from uncurse.formats.histories.outcomes import as_written
from uncurse.formats.histories.totals import sums_among
from uncurse.formats.histories.vocabulary import letters, names_a_medium, stem, words
from uncurse.names import listed

Series = dict[str, FloatArray]


@dataclass
class PaidMedia:
    """Spend and exposure by channel, and the (period, geo) cells for which the table recorded nothing."""

    spend: Series
    exposure: Series
    unrecorded: BoolArray


def read_paid_media(
    cells: Cells, outcome: FloatArray, options: HistoryOptions, notes: list[str], left_out: LeftOut
) -> PaidMedia:
    roles = cells.roles
    spend: Series = {}
    exposure: Series = {}
    for column in roles.spend:
        amounts = _amounts(cells, column)
        spend |= amounts
        if column in roles.exposure:
            exposure |= dict(zip(amounts, _amounts(cells, roles.exposure[column]).values(), strict=True))
    if not roles.channel and spend:
        spend = _without_others_money(spend, outcome, left_out, are_named=options.spend is not None)
    unrecorded = _unrecorded(cells, spend, outcome)
    _require_plain_blanks(cells, spend, exposure, outcome, options, notes)
    if unrecorded.any() and spend:
        notes.append(
            f"Nothing was recorded for {when(unrecorded, cells.dates, cells.geos)}, so spend there is taken "
            "to lie on a line between the periods on either side. Add the rows' spend if you know it."
        )
    for name in [name for name, values in spend.items() if not np.nan_to_num(values).any()]:
        left_out.add(name, Reason.ALWAYS_ZERO)
        del spend[name]
    spend = {name: filled(values, unrecorded) for name, values in spend.items()}
    exposure = {name: filled(values, unrecorded) for name, values in exposure.items() if name in spend}
    for name in list(exposure):
        # Impressions that were not recorded would read as money that bought nothing.
        if not exposure[name].any() or spend[name][exposure[name] == 0].sum() > 0.02 * spend[name].sum():
            del exposure[name]
            notes.append(f"{name!r} has spend without impressions, so its spend is what is modelled.")
    return PaidMedia(spend, exposure, unrecorded)


def filled(media: FloatArray, unrecorded: BoolArray) -> FloatArray:
    """Media with straight lines across the unrecorded cells, and zero in any other blank."""
    return interpolated(np.where(unrecorded, np.nan, np.nan_to_num(media)))


def _amounts(cells: Cells, column: str) -> Series:
    """A column of spend or impressions, added up over campaigns; NaN where it is blank."""
    values = cells.table.numbers(column, allow_empty=True)
    series = cells.summed(values, cells.channel)
    if not cells.channels and cells.n_rows.max() > 1:
        # A column that is the same on all of a date's rows, such as TV beside search campaigns, counts once.
        has_company = np.nan_to_num(cells.summed((values > 0).astype(float))[0]) > 1
        if has_company.any() and (once := cells.shared(values)) is not None:
            series = once[None]
    require_not_negative(cells, column, (series < 0).reshape(len(series), -1)[cells.channel, cells.cell])
    return dict(zip(cells.channels or [column], series, strict=True))


def require_not_negative(cells: Cells, column: str, is_negative: BoolArray) -> None:
    """Refuse the first negative value among these rows."""
    values = cells.table.numbers(column, allow_empty=True)
    if (rows := is_negative & (values < 0)).any():
        row = int(rows.argmax())
        raise InputError(
            f"At {cells.table.place(row, column)}, {values[row]:g} is negative. Spend and media must be "
            "zero or more: take a refund off the period that it belongs to."
        )


def _without_others_money(
    spend: Series, outcome: FloatArray, left_out: LeftOut, *, are_named: bool
) -> Series:
    """Without totals; and, unless the user named the columns, without copies and costs that are not media."""

    def kept() -> Series:
        return {name: values for name, values in spend.items() if name not in left_out}

    for name, values in spend.items():
        if not are_named and _is_cost_of_sales(name, values, outcome):
            left_out.add(name, Reason.NOT_MEDIA)
    for name, parts in sums_among(list(spend), np.array(list(spend.values()))).items():
        left_out.add(name, Reason.SUBTOTAL, listed(parts))
    for name in () if are_named else spend:
        others = {other: values for other, values in kept().items() if other != name}
        if name in left_out:
            continue
        if "total" in words(name) and len(stem(name)) <= 2:
            below = [other for other, values in others.items() if not (values > spend[name]).any()]
            if _is_total_of(name, below):
                left_out.add(name, Reason.SUBTOTAL, f"{', '.join(below)} and more")
                continue
        for other, values in others.items():
            if _medium(other) == _medium(name) and correlation_of_changes(values, spend[name]) > 0.98:
                left_out.add(other, Reason.COPY, name)
    return kept()


def _medium(column: str) -> set[str]:
    return set(stem(column)) - {"net", "gross", "actual", "planned", "total", "local"}


def _is_total_of(name: str, below: list[str]) -> bool:
    """Whether a column with "total" in its name is that of the smaller ones, and not one medium's."""
    medium = _medium(name) & (vocabulary.MEDIA - {"media", "marketing", "ad", "ads", "advertising", "paid"})
    return any(medium <= _medium(other) for other in below) if medium else len(below) > 1


def _is_cost_of_sales(name: str, values: FloatArray, outcome: FloatArray) -> bool:
    """A "cost" that names no medium and is a large, steady share of sales. A commission is a small one."""
    if not letters(name) & {"cost", "costs"} or names_a_medium(name) or not stem(name):
        return False
    is_large = np.nansum(values) > 0.15 * np.nansum(outcome)
    return bool(is_large or letters(name) & vocabulary.OPERATIONS) and moves_with(values, outcome)


def _unrecorded(cells: Cells, spend: Series, outcome: FloatArray) -> BoolArray:
    """Where an open geo has no row, or one that is all blank, or all zeros in an outage."""
    every = np.array([np.full(cells.shape, np.nan), *spend.values()])
    is_blank = np.isnan(every).all(axis=0)
    is_zeros = ~np.nan_to_num(every).any(axis=0) & (as_written(cells) == 0)
    is_gap = np.isnan(outcome) & is_open(outcome) & ~closed_weekdays(outcome, cells.dates)
    return is_gap & (is_blank | is_zeros)


def _require_plain_blanks(
    cells: Cells,
    spend: Series,
    exposure: Series,
    outcome: FloatArray,
    options: HistoryOptions,
    notes: list[str],
) -> None:
    """Blank spend is none where the table makes that plain, and otherwise a question."""
    has_row = ~np.isnan(cells.summed(np.zeros(len(cells.table)), cells.channel))
    if cells.channels and spend and (n_absent := int((~has_row & (cells.n_rows > 0)).sum())):
        notes.append(f"{n_absent:,} channel rows are absent: read as no spend.")
    with_blanks = []
    for at, (name, values) in enumerate(spend.items()):
        channel = at if cells.channels else 0
        is_blank = np.isnan(values) & has_row[channel] & ~np.isnan(outcome)
        if not is_blank.any() or np.isnan(values).all():
            continue
        with_blanks.append(name)
        doubtful = _doubtful_blanks(values, is_blank, exposure.get(name))
        if doubtful.any() and options.blank_spend is None:
            row = int((doubtful.ravel()[cells.cell] & (cells.channel == channel)).argmax())
            column = cells.roles.spend[0] if cells.channels else name
            more = f", as in {doubtful.sum() - 1:,} more of its rows" * bool(doubtful.sum() > 1)
            raise Question(
                f"At {cells.table.place(row, column)}, the spend is blank{more}. That may be no spend, or a "
                "figure that is missing: if it is missing, fill it in.",
                blank_spend="zero",
            )
    if cells.channels and not with_blanks:  # a campaign's blank, beside others' spend
        with_blanks = [
            c for c in cells.roles.spend if np.isnan(cells.table.numbers(c, allow_empty=True)).any()
        ]
    if with_blanks:
        notes.append(f"Blank spend is read as no spend, in {listed(with_blanks)}.")


def _doubtful_blanks(spend: FloatArray, is_blank: BoolArray, impressions: FloatArray | None) -> BoolArray:
    """The blanks that may be a missing figure.

    Impressions settle it. Without them, a blank is no spend in a long stretch before the channel starts
    or after it stops, and wherever blanks are the column's usual way to write nothing.
    """
    if impressions is not None and np.nan_to_num(impressions).any():
        return is_blank & (impressions > 0)
    if is_blank.sum() >= 3 and is_blank.sum() > 2 * (spend == 0).sum():
        return np.zeros(spend.shape, bool)
    doubtful = is_blank.copy()
    for geo in np.flatnonzero(is_blank.any(axis=0)):
        for run in runs(~(spend[:, geo] > 0)):
            if run.stop - run.start >= 3 and (run.start == 0 or run.stop == len(spend)):
                doubtful[run, geo] = False
    return doubtful
