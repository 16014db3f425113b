"""Delimited text: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from uncurse.arrays import IntArray
from uncurse.errors import InputError
from uncurse.formats.tables.column import TableColumn, take, text_array, to_numpy
from uncurse.formats.tables.layout import HEAD_ROWS, RawTable, header_row, is_value
from uncurse.formats.tables.limits import require_shape

_DELIMITERS = "\t;,|"
_HEAD_BYTES = 2**20


def read_text(data: bytes, name: str) -> RawTable:
    """The table in UTF-8 text. Its first lines tell the delimiter and header; Arrow reads the rest."""
    head = io.StringIO(data[:_HEAD_BYTES].decode(errors="ignore"), newline="")
    lines = list(islice(head, HEAD_ROWS))
    try:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(lines, each))
        rows, ends = _split(lines, delimiter)
        at = header_row(rows)
        if at is None:
            raise InputError(f"{name} is empty. It needs a row of column names and rows of data.")
        header, above = rows[at], ends[at]
        require_shape(name, max(data.count(b"\n"), data.count(b"\r")) - above, len(header))
        body = memoryview(data)[len("".join(lines[:above]).encode()) :]
        cells = _read_body(body, len(header), delimiter, name, above)
        numbers = above + 1 + np.arange(len(cells[0]))
        if data.find(b'"', len(data) - len(body)) >= 0:
            numbers += _lines_inside_cells(cells, numbers, delimiter, name)
            cells = [_unquoted(column) for column in cells] if b' "' in data else cells
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f"{name} is not a readable table ({str(error)[:80]}). Look for a quotation mark that is never "
            "closed, or save the file again as CSV."
        ) from error
    columns = [TableColumn.of_arrow(cells.pop(0)) for _ in header]  # each is freed once it is trimmed
    return RawTable(name, [cell.strip() for cell in header], columns, numbers, "line", delimiter)


def as_utf8(data: bytes, name: str, encoding: str) -> bytes:
    advice = "Name its encoding with --encoding (Excel writes cp1252 or utf-16), or save it as CSV UTF-8."
    try:
        data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError as error:
        raise InputError(f"Unknown text encoding {encoding!r}. Give one such as utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding.upper()} text. {advice}") from error
    if b"\0" in data:
        raise InputError(f"{name} holds zero bytes, so it is not a table in {encoding.upper()}. {advice}")
    return data


def _split(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Rows of cells, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    found = [(row, reader.line_num) for row in reader]
    return [row for row, _ in found], [end for _, end in found]


def _fit(lines: list[str], delimiter: str) -> tuple[bool, float]:
    """Whether a delimiter gives a header over rows of its own width, and the share of such rows.

    Decimal commas split the rows of a semicolon file evenly too, but they do not split its header.
    """
    if not any(delimiter in line for line in lines):
        return False, -1.0
    rows = [row for row in _split(lines, delimiter)[0] if any(cell.strip() for cell in row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, 0.0
    width, count = widths.most_common(1)[0]
    labels = (row for row in rows[:30] if width - 1 <= len(row) <= width + 1 and len(row) > 1)
    has_header = any(not any(re.search(r"\d$", c) and is_value(c) for c in row) for row in labels)
    return has_header and count >= len(rows) / 4, count / len(rows)


def _read_body(body: memoryview, width: int, delimiter: str, name: str, above: int) -> list[pa.Array]:
    """The columns below the header, which has `above` lines up to its end."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(at) for at in range(width)]
    chunked = pyarrow.csv.read_csv(
        pa.BufferReader(body or b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    ).columns
    cells = [chunked.pop(0).combine_chunks() for _ in names]
    return _with_ragged(cells, ragged, delimiter, name, above) if ragged else cells


def _with_ragged(
    cells: list[pa.Array], ragged: dict[int, str], delimiter: str, name: str, above: int
) -> list[pa.Array]:
    """Put back rows of another width: short ones padded, long ones only if nothing is in the excess."""
    width, rows = len(cells), []
    for at, text in ragged.items():
        row = _split(text.splitlines(keepends=True), delimiter)[0][0]
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Line {above + at + 1} of {name} has {len(row)} cells, but the header on line {above} has "
                f"{width}. Quote any cell that holds {delimiter!r}, or name every column."
            )
        rows.append(row + [""] * (width - len(row)))
    is_ragged = np.zeros(len(cells[0]) + len(rows), bool)
    is_ragged[list(ragged)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"))
    return [
        take(pa.concat_arrays([column, text_array([row[at] for row in rows])]), order)
        for at, column in enumerate(cells)
    ]


def _lines_inside_cells(cells: list[pa.Array], lines: IntArray, delimiter: str, name: str) -> IntArray:
    """How many line breaks stand in quoted cells above each row. A cell that swallowed rows is refused."""
    breaks = np.zeros(len(lines), np.int64)
    for column in cells:
        inside = to_numpy(pc.count_substring(column, "\n"), np.int64)
        for row in np.flatnonzero(inside):
            if column[row].as_py().partition("\n")[2].count(delimiter) >= max(len(cells), inside[row], 2) - 1:
                raise InputError(
                    f"A quotation mark on line {lines[row]} of {name} is not closed, so the lines after it "
                    "run into one cell. Close it or remove it."
                )
        breaks += inside
    return np.cumsum(breaks) - breaks


def _unquoted(column: pa.Array) -> pa.Array:
    """Arrow keeps the quotation marks of a cell that follows a space."""
    return pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
