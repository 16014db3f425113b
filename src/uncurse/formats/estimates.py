"""Tables of named options: estimates with errors or intervals, or successes and trials."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uncurse.arrays import LARGEST, BoolArray, FloatArray, IntArray
from uncurse.errors import InputError
from uncurse.formats.tables.table import Table
from uncurse.names import folded, listed, match

# Each role, and the other column names that fill it.
ROLES = {
    "name": ("option", "arm", "variant", "alternative", "id"),
    "group": (),
    "estimate": ("value", "mean", "effect", "lift"),
    "se": ("standard_error", "std_error", "std.error", "stderr", "std_err"),
    "low": ("lower", "ci_low", "ci_lower", "conf.low"),
    "high": ("upper", "ci_high", "ci_upper", "conf.high"),
    "successes": ("conversions", "clicks", "hits"),
    "trials": ("visitors", "users", "impressions", "at_bats"),
    "control_se": (),
    "prior_mean": (),
    "prior_sd": (),
}
_USUAL_LEVEL = 0.95
_LOPSIDED = "Some intervals are lopsided, but errors are taken as normal. For ratios, give their logarithms."
_FORMS = (
    "Give the columns name, estimate and se; or name, estimate, low and high; or name, successes and "
    "trials. To use other names, give options such as --column se=MY_COLUMN."
)


@dataclass(frozen=True, eq=False)
class Estimates:
    """One entry per row. `groups` maps each group's name, or None if there are no groups, to its rows.

    With counts, `estimate` is the observed rate. Columns that the table lacks are None.
    """

    table: Table
    names: list[str]
    groups: dict[str | None, IntArray]
    estimate: FloatArray
    se: FloatArray | None
    successes: FloatArray | None
    trials: FloatArray | None
    control_se: FloatArray | None
    prior_mean: FloatArray | None
    prior_sd: FloatArray | None
    notes: tuple[str, ...]


def read_estimates(
    table: Table, *, columns: Mapping[str, str] | None = None, interval_level: float = _USUAL_LEVEL
) -> Estimates:
    """Read and check a table of options. `columns` maps a role, such as "se", to the column that fills it."""
    found = _roles(table, columns or {})
    if interval_level != _USUAL_LEVEL and "low" not in found:
        raise InputError("--interval-level is for a table with the columns low and high. Leave it out.")
    numbers = {
        role: _numbers(table, column, role) for role, column in found.items() if role not in ("name", "group")
    }
    guessed = [
        f"{column!r} as {role}"
        for role, column in found.items()
        if role != "name"
        and column != table.find(role)
        and column not in map(table.find, (columns or {}).values())
    ]
    notes = table.notes + (f"Read the columns {listed(guessed)}.",) * bool(guessed)
    if "trials" in numbers:
        successes, trials = numbers["successes"], numbers["trials"]
        _refuse(table, found["trials"], trials < 1, "there are no trials. Remove the row.")
        _refuse(
            table, found["successes"], successes > trials, "the successes exceed the trials. Correct them."
        )
        # No successes in a few trials does not make a rate known.
        rate = np.where(successes % trials == 0, (successes + 0.5) / (trials + 1), successes / trials)
        numbers |= {"estimate": successes / trials, "se": np.sqrt(rate * (1 - rate) / trials)}
    elif "low" in numbers:
        numbers |= _from_intervals(table, found, numbers, interval_level)
        notes += (f"The table's intervals are read as {100 * interval_level:g}% ones (--interval-level).",)
        off_centre = np.abs(2 * numbers["estimate"] - numbers["low"] - numbers["high"])
        notes += (_LOPSIDED,) * bool((off_centre > (numbers["high"] - numbers["low"]) / 4).any())
    names, groups = _names(table, found)
    optional = ("se", "successes", "trials", "control_se", "prior_mean", "prior_sd")
    return Estimates(
        table,
        names,
        groups,
        numbers["estimate"],
        notes=notes,
        **{role: numbers.get(role) for role in optional},
    )


def _roles(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """The column in each role, keeping only one way of stating the estimates."""
    named = {
        match(role, list(ROLES), kind="column role"): table.require(name) for role, name in given.items()
    }
    found = dict(named)
    for role, others in ROLES.items():
        for column in map(table.find, (role, *others)):
            if column and column not in found.values():
                found.setdefault(role, column)
    forms = [{"estimate", "se"}, {"successes", "trials"}, {"low", "high"}, {"estimate"}]
    complete = [form for form in forms if form <= found.keys()]
    if not complete:
        raise InputError(f"{table.name} has the columns {listed(table.columns, most=12)}. {_FORMS}")
    form = max(complete, key=lambda form: len(form) + len(form & named.keys()) * (len(form) > 1))
    unused = set().union(*forms) - form - ({"estimate"} if "low" in form else set())
    spare = [column for column in table.columns if column not in found.values()]
    if "name" not in found and (text := next((c for c in spare if table.kind(c) == "text"), None)):
        found["name"] = text
    return {role: column for role, column in found.items() if role not in unused}


def _numbers(table: Table, column: str, role: str) -> FloatArray:
    numbers = table.numbers(column, whole=role in ("successes", "trials"))
    if role in ("se", "control_se", "prior_sd", "successes", "trials"):
        _refuse(table, column, numbers < 0, "the number is negative. Give zero or more.")
        _refuse(
            table,
            column,
            (numbers > 0) & (numbers < 1 / LARGEST),
            "the number is tiny. Give 0 or other units.",
        )
    _refuse(table, column, np.abs(numbers) > LARGEST, "the number is beyond 1e30. Use other units.")
    return numbers


def _refuse(table: Table, column: str, faulty: BoolArray, problem: str) -> None:
    if faulty.any():
        raise InputError(f"At {table.place(int(faulty.argmax()), column)}, {problem}")


def _from_intervals(
    table: Table, found: dict[str, str], numbers: dict[str, FloatArray], level: float
) -> dict[str, FloatArray]:
    if not 0 < level < 1:
        raise InputError(f"The interval level must lie between 0 and 1, not {level:g}. For 95%, give 0.95.")
    low, high = numbers["low"], numbers["high"]
    estimate = numbers.get("estimate", (low + high) / 2)
    _refuse(table, found["low"], low > high, "the interval's low end is above its high end. Swap them.")
    is_outside = (estimate < low) | (estimate > high)
    _refuse(table, found["low"], is_outside, "the interval does not hold its estimate. Correct the row.")
    return {"estimate": estimate, "se": (high - low) / 2 / NormalDist().inv_cdf((1 + level) / 2)}


def _names(table: Table, found: dict[str, str]) -> tuple[list[str], dict[str | None, IntArray]]:
    """Each row's name, by default its number, and each group's rows."""
    groups: dict[str | None, IntArray] = {None: np.arange(len(table))}
    group = np.zeros(len(table), np.int64)
    if "group" in found:
        labels, group = table.labels(found["group"])
        rows = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        groups = dict(zip(labels, rows, strict=True))
    if "name" not in found:
        return [str(row + 1) for row in range(len(table))], groups
    labels, name = table.labels(found["name"])
    keys = group * len(labels) + name
    order = np.argsort(keys, kind="stable")
    if (repeats := np.flatnonzero(np.diff(keys[order]) == 0)).size:
        first, second = order[repeats[0]], order[repeats[0] + 1]
        raise InputError(
            f"The name {labels[name[first]]!r} stands at {table.place(first)} and again at "
            f"{table.place(second, found['name'])} (names ignore case). Rename one, or if they belong to "
            "separate choices, name the column that tells them apart with --column group=MY_COLUMN."
        )
    return labels if len(labels) == len(table) else table.text(found["name"]), groups


def read_matrix(table: Table, names: list[str]) -> FloatArray:
    """A square table with a column for each name. Its rows are named, or in the order of its columns."""
    columns = [table.require(name) for name in names]
    if len(table) != len(names):
        raise InputError(f"{table.name} has {len(table)} rows for {len(names)} options. Give each one row.")
    wanted = set(columns)
    spare = [column for column in table.columns if column not in wanted]
    labels = table.text(spare[0]) if spare else list(table.columns)
    rows = {folded(label): row for row, label in enumerate(labels)}
    for name in names:
        if folded(name) not in rows:
            raise InputError(f"{table.name} has no row for {name!r}. Name each row after its option.")
    return np.column_stack([table.numbers(column) for column in columns])[[rows[folded(n)] for n in names]]
