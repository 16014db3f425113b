"""Excel workbooks. Formulas count by the values that were saved with them."""

import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import openpyxl

from uncurse.errors import InputError
from uncurse.formats.tables.column import Column, spelled
from uncurse.formats.tables.layout import HEAD_ROWS, Grid, header_row, is_value
from uncurse.formats.tables.limits import require_within
from uncurse.names import listed, match

# openpyxl has no error of its own for a damaged file. XML errors are SyntaxErrors.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, LookupError, ValueError, TypeError, AttributeError, OverflowError),
)


def read_workbook(data: bytes, name: str, sheet: str | None) -> Grid:
    """The named sheet, or else the first visible one that holds a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            require_within(f"{name}, unpacked,", bytes=sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return _pick({page.title: page for page in book.worksheets}, name, sheet)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{name} is not a readable Excel workbook. Open it and save it again as .xlsx or CSV."
        ) from error


def _pick(pages: dict[str, Any], name: str, sheet: str | None) -> Grid:
    visible = [title for title, page in pages.items() if page.sheet_state == "visible"]
    titles = [match(sheet, list(pages), kind="sheet")] if sheet is not None else visible
    for title in titles:
        label = f"sheet {title!r} of {name}" if len(pages) > 1 else name
        rows = list(_rows(pages[title], label))
        head = [[spelled(cell) for cell in row] for row in rows[:HEAD_ROWS]]
        at = header_row(head)
        if at is None:
            continue
        header = head[at]
        is_table = sum(map(bool, header)) > 1 and any(any(map(is_value, row)) for row in head[at + 1 :])
        if is_table or len(titles) == 1:
            columns = list(zip_longest(*rows[at:]))
            names = [spelled(column[0]).strip() for column in columns]
            cells = [Column.of_objects(column[1:]) for column in columns]
            grid = Grid(label, names, cells, np.arange(at + 2, len(rows) + 1))
            others = [repr(other) for other in titles if other != title]
            note = f"Read {label}. To read {listed(others)} instead, give --sheet."
            return replace(grid, notes=(note,) * bool(others))
    raise InputError(f"{name} holds no table in {listed(map(repr, titles))}. Name the sheet with --sheet.")


def _rows(page: Any, name: str) -> Iterator[list[object]]:
    page.reset_dimensions()  # the size that a sheet declares is often wrong
    width = 0
    for count, cells in enumerate(page.iter_rows(values_only=True), 1):
        row = list(cells)
        while row and row[-1] is None:
            row.pop()
        width = max(width, len(row))
        require_within(name, rows=count, columns=width, cells=count * width)
        yield row
