"""One column of cells, held by Arrow.

`pyarrow.array` and `Array.to_numpy` import pandas, which takes longer than reading most files. So
arrays reach NumPy through DLPack, and Arrow by their buffers.
"""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from uncurse.arrays import BoolArray, FloatArray, IntArray

_BLANKS = " \t\r\n\u00a0\u2009\u202f\u200b\u200e\u200f\ufeff"


class BadCell(Exception):
    """A cell that cannot be read. The table adds its place and raises an `InputError`."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


def to_numpy(array: pa.Array, dtype: type = np.float64) -> NDArray[Any]:
    """A read-only view of a numeric or Boolean array that has no nulls."""
    stored = pa.uint8() if dtype is bool else pa.from_numpy_dtype(dtype)
    return np.from_dlpack(array.cast(stored, safe=False)).view(dtype)


def _from_numpy(values: NDArray[Any]) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def text_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers)


def take(array: pa.Array, rows: IntArray) -> pa.Array:
    return array.take(_from_numpy(rows))


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    return to_numpy(pc.match_substring_regex(cells, pattern), bool)


def sorts_after(cells: pa.Array, text: str) -> BoolArray:
    return to_numpy(pc.greater(cells, text_array([text])[0]), bool)


def distinct(cells: pa.Array) -> tuple[list[str], IntArray]:
    """The different cells as text, in order of appearance, and which of them each row holds."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    return list(map(spelled, encoded.dictionary.to_pylist())), to_numpy(encoded.indices, np.int64)


def coded(cells: pa.Array) -> IntArray:
    """For each row, a number from 0 up that it shares with the rows that hold the same cell."""
    return to_numpy(cells.dictionary_encode(null_encoding="encode").indices, np.int64)


def spelled(cell: object) -> str:
    """A workbook's or a DataFrame's cell as text."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


@dataclass(frozen=True, eq=False)
class TableColumn:
    """Numbers, or trimmed text in which `stored` marks the cells that the source held as numbers.

    A stored number has no spelling, so it is never ambiguous.
    """

    values: pa.Array
    stored: BoolArray

    @classmethod
    def of_arrow(cls, values: pa.Array | pa.ChunkedArray) -> "TableColumn":
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if pa.types.is_dictionary(values.type):
            return cls.of_arrow(_decoded(values))
        if pa.types.is_decimal(values.type) or pa.types.is_float16(values.type):
            values = values.cast(pa.float64())
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return cls(values, np.ones(len(values), bool))
        if pa.types.is_nested(values.type):
            return cls.of_objects(values.to_pylist())
        text = values.cast(pa.large_string())
        text = text.fill_null(text_array([""])[0]) if text.null_count else text
        return cls(pc.utf8_trim(text, _BLANKS), np.zeros(len(values), bool))

    @classmethod
    def of_objects(cls, cells: Sequence[object]) -> "TableColumn":
        kinds = set(map(type, cells))
        numeric = {kind for kind in kinds - {bool} if issubclass(kind, Real | Decimal)}
        if kinds <= {float, type(None)}:
            return cls(_from_numpy(np.array(cells, float)), np.ones(len(cells), bool))
        texts = [spelled(cell).strip(_BLANKS) for cell in cells]
        stored = [type(cell) in numeric and bool(text) for cell, text in zip(cells, texts, strict=True)]
        return cls(text_array(texts), np.array(stored, bool))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_large_string(self.values.type))

    @cached_property
    def filled(self) -> BoolArray:
        if self.is_text:
            return to_numpy(pc.binary_length(self.values), np.int64) > 0
        return ~np.isnan(self.stored_numbers())

    def cell(self, row: int) -> str:
        return spelled(self.values[row].as_py())

    def texts(self) -> list[str]:
        return list(map(spelled, self.values.to_pylist()))

    def stored_numbers(self) -> FloatArray:
        """The numbers that the source held as such, and NaN elsewhere."""
        numbers = np.full(len(self), np.nan)
        if self.is_text:
            numbers[self.stored] = list(map(float, self.rows(np.flatnonzero(self.stored)).texts()))
        else:
            numbers[to_numpy(self.values.is_valid(), bool)] = to_numpy(self.values.drop_null())
        return numbers

    def rows(self, rows: IntArray) -> "TableColumn":
        return TableColumn(take(self.values, rows), self.stored[rows])


def _decoded(values: pa.DictionaryArray) -> pa.Array:
    """A categorical column's cells. Arrow cannot take from the string views that Polars hands over."""
    return TableColumn.of_arrow(values.dictionary).values.take(values.indices)
