"""Reading a history: rows by date, and perhaps by geo, channel and campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.formats.histories.adding_up import added_up
from uncurse.formats.histories.cells import Cells
from uncurse.formats.histories.currencies import country_of
from uncurse.formats.histories.drivers import Drivers, read_drivers
from uncurse.formats.histories.left_out import LeftOut
from uncurse.formats.histories.mixing import unmixed
from uncurse.formats.histories.national import with_national_rows_shared, with_repeated_spend_shared
from uncurse.formats.histories.options import UNKNOWN, AmbiguousTable, HistoryOptions, Question
from uncurse.formats.histories.outcomes import (
    holds_national_spend,
    read_outcome,
    whole_periods,
    without_short_weeks,
)
from uncurse.formats.histories.roles import Roles, find_roles
from uncurse.formats.histories.selecting import rows_where
from uncurse.formats.histories.spend import PaidMedia, read_paid_media
from uncurse.formats.tables.table import Table

_MOST_QUESTIONS = 8


def read_history(
    table: Table,
    *,
    needs_spend: bool = True,
    verb: str = "fit",
    table_options: Mapping[str, Any] | None = None,
    **given: Any,
) -> History:
    """A table as a history.

    Parameters
    ----------
    needs_spend
        False reads a panel, which may have only dates, geos and an outcome.
    verb, table_options
        The command that was run and the options that the table was read with, for suggesting another.
    given
        The fields of `HistoryOptions`.

    Raises
    ------
    AmbiguousTable
        Its message holds every question and one command that answers them.
    """
    options = HistoryOptions(**given)
    questions: list[Question] = []
    problems: list[str] = []
    while len(questions) < _MOST_QUESTIONS and not any(question.is_open for question in questions):
        try:
            history = _read(table, options, needs_spend)
        except Question as question:
            questions.append(question)
            options = _answered(options, question)
            continue
        except InputError as error:
            if not questions:
                raise
            problems = [f"Besides: {error.with_flags}"]
            break
        if not questions:
            return history
        break
    advice = "If this is what you mean, run it"
    if questions[-1].is_open:
        advice = f"Put the names in place of {UNKNOWN}"
    asked = "\n".join([*map(str, questions), *problems])
    command = options.command(table, verb, table_options or {})
    ambiguity = AmbiguousTable(f"{asked}\n{advice}, with any other options that you gave:\n  {command}")
    ambiguity.questions, ambiguity.answers = asked, options.given()
    raise ambiguity


def _answered(options: HistoryOptions, question: Question) -> HistoryOptions:
    answer: dict[str, Any] = dict(question.answer)
    if "where" in answer:
        # Values of one column are alternatives, so the answer takes the place of those that were given.
        column = answer["where"][0].partition("=")[0].casefold()
        others = list(options.where)
        if not column.endswith("!"):  # exclusions add up
            others = [each for each in others if each.partition("=")[0].casefold() != column]
        answer["where"] = (*others, *answer["where"])
    return replace(options, **answer)


def _read(table: Table, options: HistoryOptions, needs_spend: bool) -> History:
    notes, left_out = list(table.notes), LeftOut()
    table = rows_where(table, options.where)
    roles = find_roles(table, options, needs_spend=needs_spend)
    cells = Cells(without_short_weeks(table, roles, notes), roles)
    cells = whole_periods(unmixed(cells, notes), options, notes)
    outcome = read_outcome(cells, options, notes)
    paid = read_paid_media(cells, outcome, options, notes, left_out)
    drivers = read_drivers(cells, outcome, paid, options, notes, left_out)
    history = History(
        cells.dates,
        outcome,
        paid.spend,
        paid.exposure,
        drivers.organic,
        drivers.controls,
        tuple(cells.geos) if len(cells.geos) > 1 else (),
        _population(cells),
        outcome_name=roles.outcome_name,
        is_money=roles.is_money,
        roles=_in_words(cells.roles, paid, drivers, left_out),
        notes=(*notes, *filter(None, [cells.date_note]), *left_out.notes()),
        # Holidays would fall on the wrong weeks of dates that were made up.
        country=None if cells.date_note else country_of(cells.table, cells.roles),
    )
    history = with_national_rows_shared(history, holds_national_spend(cells, outcome))
    history = with_repeated_spend_shared(history, options.national)
    return added_up(history, options.cadence) if options.cadence else history


def _population(cells: Cells) -> FloatArray | None:
    """Each geo's mean, over the rows that give one."""
    if (column := cells.roles.population) is None:
        return None
    values = cells.table.numbers(column, allow_empty=True)
    n_given = np.bincount(cells.geo, ~np.isnan(values))
    if (wrong := (values <= 0) | (n_given == 0)[cells.geo]).any():
        place = cells.table.place(int(wrong.argmax()), column)
        raise InputError(f"At {place}, the population is not positive. Correct it, or remove the column.")
    n_rows = cells.summed(np.where(np.isnan(values), np.nan, 1.0))[0]
    return np.nanmean(cells.summed(values)[0] / n_rows, axis=0)


def _in_words(
    roles: Roles, paid: PaidMedia, drivers: Drivers, left_out: LeftOut
) -> dict[str, tuple[str, ...]]:
    def driven(name: str) -> str:
        column = roles.exposure.get(name) or next(iter(roles.exposure.values()), None)
        return f"{name} (through {column})" if name in paid.exposure else name

    found: dict[str, Sequence[str | None]] = {
        "date": roles.date,
        "geo": [roles.geo],
        "population": [roles.population],
        "outcome": [roles.outcome_name],
        "channels": [driven(name) for name in paid.spend],
        "organic": list(drivers.organic),
        "controls": drivers.control_columns,
        "left out": left_out.in_words(),
    }
    named = {role: tuple(column for column in columns if column) for role, columns in found.items()}
    return {role: columns for role, columns in named.items() if columns}
