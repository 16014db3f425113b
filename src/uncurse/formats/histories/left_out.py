"""The columns that play no role: why not, and how to bring each back."""

from enum import Enum

from uncurse.formats.histories.options import joined, typed
from uncurse.names import listed


class Reason(Enum):
    """Why a column is left out. `{}` stands for the columns that it repeats."""

    FOLLOWS_OUTCOME = "follows sales"
    FOLLOWS_SPEND = "a measure of media"
    OUTCOME = "another outcome"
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
        """Sentences on the reasons that a user might dispute."""
        groups: dict[tuple[Reason, str], list[str]] = {}
        for column, why in self._reasons.items():
            groups.setdefault(why, []).append(column)
        notes = [
            f"Left out {listed(columns)}: {words}. {_SPEND[reason]}"
            for (reason, words), columns in groups.items()
            if reason in _SPEND
        ]
        if idle := self.columns(Reason.ALWAYS_ZERO):
            verb, pronoun = ("is", "it") if len(idle) == 1 else ("are", "they")
            names = listed(map(repr, idle))
            notes.append(f"{names} {verb} zero throughout, so {pronoun} cannot be measured or planned.")
        if unsafe := {reason: self.columns(reason) for reason in _DRIVERS if self.columns(reason)}:
            named = "; ".join(f"{listed(columns)} ({reason.value})" for reason, columns in unsafe.items())
            option = typed("controls", joined(["auto", next(iter(unsafe.values()))[0]]))
            notes.append(f"Left out, as unsafe controls: {named}. To use one, give {option}.")
        return notes
