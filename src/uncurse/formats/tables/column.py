"""One column of cells, held by Arrow.

`pyarrow.array` and `to_numpy` import pandas, which takes longer than reading most files. So arrays
cross between NumPy and Arrow by their buffers.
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
    """A copy of a numeric or Boolean array. The values of null cells are arbitrary."""
    stored = np.dtype(np.uint8 if dtype is bool else dtype)
    array = array.cast(pa.from_numpy_dtype(stored), safe=False)
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], stored, len(array), array.offset * stored.itemsize).astype(dtype)


def text_array(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers)


def take(array: pa.Array, rows: IntArray) -> pa.Array:
    indices = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, indices]))


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    return to_numpy(pc.match_substring_regex(cells, pattern), bool)


def distinct(cells: pa.Array) -> tuple[list[str], IntArray]:
    """The different cells in order of appearance, and which of them each row holds."""
    coded = cells.dictionary_encode()
    return coded.dictionary.to_pylist(), to_numpy(coded.indices, np.int64)


def spelled(cell: object) -> str:
    """A workbook's or a DataFrame's cell as text."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or trimmed text in which `stored` marks the cells that the source held as numbers.

    A stored number has no spelling, so it is never ambiguous.
    """

    values: pa.Array
    stored: BoolArray

    @classmethod
    def of_arrow(cls, values: pa.Array | pa.ChunkedArray) -> "Column":
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if pa.types.is_dictionary(values.type):
            return cls.of_arrow(_decoded(values))
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.float64())
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return cls(values, np.ones(len(values), bool))
        if pa.types.is_nested(values.type):
            return cls.of_objects(values.to_pylist())
        return cls(pc.utf8_trim(_as_text(values), _BLANKS), np.zeros(len(values), bool))

    @classmethod
    def of_objects(cls, cells: Sequence[object]) -> "Column":
        texts = [spelled(cell).strip(_BLANKS) for cell in cells]
        stored = [isinstance(cell, Real | Decimal) and not isinstance(cell, bool) for cell in cells]
        return cls(text_array(texts), np.array(stored, bool) & np.array(list(map(bool, texts)), bool))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_large_string(self.values.type))

    @cached_property
    def cells(self) -> pa.Array:
        return _as_text(self.values)

    @cached_property
    def filled(self) -> BoolArray:
        if self.is_text:
            return to_numpy(pc.binary_length(self.values), np.int64) > 0
        return ~np.isnan(self.stored_numbers())

    def cell(self, row: int) -> str:
        return spelled(self.values[row].as_py())

    def stored_numbers(self) -> FloatArray:
        """The numbers that the source held as such, and NaN elsewhere."""
        if not self.is_text:
            return np.where(to_numpy(self.values.is_valid(), bool), to_numpy(self.values), np.nan)
        numbers = np.full(len(self), np.nan)
        numbers[self.stored] = list(map(float, take(self.values, np.flatnonzero(self.stored)).to_pylist()))
        return numbers

    def rows(self, rows: IntArray) -> "Column":
        return Column(take(self.values, rows), self.stored[rows])


def _decoded(values: pa.DictionaryArray) -> pa.Array:
    """A categorical column's cells. Arrow cannot take from the string views that Polars hands over."""
    return Column.of_arrow(values.dictionary).values.take(values.indices)


def _as_text(values: pa.Array) -> pa.Array:
    text = values.cast(pa.large_string())
    return text.fill_null(text_array([""])[0]) if text.null_count else text
