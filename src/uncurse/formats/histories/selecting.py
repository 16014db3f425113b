"""The rows and columns that options name: conditions, patterns, and sums of columns."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from uncurse.errors import InputError
from uncurse.formats.histories.options import Names
from uncurse.formats.tables.table import Table
from uncurse.names import folded, listed, match


def rows_where(table: Table, conditions: Sequence[str]) -> Table:
    """The rows that meet every COLUMN=VALUE and COLUMN!=VALUE. Values of one column are alternatives."""
    by_column: dict[tuple[str, bool], list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals or not name.strip("! "):
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {condition!r}.")
        by_column.setdefault((table.require(name.removesuffix("!")), name.endswith("!")), []).append(value)
    kept = np.ones(len(table), bool)
    for (column, is_negated), values in by_column.items():
        labels, codes = table.labels(column, allow_empty=True)
        wanted = [labels.index(match(value, labels, kind=f"{column} value")) for value in values]
        kept &= np.isin(codes, wanted) != is_negated
    if not kept.any():
        raise InputError(f"No row of {table.name} has {listed(conditions)}. Leave a --where out.")
    return table.rows(kept)


def entries(names: Names, known: Sequence[str] = ()) -> list[str]:
    """A list, or text with commas between its entries unless it is a known name. "none" is an empty list."""
    if isinstance(names, str):
        is_one = folded(names) in map(folded, known)
        names = [names] if is_one else [] if names.casefold() == "none" else names.split(",")
    return [name.strip() for name in names or () if name.strip()]


def pattern_of(name: str) -> re.Pattern[str]:
    """What matches a folded name: * is any text, which is captured, and ? any one character."""
    return re.compile(re.escape(folded(name)).replace(r"\*", "(.*)").replace(r"\?", "."))


def matching(name: str, known: Sequence[str], *, kind: str) -> list[str]:
    """The known names that a name or a pattern means."""
    if not re.search(r"[*?]", name) or folded(name) in map(folded, known):
        return [match(name, known, kind=kind)]
    if found := [each for each in known if pattern_of(name).fullmatch(folded(each))]:
        return found
    raise InputError(f"No {kind} matches {name!r}. Choose from: {listed(known, most=20)}.")


def columns_named(table: Table, names: Names, taken: Collection[str] = ()) -> list[str]:
    """The columns of a list of names and patterns. A pattern passes over those that have a role."""
    found: list[str] = []
    for name in entries(names, table.columns):
        if is_pattern(table, name):
            matched = matching(name, table.columns, kind="column")
            found += [column for column in matched if column not in taken and column not in found]
        else:
            found.append(table.require(name))
    return found


def is_pattern(table: Table, name: str) -> bool:
    return bool(re.search(r"[*?]", name)) and not table.find(name)


def terms_of(table: Table, expression: str) -> dict[str, int]:
    """The columns of "gross - discount", with their signs. Names may hold + and -: the longest wins."""
    if column := table.find(expression):
        return {column: 1}
    pieces = re.split(r"([-+−])", expression)  # names at even places, signs between them
    terms: dict[str, int] = {}
    start = 0
    while start < len(pieces):
        ends = range(len(pieces), start, -2)
        end = next((end for end in ends if table.find("".join(pieces[start:end]))), start + 1)
        if not (name := "".join(pieces[start:end]).strip()):
            raise InputError(f"--outcome takes a column, or columns joined by + and -, not {expression!r}.")
        if (column := table.require(name)) in terms:
            raise InputError(f"--outcome names {column!r} twice. Name it once.")
        terms[column] = 1 if start == 0 or pieces[start - 1] == "+" else -1
        start = end + 1
    return terms
