"""The columns that play no role: why not, and how to bring each back."""

from enum import Enum

from uncurse.formats.histories.options import joined, typed
from uncurse.names import listed


class Reason(Enum):
    """Why a column is left out. `{}` stands for the columns that it repeats."""

    FOLLOWS_OUTCOME = "moving with the outcome, and so taken to be caused by sales"
    FOLLOWS_SPEND = "a measure of media, which would absorb its effect"
    OUTCOME = "another outcome, which would absorb the media's effect"
    MOSTLY_BLANK = "mostly blank"
    OTHER_SPEND = "spend that is not among --spend"
    NOT_MEDIA = "a cost of sales, not of media"
    SUBTOTAL = "the sum of {}"
    COPY = "the same spend as {}"
    ALWAYS_ZERO = "always zero"
    EMPTY = "empty"
    DATE = "another date"
    UNNAMED = "no name"
    SIZE = "a size, not a driver"
    CALENDAR = "the calendar, which trend and season cover"
    TEXT = "free text"
    ROW_NUMBERS = "row numbers"
    CONSTANT = "never changes"
    BY_ROW = "differs by channel or campaign"
    NOT_ASKED = "not among --controls"


_DRIVERS = (Reason.FOLLOWS_OUTCOME, Reason.FOLLOWS_SPEND, Reason.OUTCOME, Reason.MOSTLY_BLANK)
_SPEND = {
    Reason.OTHER_SPEND: "To plan it, name it in --spend.",
    Reason.NOT_MEDIA: "If it is a channel, name it in --spend with the others.",
    Reason.SUBTOTAL: "To plan it whole, name it in --spend in place of its parts.",
    Reason.COPY: "To choose, name the columns in --spend.",
    Reason.ALWAYS_ZERO: "What never ran cannot be measured or planned.",
}


class LeftOut:
    """Columns with the reasons for which they are left out, in the order in which they were found."""

    def __init__(self) -> None:
        self._reasons: dict[str, tuple[Reason, str]] = {}

    def __contains__(self, column: str) -> bool:
        return column in self._reasons

    def add(self, column: str, reason: Reason, others: str = "") -> None:
        self._reasons.setdefault(column, (reason, reason.value.format(others)))

    def columns(self, reason: Reason) -> list[str]:
        return [column for column, (found, _) in self._reasons.items() if found is reason]

    def in_words(self) -> list[str]:
        return [f"{column} ({words})" for column, (_, words) in self._reasons.items()]

    def notes(self) -> list[str]:
        """A sentence for each reason that a user might dispute."""
        groups: dict[tuple[Reason, str], list[str]] = {}
        for column, why in self._reasons.items():
            groups.setdefault(why, []).append(column)
        notes = []
        for (reason, words), columns in groups.items():
            undo = _SPEND.get(reason)
            if reason in _DRIVERS:
                option = typed("controls", joined(["auto", columns[0]]))
                undo = f"To use {'it' if len(columns) == 1 else 'one'} as a control, give {option}."
            if undo:
                notes.append(f"Left out {listed(columns, most=8)}: {words}. {undo}")
        return notes
