"""Where each row of a table falls among periods, geos and (in an export) channels."""

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray, IntArray
from uncurse.errors import InputError
from uncurse.formats.histories.periods import every_period, row_dates
from uncurse.formats.histories.roles import Roles
from uncurse.formats.tables.table import Table
from uncurse.names import folded

_MOST_CELLS = 5_000_000


class Cells:
    """A table laid over every period from its first to its last, and every geo.

    Attributes
    ----------
    period, geo, channel, cell
        For each row, its position along each axis, and in a flattened (period, geo) series.
    n_rows
        The rows in each cell, shape (period, geo).
    """

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles = table, roles
        dates, self.date_note = row_dates(table, roles.date)
        self.dates = self._every_period(dates)
        self.period = np.searchsorted(self.dates, dates)
        self.geos, self.geo = self._sorted(roles.geo)
        self.channels, self.channel = self._sorted(roles.channel)
        self.shape = (len(self.dates), len(self.geos) or 1)
        self.size = self.shape[0] * self.shape[1]
        if self.size * (len(self.channels) or 1) > _MOST_CELLS:
            raise InputError(
                f"{table.name} has over {_MOST_CELLS:,} combinations of date, geo and channel. Check "
                "--geo and --channel, or keep fewer rows with --where."
            )
        self.cell = self.period * self.shape[1] + self.geo
        self.n_rows = np.bincount(self.cell, minlength=self.size).reshape(self.shape)

    def _every_period(self, dates: DateArray) -> DateArray:
        distinct = np.unique(dates)
        try:
            return every_period(distinct)
        except InputError as error:
            steps = np.diff(distinct, prepend=distinct[0]).astype(int)
            usual = np.median(steps[1:]) if len(steps) > 1 else 0
            uneven = (steps > 0) & (np.abs(steps - usual) > 0.12 * usual)  # months differ by a tenth
            row = int((dates == distinct[uneven.argmax()]).argmax())
            raise InputError(f"At {self.table.place(row, self.roles.date[-1])}: {error.with_flags}") from None

    def _sorted(self, column: str | None) -> tuple[list[str], IntArray]:
        """Names in alphabetical order, so that the order of rows does not change the fit."""
        if column is None:
            return [], np.zeros(len(self.table), int)
        names, codes = self.table.labels(column)
        order = sorted(range(len(names)), key=lambda i: folded(names[i]))
        return [names[i] for i in order], np.argsort(order)[codes]

    def keeping(self, rows: BoolArray) -> "Cells":
        return self if rows.all() else Cells(self.table.rows(rows), self.roles)

    def describe(self, row: int) -> str:
        """A row's date and geo."""
        geo = f" in {self.geos[self.geo[row]]!r}" if self.geos else ""
        return f"{self.dates[self.period[row]]}{geo}"

    def shared(self, values: FloatArray) -> FloatArray | None:
        """By (period, geo), the value that a cell's rows agree on, or NaN. None if some disagree."""
        if disagreeing(self.cell, values).any():
            return None
        return one_of_each(self.cell, values, self.size).reshape(self.shape)

    def summed(self, values: FloatArray, by: IntArray | None = None) -> FloatArray:
        """Sums by (level of `by`, period, geo); NaN where no row has a value."""
        by = np.zeros(len(values), int) if by is None else by
        known = ~np.isnan(values)
        keys, size = (by * self.size + self.cell)[known], (int(by.max()) + 1) * self.size
        sums = np.bincount(keys, values[known], size)
        return np.where(np.bincount(keys, minlength=size) > 0, sums, np.nan).reshape(-1, *self.shape)

    def total_spend(self) -> FloatArray:
        """Each row's spend, over all spend columns."""
        columns = (np.nan_to_num(self.table.numbers(c, allow_empty=True)) for c in self.roles.spend)
        return sum(columns, np.zeros(len(self.table)))


def one_of_each(keys: IntArray, values: FloatArray, size: int) -> FloatArray:
    """For each key, the first value that is not NaN among its rows."""
    found, known = np.full(size, np.nan), np.flatnonzero(~np.isnan(values))[::-1]
    found[keys[known]] = values[known]
    return found


def disagreeing(keys: IntArray, values: FloatArray) -> BoolArray:
    """The rows whose value differs from that of the first row with their key."""
    return np.abs(one_of_each(keys, values, int(keys.max()) + 1)[keys] - values) > 1e-9 * np.abs(values)


def combined(keys: IntArray, codes: IntArray) -> IntArray:
    """A key, from 0 up, for each pair of a key and a code."""
    return np.unique(keys * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
