"""Finding the table inside a sheet: its header, and the rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from uncurse.arrays import BoolArray, IntArray
from uncurse.formats.tables.column import BadCell, TableColumn, matches, sorts_after, take
from uncurse.formats.tables.date_spellings import readings_of
from uncurse.formats.tables.number_spellings import MISSING, spelling_of
from uncurse.formats.tables.numbers import Settle, read_numbers

HEAD_ROWS = 100
_TOTAL = (
    r"(?i)^((grand |sub ?-?|overall )?(totals?|sum)|totale|totaal|totalt|total général|summe|gesamt(summe)?"
    r"|gesamtergebnis|合計|合计)( ?[:(].*| of \d+ .*)?$"
)
_USUAL_NAMES = frozenset(["channel", "name", "date", "week", "spend", "estimate", "response", "trials"])
_GAPS = MISSING - {"na", "none"}  # either may name a column
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True, eq=False)
class RawTable:
    """A source's cells below its header. `lines` numbers the rows as the source does, in `unit`s."""

    name: str
    header: list[str]
    columns: list[TableColumn]
    lines: IntArray
    unit: str = "row"
    delimiter: str = ""
    notes: tuple[str, ...] = ()

    def without(self, dropped: BoolArray, what: str = "") -> "RawTable":
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        more = f" and {dropped.sum() - 1} more" if dropped.sum() > 1 else ""
        note = f"Left out {self.unit} {self.lines[dropped.argmax()]}{more} of {self.name}: {what}."
        columns = [column.rows(kept) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[kept], notes=self.notes + (note,) * bool(what))


def is_value(cell: str) -> bool:
    return bool(spelling_of(cell) or readings_of(cell))


def header_row(rows: Sequence[Sequence[str]]) -> int | None:
    """Which of a sheet's first rows names the columns: the one of labels, as wide as the data below."""
    filled = {at: cells for at, row in enumerate(rows) if (cells := [c.strip() for c in row if c.strip()])}
    if not filled:
        return None
    has_value = {at: any(is_value(c) or c.casefold() in _GAPS for c in cells) for at, cells in filled.items()}
    widths = sorted([len(filled[at]) for at in filled if has_value[at]] or map(len, filled.values()))
    width = widths[len(widths) * 3 // 4]
    data = [at for at in filled if has_value[at] and len(filled[at]) >= width]
    # A few dated lines may precede the header of a narrow table, but a run of data may not.
    last = data[4] if len(data) > 4 else len(rows)
    below = dict(pairwise(filled))

    def fitness(at: int) -> tuple[int, ...]:
        cells = [cell.casefold() for cell in filled[at]]
        is_new = all(filled[earlier] != filled[at] for earlier in filled if earlier < at)
        # A header may leave the corner above row labels empty.
        is_wide = len(cells) >= max(width - 1, min(width, 2))
        is_usual = not _USUAL_NAMES.isdisjoint(cells)
        tops_data = at in below and has_value[below[at]]
        return is_new, is_wide, not has_value[at], is_usual, min(len(set(cells)), width), tops_data, -at

    return max((at for at in filled if at <= last), key=fitness)


def tidied(grid: RawTable) -> RawTable:
    """The grid without empty rows, closing remarks, totals, row numbers and unused columns."""
    counts = np.zeros(len(grid.lines), np.int16)
    for column in grid.columns:
        counts += column.filled
    grid = grid.without(counts == 0)
    if len(grid.lines):
        grid = grid.without(_units(grid), "a row of units")
        grid = grid.without(_remarks(grid), "a remark below the table")
        grid = grid.without(_totals(grid), "a row of totals")
    named = [
        (f"column {at + 1}" if _UNNAMED.fullmatch(name) else name, column)
        for at, (name, column) in enumerate(zip(grid.header, grid.columns, strict=True))
        if not _UNNAMED.fullmatch(name) or (column.filled.any() and not (at == 0 and _numbers_rows(column)))
    ]
    return replace(grid, header=[name for name, _ in named], columns=[column for _, column in named])


def _numbers_rows(column: TableColumn) -> bool:
    return all(re.fullmatch(r"\d{1,7}", column.cell(row)) for row in range(min(len(column), HEAD_ROWS)))


def _units(grid: RawTable) -> BoolArray:
    """A first row of words above numbers, without a name or a date of its own."""
    dropped = np.zeros(len(grid.lines), bool)
    if len(dropped) > 1:
        first, second = ([column.cell(row) for column in grid.columns] for row in (0, 1))
        words = [at for at, cell in enumerate(first) if cell.casefold() not in MISSING]
        are_units = all(is_value(second[at]) or re.fullmatch(r"[(\[].*[)\]]", first[at]) for at in words)
        has_no_name = words != [0]
        dropped[0] = has_no_name and are_units and not any(re.search(r"\d", cell) for cell in first)
    return dropped


def _remarks(grid: RawTable) -> BoolArray:
    """Closing rows of prose. A lone name is a row with its numbers missing, and stays to be refused."""
    dropped = np.zeros(len(grid.lines), bool)
    for row in range(len(grid.lines) - 1, max(0, len(grid.lines) - 20), -1):
        cells = [cell for column in grid.columns if (cell := column.cell(row))]
        above = sum(bool(column.filled[0]) for column in grid.columns)
        if len(cells) >= above or is_value(cells[0]) or any(map(spelling_of, cells[1:])):
            break
        is_set_apart = grid.lines[row] > grid.lines[row - 1] + 1
        is_prose = re.search(r"^[#*©`]|: |:$|\.$", cells[0]) is not None
        if is_set_apart or is_prose or is_value(grid.columns[0].cell(0)):
            dropped[row:] = True
    return dropped


def _totals(grid: RawTable) -> BoolArray:
    """Rows labelled as totals where that cannot be a name, and a single row that adds up the others."""
    n_rows = len(grid.lines)
    dropped = np.zeros(n_rows, bool)
    used = [column for column in grid.columns if column.filled.any()]
    for column in used[:3]:
        if not column.is_text or not (labelled := _says_total(column)).any() or labelled.all():
            continue
        row = int(labelled.argmax())
        other = column.cell(int((column.filled & ~labelled).argmax()))
        is_incomplete = any(c.filled.sum() == n_rows - labelled.sum() and not c.filled[row] for c in used)
        if is_value(other) or is_incomplete or (labelled.sum() == 1 and any(_adds_up(used, row))):
            dropped |= labelled
    if n_rows > 2 and not dropped.any() and not used[0].filled[-1] and used[0].filled[:-1].all():
        sums = _adds_up(used, n_rows - 1)
        dropped[-1] = 2 * sum(sums) > len(sums)
    return dropped


def _says_total(column: TableColumn) -> BoolArray:
    labelled = sorts_after(column.values, "@").copy()  # which spares a column of numbers the slower pattern
    labelled[labelled] = matches(take(column.values, np.flatnonzero(labelled)), _TOTAL)
    return labelled


def _adds_up(columns: list[TableColumn], row: int) -> list[bool]:
    """For each column with a number other than zero in this row, whether it is the sum of the rest."""
    found = []
    for column in columns:
        if not spelling_of(column.cell(row)):
            continue
        try:
            readings = [read_numbers(column, None, _always(mark)) for mark in ".,"]
        except BadCell:
            continue
        if readings[0][row]:
            with np.errstate(over="ignore", invalid="ignore"):
                found.append(any(abs(np.nansum(n) - 2 * n[row]) <= 2e-3 * abs(n[row]) for n in readings))
    return found


def _always(mark: str) -> Settle:
    return lambda _: mark
