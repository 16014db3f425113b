"""The one table reader: CSV, TSV, Excel, Parquet or a DataFrame, as people save them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from uncurse.arrays import BoolArray, DateArray, FloatArray, IntArray
from uncurse.errors import InputError, naming_keywords
from uncurse.formats.tables.column import BadCell, TableColumn, coded, distinct
from uncurse.formats.tables.date_spellings import ORDERS, possible_orders, read_dates, readings_of
from uncurse.formats.tables.frames import read_frame, read_parquet
from uncurse.formats.tables.layout import RawTable, tidied
from uncurse.formats.tables.limits import MOST, require_within
from uncurse.formats.tables.number_spellings import MISSING, Spelling, spelling_of
from uncurse.formats.tables.numbers import customary_mark, read_numbers, shown_marks
from uncurse.formats.tables.text import as_utf8, read_text
from uncurse.names import folded, listed, match

_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}
_KIND_SAMPLE = 60
Kind = Literal["number", "date", "text", "empty"]
_DATE_WORDS = {"date", "day", "week", "month", "time", "period", "start", "end", "starting", "ending"}


class Table:
    """Named columns whose cells are read as text, numbers or dates on request.

    Attributes
    ----------
    name
        The source, as messages call it.
    columns
        The column names, in the user's own text.
    notes
        Sentences that say which rows were left out and which sheet was read.
    path
        The file as the user named it; None for a table in memory.
    """

    def __init__(
        self,
        grid: RawTable,
        *,
        date_order: str | None = None,
        decimal: str | None = None,
        path: str | None = None,
    ) -> None:
        self.name, self.columns, self.notes, self.path = grid.name, tuple(grid.header), grid.notes, path
        self._grid, self._date_order, self._decimal = grid, date_order, decimal
        self._columns = dict(zip(grid.header, grid.columns, strict=True))
        self._whole: Table = self  # of which this is some rows; all of it settles spellings
        self._kinds: dict[str, Kind] = {}
        self._numbers: dict[tuple[str, bool], FloatArray] = {}
        self._dates: dict[str, DateArray] = {}
        self._names: dict[str, str] = {}
        for column in self.columns:
            if folded(column) in self._names:
                raise InputError(
                    f"{self.name} has two columns named {column!r} (names ignore case). Rename one of them, "
                    "or add a row of column names if there is none."
                )
            self._names[folded(column)] = column
        self._loose_names = {_words(column): column for column in reversed(self.columns)}

    def __len__(self) -> int:
        return len(self._grid.lines)

    def __repr__(self) -> str:
        return f"Table({self.name}: {len(self):,} rows of {listed(self.columns)})"

    def find(self, name: str) -> str | None:
        """The column called `name`, ignoring case and stray spaces. A space may stand for an underscore."""
        return self._names.get(folded(name)) or self._loose_names.get(_words(name))

    def require(self, name: str) -> str:
        """As `find`, but a missing column is refused."""
        try:
            return self.find(name) or match(name, self.columns, kind="column")
        except InputError as error:
            _, _, advice = str(error).partition(f"{name!r}.")
            raise InputError(f"{self.name} has no column {name!r}.{advice}") from None

    def place(self, row: int, column: str | None = None) -> str:
        """Where a row, counted from 0, stands in the source: "line 12, column 'tv' of x.csv"."""
        across = "" if column is None else f", column {self.find(column) or column!r}"
        return f"{self._grid.unit} {self._grid.lines[row]}{across} of {self.name}"

    def rows(self, kept: BoolArray) -> "Table":
        """The table of these rows, which keep their places in the source."""
        if kept.all():
            return self
        grid = self._grid.without(~kept)
        part = Table(grid, date_order=self._date_order, decimal=self._decimal, path=self.path)
        part._whole = self._whole
        part._numbers = {key: numbers[kept] for key, numbers in self._numbers.items()}
        part._dates = {column: dates[kept] for column, dates in self._dates.items()}
        return part

    def cell(self, row: int, column: str) -> str:
        return self._column(column).cell(row)

    def codes(self, column: str) -> IntArray:
        """For each row, a number from 0 up that it shares with the rows that hold the very same cell."""
        return coded(self._column(column).values)

    def unit(self, column: str) -> str:
        """The currency or percent sign that the column's first numbers are written with, or ""."""
        found = self._column(column)
        cells = found.rows(np.flatnonzero(found.filled)[:_KIND_SAMPLE]).texts()
        return next((spelling.unit for spelling in map(spelling_of, cells) if spelling and spelling.unit), "")

    def text(self, column: str) -> list[str]:
        """The cells without surrounding spaces; an empty cell is ""."""
        return self._column(column).texts()

    def labels(self, column: str, *, allow_empty: bool = False) -> tuple[list[str], IntArray]:
        """The different names in a column, in order of appearance, and which of them each row holds.

        Names that differ only in case or spaces are one, spelled as it first appears. An empty
        cell is refused, or with `allow_empty` is the name "".
        """
        if not allow_empty:
            self._require_filled(column, self._column(column).filled)
        texts, codes = distinct(self._column(column).values)
        firsts: dict[str, int] = {}
        same = [firsts.setdefault(folded(text), at) for at, text in enumerate(texts)]
        kept, merged = np.unique(same, return_inverse=True)
        return [texts[at] for at in kept.tolist()], merged[codes]

    @naming_keywords
    def numbers(self, column: str, *, allow_empty: bool = False, whole: bool = False) -> FloatArray:
        """Finite numbers. With `allow_empty`, an empty or "n/a" cell is NaN.

        `whole` says that the column holds counts, which settles "1,234" and refuses fractions.
        """

        def settle(spellings: list[Spelling]) -> str | None:
            doubtful = [spelling.digits for spelling in spellings if spelling.is_ambiguous]
            if whole and not all(digits.endswith("000") for digits in doubtful):
                return "." if "," in doubtful[0] else ","
            if marks := self._whole._marks:
                return next(iter(marks)) if len(marks) == 1 else None
            return customary_mark(spellings, self._grid.delimiter)

        with self._placing(column):
            if (column, whole) not in self._numbers:
                self._numbers[column, whole] = read_numbers(self._column(column), self._decimal, settle)
            numbers = self._numbers[column, whole].copy()
            if whole and (fractional := numbers % 1 > 0).any():
                raise BadCell(int(fractional.argmax()), "is not a whole number. Give a count.")
        if not allow_empty:
            self._require_filled(column, ~np.isnan(numbers))
        return numbers

    @naming_keywords
    def dates(self, column: str, *, allow_empty: bool = False) -> DateArray:
        """Days, as `datetime64[D]`; a time of day is dropped. With `allow_empty`, an empty cell is NaT."""
        if column not in self._dates:
            with self._placing(column):
                found = read_dates(self._column(column), self._date_order, lambda: self._whole._orders)
            self._dates[column] = found
        dates = self._dates[column].copy()
        if not allow_empty:
            self._require_filled(column, ~np.isnat(dates))
        return dates

    def kind(self, column: str) -> Kind:
        """What most of the column's cells are, so that one typing error is refused and not overlooked.

        Dates written as plain numbers (20240131, or a spreadsheet's day count) are "date" only
        under a name such as "date" or "week", though `dates` always reads them.
        """
        if column not in self._kinds:
            self._kinds[column] = self._kind(column)
        return self._kinds[column]

    def _kind(self, column: str) -> Kind:
        found = self._column(column)
        rows = np.flatnonzero(found.filled)
        cells = found.rows(rows[:: max(1, len(rows) // _KIND_SAMPLE)]).texts()
        cells = [cell for cell in cells if cell.casefold() not in MISSING]
        if not cells:
            return "text" if set(map(str.casefold, distinct(found.values)[0])) - MISSING else "empty"
        if 2 * sum(bool(spelling_of(c)) or c.casefold() in ("true", "false") for c in cells) > len(cells):
            is_dated = _DATE_WORDS.issuperset(_words(column))
            return "date" if is_dated and all(readings_of(c, from_numbers=True) for c in cells) else "number"
        return "date" if 2 * sum(bool(readings_of(cell)) for cell in cells) > len(cells) else "text"

    def _column(self, name: str) -> TableColumn:
        return self._columns[self.require(name)]

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*map(shown_marks, self._grid.columns))

    @cached_property
    def _orders(self) -> set[str]:
        orders = set(ORDERS)
        for name, column in self._columns.items():
            if self.kind(name) == "date":
                with suppress(BadCell):  # refused when that column is asked for
                    orders &= set(possible_orders(column)[0])
        return orders

    @contextmanager
    def _placing(self, column: str) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            cell = self._column(column).cell(bad.row)
            shown = cell if len(cell) <= 40 else f"{cell[:37]}..."
            raise InputError(f"At {self.place(bad.row, column)}, {shown!r} {bad.problem}") from None

    def _require_filled(self, column: str, filled: BoolArray) -> None:
        if not filled.all():
            row, more = int(filled.argmin()), int((~filled).sum()) - 1
            cell = self._column(column).cell(row)
            raise InputError(
                f"At {self.place(row, column)}, the value is missing ({repr(cell) if cell else 'empty'})"
                f"{f', as in {more:,} more of its rows' if more else ''}. Fill it in, or remove the row."
            )


def _words(name: str) -> tuple[str, ...]:
    return tuple(name.replace("_", " ").casefold().split())


@naming_keywords
def read_table(
    source: Any,
    *,
    encoding: str = "utf-8",
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table, leaving out titles, empty rows, totals and closing remarks.

    Parameters
    ----------
    source
        The path of a CSV, TSV, Excel or Parquet file, a pandas or Polars DataFrame, or a dict of
        columns. A `Table` is returned as it is.
    encoding
        The encoding of a text file.
    date_order
        "dmy", "mdy" or "ymd", for dates such as 01/02/24 whose order the table leaves open.
    decimal
        "point" or "comma" (or the mark itself), for numbers such as 1,234 that the table leaves open.
    sheet
        The sheet of a workbook. By default, the first visible one that holds a table.

    Returns
    -------
    Table
        Its cells are converted, and a bad one is refused, only when their column is asked for.

    Raises
    ------
    InputError
        If the source is missing, damaged, too large or holds no table.

    Examples
    --------
    >>> read_table({"channel": ["tv", "search"], "spend": ["$1,200.50", "$300"]}).numbers("spend").tolist()
    [1200.5, 300.0]
    """
    if isinstance(source, Table):
        return source
    if date_order is not None:
        date_order = match(date_order, ORDERS, kind="date order")
    if decimal is not None:
        decimal = _MARKS[match(decimal, list(_MARKS), kind="decimal mark")]
    is_path = isinstance(source, str | os.PathLike)
    if sheet is not None and not is_path:
        raise InputError("A table in memory has no sheets. Leave out --sheet.")
    try:
        grid = tidied(
            _read_file(Path(source).expanduser(), encoding, sheet) if is_path else read_frame(source)
        )
    except MemoryError as error:
        raise InputError("The table does not fit in memory. Keep fewer rows or columns.") from error
    if not len(grid.lines) or not grid.columns:
        raise InputError(f"{grid.name} has no rows of data. It needs column names with rows below them.")
    return Table(grid, date_order=date_order, decimal=decimal, path=str(source) if is_path else None)


def _read_file(path: Path, encoding: str, sheet: str | None) -> RawTable:
    try:
        require_within(path.name, bytes=path.stat().st_size)
        with path.open("rb") as file:
            data = file.read() if path.is_file() else file.read(MOST["bytes"] + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    require_within(path.name, bytes=len(data))
    if data.startswith(b"PK\x03\x04"):
        from uncurse.formats.tables.workbook import read_workbook

        return read_workbook(data, path.name, sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old or password-protected workbook. Save it as .xlsx or CSV.")
    if sheet is not None:
        raise InputError(f"{path.name} is not an Excel workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1"):
        return read_parquet(data, path.name)
    data = as_utf8(data, path.name, encoding)  # under the same name, so that the first copy is freed
    return read_text(data, path.name)
