"""A document as an Excel workbook: a summary, a sheet for each table, and the assumptions."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from uncurse.errors import InputError
from uncurse.inference.estimate import Estimate
from uncurse.report.charts.chart import BLUE, FAINT, GREY, INK, MUTED, ORANGE
from uncurse.report.document import Document, Facts
from uncurse.report.grid import SIGNED, Column, Figure, Grid, Style, Values, known

_MOST_ROWS = 1_048_575  # under the header, on one sheet
_MOST_IN_MEMORY = 20_000  # rows; streaming saves memory, but leaves the charts without a preview
_MOST_BARS = 25
_WIDTHS = (46, 28, 18, 18, 52)  # of a figure's label, value, low, high and note
_HEADER = {"bold": True, "font_color": "white", "bg_color": INK, "text_wrap": True, "valign": "vcenter"}
_LINE = {"bottom": 1, "bottom_color": FAINT, "valign": "top"}


def write_workbook(document: Document, path: Path) -> None:
    sections = list(document.sections())
    grids = [b for s in sections for b in s.blocks if isinstance(b, Grid) and b.in_workbook]
    facts = [(s.title, b) for s in sections for b in s.blocks if isinstance(b, Facts)]
    if (longest := max(map(len, grids), default=0)) > _MOST_ROWS:
        raise InputError(f"A sheet cannot hold {longest:,} rows. Write a .csv or .json file instead.")
    book = _Book(path, streamed=longest > _MOST_IN_MEMORY)
    summary = _Prose(book, "Summary", document.title, document.range_name)
    summary.say([document.subtitle], font_color=MUTED)
    summary.say(document.answer[:1], font_size=12, bold=True)
    summary.say(document.answer[1:])
    summary.say([f"Warning: {warning}" for warning in document.warnings], font_color=ORANGE, bold=True)
    summary.say(document.adjustments)
    summary.say(document.details)
    summary.list("Key figures", document.figures)
    for grid in grids:
        _write_grid(book, grid)
    assumptions = _Prose(book, "Assumptions", "Assumptions", document.range_name)
    assumptions.list("Inputs and settings", document.inputs)
    for title, block in facts:
        summary.list(title, block.figures)
    assumptions.say([*document.warnings, *document.adjustments, *document.notes])
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, which the caller words


class _Book(xlsxwriter.Workbook):  # type: ignore[misc]
    def __init__(self, path: Path, *, streamed: bool) -> None:
        """If `streamed`, each sheet must be written from the top down."""
        super().__init__(path, {"use_zip64": True, "constant_memory": streamed, "tmpdir": path.parent})
        # A fixed date, so that the same input gives the same bytes.
        self.set_properties({"created": datetime(2000, 1, 1)})
        self._looks: dict[tuple[Any, ...], Any] = {}

    def look(self, **properties: Any) -> Any:
        key = tuple(properties.items())
        if key not in self._looks:
            self._looks[key] = self.add_format(properties)
        return self._looks[key]

    def sheet(self, name: str) -> Any:
        sheet = self.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet


def _put(sheet: Any, row: int, column: int, value: Any, look: Any) -> None:
    """Text is always written as text, so a name such as =1+1 is never run."""
    if value is None or value == "":
        sheet.write_blank(row, column, None, look)
    elif isinstance(value, date):
        sheet.write_datetime(row, column, value, look)
    elif not isinstance(value, str):
        sheet.write_number(row, column, value, look)
    elif value.startswith("<r>") and value.endswith("</r>"):  # the writer would take this for its own markup
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], look)
    else:
        sheet.write_string(row, column, value, look)


def _number_format(style: Style, values: Values) -> str:
    """The style's own format, or decimals enough for three digits of a typical value."""
    if style.excel:
        return style.excel
    sizes = [abs(value) for value in values[:1000] if value and not isinstance(value, str)]
    decimals = max(0, 2 - math.floor(math.log10(np.median(sizes)))) if sizes else 0
    digits = "0.00E+00" if decimals > 8 else "#,##0" + "." * bool(decimals) + "0" * decimals
    return f"+{digits};-{digits};0" if style is SIGNED else digits


class _Prose:
    """A sheet of paragraphs and named figures, written from the top down."""

    def __init__(self, book: _Book, name: str, title: str, range_name: str) -> None:
        self.book, self.sheet, self.row, self.range_name = book, book.sheet(name), 1, range_name
        for column, width in enumerate(_WIDTHS):
            self.sheet.set_column(column, column, width)
        _put(self.sheet, 0, 0, title, book.look(bold=True, font_size=18, font_color=INK))
        self.sheet.set_row(0, 30)

    def say(self, paragraphs: Sequence[str], **properties: Any) -> None:
        for paragraph in paragraphs:
            self._across(0, paragraph, self.book.look(text_wrap=True, valign="top", **properties))
            self.row += 1
        self.row += bool(paragraphs)

    def list(self, title: str, figures: Sequence[Figure]) -> None:
        figures, book = known(figures), self.book
        ends = [f"{self.range_name}: {end}" * any(f.span for f in figures) for end in ("low", "high")]
        for column, header in enumerate([title, "", *ends, ""]):
            self._put(column, header, book.look(**_HEADER, align="right" if column else "left"))
        for figure in figures:
            self.row += 1
            value, words = figure.value, book.look(**_LINE, text_wrap=True)
            self._put(0, figure.label, words)
            if isinstance(value, str) and len(value) > _WIDTHS[1]:
                self._across(1, f"{value} ({figure.note})" if figure.note else value, words)
                continue
            cells: Sequence[Any] = (value, None, None)
            if isinstance(value, Estimate):
                cells = (value.mean, value.low, value.high) if figure.span else (value.mean, None, None)
            digits = book.look(**_LINE, align="right", num_format=_number_format(figure.style, cells))
            for column, cell in enumerate(cells, start=1):
                self._put(column, cell, digits)
            self._put(4, figure.note, book.look(**_LINE, font_color=MUTED, indent=1, text_wrap=True))
        self.row += 2

    def _put(self, column: int, value: Any, look: Any) -> None:
        _put(self.sheet, self.row, column, value, look)

    def _across(self, first: int, text: str, look: Any) -> None:
        """Excel does not fit a row to merged cells, so its height is set from the length of the text."""
        self.sheet.merge_range(self.row, first, self.row, len(_WIDTHS) - 1, "", look)
        self._put(first, text, look)
        self.sheet.set_row(self.row, 2 + 16 * math.ceil(len(text) / (0.95 * sum(_WIDTHS[first:]))))


def _split(columns: Sequence[Column]) -> list[Column]:
    """Each interval as two columns, named after the column before it."""
    plain: list[Column] = []
    for column in columns:
        if column.highs is None:
            plain.append(column)
            continue
        name = f"{plain[-1].header}, {column.header}" if column.header[0].isdigit() else column.header
        plain += [
            Column(f"{name}: low", column.values, column.style),
            Column(f"{name}: high", column.highs, column.style),
        ]
    return plain


def _write_grid(book: _Book, grid: Grid) -> None:
    sheet, columns = book.sheet(grid.name), _split(grid.filled)
    sheet.set_row(0, 8 + 15 * max(len(textwrap.wrap(column.header, 15)) for column in columns))
    for at, column in enumerate(columns):
        _put(sheet, 0, at, column.header, book.look(**_HEADER | {"valign": "top"} | _side(column)))
        longest = max(len(value or "") for value in column.values[:1000]) if column.is_text else 0
        sheet.set_column(at, at, min(max(longest + 4, 17), 60))
    for row, cells in enumerate(zip(*(_cells(book, column) for column in columns), strict=True), start=1):
        for at, (value, look) in enumerate(cells):
            _put(sheet, row, at, value, look)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(grid), len(columns) - 1)
    sheet.repeat_rows(0)
    compared = [at for at, column in enumerate(columns) if column.header in grid.compared]
    if compared and len(grid) <= _MOST_BARS:
        digits = _number_format(columns[compared[0]].style_at(0), columns[compared[0]].values)
        sheet.insert_chart(len(grid) + 2, 0, _bars(book, grid, compared, digits), {"x_offset": 8})


def _side(column: Column) -> dict[str, Any]:
    return {"align": "left" if column.is_text else "right", "indent": 1}


def _cells(book: _Book, column: Column) -> Iterator[tuple[Any, Any]]:
    """Each value with its look. Groups of other scales share a column, and each keeps its own decimals."""
    style, look = None, None
    for row, value in enumerate(column.values):
        if column.style_at(row) is not style:
            style = column.style_at(row)
            look = book.look(**_LINE, **_side(column), num_format=_number_format(style, column.values))
        yield value, look


def _bars(book: _Book, grid: Grid, columns: Sequence[int], digits: str) -> Any:
    chart = book.add_chart({"type": "bar"})
    for at, color in zip(columns, (GREY, BLUE, ORANGE)[len(columns) == 1 :], strict=False):
        chart.add_series(
            {
                "name": [grid.name, 0, at],
                "categories": [grid.name, 1, 0, len(grid), 0],
                "values": [grid.name, 1, at, len(grid), at],
                "fill": {"color": color},
                "gap": 60,
            }
        )
    chart.set_title({"name": ", ".join(grid.compared), "name_font": {"size": 12}})
    chart.set_y_axis({"reverse": True})
    lines = {"visible": True, "line": {"color": FAINT}}
    chart.set_x_axis({"major_gridlines": lines, "num_format": digits, "label_position": "high"})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 720, "height": 150 + 36 * len(grid)})
    return chart
