"""A history before it is fitted: each column's role and first values, and the user's corrections."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.fitting.fit import prepare
from uncurse.fitting.options import FitOptions
from uncurse.formats.histories.options import UNKNOWN, AmbiguousTable, HistoryOptions, joined
from uncurse.formats.histories.roles import Roles, find_roles
from uncurse.formats.histories.selecting import columns_named, rows_where
from uncurse.formats.histories.small_channels import GROUP
from uncurse.formats.tables.options import TableOptions
from uncurse.formats.tables.table import Table, read_table
from uncurse.options import Option

LEFT_OUT = ""
# Each role is named by the option that sets it.
ROLES = {
    "date": "Date",
    "outcome": "Outcome",
    "spend": "Spend",
    "exposure": "Impressions",
    "organic": "Unpaid media",
    "controls": "Other driver",
    "geo": "Geo",
    "channel": "Channel's name",
    LEFT_OUT: "Left out",
}
_FOR_ONE_COLUMN = ("date", "outcome", "geo", "channel")
_ROWS_SHOWN = 4


def typed_options() -> dict[str, Option]:
    """The options of a fit that can be typed in a page. The one that names a file is an upload instead."""
    declared = FitOptions.declared().items()
    return {
        name: option
        for name, (kind, option) in declared
        if option.typed_as is not Path and option.section not in (None, "Output") and kind is not bool
    }


def fit_options(typed: Mapping[str, str]) -> dict[str, Any]:
    """Keywords for `fit`, from the fields that are filled in. Repeatable ones are split at semicolons."""
    options: dict[str, Any] = {}
    for name, option in typed_options().items():
        text = typed.get(name, "").strip()
        if text and option.typed_as == list[str]:
            options[name] = [part.strip() for part in text.split(";") if part.strip()]
        elif text:
            is_count = FitOptions.declared()[name][0] in (int, int | None) and text.isdecimal()
            options[name] = int(text) if is_count else text
    return options


def as_typed(options: Mapping[str, Any]) -> dict[str, str]:
    """The fields that `fit_options` reads as these keywords."""

    def text(name: str, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return str(value)
        is_repeatable = FitOptions.declared()[name][1].typed_as == list[str]
        return "; ".join(value) if is_repeatable else joined(value)

    return {name: text(name, value) for name, value in options.items()}


@dataclass(frozen=True)
class Preview:
    """A table as some options read it.

    Attributes
    ----------
    history, problem
        The one, or why it could not be read.
    suggested
        The options that the reader proposes, where the table can be read in several ways.
    """

    typed: dict[str, str]
    table: Table | None
    roles: dict[str, str]
    history: History | None = None
    problem: str = ""
    suggested: dict[str, str] | None = None

    @classmethod
    def of(cls, path: Path, typed: Mapping[str, str]) -> "Preview":
        options, table = fit_options(typed), None
        try:
            table = read_table(path, **TableOptions.among(options))
            history = prepare(path, **options)[0]
        except InputError as error:
            problem, suggested = error.with_flags, {}
            if isinstance(error, AmbiguousTable):  # a page offers the answers as a button, not as a command
                problem, suggested = error.questions, as_typed(error.answers)
            roles = _roles(table, options | fit_options(suggested), None) if table else {}
            is_complete = suggested and not any(UNKNOWN in value.split(",") for value in suggested.values())
            return cls(as_typed(options), table, roles, None, problem, suggested if is_complete else None)
        return cls(as_typed(options), table, _roles(table, options, history), history)

    def first_values(self, column: str) -> list[str]:
        assert self.table is not None
        return [self.table.cell(row, column) for row in range(min(_ROWS_SHOWN, len(self.table)))]

    def corrected(self, place: int, role: str) -> dict[str, str]:
        """The options under which the column at this place has this role, and the others keep theirs."""
        if role not in ROLES or not 0 <= place < len(self.roles):
            raise InputError("There is no such column or role. Reload the page.")
        column = list(self.roles)[place]
        roles = {
            name: LEFT_OUT if old == role and role in _FOR_ONE_COLUMN else old
            for name, old in self.roles.items()
        }
        roles[column] = role
        changed = {self.roles[column], role}
        if role == LEFT_OUT and self.history:  # or it could be found again as a driver
            changed |= {"controls", "organic"}
        typed = dict(self.typed)
        for option in changed - {LEFT_OUT, "exposure"}:
            columns = [name for name in roles if roles[name] == option]
            typed[option] = columns[0] if len(columns) == 1 else joined(columns)
            if not columns and option in ("controls", "organic"):
                typed[option] = "none"
        if self.roles[column] == "exposure" or (self.roles[column] == "spend" and typed.get("exposure")):
            typed["exposure"] = self._exposure_without(column)
        return typed

    def _exposure_without(self, column: str) -> str:
        assert self.table is not None
        reading = HistoryOptions(**HistoryOptions.among(fit_options(self.typed)))
        pairs = find_roles(self.table, reading).exposure
        return joined(["=".join(pair) for pair in pairs.items() if column not in pair]) or "none"


def _roles(table: Table, options: Mapping[str, Any], history: History | None) -> dict[str, str]:
    """Each column's role, as far as the table can be read."""
    columns: dict[str, Any] = {}
    for role in ROLES.keys() & options.keys():
        with suppress(InputError):
            columns[role] = columns_named(
                table, [name for name in options[role].split(",") if name != UNKNOWN]
            )
    with suppress(InputError):
        reading = HistoryOptions(**HistoryOptions.among(options))
        found = find_roles(rows_where(table, reading.where), reading)
        columns |= {"date": found.date, "outcome": found.outcome, "spend": found.spend}
        columns |= {"exposure": found.exposure.values(), "geo": [found.geo], "channel": [found.channel]}
        if history:
            columns |= _media_in_use(found, history)
    if history:
        columns |= {role: history.roles.get(role, ()) for role in ("organic", "controls")}
    return {
        name: next((role for role in columns if name in columns[role]), LEFT_OUT) for name in table.columns
    }


def _media_in_use(found: Roles, history: History) -> dict[str, list[str]]:
    """Less the columns that are only named like spend or impressions, such as a subtotal."""
    if found.channel:
        return {"exposure": list(found.exposure.values()) if history.exposure else []}
    return {
        "spend": [*history.spend, *history.roles.get(GROUP, ())],
        "exposure": [column for spend, column in found.exposure.items() if spend in history.exposure],
    }
