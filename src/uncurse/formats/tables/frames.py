"""Sources that are typed already: Parquet files and DataFrames."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa

from uncurse.errors import InputError
from uncurse.formats.tables.column import TableColumn
from uncurse.formats.tables.layout import RawTable
from uncurse.formats.tables.limits import require_shape, require_within

_NAME = "the DataFrame"


def read_parquet(data: bytes, name: str) -> RawTable:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(at) for at in range(file.metadata.num_row_groups)]
        rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
        require_shape(name, rows, file.metadata.num_columns)
        require_within(f"{name}, unpacked,", bytes=sum(group.total_byte_size for group in groups))
        table = file.read(use_threads=False)
        table.validate(full=True)
        return _of_arrow(table, name)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{name} is not a readable Parquet file. Write it again, or save it as CSV."
        ) from error


def read_frame(frame: Any) -> RawTable:
    """A pandas DataFrame, or what Arrow can read as a table, such as a Polars DataFrame or a dict."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        return _of_pandas(frame)
    if not (hasattr(frame, "__arrow_c_stream__") or isinstance(frame, dict)):
        raise InputError(f"Cannot read a {type(frame).__name__} as a table. Give a path or a DataFrame.")
    try:
        table = pa.table(frame)
        require_shape(_NAME, *table.shape)
        return _of_arrow(table, _NAME)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot read {_NAME} ({error}). Give columns of one length and one type each."
        ) from error


def _of_arrow(table: pa.Table, name: str) -> RawTable:
    columns = [TableColumn.of_arrow(column) for column in table.columns]
    return RawTable(name, [label.strip() for label in table.column_names], columns, np.arange(len(table)) + 1)


def _of_pandas(frame: Any) -> RawTable:
    """An index counts as columns, unless it only numbers the rows or repeats a column."""
    require_shape(_NAME, *frame.shape)
    levels = [frame.index.get_level_values(at) for at in range(frame.index.nlevels)]
    labelled = [
        ("" if level.name is None else level.name, level)
        for level in levels
        if (level.name is not None or level.dtype.kind not in "iu") and level.name not in list(frame.columns)
    ]
    labelled += frame.items()
    header = [str(label).strip() for label, _ in labelled]
    return RawTable(_NAME, header, [_of_series(series) for _, series in labelled], np.arange(len(frame)) + 1)


def _of_series(series: Any) -> TableColumn:
    if series.dtype.name.startswith("period"):
        series = series.array.to_timestamp()
    try:
        return TableColumn.of_arrow(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # cells of several types
        return TableColumn.of_objects(
            [None if gap else cell for cell, gap in zip(series, series.isna(), strict=True)]
        )
