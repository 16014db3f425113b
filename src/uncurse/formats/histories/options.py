"""How the user asks for a history to be read, and how the reader asks back."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from uncurse.errors import InputError
from uncurse.formats.tables.table import Table
from uncurse.names import match

Names = str | Sequence[str] | None
UNKNOWN = "COLUMN"  # stands in a suggested command for what only the user can tell
_KEPT = ("zeros", "partial", "small")


@dataclass(frozen=True)
class HistoryOptions:
    """The options of `uncurse.fit` that say how its table is read. `where` becomes a tuple of text."""

    where: Any = None
    date: Names = None
    geo: str | None = None
    channel: str | None = None
    outcome: str | None = None
    spend: Names = None
    exposure: Names = None
    organic: Names = None
    controls: Names = None
    national: Names = None
    cadence: str | None = None
    blank_spend: str | None = None
    keep: Names = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", _conditions(self.where or ()))
        kept = self.keep.split(",") if isinstance(self.keep, str) else self.keep or ()
        object.__setattr__(self, "keep", [match(name, _KEPT, kind="--keep value") for name in kept])
        for name, choices in (("cadence", ("daily", "weekly", "monthly")), ("blank_spend", ("zero",))):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, match(str(value), choices, kind=f"{_flag(name)} value"))

    def keeps(self, what: str) -> bool:
        return what in (self.keep or ())

    def command(self, table: Table, verb: str, table_options: Mapping[str, Any]) -> str:
        """What to paste into a shell or, for a table in memory, into Python."""
        given = {each.name: getattr(self, each.name) for each in fields(self)} | dict(table_options)
        if given.get("encoding") == "utf-8":
            del given["encoding"]
        given = {name: value for name, value in given.items() if value}
        if not table.path:
            keywords = ", ".join(f"{name}={value!r}" for name, value in given.items())
            return f"uncurse.{'optimize' if verb == 'plan' else verb}(table, {keywords})"
        parts = ["uncurse", verb, f"./{table.path}" if table.path.startswith("-") else table.path]
        for name, value in given.items():
            values = value if name == "where" else [value if isinstance(value, str) else joined(value)]
            parts += [part for each in values for part in (_flag(name), each)]
        return shlex.join(parts)


class Question(InputError):
    """A table that can be read in more than one way.

    Attributes
    ----------
    answer
        The options that give the safest reading. `UNKNOWN` stands for a column that cannot be told.
    """

    def __init__(self, problem: str, **answer: Any) -> None:
        super().__init__(problem)
        self.answer = answer

    @property
    def is_open(self) -> bool:
        return any(UNKNOWN in str(value).split(",") for value in self.answer.values())


def joined(columns: Sequence[str]) -> str:
    """Columns as an option takes them. A comma inside a name becomes the pattern for any character."""
    return ",".join(column.replace(",", "?") for column in columns)


def typed(option: str, value: str) -> str:
    """An option as it is typed in a shell."""
    return f"{_flag(option)} {shlex.quote(value)}"


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _conditions(where: Any) -> tuple[str, ...]:
    if not isinstance(where, Mapping):
        return tuple(map(str, where)) if isinstance(where, list | tuple) else (str(where),)
    return tuple(
        f"{column}={value}"
        for column, values in where.items()
        for value in (values if isinstance(values, list | tuple | set) else [values])
    )
