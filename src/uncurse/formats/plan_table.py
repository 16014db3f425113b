"""Tables that users type: a plan to score, and a pattern to follow."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.errors import InputError
from uncurse.formats.formula_marks import unmarked
from uncurse.formats.tables.table import Table, read_table

# As users type it, and as the workbooks of a score and of a plan head it.
_SPEND_COLUMNS = ("spend", "this plan", "plan")


@dataclass(frozen=True)
class TypedPlan:
    """Each row's labels (None if arms are given by position) and spend, and what the rows split by.

    `notes` say what was left out of its table, such as other sheets.
    """

    labels: list[tuple[str, ...]] | None
    amounts: list[Any]
    by: str = "channel"
    notes: tuple[str, ...] = ()
    is_table: bool = field(default=False, compare=False)


def read_plan(source: Any, *, sheet: str | None = None, **table_options: Any) -> TypedPlan:
    """A plan from a mapping or Series by name, a plain sequence, or a table of `channel` and `spend`.

    The workbook of a plan or a score is read too, from the sheet that holds its finest split.
    """
    if sheet is not None and not isinstance(source, str | PathLike):
        raise InputError(f"The plan is not a workbook, so it has no sheet {sheet!r}. Leave that out.")
    if isinstance(source, list | tuple | np.ndarray):
        return TypedPlan(None, list(source))
    is_series = hasattr(source, "items") and getattr(source, "ndim", 0) == 1
    if is_series or (isinstance(source, Mapping) and not isinstance(source.get("channel"), Collection)):
        keys = [tuple(map(str, key)) if isinstance(key, tuple) else (str(key),) for key, _ in source.items()]
        by = "geo" if any(len(key) > 1 for key in keys) else "channel"
        return TypedPlan(keys, [spend for _, spend in source.items()], by)
    table = read_table(source, sheet=our_sheet(source) if sheet is None else sheet, **table_options)
    labels, by = [unmarked(table.text(table.require("channel")))], "channel"
    for name in ("geo", "period"):
        if (column := table.find(name)) and table.kind(column) != "empty":
            text, by = unmarked(table.text(column)), name
            if name == "period" and all(re.fullmatch(r"\d{4}-\d\d", month) for month in text):
                by = "month"
            elif name == "period":
                text = [str(date) for date in table.dates(column)]
            labels.append(text)
    spend = next(filter(table.find, _SPEND_COLUMNS), "spend")
    return TypedPlan(
        list(zip(*labels, strict=True)), table.numbers(spend).tolist(), by, tuple(table.notes), is_table=True
    )


def our_sheet(source: Any) -> str | None:
    """The plan's sheet, if this is a workbook that we wrote."""
    if not isinstance(source, str | PathLike) or Path(source).suffix.lower() != ".xlsx":
        return None
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(Path(source).expanduser()) as book:
            names = book.sheet_names
    except (CalamineError, OSError):  # the table reader names the cause
        return None
    plans = [name for name in names if re.fullmatch(r"Plan( by channel and \w+)?", name)]
    return plans[-1] if plans and {"Summary", "Assumptions"} <= set(names) else None


def read_patterns(source: Any, **table_options: Any) -> dict[str, Sequence[float]]:
    """Each channel's relative spend by period, from a mapping, or a table with a column per channel."""
    given = source if isinstance(source, Mapping) else _pattern_columns(read_table(source, **table_options))
    return {str(name): _shares(name, shares) for name, shares in given.items()}


def _pattern_columns(table: Table) -> dict[str, FloatArray]:
    """Each column in order of date, apart from those that only say which period a row is."""
    dates = [column for column in table.columns if table.kind(column) == "date"]
    order = np.argsort(table.dates(dates[0]), kind="stable") if dates else np.arange(len(table))
    counters = [table.find(name) for name in ("period", "week", "month")]
    return {
        column: table.numbers(column)[order] for column in table.columns if column not in dates + counters
    }


def _shares(name: object, given: Any) -> list[float]:
    with suppress(TypeError, ValueError):
        shares = np.asarray(given, dtype=float)
        if shares.ndim == 1 and (np.isfinite(shares) & (shares >= 0)).all() and shares.any():
            return shares.tolist()
    raise InputError(
        f"The pattern of {name!r} must be one number per period, none negative and not all zero."
    )
