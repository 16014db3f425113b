"""Excel workbooks. Formulas count by the values that were saved with them."""

import io
import zipfile
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from uncurse.errors import InputError
from uncurse.formats.tables.column import TableColumn, spelled
from uncurse.formats.tables.layout import HEAD_ROWS, RawTable, header_row, is_value
from uncurse.formats.tables.limits import require_shape, require_within
from uncurse.names import listed, match

# The last two are zipfile's, for a damaged list of parts.
_DAMAGE = (CalamineError, OSError, zipfile.BadZipFile, NotImplementedError, UnicodeError)


def read_workbook(data: bytes, name: str, sheet: str | None) -> RawTable:
    """The named sheet, or else the first visible one that holds a table."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            require_within(f"{name}, unpacked,", bytes=sum(part.file_size for part in archive.infolist()))
        return _first_table(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, sheet)
    except _DAMAGE as error:
        raise InputError(
            f"{name} is not a readable Excel workbook ({str(error)[:80]}). Open it, delete any stray cells "
            "far from the table, and save it again as .xlsx or CSV."
        ) from error


def _first_table(book: CalamineWorkbook, name: str, sheet: str | None) -> RawTable:
    pages = {page.name: page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet}
    visible = [title for title, page in pages.items() if page.visible == SheetVisibleEnum.Visible]
    titles = [match(sheet, list(pages), kind="sheet")] if sheet is not None else visible
    for title in titles:
        label = f"sheet {title!r} of {name}" if len(pages) > 1 else name
        rows = _rows(book, title, label)
        head = [[spelled(cell).strip() for cell in row] for row in rows[:HEAD_ROWS]]
        at = header_row(head)
        if at is None:
            continue
        is_table = sum(map(bool, head[at])) > 1 and any(any(map(is_value, row)) for row in head[at + 1 :])
        if is_table or len(titles) == 1:
            body = rows[at + 1 :]
            columns = [TableColumn.of_objects([row[place] for row in body]) for place in range(len(head[at]))]
            others = [repr(other) for other in titles if other != title]
            notes = (f"Read {label}. To read {listed(others)} instead, give --sheet.",) if others else ()
            return RawTable(label, head[at], columns, np.arange(at + 2, len(rows) + 1), notes=notes)
    raise InputError(f"{name} holds no table in {listed(map(repr, titles))}. Name the sheet with --sheet.")


def _rows(book: CalamineWorkbook, title: str, label: str) -> list[list[Any]]:
    """A sheet's cells from A1 on. An error such as #REF! is kept, so it is not taken for a gap."""
    page = book.get_sheet_by_name(title, load_merged_cells=False)
    last_row, last_column = page.end or (0, 0)
    require_shape(label, last_row + 1, last_column + 1)
    return page.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
