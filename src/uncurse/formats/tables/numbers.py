"""Reading a column as numbers, with one decimal mark for all of its cells."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uncurse.arrays import ABSURD, FloatArray
from uncurse.formats.tables.column import BadCell, TableColumn, distinct, matches, take, to_numpy
from uncurse.formats.tables.number_spellings import MISSING, Spelling, spelling_of

_SAMPLE = 2000
_NAMES = {".": "point", ",": "comma"}
_TRUTH = {"true": "1", "false": "0"}

Settle = Callable[[list[Spelling]], str | None]


def read_numbers(column: TableColumn, decimal: str | None, settle: Settle) -> FloatArray:
    """The column's numbers, NaN where a cell is empty.

    `settle` picks the decimal mark for spellings that leave it open, or gives None.
    """
    numbers = column.stored_numbers()
    rows = np.flatnonzero(column.filled & ~column.stored)
    if len(rows):
        cells = column.values if len(rows) == len(column) else take(column.values, rows)
        try:
            bare = _read_bare(cells, decimal)
            numbers[rows] = _read_spelled(cells, decimal, settle) if bare is None else bare
        except BadCell as bad:
            raise BadCell(int(rows[bad.row]), bad.problem) from None
    if np.isinf(numbers).any():
        raise BadCell(int(np.isinf(numbers).argmax()), "is not a finite number. Correct it.")
    if (huge := np.abs(numbers) >= ABSURD).any():
        raise BadCell(int(huge.argmax()), "is too large to work with. Correct it, or use other units.")
    return numbers


def shown_marks(column: TableColumn) -> set[str]:
    """The decimal marks that a numeric column's first cells prove."""
    rows = np.flatnonzero(column.filled & ~column.stored)[:_SAMPLE]
    marks = set()
    for cell in distinct(take(column.values, rows))[0] if len(rows) else ():
        spelling = spelling_of(cell)
        if spelling is None and cell.casefold() not in MISSING:
            return set()
        if spelling and len(spelling.marks) == 1:
            marks.add(spelling.marks)
    return marks


def customary_mark(spellings: list[Spelling], delimiter: str) -> str | None:
    """The mark to take when no cell of the table proves one, where custom leaves no real doubt."""
    open_ones = [spelling for spelling in spellings if spelling.is_ambiguous]
    if not any("," in spelling.digits for spelling in open_ones):
        # Semicolons are what a spreadsheet falls back on where the comma is the decimal mark.
        return None if delimiter == ";" else "."
    if delimiter == ";":
        return None
    in_dollars = all(spelling.unit in ("$", "£") for spelling in open_ones)
    are_round = all(spelling.digits.endswith("0") for spelling in open_ones)
    beside_hundreds = any(len(spelling.digits) == 3 for spelling in spellings)
    return "." if in_dollars or (delimiter == "," and (are_round or beside_hundreds)) else None


def _read_bare(cells: pa.Array, decimal: str | None) -> FloatArray | None:
    """Digits, a sign and a decimal mark that is beyond doubt, at Arrow's speed. None for anything else."""
    head = cells[:_SAMPLE]
    mark = decimal or ("," if matches(head, ",").any() else ".")
    if mark == "," and _holds(cells, "."):
        return None
    proof = rf"[{mark}](\d{{0,2}}$|\d{{4}}|\d*[eE])|(^[-+]?0?|\d{{4}})[{mark}]"
    if not decimal and not matches(head, proof).any() and _holds(cells, mark):
        return None
    try:
        return to_numpy(pc.replace_substring(cells, ",", ".") if mark == "," else cells)
    except pa.ArrowInvalid:
        return None


def _holds(cells: pa.Array, character: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, character)).as_py())


def _read_spelled(cells: pa.Array, decimal: str | None, settle: Settle) -> FloatArray:
    texts, codes = distinct(cells)
    spellings: dict[int, Spelling] = {}
    try:
        for code, text in enumerate(texts):
            if spelling := spelling_of(_TRUTH.get(text.casefold(), text)):
                spellings[code] = spelling
            elif text.casefold() not in MISSING:
                raise BadCell(code, "is not a number. Correct it, or remove the row.")
        _require_one_unit(spellings, texts)
        mark = _decimal_mark(spellings, texts, decimal, settle)
    except BadCell as bad:
        raise BadCell(int(np.argmax(codes == bad.row)), bad.problem) from None
    values = np.full(len(texts), np.nan)
    values[list(spellings)] = [spelling.value(mark) for spelling in spellings.values()]
    return values[codes]


def _require_one_unit(spellings: dict[int, Spelling], texts: list[str]) -> None:
    """Refuse two currencies, or percentages among plain numbers. Zero is zero in any unit."""
    first: dict[str, int] = {}
    for code, spelling in spellings.items():
        if spelling.digits.strip("0.,"):
            first.setdefault(spelling.unit, code)
    if "%" not in first:
        first.pop("", None)
    if len(first) > 1:
        one, other, *_ = first.values()
        raise BadCell(other, f"is not in the unit of {texts[one]!r} above it. Use one unit in a column.")


def _decimal_mark(
    spellings: dict[int, Spelling], texts: list[str], decimal: str | None, settle: Settle
) -> str:
    proofs: dict[str, int] = {}
    for code, spelling in spellings.items():
        if len(spelling.marks) == 1:
            proofs.setdefault(spelling.marks, code)
    if decimal:
        for mark in proofs.keys() - {decimal}:
            problem = f"cannot be read with a decimal {_NAMES[decimal]}. Correct it or change --decimal."
            raise BadCell(proofs[mark], problem)
        return decimal
    if len(proofs) == 2:
        (mark, one), (_, other) = proofs.items()
        problem = f"does not use a decimal {_NAMES[mark]}, as {texts[one]!r} does. Write the column one way."
        raise BadCell(other, problem)
    doubtful = next((code for code, spelling in spellings.items() if spelling.is_ambiguous), None)
    if proofs or doubtful is None:
        return next(iter(proofs), ".")
    if settled := settle(list(spellings.values())):
        return settled
    point, comma = (spellings[doubtful].value(mark) for mark in ".,")
    raise BadCell(
        doubtful,
        f"could be {point:g} or {comma:g}, and no other cell settles it. "
        f"Give --decimal point for {point:g} or --decimal comma for {comma:g}.",
    )
