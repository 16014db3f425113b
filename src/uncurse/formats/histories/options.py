"""How the user asks for a history to be read, and how the reader asks back."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from uncurse.errors import InputError
from uncurse.names import match
from uncurse.options import Option, Options, flag_of

if TYPE_CHECKING:
    from uncurse.formats.tables.table import Table

Names = str | Sequence[str] | None
UNKNOWN = "COLUMN"  # stands in a suggested command for what only the user can tell
_KEPT = ("zeros", "partial", "small")
_ROWS = "Rows of a history"


def _column(help_text: str, metavar: str = "COLUMN") -> Option:
    return Option(help_text, "Columns of a history", metavar)


@dataclass(frozen=True, kw_only=True)
class HistoryOptions(Options):
    """How a table is read as a history. `where` becomes a tuple of text."""

    where: Annotated[
        Any,
        Option(
            "Keep only these rows, or with != the others; repeatable.",
            _ROWS,
            "COLUMN=VALUE",
            typed_as=list[str],
            in_python='Or a mapping, such as {"brand": "A"}.',
        ),
    ] = None
    date: Annotated[Names, _column("The date, or YEAR,WEEK. Roles that are not given are found.")] = None
    geo: Annotated[str | None, _column("The geo, where there is a row per date and geo.")] = None
    channel: Annotated[str | None, _column("The channel, where there is a row per date and channel.")] = None
    outcome: Annotated[str | None, _column('Revenue, a count such as orders, or "gross - discount".')] = None
    spend: Annotated[
        Names, _column("Each channel's spend. Any list takes patterns, such as 'mdsp_*'.", "A,B")
    ] = None
    exposure: Annotated[
        Names, _column("The impressions that spend bought; or none.", "SPEND=IMPRESSIONS,..")
    ] = None
    organic: Annotated[Names, _column("Unpaid media, which carry over; or none.", "A,B")] = None
    controls: Annotated[
        Names, _column("Other drivers; auto,A adds A to those that are found; or none.", "A,B")
    ] = None
    national: Annotated[
        Names, _column("Channels whose national spend is repeated in each geo; or none.", "A,B")
    ] = None
    cadence: Annotated[str | None, Option("Add shorter rows up.", _ROWS, "weekly|monthly")] = None
    blank_spend: Annotated[str | None, Option("Read every blank spend as no spend.", _ROWS, "zero")] = None
    keep: Annotated[
        Names,
        Option(
            "Take as written: zero outcomes, partial periods, small channels.", _ROWS, "zeros,partial,small"
        ),
    ] = None

    def check(self) -> None:
        super().check()
        self.put("where", _conditions(self.where or ()))
        kept = self.keep.split(",") if isinstance(self.keep, str) else self.keep or ()
        self.put("keep", [match(name, _KEPT, kind="--keep value") for name in kept])
        for name, choices in (("cadence", ("daily", "weekly", "monthly")), ("blank_spend", ("zero",))):
            if (value := getattr(self, name)) is not None:
                self.put(name, match(str(value), choices, kind=f"{flag_of(name)} value"))

    def keeps(self, what: str) -> bool:
        return what in (self.keep or ())

    def command(self, table: "Table", verb: str, table_options: Mapping[str, Any]) -> str:
        """What to paste into a shell or, for a table in memory, into Python."""
        given = {name: value for name, value in {**self.given(), **table_options}.items() if value}
        if not table.path:
            keywords = ", ".join(f"{name}={value!r}" for name, value in given.items())
            return f"uncurse.{'optimize' if verb == 'plan' else verb}(table, {keywords})"
        parts = ["uncurse", verb, f"./{table.path}" if table.path.startswith("-") else table.path]
        for name, value in given.items():
            values = value if name == "where" else [value if isinstance(value, str) else joined(value)]
            parts += [part for each in values for part in (flag_of(name), each)]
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


class AmbiguousTable(InputError):
    """All the questions about a table. The message ends with the command that answers them.

    Attributes
    ----------
    questions
        The message without that command.
    answers
        The reading options in that command, as keywords.
    """

    questions = ""
    answers: Mapping[str, Any] = {}


def joined(columns: Sequence[str]) -> str:
    """Columns as an option takes them. A comma inside a name becomes the pattern for any character."""
    return ",".join(column.replace(",", "?") for column in columns)


def typed(option: str, value: str) -> str:
    """An option as it is typed in a shell."""
    return f"{flag_of(option)} {shlex.quote(value)}"


def _conditions(where: Any) -> tuple[str, ...]:
    if not isinstance(where, Mapping):
        return tuple(map(str, where)) if isinstance(where, list | tuple) else (str(where),)
    return tuple(
        f"{column}={value}"
        for column, values in where.items()
        for value in (values if isinstance(values, list | tuple | set) else [values])
    )
